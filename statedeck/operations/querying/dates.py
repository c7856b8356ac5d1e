"""Reads the dates and times that people type into filters."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from statedeck.definition import schedule
from statedeck.errors import InvalidArgumentError
from statedeck.text import quote

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})([T ].*|)", re.ASCII)
_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+ ]\d\d:\d\d)", re.ASCII)


def has_offset(text: str) -> bool:
    """As in the links of the pages. It then means the same moment in every zone."""
    return _WITH_OFFSET.fullmatch(text) is not None


def read_zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(schedule.read_zone(name)) if name else UTC
    except schedule.ScheduleFault as fault:
        raise InvalidArgumentError(str(fault)) from None


def read_moment(text: str, zone: tzinfo, what: str, *, end_of_day: bool = False) -> datetime:
    """A time with no offset is in `zone`. A bare date is that day's start or, to include the day, its end."""
    try:
        # Only the year first: 03/04/2027 is two different days.
        if (match := _YEAR_FIRST.fullmatch(text.strip().upper())) is None:
            raise ValueError
        day, rest = date(*map(int, match.groups()[:3])), match[4]
        # In a URL, an unescaped + arrives as a space.
        moment = datetime.fromisoformat(day.isoformat() + re.sub(r"(?<=\d) (?=\d\d:?\d\d$)", "+", rest))
        if end_of_day and not rest:
            moment += timedelta(days=1)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(
            f"{what}: {quote(text)} is not a date. Put the year first, as in 2027-08-29 or 2027-08-29 14:30."
        ) from error
