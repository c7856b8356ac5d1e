"""A definition in the form that the engine runs and diagrams draw. Nothing in it can be changed.

State names are unique, so the tree is held as one mapping by name, in the order of the document: a parent,
and then all that is inside it.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, Self

from statedeck.data import EMPTY, JsonObject, decode, encode, freeze
from statedeck.definition.command_config import CommandConfig
from statedeck.definition.command_types import MissingType, config_from
from statedeck.definition.expressions import Expression, parse
from statedeck.definition.hashing import content_hash
from statedeck.definition.schedule import Schedule
from statedeck.definition.tree import location_in_tree, state_names, walk_states
from statedeck.text import Location, format_duration

ON_ENTER, ON_EXIT, ON_DONE, ALWAYS = "onEnter", "onExit", "onDone", "always"
SECONDS_PER_TIMEOUT_FIELD = {"afterSeconds": 1, "afterMinutes": 60, "afterHours": 3_600, "afterDays": 86_400}
JOIN_WORDS = {"all": "when all children end", "any": "when any child ends"}


@dataclass(frozen=True, slots=True)
class HandlerRef:
    """A definition's mention of a guard or command. It is built in if it has `when` or a type's `config`."""

    name: str
    metadata: JsonObject
    when: Expression | None = None
    config: CommandConfig | None = None
    transactional: bool = False

    @property
    def is_pure(self) -> bool:
        """Whether it needs no Python and has no effect outside the context."""
        return self.when is not None or (self.config is not None and self.config.is_pure)

    @property
    def is_built_in(self) -> bool:
        """Whether it needs none of the application's Python."""
        return self.when is not None or self.config is not None

    @property
    def effect(self) -> CommandConfig | None:
        """The config of a built-in command that acts outside its instance."""
        return None if self.is_pure else self.config

    @property
    def calls_out(self) -> bool:
        """Whether it is a built-in command that does what no rollback can undo."""
        return self.effect is not None and self.effect.about.calls_out

    @property
    def child_workflow(self) -> str | None:
        return None if self.config is None else self.config.child_workflow

    @property
    def expressions(self) -> list[Expression]:
        return self.config.expressions if self.config else [self.when] if self.when else []


@dataclass(frozen=True, slots=True)
class Branch:
    """Only a branch of `always` can lack a guard. One with no `targets` runs its commands and stays."""

    guard: HandlerRef | None
    targets: tuple[str, ...]
    commands: tuple[HandlerRef, ...] = ()
    reenter: bool = True


@dataclass(frozen=True, slots=True)
class Timeout:
    """Either a wait that starts on entering the state, or an expression that gives the time."""

    after: timedelta | None = None
    at: Expression | None = None

    def __str__(self) -> str:
        return f"at {self.at}" if self.after is None else f"after {format_duration(self.after)}"


@dataclass(frozen=True, slots=True)
class Transition:
    """An event, or what a state does by itself: its onEnter, onExit, onDone or `always`.

    `source` is the state that declares it, and None for a root event.
    """

    name: str
    source: str | None
    guard: HandlerRef | None = None
    commands: tuple[HandlerRef, ...] = ()
    targets: tuple[str, ...] = ()
    error_state: str | None = None
    timeout: Timeout | None = None
    metadata: JsonObject | None = None
    branches: tuple[Branch, ...] = ()
    input: JsonObject | None = None
    description: str | None = None
    join: Literal["all", "any"] | None = None
    save_as: str | None = None
    # Whether going to the source itself, or into it, leaves it first.
    reenter: bool = True

    @property
    def is_shared(self) -> bool:
        return self.source is None

    @property
    def destinations(self) -> list[str]:
        of_branches = (name for branch in self.branches for name in branch.targets)
        return [*of_branches, *self.targets, *([self.error_state] if self.error_state else [])]

    @property
    def guards(self) -> list[HandlerRef]:
        return [each for each in (self.guard, *(branch.guard for branch in self.branches)) if each]

    @property
    def all_commands(self) -> list[HandlerRef]:
        """Its own, and then those of its branches."""
        return [*self.commands, *(ref for branch in self.branches for ref in branch.commands)]

    @property
    def expressions(self) -> list[Expression]:
        at = [self.timeout.at] if self.timeout and self.timeout.at else []
        return [*at, *(each for ref in (*self.guards, *self.all_commands) for each in ref.expressions)]


