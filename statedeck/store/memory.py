"""A store for tests and simulations, with the transactions and locks of the SQL store."""

import threading
from collections import ChainMap, Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, MutableMapping
from datetime import datetime
from typing import Any, TypeVar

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
    due_at,
)
from statedeck.store.base import Store
from statedeck.store.locks import ThreadLocks
from statedeck.store.transaction import Transaction, busy, stale_write
from statedeck.store.types import Due, InstanceUpdate, Locked, NewInstance, Waiting, Write

R = TypeVar("R", bound=Record)

Rows = MutableMapping[tuple[Any, ...], Any]
"""Everything stored, under keys that start with the kind of record. A stored value is never changed."""


def _copy(record: R) -> R:
    return msgspec.json.decode(encode(record), type=type(record))


def _copy_write(record: Write) -> Write:
    if isinstance(record, NewInstance):
        return NewInstance(_copy(record.instance), _copy(record.creation))
    if isinstance(record, InstanceUpdate):
        return InstanceUpdate(_copy(record.instance), record.read_version)
    return _copy(record)


def _apply(rows: Rows, record: Write) -> None:
    def insert(key: tuple[Any, ...], value: object) -> None:
        if key in rows:
            raise WorkflowError(f"This {type(record).__name__} is already stored.")
        rows[key] = value

    match record:
        case NewInstance(instance, creation):
            insert((Instance, instance.uuid), instance)
            insert((Creation, instance.uuid), creation)
            if instance.key is not None:
                insert(("key", instance.workflow_name, instance.key), instance.uuid)
        case InstanceUpdate(instance, read_version):
            stored = rows.get((Instance, instance.uuid))
            if stored is None or stored.version != read_version:
                raise stale_write()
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
        case _:
            log = (type(record), record.workflow_instance_uuid)
            length = rows.get(log, 0)
            rows[(*log, length)] = record
            rows[log] = length + 1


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
            return iter([record for key, record in self._visible().items() if key[0] is kind])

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

    def find_due(
        self, now: datetime, limit: int, after: Due | None = None, skip: Collection[Waiting] = ()
    ) -> list[Due]:
        found = [
            Due(at, instance.uuid, _waiting(instance), self.current_version(instance.workflow_name) or 0)
            for instance in self._all(Instance)
            if (at := due_at(instance)) is not None and at <= now and _waiting(instance) not in skip
        ]
        return sorted(due for due in found if after is None or due[:2] > after[:2])[:limit]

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
        return Counter(_waiting(each) for each in self._all(Instance) if each.workflow_name == workflow_name)

    def find_instance_uuids(
        self,
        workflow_name: str,
        version: int,
        limit: int,
        *,
        states: Collection[str] | None = None,
        exclude_states: Collection[str] = (),
        after: str = "",
    ) -> list[str]:
        return sorted(
            instance.uuid
            for instance in self._all(Instance)
            if (instance.workflow_name, instance.definition_version) == (workflow_name, version)
            and (states is None or instance.current_state in states)
            and instance.current_state not in exclude_states
            and instance.uuid > after
        )[:limit]

    def get_definition(self, name: str, version: int) -> StoredDefinition | None:
        return self._get(StoredDefinition, name, version)

    def current_version(self, name: str) -> int | None:
        return self._visible().get(("current", name))

    def list_versions(self) -> dict[str, list[int]]:
        versions: dict[str, list[int]] = {}
        for name, version in sorted((each.name, each.version) for each in self._all(StoredDefinition)):
            versions.setdefault(name, []).append(version)
        return versions

    def save_heartbeat(self, heartbeat: Heartbeat, forget_before: datetime) -> None:
        with self._mutex:
            recent = {name: beat for name, beat in self._heartbeats.items() if beat.seen_at >= forget_before}
            self._heartbeats = {**recent, heartbeat.worker: heartbeat}

    def list_heartbeats(self) -> list[Heartbeat]:
        return sorted(self._heartbeats.values(), key=lambda beat: beat.seen_at, reverse=True)


def _waiting(instance: Instance) -> Waiting:
    return Waiting(instance.workflow_name, instance.definition_version, instance.current_state)


class _MemoryTransaction(Transaction):
    """Writes go to a layer over the store's rows, one layer per savepoint, and are repeated at commit."""

    def __init__(self, store: MemoryStore, lock_seconds: float) -> None:
        super().__init__(lock_seconds)
        self.rows = ChainMap({}, store._rows)
        self._store = store
        self._writes: list[Write] = []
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
        return Locked(instance, self._store.current_version(instance.workflow_name) or 0)

    def lock_name(self, name: str) -> None:
        if not self._acquire(name, self.lock_seconds):
            raise busy(name, self.lock_seconds)

    def write(self, *records: Write) -> None:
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
