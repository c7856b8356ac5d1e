"""Answers the guards, commands and deadlines that a definition writes as expressions."""

from collections.abc import Callable, Collection
from datetime import datetime

from statedeck import limits
from statedeck.data import JsonObject, NotJsonError, encode, snapshot
from statedeck.definition import HandlerRef, Transition
from statedeck.definition.expressions import Budget, Expression, Fault, Scope, write_time
from statedeck.engine.commands import context_too_large
from statedeck.engine.context import Context
from statedeck.engine.inputs import as_form
from statedeck.errors import ExpressionError, InvalidArgumentError
from statedeck.text import describe_type, quote

# A context is encoded and compared after every command, which is much quicker than walking it.
_BYTES_PER_STEP = 256
_STEPS_PER_CHILD = 200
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

    def assign(self, command: HandlerRef, ctx: Context) -> None:
        """All values are worked out before any is written: key order is no part of a definition's hash."""
        values: JsonObject = {}
        for key, expression in (command.assignments or {}).items():
            try:
                if not values:
                    self._budget.spend(len(encode(ctx.context)) // _BYTES_PER_STEP)
                values[key] = expression.value(self._scope(expression, ctx))
            except Fault as fault:
                raise _error(ctx, "Command", command.name, expression, fault) from None
        ctx.context.update(values)

    def value(self, command_name: str, expression: Expression, ctx: Context) -> object:
        try:
            return expression.value(self._scope(expression, ctx))
        except Fault as fault:
            raise _error(ctx, "Command", command_name, expression, fault) from None

    def children(self, command: HandlerRef, ctx: Context) -> list[JsonObject]:
        """The starting context of each child that a `start` command asks for."""
        assert command.start is not None
        items = self._items(command.name, command.start.for_each, ctx)
        budget = Budget(limits.EXPRESSION_STEPS + _STEPS_PER_CHILD * len(items))
        contexts = []
        for item in items:
            values = {}
            for key, expression in command.start.context:
                try:
                    values[key] = expression.value(self._scope(expression, ctx, item, budget))
                except Fault as fault:
                    raise _error(ctx, "Command", command.name, expression, fault) from None
            contexts.append(self._child_context(command.name, values))
        return contexts

    def _items(self, command_name: str, for_each: Expression | None, ctx: Context) -> list[object]:
        if for_each is None:
            return [None]
        items = self.value(command_name, for_each, ctx)
        if not isinstance(items, list):
            why = f"forEach needs a list, and this is {describe_type(items)}."
        elif len(items) > limits.CHILDREN:
            why = f"It has {len(items):,} items, which is over the limit of {limits.CHILDREN:,} children."
        else:
            return items
        raise _error(ctx, "Command", command_name, for_each, Fault(why))

    def _child_context(self, command_name: str, values: JsonObject) -> JsonObject:
        encoded, context = snapshot(values, "context")
        if len(encoded) > limits.CONTEXT_BYTES:
            raise context_too_large(f"A child of command {quote(command_name)}")
        self.count_child(encoded)
        if self._children_bytes > limits.CHILDREN_BYTES:
            raise InvalidArgumentError(
                f"Command {quote(command_name)} takes the starting data of this event's children over the "
                f"limit of {limits.in_megabytes(limits.CHILDREN_BYTES)}. Give each only what it needs."
            )
        return context

    def count_child(self, encoded_context: bytes) -> None:
        self._children_bytes += max(len(encoded_context), _LEAST_BYTES_PER_CHILD)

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

        return Scope(read, budget or self._budget, expression in self._in_binary)


def _error(ctx: Context, kind: str, name: str, expression: Expression, fault: Fault) -> ExpressionError:
    return ExpressionError(ctx.instance_uuid, kind, name, str(expression), str(fault))