@dataclass(frozen=True, slots=True)
class State:
    """`events` holds the state's own and then, at the top level, the root events that it inherits."""

    name: str
    context: JsonObject = field(default_factory=dict)
    events: Mapping[str, Transition] = field(default_factory=dict)
    on_enter: Transition | None = None
    on_exit: Transition | None = None
    on_done: Transition | None = None
    always: Transition | None = None
    timeout_events: tuple[Transition, ...] = ()
    join_event: Transition | None = None
    description: str | None = None

    # Its parent first, and a top-level state last.
    ancestors: tuple[str, ...] = ()
    # Those that can be active. A history state is in `histories` instead.
    children: tuple[str, ...] = ()
    histories: tuple[str, ...] = ()
    # Where entering it leads, if anywhere. For a history state, where it leads while it remembers nothing.
    initial: tuple[str, ...] = ()
    is_parallel: bool = False
    is_final: bool = False
    history: Literal["shallow", "deep"] | None = None
    # The innermost child of a parallel state that it is, or is in.
    region: str | None = None
    # Its place among all states, and that of its last descendant.
    order: int = 0
    last: int = 0

    @property
    def parent(self) -> str | None:
        return self.ancestors[0] if self.ancestors else None

    @property
    def is_terminal(self) -> bool:
        """Whether an instance that rests here has finished."""
        return not (self.events or self.ancestors or self.children or self.always)

    def holds(self, other: "State") -> bool:
        """Whether `other` is this state, or is inside it."""
        return self.order <= other.order <= self.last

    @property
    def transitions(self) -> list[Transition]:
        own = (self.on_enter, self.always, self.on_done, self.on_exit)
        return [*(each for each in own if each), *self.events.values()]

    def is_event(self, transition: Transition) -> bool:
        """By identity, since an event may be called "always" or "onEnter"."""
        return self.events.get(transition.name) is transition

    @property
    def location(self) -> Location:
        return location_in_tree(*reversed(self.ancestors), self.name)

    def location_of(self, transition: Transition) -> Location:
        """Where one of this state's transitions is written in the document."""
        if not self.is_event(transition):
            return *self.location, transition.name
        return *(() if transition.is_shared else self.location), "events", transition.name

    def location_of_branch(self, transition: Transition, index: int) -> Location:
        return *self.location_of(transition), *(() if transition is self.always else ("branches",)), index


