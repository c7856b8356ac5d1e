"""A statechart as Mermaid, XState and SCXML all describe one, between reading it and writing a definition."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NoReturn

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import Finding
from statedeck.definition.json_positions import Position
from statedeck.errors import WorkflowDefinitionError
from statedeck.formats.names import Names
from statedeck.formats.report import Report
from statedeck.text import quote

Trigger = Literal["event", "onEnter", "always", "onDone"]


def refuse(message: str, at: Position | None = None) -> NoReturn:
    refuse_for([Finding((), message, *(at or (None, None)))])


def refuse_for(findings: list[Finding]) -> NoReturn:
    raise WorkflowDefinitionError(None, "\n".join(map(str, findings[:20])), findings)


@dataclass(eq=False)
class Edge:
    """One transition. `guard` and `actions` are already references in our format."""

    event: str
    at: Position | None
    targets: list["Node"] = field(default_factory=list)
    trigger: Trigger = "event"
    guard: JsonObject | None = None
    actions: list[JsonObject] = field(default_factory=list)
    # Seconds to wait, or an expression that gives the time.
    delay: float | str | None = None
    # Whether a state is left and entered again on the way to itself or to a state inside it.
    reenters: bool = True
    # If set, it also takes every event whose name starts with this.
    prefix: str | None = None
    # Keys that the event takes over as they are, such as its description.
    extras: JsonObject = field(default_factory=dict)


@dataclass(eq=False)
class Node:
    name: str
    at: Position | None = None
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    # For a history state, its default.
    initial: list["Node"] = field(default_factory=list)
    is_parallel: bool = False
    is_final: bool = False
    history: Literal["shallow", "deep"] | None = None
    # In order of priority.
    edges: list[Edge] = field(default_factory=list)
    entry: list[JsonObject] = field(default_factory=list)
    exit: list[JsonObject] = field(default_factory=list)
    extras: JsonObject = field(default_factory=dict)

    def lineage(self) -> Iterator["Node"]:
        """This state, then the ones around it, ending with the chart's root."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        """This state and all that is inside it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def holds(self, other: "Node") -> bool:
        return self in other.lineage()

    @property
    def substates(self) -> list["Node"]:
        """The children that can be active."""
        return [child for child in self.children if not child.history]

    @property
    def can_finish(self) -> bool:
        """Whether its onDone can ever be taken."""
        if self.is_parallel and self.substates:
            return all(region.is_final or region.can_finish for region in self.substates)
        return any(child.is_final for child in self.children)

    def adopt(self, children: list["Node"]) -> None:
        """Moves them here from wherever they are."""
        for child in children:
            if child.parent:
                child.parent.children.remove(child)
            child.parent = self
            self.children.append(child)
            check_size(0, len([*child.lineage()]) - 1, child.at)

    def scope_of(self, edge: Edge) -> "Node":
        """The innermost state that one of this state's transitions does not leave."""
        for around in self.lineage():
            if around is self:
                if not edge.reenters and all(map(self.holds, edge.targets)):
                    break
            elif not around.is_parallel and all(around.holds(t) and t is not around for t in edge.targets):
                break
        return around


class Chart(Report):
    """The root's name is the workflow's, and is empty if the source gives none."""

    def __init__(self, name: str = "", at: Position | None = None) -> None:
        super().__init__()
        self.root = Node(name, at)
        self.context: JsonObject = {}
        # A drawing has no rules for running it, so there are none that ours could differ from.
        self.is_drawing = False
        self.names = {kind: Names(self, kind) for kind in ("workflow", "state", "event", "command", "guard")}
        self._size = 0

    def add(self, written: str, at: Position | None, parent: Node) -> Node:
        """A state that the source declares."""
        node = Node(written, at)
        node.name = self.names["state"].get(written, at, node)
        return self._place(node, parent)

    def invent(self, name: str, at: Position | None, parent: Node) -> Node:
        """A state that the source lacks. Call it after every `add`, so that it takes no one's name."""
        return self._place(Node(self.names["state"].spare(name), at), parent)

    def _place(self, node: Node, parent: Node) -> Node:
        self._size += 1
        check_size(self._size, 0, node.at)
        parent.adopt([node])
        return node

    def missing(self, name: str, at: Position | None) -> Node:
        """A target that the source does not declare. It is kept, for the author to put right."""
        self.change(at, f"No state {quote(name)} can be reached from here. The name was kept as written.")
        return Node(name, at)

    def enter_with(self, node: Node, actions: list[JsonObject], at: Position | None) -> None:
        """For the actions of the way to a state's initial child."""
        node.entry += actions
        if actions and node.parent:
            message = f"These now run on every entry to {quote(node.name)}, whichever child is entered."
            self.change(at, message)

    def report_unsent(self, event: str, at: Position | None) -> None:
        self.change(at, f"Nothing sends {quote(event)} by itself. It is now an ordinary event.")

    def reference(
        self, kind: str, name: str, at: Position | None, metadata: JsonObject | None = None
    ) -> JsonObject:
        """A mention of a guard or a command."""
        return {"name": self.names[kind].get(name, at), **({"metadata": metadata} if metadata else {})}


def check_size(states: int, depth: int, at: Position | None) -> None:
    if states > limits.STATES:
        refuse(f"There are more states than the limit of {limits.STATES:,}.", at)
    if depth > limits.STATE_DEPTH:
        refuse(f"States are nested deeper than the limit of {limits.STATE_DEPTH} levels.", at)
