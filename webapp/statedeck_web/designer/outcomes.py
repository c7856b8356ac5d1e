"""The simulator's fields for how guards and commands answer, and the mocks that come of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Literal, NamedTuple

from statedeck import Definition, InvalidArgumentError
from statedeck.commands.http_client.fake import STATUSES
from statedeck.data import JsonObject
from statedeck.definition import ALWAYS, ON_DONE, ON_ENTER, ON_EXIT, HandlerRef, State, Transition
from statedeck.definition.moves import Move, moves_from
from statedeck.engine.routes import active_of, domain_of, first_route, is_inside, resolve
from statedeck.json_text import parse_value
from statedeck.simulation.mocks import Kind
from statedeck.simulation.scenario import MOCK_KINDS
from statedeck.text import describe_type, quote
from statedeck_web.mount import current_runtime

_MOST_HANDLERS = 40
_HOOK_WORDS = {ON_ENTER: "on entering", ON_EXIT: "on leaving", ON_DONE: "on finishing", ALWAYS: "always, in"}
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
    # Of the event's own, whose it is, if several states have a part in that.
    owner: str | None = None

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
    definition: Definition,
    active: Sequence[str],
    events: Sequence[Transition],
    children: Mapping[str, Definition],
) -> list[Handler]:
    """Those of these events of the `active` states, and of all that may follow with no time passing.

    With no active state, they are those of the start.
    """
    own = [
        handler._replace(owner=_owner(event, events))
        for event in events
        for handler in _handlers_of(event, None)
    ]
    met = [*own, *_following(definition, active, events)]
    started = dict.fromkeys(each.ref.child_workflow for each in met if each.ref.child_workflow)
    for name in (name for name in started if name in children):
        met += [each._replace(where=f"in {name}") for each in _following(children[name], (), ())]
    return each_once(met)


def _owner(event: Transition, among: Sequence[Transition]) -> str | None:
    if len(among) == 1:
        return None
    return f"in {event.source}" if all(each.name == event.name for each in among) else f"on {event.name}"


def each_once(handlers: Iterable[Handler]) -> list[Handler]:
    by_field: dict[str, Handler] = {}
    for handler in handlers:
        by_field.setdefault(handler.field, handler)
    return list(by_field.values())[:_MOST_HANDLERS]


def _following(
    definition: Definition, active: Sequence[str], events: Sequence[Transition]
) -> Iterator[Handler]:
    """Nearest first. It takes every way, so some of these may never run."""
    states, seen = definition.states, {id(event) for event in events}
    visited = {name: states[name] for name in active}
    steps = [(states[event.source or active[0]], event) for event in events]

    def meet(state: State, *transitions: Transition | None) -> Iterator[Handler]:
        for each in transitions:
            if each is not None and id(each) not in seen:
                seen.add(id(each))
                steps.append((state, each))
                where = (
                    f"on {each.name}" if state.is_event(each) else f"{_HOOK_WORDS[each.name]} {state.name}"
                )
                yield from _handlers_of(each, where)

    def enter(entered: Iterable[State]) -> Iterator[Handler]:
        for state in entered:
            visited[state.name] = state
            yield from meet(state, state.on_enter, state.always, state.join_event)
            for name in state.ancestors if state.is_final else ():
                if name == state.parent or states[name].is_parallel:
                    yield from meet(states[name], states[name].on_done)

    yield from enter(() if active else first_route(definition).entering)
    for name in active if events else ():
        yield from meet(states[name], states[name].always)
    for source, transition in steps:
        for move in (each for each in moves_from(source) if each.transition is transition and each.targets):
            domain = domain_of(states, source, resolve(states, move.targets, {}), move.reenter)
            for left in [each for each in visited.values() if each.on_exit] if definition.has_on_exit else ():
                yield from meet(left, left.on_exit if is_inside(left, domain) else None)
            yield from enter(each for each in _reached(definition, move.targets) if is_inside(each, domain))


def _reached(definition: Definition, targets: tuple[str, ...]) -> Iterator[State]:
    """A history state may lead anywhere inside its parent."""
    states = definition.states
    yield from active_of(definition, targets).states
    for parent in (states[name].parent for name in targets if states[name].history):
        yield from (state for state in states.values() if parent in state.ancestors)


def _handlers_of(transition: Transition, where: str | None) -> Iterator[Handler]:
    yield from (Handler("guard", ref, where) for ref in filter(None, [transition.guard]))
    yield from (Handler("command", ref, where) for ref in transition.commands)
    for branch in transition.branches:
        yield from (Handler("guard", ref, where) for ref in filter(None, [branch.guard]))
        yield from (Handler("command", ref, where) for ref in branch.commands)


def choices_leading_along(move: Move, asked_before: Iterable[Transition]) -> dict[str, str]:
    """What to choose so that an event takes this one of its arrows. Expressions are left to decide."""
    guards = (guard for each in asked_before for guard in ([each.guard] if each.guard else each.guards))
    passing_on = {f"guard.{guard.name}": "rejects" for guard in guards if not guard.is_pure}
    return passing_on | _own_choices(move)


def _own_choices(move: Move) -> dict[str, str]:
    transition = move.transition
    if move.kind == "error":
        possible = transition.commands or transition.all_commands[:1]
        # The last, so that as much as possible runs. The application's, or a call, is likelier to fail.
        commands = [ref for ref in possible if ref.calls_out or not ref.is_built_in] or possible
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
