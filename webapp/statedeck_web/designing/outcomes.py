"""The simulator's fields for how guards and commands answer, and the mocks that come of them."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from statedeck import Definition, InvalidArgumentError
from statedeck.data import JsonObject
from statedeck.definition import HandlerRef, Transition
from statedeck.definition.graph import reachable
from statedeck.definition.moves import Move
from statedeck.design.values import parse_value
from statedeck.text import describe_type, quote
from statedeck_web.mount import current_runtime

_MOST_HANDLERS = 40
_GUARD_ANSWERS = {"passes": True, "rejects": False}
_COMMAND_ANSWERS: dict[str, JsonObject] = {
    "fails": {"ok": False, "code": "SIMULATED"},
    "raises": {"raises": "A simulated crash"},
}


class Handler(NamedTuple):
    kind: Literal["guard", "command"]
    ref: HandlerRef
    # The state whose onEnter has it, or None if it is the event's own.
    entering: str | None

    @property
    def field(self) -> str:
        return f"{self.kind}.{self.ref.name}"

    @property
    def choices(self) -> list[tuple[str, str]]:
        """Values and their words. The blank one mocks nothing."""
        if self.kind == "command":
            usual, others = "runs" if self.ref.is_built_in else "succeeds", list(_COMMAND_ANSWERS)
        elif self.ref.is_built_in:
            usual, others = "is evaluated", list(_GUARD_ANSWERS)
        else:
            usual, others = "passes", ["rejects"]
        return [("", usual), *((answer, answer) for answer in others)]


def handlers_met(definition: Definition, event: Transition | None) -> list[Handler]:
    """Those of an event, or with None of the start, and of every onEnter that may follow. Each name once."""

    def onward(state: str) -> list[str]:
        on_enter = definition.states[state].on_enter
        return on_enter.destinations if on_enter else []

    met = list(_handlers_of(event, None))
    for state in reachable(event.destinations if event else [definition.initial_state], onward):
        met += _handlers_of(definition.states[state].on_enter, state)
    by_field: dict[str, Handler] = {}
    for handler in met:
        by_field.setdefault(handler.field, handler)
    return list(by_field.values())[:_MOST_HANDLERS]


def _handlers_of(transition: Transition | None, entering: str | None) -> Iterator[Handler]:
    if transition is not None:
        yield from (Handler("guard", ref, entering) for ref in filter(None, [transition.guard]))
        yield from (Handler("command", ref, entering) for ref in transition.commands)
        yield from (Handler("guard", branch.guard, entering) for branch in transition.branches)


def choices_leading_along(move: Move) -> dict[str, str]:
    """What to choose so that an event takes this one of its arrows. Expressions are left to decide."""
    transition = move.transition
    if move.kind == "error":
        # The last, so that as much as possible runs. One of the application's is likelier to fail.
        commands = [ref for ref in transition.commands if not ref.is_built_in] or transition.commands
        return {f"command.{ref.name}": "fails" for ref in commands[-1:]}
    choices = {}
    for branch in transition.branches:
        if not branch.guard.is_built_in:
            choices[f"guard.{branch.guard.name}"] = "" if branch is move.branch else "rejects"
        if branch is move.branch:
            break
    return choices


def mocks_from(form: Mapping[str, str]) -> JsonObject:
    guards: JsonObject = {}
    commands: JsonObject = {}
    registered = current_runtime().handlers.commands
    for field, text in form.items():
        kind, _, name = field.partition(".")
        if kind == "guard" and text in _GUARD_ANSWERS:
            guards[name] = _GUARD_ANSWERS[text]
        elif kind == "command":
            answer = dict(_COMMAND_ANSWERS.get(text, {}))
            written = object_from(form.get(f"writes.{name}", ""), f"What {quote(name)} writes")
            if written and text != "raises":
                answer["set"] = written
            if answer:
                # The simulator is given no handlers, so it has to be told.
                if name in registered and registered[name].best_effort:
                    answer["bestEffort"] = True
                commands[name] = answer
    return {key: mocks for key, mocks in (("guards", guards), ("commands", commands)) if mocks}


def fields_from(mocks: JsonObject) -> dict[str, object]:
    """The reverse of `mocks_from`, as far as the fields can say it."""
    fields: dict[str, object] = {}
    for name, answer in mocks.get("guards", {}).items():
        fields[f"guard.{name}"] = "passes" if answer is True else "rejects" if answer is False else "varies"
    for name, answer in mocks.get("commands", {}).items():
        if not isinstance(answer, dict):
            fields[f"command.{name}"] = "varies"
            continue
        word = "raises" if "raises" in answer else "succeeds" if answer.get("ok", True) else "fails"
        fields |= {f"command.{name}": word, f"writes.{name}": answer.get("set")}
    return fields


def object_from(text: str, what: str) -> JsonObject:
    value = parse_value(text, what)
    if not isinstance(value, dict | None):
        raise InvalidArgumentError(
            f'{what} must be a JSON object, such as {{"amount": 120}}, not {describe_type(value)}.'
        )
    return value or {}
