"""Shares a worker's places among the jobs that are due, so that those which hang hold up no others."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from statedeck.store import Waiting

# A job that has run for this long may well be hung.
_LONG_SECONDS = 1.0


class Lane(NamedTuple):
    """The jobs of one kind in one state, which run the same commands and so tend to hang together."""

    kind: str
    waiting: Waiting


class Shares:
    """A lane takes at most three quarters of the places that the others leave.

    Its first job needs none of the places that long jobs fill, so there may be one more job than
    `concurrency` for each lane.
    """

    def __init__(self, concurrency: int, running: Iterable[tuple[Lane, float]]) -> None:
        """`running` has each job's lane, and when it began by the monotonic clock."""
        self.loads = Counter[Lane]()
        self._concurrency, self._total, self._young = concurrency, 0, 0
        for lane, began in running:
            self.take(lane, is_young=time.monotonic() - began < _LONG_SECONDS)

    @property
    def is_full(self) -> bool:
        return self._young >= self._concurrency

    def has_room_for(self, lane: Lane) -> bool:
        left = self._concurrency - self._total - 1
        return self.loads[lane] + 1 <= 3 * left if self.loads[lane] else not self.is_full

    def take(self, lane: Lane, is_young: bool = True) -> None:
        self.loads[lane] += 1
        self._total += 1
        self._young += is_young
