"""How many connections a process may use, so that any mix of processes fits the server's limit.

A process may always use a few for each purpose, so commands that hang never take those that pages need.
It uses more only while the server has plenty to spare, which it asks on each further connection in turn.
"""

import logging
import threading
import time
from collections import deque
from typing import Literal

from statedeck.errors import DatabaseUnavailableError
from statedeck.store.postgres_session import Session

log = logging.getLogger("statedeck")

Purpose = Literal["brief", "commands", "reserve", "holding"]
"""Reads and short writes; transactions in which commands may run; the same, for one timeout or join of each
state; locks that are held beside other work."""

_ALWAYS: dict[Purpose, int] = {"brief": 4, "commands": 4, "reserve": 4, "holding": 1}
_MOST = 60
# A pooler does not tell its limits. By default PgBouncer has 20 sessions, for up to 100 clients.
_MOST_BEHIND_POOLER = 14
# How far use may dip and come back without asking the server again.
_SLACK = 8
_ASK_AGAIN_SECONDS = 1.0
_PATIENCE_SECONDS = 30.0

# Under the limits of the server, the role and the database, 40 stay free for others, or half if that is less.
_HAS_ROOM = """
    SELECT bool_and(used + least(40, most / 2) <= most) FROM (
        SELECT count(datid), current_setting('max_connections')::int
            - current_setting('superuser_reserved_connections')::int FROM pg_stat_activity
        UNION ALL SELECT count(*), rolconnlimit FROM pg_roles JOIN pg_stat_activity ON usesysid = oid
            WHERE rolname = session_user GROUP BY 2
        UNION ALL SELECT count(*), datconnlimit FROM pg_database d JOIN pg_stat_activity ON datid = oid
            WHERE d.datname = current_database() GROUP BY 2
    ) AS limits (used, most) WHERE most > 0
"""


def server_has_room(session: Session) -> bool:
    return bool(session.ask(_HAS_ROOM)[0][0])


class Budget:
    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._used = dict.fromkeys(_ALWAYS, 0)
        self._allowed = dict(_ALWAYS)
        self._queues = {purpose: deque[threading.Condition]() for purpose in _ALWAYS}
        self._is_asking = self._has_warned = False
        self._full_until = 0.0

    def enter(self, purpose: Purpose, since: float) -> bool:
        """Waits its turn. False means that the caller is one more, and must ask `has_room` and `settle`."""
        with self._mutex:
            if self._queues[purpose] or self._used[purpose] >= self._allowed[purpose]:
                self._wait(purpose, since + _PATIENCE_SECONDS)
            self._used[purpose] += 1
            is_allowed = self._used[purpose] <= self._allowed[purpose]
            self._is_asking |= not is_allowed
            return is_allowed

    def _wait(self, purpose: Purpose, deadline: float) -> None:
        queue, turn = self._queues[purpose], threading.Condition(self._mutex)
        queue.append(turn)
        try:
            while queue[0] is not turn or not (self._used[purpose] < self._allowed[purpose] or self._may_ask):
                if time.monotonic() >= deadline:
                    raise DatabaseUnavailableError(
                        f"No connection to the database came free in {_PATIENCE_SECONDS:g} s. "
                        "Try again, or raise the database's limit on connections."
                    )
                turn.wait(_ASK_AGAIN_SECONDS)
        finally:
            queue.remove(turn)
            self._wake()

    @property
    def _may_ask(self) -> bool:
        return not self._is_asking and time.monotonic() >= self._full_until and self._total < _MOST

    @property
    def _total(self) -> int:
        return sum(self._used.values())

    def has_room(self, session: Session) -> bool:
        has_room = self._total <= _MOST_BEHIND_POOLER if session.is_pooled else server_has_room(session)
        if not (has_room or self._has_warned):
            self._has_warned = True
            log.warning("The database has few connections to spare, so calls take turns with them.")
        return has_room

    def settle(self, purpose: Purpose, has_room: bool) -> None:
        """Ends the asking. Without room the caller must still `leave`."""
        with self._mutex:
            self._is_asking = False
            if has_room:
                self._allowed[purpose] += 1  # Even if others have left meanwhile, since they will be back.
            else:
                self._full_until = time.monotonic() + _ASK_AGAIN_SECONDS
            self._wake()

    def leave(self, purpose: Purpose) -> None:
        with self._mutex:
            self._used[purpose] -= 1
            if self._allowed[purpose] > self._used[purpose] + _SLACK:
                self._allowed[purpose] -= 1
            if any(self._queues.values()):
                self._wake()

    def _wake(self) -> None:
        for queue in self._queues.values():
            if queue:
                queue[0].notify()
