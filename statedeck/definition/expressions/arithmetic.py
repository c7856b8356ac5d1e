"""Calculates with a number's decimal digits, as people write them, and not with the nearest binary float.

Whole numbers are Python's. Any other becomes an exact Fraction for as long as operators follow one another,
so that `100 / 3 * 3` is 100, and is rounded to a JSON number once, when anything else gets it.
"""

import ast
import operator
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

from statedeck import limits
from statedeck.definition.expressions.values import Fault, Scope, comparable, in_range, number
from statedeck.text import describe_type

Operator = Callable[[Any, Any, Scope], Any]

ARITHMETIC: dict[type[ast.AST], tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
}

_NUMBERS = (int, float, Fraction)
_BITS_PER_STEP = 64
_STEPS_PER_FRACTION = 4
# Room for the largest number allowed, a total of millions of them, and the last digit of the smallest float.
_EVERY_DIGIT = Context(prec=limits.EXPRESSION_DIGITS + 400, Emin=-999, Emax=999, clamp=0)


def negate(value: Any) -> Any:
    return -(value if type(value) is Fraction else number(value, '"-"'))


def total(numbers: list[Any], scope: Scope) -> Any:
    if scope.in_binary or float not in map(type, numbers):
        return in_range(sum(numbers))
    return in_range(float(reduce(_EVERY_DIGIT.add, (Decimal(repr(each)) for each in numbers))))


def whole_part(value: Any, scope: Scope) -> int:
    return int(value if scope.in_binary or type(value) is int else comparable(value))


def _operand(value: Any, user: str, scope: Scope) -> Any:
    if type(value) is not Fraction:
        value = number(value, user)
        if scope.in_binary:
            return value
        value = Fraction(value if type(value) is int else Decimal(repr(value)))
    scope.budget.spend((value.numerator.bit_length() + value.denominator.bit_length()) // _BITS_PER_STEP)
    return value


def operator_for(op: ast.operator, stays_exact: bool) -> Operator:
    """With `stays_exact`, its result is for another operator, and may be a Fraction."""
    symbol, apply = ARITHMETIC[type(op)]
    # Python divides two whole numbers to the nearest float, which is all that a last step needs.
    user, is_native = f'"{symbol}"', not (stays_exact and symbol == "/")

    def calculate(left: Any, right: Any, scope: Scope) -> Any:
        try:
            if is_native and type(left) is int and type(right) is int:
                return in_range(apply(in_range(left), in_range(right)))
            if symbol == "+" and not (type(left) in _NUMBERS and type(right) in _NUMBERS):
                return _join(left, right, scope)
            result = apply(_operand(left, user, scope), _operand(right, user, scope))
        except ZeroDivisionError:
            raise Fault("It divides by zero.") from None
        if scope.in_binary:
            return in_range(result)
        scope.budget.spend(_STEPS_PER_FRACTION)
        in_range(int(result))
        return Fraction(result) if stays_exact else in_range(float(result))

    return calculate


def _join(left: Any, right: Any, scope: Scope) -> Any:
    if not any(isinstance(left, kind) and isinstance(right, kind) for kind in (str, list)):
        kinds = " and ".join(describe_type(0 if type(each) is Fraction else each) for each in (left, right))
        raise Fault(f'"+" needs two numbers, two texts or two lists, not {kinds}.')
    scope.budget.spend_on(left)
    scope.budget.spend_on(right)
    return left + right if isinstance(left, str) else [*left, *right]
