"""Walks the chains of states that are left without an event."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from statedeck.formats.chart import Chart, Node
from statedeck.text import quote

_DEFAULT_DEPTH = 10


class Chains(NamedTuple):
    # Without the ways out of these states, no chain would loop.
    closing_a_loop: list[Node]
    # How many states the longest chain from each state passes through.
    lengths: dict[Node, int]


def follow_chains(successors: Mapping[Node, Sequence[Node]]) -> Chains:
    """A depth-first walk with its own stack, as a chain can be longer than Python may recurse."""
    chains = Chains([], {})
    for start in successors:
        path = {} if start in chains.lengths else {start: iter(successors[start])}
        while path:
            node = next(reversed(path))
            following = next(path[node], None)
            if following is None or following in path:
                chains.closing_a_loop.extend([node] if following else [])
                chains.lengths[node] = 1 + max(
                    (chains.lengths.get(n, 0) for n in successors[node]), default=0
                )
                del path[node]
            elif following in successors and following not in chains.lengths:
                path[following] = iter(successors[following])
    return chains


def entered_with(target: Node) -> Iterator[Node]:
    """The state, and those inside it that it starts in."""
    yield target
    for inner in target.substates if target.is_parallel else target.initial:
        if inner is not target and target.holds(inner):
            yield from entered_with(inner)


def report_long_chain(chart: Chart) -> None:
    targets = {
        node: {
            to: None for edge in node.edges if edge.trigger in ("onEnter", "always") for to in edge.targets
        }
        for node in chart.root.walk()
    }
    moving_on = {node: [each for each in entered_with(node) if targets[each]] for node in targets}
    lengths = follow_chains(
        {node: [each for to in targets[node] for each in moving_on.get(to, ())] for node in targets}
    ).lengths
    first = max(lengths, key=lengths.__getitem__)
    if lengths[first] > _DEFAULT_DEPTH:
        chart.change(
            first.at,
            f"From {quote(first.name)}, up to {lengths[first]} states in a row wait for no event. "
            f"Make some steps events, or raise max_on_enter_depth from {_DEFAULT_DEPTH}.",
        )
