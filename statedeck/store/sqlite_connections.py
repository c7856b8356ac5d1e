"""Bare SQLite connections for the statements of an event, and how they wait for the write lock."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

from sqlalchemy import Engine

from statedeck.store.driver_errors import is_lock_error
from statedeck.store.transaction import busy

# SQLite's own wait backs off to 100 ms between tries, which starves a writer beside busy processes.
_SHORT_BUSY_WAIT = "PRAGMA busy_timeout=3"
_MOST_IDLE = 8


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
                raise busy("The database", seconds) from error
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

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._idle: list[sqlite3.Connection] = []

    def take(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            pass
        pooled = self._engine.raw_connection()
        connection = cast(sqlite3.Connection, pooled.dbapi_connection)
        pooled.detach()
        leave_transaction(connection)
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute(_SHORT_BUSY_WAIT)
        return connection

    def give_back(self, connection: sqlite3.Connection) -> None:
        """A connection that is still in a transaction is closed, which rolls it back."""
        if connection.in_transaction or len(self._idle) >= _MOST_IDLE:
            connection.close()
        else:
            self._idle.append(connection)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
