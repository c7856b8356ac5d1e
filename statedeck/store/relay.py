"""Wakes the callers of a shared commit one at a time.

Woken all at once, they would pass the interpreter's lock around at every system call, which takes about as
long as their events do. So each is woken when another caller arrives with its next batch and goes to sleep.
That pays only while callers come straight back. When they do not, the relay stops and wakes everyone.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable

# A relay stops if no caller arrives for this long. Sleepers must ask `is_running` this often.
PATIENCE_SECONDS = 0.003
# It also stops if a caller left the processor unused for this long, when others could have had it.
_LONGEST_IDLE_SECONDS = 0.0002
# A relay that stops has delayed somebody, so the rest before the next doubles until one finishes.
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.002, 1.0

Wake = Callable[[], None]


class Relay:
    """Not safe for threads by itself: its owner calls it under a mutex."""

    def __init__(self) -> None:
        self._sleepers: deque[Wake] = deque()
        self._running = False
        self._passed_at = self._cpu_when_passed = 0.0
        self._rest = _FIRST_REST_SECONDS
        self._rests_until = 0.0

    def start(self, sleepers: Iterable[Wake]) -> None:
        """Takes over waking them. The thread that calls this is the first to run."""
        self._sleepers.extend(sleepers)
        if self._sleepers and time.monotonic() >= self._rests_until:
            self._running = True
            self._passed_at, self._cpu_when_passed = time.monotonic(), time.process_time()
        else:
            self._wake_all()

    def pass_on(self) -> None:
        """Called by a caller that has arrived and is about to sleep."""
        if not self._running:
            return
        now, cpu = time.monotonic(), time.process_time()
        if (now - self._passed_at) - (cpu - self._cpu_when_passed) > _LONGEST_IDLE_SECONDS:
            self._give_up()
        elif self._sleepers:
            self._passed_at, self._cpu_when_passed = now, cpu
            self._sleepers.popleft()()
        else:
            self._running, self._rest = False, _FIRST_REST_SECONDS

    def is_running(self) -> bool:
        """Whether another caller is expected shortly. If it is overdue, this wakes everyone."""
        if self._running and time.monotonic() - self._passed_at >= PATIENCE_SECONDS:
            self._give_up()
        return self._running

    def _give_up(self) -> None:
        self._running = False
        self._rests_until = time.monotonic() + self._rest
        self._rest = min(self._rest * 2, _LONGEST_REST_SECONDS)
        self._wake_all()

    def _wake_all(self) -> None:
        while self._sleepers:
            self._sleepers.popleft()()
