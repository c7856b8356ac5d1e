"""How many timeouts fall due in each stretch of the time ahead."""

import time
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from statedeck.operations.monitor.background_counts import KEEP_FOR_COSTS, BackgroundCount
from statedeck.operations.querying.database import sql_store
from statedeck.operations.search.timers import TIMER_TABLES
from statedeck.runtime import Runtime
from statedeck.store.rows import to_micros

Horizon = Literal["1h", "24h", "7d"]
# The length of a stretch, and how many there are.
HORIZONS: dict[Horizon, tuple[timedelta, int]] = {
    "1h": (timedelta(minutes=2), 30),
    "24h": (timedelta(hours=1), 24),
    "7d": (timedelta(hours=6), 28),
}


class Stretch(NamedTuple):
    """With its start and without its end."""

    start: datetime
    end: datetime
    timeouts: int


class Ahead(NamedTuple):
    horizon: Horizon
    counted_at: datetime
    # A workflow, the number of a stretch, and a count.
    rows: list[tuple[str, int, int]]

    def stretches(self, workflow: str | None) -> list[Stretch]:
        length, number = HORIZONS[self.horizon]
        totals = [0] * number
        for name, index, timeouts in self.rows:
            totals[index] += timeouts if workflow in (None, name) else 0
        starts = (self.counted_at + length * index for index in range(number))
        return [Stretch(start, start + length, total) for start, total in zip(starts, totals, strict=True)]


def count_ahead(runtime: Runtime, horizon: Horizon) -> Ahead:
    now, (length, number) = runtime.now(), HORIZONS[horizon]
    start = to_micros(now)
    # The empty string keeps the planner on the index of deadlines.
    rows = [
        (name, index, timeouts)
        for table in TIMER_TABLES
        for name, index, timeouts in sql_store(runtime).read(
            f"SELECT workflow_name || '', (due_at - ?) / ?, count(*) FROM {table} "
            "WHERE due_at >= ? AND due_at < ? GROUP BY 1, 2",
            *(start, to_micros(now + length) - start, start, to_micros(now + length * number)),
        )
    ]
    return Ahead(horizon, now, rows)


class KeptDeadlines:
    """For a large database. Unlike instances, these are counted only while someone is looking."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._kept: dict[Horizon, tuple[float, Ahead]] = {}
        self._counting = BackgroundCount("deadlines")

    def latest(self, horizon: Horizon) -> Ahead | None:
        """Never waits, so the first call has nothing yet."""
        stale_at, ahead = self._kept.get(horizon, (0, None))
        if time.monotonic() >= stale_at:
            self._counting.start(lambda: self._count(horizon))
        return ahead

    def _count(self, horizon: Horizon) -> None:
        started = time.monotonic()
        ahead = count_ahead(self._runtime, horizon)
        self._kept[horizon] = started + (time.monotonic() - started) * KEEP_FOR_COSTS, ahead
