"""SQLite: an instance's lock is the operating system's, and the write transaction opens late.

SQLite has one writer at a time. So that a slow command holds up only its own instance, an event reads and
runs outside any transaction, under its instance's lock, and writes only at its commit. The write
transaction opens earlier only for `ctx.connection`, a nested runtime call or `runtime.transaction()`.
"""

import os
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, cast

from msgspec import Raw
from sqlalchemy import Connection, Engine, QueuePool, event
from sqlalchemy.engine import ExceptionContext

from statedeck.errors import DatabaseUnavailableError, InvalidArgumentError
from statedeck.store import migrations
from statedeck.store.base import DEFAULT_LOCK_SECONDS
from statedeck.store.blocks import block
from statedeck.store.forking import ForkGate, never_close, refuse_if_inherited
from statedeck.store.group_commit import GroupCommit
from statedeck.store.lent_connection import LentConnection
from statedeck.store.locks import ProcessLocks, locks_for
from statedeck.store.notifications import Notifier
from statedeck.store.rows import SELECT_ONE, SELECT_TO_LOCK, Row
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import SqlTransaction
from statedeck.store.sqlite_connections import (
    SETTINGS,
    BareConnections,
    configured,
    leave_transaction,
    retry_while_busy,
    short_busy_waits,
)
from statedeck.store.sqlite_notifications import FileChannel
from statedeck.store.transaction import Transaction, busy
from statedeck.store.types import Locked

# The holder of the write transaction gives way after this: whoever has the instance is waiting to commit.
_WRITER_PATIENCE_SECONDS = 0.25
# Whoever asks whether a lease is being renewed holds its lock for a moment.
_LONGEST_GLANCE_SECONDS = 1.0


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.dbapi_connection)


def _note_failure(context: ExceptionContext) -> None:
    if isinstance(context.connection, LentConnection):
        context.connection.statement_failed = True


