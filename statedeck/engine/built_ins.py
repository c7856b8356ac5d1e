"""Answers the guards, commands and deadlines that a definition writes as expressions."""

from collections.abc import Callable
from datetime import datetime, timedelta

from statedeck import limits
from statedeck.data import JsonObject, encode
from statedeck.definition import HandlerRef
from statedeck.definition.expressions import Budget, Expression, Fault, Scope, write_time
from statedeck.engine.context import Context
from statedeck.errors import ExpressionError

_FURTHEST = timedelta(days=limits.DURATION_YEARS * 365.25)
# A context is encoded and compared after every command, which is much quicker than walking it.
_BYTES_PER_STEP = 256


class BuiltIns:
    """One for each run, so that its expressions share one budget however many there are.

    `subject` is called only when an expression reads the subject, since it may have to be loaded.
    """

    def __init__(self, subject: Callable[[], object]) -> None:
        self._subject = subject
        self._budget = Budget()

    def ask(self, guard: HandlerRef, ctx: Context) -> bool:
        assert guard.when is not None
        try:
            return guard.when.verdict(self._scope(ctx))
        except Fault as fault:
            raise _error(ctx, "Guard", guard.name, guard.when, fault) from None

    def assign(self, command: HandlerRef, ctx: Context) -> None:
        """All values are worked out before any is written: key order is no part of a definition's hash."""
        scope = self._scope(ctx)
        values: JsonObject = {}
        for key, expression in (command.assignments or {}).items():
            try:
                if not values:
                    self._budget.spend(len(encode(ctx.context)) // _BYTES_PER_STEP)
                values[key] = expression.value(scope)
            except Fault as fault:
                raise _error(ctx, "Command", command.name, expression, fault) from None
        ctx.context.update(values)

    def deadline(self, event_name: str, at: Expression, ctx: Context) -> datetime:
        try:
            moment = at.time(self._scope(ctx))
            if abs(moment - ctx.now) > _FURTHEST:
                raise Fault(f"The time is further away than the limit of {limits.DURATION_YEARS} years.")
        except Fault as fault:
            raise _error(ctx, "Timeout", event_name, at, fault) from None
        return moment

    def _scope(self, ctx: Context) -> Scope:
        data = {"context": ctx.context, "metadata": ctx.metadata, "trigger": ctx.trigger_metadata}

        def read(name: str) -> object:
            if name == "subject":
                return self._subject()
            return write_time(ctx.now) if name == "now" else data[name]

        return Scope(read, self._budget)


def _error(ctx: Context, kind: str, name: str, expression: Expression, fault: Fault) -> ExpressionError:
    return ExpressionError(ctx.instance_uuid, kind, name, str(expression), str(fault))
