"""Notices when either end of a PostgreSQL connection is gone without a word.

A time limit on answers would end honest waits too, and TCP's keepalives are answered by any proxy on the way.
So when an answer is late, a new connection asks the server whether it is working on it. And while a command
runs, its transaction is pinged, so that the server can end one of which it hears nothing.
"""

import itertools
import logging
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Engine

from statedeck.store.postgres_session import ACTIVE, IN_FAILED_TRANSACTION, IN_TRANSACTION, Session

log = logging.getLogger("statedeck")

_TICK_SECONDS = 0.5
_LATE_AFTER_TICKS = 6
_PING_EVERY_TICKS = 10
# How long a probe may take to connect, which can include giving up on one host, and then to get its answer.
_PROBE_CONNECT_SECONDS, _PROBE_SECONDS = 11.0, 5.0

# The sessions that are at work, and whether each has been for a while. One that we may not see could be.
_AT_WORK = (
    "SELECT pid, state = 'disabled' OR xact_start < now() - %s * interval '1 s' FROM pg_stat_activity "
    "WHERE usename = session_user AND datname = current_database() AND pid <> pg_backend_pid() "
    "AND (state LIKE 'idle%%' AND state_change < now() - %s * interval '1 s') IS NOT TRUE"
)


class _Probe:
    """Asks the server about the sessions that are late, on a thread and a connection of its own."""

    def __init__(self, engine: Engine, late: list[Session]) -> None:
        self.late = {session: session.waiting_since for session in late}
        self.deadline = time.monotonic() + _PROBE_CONNECT_SECONDS
        # Those that the server may be working for. It stays None if the server does not answer.
        self.confirmed: list[Session] | None = None
        self.session: Session | None = None
        self.thread = _start(lambda: self._ask(engine), "probe")

    def _ask(self, engine: Engine) -> None:
        lately = _LATE_AFTER_TICKS * _TICK_SECONDS / 2
        try:
            pooled = engine.pool.recreate().connect()
            self.deadline = time.monotonic() + _PROBE_SECONDS
            try:
                self.session = Session(pooled.dbapi_connection)
                at_work = dict(self.session.ask(_AT_WORK, (lately, lately)))
            finally:
                pooled.invalidate()
        except Exception as error:
            # libpq quotes a server as "FATAL:  too many clients", in any language. So that server is alive.
            if ":  " in str(error):
                self.confirmed = list(self.late)
            return
        # Behind a pooler, there is no telling which session is whose.
        self.confirmed = [
            each for each in self.late if (any(at_work.values()) if each.is_pooled else each.pid in at_work)
        ]


class Watch:
    """Its thread runs only while connections are in use. `on_silence` is called before any is cut."""

    def __init__(self, engine: Engine, on_silence: Callable[[], None]) -> None:
        # A list, since the pool may hand a session to the next caller before the last has taken it off.
        self.in_use: list[Session] = []
        # When each checkout that is under way began. An application's pool may ping inside one.
        self.checkouts: list[float] = []
        self.known: weakref.WeakSet[Session] = weakref.WeakSet()
        self._engine = engine
        self._on_silence = on_silence
        self._mutex = threading.Lock()
        self._is_running = False
        self._probe: _Probe | None = None

    def add(self, session: Session) -> None:
        with self._mutex:
            self.known.add(session)

    def wake(self) -> None:
        """Follows each addition to `checkouts`."""
        if self._is_running:
            return
        with self._mutex, suppress(RuntimeError):  # No thread can start while Python is exiting.
            if not self._is_running:
                _start(self._run, "watch")
                self._is_running = True

    def _run(self) -> None:
        for tick in itertools.count(1):
            time.sleep(_TICK_SECONDS)
            with self._mutex:
                # In this order, so that a caller is either seen here or finds the thread stopped. Its
                # connection joins `in_use` before its checkout ends.
                self._is_running = False
                checkouts, in_use = self.checkouts.copy(), self.in_use.copy()
                if not (checkouts or in_use or self._probe):
                    return
                self._is_running = True
                known = list({*self.known, *in_use})
            with suppress(RuntimeError):  # No thread could start, which the next tick will try again.
                self._look_into_late(known, in_use, checkouts)
                if tick % _PING_EVERY_TICKS == 0:
                    for each in in_use:
                        if each.can_ping and each.status in (IN_TRANSACTION, IN_FAILED_TRANSACTION):
                            _start(each.ping, "ping")

    def _look_into_late(self, known: list[Session], in_use: list[Session], checkouts: list[float]) -> None:
        late_if_before = time.monotonic() - _LATE_AFTER_TICKS * _TICK_SECONDS
        late = [each for each in known if _has_waited_since(each, late_if_before)]
        if not any(began <= late_if_before for began in checkouts):
            late = [each for each in late if each in in_use]  # The others are the application's.
        if self._probe is None:
            self._probe = _Probe(self._engine, late) if late else None
        elif not self._probe.thread.is_alive() or time.monotonic() >= self._probe.deadline:
            self._conclude(self._probe)
            self._probe = None

    def _conclude(self, probe: _Probe) -> None:
        confirmed, silent = probe.confirmed, []
        for session, since in probe.late.items():
            if session.waiting_since == since:
                session.waiting_since = time.monotonic()
                session.times_denied = 0 if session in (confirmed or ()) else session.times_denied + 1
                # One denial proves little: the statement may have been on its way, or in a pooler's queue.
                if confirmed is None or session.times_denied > 1:
                    silent.append(session)
        if probe.session is not None:
            probe.session.cut()
        if silent:
            log.warning(
                "PostgreSQL has stopped answering on %d connections, so they are closed.", len(silent)
            )
            self._on_silence()
        for session in silent:
            session.cut()


def _has_waited_since(session: Session, moment: float) -> bool:
    if session.status != ACTIVE:
        session.waiting_since, session.times_denied = None, 0
        return False
    since = session.waiting_since = session.waiting_since or time.monotonic()
    return since <= moment


def _start(work: Callable[[], None], name: str) -> threading.Thread:
    thread = threading.Thread(target=work, name=f"statedeck-postgres-{name}", daemon=True)
    thread.start()
    return thread
