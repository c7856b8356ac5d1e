"""`set`: writes the values of expressions into the context."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from statedeck.commands import About, Expression, Field, PureCommandType, Values
from statedeck.data import JsonObject


@dataclass(frozen=True, kw_only=True)
class Set(PureCommandType):
    about = About("set", "Set context values", "Built in: each key gets the value of an expression.")

    assignments: Annotated[
        Mapping[str, Expression],
        Field("Set", placeholder="e.g. subject.note", phrase="sets", is_whole=True, is_written=True),
    ]

    def summarize(self) -> str:
        return ""

    def changes(self, values: Values) -> JsonObject:
        """All values are worked out before any is written: key order is no part of a definition's hash."""
        if first := next(iter(self.assignments.values()), None):
            values.built_ins.pay_for_context(values.name, first, values.ctx)
        return {key: values.value(expression) for key, expression in self.assignments.items()}
