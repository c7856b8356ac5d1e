"""Answers the guards, commands and deadlines that a definition writes as expressions."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Any

from statedeck import limits
from statedeck.data import NotJsonError, encode, snapshot
from statedeck.definition import HandlerRef, Transition
from statedeck.definition.expressions import Budget, Expression, Fault, Scope, write_time
from statedeck.definition.templates import FormTemplate, JsonTemplate, Template
from statedeck.engine.context import Context
from statedeck.engine.inputs import as_form, check_input
from statedeck.errors import ExpressionError, InvalidArgumentError
from statedeck.text import quote

# A context is encoded and compared after every command, which is much quicker than walking it.
_BYTES_PER_STEP = 256
_LEAST_BYTES_PER_CHILD = 1024


class BuiltIns:
    """One for each run, so that its expressions share one budget however many there are.

    `subject` is called only when an expression reads the subject, since it may have to be loaded.
    `in_binary` is for a replay: the expressions that the recorded run calculated in binary floats.
    """

    def __init__(self, subject: Callable[[], object], in_binary: Collection[Expression] = ()) -> None:
        self._subject = subject
        self._in_binary = in_binary
        self._budget = Budget()
        self._children_bytes = 0

    def check_input(self, event: Transition) -> None:
        check_input(event, self._subject())

    def subject_to_keep(self, event: Transition) -> object:
        """A copy of the subject, for an event with `saveAs`."""
        try:
            return snapshot(as_form(event, self._subject()), "subject")[1]
        except NotJsonError as fault:
            raise InvalidArgumentError(
                f"Event {quote(event.name)} cannot keep its subject: {fault}"
            ) from None

    def ask(self, guard: HandlerRef, ctx: Context) -> bool:
        assert guard.when is not None
        try:
            return guard.when.verdict(self._scope(guard.when, ctx))
        except Fault as fault:
            raise _error(ctx, "Guard", guard.name, guard.when, fault) from None

    def value(
        self,
        command_name: str,
        expression: Expression,
        ctx: Context,
        item: object = None,
        budget: Budget | None = None,
    ) -> Any:
        try:
            return expression.value(self._scope(expression, ctx, item, budget))
        except Fault as fault:
            raise _error(ctx, "Command", command_name, expression, fault) from None

    def pay_for_context(self, command_name: str, expression: Expression, ctx: Context) -> None:
        try:
            self._budget.spend(len(encode(ctx.context)) // _BYTES_PER_STEP)
        except Fault as fault:
            raise _error(ctx, "Command", command_name, expression, fault) from None

    def count_child(self, encoded_context: bytes) -> int:
        """Gives the size of the starting data of all this run's children so far."""
        self._children_bytes += max(len(encoded_context), _LEAST_BYTES_PER_CHILD)
        return self._children_bytes

    def deadline(self, event_name: str, at: Expression, ctx: Context) -> datetime:
        try:
            moment = at.time(self._scope(at, ctx))
            if abs(moment - ctx.now) > limits.DURATION:
                raise Fault(f"The time is further away than the limit of {limits.DURATION_YEARS} years.")
        except Fault as fault:
            raise _error(ctx, "Timeout", event_name, at, fault) from None
        return moment

    def _scope(
        self, expression: Expression, ctx: Context, item: object = None, budget: Budget | None = None
    ) -> Scope:
        def read(name: str) -> object:
            match name:
                case "context":
                    return ctx.context
                case "subject":
                    return self._subject()
                case "metadata":
                    return ctx.metadata
                case "trigger":
                    return ctx.trigger_metadata
                case "now":
                    return write_time(ctx.now)
            return item

        return Scope(read, budget or self._budget, expression in self._in_binary, ctx.is_active)


class Values:
    """Works out the expressions and templates of the command `name`. A fault is an ExpressionError."""

    def __init__(self, name: str, ctx: Context, built_ins: BuiltIns) -> None:
        self.name = name
        self.ctx = ctx
        self.built_ins = built_ins

    def value(self, expression: Expression, item: object = None, budget: Budget | None = None) -> Any:
        return self.built_ins.value(self.name, expression, self.ctx, item, budget)

    def fill(self, given: object, escape: Callable[[str], str] = str) -> Any:
        """Any field of a config, as JSON. `escape` is given each value that lands in a Template."""
        try:
            match given:
                case Expression():
                    return self.value(given)
                case Template():
                    return given.fill(self.value, escape)
                case JsonTemplate():
                    return given.fill(self.value)
                case FormTemplate():
                    return [list(pair) for pair in given.fill(self.value)]
        except Fault as fault:
            raise self.error(given, str(fault)) from None
        if isinstance(given, Mapping):
            return {key: self.fill(each, escape) for key, each in given.items()}
        return [self.fill(each, escape) for each in given] if isinstance(given, tuple) else given

    def error(self, source: object, why: str) -> ExpressionError:
        """For an expression or a template that gave what the command cannot use."""
        return ExpressionError(self.ctx.instance_uuid, "Command", self.name, str(source), why)


def _error(ctx: Context, kind: str, name: str, expression: Expression, fault: Fault) -> ExpressionError:
    return ExpressionError(ctx.instance_uuid, kind, name, str(expression), str(fault))
