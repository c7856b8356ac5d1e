"""The values that expressions work on, and what working on them costs."""

import math
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from statedeck import limits
from statedeck.data import json_faults
from statedeck.text import describe_type

NAMES = ("context", "metadata", "subject", "trigger", "now")
ITEM = "item"
"""One more name, which validation allows only for a child of a `start` with `forEach`."""
ACTIVE = "active"

_CHARACTERS_PER_STEP = 32
_TOO_LARGE = 10**limits.EXPRESSION_DIGITS


class Fault(Exception):
    """Why an expression cannot be read or worked out. It never quotes data, which may be secret."""


class UnknownName(Fault):
    """A name that stands alone, where a key or a text was probably meant."""


class Budget:
    """Counts work instead of timing it, so that the same data gives the same answer on any machine."""

    def __init__(self, steps: int = limits.EXPRESSION_STEPS) -> None:
        self._limit = self._left = steps
        self._paid: tuple[Hashable, ...] = ()

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise Fault(f"The work is over the limit of {self._limit:,} steps.")

    def spend_once(self, work: Hashable, steps: int) -> None:
        """Pays for large work whose result is kept."""
        if work not in self._paid:
            self.spend(steps)
            self._paid = work, *self._paid

    def spend_on(self, value: object) -> None:
        """Pays for one pass over a value, but not over the values inside it."""
        if isinstance(value, str):
            self.spend(1 + len(value) // _CHARACTERS_PER_STEP)
        elif isinstance(value, int):
            self.spend(1 + value.bit_length() // 64)
        else:
            self.spend(1 + len(value) if isinstance(value, list | dict) else 1)

    def spend_on_each(self, values: Iterable[object]) -> None:
        for value in values:
            self.spend_on(value)


class Scope(NamedTuple):
    """`read` gives the value of one of NAMES or of ITEM, and is asked only for those that are used.

    `in_binary` is for replaying a step that was calculated in binary floats when it ran.
    """

    read: Callable[[str], object]
    budget: Budget
    in_binary: bool = False
    is_active: Callable[[str], bool] = frozenset[str]().__contains__


def admit(value: object, what: str = "A value") -> Any:
    """The gate for data on its way in. What a list or object holds passes through it when that is read."""
    if value is None or type(value) in (str, int, bool) or isinstance(value, dict | list):
        return value
    # A subclass, such as an enum, counts as its base and leaves its own methods behind.
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, float):
        if math.isfinite(value):
            return float.__float__(value)
        raise Fault(f"{what} is not a finite number.")
    raise Fault(f"{what} is {describe_type(value)}, and expressions read only JSON.")


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def number(value: Any, user: str) -> Any:
    """An operand of arithmetic. Python would take true for 1."""
    if type(value) not in (int, float):
        raise Fault(f"{user} needs a number, not {describe_type(value)}.")
    return in_range(value)


def in_range(value: Any) -> Any:
    if not -_TOO_LARGE < value < _TOO_LARGE:
        raise Fault(f"A number is over the limit of {limits.EXPRESSION_DIGITS} digits.")
    return value


def comparable(value: Any) -> Any:
    """A very large float as the whole number that it is written as. In binary, 1e23 is a little less."""
    return int(Decimal(repr(value))) if type(value) is float and abs(value) > limits.INTEGER else value


def text(value: object, user: str) -> str:
    if not isinstance(value, str):
        raise Fault(f"{user} needs text, not {describe_type(value)}.")
    return value


def truth(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise Fault(f"{what} must be true or false, not {describe_type(value)}. Compare it with something.")
    return value


def equal(left: Any, right: Any, budget: Budget, depth: int = 1) -> bool:
    """JSON's equality: 1 equals 1.0, but not true."""
    budget.spend_on(left)
    if isinstance(left, list) and isinstance(right, list):
        if len(left) != len(right):
            return False
        pairs = list(zip(left, right, strict=True))
    elif isinstance(left, dict) and isinstance(right, dict):
        budget.spend_on_each(left)
        if left.keys() != right.keys():
            return False
        pairs = [(item, right[key]) for key, item in left.items()]
    elif type(left) is type(right):
        return bool(left == right)
    else:
        return is_number(left) and is_number(right) and bool(comparable(left) == comparable(right))
    _check_depth(depth)
    return all(equal(admit(one), admit(other), budget, depth + 1) for one, other in pairs)


def copied(value: Any, budget: Budget, depth: int = 1) -> Any:
    """A result as plain JSON. Paying for every part stops a list that only refers to a large value often."""
    budget.spend_on(value)
    if not isinstance(value, list | dict):
        if faults := json_faults(value, 1):
            raise Fault(f"A value {faults[0].fault}.")
        return value
    _check_depth(depth)
    if isinstance(value, list):
        return [copied(admit(item), budget, depth + 1) for item in value]
    return {
        copied(text(admit(key), "A key"), budget): copied(admit(item), budget, depth + 1)
        for key, item in value.items()
    }


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise Fault(f"A value is nested deeper than the limit of {limits.NESTING} levels.")
