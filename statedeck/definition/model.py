"""A definition in the form that the engine runs and diagrams draw. Nothing in it can be changed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from types import MappingProxyType
from typing import Literal, Self

from statedeck.data import EMPTY, JsonObject, decode, encode, freeze
from statedeck.definition.command_config import CommandConfig
from statedeck.definition.command_types import MissingType, config_from
from statedeck.definition.expressions import Expression, parse
from statedeck.definition.hashing import content_hash
from statedeck.definition.schedule import Schedule
from statedeck.text import Location, format_duration

ON_ENTER = "onEnter"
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
    guard: HandlerRef
    target_state: str


@dataclass(frozen=True, slots=True)
class Timeout:
    """Either a wait that starts on entering the state, or an expression that gives the time."""

    after: timedelta | None = None
    at: Expression | None = None

    def __str__(self) -> str:
        return f"at {self.at}" if self.after is None else f"after {format_duration(self.after)}"


@dataclass(frozen=True, slots=True)
class Transition:
    """An event, or a state's onEnter, which has no guard, trigger or input. A root event `is_shared`."""

    name: str
    guard: HandlerRef | None
    commands: tuple[HandlerRef, ...]
    target_state: str | None
    error_state: str | None
    timeout: Timeout | None
    metadata: JsonObject | None
    branches: tuple[Branch, ...] = ()
    input: JsonObject | None = None
    description: str | None = None
    is_shared: bool = False
    join: Literal["all", "any"] | None = None
    save_as: str | None = None

    @property
    def destinations(self) -> list[str]:
        names = (*(branch.target_state for branch in self.branches), self.target_state, self.error_state)
        return [name for name in names if name is not None]

    @property
    def guards(self) -> list[HandlerRef]:
        return [*([self.guard] if self.guard else []), *(branch.guard for branch in self.branches)]

    @property
    def expressions(self) -> list[Expression]:
        at = [self.timeout.at] if self.timeout and self.timeout.at else []
        return [*at, *(each for ref in (*self.guards, *self.commands) for each in ref.expressions)]


@dataclass(frozen=True, slots=True)
class State:
    """`events` holds the state's own, and then the root events that it inherits."""

    name: str
    context: JsonObject
    events: Mapping[str, Transition]
    on_enter: Transition | None
    timeout_event: Transition | None
    description: str | None = None
    join_event: Transition | None = None

    @property
    def is_terminal(self) -> bool:
        return not self.events

    @property
    def transitions(self) -> list[Transition]:
        return [*([self.on_enter] if self.on_enter else []), *self.events.values()]

    def location_of(self, transition: Transition) -> Location:
        """Where one of this state's transitions is written in the document."""
        if transition is self.on_enter:
            return "states", self.name, ON_ENTER
        owner = () if transition.is_shared else ("states", self.name)
        return *owner, "events", transition.name


@dataclass(frozen=True)
class Definition:
    """A checked definition. Get one from `load_definition`; `source` is its JSON text, as given."""

    name: str
    version: int
    version_policy: Literal["pinned", "latest"]
    initial_state: str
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
        shared = {name: _transition(name, body, True) for name, body in document.get("events", {}).items()}
        states = {name: _state(name, state, shared) for name, state in document["states"].items()}
        return cls(
            name=document["name"],
            version=int(document.get("version", 1)),
            version_policy=document.get("versionPolicy", "pinned"),
            initial_state=document["initialState"],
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
    def command_names(self) -> frozenset[str]:
        """The commands that the application must register, so not the built-in ones."""
        return _registered(ref for _, each in self.declared_transitions() for ref in each.commands)

    @cached_property
    def acting_commands(self) -> frozenset[str]:
        """The commands that may act outside the context: the application's, calls and starts."""
        steps = self.declared_transitions()
        return frozenset(ref.name for _, step in steps for ref in step.commands if not ref.is_pure)

    @cached_property
    def makes_calls(self) -> bool:
        return any(ref.calls_out for _, each in self.declared_transitions() for ref in each.commands)

    @cached_property
    def missing_types(self) -> frozenset[str]:
        """The keys of the command types that it uses and that this process lacks."""
        configs = (ref.config for _, each in self.declared_transitions() for ref in each.commands)
        return frozenset(each.key for each in configs if isinstance(each, MissingType))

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

    def timeout_of(self, state: str) -> Transition | None:
        """None too for a state that this version lacks, where the policy "latest" can leave an instance."""
        return self.states[state].timeout_event if state in self.states else None

    def same_rules_as(self, other: "Definition") -> bool:
        return (self.content_hash, self.version_policy) == (other.content_hash, other.version_policy)

    def declared_transitions(self) -> Iterator[tuple[Location, Transition]]:
        """Each transition once, with its place in the document."""
        for state in self.states.values():
            yield from ((state.location_of(each), each) for each in state.transitions if not each.is_shared)
        yield from ((("events", name), event) for name, event in self.events.items())


def _registered(refs: Iterable[HandlerRef]) -> frozenset[str]:
    return frozenset(ref.name for ref in refs if not ref.is_built_in)


def _state(name: str, state: JsonObject, shared: Mapping[str, Transition]) -> State:
    events = {event: _transition(event, body) for event, body in state.get("events", {}).items()}
    if events:
        events |= {event: transition for event, transition in shared.items() if event not in events}
    return State(
        name=name,
        context=freeze(state.get("context", EMPTY)),
        events=MappingProxyType(events),
        on_enter=_transition(ON_ENTER, state[ON_ENTER]) if ON_ENTER in state else None,
        timeout_event=next((event for event in events.values() if event.timeout is not None), None),
        description=state.get("description"),
        join_event=next((event for event in events.values() if event.join is not None), None),
    )


def _transition(name: str, body: JsonObject, is_shared: bool = False) -> Transition:
    return Transition(
        name=name,
        guard=_guard(body["guard"]) if "guard" in body else None,
        commands=tuple(_command(command) for command in body.get("commands", ())),
        target_state=body.get("targetState"),
        error_state=body.get("errorState"),
        timeout=_timeout(body["timeout"]) if "timeout" in body else None,
        metadata=freeze(body.get("metadata")),
        branches=tuple(
            Branch(_guard(each["guard"]), each["targetState"]) for each in body.get("branches", ())
        ),
        input=freeze(body.get("input")),
        description=body.get("description"),
        is_shared=is_shared,
        join=body.get("join"),
        save_as=body.get("saveAs"),
    )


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
