"""PostgreSQL: an instance's lock is its row's, and a step is written in one statement.

On the store's own engine the store begins transactions itself, where the driver would. BEGIN then
travels with the lock and COMMIT with the write, so an event takes two round trips, and a lone read or write
takes one. An application's engine is used the plain way, since its hooks may rely on that.
"""

import select
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Raw
from sqlalchemy import Connection, Engine, event, exc

from statedeck.errors import WorkflowError, WorkflowInstanceBusyError
from statedeck.store import migrations
from statedeck.store.driver_errors import is_deadlock, postgres_state
from statedeck.store.lent_connection import LentConnection, transaction_lost
from statedeck.store.locks import lock_number
from statedeck.store.postgres_statements import (
    BEGIN,
    COMMIT,
    STALE_UPDATE,
    as_one_statement,
    driver_of,
    in_bulk,
    run_on_cursor,
)
from statedeck.store.rows import SELECT_TO_LOCK, Batch, Row
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import SqlTransaction
from statedeck.store.transaction import Transaction, busy, stale_write
from statedeck.store.types import Locked

if TYPE_CHECKING:
    from statedeck.store.postgres_pipeline import Pipeline

_IN_TRANSACTION, _IN_FAILED_TRANSACTION = 2, 3  # libpq's PQTRANS_INTRANS and PQTRANS_INERROR.
_LONGEST_WAIT_MS = 2**31 - 1
# "NO KEY" lets an application's rows refer to an instance while its event runs.
_LOCK = f"{SELECT_TO_LOCK} WHERE uuid = ? FOR NO KEY UPDATE"
_TRY_LOCK = f"{_LOCK} SKIP LOCKED"
_TRY_LOCK_MANY = f"{SELECT_TO_LOCK} WHERE uuid = ANY(?) FOR NO KEY UPDATE SKIP LOCKED"


class PostgresStore(SqlStore):
    def __init__(self, engine: Engine, owns_engine: bool) -> None:
        # Whoever waited for a lock must then see what its holder committed, whatever the engine's default.
        own_view = engine if owns_engine else engine.execution_options(isolation_level="READ COMMITTED")
        super().__init__(own_view, owns_engine)
        self.begins_by_hand = (
            owns_engine
            and engine.driver == "psycopg"
            and engine.dialect.loaded_dbapi.Pipeline.is_supported()
            and hasattr(select, "poll")
        )
        if self.begins_by_hand:
            event.listen(engine, "connect", _add_pipeline)
            event.listen(engine, "checkout", _replace_if_hung_up)

    def _connected(self) -> Connection:
        return self.engine.connect()

    def _prepare(self) -> Hashable:
        with self.engine.begin() as connection:
            if migrations.stored_revision(connection) != migrations.HEAD:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({lock_number('statedeck schema')})")
                migrations.upgrade(connection)
            return identity_of(connection)

    def _read_committed(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]]
        if self.begins_by_hand:
            pooled: Any = self.engine.raw_connection()
            try:
                rows = _pipeline_of(pooled).run([(sql, values)]).rows
            except BaseException:
                if pooled.driver_connection.closed:
                    pooled.invalidate()
                raise
            finally:
                pooled.close()
        else:
            # Committed rather than rolled back, which would make psycopg forget its prepared statements.
            with self.engine.begin() as connection:
                rows = run_on_cursor(connection, sql, values).fetchall()
        return rows

    def begin(self, lock_seconds: float) -> Transaction:
        return PostgresTransaction(self, lock_seconds)


def identity_of(connection: Connection) -> Hashable:
    names = connection.exec_driver_sql("SELECT current_database(), current_schema()").one()
    server = driver_of(connection).info
    # By address where the driver knows it, so that two names for one server count as one.
    return (getattr(server, "hostaddr", "") or server.host, server.port, *names)


def _add_pipeline(driver: Any, record: Any) -> None:
    from statedeck.store.postgres_pipeline import Pipeline  # Which spares SQLite's users loading psycopg.

    record.info["statedeck_pipeline"] = Pipeline(driver)


def _pipeline_of(pooled: Any) -> "Pipeline":
    pipeline: Pipeline = pooled.info["statedeck_pipeline"]
    return pipeline


def _replace_if_hung_up(driver: Any, record: Any, _proxy: object) -> None:
    if driver.closed or _pipeline_of(record).is_hung_up:
        raise exc.DisconnectionError("The server closed the connection.")


def _status(connection: Connection) -> int:
    status: int = driver_of(connection).info.transaction_status
    return status


