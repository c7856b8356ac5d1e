"""Answers the engine from a record.

What the record cannot answer is noted as a doubt and given a harmless answer, so that the run can end. The
steps before the first doubt still count, and may already show a difference.
"""

import enum
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, TypeVar

from statedeck.data import Change, apply_changes, encode
from statedeck.definition import Definition, HandlerRef
from statedeck.definition.expressions import Expression
from statedeck.engine import BuiltIns, Command, Context
from statedeck.errors import ExpressionError, WorkflowError
from statedeck.masking import MASK
from statedeck.records import CommandResult, CommandRun
from statedeck.testing.replaying.moments import Moment
from statedeck.text import describe_type, quote

T = TypeVar("T")
Seen = dict[tuple[int, str], list[bytes]]

_PLAIN_SUCCESS = CommandResult(ok=True)
_ENCODED_MASK = MASK.encode()
_NEVER_RECORDED = "has no recorded outcome here"


class Substitutes(NamedTuple):
    """Outcomes by handler name, which take the place of the recorded or worked out ones."""

    commands: Mapping[str, CommandResult | Exception]
    guards: Mapping[str, bool]


class Doubt(NamedTuple):
    """`steps` of the run were complete when it arose."""

    steps: int
    message: str


class Redacted(enum.Enum):
    """Expressions refuse what is not JSON, so one fails on this exactly when it reads the value."""

    VALUE = MASK


class _NoSubjectError(Exception):
    pass


def has_mask(value: object) -> bool:
    return _ENCODED_MASK in encode(value)


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item) for item in value]
    return Redacted.VALUE if isinstance(value, str) and MASK in value else value


def repeat_changes(context: dict[str, Any], changes: list[Change]) -> bool:
    """False if they do not fit the context."""
    try:
        apply_changes(context, changes)
    except (LookupError, TypeError, ValueError):
        return False
    return True


class RecordedEffects:
    """For one run under `rules`. With `trusts_record`, built-ins too give their recorded outcomes.

    `seen` gets the context that each of the application's handlers is given, by step and name.
    """

    def __init__(
        self,
        moment: Moment,
        rules: Definition,
        depth: int,
        substitutes: Substitutes,
        trusts_record: bool,
        seen: Seen | None = None,
    ) -> None:
        self.max_on_enter_depth = depth
        self.doubt: Doubt | None = None
        self._moment = moment
        self._rules = rules
        self._substitutes = substitutes
        self._trusts_record = trusts_record
        self._seen = seen
        # The engine reads the clock as an event starts, and then once as each step ends.
        self._steps_ended = 0 if moment.kind == "start" else -1
        self._outcomes: list[tuple[HandlerRef, tuple[CommandRun, CommandResult]]] = []
        for row in moment.rows:
            if row.details.commands:
                outcomes = zip(row.details.commands, row.command_results, strict=True)
                self._outcomes += zip(moment.transition(row).commands, outcomes, strict=False)

    @cached_property
    def _verdicts(self) -> dict[tuple[int, bool], list[tuple[HandlerRef, bool]]]:
        """By step, and by whether it guards the event: after a command it may answer otherwise."""
        moment = self._moment
        verdicts = {(len(moment.rows), False): [(guard, False) for guard in moment.unrecorded_branches()]}
        for index, row in enumerate(moment.rows):
            if row.details.guards:
                transition = moment.transition(row)
                for guard, verdict in zip(transition.guards, row.details.guards, strict=False):
                    place = (index, guard is transition.guard)
                    verdicts.setdefault(place, []).append((guard, verdict.passed))
        return verdicts

    @cached_property
    def built_ins(self) -> BuiltIns:
        rows = self._moment.rows
        return _CarefulBuiltIns(rows[0].details.subject if rows else None, self._note_doubt)

    def now(self) -> datetime:
        index, rows = self._steps_ended, self._moment.rows
        self._steps_ended += 1
        return rows[min(index, len(rows) - 1)].created_at if rows and index >= 0 else self._moment.at

    def stopwatch(self) -> float:
        return 0.0

    def new_uuid(self) -> str:
        return ""

    def connection(self) -> NoReturn:
        raise WorkflowError("A replay has no database.")

    def ask_guard(self, guard: HandlerRef, ctx: Context) -> object:
        if guard.name in self._substitutes.guards:
            return self._substitutes.guards[guard.name]
        if guard.when is not None and not self._trusts_record:
            return self.built_ins.ask(guard, ctx)
        if guard.when is None:
            self._note_seen(guard, ctx)
        state = self._rules.states.get(ctx.from_state or "")
        guards_event = state is not None and any(event.guard is guard for event in state.events.values())
        if (verdict := _take(self._verdicts.get((self._steps_ended, guards_event), []), guard)) is None:
            self._note_doubt(f"Guard {quote(guard.name)} {_NEVER_RECORDED}.")
        return verdict is not False

    def find_command(self, command: HandlerRef) -> Command:
        substitute = self._substitutes.commands.get(command.name)
        if substitute is None and command.assignments is not None and not self._trusts_record:
            return Command(lambda ctx: self.built_ins.assign(command, ctx), False)
        run, recorded = _take(self._outcomes, command) or (None, None)
        answer = substitute or recorded

        def call(ctx: Context) -> CommandResult | None:
            if command.assignments is None:
                self._note_seen(command, ctx)
            if isinstance(answer, Exception):
                raise answer
            if answer is None:
                self._note_doubt(f"Command {quote(command.name)} {self._why_unanswered(command)}.")
            # What a command wrote as it succeeded says nothing of what it writes as it fails.
            elif (
                run and recorded and recorded.ok == answer.ok and not repeat_changes(ctx.context, run.changes)
            ):
                self._note_doubt(f"What command {quote(command.name)} wrote does not fit this context.")
            return None if answer == _PLAIN_SUCCESS else answer

        return Command(call, run is not None and run.best_effort)

    def _why_unanswered(self, command: HandlerRef) -> str:
        was = next((known for known, _ in self._outcomes if known.name == command.name), None)
        if was is not None and command.http is not None:
            return "makes another call now, and a replay makes none"
        if was is not None and command.start is not None:
            return "starts other children now, and a replay starts none"
        return _NEVER_RECORDED

    def _note_seen(self, handler: HandlerRef, ctx: Context) -> None:
        if self._seen is not None:
            self._seen.setdefault((self._steps_ended, handler.name), []).append(encode(ctx.context))

    def _note_doubt(self, message: str) -> None:
        self.doubt = self.doubt or Doubt(max(self._steps_ended, 0), message)


