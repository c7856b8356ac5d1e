"""Times of day and business days, on the wall clock of a zone."""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from statedeck import limits
from statedeck.definition.expressions.times import read_time, write_time
from statedeck.definition.expressions.values import Budget, Fault, Scope, is_number, text
from statedeck.definition.schedule import ScheduleFault, read_zone
from statedeck.text import quote, quote_all

if TYPE_CHECKING:
    from holidays import HolidayBase

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?")
_COUNTRY = re.compile(r"([A-Za-z]{2})(?:-(.{1,40}))?")
_LONGEST_ZONE = 100
# Working out one year's holidays takes about as long as this many steps.
_STEPS_PER_YEAR = 10_000


def at_time(day: Any, time_of_day: Any, zone: Any) -> str:
    """A time that the clocks skip is moved on by the gap, and one that they repeat is the first."""
    wall = _on_the_wall(day, read_zone_info(zone), "The date for at_time")
    return _written(datetime.combine(wall.date(), read_time_of_day(time_of_day), wall.tzinfo), "at_time")


def add_business_days(start: Any, amount: Any, country: Any, zone: Any, scope: Scope) -> str:
    wall = _on_the_wall(start, read_zone_info(zone), "The time for add_business_days")
    place, left = read_country(country), read_business_days(amount)
    day, step = wall.date(), 1 if left > 0 else -1
    _is_business_day(place, day, scope.budget)  # Refuses a year that has no calendar.
    while left:
        day += timedelta(days=step)
        left -= step * _is_business_day(place, day, scope.budget)
    moved = wall if day == wall.date() else datetime.combine(day, wall.time().replace(fold=0), wall.tzinfo)
    return _written(moved, "add_business_days")


# Each of these is also given an argument that is written out, which is not data and so may be quoted.


def read_zone_info(zone: Any, is_literal: bool = False) -> ZoneInfo:
    try:
        return ZoneInfo(read_zone(text(zone, "The zone")[:_LONGEST_ZONE]))
    except ScheduleFault as fault:
        raise Fault(
            str(fault) if is_literal else 'The zone must be a name such as "Europe/Berlin".'
        ) from None


def read_time_of_day(written: Any, is_literal: bool = False) -> time:
    if not (match := _TIME_OF_DAY.fullmatch(text(written, "The time of day").strip())):
        what = quote(written) if is_literal else "This"
        raise Fault(f"{what} is not a time of day. Write one from '00:00' to '23:59', such as '17:00'.")
    return time(int(match[1]), int(match[2]), int(match[3] or 0))


def read_business_days(amount: Any, is_literal: bool = False) -> int:
    if not is_number(amount) or amount != int(amount):
        raise Fault("add_business_days needs a whole number of days.")
    if abs(amount) > limits.BUSINESS_DAYS:
        raise Fault(f"The number of business days is over the limit of {limits.BUSINESS_DAYS:,}.")
    return int(amount)


def read_country(written: Any, is_literal: bool = False) -> tuple[str, str | None]:
    """The country's code, and that of its subdivision."""
    match = _COUNTRY.fullmatch(text(written, "The country").strip())
    what = quote(written) if is_literal else "The country"
    if match is None or (whole := _calendar(match[1].upper())) is None:
        raise Fault(
            f"{what} has no known holidays. Write a country's two-letter ISO code, such as 'US', "
            "or add a subdivision, as in 'DE-BY'."
        )
    if match[2] is None:
        return whole.country, None
    parts = {each.lower(): each for each in (*whole.subdivisions, *whole.subdivisions_aliases)}
    if match[2].lower() not in parts:
        known = f"Write one of {quote_all(whole.subdivisions)} after the hyphen" if parts else "Leave it out"
        raise Fault(f"{what} has an unknown subdivision.{f' {known}.' if is_literal else ''}")
    return whole.country, parts[match[2].lower()]


def country_codes() -> list[str]:
    from holidays import list_supported_countries

    return sorted(list_supported_countries(include_aliases=False))


def _on_the_wall(value: Any, zone: ZoneInfo, what: str) -> datetime:
    """A date alone stands for the start of that day."""
    try:
        if isinstance(value, str) and _DATE.fullmatch(value):
            return datetime.combine(date.fromisoformat(value), time(), zone)
        return read_time(value, what).astimezone(zone)
    except (Fault, ValueError, OverflowError):
        raise Fault(
            f"{what} must be a date, such as 2030-01-31, or an ISO time with a zone, "
            "such as 2030-01-31T09:00:00Z."
        ) from None


def _written(moment: datetime, user: str) -> str:
    try:
        return write_time(moment)
    except OverflowError:
        raise Fault(f"{user} gives a time outside the years 1 to 9999.") from None


def _is_business_day(place: tuple[str, str | None], day: date, budget: Budget) -> bool:
    budget.spend(1)
    budget.spend_once((place, day.year), _STEPS_PER_YEAR)
    return day in _business_days(*place, day.year)


@lru_cache(maxsize=256)
def _business_days(country: str, subdivision: str | None, year: int) -> frozenset[date]:
    """From a calendar of its own, since one changes as it is asked and so cannot be shared by threads."""
    known = _calendar(country)
    assert known is not None
    if not known.start_year <= year <= known.end_year:
        raise Fault(f"The country's holidays are known only from {known.start_year} to {known.end_year}.")
    calendar = type(known)(subdiv=subdivision, years=year)
    first, end = date(year, 1, 1).toordinal(), date(year + 1, 1, 1).toordinal()
    return frozenset(filter(calendar.is_working_day, map(date.fromordinal, range(first, end))))


@lru_cache(maxsize=1024)
def _calendar(country: str) -> "HolidayBase | None":
    # It is slow to import, and most definitions do not need it.
    from holidays import country_holidays

    try:
        return country_holidays(country)
    except NotImplementedError:
        return None
