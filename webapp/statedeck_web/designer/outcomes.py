"""The simulator's fields for how guards and commands answer, and the mocks that come of them."""

from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import Literal, NamedTuple

from statedeck import Definition, InvalidArgumentError
from statedeck.commands.http_client.fake import STATUSES
from statedeck.data import JsonObject
from statedeck.definition import HandlerRef, Transition
from statedeck.definition.graph import reachable
from statedeck.definition.moves import Move
from statedeck.json_text import parse_value
from statedeck.simulation.mocks import Kind
from statedeck.simulation.scenario import MOCK_KINDS
from statedeck.text import describe_type, quote
from statedeck_web.mount import current_runtime

_MOST_HANDLERS = 40
_GUARD_ANSWERS = {"passes": True, "rejects": False}
_COMMAND_ANSWERS: dict[str, JsonObject] = {
    "fails": {"ok": False, "code": "SIMULATED"},
    "raises": {"raises": "A simulated crash"},
}
_STAND_INS = "uses stand-ins"
_START_ANSWERS: dict[str, JsonObject] = {_STAND_INS: {"standIns": True}, **_COMMAND_ANSWERS}
_CALL_ANSWERS: dict[str, JsonObject] = {"times out": {"raises": "A simulated timeout"}}
_ANSWERS = _START_ANSWERS | _CALL_ANSWERS


class Handler(NamedTuple):
    kind: Literal["guard", "command"]
    ref: HandlerRef
    # Words for where it runs, or None if it is the event's own.
    where: str | None

    @property
    def field(self) -> str:
        return f"{self.kind}.{self.ref.name}"

    @property
    def choices(self) -> list[tuple[str, str]]:
        """Values and their words. The blank one mocks nothing."""
        if self.ref.calls_out:
            usual, others = "answers", list(_CALL_ANSWERS)
        elif self.ref.child_workflow is not None:
            usual, others = "runs", list(_START_ANSWERS)
        elif self.kind == "command":
            usual, others = "runs" if self.ref.is_built_in else "succeeds", list(_COMMAND_ANSWERS)
        elif self.ref.is_pure:
            usual, others = "is evaluated", list(_GUARD_ANSWERS)
        else:
            usual, others = "passes", ["rejects"]
        return [("", usual), *((answer, answer) for answer in others)]


def handlers_met(
    definition: Definition, event: Transition | None, children: Mapping[str, Definition]
) -> list[Handler]:
    """Those of an event, or with None of the start, and of all that may follow with no time passing."""
    met = [*_handlers_of(event, None), *_following(definition, event)]
    started = dict.fromkeys(each.ref.child_workflow for each in met if each.ref.child_workflow)
    for name in (name for name in started if name in children):
        met += [each._replace(where=f"in {name}") for each in _following(children[name], None)]
    return each_once(met)


def each_once(handlers: Iterable[Handler]) -> list[Handler]:
    by_field: dict[str, Handler] = {}
    for handler in handlers:
        by_field.setdefault(handler.field, handler)
    return list(by_field.values())[:_MOST_HANDLERS]


def _following(definition: Definition, event: Transition | None) -> Iterator[Handler]:
    def onward(name: str) -> list[str]:
        steps = definition.states[name].on_enter, definition.states[name].join_event
        return [destination for step in steps if step for destination in step.destinations]

    for name in reachable(event.destinations if event else [definition.initial_state], onward):
        yield from _handlers_of(definition.states[name].on_enter, f"on entering {name}")
        if (join := definition.states[name].join_event) is not None:
            yield from _handlers_of(join, f"on {join.name}")


def _handlers_of(transition: Transition | None, where: str | None) -> Iterator[Handler]:
    if transition is not None:
        yield from (Handler("guard", ref, where) for ref in filter(None, [transition.guard]))
        yield from (Handler("command", ref, where) for ref in transition.commands)
        yield from (Handler("guard", branch.guard, where) for branch in transition.branches if branch.guard)


def choices_leading_along(move: Move) -> dict[str, str]:
    """What to choose so that an event takes this one of its arrows. Expressions are left to decide."""
    transition = move.transition
    if move.kind == "error":
        # The last, so that as much as possible runs. The application's, or a call, is likelier to fail.
        commands = [
            ref for ref in transition.commands if ref.calls_out or not ref.is_built_in
        ] or transition.commands
        if commands and commands[-1].calls_out:
            return {f"command.{commands[-1].name}": "", f"status.{commands[-1].name}": "400"}
        return {f"command.{ref.name}": "fails" for ref in commands[-1:]}
    choices = {}
    for branch in transition.branches:
        if branch.guard and not branch.guard.is_pure:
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
            answer = dict(_ANSWERS.get(text, {}))
            if "raises" not in answer and (status := _status(form, name)) != HTTPStatus.OK:
                answer["status"] = status
            body = parse_value(form.get(f"body.{name}", ""), f"The body that {quote(name)} gets")
            if body is not None and "raises" not in answer:
                answer["body"] = body
            written = object_from(form.get(f"writes.{name}", ""), f"What {quote(name)} writes")
            if written and text != "raises":
                answer["set"] = written
            if answer:
                # The simulator is given no handlers, so it has to be told.
                if name in registered and registered[name].best_effort:
                    answer["bestEffort"] = True
                commands[name] = answer
    return {key: mocks for key, mocks in (("guards", guards), ("commands", commands)) if mocks}


def _status(form: Mapping[str, str], name: str) -> int:
    text = form.get(f"status.{name}", "").strip() or "200"
    if text not in map(str, STATUSES):
        raise InvalidArgumentError(f"The status that {quote(name)} gets must be a number from 200 to 599.")
    return int(text)


def mock_moves_from(form: Mapping[str, str]) -> dict[tuple[Kind, str], str | None]:
    """What the author chose for each stale mock: the handler that gets it, or None to remove it."""
    return {
        (kind, field.removeprefix(prefix)): None if choice == "remove" else choice.removeprefix("to:")
        for kind in MOCK_KINDS.values()
        for prefix in [f"mock.{kind}."]
        for field, choice in form.items()
        if field.startswith(prefix) and choice
    }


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
        if answer.keys() & {"status", "body"}:
            word = f"answers {answer.get('status', 200)}"
        word = next((text for text in ("times out", _STAND_INS) if answer == _ANSWERS[text]), word)
        fields |= {
            f"command.{name}": word,
            f"writes.{name}": answer.get("set"),
            f"status.{name}": answer.get("status"),
            f"body.{name}": answer.get("body"),
        }
    return fields


def object_from(text: str, what: str) -> JsonObject:
    value = parse_value(text, what)
    if not isinstance(value, dict | None):
        raise InvalidArgumentError(
            f'{what} must be a JSON object, such as {{"amount": 120}}, not {describe_type(value)}.'
        )
    return value or {}