def _take(recorded: list[tuple[HandlerRef, T]], handler: HandlerRef) -> T | None:
    """An outcome holds only for the same handler with the same metadata, and only once."""
    for index, (known, outcome) in enumerate(recorded):
        if known is handler or _essence(known) == _essence(handler):
            del recorded[index]
            return outcome
    return None


def _essence(handler: HandlerRef) -> HandlerRef:
    """Without what says only how it is run."""
    http = handler.http and replace(handler.http, timeout_seconds=0)
    return replace(handler, http=http, transactional=False)


class _CarefulBuiltIns(BuiltIns):
    """Works expressions out, unless they read what the record does not hold."""

    def __init__(self, subject: object, note_doubt: Callable[[str], None]) -> None:
        def read_subject() -> object:
            if subject is None:
                raise _NoSubjectError
            return marked_subject

        marked_subject = _marked(subject)
        super().__init__(read_subject)
        self._note_doubt = note_doubt

    def ask(self, guard: HandlerRef, ctx: Context) -> bool:
        ask = super().ask
        return self._attempt("Guard", guard.name, ctx, lambda seen: ask(guard, seen)) is not False

    def assign(self, command: HandlerRef, ctx: Context) -> None:
        assign = super().assign

        def work(seen: Context) -> None:
            assign(command, seen)
            ctx.context.update({key: seen.context[key] for key in command.assignments or ()})

        self._attempt("Command", command.name, ctx, work)

    def deadline(self, event_name: str, at: Expression, ctx: Context) -> datetime:
        deadline = super().deadline
        return (
            self._attempt("Timeout", event_name, ctx, lambda seen: deadline(event_name, at, seen)) or ctx.now
        )

    def _attempt(self, kind: str, name: str, ctx: Context, work: Callable[[Context], T]) -> T | None:
        data = [ctx.context, ctx.metadata, ctx.trigger_metadata]
        if has_mask(data):
            context, metadata, trigger = _marked(data)
            ctx = replace(ctx, context=context, metadata=metadata, trigger_metadata=trigger)
        try:
            return work(ctx)
        except _NoSubjectError:
            self._note_doubt(f"{kind} {quote(name)} reads the subject, which was not recorded.")
        except ExpressionError as error:
            if describe_type(Redacted.VALUE) not in str(error):
                raise
            self._note_doubt(f"{kind} {quote(name)} reads a redacted value.")
        return None
