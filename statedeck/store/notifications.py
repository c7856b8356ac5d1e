"""Tells workers that a job is due, so that they need not wait for their next poll.

It is only a hint, given after the commit. One that is lost costs time and nothing else.
"""

import logging
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from statedeck.errors import WorkflowError

log = logging.getLogger("statedeck")

Wake = Callable[[], None]
Take = Callable[[], bool]

# A process sends one notification in this time at most, and a listener looks again when it is over.
_QUIET_SECONDS = 0.005
_AFTER_FAILURE_SECONDS = 5.0
# A listener that is still connecting to a silent server ends by itself, later.
_STOPPING_SECONDS = 0.5


class Listener(ABC):
    """A subscription to a channel."""

    @abstractmethod
    def wait(self) -> bool:
        """Blocks until there are notifications, and takes them all. False means that it has ended."""

    @abstractmethod
    def interrupt(self) -> None:
        """Ends the wait, from another thread."""

    @abstractmethod
    def close(self) -> None: ...


class Channel(ABC):
    """Reaches the other processes on a database."""

    @abstractmethod
    def send(self) -> None: ...

    @abstractmethod
    def listen(self) -> Listener | None:
        """None if that cannot be done here, so that the worker has to do with its poll."""


class Notifier:
    """With no channel, it reaches only the workers of this process."""

    def __init__(self, channel: Channel | None = None) -> None:
        self._channel = channel
        # With the process of each, since a child of `fork` does not have its parent's workers.
        self._workers: dict[Wake, int] = {}
        self._quiet_until = 0.0

    def notify(self) -> None:
        for wake, process in self._workers.copy().items():
            if process == os.getpid():
                wake()
        if self._channel is not None and self.take_turn():
            with suppress(WorkflowError, OSError):
                self._channel.send()

    def take_turn(self) -> bool:
        """Whether the caller is to send a notification. For a moment after that, nobody else is."""
        if (now := time.monotonic()) < self._quiet_until:
            return False
        self._quiet_until = now + _QUIET_SECONDS
        return True

    @contextmanager
    def listening(self, wake: Wake, take_at_once: Take = lambda: False) -> Iterator[None]:
        """Calls `wake`, from any thread, whenever there may be a new job.

        The listener's thread first tries `take_at_once`. If that found a job, `wake` comes a moment later.
        """
        subscription = self._channel and _Subscription(self._channel, wake, take_at_once)
        self._workers[wake] = os.getpid()
        try:
            yield
        finally:
            del self._workers[wake]
            if subscription:
                subscription.stop()


class _Subscription:
    """Listens on a thread of its own, and again after any failure."""

    def __init__(self, channel: Channel, wake: Wake, take_at_once: Take) -> None:
        self._channel, self._wake, self._take_at_once = channel, wake, take_at_once
        self._listener: Listener | None = None
        self._mutex = threading.Lock()  # So that a listener is never interrupted after it has closed.
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="statedeck-listener", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        with self._mutex:
            if self._listener is not None:
                self._listener.interrupt()
        self._thread.join(_STOPPING_SECONDS)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                if (listener := self._channel.listen()) is not None:
                    self._follow(listener)
                    continue
            except Exception as error:  # The worker's own scan reports an outage.
                log.debug("The worker is not listening for new jobs: %s", error)
            self._stopping.wait(_AFTER_FAILURE_SECONDS)

    def _follow(self, listener: Listener) -> None:
        self._listener = listener
        try:
            self._wake()  # For what was queued while nobody listened.
            while not self._stopping.is_set() and listener.wait():
                if not self._take_at_once():
                    self._wake()
                time.sleep(_QUIET_SECONDS)
                self._wake()
        finally:
            with self._mutex:
                self._listener = None
                listener.close()
