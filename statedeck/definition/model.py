"""A definition in the form that the engine runs and diagrams draw. Nothing in it can be changed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, Self

from statedeck.data import EMPTY, JsonObject, decode, encode, freeze
from statedeck.definition.expressions import Expression, parse
from statedeck.definition.hashing import content_hash
from statedeck.definition.schedule import Schedule
from statedeck.definition.templates import Template, parse_template, templated, templates_in
from statedeck.text import Location, format_duration

ON_ENTER = "onEnter"
SECONDS_PER_TIMEOUT_FIELD = {"afterSeconds": 1, "afterMinutes": 60, "afterHours": 3_600, "afterDays": 86_400}
BUILT_IN_COMMAND_KEYS = ("set", "http", "start")
HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")
HTTP_BODY_KEYS = ("json", "form", "text")
FORM_MEDIA_TYPE = "application/x-www-form-urlencoded"
DEFAULT_HTTP_SECONDS = 30
JOIN_WORDS = {"all": "when all children end", "any": "when any child ends"}


@dataclass(frozen=True, slots=True)
class HttpCall:
    """It has at most one body: `json`, `form` or `text`.

    `json` is dicts and lists whose texts are Templates, and `has_json` tells no body from `null`. In `form`,
    a name may repeat.
    """

    method: str
    url: Template
    headers: tuple[tuple[str, Template], ...] = ()
    json: Any = None
    has_json: bool = False
    timeout_seconds: float = DEFAULT_HTTP_SECONDS
    save_as: str | None = None
    form: tuple[tuple[str, Template], ...] | None = None
    text: Template | None = None

    @property
    def host(self) -> str:
        """With its port, if the URL gives one. Validation sees to it that this is written out."""
        return re.split("[/?#]", self.url.text.partition("://")[2], maxsplit=1)[0]

    @property
    def templates(self) -> list[Template]:
        return [template for _, template in self.placed_templates]

    @property
    def placed_templates(self) -> list[tuple[Location, Template]]:
        """Each with its place under "http". Those of a `json` body all have the place of the body."""
        return [
            (("url",), self.url),
            *((("headers", name), value) for name, value in self.headers),
            *((("json",), value) for value in templates_in(self.json)),
            *((("form", name), value) for name, value in self.form or ()),
            *([(("text",), self.text)] if self.text else []),
        ]

    def __str__(self) -> str:
        return f"{self.method} {self.host}".rstrip()


@dataclass(frozen=True, slots=True)
class Start:
    """One child, or with `for_each` one for each item of a list, which `context` reads as `item`."""

    workflow: str
    context: tuple[tuple[str, Expression], ...] = ()
    for_each: Expression | None = None

    def __str__(self) -> str:
        return f"starts one {self.workflow} per item" if self.for_each else f"starts {self.workflow}"


@dataclass(frozen=True, slots=True)
class HandlerRef:
    """A definition's mention of a command or guard. At most one key makes it built in."""

    name: str
    metadata: JsonObject
    when: Expression | None = None
    assignments: Mapping[str, Expression] | None = None
    http: HttpCall | None = None
    start: Start | None = None
    transactional: bool = False

    @property
    def is_pure(self) -> bool:
        """Whether it needs no Python and has no effect outside the context."""
        return self.when is not None or self.assignments is not None

    @property
    def is_built_in(self) -> bool:
        """Whether it needs no Python."""
        return self.is_pure or self.http is not None or self.start is not None

    @property
    def effect(self) -> HttpCall | Start | None:
        """What a built-in command does outside its instance."""
        return self.http or self.start

    @property
    def expressions(self) -> list[Expression]:
        found = [self.when, *(self.assignments or {}).values()]
        if self.http is not None:
            found += [each for template in self.http.templates for each in template.expressions]
        if self.start is not None:
            found += [self.start.for_each, *(each for _, each in self.start.context)]
        return [each for each in found if each is not None]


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
        return any(ref.http for _, each in self.declared_transitions() for ref in each.commands)

    @cached_property
    def guard_names(self) -> frozenset[str]:
        return _registered(ref for _, each in self.declared_transitions() for ref in each.guards)

    @cached_property
    def calculations(self) -> frozenset[Expression]:
        """The expressions that do arithmetic."""
        steps = self.declared_transitions()
        return frozenset(each for _, step in steps for each in step.expressions if each.calculates)

    @cached_property
    def active_states(self) -> frozenset[str]:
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
        guard=handler_from(body["guard"]) if "guard" in body else None,
        commands=tuple(handler_from(command) for command in body.get("commands", ())),
        target_state=body.get("targetState"),
        error_state=body.get("errorState"),
        timeout=_timeout(body["timeout"]) if "timeout" in body else None,
        metadata=freeze(body.get("metadata")),
        branches=tuple(
            Branch(handler_from(each["guard"]), each["targetState"]) for each in body.get("branches", ())
        ),
        input=freeze(body.get("input")),
        description=body.get("description"),
        is_shared=is_shared,
        join=body.get("join"),
        save_as=body.get("saveAs"),
    )


def handler_from(body: JsonObject) -> HandlerRef:
    assignments = {key: parse(text) for key, text in body.get("set", EMPTY).items()}
    return HandlerRef(
        name=body["name"],
        metadata=freeze(body.get("metadata", EMPTY)),
        when=parse(body["when"]) if "when" in body else None,
        assignments=MappingProxyType(assignments) if "set" in body else None,
        http=_http_call(body["http"]) if "http" in body else None,
        start=_start(body["start"]) if "start" in body else None,
        transactional=body.get("transactional", False),
    )


def _http_call(body: JsonObject) -> HttpCall:
    return HttpCall(
        method=body.get("method", "GET" if body.keys().isdisjoint(HTTP_BODY_KEYS) else "POST")
        .strip()
        .upper(),
        url=parse_template(body["url"].strip()),
        headers=tuple((name, parse_template(text)) for name, text in body.get("headers", EMPTY).items()),
        json=templated(body.get("json")),
        has_json="json" in body,
        timeout_seconds=float(body.get("timeoutSeconds", DEFAULT_HTTP_SECONDS)),
        save_as=body.get("saveAs"),
        form=tuple(_form_fields(body["form"])) if "form" in body else None,
        text=parse_template(body["text"]) if "text" in body else None,
    )


def _form_fields(form: JsonObject) -> Iterator[tuple[str, Template]]:
    for name, values in form.items():
        for value in values if isinstance(values, list) else [values]:
            text = value if isinstance(value, str) else "" if value is None else encode(value).decode()
            yield name, parse_template(text)


def _start(body: JsonObject) -> Start:
    return Start(
        workflow=body["workflow"],
        context=tuple((key, parse(text)) for key, text in body.get("context", EMPTY).items()),
        for_each=parse(body["forEach"]) if "forEach" in body else None,
    )


def _timeout(body: JsonObject) -> Timeout:
    if "at" in body:
        return Timeout(at=parse(body["at"]))
    return Timeout(after=timedelta(seconds=timeout_seconds(body)))


def timeout_seconds(timeout: Mapping[str, float]) -> float:
    return sum(timeout.get(field, 0) * seconds for field, seconds in SECONDS_PER_TIMEOUT_FIELD.items())
