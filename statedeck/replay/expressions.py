"""Works expressions out on a record's data, which may be redacted or lack the subject."""

import enum
import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar, cast

from statedeck.commands import PureCommandType, Values
from statedeck.commands.base import runnable
from statedeck.data import JsonObject, encode
from statedeck.definition import HandlerRef, Transition
from statedeck.definition.expressions import Budget, Expression
from statedeck.engine import BuiltIns, Context, check_input
from statedeck.errors import ExpressionError, InvalidInputError
from statedeck.masking import MASK
from statedeck.replay.moments import Moment
from statedeck.replay.results import Finding
from statedeck.text import describe_type, quote

T = TypeVar("T")

PLACEHOLDER = re.compile(r"unknown-[0-9a-f]{32}")
_ENCODED_MASK = MASK.encode()


class Redacted(enum.Enum):
    """Expressions refuse what is not JSON, so one fails on this exactly when it reads the value."""

    VALUE = MASK


class UnknownError(Exception):
    """An expression reads what the record does not hold. The text completes "Guard X …"."""


def has_mask(value: object) -> bool:
    return _ENCODED_MASK in encode(value)


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item) for item in value]
    return Redacted.VALUE if isinstance(value, str) and MASK in value else value


class CarefulBuiltIns(BuiltIns):
    """Raises UnknownError for what it cannot work out."""

    def __init__(self, moment: Moment) -> None:
        def read_subject() -> object:
            if subject is None:
                raise UnknownError("reads the subject, which was not recorded")
            return marked_subject

        details = self._details = moment.rows[0].details if moment.rows else None
        subject = details and details.subject
        marked_subject = _marked(subject)
        # Only the expressions that ran then: one that was changed since would run in decimal.
        super().__init__(read_subject, moment.rules.calculations if details and not details.decimal else ())

    def subject_to_keep(self, event: Transition) -> object:
        if self._details and self._details.subject_changes:
            return self._details.subject_changes[0].value
        if self._details is None or self._details.subject is None:
            raise UnknownError("keeps the subject, which was not recorded")
        return self._details.subject

    def ask(self, guard: HandlerRef, ctx: Context) -> bool:
        ask = super().ask
        return _attempt(ctx, lambda seen: ask(guard, seen))

    def assign(self, command: HandlerRef, ctx: Context) -> None:
        """Runs a pure command."""
        config = cast(PureCommandType, command.config)
        ctx.context.update(_attempt(ctx, lambda seen: config.changes(Values(command.name, seen, self))))

    def assign_what_is_known(self, command: HandlerRef, ctx: Context) -> None:
        """The other keys get a mask."""
        writes = runnable(command).writes.items()
        ctx.context.update(
            {key: self._value_or(MASK, command.name, each, ctx) if each else MASK for key, each in writes}
        )

    def _value_or(
        self, unknown: str, command_name: str, expression: Expression, ctx: Context, *more: Any
    ) -> object:
        value = super().value
        try:
            return _attempt(ctx, lambda seen: value(command_name, expression, seen, *more))
        except UnknownError:
            return unknown

    def request(self, command: HandlerRef, ctx: Context) -> JsonObject:
        return _attempt(ctx, lambda seen: runnable(command).request(Values(command.name, seen, self)))

    def deadline(self, event_name: str, at: Expression, ctx: Context) -> datetime:
        deadline = super().deadline
        return _attempt(ctx, lambda seen: deadline(event_name, at, seen))


class AskedByEngine(CarefulBuiltIns):
    """The engine asks for these itself, and must get an answer to end its run.

    `inputs` are the schemas that the subject fits. Under the recorded rules, that is each one that is asked.
    """

    def __init__(
        self,
        moment: Moment,
        inputs: list[JsonObject | None],
        are_recorded_rules: bool,
        note: Callable[[Finding], None],
        halt: Callable[[Finding], None],
    ) -> None:
        super().__init__(moment)
        self._inputs, self._are_recorded_rules = inputs, are_recorded_rules
        self._note, self._halt = note, halt

    def check_input(self, event: Transition) -> None:
        if self._are_recorded_rules:
            self._inputs.append(event.input)
        if event.input is None or event.input in self._inputs:
            return
        subject = self._details and self._details.subject
        changed = f"The input of {quote(event.name)} has changed"
        if subject is None or has_mask(subject):
            why = "was not recorded" if subject is None else "is partly redacted"
            self._note(Finding("cannot-tell", f"{changed}, and the subject {why}."))
            return
        try:
            check_input(event, subject)
        except InvalidInputError as error:
            self._halt(Finding("refused", f"{changed}, and refuses the subject.", actual=str(error)))

    def subject_to_keep(self, event: Transition) -> object:
        try:
            return super().subject_to_keep(event)
        except UnknownError as unknown:
            self._note(Finding("cannot-tell", f"Event {quote(event.name)} {unknown}."))
            return MASK

    def deadline(self, event_name: str, at: Expression, ctx: Context) -> datetime:
        try:
            return super().deadline(event_name, at, ctx)
        except UnknownError as unknown:
            self._halt(Finding("cannot-tell", f"Timeout {quote(event_name)} {unknown}."))
            return ctx.now


class Placeholders(CarefulBuiltIns):
    """For filling a request in. Equal expressions get equal placeholders: whatever they gave was the same."""

    def request(self, command: HandlerRef, ctx: Context) -> JsonObject:
        return runnable(command).request(Values(command.name, ctx, self))

    def value(
        self,
        command_name: str,
        expression: Expression,
        ctx: Context,
        item: object = None,
        budget: Budget | None = None,
    ) -> Any:
        digest = hashlib.blake2b(expression.text.encode(), digest_size=16).hexdigest()
        return self._value_or(f"unknown-{digest}", command_name, expression, ctx, item, budget)


def _attempt(ctx: Context, work: Callable[[Context], T]) -> T:
    data = [ctx.context, ctx.metadata, ctx.trigger_metadata]
    if has_mask(data):
        context, metadata, trigger = _marked(data)
        ctx = replace(ctx, context=context, metadata=metadata, trigger_metadata=trigger)
    try:
        return work(ctx)
    except ExpressionError as error:
        if describe_type(Redacted.VALUE) not in str(error):
            raise
        raise UnknownError("reads a redacted value") from None
