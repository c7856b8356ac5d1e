"""Runs the runtime's calls inside a transaction that the application began, and that it ends.

Each call is one of the application's own savepoints, and has written everything by the time it returns. One
`_Joined` lasts as long as that transaction, over any number of `joining` blocks, and holds the locks and the
callbacks until it ends.
"""

import _thread
import os
import re
import weakref
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import cast

from sqlalchemy import Connection, event

from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.store import migrations
from statedeck.store.base import Store, run_callbacks
from statedeck.store.blocks import block
from statedeck.store.driver_errors import DriverErrors
from statedeck.store.host_transaction import HostTransaction, Savepoint, watcher_of
from statedeck.store.lent_connection import LentConnection, error_swallowed, transaction_lost
from statedeck.store.locks import ProcessLocks
from statedeck.store.postgres import PostgresStore, PostgresTransaction
from statedeck.store.postgres_statements import driver_of
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import SqlTransaction
from statedeck.store.sqlite import SqliteStore, SqliteTransaction
from statedeck.store.sqlite_connections import NO_CHECKPOINTS, configured, retry_while_busy, short_busy_waits
from statedeck.store.write_set import WriteSet

# Read from the statements, since SQLAlchemy's own event does not name a new savepoint.
_SAVEPOINT_STATEMENT = re.compile(
    r"\s*(SAVEPOINT|RELEASE|ROLLBACK)(?:\s+(?:TRANSACTION|WORK|TO|SAVEPOINT))*\s+\"?(\w+)", re.IGNORECASE
)


@block
def joining(store: Store, host: object, lock_seconds: float) -> Iterator[None]:
    if not isinstance(store, SqliteStore | PostgresStore):
        raise InvalidArgumentError("joining needs a runtime on SQLite or PostgreSQL.")
    theirs = HostTransaction(host)
    joined = cast(_Joined | None, watcher_of(theirs.connection))
    with DriverErrors(theirs.connection.engine):
        if isinstance(store, SqliteStore):
            _check_sqlite(store, theirs.connection)
        else:
            _check_postgres(store, theirs.connection)
        current = store.current_transaction()
        if current is not None and current is not joined and not getattr(current, "is_over", False):
            raise WorkflowError(
                "Another transaction on this database is open here, and the two could wait for each other. "
                "In a command or in runtime.transaction(), use the connection that it gives."
            )
        if joined is None:
            joined = (
                _JoinedSqlite(store, lock_seconds)
                if isinstance(store, SqliteStore)
                else _JoinedPostgres(store, lock_seconds)
            )
            joined.attach(store, theirs)
    with joined.entered(theirs), store.using(joined):
        yield


def _check_sqlite(store: SqliteStore, connection: Connection) -> None:
    if connection.dialect.driver != "pysqlite":
        raise _another_database()
    driver = driver_of(connection)
    if getattr(driver, "autocommit", None) is True or not (
        driver.in_transaction or driver.isolation_level is not None
    ):
        raise _autocommits()
    file = os.path.realpath(driver.execute("PRAGMA database_list").fetchall()[0][2])
    if not store.is_prepared and driver.in_transaction:
        # Creating the tables takes another connection, which would wait for this one.
        is_ours = file == os.path.realpath(store.engine.url.database or "")
        if is_ours and migrations.stored_revision(connection) != migrations.HEAD:
            raise WorkflowError(
                "Statedeck cannot create its tables while your transaction is open. "
                "Call runtime.initialize() when the application starts."
            )
    if file != store.identity():
        raise _another_database()


def _check_postgres(store: PostgresStore, connection: Connection) -> None:
    if connection.dialect.driver not in ("psycopg", "psycopg2"):
        raise _another_database()
    if driver_of(connection).autocommit:
        raise _autocommits()
    if not store.is_reached_by(connection):
        raise _another_database()
    level = connection.exec_driver_sql("SHOW transaction_isolation").scalar_one()
    if level != "read committed":
        raise InvalidArgumentError(
            f"This transaction is {level.upper()}, so after waiting for a lock it would not see what the "
            "holder committed. Join one that is READ COMMITTED."
        )


def _another_database() -> InvalidArgumentError:
    return InvalidArgumentError(
        "This connection is not to the runtime's database, through a driver that Statedeck knows, so the two "
        "cannot commit together. Give Runtime the same engine or URL."
    )


def _autocommits() -> InvalidArgumentError:
    return InvalidArgumentError("This connection is set to AUTOCOMMIT, so it has no transaction to join.")


