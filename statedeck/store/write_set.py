"""Turns records into the rows to write.

The statements of an event are written out, with `?` for each value, because building and binding them
through SQLAlchemy's expression layer costs more than the database's own work.
"""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from statedeck.data import encode
from statedeck.records import (
    AuditEntry,
    FailedAttempt,
    HistoryRecord,
    Instance,
    Receipt,
    StoredDefinition,
    first_due,
)
from statedeck.store.durable import (
    NO_INTERNALS,
    Checkpoint,
    Fingerprints,
    Internals,
    Progress,
    ProgressUpdate,
    StoredExecution,
)
from statedeck.store.incidents import Incident
from statedeck.store.index_rows import index_changes
from statedeck.store.jobs import Job, JobDeletion, JobUpdate, LeaseRenewal, job_of
from statedeck.store.rows import CHANGING_JOB_COLUMNS, JOB_COLUMNS, Read, Row, to_micros
from statedeck.store.statements import Statement, delete, insert, update
from statedeck.store.transaction import stale_write
from statedeck.store.types import Insert, InstanceUpdate, NewInstance, Write, swept_at

_FIXED_COLUMNS = "uuid, business_key, workflow_name, created_at, metadata, parent_uuid, parent_round"
_PROGRESS_COLUMNS = "revision, holds, progress"
_UPDATE_PROGRESS = update("statedeck_executions", _PROGRESS_COLUMNS, "uuid, revision")
_INTO_EXECUTIONS = insert(
    "statedeck_executions",
    f"{_PROGRESS_COLUMNS}, uuid, instance_uuid, idempotency_key, workflow_name, definition_version, "
    "from_state, record",
)
_INTO_JOBS = insert("statedeck_jobs", JOB_COLUMNS)
_INTO_LOG = {
    HistoryRecord: insert("statedeck_history", "instance_uuid, created_at, record"),
    FailedAttempt: insert("statedeck_failed_attempts", "instance_uuid, created_at, record"),
}
_INTO_AUDIT = insert("statedeck_audit", "instance_uuid, created_at, record, action, actor, workflow_name")


def _changing(instance: Instance, internals: Internals, stored: Read | None) -> tuple[str, Row]:
    """Columns and their values, without the groups that are as `stored`.

    Writing a column again would cost the upkeep of its indexes, and for a large context much more.
    """
    old, _, old_internals = stored.locked if stored else (None, None, NO_INTERNALS)
    columns, retry, context = "version, updated_at", instance.timeout_retry, _json(instance.context)
    values: Row = instance.version, to_micros(instance.updated_at)
    if old is None or _place(old) != _place(instance):
        columns += ", current_state, definition_version, last_transition_at"
        values += instance.current_state, instance.definition_version, to_micros(instance.last_transition_at)
    if old is None or old.configuration != instance.configuration:
        first = first_due(instance)
        columns += ", configuration"
        values += (instance.configuration and _json(instance.configuration),)
        if old is None or first_due(old) != first:
            columns += ", due_state, due_event"
            values += (first.state, first.event) if first else (None, None)
    if old is None or old.terminated != instance.terminated:
        columns += ", terminated"
        values += (1 if instance.terminated else None,)
    expires_at, due_at = instance.expires_at, swept_at(instance, internals)
    if old is None or old.expires_at != expires_at or swept_at(old, old_internals) != due_at:
        columns += ", expires_at, due_at"
        values += expires_at and to_micros(expires_at), due_at and to_micros(due_at)
    if old is None or old.timeout_retry != retry:
        columns += ", parked_at, timeout_retry"
        values += retry and retry.parked_at and to_micros(retry.parked_at), retry and _json(retry)
    if old is None or internals != old_internals:
        rest = replace(internals, incidents=()) if internals.incidents else internals
        columns += ", has_ended, internals"
        values += (
            None if internals.parent is None else int(internals.has_ended),
            None if rest == NO_INTERNALS else _json(rest),
        )
    if old is None or internals.incidents != old_internals.incidents:
        columns += ", cause, cause_at, incidents"
        values += _incident_values(internals.incidents) if internals.incidents else (None, None, None)
    if stored is None or stored.context != context:
        columns += ", context"
        values += (context,)
    return columns, values


def _place(instance: Instance) -> Row:
    return instance.current_state, instance.definition_version, instance.last_transition_at


def _progress_values(progress: Progress) -> Row:
    return (
        progress.revision,
        None if progress.is_finished else progress.workflow_instance_uuid,
        _json(progress),
    )


def _job_values(job: Job) -> Row:
    due, parked, started = (each and to_micros(each) for each in (job.due_at, job.parked_at, job.started_at))
    flags = int(job.is_cancelled), int(job.is_wanted_again)
    return due, job.attempts, job.last_error, parked, started, job.lease_token, *flags, job.state, job.event


def _job_change(record: JobUpdate | JobDeletion | LeaseRenewal) -> tuple[Statement, Row]:
    read = record.read
    keys = "kind, key, lease_token" if read.is_running else "kind, key"
    where: Row = (read.kind, read.key, read.lease_token) if read.is_running else (read.kind, read.key)
    if isinstance(record, JobUpdate):
        return update("statedeck_jobs", CHANGING_JOB_COLUMNS, keys), _job_values(record.job) + where
    if isinstance(record, LeaseRenewal):
        return update("statedeck_jobs", "due_at", keys), (to_micros(record.until), *where)
    return delete("statedeck_jobs", keys), where


