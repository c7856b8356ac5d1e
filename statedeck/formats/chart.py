"""A statechart as Mermaid, XState and SCXML all describe one, between reading it and flattening it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NoReturn

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import Finding
from statedeck.definition.json_positions import Position
from statedeck.errors import WorkflowDefinitionError
from statedeck.text import quote

Trigger = Literal["event", "entry", "done"]
"""What makes a transition happen: an event, being in the state, or reaching a final state inside it."""


def refuse(message: str, at: Position | None = None) -> NoReturn:
    refuse_for([Finding((), message, *(at or (None, None)))])


def refuse_for(findings: list[Finding]) -> NoReturn:
    raise WorkflowDefinitionError(None, "\n".join(map(str, findings[:20])), findings)


def refuse_parallel(name: str, at: Position | None, what: str = "a parallel state") -> NoReturn:
    refuse(
        f"{quote(name)} is {what}, but an instance is in one state at a time. "
        "Make each region a workflow of its own, or put the regions in sequence.",
        at,
    )


@dataclass(eq=False)
class Edge:
    """One transition. `guard` and `actions` are already references in our format."""

    event: str
    at: Position | None
    target: "Node | None" = None
    trigger: Trigger = "event"
    guard: JsonObject | None = None
    actions: list[JsonObject] = field(default_factory=list)
    # Seconds to wait, or an expression that gives the time.
    delay: float | str | None = None
    # Whether a state is left and entered again on the way to itself or to a state inside it.
    reenters: bool = True
    # Where to go when the commands fail.
    failure: "Edge | None" = None
    # Keys that the event takes over as they are, such as its description.
    extras: JsonObject = field(default_factory=dict)


@dataclass(eq=False)
class Node:
    name: str
    at: Position | None = None
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    # For a history state, its default.
    initial: "Node | None" = None
    is_final: bool = False
    # If set, a final state waits for this event before its parent counts as done.
    finishing_event: str = ""
    is_history: bool = False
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

    @property
    def path(self) -> str:
        return ".".join(reversed([node.name for node in self.lineage() if node.parent])) or self.name


class Chart:
    """The root's name is the workflow's, and is empty if the source gives none."""

    def __init__(self, name: str = "", at: Position | None = None) -> None:
        self.root = Node(name, at)
        self.nodes: list[Node] = []
        self.context: JsonObject = {}
        # A drawing has no rules for running it, so there are none that ours could differ from.
        self.is_drawing = False
        self._notes: dict[tuple[Position | None, str], None] = {}

    def add(self, node: Node, parent: Node) -> Node:
        check_size(len(self.nodes) + 1, sum(1 for _ in parent.lineage()), node.at)
        node.parent = parent
        parent.children.append(node)
        self.nodes.append(node)
        return node

    def missing(self, name: str, at: Position | None) -> Node:
        """A target that the source does not declare. It is kept, for the author to put right."""
        self.note(at, f"No state {quote(name)} can be reached from here. The name was kept as written.")
        return Node(name, at)

    def note(self, at: Position | None, message: str) -> None:
        self._notes[at, message] = None

    def report(self) -> list[Finding]:
        notes = sorted(self._notes, key=lambda note: note[0] or (0, 0))
        return [Finding((), message, *(at or (None, None))) for at, message in notes]


def check_size(states: int, depth: int, at: Position | None) -> None:
    if states > limits.STATES:
        refuse(f"There are more states than the limit of {limits.STATES:,}.", at)
    if depth > limits.NESTING:
        refuse(f"This is nested deeper than the limit of {limits.NESTING} levels.", at)


def reference(name: str, metadata: JsonObject | None = None) -> JsonObject:
    return {"name": name, "metadata": metadata} if metadata else {"name": name}
