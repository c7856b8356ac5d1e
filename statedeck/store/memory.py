"""A store for tests and simulations, with the transactions and locks of the SQL store."""

import threading
from collections import ChainMap, Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, MutableMapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from statedeck.data import encode
from statedeck.errors import WorkflowError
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
    first_due,
)
from statedeck.store.base import Store
from statedeck.store.durable import (
    Checkpoint,
    Fingerprints,
    Internals,
    Progress,
    ProgressUpdate,
    Queued,
    StoredExecution,
)
from statedeck.store.jobs import QUEUED, TIMER, Job, JobDeletion, JobUpdate, LeaseRenewal, job_of, with_job
from statedeck.store.locks import ThreadLocks
from statedeck.store.transaction import Transaction, busy, stale_write
from statedeck.store.types import Due, InstanceUpdate, Locked, NewInstance, Waiting, Write, swept_at

R = TypeVar("R", bound=Record)

Rows = MutableMapping[tuple[Any, ...], Any]
"""Everything stored, under keys that start with the kind of record. A stored value is never changed."""


class _Schedule(NamedTuple):
    workflow_name: str
    record: str


_Write = Write | _Schedule


def _copy(record: R) -> R:
    return msgspec.json.decode(encode(record), type=type(record))


def _copy_write(record: _Write) -> _Write:
    if isinstance(record, Record):
        return _copy(record)
    parts: list[Any] = [_copy(part) if isinstance(part, Record) else part for part in record]
    return type(record)(*parts)


def _apply(rows: Rows, record: _Write) -> None:
    def insert(key: tuple[Any, ...], value: object) -> None:
        if rows.get(key) is not None:
            raise WorkflowError(f"This {type(record).__name__} is already stored.")
        rows[key] = value

    def append(log: tuple[Any, ...], value: object) -> None:
        length = rows.get(log, 0)
        rows[(*log, length)] = value
        rows[log] = length + 1

    match record:
        case NewInstance(instance, creation, internals):
            insert((Internals, instance.uuid), internals)
            if internals.parent is not None:
                append(("children", internals.parent), instance.uuid)
            insert((Instance, instance.uuid), instance)
            insert((Creation, instance.uuid), creation)
            if instance.key is not None:
                insert(("key", instance.workflow_name, instance.key), instance.uuid)
        case InstanceUpdate(instance, read_version, internals):
            stored = rows.get((Instance, instance.uuid))
            if stored is None or stored.version != read_version:
                raise stale_write()
            rows[Internals, instance.uuid] = internals
            rows[Instance, instance.uuid] = replace(
                instance,
                key=stored.key,
                workflow_name=stored.workflow_name,
                metadata=stored.metadata,
                created_at=stored.created_at,
            )
        case Receipt():
            insert((Receipt, record.workflow_instance_uuid, record.key), record)
        case StoredDefinition():
            insert((StoredDefinition, record.name, record.version), record)
            rows["current", record.name] = max(record.version, rows.get(("current", record.name), 0))
        case StoredExecution(queued, progress):
            owner = queued.workflow_instance_uuid
            insert((Queued, queued.uuid), queued)
            insert(("execution key", owner, queued.idempotency_key), queued.uuid)
            if not progress.is_finished:
                holder = rows.get((Progress, rows.get(("holder", owner))))
                if holder is not None and not holder.is_finished:
                    raise WorkflowError("This instance already has an unfinished execution.")
                rows["holder", owner] = queued.uuid
            rows[Progress, queued.uuid] = progress
            append(("executions", owner), queued.uuid)
            if (job := job_of(record)) is not None:
                _apply(rows, job)
        case ProgressUpdate(progress, read_revision):
            stored = rows.get((Progress, progress.execution_uuid))
            if stored is None or stored.revision != read_revision:
                raise stale_write()
            rows[Progress, progress.execution_uuid] = progress
        case _Schedule(name, text):
            rows[_Schedule, name] = text
        case Checkpoint():
            append((Checkpoint, record.execution_uuid), record)
        case Job():
            insert((Job, record.kind, record.key), record)
        case JobUpdate() | JobDeletion() | LeaseRenewal():
            _change_job(rows, record)
        case _:
            append((type(record), record.workflow_instance_uuid), record)


