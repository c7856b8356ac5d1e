"""Lets the threads of one process share a SQLite commit, each succeeding or failing alone."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

from sqlalchemy import Engine

from statedeck.errors import WorkflowError
from statedeck.store.driver_errors import DriverErrors, is_lock_error
from statedeck.store.rows import UPDATE_INSTANCE, Batch, insert_statement
from statedeck.store.transaction import busy, stale_write

# SQLite's own wait backs off to 100 ms between tries, which starves a writer beside busy processes.
_SHORT_BUSY_WAIT = "PRAGMA busy_timeout=3"


@contextmanager
def short_busy_waits(connection: sqlite3.Connection) -> Iterator[None]:
    (usual,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute(_SHORT_BUSY_WAIT)
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout={usual}")


def retry_while_busy(connection: sqlite3.Connection, statement: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if not is_lock_error(error):
                raise
            if time.monotonic() >= deadline:
                raise busy("The database", seconds) from error
            time.sleep(0.0005)


@dataclass(slots=True, eq=False)
class _Caller:
    batch: Batch
    done: bool = False
    error: BaseException | None = None


class GroupCommit:
    """The first caller to arrive leads: it writes the batches of everyone waiting, in one transaction."""

    def __init__(self, engine: Engine, errors: DriverErrors) -> None:
        self._engine = engine
        self._errors = errors
        self._connection: sqlite3.Connection | None = None
        self._turn = threading.Condition(threading.Lock())
        self._waiting: list[_Caller] = []
        self._has_leader = False

    def commit(self, batch: Batch, seconds: float) -> None:
        """Returns once `batch` is durable. If it raises, none of the batch was written."""
        caller, deadline = _Caller(batch), time.monotonic() + seconds
        leads = False
        try:
            with self._turn:
                self._waiting.append(caller)
                while self._has_leader and not caller.done:
                    # Once a leader has taken the batch, only its outcome can be the answer.
                    left = deadline - time.monotonic() if caller in self._waiting else threading.TIMEOUT_MAX
                    if left <= 0:
                        self._waiting.remove(caller)
                        raise busy("The database", seconds)
                    self._turn.wait(min(left, threading.TIMEOUT_MAX))
                if not caller.done:
                    self._has_leader = leads = True
            if leads:
                self._lead(deadline - time.monotonic())
        finally:
            if leads or not caller.done:
                self._leave(caller, leads)
        if caller.error is not None:
            raise caller.error

    def _leave(self, caller: _Caller, led: bool) -> None:
        with self._turn:
            if caller in self._waiting:
                self._waiting.remove(caller)
            if led:
                self._has_leader = False
                self._turn.notify_all()

    def _lead(self, seconds: float) -> None:
        with self._errors:
            connection = self._connect()
            retry_while_busy(connection, "BEGIN IMMEDIATE", round(seconds, 1))
        with self._turn:
            group, self._waiting = self._waiting, []
        try:
            with self._errors:
                self._write_group(connection, group)
                connection.execute("COMMIT")
        except BaseException as error:
            self._connection = None
            connection.close()  # Which rolls back.
            interrupted = WorkflowError("The commit that this call shared was interrupted.")
            for caller in group:
                caller.error = error if isinstance(error, Exception) else interrupted
            raise
        finally:
            for caller in group:
                caller.done = True

    def _write_group(self, connection: sqlite3.Connection, group: list[_Caller]) -> None:
        if len(group) == 1:
            _write(connection, group[0].batch)
            return
        merged = Batch()
        for caller in group:
            merged.extend(caller.batch)
        if self._try(connection, merged) is not None:
            for caller in group:
                caller.error = self._try(connection, caller.batch)

    def _try(self, connection: sqlite3.Connection, batch: Batch) -> WorkflowError | None:
        connection.execute("SAVEPOINT batch")
        try:
            with self._errors:
                _write(connection, batch)
        except WorkflowError as error:
            if not connection.in_transaction:  # A full disk ends the transaction for everyone.
                raise
            connection.execute("ROLLBACK TO batch")
            return error
        return None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            pooled = self._engine.raw_connection()
            connection = cast(sqlite3.Connection, pooled.dbapi_connection)
            pooled.detach()
            if connection.in_transaction:
                connection.execute("ROLLBACK")
            connection.execute(_SHORT_BUSY_WAIT)
            self._connection = connection
        return self._connection

    def close(self) -> None:
        with self._turn:
            if self._connection is not None and not self._has_leader:
                self._connection.close()
                self._connection = None


def _write(connection: sqlite3.Connection, batch: Batch) -> None:
    for into, rows in batch.inserts.items():
        connection.executemany(insert_statement(into, len(rows[0])), rows)
    if batch.updates and connection.executemany(UPDATE_INSTANCE, batch.updates).rowcount != len(
        batch.updates
    ):
        raise stale_write()