@dataclass(frozen=True)
class Definition:
    """A checked definition. Get one from `load_definition`; `source` is its JSON text, as given."""

    name: str
    version: int
    version_policy: Literal["pinned", "latest"]
    initial: tuple[str, ...]
    states: Mapping[str, State]
    source: str
    events: Mapping[str, Transition]
    description: str | None
    schedule: Schedule | None = None
    # The YAML that it was read from, kept for its comments. It may lack the `version` that publishing gave.
    yaml_text: str | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_valid(cls, document: JsonObject, yaml_text: str | None = None) -> Self:
        """Builds the model from a document whose shape has been checked."""
        shared = {name: _transition(name, None, body) for name, body in document.get("events", {}).items()}
        states = {state.name: state for state in _states_in(document, None, shared, 0)}
        return cls(
            name=document["name"],
            version=int(document.get("version", 1)),
            version_policy=document.get("versionPolicy", "pinned"),
            initial=state_names(document["initialState"]),
            states=MappingProxyType(states),
            source=encode(document).decode(),
            events=MappingProxyType(shared),
            description=document.get("description"),
            schedule=Schedule.from_valid(document["schedule"]) if "schedule" in document else None,
            yaml_text=yaml_text,
        )

    def to_dict(self) -> JsonObject:
        document: JsonObject = decode(self.source)
        return document

    @cached_property
    def content_hash(self) -> str:
        return content_hash(self.to_dict())

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """Where the engine keeps what it has worked out from the tree alone."""
        return {}

    @cached_property
    def is_flat(self) -> bool:
        return not any(state.ancestors for state in self.states.values())

    @cached_property
    def has_always(self) -> bool:
        return any(state.always for state in self.states.values())

    @cached_property
    def has_automatic_steps(self) -> bool:
        return any(state.on_enter or state.always or state.on_done for state in self.states.values())

    @cached_property
    def has_fixed_times(self) -> bool:
        return any(each.timeout and each.timeout.at for _, each in self.declared_transitions())

    @cached_property
    def has_joins(self) -> bool:
        return any(state.join_event for state in self.states.values())

    @cached_property
    def has_on_exit(self) -> bool:
        return any(state.on_exit for state in self.states.values())

    @cached_property
    def commands(self) -> tuple[HandlerRef, ...]:
        return tuple(ref for _, each in self.declared_transitions() for ref in each.all_commands)

    @cached_property
    def command_names(self) -> frozenset[str]:
        """The commands that the application must register, so not the built-in ones."""
        return _registered(self.commands)

    @cached_property
    def acting_commands(self) -> frozenset[str]:
        """The commands that may act outside the context: the application's, calls and starts."""
        return frozenset(ref.name for ref in self.commands if not ref.is_pure)

    @cached_property
    def makes_calls(self) -> bool:
        return any(ref.calls_out for ref in self.commands)

    @cached_property
    def missing_types(self) -> frozenset[str]:
        """The keys of the command types that it uses and that this process lacks."""
        return frozenset(ref.config.key for ref in self.commands if isinstance(ref.config, MissingType))

    @cached_property
    def guard_names(self) -> frozenset[str]:
        return _registered(ref for _, each in self.declared_transitions() for ref in each.guards)

    @cached_property
    def calculations(self) -> frozenset[Expression]:
        """The expressions that do arithmetic."""
        steps = self.declared_transitions()
        return frozenset(each for _, step in steps for each in step.expressions if each.calculates)

    @cached_property
    def unfinished_states(self) -> frozenset[str]:
        return frozenset(name for name, state in self.states.items() if not state.is_terminal)

    def holder_of(self, names: Iterable[str]) -> State | None:
        """The innermost state that is, or holds, each of them."""
        first, *others = (self.states[name] for name in names)
        around = (self.states[name] for name in (first.name, *first.ancestors))
        return next((state for state in around if all(map(state.holds, others))), None)

    def same_rules_as(self, other: "Definition") -> bool:
        return (self.content_hash, self.version_policy) == (other.content_hash, other.version_policy)

    def declared_transitions(self) -> Iterator[tuple[Location, Transition]]:
        """Each transition once, with its place in the document."""
        for state in self.states.values():
            yield from ((state.location_of(each), each) for each in state.transitions if not each.is_shared)
        yield from ((("events", name), event) for name, event in self.events.items())


def _registered(refs: Iterable[HandlerRef]) -> frozenset[str]:
    return frozenset(ref.name for ref in refs if not ref.is_built_in)


def _states_in(
    body: JsonObject, parent: State | None, shared: Mapping[str, Transition], order: int
) -> Iterator[State]:
    """`order` is that of the first."""
    for name, child in body.get("states", {}).items():
        state = _state(name, child, parent, shared, order)
        yield state
        if state.last > order:
            yield from _states_in(child, state, {}, order + 1)
        order = state.last + 1


