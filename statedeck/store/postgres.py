"""PostgreSQL: an instance's lock is its row's, and a step is written in one statement.

On the store's own engine the store begins transactions itself, where the driver would. BEGIN then
travels with the lock and COMMIT with the write, so an event takes two round trips, and a lone read or write
takes one. An application's engine is used the plain way, since its hooks may rely on that.

Behind a pooler, each transaction may run in another session, so there no lock, setting or prepared statement
outlasts one.
"""

import select
import time
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from msgspec import Raw
from sqlalchemy import Connection, Engine, event

from statedeck.errors import WorkflowError, WorkflowInstanceBusyError
from statedeck.store import migrations
from statedeck.store.blocks import block
from statedeck.store.driver_errors import DriverErrors, is_deadlock, postgres_state
from statedeck.store.lent_connection import LentConnection, transaction_lost
from statedeck.store.locks import ThreadLocks, lock_number
from statedeck.store.notifications import Notifier
from statedeck.store.postgres_connections import Connections, Taken
from statedeck.store.postgres_notifications import PostgresChannel
from statedeck.store.postgres_session import (
    ACTIVE,
    IN_FAILED_TRANSACTION,
    IN_TRANSACTION,
    session_of,
    stop_preparing,
)
from statedeck.store.postgres_statements import (
    BEGIN,
    COMMIT,
    STALE_UPDATE,
    as_one_statement,
    driver_of,
    in_bulk,
    run_on_cursor,
)
from statedeck.store.rows import SELECT_TO_LOCK, Row, execution_query
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import SqlTransaction
from statedeck.store.transaction import Transaction, busy, stale_write
from statedeck.store.types import Locked
from statedeck.store.write_set import WriteSet

_LONGEST_WAIT_MS = 2**31 - 1
_SWAP_TIME_LIMITS = (
    "SELECT current_setting('lock_timeout'), current_setting('statement_timeout'), "
    "set_config('lock_timeout', ?, true), set_config('statement_timeout', ?, true)"
)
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
        self.errors = DriverErrors(engine, on_read_only=lambda: self.connections.replace_all())
        self._identity_since_failover: Hashable = None
        self.channel = PostgresChannel(self)
        self.notifier = Notifier(self.channel)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.connections = Connections(self.engine, self.owns_engine, self.begins_by_hand)
        self.first_waiters = ThreadLocks()
        self.groups_in_reserve = ThreadLocks()

    def after_fork_in_child(self) -> None:
        self.channel.leave_to_parent()
        if self.owns_engine:
            self.connections.leave_to_parent()
        super().after_fork_in_child()
        self._start_afresh()

    @block
    def _connected(self) -> Iterator[Connection]:
        taken, connection = self.connections.take("brief"), None
        try:
            yield (connection := Connection(self.engine, taken.pooled))
        finally:
            self.connections.give_back(taken, connection)

    def _prepare(self) -> Hashable:
        with self._connected() as connection, connection.begin():
            if (revision := migrations.stored_revision(connection)) != migrations.HEAD:
                if revision is None:
                    self._require_utf8(connection)
                connection.exec_driver_sql(session_of(connection.connection).limits(is_local=True))
                connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({lock_number('statedeck schema')})")
                migrations.upgrade(connection, only_if_new=not self.may_upgrade)
            return _identity_of(connection)

    def _require_utf8(self, connection: Connection) -> None:
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar_one()) != "UTF8":
            raise self.errors.unavailable(
                f"it has the encoding {encoding}, and Statedeck needs UTF8 to store any text. "
                "Make one with CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0"
            )

    def is_reached_by(self, connection: Connection) -> bool:
        """Whether an application's connection is to this database, whose address a failover may change."""
        first = self.identity()
        if self.connections.is_pooled:
            stop_preparing(driver_of(connection))
        theirs = _identity_of(connection)
        if theirs not in (first, self._identity_since_failover):
            with self._connected() as own:
                self._identity_since_failover = _identity_of(own)
        return theirs in (first, self._identity_since_failover)

    def check_schema(self) -> None:
        super().check_schema()
        if self.read("SELECT current_setting('transaction_read_only')")[0][0] == "on":
            raise self.errors.read_only()

    def _read_committed(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]]
        if self.begins_by_hand:
            taken = self.connections.take("brief")
            try:
                assert taken.session.pipeline is not None
                rows = taken.session.pipeline.run([(sql, values)]).rows
            finally:
                self.connections.give_back(taken)
        else:
            # Committed rather than rolled back, which would make psycopg forget its prepared statements.
            with self._connected() as connection, connection.begin():
                rows = run_on_cursor(connection, sql, values).fetchall()
        return rows

    def begin(self, lock_seconds: float) -> Transaction:
        return PostgresTransaction(self, lock_seconds)


