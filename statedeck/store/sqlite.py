"""SQLite: an instance's lock is the operating system's, and the write transaction opens late.

SQLite has one writer at a time. So that a slow command holds up only its own instance, an event reads and
runs outside any transaction, under its instance's lock, and writes only at its commit. The write
transaction opens earlier only for `ctx.connection`, a nested runtime call or `runtime.transaction()`.
"""

import os
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, cast

from msgspec import Raw
from sqlalchemy import Connection, Engine, event
from sqlalchemy.engine import ExceptionContext

from statedeck.errors import DatabaseUnavailableError, InvalidArgumentError
from statedeck.store import migrations
from statedeck.store.base import DEFAULT_LOCK_SECONDS
from statedeck.store.blocks import block
from statedeck.store.group_commit import GroupCommit
from statedeck.store.lent_connection import LentConnection
from statedeck.store.locks import ProcessLocks, locks_for
from statedeck.store.rows import SELECT_TO_LOCK, Row
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import SqlTransaction
from statedeck.store.sqlite_connections import (
    BareConnections,
    leave_transaction,
    retry_while_busy,
    short_busy_waits,
)
from statedeck.store.transaction import Transaction, busy
from statedeck.store.types import Locked

# The holder of the write transaction gives way after this: whoever has the instance is waiting to commit.
_WRITER_PATIENCE_SECONDS = 0.25
# Whoever asks whether a lease is vouched for holds its lock for a moment.
_LONGEST_GLANCE_SECONDS = 1.0
_SELECT_ONE = f"{SELECT_TO_LOCK} WHERE uuid = ?"


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.dbapi_connection)


def _note_failure(context: ExceptionContext) -> None:
    if isinstance(context.connection, LentConnection):
        context.connection.statement_failed = True


class SqliteStore(SqlStore):
    locks: ProcessLocks  # Set at first use, when the real path is known.
    has_one_writer = True

    def __init__(self, engine: Engine, owns_engine: bool) -> None:
        super().__init__(engine, owns_engine)
        self._connections = BareConnections(engine)
        self.commits = GroupCommit(self._connections, self.errors)
        # SQLite carries on after a failed statement. Noting it gives an event PostgreSQL's outcome.
        if not event.contains(engine, "handle_error", _note_failure):
            event.listen(engine, "handle_error", _note_failure)

    def _prepare(self) -> Hashable:
        with self.engine.connect() as connection:
            driver = _driver(connection)
            file: str = driver.execute("PRAGMA database_list").fetchall()[0][2]
            if not file:
                raise DatabaseUnavailableError("This SQLite database has no file. Use MemoryStore() instead.")
            if getattr(driver, "autocommit", None) is True:  # The driver would ignore our commit().
                raise InvalidArgumentError(
                    "Statedeck cannot commit on an engine whose driver has autocommit=True. "
                    'Pass isolation_level="AUTOCOMMIT" to create_engine instead, or give Statedeck the URL.'
                )
            path = os.path.realpath(file)
            try:
                self.locks = locks_for(path, user=self)
            except OSError as error:
                raise DatabaseUnavailableError(f"Cannot open {error.filename}: {error.strerror}.") from error
            leave_transaction(driver)
            retry_while_busy(driver, "PRAGMA journal_mode=WAL", DEFAULT_LOCK_SECONDS)
            is_current = migrations.stored_revision(connection) == migrations.HEAD
        if not is_current:
            with self.engine.connect() as connection:
                _begin_writing(connection, DEFAULT_LOCK_SECONDS)
                migrations.upgrade(connection)
                connection.commit()
        return path

    def _read_committed(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        connection = self._connections.take()
        try:
            return retry_while_busy(connection, sql, DEFAULT_LOCK_SECONDS, values)
        finally:
            self._connections.give_back(connection)

    def begin(self, lock_seconds: float) -> Transaction:
        return SqliteTransaction(self, lock_seconds)

    def vouching(self, execution_uuid: str) -> AbstractContextManager[bool]:
        return self._lease_lock(execution_uuid, _LONGEST_GLANCE_SECONDS)

    def is_vouched_for(self, execution_uuid: str) -> bool:
        with self._lease_lock(execution_uuid, 0) as was_free:
            return not was_free

    @block
    def _lease_lock(self, execution_uuid: str, seconds: float) -> Iterator[bool]:
        self.identity()
        name = f"Lease {execution_uuid}"
        is_held = self.locks.acquire(name, seconds)
        try:
            yield is_held
        finally:
            if is_held:
                self.locks.release(name)

    def close(self) -> None:
        self._connections.close()
        super().close()

    def before_fork(self) -> None:
        # A child that inherits an open connection, an application's too, believes that it holds file locks
        # which it does not. The parent could then delete the log that the child is writing to.
        self._connections.close()
        if self._identity is not None:  # Else it may be a database in memory, which this would empty.
            self.engine.dispose()

    def after_fork_in_child(self) -> None:
        super().after_fork_in_child()
        self._connections = BareConnections(self.engine)
        self.commits = GroupCommit(self._connections, self.errors)


def _begin_writing(connection: Connection, seconds: float) -> None:
    """Opens a real write transaction, whatever the engine's own settings would do.

    Left to itself, the driver begins only before a write, and a first savepoint would commit on release.
    """
    connection.begin()
    driver = _driver(connection)
    leave_transaction(driver)
    with short_busy_waits(driver):
        retry_while_busy(driver, "BEGIN IMMEDIATE", seconds)


class SqliteTransaction(SqlTransaction):
    def __init__(self, store: SqliteStore, lock_seconds: float) -> None:
        super().__init__(store.errors, store.rules, lock_seconds)
        self._store = store
        store.identity()
        self._locks = store.locks
        self._held: set[str] = set()

    def _connect(self) -> LentConnection:
        connection = LentConnection(self._store.engine)
        try:
            _begin_writing(connection, self.lock_seconds)
            _driver(connection).execute("SAVEPOINT statedeck_0")
        except BaseException:
            connection.close()
            raise
        return connection

    def _run(self, connection: LentConnection, sql: str, values: Row | list[Row]) -> sqlite3.Cursor:
        driver = _driver(connection)
        return driver.executemany(sql, values) if isinstance(values, list) else driver.execute(sql, values)

    def _is_open(self, connection: LentConnection) -> bool:
        return _driver(connection).in_transaction

    def _mark(self) -> None:
        """The mark is the savepoint made on connecting, since it has to be the outermost."""

    def _is_marked(self) -> bool:
        try:
            _driver(self._open()).execute("RELEASE statedeck_0")
        except sqlite3.OperationalError:
            return False
        return True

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
            rows = self._store.read(_SELECT_ONE, uuid)
            return self._note_locked(rows[0]) if rows else None
        if wait:
            raise busy(f"Instance {uuid}", self._patience, uuid)
        return None

    def lock_free_instances(self, uuids: Sequence[str]) -> list[Locked]:
        free = [uuid for uuid in uuids if self._acquire(uuid, 0)]
        rows = self._store.read(f"{SELECT_TO_LOCK} WHERE uuid IN ({', '.join('?' * len(free))})", *free)
        return [self._note_locked(row, Raw) for row in rows]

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
