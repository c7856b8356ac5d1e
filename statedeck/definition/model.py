"""A definition in the form that the engine runs and diagrams draw. Nothing in it can be changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from types import MappingProxyType
from typing import Literal, Self

from statedeck.data import EMPTY, JsonObject, decode, encode, freeze
from statedeck.definition.hashing import content_hash

ON_ENTER = "onEnter"
SECONDS_PER_TIMEOUT_FIELD = {"afterMinutes": 60, "afterHours": 3_600, "afterDays": 86_400}


@dataclass(frozen=True, slots=True)
class HandlerRef:
    """A definition's mention of a command or guard."""

    name: str
    metadata: JsonObject


@dataclass(frozen=True, slots=True)
class Transition:
    """An event, or a state's onEnter, which has no guard and no timeout."""

    name: str
    guard: HandlerRef | None
    commands: tuple[HandlerRef, ...]
    target_state: str | None
    error_state: str | None
    timeout: timedelta | None
    metadata: JsonObject | None

    @property
    def destinations(self) -> list[str]:
        return [name for name in (self.target_state, self.error_state) if name is not None]

    @property
    def guards(self) -> list[HandlerRef]:
        return [self.guard] if self.guard else []


@dataclass(frozen=True, slots=True)
class State:
    name: str
    context: JsonObject
    events: Mapping[str, Transition]
    on_enter: Transition | None
    timeout_event: Transition | None

    @property
    def is_terminal(self) -> bool:
        return not self.events

    @property
    def transitions(self) -> list[Transition]:
        return [*([self.on_enter] if self.on_enter else []), *self.events.values()]


@dataclass(frozen=True)
class Definition:
    """A checked definition. Get one from `load_definition`; `source` is its JSON text, as given."""

    name: str
    version: int
    version_policy: Literal["pinned", "latest"]
    initial_state: str
    states: Mapping[str, State]
    source: str

    @classmethod
    def from_valid(cls, document: JsonObject) -> Self:
        """Builds the model from a document whose shape has been checked."""
        states = {name: _state(name, state) for name, state in document["states"].items()}
        return cls(
            name=document["name"],
            version=int(document.get("version", 1)),
            version_policy=document.get("versionPolicy", "pinned"),
            initial_state=document["initialState"],
            states=MappingProxyType(states),
            source=encode(document).decode(),
        )

    def to_dict(self) -> JsonObject:
        document: JsonObject = decode(self.source)
        return document

    @cached_property
    def content_hash(self) -> str:
        return content_hash(self.to_dict())

    @cached_property
    def command_names(self) -> frozenset[str]:
        return frozenset(ref.name for transition in self._transitions() for ref in transition.commands)

    @cached_property
    def guard_names(self) -> frozenset[str]:
        return frozenset(ref.name for transition in self._transitions() for ref in transition.guards)

    @cached_property
    def active_states(self) -> frozenset[str]:
        return frozenset(name for name, state in self.states.items() if not state.is_terminal)

    def same_rules_as(self, other: "Definition") -> bool:
        return (self.content_hash, self.version_policy) == (other.content_hash, other.version_policy)

    def _transitions(self) -> Iterator[Transition]:
        for state in self.states.values():
            yield from state.transitions


def _state(name: str, state: JsonObject) -> State:
    events = {event: _transition(event, body) for event, body in state.get("events", {}).items()}
    return State(
        name=name,
        context=freeze(state.get("context", EMPTY)),
        events=MappingProxyType(events),
        on_enter=_transition(ON_ENTER, state[ON_ENTER]) if ON_ENTER in state else None,
        timeout_event=next((event for event in events.values() if event.timeout is not None), None),
    )


def _transition(name: str, body: JsonObject) -> Transition:
    return Transition(
        name=name,
        guard=_handler(body["guard"]) if "guard" in body else None,
        commands=tuple(_handler(command) for command in body.get("commands", ())),
        target_state=body.get("targetState"),
        error_state=body.get("errorState"),
        timeout=timedelta(seconds=timeout_seconds(body["timeout"])) if "timeout" in body else None,
        metadata=freeze(body.get("metadata")),
    )


def _handler(body: JsonObject) -> HandlerRef:
    return HandlerRef(body["name"], freeze(body.get("metadata", EMPTY)))


def timeout_seconds(timeout: Mapping[str, float]) -> float:
    return sum(timeout.get(field, 0) * seconds for field, seconds in SECONDS_PER_TIMEOUT_FIELD.items())