def _identity_of(connection: Connection) -> Hashable:
    names = connection.exec_driver_sql("SELECT current_database(), current_schema()").one()
    server = driver_of(connection).info
    # By address where the driver knows it, so that two names for one server count as one.
    return (getattr(server, "hostaddr", "") or server.host, server.port, *names)


def _status(connection: Connection) -> int:
    status: int = driver_of(connection).info.transaction_status
    return status


def _is_in_transaction(connection: Connection) -> bool:
    return _status(connection) in (IN_TRANSACTION, IN_FAILED_TRANSACTION, ACTIVE)  # The last during a ping.


def _refuse_once_ended(connection: Connection, *_statement: object) -> None:
    """A borrower's statement would now begin another transaction, without the locks of this one."""
    if not _is_in_transaction(connection):
        raise transaction_lost()


class PostgresTransaction(SqlTransaction):
    _taken: Taken  # Set with the connection.

    def __init__(self, store: PostgresStore, lock_seconds: float) -> None:
        super().__init__(store.errors, lock_seconds)
        self._store = store
        self._by_hand = store.begins_by_hand
        self._must_begin = store.begins_by_hand
        self._commits_with_next = False
        self._id: object = None
        # A query to send behind the first statement, and its rows until any other statement runs.
        self._expected: tuple[str, Row] | None = None
        self._read_ahead: list[Any] | None = None

    @property
    def started(self) -> bool:
        # Where the driver begins, a read apart would cost a transaction of its own.
        return super().started or not self._by_hand

    def ask_for_reserve(self, group: str) -> None:
        if (groups := self._store.groups_in_reserve).acquire(group, 0):
            self.purpose = "reserve"
            self.after_end(lambda: groups.release(group))

    def _connect(self) -> LentConnection:
        taken, connection = self._store.connections.take(self.purpose), None
        try:
            connection = LentConnection(self._store.engine, taken.pooled)
            connection.begin()  # Which runs the hooks of an application's engine.
            if not self._by_hand:
                run_on_cursor(connection, taken.session.limits(is_local=True), ())
        except BaseException:
            self._store.connections.give_back(taken, connection)
            raise
        self._taken, self._must_begin = taken, self._by_hand
        return connection

    def _disconnect(self, connection: Connection) -> None:
        self._store.connections.give_back(self._taken, connection)

    def _run(self, connection: LentConnection, sql: str, values: Row | list[Row]) -> Any:
        if not self._by_hand:
            return run_on_cursor(connection, sql, values)
        statement, begins, commits = (sql, values), self._must_begin, self._commits_with_next
        self._must_begin, self._read_ahead = False, None
        if not self._taken.pooled.is_valid:  # The session may be serving someone else by now.
            raise transaction_lost()
        session = self._taken.session
        assert session.pipeline is not None
        if begins == commits:  # With both, it is the transaction's only statement, and atomic by itself.
            return session.pipeline.run([statement])
        if commits:
            notifier = self._store.notifier
            notifies = notifier.notify in self._after_commit and notifier.take_turn()
            return session.pipeline.run(
                [statement, COMMIT], then=self._store.channel.statement() if notifies else None
            )
        opening = [BEGIN] if session.has_limits else [BEGIN, (session.limits(is_local=True), ())]
        result = session.pipeline.run([*opening, statement], len(opening), then=self._expected)
        if self._expected and sql is _TRY_LOCK and result.rows:
            self._read_ahead = result.then_rows
        return result

    def expect_execution(self, **columns: str) -> None:
        self._expected = execution_query(**columns)

    def query(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        rows, self._read_ahead = self._read_ahead, None
        if rows is not None and (sql, values) == self._expected and not (self._pending or self._lent):
            return rows
        return super().query(sql, values)

    def _is_open(self, connection: LentConnection) -> bool:
        return _is_in_transaction(connection)

    def _is_aborted(self, connection: LentConnection) -> bool:
        if self._by_hand and not self._lent:  # Every statement was our own, so a failure was noted.
            return connection.statement_failed
        # PostgreSQL answers the COMMIT of an aborted transaction by rolling back, without an error.
        return connection.statement_failed or _status(connection) == IN_FAILED_TRANSACTION

    def _mark(self) -> None:
        self._id = self.query("SELECT txid_current()", ())
        event.listen(self._open(), "before_cursor_execute", _refuse_once_ended)

    def _is_marked(self) -> bool:
        return self._id == self.query("SELECT txid_current()", ())

    def lock_instance(self, uuid: str, wait: bool = True) -> Locked | None:
        self.require_open()
        is_first = self._is_untouched
        # Trying first spares the usual, uncontended event the round trips that set a time limit.
        rows = self.query(_TRY_LOCK, (uuid,))
        if not rows and wait:
            with self._turn_to_wait(is_first, f"Instance {uuid}", uuid) as seconds:
                rows = self._wait_for(_LOCK, (uuid,), seconds, f"Instance {uuid}", uuid)
        return self._note_locked(rows[0]) if rows else None

    def lock_free_instances(self, uuids: Sequence[str]) -> list[Locked]:
        self.require_open()
        return [self._note_locked(row, Raw) for row in self.query(_TRY_LOCK_MANY, (list(uuids),))]

    def try_lock_name(self, name: str) -> bool:
        self.require_open()
        return bool(self.query("SELECT pg_try_advisory_xact_lock(?)", (lock_number(name),))[0][0])

    def lock_name(self, name: str) -> None:
        is_first = self._is_untouched
        if not self.try_lock_name(name):
            with self._turn_to_wait(is_first, name) as seconds:
                self._wait_for("SELECT pg_advisory_xact_lock(?)", (lock_number(name),), seconds, name)

    @property
    def _is_untouched(self) -> bool:
        return self._connection is None and not self._pending and not self._savepoints

    @block
    def _turn_to_wait(self, may_disconnect: bool, what: str, uuid: str = "") -> Iterator[float]:
        """Of a process's waiters for one lock, only the first keeps a connection. Gives the seconds left."""
        if not may_disconnect:
            yield self.lock_seconds
            return
        waiters, deadline = self._store.first_waiters, time.monotonic() + self.lock_seconds
        if not waiters.acquire(what, 0):
            self._close(committed=False)
            self._connection = None
            if not waiters.acquire(what, self.lock_seconds):
                raise busy(what, self.lock_seconds, uuid)
        try:
            yield deadline - time.monotonic()
        finally:
            waiters.release(what)

    def _wait_for(
        self, sql: str, values: Row, seconds: float, what: str, uuid: str = ""
    ) -> Sequence[Sequence[Any]]:
        limit = str(min(max(round(seconds * 1000), 1), _LONGEST_WAIT_MS))
        application_limits = self.query(_SWAP_TIME_LIMITS, (limit, "0"))[0][:2]
        try:
            rows = self.query(sql, values)
        except WorkflowInstanceBusyError as error:
            if is_deadlock(error.__cause__):
                message = f"{what} is busy: its holder and this call were waiting for each other. Try again."
                raise WorkflowInstanceBusyError(uuid, message) from error.__cause__
            raise busy(what, self.lock_seconds, uuid) from error.__cause__
        self.query(_SWAP_TIME_LIMITS, tuple(application_limits))
        return rows

    def _send(self, batch: WriteSet, is_last: bool) -> None:
        if (statement := as_one_statement(batch)) is None:
            batch.send_by(lambda statement, rows: self._execute(*in_bulk(statement, rows)))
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
