"""Notifications on PostgreSQL, by LISTEN and NOTIFY.

A transaction that notifies holds a lock of the whole server until its commit is on disk. So NOTIFY has a
transaction to itself, which writes nothing and so waits for no disk. Where it can, it travels behind the
COMMIT that it tells of.
"""

import selectors
import threading
import weakref
from contextlib import suppress
from typing import Any

from statedeck.errors import WorkflowError
from statedeck.store.locks import lock_number
from statedeck.store.notifications import Channel, Listener
from statedeck.store.postgres_budget import server_has_room
from statedeck.store.postgres_session import Session
from statedeck.store.sql import SqlStore

# A connection that only listens cannot tell a quiet server from a lost one, so it is then replaced.
_LONGEST_SILENCE_SECONDS = 60.0


class PostgresChannel(Channel):
    def __init__(self, store: SqlStore) -> None:
        self._store = weakref.proxy(store)
        self._sessions: weakref.WeakSet[Session] = weakref.WeakSet()
        self._sender: threading.Thread | None = None
        self._is_pooled = False

    def leave_to_parent(self) -> None:
        for session in self._sessions:
            session.leave_to_parent()

    def _name(self) -> str:
        """Each schema has its own."""
        return f"statedeck_{lock_number(str(self._store.identity()[-1])):x}"

    def statement(self) -> tuple[str, tuple[str]]:
        return "SELECT pg_notify(?, '')", (self._name(),)

    def send(self) -> None:
        if self._store.owns_engine:
            self._notify()
        elif self._sender is None or not self._sender.is_alive():
            # The caller may be holding the last connection of the application's pool.
            self._sender = threading.Thread(target=self._notify, name="statedeck-notify", daemon=True)
            with suppress(RuntimeError):  # No thread can start while Python is exiting.
                self._sender.start()

    def _notify(self) -> None:
        sql, values = self.statement()
        with suppress(WorkflowError), self._store.using(None):
            self._store.read(sql, *values)

    def listen(self) -> Listener | None:
        """On a connection beside the pool, which could not spare one for good."""
        if self._is_pooled:
            return None
        name = self._name()
        listener = _Connection(self._store.engine.pool.recreate().connect())
        self._sessions.add(session := listener.session)
        try:
            is_writable = session.check()
            # A pooler would drop the notifications, and leave the LISTEN to the session's next client.
            self._is_pooled = session.is_pooled
            if is_writable and not session.is_pooled and server_has_room(session):
                session.ask(f"LISTEN {name}")
                return listener
        except BaseException:
            listener.close()
            raise
        listener.close()
        return None


class _Connection(Listener):
    def __init__(self, pooled: Any) -> None:
        self._pooled = pooled
        self.session = Session(pooled.dbapi_connection)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self.session.driver.fileno(), selectors.EVENT_READ)

    def wait(self) -> bool:
        driver = self.session.driver
        if not self._selector.select(_LONGEST_SILENCE_SECONDS):
            return False
        if hasattr(driver, "pgconn"):
            driver.pgconn.consume_input()
            while driver.pgconn.notifies():
                pass
        else:  # psycopg2
            driver.poll()
            driver.notifies.clear()
        return True

    def interrupt(self) -> None:
        self.session.cut()

    def close(self) -> None:
        self._selector.close()
        self._pooled.invalidate()
