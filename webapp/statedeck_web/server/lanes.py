"""Threads, shared so that no one kind of request can take them all."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from werkzeug.exceptions import ServiceUnavailable

log = logging.getLogger("statedeck")

T = TypeVar("T")
Kind = str | Callable[[], str]
"""What a request has in common with those that are slow when it is. A function may read the database."""

PATIENCE_SECONDS = 2.0
_RETRY_AFTER_SECONDS = 5
# A lane in which no request has ended for this long is held up, and not merely busy.
_QUICK_SECONDS = 0.1
_SECONDS_BETWEEN_WARNINGS = 60


class Overloaded(ServiceUnavailable):
    def __init__(self, cause: str = "The server is too busy") -> None:
        message = f"{cause}, so this request was not run. Try again in a few seconds."
        super().__init__(message, retry_after=_RETRY_AFTER_SECONDS)


class _Ticket:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.admitted = asyncio.Event()
        self.is_in_reserve = False


class Lane:
    """Any request may have one of the common threads. A kind may have only a quarter of the reserve.

    Only the event loop's thread may use it.
    """

    def __init__(self, name: str, threads: int) -> None:
        self._executor = ThreadPoolExecutor(threads, f"statedeck-{name}")
        self._reserve_size = math.ceil(threads / 4) if threads > 1 else 0
        self._share = math.ceil(self._reserve_size / 4)
        self._common_free = threads - self._reserve_size
        self._in_reserve: Counter[Kind] = Counter()
        self._waiting: dict[_Ticket, None] = {}  # In order of arrival.
        self._moved_at = self._warned_at = -math.inf

    async def run(
        self, function: Callable[[], T], kind: Kind, patience: float | None = PATIENCE_SECONDS
    ) -> T:
        """Raises Overloaded, without calling the function, if no thread comes free in time."""
        ticket = _Ticket(kind)
        try:
            if not self._admit(ticket):
                await self._wait(ticket, patience)
            return await asyncio.get_running_loop().run_in_executor(self._executor, function)
        finally:
            self._leave(ticket)

    def close(self) -> None:
        self._executor.shutdown()

    def _admit(self, ticket: _Ticket) -> bool:
        if self._common_free:
            self._common_free -= 1
        elif (
            isinstance(ticket.kind, str)
            and self._in_reserve[ticket.kind] < self._share
            and self._in_reserve.total() < self._reserve_size
        ):
            self._in_reserve[ticket.kind] += 1
            ticket.is_in_reserve = True
        else:
            return False
        self._waiting.pop(ticket, None)
        ticket.admitted.set()
        return True

    async def _wait(self, ticket: _Ticket, patience: float | None) -> None:
        self._waiting[ticket] = None
        if not await within(patience, self._find_thread(ticket)) and not ticket.admitted.is_set():
            self._warn()
            raise Overloaded

    async def _find_thread(self, ticket: _Ticket) -> None:
        if callable(look_up := ticket.kind):
            # The look-up would slow a busy lane further, so a queue that moves is given a moment first.
            moment = self._moved_at + _QUICK_SECONDS - time.monotonic()
            if moment > 0 and await within(moment, ticket.admitted.wait()):
                return
            ticket.kind = await asyncio.to_thread(look_up)
            if not ticket.admitted.is_set():
                self._admit(ticket)
        await ticket.admitted.wait()

    def _leave(self, ticket: _Ticket) -> None:
        if not ticket.admitted.is_set():
            del self._waiting[ticket]
            return
        if ticket.is_in_reserve:
            self._in_reserve -= Counter([ticket.kind])
        else:
            self._common_free += 1
            self._moved_at = time.monotonic()
        for waiter in self._waiting:
            if self._admit(waiter):
                break

    def _warn(self) -> None:
        if time.monotonic() - self._warned_at < _SECONDS_BETWEEN_WARNINGS:
            return
        self._warned_at = time.monotonic()
        kinds = Counter(each.kind for each in self._waiting if isinstance(each.kind, str))
        culprit = f", mostly with {kinds.most_common(1)[0][0]}," if kinds else ""
        log.warning("The server is too busy%s and answers some requests with 503.", culprit)


async def within(seconds: float | None, waiting: Awaitable[object]) -> bool:
    try:
        async with asyncio.timeout(seconds):
            await waiting
    except TimeoutError:
        return False
    return True