class _Joined(SqlTransaction):
    is_over = False

    def attach(self, store: SqlStore, host: HostTransaction) -> None:
        self._owner, self._host = store, host
        self._errors = DriverErrors(host.connection.engine)
        # Of a lent connection, the shared code needs only this flag.
        self._connection = cast(LentConnection, host.connection)
        self._connection.statement_failed = False
        self._blocks = 0
        self._calls: list[Savepoint] = []
        # For each savepoint made since joining, how many callbacks there were before it.
        self._callbacks_before: dict[str, int] = {}
        self._was_lost = False
        self._begin(host.connection)
        event.listen(host.connection, "before_cursor_execute", self._notice)
        host.watch(self)

    @abstractmethod
    def _begin(self, connection: Connection) -> None:
        """Leaves the driver in a transaction that may write."""

    @block
    def entered(self, host: HostTransaction) -> Iterator[None]:
        outer, self._host = self._host, host
        self._blocks += 1
        try:
            yield
        finally:
            self._blocks -= 1
            self.ended = self.is_over and not self._blocks
            if self._blocks:
                self._host = outer

    def _notice(self, _connection: object, _cursor: object, sql: str, *_rest: object) -> None:
        self._was_lost |= not self._is_open(self._open())
        if found := _SAVEPOINT_STATEMENT.match(sql):
            verb, name = found[1].upper(), found[2].lower()
            if verb == "SAVEPOINT":
                self._callbacks_before[name] = len(self._after_commit)
            elif verb == "ROLLBACK":
                del self._after_commit[self._callbacks_before.get(name, 0) :]
            elif name not in self._callbacks_before:
                self._before_release_of_earlier_savepoint(name)

    def _before_release_of_earlier_savepoint(self, name: str) -> None:
        """Only on SQLite can that end the transaction."""

    def commit_for_host(self) -> None:
        if self._calls:
            raise WorkflowError(
                "A handler cannot commit, which would save half an event. Remove the commit()."
            )
        connection = self._open()
        # The COMMIT of such a transaction saves nothing of ours, and may not say so.
        self._was_lost |= (
            connection.invalidated or not self._is_open(connection) or self._is_aborted(connection)
        )
        if not self._was_lost:
            connection.exec_driver_sql("COMMIT")

    def after_host(self, committed: bool) -> None:
        connection = self._host.connection
        event.remove(connection, "before_cursor_execute", self._notice)
        committed &= not self._was_lost
        if not committed and not connection.closed and not connection.invalidated:
            with suppress(Exception):
                connection.connection.rollback()
        self._committed, self._connection, self._pending = committed, None, WriteSet()
        callbacks = self.end()
        # A block that is still open must refuse further calls, which would otherwise commit by themselves.
        self.is_over, self.ended = True, not self._blocks

        def run() -> None:
            with self._owner.using(None):
                run_callbacks(callbacks)

        self._host.when_settled(run)

    @property
    def started(self) -> bool:
        return not self.is_over

    def require_open(self) -> None:
        if self.is_over:
            raise WorkflowError(
                "The transaction that this block joined has ended. Open another joining block for the next."
            )

    def connection(self) -> Connection:
        self._flush()
        return self._open()

    def check_usable(self) -> None:
        self.require_open()
        super().check_usable()
        if self._was_lost or not self._is_open(self._open()):
            self._was_lost = True
            raise transaction_lost()
        if self._calls and not self._calls[-1].is_active:  # A session's flush failed, and rolled it back.
            raise error_swallowed()

    def _push_savepoint(self, eager: bool) -> None:
        self._flush()
        self._calls.append(self._host.savepoint())

    def _release_savepoint(self) -> None:
        self._flush()
        self._calls[-1].commit()
        self._calls.pop()

    def _roll_back_savepoint(self) -> None:
        self._unwritten.clear()
        self._pending = WriteSet()
        savepoint = self._calls.pop()
        if (connection := self._connection) is None:
            return
        try:
            savepoint.rollback()
            connection.statement_failed = False
        except Exception as error:
            self._discard(connection, error)


class _JoinedPostgres(_Joined, PostgresTransaction):
    def _begin(self, connection: Connection) -> None:
        self._by_hand = self._must_begin = False  # The driver began for the checks.


class _JoinedSqlite(_Joined, SqliteTransaction):
    def _begin(self, connection: Connection) -> None:
        driver = driver_of(connection)
        if driver.in_transaction:
            # Takes the write lock, and fails if what the application has read is already out of date.
            driver.execute("DELETE FROM statedeck_workers WHERE 0")
        else:
            with short_busy_waits(driver):
                retry_while_busy(driver, "BEGIN IMMEDIATE", self.lock_seconds)
        self._undoing = ExitStack()
        self._undoing.enter_context(configured(driver, NO_CHECKPOINTS))
        self._if_abandoned = weakref.finalize(self, _release_abandoned, self._locks, self._held)
        self._if_abandoned.atexit = False

    def _before_release_of_earlier_savepoint(self, name: str) -> None:
        """Left to itself the driver sends no BEGIN before a savepoint, whose release would then commit.

        Of two with one name, SQLite releases the later. The earlier then ends with the transaction.
        """
        driver_of(self._open()).execute(f'SAVEPOINT "{name}"')

    def _close(self, committed: bool) -> None:
        self._if_abandoned.detach()
        self._disconnect(self._host.connection)
        super()._close(committed)


def _release_abandoned(locks: ProcessLocks, names: set[str]) -> None:
    """On a thread of its own, since the collector may have interrupted this one inside `locks`."""
    for name in names:
        _thread.start_new_thread(locks.release, (name,))
