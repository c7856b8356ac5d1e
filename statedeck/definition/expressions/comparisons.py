"""What the comparisons mean. Unlike Python's, they never mix types."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from statedeck.definition.expressions.values import Budget, Fault, admit, comparable, equal, is_number
from statedeck.text import describe_type

Comparison = Callable[[Any, Any, Budget], bool]


def _ordering(apply: Callable[[Any, Any], bool]) -> Comparison:
    def compare(left: Any, right: Any, budget: Budget) -> bool:
        if not ((is_number(left) and is_number(right)) or (isinstance(left, str) and isinstance(right, str))):
            kinds = f"{describe_type(left)} and {describe_type(right)}"
            raise Fault(f"Only two numbers or two texts can be put in order, not {kinds}.")
        budget.spend_on(left)
        return apply(left, right) if type(left) is type(right) else apply(comparable(left), comparable(right))

    return compare


def _is_in(item: Any, whole: Any, budget: Budget) -> bool:
    if isinstance(whole, list):
        return any(equal(item, admit(each), budget) for each in whole)
    if not (isinstance(whole, str | dict) and isinstance(item, str)):
        raise Fault(f'"in" cannot look for {describe_type(item)} in {describe_type(whole)}.')
    budget.spend_on(item)
    if isinstance(whole, str):
        # At worst, a search compares much of the part at every position.
        budget.spend(len(whole) * (1 + min(len(item), 2_000) // 100) // 32)
    return item in whole


COMPARISONS: dict[type[ast.AST], Comparison] = {
    ast.Eq: equal,
    ast.NotEq: lambda left, right, budget: not equal(left, right, budget),
    ast.Lt: _ordering(operator.lt),
    ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt),
    ast.GtE: _ordering(operator.ge),
    ast.In: _is_in,
    ast.NotIn: lambda left, right, budget: not _is_in(left, right, budget),
}
