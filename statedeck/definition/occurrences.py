"""When a schedule falls due. Times are in UTC, since two in one zone compare by their wall clock.

Daylight saving is as in Debian's cron. A fixed time that is skipped runs when the clocks change, and one
that is repeated runs the first time. With `*` in the minute or hour, the schedule follows the clock as it is.
"""

import heapq
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

from statedeck.definition.schedule import Schedule

_YEARS_AHEAD = 50
_MINUTE = timedelta(minutes=1)


def occurrences(schedule: Schedule, after: datetime) -> Iterator[datetime]:
    """cronsim is asked only about the wall clock: given a zone that shifts by half an hour, it loses runs."""
    zone = ZoneInfo(schedule.timezone)
    follows_clock = any(field.startswith("*") for field in schedule.cron.split()[:2])
    start = after.astimezone(zone).replace(tzinfo=None)
    # In a repeated hour, times that are behind on the wall clock are still to come again.
    start -= _moment(start, zone, fold=1) - _moment(start, zone, fold=0)

    def moments(fold: int) -> Iterator[datetime]:
        for wall in takewhile(
            lambda wall: wall.year < start.year + _YEARS_AHEAD, CronSim(schedule.cron, start)
        ):
            while not follows_clock and _is_skipped(wall, zone):
                wall += _MINUTE
            if not _is_skipped(wall, zone):
                yield _moment(wall, zone, fold)

    for moment in heapq.merge(moments(0), moments(1)) if follows_clock else moments(0):
        if moment > after:
            yield (after := moment)


def _moment(wall: datetime, zone: ZoneInfo, fold: int) -> datetime:
    return wall.replace(tzinfo=zone, fold=fold).astimezone(UTC)


def _is_skipped(wall: datetime, zone: ZoneInfo) -> bool:
    return _moment(wall, zone, fold=0).astimezone(zone).replace(tzinfo=None) != wall


def first_after(schedule: Schedule, after: datetime) -> datetime | None:
    return next(occurrences(schedule, after), None)


def last_between(schedule: Schedule, after: datetime, until: datetime) -> datetime | None:
    """Looks back ever further, so that a year of missed minutes is not walked through."""
    start, reach = until, _MINUTE
    while start > after:
        start, reach = max(after, until - reach), reach * 4
        if found := list(takewhile(lambda moment: moment <= until, occurrences(schedule, start))):
            return found[-1]
    return None