def _state(
    name: str, body: JsonObject, parent: State | None, shared: Mapping[str, Transition], order: int
) -> State:
    inside = body.get("states", {})
    children = tuple(child for child in inside if "history" not in inside[child])
    events = {event: _transition(event, name, each) for event, each in body.get("events", {}).items()}
    if events or children or body.get(ALWAYS):
        events |= {event: transition for event, transition in shared.items() if event not in events}

    def hook(key: str, reenter: bool = True) -> Transition | None:
        return _transition(key, name, body[key], reenter) if key in body else None

    return State(
        name=name,
        context=freeze(body.get("context", EMPTY)),
        events=MappingProxyType(events),
        # If choosing a child entered the parent again, it would choose for ever.
        on_enter=hook(ON_ENTER, reenter=not children),
        on_exit=hook(ON_EXIT),
        on_done=hook(ON_DONE),
        always=_transition(ALWAYS, name, {"branches": body[ALWAYS]}) if body.get(ALWAYS) else None,
        timeout_events=tuple(event for event in events.values() if event.timeout is not None),
        join_event=next((event for event in events.values() if event.join is not None), None),
        description=body.get("description"),
        ancestors=(parent.name, *parent.ancestors) if parent else (),
        children=children,
        histories=tuple(child for child in inside if "history" in inside[child]),
        initial=_initial(body, children, parent),
        is_parallel=body.get("parallel", False),
        is_final=body.get("final", False),
        history=body.get("history"),
        region=None if parent is None else name if parent.is_parallel else parent.region,
        order=order,
        last=order + (sum(1 for _ in walk_states(body)) if inside else 0),
    )


def _initial(body: JsonObject, children: tuple[str, ...], parent: State | None) -> tuple[str, ...]:
    if "history" not in body or parent is None:
        return state_names(body.get("initialState")) or (children if body.get("parallel") else children[:1])
    if set(parent.initial).isdisjoint(parent.histories):
        return state_names(body.get("targetState")) or parent.initial
    return state_names(body.get("targetState")) or parent.children[: None if parent.is_parallel else 1]


def _transition(name: str, source: str | None, body: JsonObject, reenter: bool = True) -> Transition:
    reenter = body.get("reenter", reenter)
    return Transition(
        name=name,
        source=source,
        guard=_guard(body["guard"]) if "guard" in body else None,
        commands=_commands(body),
        targets=state_names(body.get("targetState")),
        error_state=body.get("errorState"),
        timeout=_timeout(body["timeout"]) if "timeout" in body else None,
        metadata=freeze(body.get("metadata")),
        branches=tuple(_branch(each, reenter) for each in body.get("branches", ())),
        input=freeze(body.get("input")),
        description=body.get("description"),
        join=body.get("join"),
        save_as=body.get("saveAs"),
        reenter=reenter,
    )


def _branch(body: JsonObject, reenter: bool) -> Branch:
    guard = _guard(body["guard"]) if "guard" in body else None
    return Branch(guard, state_names(body.get("targetState")), _commands(body), body.get("reenter", reenter))


def _commands(body: JsonObject) -> tuple[HandlerRef, ...]:
    return tuple(_command(command) for command in body.get("commands", ()))


def _guard(body: JsonObject) -> HandlerRef:
    when = parse(body["when"]) if "when" in body else None
    return HandlerRef(body["name"], freeze(body.get("metadata", EMPTY)), when)


def _command(body: JsonObject) -> HandlerRef:
    metadata = freeze(body.get("metadata", EMPTY))
    return HandlerRef(body["name"], metadata, None, config_from(body), body.get("transactional", False))


def _timeout(body: JsonObject) -> Timeout:
    if "at" in body:
        return Timeout(at=parse(body["at"]))
    return Timeout(after=timedelta(seconds=timeout_seconds(body)))


def timeout_seconds(timeout: Mapping[str, float]) -> float:
    return sum(timeout.get(field, 0) * seconds for field, seconds in SECONDS_PER_TIMEOUT_FIELD.items())
