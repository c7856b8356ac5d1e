"""Reads a Mermaid state diagram as a statechart.

A diagram is only a picture: it may leave out where to start, or give one event several arrows and no way
to choose. Every arrow is kept, and whatever had to be made up for that is reported.
"""

import re
from collections import defaultdict

from statedeck.formats.chart import Chart, Edge, Node, reference
from statedeck.formats.mermaid_labels import OTHERWISE, Label, decode, read_label
from statedeck.formats.mermaid_syntax import Arrow, Box, Diagram
from statedeck.text import quote, quote_all

_STAND_IN_ID = re.compile(r"s[0-9]+")
_BARE_ANSWERS = {"true", "false", "yes", "no", "y", "n"}


def read_mermaid(text: str) -> Chart:
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        self._chart = Chart()
        self._chart.is_drawing = True
        self._diagram = Diagram(text, self._chart)
        self._nodes: dict[Box | None, Node] = {None: self._chart.root}
        self._left_when_done: set[Node] = set()

    def read(self) -> Chart:
        diagram, root = self._diagram, self._chart.root
        root.name = decode(diagram.title)
        if diagram.descriptions:
            root.extras["description"] = "\n".join(diagram.descriptions)
        for box in diagram.boxes.values():
            self._node(box)
        leaving: dict[Box, list[Arrow]] = defaultdict(list)
        for arrow in diagram.arrows:
            if arrow.source and arrow.target:
                leaving[arrow.source].append(arrow)
            elif arrow.source:
                self._nodes[arrow.source].is_final = True
            else:
                self._start(arrow)
        self._guess_starts()
        for box, arrows in leaving.items():
            self._add_edges(box, arrows)
        for arrow in diagram.arrows:
            if arrow.source and not arrow.target:
                self._end(arrow)
        return self._chart

    def _node(self, box: Box | None) -> Node:
        if box is not None and box not in self._nodes:
            node = Node(box.id, box.at)
            texts = [box.title, *box.texts] if box.title else box.texts
            if box.title and self._diagram.is_ours and _STAND_IN_ID.fullmatch(box.id):
                node.name, texts = decode(box.title), box.texts
            if description := "\n".join(decode(text, "\n") for text in texts if text != box.id):
                node.extras["description"] = description
            self._nodes[box] = self._chart.add(node, self._node(box.parent))
        return self._nodes[box]

    def _start(self, arrow: Arrow) -> None:
        scope = self._nodes[arrow.scope]
        if arrow.target is None:
            self._chart.note(arrow.at, "An arrow straight from the start to the end was left out.")
        elif scope.initial is None:
            scope.initial = self._nodes[arrow.target]
        elif scope.initial is not self._nodes[arrow.target]:
            message = f"There is one initial state, {quote(scope.initial.path)}, so this start was left out."
            self._chart.note(arrow.at, message)
        self._note_label(arrow)

    def _end(self, arrow: Arrow) -> None:
        node, scope = self._nodes[arrow.source], self._nodes[arrow.scope]
        if node.parent is not scope:
            message = f"{quote(node.path)} is inside another state, so it ends that one and not the whole."
            self._chart.note(arrow.at, message)
        if not node.children and scope in self._left_when_done and not node.finishing_event:
            # A state with other ways out must not end at once.
            node.finishing_event = decode(arrow.label) or ("finish" if node.edges else "")
            if node.finishing_event and not arrow.label:
                self._chart.note(arrow.at, 'This arrow names no event, so it became "finish".')
        else:
            self._note_label(arrow)

    def _note_label(self, arrow: Arrow) -> None:
        if arrow.label:
            which = "an end" if arrow.source else "a start"
            message = f"The label {quote(decode(arrow.label))} on {which} arrow was left out."
            self._chart.note(arrow.at, message)

    def _guess_starts(self) -> None:
        entered = {
            node
            for arrow in self._diagram.arrows
            if arrow.source and arrow.target
            for node in {*self._nodes[arrow.target].lineage()} - {*self._nodes[arrow.source].lineage()}
        }
        for parent in self._nodes.values():
            if parent.children and parent.initial is None:
                first = parent.initial = min(parent.children, key=lambda child: child in entered)
                where = f" in {quote(parent.path)}" if parent.parent else ""
                message = f"There is no start arrow{where}, so {quote(first.path)} was taken as the start."
                self._chart.note(first.at, message)

    def _add_edges(self, box: Box, arrows: list[Arrow]) -> None:
        node = self._nodes[box]
        labels = [read_label(a.label, a.source is a.target, self._diagram.is_ours) for a in arrows]
        events = {label.event for label in labels if label.failure_of is None} | {""}
        groups: dict[str, list[Edge]] = defaultdict(list)
        failures = []
        for arrow, label in zip(arrows, labels, strict=True):
            edge = self._edge(arrow, label)
            if box.is_choice:
                self._as_choice(box, edge, label)
            elif label.failure_of in events and self._is_error_route(label):
                failures.append(Edge(label.failure_of or "", arrow.at, edge.target))
                continue
            groups[edge.event].append(edge)
        self._eventless(box, groups, any(label.is_automatic for label in labels))
        for edges in groups.values():
            self._order(edges)
        for failure in failures:
            edges = groups[failure.event]
            edges += [] if edges else [Edge("", failure.at, trigger="entry")]
            if edges[0].failure:
                self._chart.note(failure.at, "An event has one error route, so this one was left out.")
            edges[0].failure = edges[0].failure or failure
        node.edges = [edge for edges in groups.values() for edge in edges]

    def _is_error_route(self, label: Label) -> bool:
        """In anyone else's diagram, "payment fails" is an event like any other."""
        return self._diagram.is_ours or label.failure_of == ""

    def _edge(self, arrow: Arrow, label: Label) -> Edge:
        target = None if label.is_internal else self._nodes[arrow.target]
        edge = Edge(label.event, arrow.at, target, delay=label.delay)
        edge.actions = [reference(name) for name in label.commands]
        if label.join:
            edge.extras["join"] = label.join
        guards = [reference(name) for name in label.guards]
        if guards and not label.is_otherwise:
            edge.guard = guards.pop()
        if guards:
            edge.extras["guard"] = guards[0]
        if label.commands and not self._diagram.is_ours:
            message = f'What follows "/" was read as commands: {quote_all(label.commands)}.'
            self._chart.note(arrow.at, message)
        if label.delay and not self._diagram.is_ours:
            self._chart.note(arrow.at, f"{quote(decode(arrow.label))} was read as a timeout.")
        return edge

    def _as_choice(self, box: Box, edge: Edge, label: Label) -> None:
        """Whatever stands on an arrow out of a choice is its condition."""
        condition = " ".join(filter(None, (label.event, *label.guards)))
        if condition.lower() in _BARE_ANSWERS:  # Each choice needs its own guard for its "yes".
            condition = f"{box.id}: {condition}"
        is_default = condition.lower() in ("", OTHERWISE, "otherwise")
        edge.event, edge.delay, edge.extras = "", None, {}
        edge.guard = None if is_default else reference(condition)

    def _eventless(self, box: Box, groups: dict[str, list[Edge]], says_on_enter: bool) -> None:
        """Arrows with no event are automatic, unless that would shut out another way to leave the state."""
        node, edges = self._nodes[box], groups.get("", [])
        unconditional = [edge for edge in edges if edge.guard is None]
        has_other_ways = len(groups) > 1 or node.is_final
        if node.children:
            is_automatic = len(unconditional) <= 1 and any(child.is_final for child in node.children)
        else:
            is_clear = len(unconditional) <= 1 and not (unconditional and has_other_ways)
            is_automatic = is_clear or says_on_enter or box.is_choice
        if is_automatic and edges and node.children:
            self._left_when_done.add(node)
        for edge in edges:
            if is_automatic:
                edge.trigger = "done" if node.children else "entry"
            elif edge.target:
                edge.event = f"to {edge.target.path}"
                groups[edge.event].append(edge)
                self._chart.note(edge.at, f"This arrow names no event, so it became {quote(edge.event)}.")
        if not is_automatic:
            groups[""] = [edge for edge in edges if not edge.event]

    def _order(self, edges: list[Edge]) -> None:
        """Arrows have no order, so the one without a guard goes last. Any others without one get one."""
        edges.sort(key=lambda edge: edge.guard is None)
        for edge in edges[:-1]:
            if edge.guard is None and edge.target and edge.target is not edges[-1].target:
                name = f"{edge.event or 'choice'} leads to {edge.target.path}"
                edge.guard = reference(name)
                message = f"Nothing says when this arrow is the one taken, so it got the guard {quote(name)}."
                self._chart.note(edge.at, message)
        edges.sort(key=lambda edge: edge.guard is None)
