"""What transactions on SQLite and PostgreSQL share: late writes, savepoints and checks on a borrower."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from msgspec import Raw
from sqlalchemy import Connection

from statedeck.data import decode
from statedeck.errors import WorkflowError
from statedeck.records import Instance
from statedeck.store import forking
from statedeck.store.driver_errors import DriverErrors
from statedeck.store.lent_connection import LentConnection, error_swallowed, transaction_lost
from statedeck.store.postgres_budget import Purpose
from statedeck.store.rows import SELECT_ONE, ContextReader, Read, Row, to_read
from statedeck.store.transaction import Callback, Transaction
from statedeck.store.types import InstanceUpdate, Locked, Write
from statedeck.store.write_set import WriteSet

log = logging.getLogger("statedeck")


class SqlTransaction(Transaction):
    """Writes wait in a batch until the commit, or until something could notice that they are missing."""

    # Which of the process's connections it may use, where there are only so many.
    purpose: Purpose = "commands"

    def __init__(self, errors: DriverErrors, lock_seconds: float) -> None:
        super().__init__(lock_seconds)
        self._errors = errors
        self._process = forking.process_id
        self._locked: dict[str, Read] = {}
        # Those whose rows are known to be still as they were read.
        self._unwritten: dict[str, Read] = {}
        # Those that were locked with no configuration and have been given none, so nothing indexes them.
        self._flat: set[str] = set()
        self._pending = WriteSet()
        self._connection: LentConnection | None = None
        self._lent = False
        # How many savepoints the caller has entered, and how many of them the database has been told of.
        self._savepoints = 0
        self._savepoints_sent = 0

    @abstractmethod
    def try_lock_name(self, name: str) -> bool:
        """As `lock_name`, but gives False at once if another holds it."""

    @abstractmethod
    def _connect(self) -> LentConnection:
        """A connection on which a transaction has begun."""

    def _disconnect(self, connection: Connection) -> None:
        connection.close()

    @abstractmethod
    def _run(self, connection: LentConnection, sql: str, values: Row | list[Row]) -> Any:
        """Runs a statement on the driver, once or for each row of a list, and returns the cursor."""

    @abstractmethod
    def _is_open(self, connection: LentConnection) -> bool:
        """Whether the driver is in a transaction, aborted or not."""

    def _is_aborted(self, connection: LentConnection) -> bool:
        return connection.statement_failed

    @abstractmethod
    def _mark(self) -> None:
        """Called before the connection is first lent, for `_is_marked` to recognize the transaction."""

    @abstractmethod
    def _is_marked(self) -> bool:
        """False if a borrower ended the transaction behind SQLAlchemy's back, and another began."""

    @property
    def started(self) -> bool:
        """Whether reads must go through this transaction."""
        return self._connection is not None or bool(self._pending)

    @property
    def _is_inherited(self) -> bool:
        """True in a forked child that has carried on in its parent's call, which is the parent's to end."""
        return self._process != forking.process_id

    def _refuse_if_inherited(self) -> None:
        if self._is_inherited:
            raise WorkflowError("This process was forked inside a transaction that is its parent's.")

    def commit(self) -> None:
        self._refuse_if_inherited()
        super().commit()

    def end(self) -> list[Callback]:
        if not self._is_inherited:
            return super().end()
        self.ended = True
        forking.never_close(self)
        return []

    def _open(self) -> LentConnection:
        if self._connection is None:
            self.require_open()
            self._refuse_if_inherited()
            with self._errors:
                self._connection = self._connect()
        return self._connection

    def _execute(self, sql: str, values: Row | list[Row] = ()) -> Any:
        connection = self._open()
        try:
            with self._errors:
                return self._run(connection, sql, values)
        except BaseException:
            connection.statement_failed = True
            raise

    def query(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        self.check_usable()
        if self._pending:
            self._flush()
        cursor = self._execute(sql, values)
        with self._errors:
            rows: Sequence[Sequence[Any]] = cursor.fetchall()
        return rows

    def write(self, *records: Write) -> None:
        self.require_open()
        if self._pending and any(map(self._is_rewrite, records)):
            self._flush()  # A batch groups updates by their columns, which could reorder these two.
        for record in records:
            if type(record) is InstanceUpdate:
                self._know_what_indexes(record.instance)
        self._pending.add(records, self._unwritten)

    def _know_what_indexes(self, instance: Instance) -> None:
        """The rows that index a configuration are changed by their difference, which needs the stored one."""
        if instance.configuration is not None:
            self._flat.discard(instance.uuid)
        if instance.uuid not in self._unwritten and instance.uuid not in self._flat:
            for row in self._read(SELECT_ONE, (instance.uuid,)):
                self._unwritten[instance.uuid] = to_read(row, Raw)

    def _read(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        """As `query`, where the store need not begin the transaction for it."""
        return self.query(sql, values)

    def _is_rewrite(self, record: Write) -> bool:
        if type(record) is not InstanceUpdate:
            return False
        return record.instance.uuid in self._locked and record.instance.uuid not in self._unwritten

    def _note_locked(self, row: Sequence[Any], read_context: ContextReader = decode) -> Locked:
        is_first = row[0] not in self._locked
        read = self._locked[row[0]] = self._unwritten[row[0]] = to_read(row, read_context)
        if is_first and read.locked.instance.configuration is None:
            self._flat.add(row[0])
        return read.locked

    def connection(self) -> Connection:
        self.require_open()
        self._flush()
        connection = self._open()
        if not self._lent:
            self._mark()
            connection.lend()
            self._lent = True
        return connection

    def check_usable(self) -> None:
        if (connection := self._connection) is None:
            return
        self._refuse_if_inherited()
        if not connection.in_transaction() or connection.invalidated:
            raise transaction_lost()
        if self._lent and not self._is_open(connection):
            raise _ended_by_borrower()
        if self._is_aborted(connection):
            raise error_swallowed()

    def _flush(self, is_last: bool = False) -> None:
        """Tells the database of the savepoints entered so far, then of the writes."""
        self.check_usable()
        connection = self._open()
        while self._savepoints_sent < self._savepoints:
            self._execute(f"SAVEPOINT statedeck_{self._savepoints_sent + 1}")
            self._savepoints_sent += 1
        if self._pending:
            batch, self._pending = self._pending, WriteSet()
            try:
                self._send(batch, is_last)
            except BaseException:
                connection.statement_failed = True  # Half a batch must not commit, whoever catches this.
                raise

    def _send(self, batch: WriteSet, is_last: bool) -> None:
        """With `is_last`, nothing is left to check before the commit, so a store may commit here."""
        batch.send(self._execute)

    def _push_savepoint(self, eager: bool) -> None:
        if self._pending:  # So that whatever is pending always belongs to the innermost savepoint.
            self._flush()
        self._savepoints += 1
        try:
            # Whoever already has the connection can write on it without asking again.
            if eager or self._lent:
                self._flush()
        except BaseException:
            self._savepoints -= 1
            raise

    def _release_savepoint(self) -> None:
        if self._savepoints_sent == self._savepoints:
            self._flush()
            self._execute(f"RELEASE SAVEPOINT statedeck_{self._savepoints}")
            self._savepoints_sent -= 1
        self._savepoints -= 1

    def _roll_back_savepoint(self) -> None:
        self._unwritten.clear()  # What was read in it may have been written in it.
        self._pending = WriteSet()
        self._savepoints -= 1
        if self._savepoints_sent <= self._savepoints or self._connection is None or self._is_inherited:
            return
        self._savepoints_sent -= 1
        try:
            self._execute(f"ROLLBACK TO SAVEPOINT statedeck_{self._savepoints + 1}")
            self._execute(f"RELEASE SAVEPOINT statedeck_{self._savepoints + 1}")
            self._connection.statement_failed = False
        except Exception as error:
            self._discard(self._connection, error)

    def _commit(self) -> None:
        if not self.started:
            return
        self.purpose = "brief"
        self._flush(is_last=not self._lent)
        if self._lent and not self._is_marked():
            raise _ended_by_borrower()
        with self._errors:
            self._open().commit_as_owner()

    def _close(self, committed: bool) -> None:
        if (connection := self._connection) is None:
            return
        try:
            # Through the driver too: after a failed COMMIT, SQLAlchemy believes that nothing is open.
            if not committed and not connection.closed and not connection.invalidated:
                connection.rollback()
                connection.connection.rollback()
        except Exception as error:
            self._discard(connection, error)
        finally:
            self._disconnect(connection)

    @staticmethod
    def _discard(connection: Connection, error: Exception) -> None:
        log.warning("A rollback failed, so its connection is discarded: %s", error)
        if not connection.closed:
            connection.invalidate()


def _ended_by_borrower() -> WorkflowError:
    return WorkflowError(
        "The transaction was rolled back or committed while its connection was lent, so this call was not "
        "saved. Leave both to Statedeck, and use connection.begin_nested() to undo part of the work."
    )
