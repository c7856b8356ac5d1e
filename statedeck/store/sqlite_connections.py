"""SQLite connections: their settings, how they wait for the write lock, and the bare ones that events use.

SQLite before 3.51.3 can lose commits if one connection starts a checkpoint while another restarts the log
(https://sqlite.org/wal.html#walresetbug). Its automatic checkpoint runs just after a commit has given up the
write lock, so ours are turned off, and `BareConnections.checkpoint_if_due` makes them under that lock.
"""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

from sqlalchemy import Engine

from statedeck.store.driver_errors import is_lock_error
from statedeck.store.forking import ForkGate
from statedeck.store.transaction import busy

log = logging.getLogger("statedeck")

# SQLite's own wait backs off to 100 ms between tries, which starves a writer beside busy processes.
_SHORT_BUSY_WAIT = "PRAGMA busy_timeout=3"
_MOST_IDLE = 8
# Four times SQLite's own limit. A page that many commits changed is copied only once at a checkpoint.
_LONGEST_LOG_BYTES = 16 * 1024 * 1024
# Once a file's size has been asked for, Linux makes the next write to it cost more.
_LOOK_EVERY_SECONDS = 0.015

# The log's file is cut back whenever the log restarts, so its size tells when a checkpoint is due.
NO_CHECKPOINTS = {"wal_autocheckpoint": 0, "journal_size_limit": _LONGEST_LOG_BYTES}
# 2 is FULL. Without `fullfsync`, macOS leaves a commit in the drive's cache; other systems ignore it.
SETTINGS = {**NO_CHECKPOINTS, "synchronous": 2, "fullfsync": 1}


def configure(connection: sqlite3.Connection, settings: Mapping[str, int]) -> dict[str, int]:
    """Gives the former values of the settings that it had to change."""
    former = {}
    for name, value in settings.items():
        if (current := connection.execute(f"PRAGMA {name}").fetchone()[0]) != value:
            connection.execute(f"PRAGMA {name}={value}").fetchall()
            former[name] = current
    return former


@contextmanager
def configured(connection: sqlite3.Connection, settings: Mapping[str, int]) -> Iterator[None]:
    """For a connection that goes back to an application's pool."""
    former = configure(connection, settings)
    try:
        yield
    finally:
        with suppress(sqlite3.Error):  # It may have been closed meanwhile.
            configure(connection, former)


@contextmanager
def short_busy_waits(connection: sqlite3.Connection) -> Iterator[None]:
    (usual,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute(_SHORT_BUSY_WAIT)
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout={usual}")


def retry_while_busy(
    connection: sqlite3.Connection, statement: str, seconds: float, values: Sequence[Any] = ()
) -> list[Any]:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return connection.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            if not is_lock_error(error):
                raise
            if time.monotonic() >= deadline:
                raise busy("The database", round(seconds, 2)) from error
            time.sleep(0.0005)


def leave_transaction(connection: sqlite3.Connection) -> None:
    """Ends the deferred transaction that an application's engine may have begun by itself."""
    if connection.in_transaction:
        connection.execute("ROLLBACK")


class BareConnections:
    """Connections made by the engine, so that its hooks apply, and then kept out of its pool.

    A checkout costs more than an event's query. Reads and commits also share these, newest first, because
    SQLite empties a connection's page cache whenever another connection has written.
    """

    def __init__(self, engine: Engine, gate: ForkGate) -> None:
        self._engine = engine
        self._gate = gate
        self._idle: list[sqlite3.Connection] = []
        self._next_look = 0.0

    def take(self) -> sqlite3.Connection:
        """The same thread must give it back."""
        ticket = self._gate.enter()
        try:
            try:
                return self._idle.pop()
            except IndexError:
                pass
            return self._connect()
        except BaseException:
            self._gate.leave(ticket)
            raise

    def _connect(self) -> sqlite3.Connection:
        # From a copy of the pool, since the application may hold all that the pool itself allows.
        pooled = self._engine.pool.recreate().connect()
        connection = cast(sqlite3.Connection, pooled.dbapi_connection)
        pooled.detach()
        leave_transaction(connection)
        configure(connection, SETTINGS)
        connection.execute(_SHORT_BUSY_WAIT)
        return connection

    def give_back(self, connection: sqlite3.Connection) -> None:
        """A connection that is still in a transaction is closed, which rolls it back."""
        try:
            if connection.in_transaction or len(self._idle) >= _MOST_IDLE:
                connection.close()
            else:
                self._idle.append(connection)
        finally:
            self._gate.leave(threading.get_ident())

    @contextmanager
    def _taken(self) -> Iterator[sqlite3.Connection]:
        connection = self.take()
        try:
            yield connection
        finally:
            self.give_back(connection)

    def checkpoint_if_due(self, path: str) -> None:
        """Follows each commit, which is durable already. So if this fails, it is left to the next."""
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + _LOOK_EVERY_SECONDS
        try:
            if os.stat(f"{path}-wal").st_size <= _LONGEST_LOG_BYTES:  # noqa: PTH116
                return
            # A checkpoint cannot run inside a transaction, and its modes that lock go on if they cannot.
            with self._taken() as locker, self._taken() as copier:
                locker.execute("BEGIN IMMEDIATE")
                copier.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                locker.execute("ROLLBACK")
        except (OSError, sqlite3.Error) as error:
            log.debug("A checkpoint was left for later: %s", error)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