def _change_job(rows: Rows, record: JobUpdate | JobDeletion | LeaseRenewal) -> None:
    read = record.read
    stored = rows.get(key := (Job, read.kind, read.key))
    if stored is None or (read.is_running and stored.lease_token != read.lease_token):
        raise stale_write()
    if isinstance(record, LeaseRenewal):
        rows[key] = replace(stored, due_at=record.until)
    else:  # A layer cannot delete from the one below.
        rows[key] = record.job if isinstance(record, JobUpdate) else None


class MemoryStore(Store):
    def __init__(self) -> None:
        self._rows: Rows = {}
        self._mutex = threading.Lock()
        self._locks = ThreadLocks()
        self._heartbeats: dict[str, Heartbeat] = {}

    def identity(self) -> Hashable:
        return self

    def begin(self, lock_seconds: float) -> Transaction:
        return _MemoryTransaction(self, lock_seconds)

    def close(self) -> None:
        """There is nothing to let go of."""

    def _visible(self) -> Mapping[tuple[Any, ...], Any]:
        transaction = self.current_transaction()
        return transaction.rows if isinstance(transaction, _MemoryTransaction) else self._rows

    def _get(self, kind: type[R], *key: object) -> R | None:
        record: R | None = self._visible().get((kind, *key))
        return None if record is None else _copy(record)

    def _all(self, kind: type[R]) -> Iterator[R]:
        with self._mutex:
            return iter([record for key, record in self._visible().items() if key[0] is kind and record])

    def _listed(self, *log: object) -> list[Any]:
        rows = self._visible()
        with self._mutex:
            return [rows[(*log, position)] for position in range(rows.get(log, 0))]

    def _newest(self, kind: type[R], uuid: str, limit: int, offset: int = 0) -> list[R]:
        rows = self._visible()
        with self._mutex:
            positions = range(rows.get((kind, uuid), 0))[::-1][offset : offset + limit]
            return [_copy(rows[kind, uuid, position]) for position in positions]

    def get_instance(self, uuid: str) -> Instance | None:
        return self._get(Instance, uuid)

    def find_by_key(self, workflow_name: str, key: str) -> Instance | None:
        return self._get(Instance, self._visible().get(("key", workflow_name, key)))

    def get_creation(self, uuid: str) -> Creation | None:
        return self._get(Creation, uuid)

    def get_history(self, uuid: str, limit: int, offset: int = 0) -> list[HistoryRecord]:
        return self._newest(HistoryRecord, uuid, limit, offset)

    def get_failed_attempts(self, uuid: str, limit: int) -> list[FailedAttempt]:
        return self._newest(FailedAttempt, uuid, limit)

    def get_audit(self, uuid: str, limit: int) -> list[AuditEntry]:
        return self._newest(AuditEntry, uuid, limit)

    def get_receipt(self, uuid: str, key: str) -> Receipt | None:
        return self._get(Receipt, uuid, key)

    def get_fingerprints(self, uuids: Sequence[str]) -> dict[str, set[str]]:
        logs = {uuid: self._listed(Fingerprints, uuid) for uuid in uuids}
        return {uuid: set().union(*(each.fingerprints for each in log)) for uuid, log in logs.items() if log}

    def find_due(
        self, now: datetime, limit: int, after: Due | None = None, skip: Collection[Waiting] = ()
    ) -> list[Due]:
        return _page([due for due in self._timers() if due.due_at <= now], limit, after, skip)

    def _timers(self) -> Iterator[Due]:
        rows = self._visible()
        for instance in self._all(Instance):
            if (at := swept_at(instance, rows[Internals, instance.uuid])) is not None:
                current_version = self.current_version(instance.workflow_name) or 0
                due = Due(at, instance.uuid, _waiting(instance), current_version, instance.uuid)
                if (first := first_due(instance)) is not None:
                    due = due._replace(waiting=due.waiting._replace(state=first.state), event=first.event)
                yield due

    def find_jobs(
        self, kind: str, now: datetime, limit: int, after: Due | None = None, skip: Collection[Waiting] = ()
    ) -> list[Due]:
        found = [self._due(job) for job in self._all(Job) if job.kind == kind and job.is_due(now)]
        return _page(found, limit, after, skip)

    def _due(self, job: Job) -> Due:
        assert job.due_at is not None
        instance = self._visible().get((Instance, job.instance_uuid))
        name, version, state = _waiting(instance) if instance else ("", 0, job.instance_uuid or job.key)
        waiting = Waiting(job.workflow_name or name, job.definition_version or version, state)
        current_version = job.definition_version or self.current_version(name) or 0
        return Due(job.due_at, job.key, waiting, current_version, job.instance_uuid)

    def next_due(self, kinds: Sequence[str]) -> dict[str, datetime]:
        found = [(job.due_at, job.kind) for job in self._all(Job) if job.due_at is not None]
        found += [(due.due_at, TIMER) for due in self._timers()]
        return {kind: at for at, kind in sorted(found, reverse=True) if kind in kinds}

    def get_job(self, kind: str, key: str) -> Job | None:
        return self._get(Job, kind, key)

    def get_jobs(self, instance_uuid: str) -> list[Job]:
        return [job for job in self._all(Job) if job.instance_uuid == instance_uuid]

    def find_running_jobs(self, started_before: datetime, limit: int) -> list[Job]:
        running = [job for job in self._all(Job) if job.started_at and job.started_at <= started_before]
        return sorted(running, key=lambda job: (job.started_at, job.key))[:limit]

    def get_internals(self, uuid: str) -> Internals | None:
        return self._get(Internals, uuid)

    def get_children(self, uuid: str, round_: int, has_ended: bool, limit: int) -> list[Instance]:
        rows = self._visible()
        children = [
            child
            for child in self._listed("children", uuid)
            if (rows[Internals, child].parent_round, rows[Internals, child].has_ended) == (round_, has_ended)
        ]
        return [_copy(rows[Instance, child]) for child in children[:limit]]

    def get_running_children(self, uuid: str) -> dict[str, Internals]:
        running = filter(self._is_running_child, self._listed("children", uuid))
        return {child: _copy(self._visible()[Internals, child]) for child in running}

    def list_children(self, uuid: str, limit: int) -> list[Instance]:
        return [_copy(self._visible()[Instance, child]) for child in self._listed("children", uuid)[:limit]]

    def get_execution(self, uuid: str) -> StoredExecution | None:
        with self._mutex:  # So that all three are of one commit.
            queued, progress, job = (
                self._get(Queued, uuid),
                self._get(Progress, uuid),
                self.get_job(QUEUED, uuid),
            )
        return StoredExecution(queued, with_job(progress, job)) if queued and progress else None

    def find_execution(self, instance_uuid: str, key: str) -> StoredExecution | None:
        return self.get_execution(self._visible().get(("execution key", instance_uuid, key), ""))

    def list_executions(self, instance_uuid: str, limit: int) -> list[StoredExecution]:
        uuids = self._listed("executions", instance_uuid)[::-1][:limit]
        return [execution for uuid in uuids if (execution := self.get_execution(uuid))]

    def get_checkpoints(self, execution: Queued) -> list[Checkpoint]:
        return [_copy(each) for each in self._listed(Checkpoint, execution.uuid)]

    def count_busy(self, workflow_name: str) -> dict[tuple[int, Waiting], int]:
        rows = self._visible()
        return Counter(
            (queued.definition_version, _waiting(rows[Instance, queued.workflow_instance_uuid]))
            for queued in self._all(Queued)
            if queued.workflow_name == workflow_name and not rows[Progress, queued.uuid].is_finished
        )

    def find_parked(self, limit: int, workflow_name: str | None = None) -> list[Instance]:
        parked = {
            (instance.timeout_retry.parked_at, instance.uuid): instance
            for instance in self._all(Instance)
            if instance.timeout_retry is not None
            and instance.timeout_retry.parked_at is not None
            and workflow_name in (None, instance.workflow_name)
        }
        return [_copy(parked[order]) for order in sorted(parked)[:limit]]

    def count_instances(self, workflow_name: str) -> dict[Waiting, int]:
        counted = (each for each in self._all(Instance) if not each.terminated)
        return Counter(_waiting(each) for each in counted if each.workflow_name == workflow_name)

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
        return sorted(
            instance.uuid
            for instance in self._all(Instance)
            if (instance.workflow_name, instance.definition_version) == (workflow_name, version)
            and (states is None or not instance.entered_at.keys().isdisjoint(states))
            and instance.entered_at.keys().isdisjoint(exclude_states)
            and not instance.terminated
            and instance.uuid > after
            and (not only_running_children or self._is_running_child(instance.uuid))
        )[:limit]

    def _is_running_child(self, uuid: str) -> bool:
        internals: Internals = self._visible()[Internals, uuid]
        return internals.parent is not None and not internals.has_ended

    def get_definition(self, name: str, version: int) -> StoredDefinition | None:
        return self._get(StoredDefinition, name, version)

    def current_version(self, name: str) -> int | None:
        return self._visible().get(("current", name))

    def list_versions(self) -> dict[str, list[int]]:
        versions: dict[str, list[int]] = {}
        for name, version in sorted((each.name, each.version) for each in self._all(StoredDefinition)):
            versions.setdefault(name, []).append(version)
        return versions

    def get_schedule(self, workflow_name: str) -> str | None:
        return self._visible().get((_Schedule, workflow_name))

    def save_schedule(self, workflow_name: str, record: str) -> None:
        with self.transaction() as transaction:
            assert isinstance(transaction, _MemoryTransaction)
            transaction.write(_Schedule(workflow_name, record))

    def save_heartbeat(self, heartbeat: Heartbeat, forget_before: datetime) -> None:
        with self._mutex:
            recent = {name: beat for name, beat in self._heartbeats.items() if beat.seen_at >= forget_before}
            self._heartbeats = {**recent, heartbeat.worker: heartbeat}

    def list_heartbeats(self) -> list[Heartbeat]:
        return sorted(self._heartbeats.values(), key=lambda beat: beat.seen_at, reverse=True)


