"""Converts between records and table rows.

The statements of an event are written out, with `?` for each value, because building and binding them
through SQLAlchemy's expression layer costs more than the database's own work.
"""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from statedeck.data import decode, encode
from statedeck.records import (
    AuditEntry,
    FailedAttempt,
    HistoryRecord,
    Instance,
    Receipt,
    StoredDefinition,
    TimeoutRetry,
    due_at,
)
from statedeck.store.troubles import Trouble
from statedeck.store.types import InstanceUpdate, NewInstance, Write

Row = tuple[Any, ...]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + _MICROSECOND * micros


INSTANCE_COLUMNS = (
    "uuid, business_key, workflow_name, current_state, version, definition_version, expires_at, "
    "timeout_retry, last_transition_at, context, metadata, created_at, updated_at"
)
CURRENT_VERSION = "(SELECT max(d.version) FROM statedeck_definitions d WHERE d.name = workflow_name)"
SELECT_TO_LOCK = (
    f"SELECT {INSTANCE_COLUMNS}, troubles, {CURRENT_VERSION} FROM statedeck_instances WHERE uuid = ?"
)


def to_instance(row: Sequence[Any]) -> Instance:
    uuid, key, workflow, state, version, definition_version, expires, retry, moved = row[:9]
    context, metadata, created, updated = row[9:13]
    return Instance(
        uuid,
        key,
        workflow,
        state,
        version,
        definition_version,
        None if expires is None else from_micros(expires),
        to_timeout_retry(retry),
        from_micros(moved),
        decode(context),
        decode(metadata),
        from_micros(created),
        from_micros(updated),
    )


def to_timeout_retry(text: str | None) -> TimeoutRetry | None:
    return None if text is None else msgspec.json.decode(text, type=TimeoutRetry)


_CHANGING_COLUMNS = (
    "current_state",
    "version",
    "definition_version",
    "expires_at",
    "due_at",
    "parked_at",
    "timeout_retry",
    "last_transition_at",
    "updated_at",
    "context",
    "cause",
    "cause_at",
    "troubles",
)
UPDATE_INSTANCE = (
    f"UPDATE statedeck_instances SET {' = ?, '.join(_CHANGING_COLUMNS)} = ? WHERE uuid = ? AND version = ?"
)
_INTO_INSTANCES = (
    f"statedeck_instances ({', '.join(_CHANGING_COLUMNS)}, "
    "uuid, business_key, workflow_name, created_at, metadata)"
)
_INTO_LOG = {
    HistoryRecord: "statedeck_history (instance_uuid, created_at, record)",
    FailedAttempt: "statedeck_failed_attempts (instance_uuid, created_at, record)",
}
_INTO_AUDIT = "statedeck_audit (instance_uuid, created_at, record, action, actor, workflow_name)"


def _changing_values(instance: Instance, troubles: list[Trouble] | None) -> Row:
    retry, due = instance.timeout_retry, due_at(instance)
    return (
        instance.current_state,
        instance.version,
        instance.definition_version,
        None if instance.expires_at is None else to_micros(instance.expires_at),
        None if due is None else to_micros(due),
        None if retry is None or retry.parked_at is None else to_micros(retry.parked_at),
        None if retry is None else _json(retry),
        to_micros(instance.last_transition_at),
        to_micros(instance.updated_at),
        _json(instance.context),
        *(_trouble_values(troubles) if troubles else (None, None, None)),
    )


def _trouble_values(troubles: Sequence[Trouble]) -> Row:
    return troubles[0].cause.digest, to_micros(troubles[0].since), _json(troubles)


def _json(value: object) -> str:
    return encode(value).decode()


def insert_statement(into: str, columns: int, rows: int = 1) -> str:
    values = f"({'?, ' * (columns - 1)}?)"
    return f"INSERT INTO {into} VALUES {', '.join([values] * rows)}"


class Batch:
    """Rows waiting to be written: inserts by their target, in order, and then updates of instances."""

    __slots__ = ("inserts", "updates")

    def __init__(self) -> None:
        self.inserts: dict[str, list[Row]] = {}
        self.updates: list[Row] = []

    def __bool__(self) -> bool:
        return bool(self.inserts or self.updates)

    def add(self, records: Sequence[Write], troubles: Mapping[str, list[Trouble]]) -> None:
        """`troubles` is by UUID, and need not name the instances that have none."""
        for record in records:
            if isinstance(record, InstanceUpdate):
                changing = _changing_values(record.instance, troubles.get(record.instance.uuid))
                self.updates.append((*changing, record.instance.uuid, record.read_version))
            else:
                for into, row in _inserts(record, troubles):
                    self.inserts.setdefault(into, []).append(row)

    def extend(self, other: "Batch") -> None:
        for into, rows in other.inserts.items():
            self.inserts.setdefault(into, []).extend(rows)
        self.updates += other.updates


def _inserts(
    record: NewInstance | HistoryRecord | Receipt | FailedAttempt | AuditEntry | StoredDefinition,
    troubles: Mapping[str, list[Trouble]],
) -> list[tuple[str, Row]]:
    match record:
        case HistoryRecord() | FailedAttempt():
            row: Row = (record.workflow_instance_uuid, to_micros(record.created_at), _json(record))
            return [(_INTO_LOG[type(record)], row)]
        case AuditEntry():
            row = (record.workflow_instance_uuid, to_micros(record.created_at), _json(record))
            action = None if record.is_batch_item else record.action
            return [(_INTO_AUDIT, (*row, action, record.actor, record.workflow_name))]
        case NewInstance(new, creation):
            fixed = (new.uuid, new.key, new.workflow_name, to_micros(new.created_at), _json(new.metadata))
            return [
                (_INTO_INSTANCES, (*_changing_values(new, troubles.get(new.uuid)), *fixed)),
                ("statedeck_creations (instance_uuid, record)", (new.uuid, _json(creation))),
            ]
        case Receipt():
            row = (record.workflow_instance_uuid, record.key, _json(record))
            return [("statedeck_receipts (instance_uuid, idempotency_key, record)", row)]
        case StoredDefinition():
            row = (record.name, record.version, _json(record))
            return [("statedeck_definitions (name, version, record)", row)]