def _refuse_once_ended(connection: Connection, *_statement: object) -> None:
    """A borrower's statement would now begin another transaction, without the locks of this one."""
    if _status(connection) not in (_IN_TRANSACTION, _IN_FAILED_TRANSACTION):
        raise transaction_lost()


class PostgresTransaction(SqlTransaction):
    def __init__(self, store: PostgresStore, lock_seconds: float) -> None:
        super().__init__(store.errors, store.rules, lock_seconds)
        self._engine = store.engine
        self._by_hand = store.begins_by_hand
        self._must_begin = store.begins_by_hand
        self._commits_with_next = False
        self._id: object = None

    @property
    def started(self) -> bool:
        # Where the driver begins, a read apart would cost a transaction of its own.
        return super().started or not self._by_hand

    def _connect(self) -> LentConnection:
        connection = LentConnection(self._engine)
        try:
            connection.begin()  # Which runs the hooks of an application's engine.
        except BaseException:
            connection.close()
            raise
        return connection

    def _run(self, connection: LentConnection, sql: str, values: Row | list[Row]) -> Any:
        if not self._by_hand:
            return run_on_cursor(connection, sql, values)
        statement, begins, commits = (sql, values), self._must_begin, self._commits_with_next
        self._must_begin = False
        run = _pipeline_of(connection.connection).run
        if begins == commits:  # With both, it is the transaction's only statement, and atomic by itself.
            return run([statement])
        return run([BEGIN, statement], wanted=1) if begins else run([statement, COMMIT])

    def _is_open(self, connection: LentConnection) -> bool:
        return _status(connection) in (_IN_TRANSACTION, _IN_FAILED_TRANSACTION)

    def _is_aborted(self, connection: LentConnection) -> bool:
        if self._by_hand and not self._lent:  # Every statement was our own, so a failure was noted.
            return connection.statement_failed
        # PostgreSQL answers the COMMIT of an aborted transaction by rolling back, without an error.
        return connection.statement_failed or _status(connection) == _IN_FAILED_TRANSACTION

    def _mark(self) -> None:
        self._id = self.query("SELECT txid_current()", ())
        event.listen(self._open(), "before_cursor_execute", _refuse_once_ended)

    def _is_marked(self) -> bool:
        return self._id == self.query("SELECT txid_current()", ())

    def lock_instance(self, uuid: str, wait: bool = True) -> Locked | None:
        self.require_open()
        # Trying first spares the usual, uncontended event the round trips that set a time limit.
        rows = self.query(_TRY_LOCK, (uuid,))
        if not rows and wait:
            rows = self._wait_for(_LOCK, (uuid,), f"Instance {uuid}", uuid)
        return self._note_locked(rows[0]) if rows else None

    def lock_free_instances(self, uuids: Sequence[str]) -> list[Locked]:
        self.require_open()
        return [self._note_locked(row, Raw) for row in self.query(_TRY_LOCK_MANY, (list(uuids),))]

    def lock_name(self, name: str) -> None:
        self.require_open()
        number = (lock_number(name),)
        if not self.query("SELECT pg_try_advisory_xact_lock(?)", number)[0][0]:
            self._wait_for("SELECT pg_advisory_xact_lock(?)", number, name)

    def _wait_for(self, sql: str, values: Row, what: str, uuid: str = "") -> Sequence[Sequence[Any]]:
        limit = str(min(max(round(self.lock_seconds * 1000), 1), _LONGEST_WAIT_MS))
        swap_limit = "SELECT current_setting('lock_timeout'), set_config('lock_timeout', ?, true)"
        application_limit = self.query(swap_limit, (limit,))[0][0]
        try:
            rows = self.query(sql, values)
        except WorkflowInstanceBusyError as error:
            if is_deadlock(error.__cause__):
                message = f"{what} is busy: its holder and this call were waiting for each other. Try again."
                raise WorkflowInstanceBusyError(uuid, message) from error.__cause__
            raise busy(what, self.lock_seconds, uuid) from error.__cause__
        self.query(swap_limit, (application_limit,))
        return rows

    def _send(self, batch: Batch, is_last: bool) -> None:
        if (statement := as_one_statement(batch)) is None:
            batch.send(lambda sql, rows: self._execute(*in_bulk(sql, rows)))
            return
        self._commits_with_next = is_last and self._by_hand
        try:
            self._execute(*statement)
        except WorkflowError as error:
            if postgres_state(error.__cause__) == STALE_UPDATE:
                raise stale_write() from None
            raise

    def _commit(self) -> None:
        if super().started:
            super()._commit()