class SqliteStore(SqlStore):
    # Set at first use, when the real path is known.
    locks: ProcessLocks
    commits: GroupCommit
    has_one_writer = True

    def __init__(self, engine: Engine, owns_engine: bool) -> None:
        super().__init__(engine, owns_engine)
        self.gate = ForkGate()
        self.notifier = Notifier(FileChannel(self))
        self._connections = BareConnections(engine, self.gate)
        # SQLite carries on after a failed statement. Noting it gives an event PostgreSQL's outcome.
        if not event.contains(engine, "handle_error", _note_failure):
            event.listen(engine, "handle_error", _note_failure)

    @block
    def _connected(self) -> Iterator[Connection]:
        ticket = self.gate.enter()
        try:
            with self.engine.connect() as connection:
                yield connection
        finally:
            self.gate.leave(ticket)

    def _prepare(self) -> Hashable:
        refuse_if_inherited(self.engine.url.database or "")  # Even to connect could hang.
        with self._connected() as connection:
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
            refuse_if_inherited(path)  # A URL need not show the path.
            try:
                self.locks = locks_for(path, user=self)
            except OSError as error:
                raise DatabaseUnavailableError(f"Cannot open {error.filename}: {error.strerror}.") from error
            leave_transaction(driver)
            retry_while_busy(driver, "PRAGMA journal_mode=WAL", DEFAULT_LOCK_SECONDS)
            is_current = migrations.stored_revision(connection) == migrations.HEAD
        if not is_current:
            with self._connected() as connection, _writing(connection, DEFAULT_LOCK_SECONDS):
                migrations.upgrade(connection, only_if_new=not self.may_upgrade)
                connection.commit()
        self.commits = GroupCommit(self._connections, self.errors, path)
        return path

    def checkpoint_if_due(self) -> None:
        self._connections.checkpoint_if_due(str(self.identity()))

    def _read_committed(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        connection = self._connections.take()
        try:
            return retry_while_busy(connection, sql, DEFAULT_LOCK_SECONDS, values)
        finally:
            self._connections.give_back(connection)

    def begin(self, lock_seconds: float) -> Transaction:
        return SqliteTransaction(self, lock_seconds)

    def renewing(self, lease_token: str) -> AbstractContextManager[bool]:
        return self._lease_lock(lease_token, _LONGEST_GLANCE_SECONDS)

    def is_being_renewed(self, lease_token: str) -> bool:
        with self._lease_lock(lease_token, 0) as was_free:
            return not was_free

    @block
    def _lease_lock(self, lease_token: str, seconds: float) -> Iterator[bool]:
        self.identity()
        name = f"Lease {lease_token}"
        is_held = self.locks.acquire(name, seconds)
        try:
            yield is_held
        finally:
            if is_held:
                self.locks.release(name)

    def close(self) -> None:
        self._connections.close()
        super().close()

    def before_fork(self, deadline: float) -> None:
        if not self.gate.close(deadline):
            return
        self._connections.close()
        pool = self.engine.pool
        # The application's idle connections too, unless they may be to a database in memory. Any that it is
        # using would go back to the old pool, and stay open there.
        is_idle_file = pool.checkedout() == 0 if isinstance(pool, QueuePool) else self.is_prepared
        if is_idle_file:
            self.engine.dispose()

    def after_fork_in_parent(self) -> None:
        self.gate.open()

    def after_fork_in_child(self) -> None:
        super().after_fork_in_child()
        never_close(self._connections)
        self.gate = ForkGate()
        self._connections = BareConnections(self.engine, self.gate)
        self._identity = None  # So that the first call looks at what was inherited.


@contextmanager
def _writing(connection: Connection, seconds: float) -> Iterator[None]:
    """Opens a real write transaction, whatever the engine's own settings would do. The block commits it.

    Left to itself, the driver begins only before a write, and a first savepoint would commit on release.
    """
    connection.begin()
    driver = _driver(connection)
    leave_transaction(driver)
    with configured(driver, SETTINGS):
        with short_busy_waits(driver):
            retry_while_busy(driver, "BEGIN IMMEDIATE", seconds)
        try:
            yield
        except BaseException:
            connection.rollback()  # Some settings cannot be put back inside a transaction.
            raise


class SqliteTransaction(SqlTransaction):
    def __init__(self, store: SqliteStore, lock_seconds: float) -> None:
        super().__init__(store.errors, lock_seconds)
        self._store = store
        store.identity()
        self._locks = store.locks
        self._held: set[str] = set()
        # Gives the connection back as it was. It is None until the write transaction opens.
        self._undoing: ExitStack | None = None

    def _connect(self) -> LentConnection:
        with ExitStack() as undoing:
            undoing.callback(self._store.gate.leave, self._store.gate.enter())
            undoing.enter_context(connection := LentConnection(self._store.engine))
            undoing.enter_context(_writing(connection, self.lock_seconds))
            _driver(connection).execute("SAVEPOINT statedeck_0")
            self._undoing = undoing.pop_all()
        return connection

    def _disconnect(self, connection: Connection) -> None:
        assert self._undoing is not None
        self._undoing.close()

    def _run(self, connection: LentConnection, sql: str, values: Row | list[Row]) -> sqlite3.Cursor:
        driver = _driver(connection)
        return driver.executemany(sql, values) if isinstance(values, list) else driver.execute(sql, values)

    def _read(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        return self._store.read(sql, *values)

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
            rows = self._store.read(SELECT_ONE, uuid)
            return self._note_locked(rows[0]) if rows else None
        if wait:
            raise busy(f"Instance {uuid}", self._patience, uuid)
        return None

    def lock_free_instances(self, uuids: Sequence[str]) -> list[Locked]:
        free = [uuid for uuid in uuids if self._acquire(uuid, 0)]
        rows = self._store.read(f"{SELECT_TO_LOCK} WHERE uuid IN ({', '.join('?' * len(free))})", *free)
        return [self._note_locked(row, Raw) for row in rows]

    def try_lock_name(self, name: str) -> bool:
        return self._acquire(name, 0)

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
        if committed and self._undoing is not None:
            self._store.checkpoint_if_due()
