"""PostgreSQL: an instance's lock is its row's, and a step is written in one statement."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

from sqlalchemy import Connection, Engine

from statedeck.errors import WorkflowInstanceBusyError
from statedeck.store import migrations
from statedeck.store.driver_errors import is_deadlock
from statedeck.store.lent_connection import LentConnection
from statedeck.store.locks import lock_number
from statedeck.store.rows import SELECT_TO_LOCK, UPDATE_INSTANCE, Batch, Row, insert_statement, to_locked
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import SqlTransaction
from statedeck.store.transaction import Transaction, busy, stale_write
from statedeck.store.types import Locked

_IN_TRANSACTION, _IN_FAILED_TRANSACTION = 2, 3  # libpq's PQTRANS_INTRANS and PQTRANS_INERROR.
_MOST_KEPT_CURSORS = 16
_LONGEST_WAIT_MS = 2**31 - 1
# Beyond this, each statement would have a shape of its own, and none would stay prepared.
_MOST_ROWS_IN_ONE_STATEMENT = 16
# "NO KEY" lets an application's rows refer to an instance while its event runs.
_LOCK = f"{SELECT_TO_LOCK} FOR NO KEY UPDATE"
_TRY_LOCK = f"{_LOCK} SKIP LOCKED"


@functools.lru_cache(maxsize=256)
def _for_psycopg(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")


def _run(connection: Connection, sql: str, values: Row | list[Row]) -> Any:
    """Runs on the driver's own cursor. Wrapping a result in SQLAlchemy's takes longer than the query."""
    pooled = connection.connection
    # A cursor that repeats its statement skips looking up how to convert each value.
    kept: dict[str, Any] = pooled.info.setdefault("statedeck_cursors", {})
    cursor = kept.pop(sql, None) or pooled.cursor()
    (cursor.executemany if isinstance(values, list) else cursor.execute)(_for_psycopg(sql), values)
    if cursor.rowcount <= 1:  # A cursor holds on to its last result, so that must be small.
        kept[sql] = cursor
        if len(kept) > _MOST_KEPT_CURSORS:
            del kept[next(iter(kept))]
    return cursor


class PostgresStore(SqlStore):
    def __init__(self, engine: Engine, owns_engine: bool) -> None:
        # Whoever waited for a lock must then see what its holder committed, whatever the engine's default.
        own_view = engine if owns_engine else engine.execution_options(isolation_level="READ COMMITTED")
        super().__init__(own_view, owns_engine)

    def _prepare(self) -> Hashable:
        with self.engine.begin() as connection:
            if migrations.stored_revision(connection) != migrations.HEAD:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({lock_number('statedeck schema')})")
                migrations.upgrade(connection)
            names = connection.exec_driver_sql("SELECT current_database(), current_schema()").one()
            server = _driver_info(connection)
            # By address where the driver knows it, so that two names for one server count as one.
            return (getattr(server, "hostaddr", "") or server.host, server.port, *names)

    def _read_committed(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        # Committed rather than rolled back, which would make psycopg forget its prepared statements.
        with self.engine.begin() as connection:
            rows: Sequence[Sequence[Any]] = _run(connection, sql, values).fetchall()
        return rows

    def begin(self, lock_seconds: float) -> Transaction:
        return _PostgresTransaction(self, lock_seconds)


def _driver_info(connection: Any) -> Any:
    return connection.connection.dbapi_connection.info


class _PostgresTransaction(SqlTransaction):
    def __init__(self, store: PostgresStore, lock_seconds: float) -> None:
        super().__init__(store.errors, lock_seconds)
        self._engine = store.engine
        self._id: object = None

    @property
    def started(self) -> bool:
        return True  # Its reads share the connection that it will need anyway.

    def _connect(self) -> LentConnection:
        connection = LentConnection(self._engine)
        try:
            connection.begin()  # Which runs the hooks of an application's engine.
        except BaseException:
            connection.close()
            raise
        return connection

    def _run(self, connection: LentConnection, sql: str, values: Row | list[Row]) -> Any:
        return _run(connection, sql, values)

    def _is_open(self, connection: LentConnection) -> bool:
        return _driver_info(connection).transaction_status in (_IN_TRANSACTION, _IN_FAILED_TRANSACTION)

    def _is_aborted(self, connection: LentConnection) -> bool:
        # PostgreSQL answers the COMMIT of an aborted transaction by rolling back, without an error.
        status: int = _driver_info(connection).transaction_status
        return connection.statement_failed or status == _IN_FAILED_TRANSACTION

    def _mark(self) -> None:
        self._id = self.query("SELECT txid_current()", ())

    def _is_marked(self) -> bool:
        return self._id == self.query("SELECT txid_current()", ())

    def lock_instance(self, uuid: str, wait: bool = True) -> Locked | None:
        self.require_open()
        # Trying first spares the usual, uncontended event the round trips that set a time limit.
        rows = self.query(_TRY_LOCK, (uuid,))
        if not rows and wait:
            rows = self._wait_for(_LOCK, (uuid,), f"Instance {uuid}", uuid)
        return to_locked(rows)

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

    def _send(self, batch: Batch) -> None:
        shape = tuple((into, len(rows[0]), len(rows)) for into, rows in batch.inserts.items())
        # Parts of one statement cannot see each other, so it must not update an instance that it inserts.
        if (
            len(batch.updates) > 1
            or sum(count for _, _, count in shape) > _MOST_ROWS_IN_ONE_STATEMENT
            or (batch.updates and any(into.startswith("statedeck_instances") for into in batch.inserts))
        ):
            super()._send(batch)
            return
        rows = [row for rows in batch.inserts.values() for row in rows] + batch.updates
        values = tuple(value for row in rows for value in row)
        result = self._execute(_one_statement(shape, bool(batch.updates)), values)
        if batch.updates and result.rowcount != 1:
            raise stale_write()

    def _commit(self) -> None:
        if super().started:
            super()._commit()


@functools.lru_cache(maxsize=256)
def _one_statement(inserts: tuple[tuple[str, int, int], ...], has_update: bool) -> str:
    *first, last = [insert_statement(*insert) for insert in inserts] + [UPDATE_INSTANCE] * has_update
    parts = ", ".join(f"part_{index} AS ({statement})" for index, statement in enumerate(first))
    return f"WITH {parts} {last}" if first else last
