"""What nesting means in a statechart: where entering a state ends up, and what runs on the way."""

from collections.abc import Iterator
from itertools import takewhile

from statedeck.data import JsonObject
from statedeck.formats.chart import Chart, Edge, Node
from statedeck.text import quote, quote_all


class Hierarchy:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self.leaves = [node for node in chart.nodes if not node.children and not node.is_history]
        self._landings: dict[Node, Node] = {}
        self._left: set[Node] = set()
        self._entered: set[Node] = set(self.leaves)

    def landing(self, target: Node) -> Node:
        """The innermost state that entering `target` leads to."""
        if target not in self._landings:
            self._landings[target] = self.landing(self._default(target)) if target.children else target
        if target.is_history and target.parent:
            default = target.initial if target.initial and not target.initial.is_history else target.parent
            leaf = self.landing(default)
            self._chart.note(
                target.at,
                f"History is not kept: going to {quote(target.path)} always leads to {quote(leaf.path)}.",
            )
            return leaf
        return self._landings[target]

    def _default(self, parent: Node) -> Node:
        initial = parent.initial
        if initial and initial.is_history:
            initial = initial.initial
        if initial and initial.parent is None and initial is not self._chart.root:
            return initial  # It is not declared, which validation will say.
        if initial and not initial.is_history and initial.parent and parent in initial.parent.lineage():
            return initial
        first = next((child for child in parent.children if not child.is_history), None)
        if first is None:
            return Node(parent.path)
        owner = quote(parent.path) if parent.parent else "The machine"
        self._chart.note(
            parent.at, f"{owner} has no initial state inside it, so it starts in {quote(first.path)}."
        )
        return first

    def edges_of(self, leaf: Node) -> Iterator[tuple[Node, Edge]]:
        """Every transition that applies in `leaf`, with the state that declares it, in order of priority."""
        has_ended = leaf.is_final and leaf.parent is self._chart.root
        for owner in [leaf] if has_ended else leaf.lineage():
            yield from ((owner, edge) for edge in owner.edges if edge.trigger != "done")
        for finished in takewhile(lambda node: node.is_final, leaf.lineage()):
            if parent := finished.parent:
                yield from ((parent, edge) for edge in parent.edges if edge.trigger == "done")

    def actions_on_the_way(self, leaf: Node, owner: Node, edge: Edge) -> list[JsonObject]:
        """Exit actions, the transition's own, then entry actions short of the state that it lands in."""
        if edge.target is None:
            return edge.actions
        around_target = set(edge.target.lineage()) - ({edge.target} if edge.reenters else set())
        candidates = list(owner.lineage())[edge.reenters or owner is leaf :]
        scope = next((node for node in candidates if node in around_target), self._chart.root)
        left = list(takewhile(lambda node: node is not scope, leaf.lineage()))
        self._left.update(left)
        exits = [action for node in left for action in node.exit]
        return [*exits, *edge.actions, *self.entry_actions(self.landing(edge.target), scope)]

    def entry_actions(self, leaf: Node, scope: Node | None) -> list[JsonObject]:
        """Those of the states around `leaf`, from just inside `scope` inwards."""
        entered = list(takewhile(lambda node: node is not scope, leaf.lineage()))[:0:-1]
        self._entered.update(entered)
        return [action for node in entered for action in node.entry]

    def report_leftovers(self) -> None:
        """Notes what found no place. Call it once every transition has been followed."""
        for node in (self._chart.root, *self._chart.nodes):
            for kind, actions, used in (
                ("entry", node.entry, self._entered),
                ("exit", node.exit, self._left),
            ):
                if actions and node not in used:
                    self._chart.note(
                        node.at,
                        f"No transition runs the {kind} actions of {quote(node.path)}. Left out: "
                        f"{quote_all(action['name'] for action in actions)}.",
                    )
            if node.children and node.parent:
                lost = f" Its {' and '.join(node.extras)} had no place to go." if node.extras else ""
                inside = quote_all((child.path for child in node.children if not child.is_history), most=4)
                self._chart.note(node.at, f"{quote(node.path)} was flattened into {inside}.{lost}")
            elif node.is_history and node not in self._landings:
                self._chart.note(node.at, f"The unused history state {quote(node.path)} was left out.")
