"""What transactions on SQLite and PostgreSQL share: late writes, savepoints and the lent connection."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NoReturn

from sqlalchemy import Connection, RootTransaction

from statedeck.errors import WorkflowError
from statedeck.store.driver_errors import DriverErrors
from statedeck.store.rows import UPDATE_INSTANCE, Batch, Row, insert_statement
from statedeck.store.transaction import Transaction, stale_write
from statedeck.store.types import Write

log = logging.getLogger("statedeck")


class LentConnection(Connection):
    """A connection that application code may use but not commit, since that would split an event in two."""

    statement_failed = False

    def commit(self) -> NoReturn:
        raise WorkflowError(
            "Statedeck commits this connection when the transaction ends. Remove the commit()."
        )


class SqlTransaction(Transaction):
    """Writes wait in a batch until the commit, or until something could notice that they are missing."""

    def __init__(self, errors: DriverErrors, lock_seconds: float) -> None:
        super().__init__(lock_seconds)
        self._errors = errors
        self._pending = Batch()
        self._connection: LentConnection | None = None
        self._root: RootTransaction | None = None
        self._lent = False
        # How many savepoints the caller has entered, and how many of them the database has been told of.
        self._savepoints = 0
        self._savepoints_sent = 0

    @abstractmethod
    def _connect(self) -> LentConnection:
        """A connection on which a transaction has begun."""

    @abstractmethod
    def _is_aborted(self, connection: LentConnection) -> bool: ...

    def _for_driver(self, sql: str) -> str:
        return sql

    @property
    def started(self) -> bool:
        """Whether reads must go through this transaction."""
        return self._connection is not None or bool(self._pending)

    def _open(self) -> LentConnection:
        if self._connection is None:
            self.require_open()
            with self._errors:
                self._connection = self._connect()
            self._root = self._connection.get_transaction()
        return self._connection

    def _execute(self, sql: str, values: Row | list[Row] = ()) -> Any:
        connection = self._open()
        with self._errors:
            return connection.exec_driver_sql(self._for_driver(sql), values)

    def query(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        self.check_usable()
        if self._pending:
            self._flush()
        rows: Sequence[Sequence[Any]] = self._execute(sql, values).fetchall()
        return rows

    def write(self, *records: Write) -> None:
        self.require_open()
        self._pending.add(records)

    def connection(self) -> Connection:
        self.require_open()
        self._flush()
        self._lent = True
        return self._open()

    def check_usable(self) -> None:
        connection = self._connection
        if connection is None or self._root is None:
            return
        if not self._root.is_active or connection.invalidated:
            raise WorkflowError("The transaction was rolled back or lost its connection; nothing was saved.")
        if self._lent and self._is_aborted(connection):
            raise WorkflowError(
                "An SQL statement failed on this transaction and its error was swallowed; nothing was saved. "
                "Let the error through, or run the statement inside connection.begin_nested()."
            )

    def _flush(self) -> None:
        """Tells the database of the savepoints entered so far, then of the writes."""
        self.check_usable()
        self._open()
        while self._savepoints_sent < self._savepoints:
            self._execute(f"SAVEPOINT statedeck_{self._savepoints_sent + 1}")
            self._savepoints_sent += 1
        if self._pending:
            batch, self._pending = self._pending, Batch()
            self._send(batch)

    def _send(self, batch: Batch) -> None:
        for into, rows in batch.inserts.items():
            self._execute(insert_statement(into, len(rows[0])), rows)
        if batch.updates and self._execute(UPDATE_INSTANCE, batch.updates).rowcount != len(batch.updates):
            raise stale_write()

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
        self._pending = Batch()
        self._savepoints -= 1
        if self._savepoints_sent <= self._savepoints or self._connection is None:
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
        self._flush()
        assert self._root is not None
        with self._errors:
            self._root.commit()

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
        connection.close()

    @staticmethod
    def _discard(connection: Connection, error: Exception) -> None:
        log.warning("A rollback failed, so its connection is discarded: %s", error)
        if not connection.closed:
            connection.invalidate()
