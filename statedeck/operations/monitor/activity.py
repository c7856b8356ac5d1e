"""What a workflow did in a window of time, read from the rollups."""

from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple

from statedeck.operations.monitor.histogram import quantile
from statedeck.operations.monitor.rollups import ALL_TIME, WINDOWS, Sums, Window, read_sums
from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime

_RATE_MINUTES = 5
# Failures have risen if they run at this many times their earlier rate, and there are at least this many.
_RISE = 3


class Point(NamedTuple):
    start: datetime
    events: int
    failures: int


class Stay(NamedTuple):
    """How long instances were in a state, in seconds, of those that left it."""

    stays: int
    median: float
    p95: float


class Activity(NamedTuple):
    points: list[Point]
    # By state, event and destination.
    traffic: dict[tuple[str, str, str], int]
    time_in_state: dict[str, Stay]


def activity_of(runtime: Runtime, name: str, window: Window, version: int | None = None) -> Activity:
    starts = window.starts(runtime.now())
    rows = sql_store(runtime).read(
        "SELECT start, record FROM statedeck_rollups "
        "WHERE workflow_name = ? AND seconds = ? AND start BETWEEN ? AND ?",
        *(name, window.seconds, starts[0], starts[-1]),
    )
    total, buckets = Sums(), {}
    for start, record in rows:
        chosen = [sums for number, sums in read_sums(record).items() if version in (None, number)]
        buckets[start] = sum(sums.events for sums in chosen), sum(sums.failures for sums in chosen)
        for sums in chosen:
            total.add(sums)
    stays = {
        state: Stay(sum(bins.values()), quantile(bins, 0.5), quantile(bins, 0.95))
        for state, bins in total.stays.items()
    }
    return Activity(_points(starts, buckets), traffic_in(total), stays)


def traffic_in(sums: Sums) -> dict[tuple[str, str, str], int]:
    return {
        (state, event, target): times
        for state, events in sums.moves.items()
        for event, targets in events.items()
        for target, times in targets.items()
    }


def last_hour(runtime: Runtime, names: list[str]) -> dict[str, list[Point]]:
    """Each workflow's minutes, without the cost of the rest of its activity."""
    window = WINDOWS["1h"]
    starts = window.starts(runtime.now())
    buckets: dict[str, dict[int, tuple[int, int]]] = {}
    for name, start, events, failures in sql_store(runtime).read(
        "SELECT workflow_name, start, events, failures FROM statedeck_rollups "
        "WHERE seconds = ? AND start >= ?",
        *(window.seconds, starts[0]),
    ):
        buckets.setdefault(name, {})[start] = events, failures
    return {name: _points(starts, buckets.get(name, {})) for name in names}


def all_time(runtime: Runtime) -> dict[str, dict[int, Sums]]:
    """By workflow and version."""
    query = "SELECT workflow_name, record FROM statedeck_rollups WHERE seconds = ? AND start = ?"
    return {name: read_sums(record) for name, record in sql_store(runtime).read(query, *ALL_TIME)}


def _points(starts: range, buckets: dict[int, tuple[int, int]]) -> list[Point]:
    return [Point(datetime.fromtimestamp(start, UTC), *buckets.get(start, (0, 0))) for start in starts]


def added_up(series: list[list[Point]]) -> list[Point]:
    return [
        Point(same[0].start, sum(each.events for each in same), sum(each.failures for each in same))
        for same in zip(*series, strict=True)
    ]


def events_per_minute(minutes: list[Point], now: datetime) -> float:
    """Over the last five whole minutes and the one still filling."""
    recent = minutes[-_RATE_MINUTES - 1 :]
    return 60 * sum(each.events for each in recent) / (now - recent[0].start).total_seconds()


def failures_rose_at(points: list[Point]) -> int | None:
    """The index of the point where failures step up most clearly from what went before, if they do."""
    failures, length = [point.failures for point in points], len(points)
    sums = [0, *accumulate(failures)]

    def step_up(index: int) -> float:
        return sums[-1] * index / length - sums[index]  # How far the sum lags behind an even rate.

    index = max(range(1, length), key=step_up)
    if step_up(index) <= 0:  # A burst in the first half, which has ended.
        index = failures.index(max(failures))
    while index > 1 and failures[index - 1] > _RISE * sums[index - 1] / (index - 1) and failures[index - 1]:
        index -= 1
    if index == 0 or sums[-1] - sums[index] < _RISE:
        return None
    before, after = sums[index] / index, (sums[-1] - sums[index]) / (length - index)
    return index if after > _RISE * before else None
