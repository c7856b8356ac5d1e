"""The functions that an expression can call."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from types import MappingProxyType
from typing import Any, NamedTuple

from statedeck import limits
from statedeck.definition.expressions import arithmetic, calendar, lists
from statedeck.definition.expressions.times import read_time, write_time
from statedeck.definition.expressions.values import (
    ACTIVE,
    Fault,
    Scope,
    admit,
    comparable,
    in_range,
    is_number,
    number,
    text,
)
from statedeck.text import describe_type

_NUMBER = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]{1,100})?([eE][+-]?[0-9]{1,3})?")
_MOST_PLACES = 15
_HALVES_UP = Context(prec=limits.EXPRESSION_DIGITS + _MOST_PLACES + 1, rounding=ROUND_HALF_UP)


class Function(NamedTuple):
    call: Callable[..., Any]
    fewest: int
    most: int | None
    usage: str
    meaning: str
    # Whether it goes through its arguments, and so pays for their size.
    reads_all: bool = True
    # Whether it is one of `lists`, which are handed the budget and take a path as their second argument.
    follows_path: bool = False
    calculates: bool = False
    # Whether its answer depends on more than its arguments. This or `calculates` hands it the scope, last.
    varies: bool = False
    # By position, what reads an argument. One that is written out is read at once, to find a mistake early.
    readers: Mapping[int, Callable[[Any, bool], object]] = MappingProxyType({})


def _len(value: Any) -> int:
    if not isinstance(value, str | list | dict):
        raise Fault(f"len needs text, a list or an object, not {describe_type(value)}.")
    return len(value)


def _items(value: Any, user: str) -> list[Any]:
    if not isinstance(value, list):
        raise Fault(f"{user} needs a list, not {describe_type(value)}.")
    return [admit(item) for item in value]


def _extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    def choose(*values: Any) -> Any:
        items = _items(values[0], pick.__name__) if len(values) == 1 else list(values)
        if not items:
            raise Fault(f"{pick.__name__} was given an empty list.")
        types = set(map(type, items))
        if not (types <= {int, float} or types == {str}):
            raise Fault(f"{pick.__name__} needs only numbers or only texts.")
        return pick(items, key=comparable if len(types) > 1 else None)

    return choose


def _sum(values: Any, scope: Scope) -> Any:
    return arithmetic.total([number(item, "sum") for item in _items(values, "sum")], scope)


def _int(value: Any, scope: Scope) -> int:
    return arithmetic.whole_part(_as_number(value, "int"), scope)


def _has(whole: Any, key: Any) -> bool:
    if not isinstance(whole, dict | None):
        raise Fault(f"has needs an object, not {describe_type(whole)}.")
    return text(key, "The key for has") in (whole or ())


def _get(whole: Any, key: Any, default: Any) -> Any:
    if not isinstance(whole, dict | None):
        raise Fault(f"get needs an object, not {describe_type(whole)}.")
    return admit((whole or {}).get(text(key, "The key for get"), default))


def _round(value: Any, places: Any = 0) -> Any:
    """Rounds the digits as written. Python would round 2.5 to 2 and 2.675 to 2.67."""
    if type(places) is not int or not 0 <= places <= _MOST_PLACES:
        raise Fault(f"round needs a whole number of places from 0 to {_MOST_PLACES}.")
    rounded = _HALVES_UP.quantize(Decimal(repr(number(value, "round"))), Decimal(f"1e-{places}"))
    return float(rounded) if places and isinstance(value, float) else int(rounded)


def _str(value: Any) -> str:
    if isinstance(value, list | dict):
        raise Fault(f"str cannot convert {describe_type(value)}.")
    return value if isinstance(value, str) else json.dumps(in_range(value) if is_number(value) else value)


def _as_number(value: Any, user: str) -> Any:
    if isinstance(value, str):
        if not (match := _NUMBER.fullmatch(value.strip())):
            raise Fault(f"{user} was given text that is not a number.")
        value = float(match[0]) if match[1] or match[2] else int(match[0])
    return number(value, user)


def _adder(unit: str) -> Function:
    def add(time: Any, amount: Any) -> str:
        start = read_time(time, f"The time for add_{unit}")
        try:
            return write_time(start + timedelta(**{unit: number(amount, f"add_{unit}")}))
        except OverflowError:
            raise Fault(f"add_{unit} gives a time outside the years 1 to 9999.") from None

    return Function(add, 2, 2, f"add_{unit}(time, n)", f"the ISO time n {unit} later, in UTC")


def _seconds_between(start: Any, end: Any) -> float:
    what = "Each time for seconds_between"
    return (read_time(end, what) - read_time(start, what)).total_seconds()


def _active(name: Any, scope: Scope) -> bool:
    return scope.is_active(text(name, "active"))


def _over_list(call: Callable[..., Any], fewest: int, usage: str, meaning: str) -> Function:
    return Function(call, fewest, 3, usage, meaning, reads_all=False, follows_path=True)


TABLE = {
    "len": Function(_len, 1, 1, "len(value)", "the length of a text, list or object", reads_all=False),
    "min": Function(_extreme(min), 1, None, "min(a, b, ...)", "the smallest argument, or item of one list"),
    "max": Function(_extreme(max), 1, None, "max(a, b, ...)", "the largest argument, or item of one list"),
    "sum": Function(_sum, 1, 1, "sum(list)", "the total of a list of numbers", calculates=True),
    "count": _over_list(lists.count, 3, "count(list, 'state', value)", "how many items have that value"),
    "where": _over_list(lists.where, 3, "where(list, 'state', value)", "the items that have that value"),
    "pluck": _over_list(lists.pluck, 2, "pluck(list, 'context.key')", "that value of each item, as a list"),
    "has": Function(_has, 1, 2, "has(context.key)", "whether the key is there"),
    "get": Function(_get, 3, 3, 'get(context, "key", default)', "the key's value, or else the default"),
    "abs": Function(
        lambda value: abs(number(value, "abs")), 1, 1, "abs(number)", "the number without a sign"
    ),
    "round": Function(_round, 1, 2, "round(number, places)", "rounded, halves away from zero"),
    "lower": Function(lambda value: text(value, "lower").lower(), 1, 1, "lower(text)", "in lower case"),
    "upper": Function(lambda value: text(value, "upper").upper(), 1, 1, "upper(text)", "in upper case"),
    "str": Function(_str, 1, 1, "str(value)", "a number, true, false or null as text"),
    "int": Function(_int, 1, 1, "int(value)", "the whole part of a number or text", calculates=True),
    "float": Function(
        lambda value: float(_as_number(value, "float")), 1, 1, "float(value)", "a number read from text"
    ),
    **{f"add_{unit}": _adder(unit) for unit in ("seconds", "minutes", "hours", "days")},
    "seconds_between": Function(
        _seconds_between, 2, 2, "seconds_between(start, end)", "the seconds from one ISO time to another"
    ),
    "at_time": Function(
        calendar.at_time,
        3,
        3,
        "at_time(date, '17:00', zone)",
        "that time of day on that date, in that zone",
        readers={1: calendar.read_time_of_day, 2: calendar.read_zone_info},
    ),
    "add_business_days": Function(
        calendar.add_business_days,
        4,
        4,
        "add_business_days(time, n, country, zone)",
        "the same time of day, n business days later",
        varies=True,
        readers={1: calendar.read_business_days, 2: calendar.read_country, 3: calendar.read_zone_info},
    ),
    ACTIVE: Function(
        _active,
        1,
        1,
        "active('state')",
        "whether the instance is in that state",
        varies=True,
        readers={0: lambda name, is_literal: text(name, "active")},
    ),
}

FUNCTIONS: Mapping[str, str] = MappingProxyType(
    {name: f"{function.usage}: {function.meaning}" for name, function in TABLE.items()}
)
"""A line about each function, for editors."""
