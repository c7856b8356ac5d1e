"""Turns a Mermaid diagram's forks and joins into parallel states."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from statedeck.definition.graph import reachable
from statedeck.definition.json_positions import Position
from statedeck.formats.chart import Chart, Edge, Node, refuse
from statedeck.text import quote

# Finding the branches of one walks the whole diagram, once for each.
_MOST_BRANCHES = 200


@dataclass(eq=False)
class Link:
    """An arrow between states, whose label has yet to be read."""

    targets: list[Node]
    label: str
    at: Position


# By the state that they leave.
Links = dict[Node, list[Link]]


class Ends:
    """The final states that are added, where an arrow needs one to lead to."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._by_parent: dict[Node, Node] = {}

    @property
    def added(self) -> set[Node]:
        return set(self._by_parent.values())

    def of(self, parent: Node, at: Position | None) -> Node:
        if parent not in self._by_parent:
            end = self._chart.invent(f"{parent.name}.end" if parent.parent else "end", at, parent)
            end.is_final, self._by_parent[parent] = True, end
            whose = quote(parent.name) if parent.parent else "the workflow"
            self._chart.note(at, f"The state {quote(end.name)} was added as the end of {whose}.")
        return self._by_parent[parent]


def resolve_forks(chart: Chart, links: Links, forks: list[Node], ends: Ends) -> None:
    heads: dict[Node, list[Node]] = {}
    branches = 0
    for fork in forks:
        for link in links[fork]:
            if link.label:
                chart.change(link.at, "A fork takes all its arrows, so the label on this one was left out.")
        targets = list(dict.fromkeys(target for link in links[fork] for target in link.targets))
        # One that a parent starts in can go only if the parent can start where it leads.
        is_needed = any(
            fork in up.initial and not all(up.holds(to) and to is not up for to in targets)
            for up in fork.lineage()
        )
        if targets and set(targets).isdisjoint(forks) and _can_be_active_together(targets) and not is_needed:
            heads[fork] = targets
        elif len(targets) > 1:
            if (branches := branches + len(targets)) > _MOST_BRANCHES:
                refuse(f"The forks have more branches than the limit of {_MOST_BRANCHES}.", fork.at)
            _make_parallel(chart, links, fork, targets, ends.added - set(targets))
            if fork.can_finish and fork.parent:
                fork.edges.append(Edge("", fork.at, [ends.of(fork.parent, fork.at)], "onDone"))
    _bypass(chart, links, heads)


def resolve_joins(chart: Chart, links: Links, joins: list[Node], ends: Ends) -> None:
    arriving: dict[Node, list[tuple[Node, Link]]] = {join: [] for join in joins}
    for source, leaving in links.items():
        for link in leaving:
            if len(link.targets) == 1 and link.targets[0] in arriving:
                arriving[link.targets[0]].append((source, link))
    for join in joins:
        _resolve_join(chart, join, arriving[join], ends)


def _resolve_join(chart: Chart, join: Node, arriving: list[tuple[Node, Link]], ends: Ends) -> None:
    """Each arrow into it finishes a region, and the parallel state goes on to it when all have."""
    sources = [source for source, _ in arriving]
    parallel = _holder(sources) if sources else join
    if not parallel.is_parallel or parallel in sources or parallel.holds(join):
        message = (
            f"The arrows into {quote(join.name)} do not come from parallel states, so it waits for none."
        )
        chart.change(join.at, message)
        return
    for source, link in arriving:
        link.targets = [ends.of(next(node for node in source.lineage() if node.parent is parallel), link.at)]
    parallel.edges = [Edge("", join.at, [join], "onDone")]
    if not parallel.can_finish:
        chart.change(join.at, f"{quote(join.name)} waits for every region, but some have no way to finish.")


def _holder(nodes: list[Node]) -> Node:
    return next(around for around in nodes[0].lineage() if all(map(around.holds, nodes)))


def _can_be_active_together(nodes: list[Node]) -> bool:
    in_order = sorted(nodes, key=lambda node: [each.name for each in node.lineage()][::-1])
    holders = ((_holder(list(pair)), pair) for pair in pairwise(in_order))
    return all(holder.is_parallel and holder not in pair for holder, pair in holders)


def _bypass(chart: Chart, links: Links, heads: dict[Node, list[Node]]) -> None:
    """A fork whose arrows lead into regions is only a way to draw several targets."""

    def beyond(targets: list[Node]) -> list[Node]:
        return [head for target in targets for head in heads.get(target, [target])]

    for fork in heads:
        del links[fork]
    for node in chart.root.walk():
        node.initial = beyond(node.initial)
        node.children = [child for child in node.children if child not in heads]
        for link in links.get(node, ()):
            link.targets = beyond(link.targets)


def _make_parallel(chart: Chart, links: Links, fork: Node, heads: list[Node], ends: Collection[Node]) -> None:
    """A region holds the states that only its own branch leads to."""
    assert fork.parent is not None
    siblings = {child.name: child for child in fork.parent.children}
    sibling_of = {node: name for name, child in siblings.items() for node in child.walk()}
    following: dict[str, dict[str, None]] = {name: {} for name in siblings}
    for source, name in sibling_of.items():
        targets = (to for each in (*links.get(source, ()), *source.edges) for to in each.targets)
        following[name] |= {sibling_of[to]: None for to in targets if to in sibling_of and source is not fork}

    def reached_from(starts: list[Node]) -> list[str]:
        return reachable([sibling_of[node] for node in starts if node in sibling_of], following.__getitem__)

    branches = [reached_from([head]) for head in heads]
    ways_in = Counter(
        name for names in (*branches, reached_from([fork, *fork.parent.initial])) for name in names
    )
    fork.is_parallel, links[fork] = True, []
    for number, (head, names) in enumerate(zip(heads, branches, strict=True), 1):
        if not names or ways_in[names[0]] > 1:
            refuse(
                f"{quote(head.name)} starts a branch of the fork {quote(fork.name)}, but can be "
                'reached in other ways. Draw the branches as regions of one state, with "--" between them.',
                head.at,
            )
        region = chart.invent(f"{fork.name} region {number}", head.at, fork)
        region.adopt([siblings[name] for name in names if ways_in[name] == 1 and siblings[name] not in ends])
        region.initial = [head]
    chart.note(
        fork.at, f"The fork {quote(fork.name)} became a parallel state, with a region for each branch."
    )
