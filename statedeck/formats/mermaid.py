"""Reads a Mermaid state diagram as a statechart.

A diagram is only a picture: it may leave out where to start, or give one event several arrows and no way
to choose. Every arrow is kept, and whatever had to be made up for that is reported.
"""

import re
from collections import defaultdict

from statedeck.formats.chart import Chart, Node, check_size
from statedeck.formats.mermaid_arrows import Arrows
from statedeck.formats.mermaid_forks import Ends, Link, Links, resolve_forks, resolve_joins
from statedeck.formats.mermaid_labels import decode, read_actions
from statedeck.formats.mermaid_syntax import Arrow, Box, Diagram
from statedeck.text import quote

_STAND_IN_ID = re.compile(r"s[0-9]+")


def read_mermaid(text: str) -> Chart:
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        self._chart = Chart()
        self._chart.is_drawing = True
        self._diagram = Diagram(text, self._chart)
        self._nodes: dict[Box | None, Node] = {None: self._chart.root}
        # By block and section, where "--" divides one.
        self._regions: dict[tuple[Box | None, int], Node] = {}
        self._links: Links = defaultdict(list)
        self._ends = Ends(self._chart)
        self._could_end: set[Node] = set()

    def read(self) -> Chart:
        chart, diagram = self._chart, self._diagram
        chart.root.name = decode(diagram.title)
        if diagram.descriptions:
            chart.root.extras["description"] = "\n".join(diagram.descriptions)
        for box in diagram.boxes.values():
            self._node(box)
        for arrow in diagram.arrows:
            if arrow.source and arrow.target:
                self._link(arrow, self._nodes[arrow.target])
        self._divide()
        for arrow in diagram.arrows:
            if not arrow.source:
                self._start(arrow)
        self._guess_starts()
        self._finish([arrow for arrow in diagram.arrows if arrow.source and not arrow.target])

        kinds = {self._nodes[box]: box.kind for box in diagram.boxes.values() if not box.is_composite}
        resolve_forks(chart, self._links, [node for node in kinds if kinds[node] == "fork"], self._ends)
        resolve_joins(chart, self._links, [node for node in kinds if kinds[node] == "join"], self._ends)
        arrows = Arrows(chart, diagram.is_ours, self._ends.added, self._could_end)
        for node, links in self._links.items():
            if node.history:
                node.initial = [target for link in links for target in link.targets]
            else:
                arrows.read(node, links, kinds.get(node, ""))
        arrows.settle_automatic()
        return chart

    def _node(self, box: Box | None, depth: int = 0) -> Node:
        if box is not None and box not in self._nodes:
            check_size(0, depth, box.at)
            name, texts = box.id, [box.title, *box.texts] if box.title else box.texts
            if box.title and self._diagram.is_ours and (box.history or _STAND_IN_ID.fullmatch(box.id)):
                name, texts = decode(box.title), box.texts
            node = self._nodes[box] = self._chart.add(name, box.at, self._node(box.parent, depth + 1))
            node.history = box.history
            self._describe(node, [text for text in texts if text != box.id])
        return self._nodes[box]

    def _describe(self, node: Node, texts: list[str]) -> None:
        lines = []
        for text in texts:
            if (actions := read_actions(text, self._diagram.is_ours)) is None:
                lines.append(decode(text, "\n"))
                continue
            when, names = actions
            commands = node.entry if when == "entry" else node.exit
            commands += [self._chart.reference("command", name, node.at) for name in names]
            if not self._diagram.is_ours:
                self._chart.change(node.at, f"{quote(decode(text))} was read as commands to run on {when}.")
        if description := "\n".join(lines):
            node.extras["description"] = description

    def _link(self, arrow: Arrow, target: Node) -> None:
        self._links[self._nodes[arrow.source]].append(Link([target], arrow.label, arrow.at))

    def _divide(self) -> None:
        """Each section of a block with "--" is a region, or holds one: a lone state that no arrow leaves."""
        sections: dict[Box, dict[int, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for box in self._diagram.boxes.values():
            if box.parent and box.parent.dividers and not box.history:
                sections[box.parent][box.section].append(self._nodes[box])
        sources = {self._nodes[arrow.source] for arrow in self._diagram.arrows}
        for block, members in sections.items():
            parent = self._nodes[block]
            parent.is_parallel = True
            for number, (section, nodes) in enumerate(sorted(members.items()), 1):
                if len(nodes) == 1 and (self._diagram.is_ours or nodes[0] not in sources):
                    parent.adopt(nodes)
                    continue
                region = self._chart.invent(f"{parent.name} region {number}", nodes[0].at, parent)
                region.adopt(nodes)
                self._regions[block, section] = region
                self._chart.note(region.at, f"This region has no name, so it became {quote(region.name)}.")

    def _scope(self, arrow: Arrow) -> Node:
        return self._regions.get((arrow.scope, arrow.section)) or self._nodes[arrow.scope]

    def _start(self, arrow: Arrow) -> None:
        scope, target = self._scope(arrow), self._nodes[arrow.target]
        if arrow.target is None:
            self._chart.change(arrow.at, "An arrow straight from the start to the end was left out.")
        elif not scope.holds(target) or target is scope:
            message = f"{quote(target.name)} is not inside {quote(scope.name)}, so this start was left out."
            self._chart.change(arrow.at, message)
        elif not scope.initial:
            scope.initial = [] if scope.is_parallel and target.parent is scope else [target]
        elif scope.initial != [target]:
            message = (
                f"There is one initial state, {quote(scope.initial[0].name)}, so this start was left out."
            )
            self._chart.change(arrow.at, message)
        if arrow.label:
            message = f"The label {quote(decode(arrow.label))} on a start arrow was left out."
            self._chart.change(arrow.at, message)

    def _guess_starts(self) -> None:
        entered = {
            node
            for source, links in self._links.items()
            for target in {link.targets[0] for link in links}
            for node in {*target.lineage()} - {*source.lineage()}
        }
        for parent in self._chart.root.walk():
            if parent.substates and not (parent.initial or parent.is_parallel):
                first = min(parent.substates, key=lambda child: child in entered)
                parent.initial = [first]
                where = f" in {quote(parent.name)}" if parent.parent else ""
                message = f"There is no start arrow{where}, so {quote(first.name)} was taken as the start."
                if len(parent.substates) > 1:
                    self._chart.change(first.at, message)

    def _finish(self, arrows: list[Arrow]) -> None:
        """A bare arrow to `[*]` marks a state as final. Any other is a way to a final state that we add."""
        leaving = {*self._links, *(self._nodes[arrow.source] for arrow in arrows if arrow.label)}
        # Inner ones first, since a parent can be left when it is done only if something finishes it.
        for arrow in sorted(arrows, key=lambda arrow: -len([*self._nodes[arrow.source].lineage()])):
            assert arrow.source is not None
            node, scope = self._nodes[arrow.source], self._scope(arrow)
            is_bare = not (arrow.label or arrow.source.kind) and node.parent is scope
            if is_bare and not node.children and (self._diagram.is_ours or node not in leaving):
                node.is_final = True
            elif is_bare and scope.parent is None and node in leaving and not node.can_finish:
                self._could_end.add(node)
                message = f"{quote(node.name)} has other ways out, so it cannot be an end."
                self._chart.change(arrow.at, f"{message} Label this arrow with the event that ends it.")
            elif scope.is_parallel:
                self._chart.change(arrow.at, "This arrow leads from a whole region, so it was left out.")
            else:
                self._link(arrow, self._ends.of(scope, arrow.at))