def _page(found: list[Due], limit: int, after: Due | None, skip: Collection[Waiting]) -> list[Due]:
    later = (due for due in found if after is None or due[:2] > after[:2])
    return sorted(due for due in later if due.waiting not in skip)[:limit]


def _waiting(instance: Instance) -> Waiting:
    return Waiting(instance.workflow_name, instance.definition_version, instance.current_state)


class _MemoryTransaction(Transaction):
    """Writes go to a layer over the store's rows, one layer per savepoint, and are repeated at commit."""

    def __init__(self, store: MemoryStore, lock_seconds: float) -> None:
        super().__init__(lock_seconds)
        self.rows = ChainMap({}, store._rows)
        self._store = store
        self._writes: list[_Write] = []
        self._savepoints: list[int] = []
        self._held: set[str] = set()

    def _acquire(self, name: str, seconds: float) -> bool:
        self.require_open()
        if name not in self._held and self._store._locks.acquire(name, seconds):
            self._held.add(name)
        return name in self._held

    def lock_instance(self, uuid: str, wait: bool = True) -> Locked | None:
        if not self._acquire(uuid, self.lock_seconds if wait else 0):
            if wait:
                raise busy(f"Instance {uuid}", self.lock_seconds, uuid)
            return None
        instance = self._store.get_instance(uuid)
        if instance is None:
            return None
        current_version = self._store.current_version(instance.workflow_name) or 0
        return Locked(instance, current_version, self.rows[Internals, uuid])

    def lock_name(self, name: str) -> None:
        if not self._acquire(name, self.lock_seconds):
            raise busy(name, self.lock_seconds)

    def write(self, *records: _Write) -> None:
        self.require_open()
        copies, staged = list(map(_copy_write, records)), self.rows.new_child()
        for record in copies:  # Staged, so that a conflict leaves none of them behind.
            _apply(staged, record)
        self.rows.update(staged.maps[0])
        self._writes += copies

    def connection(self) -> None:
        return None

    def _push_savepoint(self, eager: bool) -> None:
        self._savepoints.append(len(self._writes))
        self.rows.maps.insert(0, {})

    def _release_savepoint(self) -> None:
        self._savepoints.pop()
        self.rows.update(self.rows.maps.pop(0))

    def _roll_back_savepoint(self) -> None:
        del self._writes[self._savepoints.pop() :]
        del self.rows.maps[0]

    def _commit(self) -> None:
        with self._store._mutex:
            staged = ChainMap({}, self._store._rows)
            for record in self._writes:
                _apply(staged, record)
            self._store._rows.update(staged.maps[0])

    def _close(self, committed: bool) -> None:
        for name in self._held:
            self._store._locks.release(name)
