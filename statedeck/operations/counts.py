"""How many instances are in each state. One count is shared by everyone who asks while it is fresh."""

import threading
import time
from collections import Counter
from datetime import datetime
from typing import NamedTuple

from statedeck.runtime import Runtime

# A count is kept for this many times as long as it took, which caps counting at 5% of one core.
# So a small table is counted afresh for nearly every page, and a million rows every few seconds.
_KEEP_FOR_COSTS = 20
_CHEAP_SECONDS = 0.005


class Tally(NamedTuple):
    version: int
    state: str
    is_active: bool
    instances: int


class Counts(NamedTuple):
    tallies: list[Tally]
    counted_at: datetime

    def total(self, *, active: bool, version: int | None = None) -> int:
        return sum(
            t.instances for t in self.tallies if t.is_active == active and version in (None, t.version)
        )

    def by_state(self, version: int) -> Counter[str]:
        return Counter({t.state: t.instances for t in self.tallies if t.version == version})


class SharedCounts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._kept: dict[str, tuple[float, Counts]] = {}
        self._counting = threading.Lock()

    def of(self, workflow_name: str) -> Counts:
        with self._counting:
            started = time.monotonic()
            if (kept := self._kept.get(workflow_name)) and started < kept[0]:
                return kept[1]
            counts = self._count(workflow_name)
            cost = time.monotonic() - started
            self._kept[workflow_name] = (
                started + (cost * _KEEP_FOR_COSTS if cost > _CHEAP_SECONDS else 0),
                counts,
            )
            return counts

    def _count(self, name: str) -> Counts:
        now = self._runtime.now()
        tallies = [
            Tally(version, state, state in self._runtime.get_definition(name, version).active_states, count)
            for (_, version, state), count in self._runtime.store.count_instances(name).items()
        ]
        return Counts(tallies, now)
