"""The SQL store. Its two subclasses add only how their database locks and commits."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Connection, Engine, exists

from statedeck.records import (
    AuditEntry,
    Creation,
    FailedAttempt,
    Heartbeat,
    HistoryRecord,
    Instance,
    Receipt,
    Record,
    StoredDefinition,
)
from statedeck.store import migrations, schema
from statedeck.store.base import DEFAULT_LOCK_SECONDS, SchemaChangedError, Store
from statedeck.store.blocks import block
from statedeck.store.driver_errors import DriverErrors
from statedeck.store.durable import Checkpoint, Internals, Queued, StoredExecution
from statedeck.store.forking import ForkSafeLock, never_close
from statedeck.store.jobs import TIMER, Job
from statedeck.store.rows import (
    CURRENT_VERSION,
    INSTANCE_COLUMNS,
    INTERNALS_COLUMNS,
    JOB_COLUMNS,
    SELECT_EXECUTIONS,
    Row,
    execution_query,
    from_micros,
    to_execution,
    to_instance,
    to_internals,
    to_job,
    to_micros,
)
from statedeck.store.schema.schedules import schedules
from statedeck.store.sql_transaction import SqlTransaction
from statedeck.store.transaction import Transaction
from statedeck.store.types import Due, Waiting
from statedeck.text import quote

R = TypeVar("R", bound=Record)

_SELECT_INSTANCES = f"SELECT {INSTANCE_COLUMNS} FROM statedeck_instances"
_SELECT_JOBS = f"SELECT {JOB_COLUMNS} FROM statedeck_jobs"


class _Scan(NamedTuple):
    """The parts of a query for due work. `is_due` takes the values that the caller gives."""

    source: str
    is_due: str
    order: str
    instance_uuid: str
    waiting: str
    current_version: str
    event: str = "NULL"


_TIMERS = _Scan(
    "statedeck_instances",
    "due_at <= ?",
    "due_at, uuid",
    "uuid",
    "workflow_name, definition_version, coalesce(due_state, current_state)",
    CURRENT_VERSION,
    "due_event",
)
_JOBS = _Scan(
    "statedeck_jobs j LEFT JOIN statedeck_instances i ON i.uuid = j.instance_uuid",
    "j.kind = ? AND j.due_at <= ?",
    "j.due_at, j.key",
    "j.instance_uuid",
    "coalesce(j.workflow_name, i.workflow_name, ''), "
    "coalesce(j.definition_version, i.definition_version, 0), "
    "coalesce(i.current_state, j.instance_uuid, j.key)",
    "coalesce(j.definition_version, "
    "(SELECT max(d.version) FROM statedeck_definitions d WHERE d.name = i.workflow_name))",
)


class SqlStore(Store):
    """Creates or upgrades its tables at first use. `owns_engine` is false for an application's engine."""

    # Cleared by a process that only reads.
    may_upgrade = True

    def __init__(self, engine: Engine, owns_engine: bool) -> None:
        self.engine = engine
        self.owns_engine = owns_engine
        self.errors = DriverErrors(engine)
        self._identity: Hashable = None
        self._preparing = ForkSafeLock()

    @property
    def is_prepared(self) -> bool:
        return self._identity is not None

    def identity(self) -> Hashable:
        if self._identity is None:
            with self._preparing, self.errors:
                self._identity = self._identity or self._prepare()
        return self._identity

    @abstractmethod
    def _prepare(self) -> Hashable:
        """Makes the schema current, safely beside other processes, and returns the identity."""

    @abstractmethod
    def _read_committed(self, sql: str, values: Row) -> Sequence[Sequence[Any]]:
        """Runs a query outside any transaction."""

    @abstractmethod
    def _connected(self) -> AbstractContextManager[Connection]:
        """One of the engine's connections, for a short while."""

    def close(self) -> None:
        if self.owns_engine:
            self.engine.dispose()

    def check_schema(self) -> None:
        rows = self.read(f"SELECT version_num FROM {migrations.VERSION_TABLE}")
        if (revision := rows[0][0] if rows else "none") != migrations.HEAD:
            raise SchemaChangedError(
                f"The database has schema {quote(revision)}, and this process needs "
                f"{quote(migrations.HEAD)}. Restart it, on the release that matches."
            )

    def before_fork(self, deadline: float) -> None:
        """Only SQLite has anything to do here."""

    def after_fork_in_parent(self) -> None:
        """Undoes `before_fork`."""

    def after_fork_in_child(self) -> None:
        never_close(self.engine.pool)
        self.engine.dispose(close=False)

    def _started_transaction(self) -> SqlTransaction | None:
        transaction = self.current_transaction()
        return transaction if isinstance(transaction, SqlTransaction) and transaction.started else None

    def read(self, sql: str, *values: object) -> Sequence[Sequence[Any]]:
        """Runs a query that has `?` for each value, inside the caller's transaction if there is one."""
        if (transaction := self._started_transaction()) is not None:
            return transaction.query(sql, values)
        self.identity()
        with self.errors:
            return self._read_committed(sql, values)

    @block
    def reading(self) -> Iterator[Connection]:
        """A connection for queries that go beyond running a workflow."""
        self.identity()
        with self.errors:
            if (transaction := self._started_transaction()) is not None:
                yield transaction.connection()
            else:
                with self._connected() as connection:
                    yield connection

    @block
    def brief_transaction(self, lock_seconds: float) -> Iterator[Transaction]:
        is_outermost = self.current_transaction() is None
        with self.transaction(lock_seconds) as transaction:
            if is_outermost:
                assert isinstance(transaction, SqlTransaction)
                transaction.purpose = "brief"
            yield transaction

    @block
    def writing(self, lock: str | None = None) -> Iterator[Connection]:
        """A connection in a transaction; writers that name the same `lock` take turns."""
        with self.brief_transaction(DEFAULT_LOCK_SECONDS) as transaction, self.errors:
            if lock is not None:
                transaction.lock_name(lock)
            assert isinstance(transaction, SqlTransaction)
            yield transaction.connection()

    @block
    def holding(self, name: str) -> Iterator[bool]:
        """Gives whether the caller now has the lock of that name, without waiting. A crash lets go of it.

        The lock belongs to a transaction that writes nothing, and that no other call joins.
        """
        self.identity()
        transaction = self.begin(lock_seconds=0)
        assert isinstance(transaction, SqlTransaction)
        transaction.purpose = "holding"
        try:
            yield transaction.try_lock_name(name)
        finally:
            transaction.end()

    def _records(self, kind: type[R], source: str, *values: object) -> list[R]:
        rows = self.read(f"SELECT record FROM {source}", *values)
        return [msgspec.json.decode(record, type=kind) for (record,) in rows]

    def _record(self, kind: type[R], source: str, *values: object) -> R | None:
        return next(iter(self._records(kind, source, *values)), None)

    def _newest(self, kind: type[R], table: str, uuid: str, limit: int, offset: int = 0) -> list[R]:
        source = f"{table} WHERE instance_uuid = ? ORDER BY id DESC LIMIT ? OFFSET ?"
        return self._records(kind, source, uuid, limit, offset)

    def _instances(self, condition: str, *values: object) -> list[Instance]:
        return [to_instance(row) for row in self.read(f"{_SELECT_INSTANCES} WHERE {condition}", *values)]

    def get_instance(self, uuid: str) -> Instance | None:
        return next(iter(self._instances("uuid = ?", uuid)), None)

    def find_by_key(self, workflow_name: str, key: str) -> Instance | None:
        return next(iter(self._instances("business_key = ? AND workflow_name = ?", key, workflow_name)), None)

    def get_creation(self, uuid: str) -> Creation | None:
        return self._record(Creation, "statedeck_creations WHERE instance_uuid = ?", uuid)

    def get_history(self, uuid: str, limit: int, offset: int = 0) -> list[HistoryRecord]:
        return self._newest(HistoryRecord, "statedeck_history", uuid, limit, offset)

    def get_failed_attempts(self, uuid: str, limit: int) -> list[FailedAttempt]:
        return self._newest(FailedAttempt, "statedeck_failed_attempts", uuid, limit)

    def get_audit(self, uuid: str, limit: int) -> list[AuditEntry]:
        return self._newest(AuditEntry, "statedeck_audit", uuid, limit)

    def get_receipt(self, uuid: str, key: str) -> Receipt | None:
        source = "statedeck_receipts WHERE instance_uuid = ? AND idempotency_key = ?"
        return self._record(Receipt, source, uuid, key)

    def get_fingerprints(self, uuids: Sequence[str]) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        query = "SELECT DISTINCT instance_uuid, fingerprints FROM statedeck_fingerprints WHERE instance_uuid"
        for start in range(0, len(uuids), 500):
            some = uuids[start : start + 500]
            for uuid, listed in self.read(f"{query} IN ({', '.join('?' * len(some))})", *some):
                found.setdefault(uuid, set()).update(msgspec.json.decode(listed))
        return found

    def find_due(
        self, now: datetime, limit: int, after: Due | None = None, skip: Collection[Waiting] = ()
    ) -> list[Due]:
        return self._scan(_TIMERS, [to_micros(now)], limit, after, skip)

    def find_jobs(
        self, kind: str, now: datetime, limit: int, after: Due | None = None, skip: Collection[Waiting] = ()
    ) -> list[Due]:
        return self._scan(_JOBS, [kind, to_micros(now)], limit, after, skip)

    def _scan(
        self, scan: _Scan, values: list[object], limit: int, after: Due | None, skip: Collection[Waiting]
    ) -> list[Due]:
        conditions = scan.is_due
        if after is not None:
            conditions += f" AND ({scan.order}) > (?, ?)"
            values += [to_micros(after.due_at), after.uuid]
        if skip:
            conditions += f" AND ({scan.waiting}) NOT IN (VALUES {', '.join(['(?, ?, ?)'] * len(skip))})"
            values += [part for waiting in skip for part in waiting]
        rows = self.read(
            f"SELECT {scan.order}, {scan.instance_uuid}, {scan.current_version}, {scan.event}, "
            f"{scan.waiting} FROM {scan.source} WHERE {conditions} ORDER BY {scan.order} LIMIT ?",
            *values,
            limit,
        )
        return [
            Due(from_micros(at), key, Waiting(*waiting), current or 0, instance_uuid, event)
            for at, key, instance_uuid, current, event, *waiting in rows
        ]

    def next_due(self, kinds: Sequence[str]) -> dict[str, datetime]:
        of_kind = "(SELECT min(due_at) FROM statedeck_jobs WHERE kind = ? AND due_at IS NOT NULL)"
        of_instances = "(SELECT min(due_at) FROM statedeck_instances WHERE due_at IS NOT NULL)"
        row = self.read(f"SELECT {', '.join([*[of_kind] * len(kinds), of_instances])}", *kinds)[0]
        found = [(at, kind) for kind, at in zip((*kinds, TIMER), row, strict=True) if at is not None]
        return {kind: from_micros(at) for at, kind in sorted(found, reverse=True) if kind in kinds}

    def _jobs(self, condition: str, *values: object) -> list[Job]:
        return [to_job(row) for row in self.read(f"{_SELECT_JOBS} WHERE {condition}", *values)]

    def get_job(self, kind: str, key: str) -> Job | None:
        return next(iter(self._jobs("kind = ? AND key = ?", kind, key)), None)

    def get_jobs(self, instance_uuid: str) -> list[Job]:
        return self._jobs("instance_uuid = ?", instance_uuid)

    def find_running_jobs(self, started_before: datetime, limit: int) -> list[Job]:
        return self._jobs(
            "started_at <= ? ORDER BY started_at, key LIMIT ?", to_micros(started_before), limit
        )

    def get_internals(self, uuid: str) -> Internals | None:
        rows = self.read(f"SELECT {INTERNALS_COLUMNS} FROM statedeck_instances WHERE uuid = ?", uuid)
        return to_internals(*rows[0]) if rows else None

    def get_children(self, uuid: str, round_: int, has_ended: bool, limit: int) -> list[Instance]:
        condition = "parent_uuid = ? AND parent_round = ? AND has_ended = ? ORDER BY id LIMIT ?"
        return self._instances(condition, uuid, round_, int(has_ended), limit)

    def get_running_children(self, uuid: str) -> dict[str, Internals]:
        rows = self.read(
            f"SELECT uuid, {INTERNALS_COLUMNS} FROM statedeck_instances "
            "WHERE parent_uuid = ? AND has_ended = 0 ORDER BY id + 0",
            uuid,
        )
        return {child: to_internals(*internals) for child, *internals in rows}

    def list_children(self, uuid: str, limit: int) -> list[Instance]:
        first = "SELECT id FROM statedeck_instances WHERE parent_uuid = ? ORDER BY id + 0 LIMIT ?"
        return self._instances(f"id IN ({first}) ORDER BY id", uuid, limit)

    def _execution_row(self, **columns: str) -> Sequence[Any] | None:
        sql, values = execution_query(**columns)
        return next(iter(self.read(sql, *values)), None)

    def get_job_and_execution(self, uuid: str) -> tuple[Job | None, StoredExecution | None]:
        if (row := self._execution_row(uuid=uuid)) is None:
            return None, None
        return None if row[2] is None else to_job(row[2:]), to_execution(row)

    def get_execution(self, uuid: str) -> StoredExecution | None:
        row = self._execution_row(uuid=uuid)
        return None if row is None else to_execution(row)

    def find_execution(self, instance_uuid: str, key: str) -> StoredExecution | None:
        row = self._execution_row(instance_uuid=instance_uuid, idempotency_key=key)
        return None if row is None else to_execution(row)

    def list_executions(self, instance_uuid: str, limit: int) -> list[StoredExecution]:
        query = f"{SELECT_EXECUTIONS} WHERE e.instance_uuid = ? ORDER BY id + 0 DESC LIMIT ?"
        return [to_execution(row) for row in self.read(query, instance_uuid, limit)]

    def get_checkpoints(self, execution: Queued) -> list[Checkpoint]:
        source = "statedeck_checkpoints WHERE instance_uuid = ? AND execution_uuid = ? ORDER BY id"
        return self._records(Checkpoint, source, execution.workflow_instance_uuid, execution.uuid)

    def count_busy(self, workflow_name: str) -> dict[tuple[int, Waiting], int]:
        rows = self.read(
            "SELECT e.definition_version, i.definition_version, i.current_state, count(*) "
            "FROM statedeck_executions e JOIN statedeck_instances i ON i.uuid = e.holds "
            "WHERE e.holds IS NOT NULL AND e.workflow_name = ? GROUP BY 1, 2, 3",
            workflow_name,
        )
        return {(queued_under, Waiting(workflow_name, *at)): count for queued_under, *at, count in rows}

    def find_parked(self, limit: int, workflow_name: str | None = None) -> list[Instance]:
        # The empty string keeps the planner on the small index of parked instances.
        of_workflow, names = (
            ("", ()) if workflow_name is None else ("AND workflow_name || '' = ?", (workflow_name,))
        )
        condition = f"parked_at IS NOT NULL {of_workflow} ORDER BY parked_at, uuid LIMIT ?"
        return self._instances(condition, *names, limit)

    def count_instances(self, workflow_name: str) -> dict[Waiting, int]:
        def counted(condition: str) -> Counter[Waiting]:
            rows = self.read(
                "SELECT definition_version, current_state, count(*) FROM statedeck_instances "
                f"WHERE {condition} GROUP BY current_state, definition_version",
                workflow_name,
            )
            return Counter({Waiting(workflow_name, version, state): count for version, state, count in rows})

        # Apart, so that each count reads only an index.
        terminated = counted("workflow_name = ? AND terminated IS NOT NULL")
        return counted("workflow_name = ?") - terminated

    def find_instance_uuids(
        self,
        workflow_name: str,
        version: int,
        limit: int,
        *,
        states: Collection[str] | None = None,
        exclude_states: Collection[str] = (),
        only_running_children: bool = False,
        after: str = "",
    ) -> list[str]:
        table, active = schema.instances.c, schema.statecharts.active_states.c

        def is_in(names: Collection[str]) -> ColumnElement[bool]:
            of_instance = active.workflow_name == workflow_name, active.instance_id == table.id
            return table.current_state.in_(names) | exists().where(*of_instance, active.state.in_(names))

        query = (
            schema.instances.select()
            .with_only_columns(table.uuid)
            .where(
                table.workflow_name == workflow_name, table.definition_version == version, table.uuid > after
            )
            .where(table.terminated.is_(None))
        )
        if exclude_states:
            query = query.where(~is_in(exclude_states))
        if states is not None:
            query = query.where(is_in(states))
        if only_running_children:
            query = query.where(table.has_ended == 0)
        with self.reading() as connection:
            return list(connection.scalars(query.order_by(table.uuid).limit(limit)))

    def get_definition(self, name: str, version: int) -> StoredDefinition | None:
        source = "statedeck_definitions WHERE name = ? AND version = ?"
        return self._record(StoredDefinition, source, name, version)

    def current_version(self, name: str) -> int | None:
        version: int | None = self.read(
            "SELECT max(version) FROM statedeck_definitions WHERE name = ?", name
        )[0][0]
        return version

    def list_versions(self) -> dict[str, list[int]]:
        versions: dict[str, list[int]] = {}
        for name, version in self.read(
            "SELECT name, version FROM statedeck_definitions ORDER BY name, version"
        ):
            versions.setdefault(name, []).append(version)
        return versions

    def get_schedule(self, workflow_name: str) -> str | None:
        rows = self.read("SELECT record FROM statedeck_schedules WHERE workflow_name = ?", workflow_name)
        return rows[0][0] if rows else None

    def save_schedule(self, workflow_name: str, record: str) -> None:
        with self.writing() as connection:
            connection.execute(schedules.delete().where(schedules.c.workflow_name == workflow_name))
            connection.execute(schedules.insert(), {"workflow_name": workflow_name, "record": record})

    def save_heartbeat(self, heartbeat: Heartbeat, forget_before: datetime) -> None:
        workers = schema.workers
        replaced = (workers.c.name == heartbeat.worker) | (workers.c.seen_at < to_micros(forget_before))
        row = {
            "name": heartbeat.worker,
            "seen_at": to_micros(heartbeat.seen_at),
            "stopped": heartbeat.stopped,
        }
        with self.writing() as connection:
            connection.execute(workers.delete().where(replaced))
            connection.execute(workers.insert(), row)

    def list_heartbeats(self) -> list[Heartbeat]:
        rows = self.read("SELECT name, seen_at, stopped FROM statedeck_workers ORDER BY seen_at DESC")
        return [Heartbeat(name, from_micros(seen_at), bool(stopped)) for name, seen_at, stopped in rows]
