"""What the operators mean. Unlike Python's, they never mix types."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from statedeck.definition.expressions.values import Budget, Fault, admit, equal, in_range, is_number, number
from statedeck.text import describe_type

Operator = Callable[[Any, Any, Budget], Any]


def _arithmetic(symbol: str, apply: Callable[[Any, Any], Any]) -> Operator:
    def calculate(left: Any, right: Any, budget: Budget) -> Any:
        try:
            return in_range(apply(number(left, f'"{symbol}"'), number(right, f'"{symbol}"')))
        except ZeroDivisionError:
            raise Fault("It divides by zero.") from None

    return calculate


def _add(left: Any, right: Any, budget: Budget) -> Any:
    if is_number(left) and is_number(right):
        return in_range(in_range(left) + in_range(right))
    if not any(isinstance(left, kind) and isinstance(right, kind) for kind in (str, list)):
        kinds = f"{describe_type(left)} and {describe_type(right)}"
        raise Fault(f'"+" needs two numbers, two texts or two lists, not {kinds}.')
    budget.spend_on(left)
    budget.spend_on(right)
    return left + right if isinstance(left, str) else [*left, *right]


def _ordering(apply: Callable[[Any, Any], bool]) -> Operator:
    def compare(left: Any, right: Any, budget: Budget) -> bool:
        if not ((is_number(left) and is_number(right)) or (isinstance(left, str) and isinstance(right, str))):
            kinds = f"{describe_type(left)} and {describe_type(right)}"
            raise Fault(f"Only two numbers or two texts can be put in order, not {kinds}.")
        budget.spend_on(left)
        return apply(left, right)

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


ARITHMETIC: dict[type[ast.AST], Operator] = {
    ast.Add: _add,
    ast.Sub: _arithmetic("-", operator.sub),
    ast.Mult: _arithmetic("*", operator.mul),
    ast.Div: _arithmetic("/", operator.truediv),
    ast.FloorDiv: _arithmetic("//", operator.floordiv),
    ast.Mod: _arithmetic("%", operator.mod),
}

COMPARISONS: dict[type[ast.AST], Operator] = {
    ast.Eq: equal,
    ast.NotEq: lambda left, right, budget: not equal(left, right, budget),
    ast.Lt: _ordering(operator.lt),
    ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt),
    ast.GtE: _ordering(operator.ge),
    ast.In: _is_in,
    ast.NotIn: lambda left, right, budget: not _is_in(left, right, budget),
}
