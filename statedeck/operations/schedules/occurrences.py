"""When a schedule falls due. Times are in UTC, since two in one zone compare by their wall clock.

Daylight saving is as in Debian's cron. A fixed time that is skipped runs when the clocks change, and one
that is repeated runs the first time. With `*` in the minute or hour, the schedule follows the clock as it is.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

from statedeck.definition import Schedule


def occurrences(schedule: Schedule, after: datetime) -> Iterator[datetime]:
    for local in CronSim(schedule.cron, after.astimezone(ZoneInfo(schedule.timezone))):
        # From within a repeated hour's second pass, cronsim offers the times of its first.
        if (moment := local.astimezone(UTC)) > after:
            yield moment


def first_after(schedule: Schedule, after: datetime) -> datetime | None:
    return next(occurrences(schedule, after), None)


def last_between(schedule: Schedule, after: datetime, until: datetime) -> datetime | None:
    """Looks back ever further, so that a year of missed minutes is not walked through."""
    start, reach = until, timedelta(minutes=1)
    while start > after:
        start, reach = max(after, until - reach), reach * 4
        if found := list(takewhile(lambda moment: moment <= until, occurrences(schedule, start))):
            return found[-1]
    return None