def _incident_values(incidents: Sequence[Incident]) -> Row:
    return incidents[0].cause.digest, to_micros(incidents[0].since), _json(incidents)


def _json(value: object) -> str:
    return encode(value).decode()


class WriteSet:
    """Rows waiting to be written, by their statement: inserts, changes, and then the rows that index those.

    Each change must find exactly one row. Otherwise what it was based on is stale, and nothing may commit.
    """

    __slots__ = ("changes", "indexing", "inserts")

    def __init__(self) -> None:
        self.inserts: dict[Statement, list[Row]] = {}
        self.changes: dict[Statement, list[Row]] = {}
        self.indexing: dict[Statement, list[Row]] = {}

    def __bool__(self) -> bool:
        return bool(self.inserts or self.changes)

    def add(self, records: Sequence[Write], unwritten: dict[str, Read]) -> None:
        """An update takes its row out of `unwritten`, which is by UUID.

        That may lack an instance only if it has no configuration, before or after.
        """
        for record in records:
            if isinstance(record, InstanceUpdate):
                stored = unwritten.pop(uuid := record.instance.uuid, None)
                columns, values = _changing(record.instance, record.internals, stored)
                if stored and (record.instance.configuration or stored.locked.instance.configuration):
                    self._index(record, stored)
                statement = update("statedeck_instances", columns, "uuid, version")
                self.changes.setdefault(statement, []).append((*values, uuid, record.read_version))
            elif isinstance(record, ProgressUpdate):
                where = record.progress.execution_uuid, record.read_revision
                self.changes.setdefault(_UPDATE_PROGRESS, []).append(
                    _progress_values(record.progress) + where
                )
            elif isinstance(record, JobUpdate | JobDeletion | LeaseRenewal):
                statement, row = _job_change(record)
                self.changes.setdefault(statement, []).append(row)
            else:
                for into, row in _inserts(record):
                    self.inserts.setdefault(into, []).append(row)
                if isinstance(record, NewInstance) and record.instance.configuration:
                    self._index(record, None)

    def _index(self, record: NewInstance | InstanceUpdate, stored: Read | None) -> None:
        for statement, row in index_changes(record.instance, record.internals, stored):
            self.indexing.setdefault(statement, []).append(row)

    def extend(self, other: "WriteSet") -> None:
        for into, rows in other.inserts.items():
            self.inserts.setdefault(into, []).extend(rows)
        for statement, rows in other.changes.items():
            self.changes.setdefault(statement, []).extend(rows)
        for statement, rows in other.indexing.items():
            self.indexing.setdefault(statement, []).extend(rows)

    def send(self, execute_many: Callable[[str, list[Row]], Any]) -> None:
        self.send_by(lambda statement, rows: execute_many(statement.sql, rows))

    def send_by(self, execute: Callable[[Statement, list[Row]], Any]) -> None:
        for statement, rows in self.inserts.items():
            execute(statement, rows)
        for statement, rows in self.changes.items():
            if execute(statement, rows).rowcount != len(rows):
                raise stale_write()
        for statement, rows in self.indexing.items():
            execute(statement, rows)


def _inserts(record: Insert) -> list[tuple[Statement, Row]]:
    match record:
        case HistoryRecord() | FailedAttempt():
            row: Row = (record.workflow_instance_uuid, to_micros(record.created_at), _json(record))
            return [(_INTO_LOG[type(record)], row)]
        case AuditEntry():
            row = (record.workflow_instance_uuid, to_micros(record.created_at), _json(record))
            action = record.action if record.is_listed else None
            return [(_INTO_AUDIT, (*row, action, record.actor, record.workflow_name))]
        case NewInstance(new, creation, internals):
            fixed = (new.uuid, new.key, new.workflow_name, to_micros(new.created_at), _json(new.metadata))
            parent = (None, None) if (link := internals.parent_link) is None else (link.uuid, link.round)
            columns, values = _changing(new, internals, None)
            return [
                (insert("statedeck_instances", f"{columns}, {_FIXED_COLUMNS}"), (*values, *fixed, *parent)),
                (insert("statedeck_creations", "instance_uuid, record"), (new.uuid, _json(creation))),
            ]
        case Receipt():
            row = (record.workflow_instance_uuid, record.key, _json(record))
            return [(insert("statedeck_receipts", "instance_uuid, idempotency_key, record"), row)]
        case StoredDefinition():
            row = (record.name, record.version, _json(record))
            return [(insert("statedeck_definitions", "name, version, record"), row)]
        case StoredExecution(queued, progress):
            ids = queued.uuid, queued.workflow_instance_uuid, queued.idempotency_key
            place = queued.workflow_name, queued.definition_version, queued.from_state
            row, job = (*_progress_values(progress), *ids, *place, _json(queued)), job_of(record)
            return [(_INTO_EXECUTIONS, row), *(_inserts(job) if job else ())]
        case Checkpoint():
            row = (record.workflow_instance_uuid, record.execution_uuid, _json(record))
            return [(insert("statedeck_checkpoints", "instance_uuid, execution_uuid, record"), row)]
        case Fingerprints():
            row = (record.workflow_instance_uuid, _json(record.fingerprints))
            return [(insert("statedeck_fingerprints", "instance_uuid, fingerprints"), row)]
        case Job():
            row = (
                record.kind,
                record.key,
                record.instance_uuid,
                record.workflow_name,
                record.definition_version,
            )
            return [(_INTO_JOBS, row + _job_values(record))]
