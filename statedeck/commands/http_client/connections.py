"""A runtime's connections to the services that it calls. There are none before its first call."""

import contextvars
import os
import threading
import weakref
from typing import TYPE_CHECKING

from statedeck.commands.http_client.replies import Reply

if TYPE_CHECKING:
    import httpx

    from statedeck.commands.http_client.exchange import Exchange


class Connections:
    def __init__(self) -> None:
        # Both by process id. A forked child leaves alone the lock and the sockets of its parent.
        self._locks: dict[int, threading.Lock] = {}
        self._exchanges: dict[int, Exchange] = {}
        weakref.finalize(self, _close, self._exchanges)

    def send(self, request: "httpx.Request", seconds: float, wants_body: bool) -> Reply:
        from statedeck.commands.http_client.exchange import Exchange

        with self._lock():
            if (process := os.getpid()) not in self._exchanges:
                # In an empty context, or its event loop would keep hold of its first caller's run.
                self._exchanges[process] = contextvars.Context().run(Exchange)
            outcome = self._exchanges[process].send(request, seconds, wants_body)
        return outcome.result()

    def close(self) -> None:
        """Calls that are under way finish first. A later one connects again."""
        with self._lock():
            _close(self._exchanges)

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())


def _close(exchanges: "dict[int, Exchange]") -> None:
    if exchange := exchanges.pop(os.getpid(), None):
        exchange.close()
