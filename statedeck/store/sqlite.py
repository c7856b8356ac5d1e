"""SQLite: an instance's lock is the operating system's, and the write transaction opens late.

SQLite has one writer at a time. So that a slow command holds up only its own instance, an event reads and
runs outside any transaction, under its instance's lock, and writes only at its commit. The write
transaction opens earlier only for `ctx.connection`, a nested runtime call or `runtime.transaction()`.
"""

import os
import sqlite3
from collections.abc import Hashable, Sequence
from typing import Any, cast

from sqlalchemy import Connection, Engine, event
from sqlalchemy.engine import ExceptionContext

from statedeck.errors import DatabaseUnavailableError
from statedeck.store import migrations
from statedeck.store.base import DEFAULT_LOCK_SECONDS
from statedeck.store.group_commit import GroupCommit, retry_while_busy, short_busy_waits
from statedeck.store.locks import locks_for
from statedeck.store.rows import SELECT_TO_LOCK, Row, to_locked
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import LentConnection, SqlTransaction
from statedeck.store.transaction import Transaction, busy
from statedeck.store.types import Locked

# The holder of the write transaction gives way after this: whoever has the instance is waiting to commit.
_WRITER_PATIENCE_SECONDS = 0.25


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.dbapi_connection)


def _note_failure(context: ExceptionContext) -> None:
    if isinstance(context.connection, LentConnection):
        context.connection.statement_failed = True


def _forget_failure(connection: LentConnection, *_savepoint: object) -> None:
    connection.statement_failed = False


class SqliteStore(SqlStore):
    def __init__(self, engine: Engine, owns_engine: bool) -> None:
        super().__init__(engine, owns_engine)
        self.commits = GroupCommit(engine, self.errors)
        # SQLite carries on after a failed statement. Noting it gives an event PostgreSQL's outcome.
        if not event.contains(engine, "handle_error", _note_failure):
            event.listen(engine, "handle_error", _note_failure)

    def _prepare(self) -> Hashable:
        with self.engine.connect() as connection:
            driver = _driver(connection)
            file: str = driver.execute("PRAGMA database_list").fetchall()[0][2]
            if not file:
                raise DatabaseUnavailableError("This SQLite database has no file. Use MemoryStore() instead.")
            path = os.path.realpath(file)
            try:
                locks_for(path)
            except OSError as error:
                raise DatabaseUnavailableError(f"Cannot open {error.filename}: {error.strerror}.") from error
            driver.rollback()
            retry_while_busy(driver, "PRAGMA journal_mode=WAL", DEFAULT_LOCK_SECONDS)
            is_current = migrations.stored_revision(connection) == migrations.HEAD
        if not is_current:
            with self.engine.connect() as connection:
                _begin_writing(connection, DEFAULT_LOCK_SECONDS)
                migrations.upgrade(connection)
                connection.commit()
        return path

    def _read_committed(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        connection = self.engine.raw_connection()
        try:
            return cast(sqlite3.Connection, connection.dbapi_connection).execute(sql, values).fetchall()
        finally:
            connection.close()

    def begin(self, lock_seconds: float) -> Transaction:
        return _SqliteTransaction(self, lock_seconds)

    def close(self) -> None:
        self.commits.close()
        super().close()


def _begin_writing(connection: Connection, seconds: float) -> None:
    """Opens a real write transaction, whatever the engine's own settings would do.

    Left to itself, the driver begins only before a write, and a first savepoint would commit on release.
    """
    connection.begin()
    driver = _driver(connection)
    if driver.in_transaction:  # An application's engine may have begun a deferred one.
        driver.execute("ROLLBACK")
    with short_busy_waits(driver):
        retry_while_busy(driver, "BEGIN IMMEDIATE", seconds)


class _SqliteTransaction(SqlTransaction):
    def __init__(self, store: SqliteStore, lock_seconds: float) -> None:
        super().__init__(store.errors, lock_seconds)
        self._store = store
        self._locks = locks_for(str(store.identity()))
        self._held: set[str] = set()

    def _connect(self) -> LentConnection:
        connection = LentConnection(self._store.engine)
        try:
            _begin_writing(connection, self.lock_seconds)
        except BaseException:
            connection.close()
            raise
        event.listen(connection, "rollback_savepoint", _forget_failure)
        return connection

    def _is_aborted(self, connection: LentConnection) -> bool:
        return connection.statement_failed or not _driver(connection).in_transaction

    def _acquire(self, name: str, seconds: float) -> bool:
        self.require_open()
        if name not in self._held and self._locks.acquire(name, seconds):
            self._held.add(name)
        return name in self._held

    @property
    def _patience(self) -> float:
        is_writing = self._connection is not None
        return min(self.lock_seconds, _WRITER_PATIENCE_SECONDS) if is_writing else self.lock_seconds

    def lock_instance(self, uuid: str, wait: bool = True) -> Locked | None:
        if self._acquire(uuid, self._patience if wait else 0):
            return to_locked(self._store.read(SELECT_TO_LOCK, uuid))
        if wait:
            raise busy(f"Instance {uuid}", self._patience, uuid)
        return None

    def lock_name(self, name: str) -> None:
        if not self._acquire(name, self._patience):
            raise busy(name, self._patience)

    def _commit(self) -> None:
        if self._connection is not None:
            super()._commit()
        elif self._pending:
            self._store.commits.commit(self._pending, self.lock_seconds)

    def _close(self, committed: bool) -> None:
        try:
            super()._close(committed)
        finally:
            for name in self._held:
                self._locks.release(name)
