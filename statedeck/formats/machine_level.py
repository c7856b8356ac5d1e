"""Finds a place for what a chart's root has and a definition's cannot: regions, timers, actions and data."""

from statedeck.formats.chart import Chart, Edge, Node
from statedeck.text import quote


def settle_root(chart: Chart) -> None:
    """Afterwards the root has only states and events."""
    root = chart.root
    ends = [] if root.is_parallel else [child for child in root.children if child.is_final]
    for end in ends:
        _close(chart, end)
    if root.exit and not ends:
        chart.change(root.at, "The machine has no end of its own, so its exit actions were left out.")
    for edge in root.edges:
        if edge.trigger == "onDone":
            chart.note(edge.at, "Nothing follows the end of the machine, so its onDone was left out.")
    root.edges = [edge for edge in root.edges if edge.trigger != "onDone"]
    has_history = any(child.history for child in root.children)
    has_timers = any(edge.delay for edge in root.edges)
    if root.is_parallel or root.entry or has_history or has_timers or not root.children:
        _wrap(chart, ends)
    for node in root.walk():
        for edge in node.edges:
            edge.targets = [each for to in edge.targets for each in (root.initial if to is root else [to])]
    _place_context(chart)


def inherited_edges(chart: Chart, state: Node, by_event: dict[str, list[Edge]]) -> list[Edge]:
    """Those of the root that a top-level state has to repeat, after its own. `by_event` are the root's.

    A root event is replaced by any state's event of that name, where the source would pass it outwards.
    It is also not offered in a state with nothing else, since an instance there has finished.
    """
    if state.is_final or not by_event:
        return []
    declared = (edge.event for node in state.walk() for edge in node.edges if edge.trigger == "event")
    events = [event for event in dict.fromkeys(("", *declared)) if event in by_event]
    if not (events or state.children or any(edge.trigger != "onEnter" for edge in state.edges)):
        events = [next(iter(by_event))]
        message = f"{quote(state.name)} repeats {quote(events[0])}, since a state with no events is an end."
        chart.note(state.at, message)
    return [edge for event in events for edge in by_event[event]]


def _close(chart: Chart, end: Node) -> None:
    """The source stops here, and runs the exit actions that are left."""
    for edge in end.edges:
        if edge.trigger != "onEnter":
            chart.note(edge.at, f"The machine stops in {quote(end.name)}, so this transition was left out.")
    end.edges = [edge for edge in end.edges if edge.trigger == "onEnter"]
    end.entry, end.exit = [*end.entry, *end.exit, *chart.root.exit], []


def _wrap(chart: Chart, ends: list[Node]) -> None:
    """The ends stay outside, since an instance finishes only at the top level."""
    root = chart.root
    inside = [child for child in root.children if child not in ends]
    wrapper = chart.invent(root.name, root.at, root)
    wrapper.adopt(inside)
    root.children = [wrapper, *ends]
    wrapper.is_parallel, wrapper.entry, wrapper.edges = root.is_parallel, root.entry, root.edges
    root.is_parallel, root.entry, root.edges = False, [], []
    if set(root.initial).isdisjoint(ends):
        wrapper.initial, root.initial = root.initial, [wrapper]
    for edge in wrapper.edges:
        edge.reenters &= root in edge.targets
    what = "regions" if wrapper.is_parallel else "own events and actions"
    chart.note(root.at, f"The state {quote(wrapper.name)} was added to hold the machine's {what}.")
    if wrapper.is_parallel and wrapper.can_finish:
        chart.change(
            root.at,
            "An instance does not finish when all its regions have. "
            f"For that, give {quote(wrapper.name)} an onDone that leads to a new top-level state.",
        )


def _place_context(chart: Chart) -> None:
    root = chart.root
    if not chart.context:
        return
    *_, start = (node for node in root.initial[0].lineage() if node is not root)
    is_entered_again = any(
        any(map(start.holds, edge.targets)) and node.scope_of(edge) is root
        for node in root.walk()
        for edge in node.edges
    )
    if not is_entered_again:
        start.extras["context"] = chart.context
        return
    start.extras["metadata"] = {**start.extras.get("metadata", {}), "initialContext": chart.context}
    chart.change(
        start.at,
        f"As the context of {quote(start.name)}, the starting data would be reset at each return. "
        'It is in that state\'s metadata as "initialContext": pass it when you start an instance.',
    )
