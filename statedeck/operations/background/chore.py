"""Repeats one piece of background work on a thread of its own."""

import logging
import threading
from collections.abc import Callable

from statedeck.errors import WorkflowError
from statedeck.runtime import format_failure

log = logging.getLogger("statedeck")

Step = Callable[[threading.Event], bool]
"""Does some work, and returns whether more is waiting. It ends soon after the event is set."""


class Chore:
    """Outlives any failure, a database outage included, and logs only the first of a row."""

    def __init__(self, name: str, step: Step, pause_seconds: float) -> None:
        self._name = name
        self._step = step
        self._pause_seconds = pause_seconds
        self._may_work: Callable[[], bool] = lambda: True
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"statedeck-{name}", daemon=True)

    def start(self, may_work: Callable[[], bool] = lambda: True) -> None:
        """`may_work` is asked before each step."""
        self._may_work = may_work
        self._thread.start()

    def begin_stopping(self) -> None:
        self._stopping.set()

    def stop(self) -> None:
        self.begin_stopping()
        self._thread.join()

    def _run(self) -> None:
        is_failing, has_more = False, True
        while not self._stopping.wait(0 if has_more else self._pause_seconds):
            try:
                has_more, is_failing = self._may_work() and self._step(self._stopping), False
            except Exception as error:
                if not is_failing:
                    cause = error if isinstance(error, WorkflowError) else format_failure(error)
                    log.error("The worker's %s failed, and will be tried again: %s", self._name, cause)
                has_more, is_failing = False, True
