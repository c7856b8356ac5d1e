"""Reads the arrows out of a Mermaid state as its transitions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from statedeck.formats.chains import entered_with, follow_chains
from statedeck.formats.chart import Chart, Edge, Node
from statedeck.formats.mermaid_forks import Link
from statedeck.formats.mermaid_labels import OTHERWISE, Label, decode, read_label
from statedeck.text import quote, quote_all

_BARE_ANSWERS = {"true", "false", "yes", "no", "y", "n"}


@dataclass
class Arrows:
    chart: Chart
    # Whether Statedeck drew the diagram, so that nothing in it is a guess.
    is_ours: bool
    # The states that stand for `[*]`.
    ends: set[Node]
    # Those whose arrow to `[*]` was left out. They too have another way out.
    could_end: set[Node]
    # The arrows that were made automatic, with the state that each leaves.
    _guessed: dict[Edge, Node] = field(default_factory=dict)

    def read(self, node: Node, links: list[Link], kind: str) -> None:
        """`kind` is that of a choice, fork or join, and is empty for a plain state."""
        labels = [read_label(link.label, link.targets == [node], self.is_ours) for link in links]
        events = {label.event for label in labels if label.failure_of is None}
        edges, failures = [], []
        for link, label in zip(links, labels, strict=True):
            if kind != "choice" and self._is_error_route(label, events):
                failures.append((link, label.failure_of))
                continue
            edges.append(self._edge(link, label))
            if kind == "choice":
                self._as_choice(node, edges[-1], label)
        self._unlabelled(node, edges, is_junction=bool(kind))
        groups: dict[tuple[str, str], list[Edge]] = defaultdict(list)
        for edge in edges:
            groups[edge.trigger, edge.event].append(edge)
        for group in groups.values():
            self._order(group)
        for link, route in failures:
            assert route is not None
            trigger, event = route
            group = groups[trigger, event]
            group += [] if group else [Edge(event, link.at, trigger=trigger)]
            if group[0].extras.setdefault("errorState", link.targets[0].name) != link.targets[0].name:
                self.chart.change(link.at, "An event has one error route, so this one was left out.")
        node.edges += [edge for group in groups.values() for edge in group]

    def _is_error_route(self, label: Label, events: set[str]) -> bool:
        """In anyone else's diagram, "payment fails" is an event like any other."""
        if label.failure_of is None:
            return False
        trigger, event = label.failure_of
        return trigger != "event" or (self.is_ours and event in events)

    def _edge(self, link: Link, label: Label) -> Edge:
        edge = Edge(label.event, link.at, [] if label.is_internal else link.targets, label.trigger)
        edge.delay, edge.reenters = label.delay, not label.is_local
        edge.actions = [self.chart.reference("command", name, link.at) for name in label.commands]
        if label.join:
            edge.extras["join"] = label.join
        guards = [self.chart.reference("guard", name, link.at) for name in label.guards]
        if guards and not label.is_otherwise:
            edge.guard = guards.pop()
        if guards:
            edge.extras["guard"] = guards[0]
        if label.commands and not self.is_ours:
            self.chart.change(link.at, f'What follows "/" was read as commands: {quote_all(label.commands)}.')
        if label.delay and not self.is_ours:
            self.chart.change(link.at, f"{quote(decode(link.label))} was read as a timeout.")
        return edge

    def _as_choice(self, node: Node, edge: Edge, label: Label) -> None:
        """Whatever stands on an arrow out of a choice is its condition."""
        condition = " ".join(filter(None, (label.event, *label.guards)))
        if condition.lower() in _BARE_ANSWERS:  # Each choice needs its own guard for its "yes".
            condition = f"{node.name}: {condition}"
        is_default = condition.lower() in ("", OTHERWISE, "otherwise")
        edge.event, edge.trigger, edge.delay, edge.extras = "", "onEnter", None, {}
        edge.guard = None if is_default else self.chart.reference("guard", condition, edge.at)

    def _unlabelled(self, node: Node, edges: list[Edge], is_junction: bool) -> None:
        """Arrows with no event are automatic, unless that would shut out another way to leave the state."""
        bare = [edge for edge in edges if edge.trigger == "event" and not edge.event]
        unconditional = sum(edge.guard is None for edge in bare)
        has_other_ways = len(bare) < len(edges) or node in self.could_end
        is_clear = node.can_finish if node.children else not (unconditional and has_other_ways)
        for edge in bare:
            if unconditional > 1 or not is_clear:
                edge.event = self._event_for(edge)
                self.chart.change(edge.at, f"This arrow names no event, so it became {quote(edge.event)}.")
                continue
            edge.trigger = "onDone" if node.children else "onEnter"
            if not is_junction:
                self._guessed[edge] = node

    def _event_for(self, edge: Edge) -> str:
        if not edge.targets:
            return "stay"
        return "finish" if edge.targets[0] in self.ends else f"to {edge.targets[0].name}"

    def _order(self, edges: list[Edge]) -> None:
        """Arrows have no order, so the one without a guard goes last. Any others without one get one."""
        edges.sort(key=lambda edge: edge.guard is None)
        *others, last = edges
        for edge in others:
            if edge.guard is None and edge.targets and edge.targets != last.targets:
                name = f"{edge.event or 'choice'} leads to {edge.targets[0].name}"
                edge.guard = self.chart.reference("guard", name, edge.at)
                message = f"Nothing says when this arrow is the one taken, so it got the guard {quote(name)}."
                self.chart.change(edge.at, message)
        edges.sort(key=lambda edge: edge.guard is None)
        # We draw an event's own commands on each of its arrows, before those of the branch.
        shared = last.actions if self.is_ours and last.guard is None and last.trigger != "always" else []
        if others and shared and all(edge.actions[: len(shared)] == shared for edge in others):
            edges[0].extras["commands"] = shared
            for edge in edges:
                edge.actions = edge.actions[len(shared) :]

    def settle_automatic(self) -> None:
        """Call it once every state has been read."""
        if not self.is_ours:
            self._break_loops()
        for edge, node in self._guessed.items():
            when = "has finished" if node.children else "is entered"
            message = f"This arrow names no event, so it is taken as soon as {quote(node.name)} {when}."
            self.chart.change(edge.at, f"{message} Give it an event if it should wait.")

    def _break_loops(self) -> None:
        """Makes an event of each automatic arrow that would close an endless loop."""
        automatic = {
            node: edges[0]
            for node in self.chart.root.walk()
            if (edges := [edge for edge in node.edges if edge.trigger != "event"]) and not edges[0].guard
        }

        def moving_on(target: Node) -> Iterator[Node]:
            """A leaf is left on being entered, and a parent when its final child is."""
            for leaf in (node for node in entered_with(target) if not node.children):
                if (node := leaf.parent if leaf.is_final and leaf.parent else leaf) in automatic:
                    yield node

        successors = {
            node: [each for target in automatic[node].targets for each in moving_on(target)]
            for node in (*moving_on(self.chart.root), *automatic)
        }
        for node in follow_chains(successors).closing_a_loop:
            edge = automatic[node]
            edge.trigger, edge.event = "event", self._event_for(edge)
            self._guessed.pop(edge, None)
            self.chart.change(
                edge.at,
                f"Leaving {quote(node.name)} without an event would close an endless loop, "
                f"so it now waits for {quote(edge.event)}.",
            )
