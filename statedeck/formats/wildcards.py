"""Spells out a transition that takes several events by a wildcard, since our event names match exactly."""

from collections.abc import Iterator
from dataclasses import replace

from statedeck.formats.chart import Chart, Edge, refuse
from statedeck.text import quote, quote_all

_MOST_COPIES = 20_000


def spell_out_wildcards(chart: Chart) -> None:
    """Each is repeated for every event that the chart names and that it would take."""
    nodes = list(chart.root.walk())
    edges = (edge for node in nodes for edge in node.edges)
    named = dict.fromkeys(e.event for e in edges if e.trigger == "event" and not e.delay and not _is_open(e))
    by_prefix: dict[str, list[str]] = {}
    for name in named:
        for prefix in _prefixes(name):
            by_prefix.setdefault(prefix, []).append(name)
    copies = 0
    for node in nodes:
        written, node.edges = node.edges, []
        for edge in written:
            caught = [] if edge.prefix is None else by_prefix.get(edge.prefix, [])
            if (copies := copies + len(caught)) > _MOST_COPIES:
                refuse(f"Wildcards stand for more transitions than the limit of {_MOST_COPIES:,}.", edge.at)
            node.edges += [edge, *(replace(edge, event=name, delay=None) for name in caught)]
            if caught or _is_open(edge):
                also = f"It was repeated for {quote_all(caught, most=3)}, but takes" if caught else "It takes"
                chart.change(
                    edge.at, f"{quote(edge.event)} is now an event with exactly that name. {also} no others."
                )


def _is_open(edge: Edge) -> bool:
    return edge.prefix is not None and edge.event.endswith("*")


def _prefixes(name: str) -> Iterator[str]:
    yield ""
    yield from (name[: index + 1] for index, character in enumerate(name[:200]) if character == ".")
