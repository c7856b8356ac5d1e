"""Renews a slow count on a thread of its own, so that no page waits for it."""

import logging
import threading
from collections.abc import Callable

from statedeck.errors import WorkflowError

log = logging.getLogger("statedeck")

# A count is kept for this many times as long as it took, which caps counting at 5% of one core.
KEEP_FOR_COSTS = 20


class BackgroundCount:
    def __init__(self, what: str) -> None:
        self._what = what
        self._running = threading.Lock()

    def start(self, count: Callable[[], None]) -> None:
        """Does nothing while the last is still running."""
        if self._running.acquire(blocking=False):
            threading.Thread(
                target=self._run, args=[count], name=f"statedeck-{self._what}", daemon=True
            ).start()

    def _run(self, count: Callable[[], None]) -> None:
        try:
            count()
        except WorkflowError as error:
            log.warning("The %s could not be counted: %s", self._what, error)
        finally:
            self._running.release()
