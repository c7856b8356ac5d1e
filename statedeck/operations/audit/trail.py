"""One instance's audit trail: its entries in the log, and what its history and its versions tell.

The log itself leaves out a program's routine events. They are turned into entries here, as they are read.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Table, bindparam, select

from statedeck.definition import ON_ENTER
from statedeck.errors import WorkflowInstanceNotFoundError
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.operations.reporting.documents import history_documents
from statedeck.operations.search import resolve
from statedeck.records import (
    MIGRATED,
    TERMINATED,
    AuditEntry,
    Creation,
    Execution,
    FailedAttempt,
    HistoryRecord,
    Instance,
    Record,
)
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import as_uuid
from statedeck.store.rows import to_micros
from statedeck.store.schema.core import audit, failed_attempts, history
from statedeck.store.schema.durable import executions

# Those that a trail can have, though the log has none.
ACTIONS = ("publish", "start", "send", "migrate")
_ROWS_AT_ONCE = 100
_OWN_SOURCES = ("timeout", "join", "onEnter", "onDone", "always", "parent", "schedule")


class _Source(IntEnum):
    """At equal times, in the order in which they can happen."""

    PUBLISHING = 0
    START = 1
    QUEUEING = 2
    STEP = 3
    ATTEMPT = 4
    LOG = 5


class _Log:
    """One of the tables that have a record for each thing that happened to an instance."""

    def __init__(self, table: Table, kind: type[Record]) -> None:
        self.kind = kind
        self.places = select(table.c.created_at, table.c.id).where(table.c.instance_uuid == bindparam("uuid"))
        self.records = select(table.c.id, table.c.record).where(table.c.id.in_(bindparam("ids")))


_LOGS = {
    _Source.STEP: _Log(history, HistoryRecord),
    _Source.ATTEMPT: _Log(failed_attempts, FailedAttempt),
    _Source.LOG: _Log(audit, AuditEntry),
}
# A queued event is in history only once it has completed.
_NOT_COMPLETED = select(executions.c.id, executions.c.uuid).where(
    executions.c.instance_uuid == bindparam("uuid"),
    executions.c.holds.is_not(None) | executions.c.progress.like('%"cancelled"%'),
)
_MIGRATIONS = select(history.c.record).where(
    history.c.instance_uuid == bindparam("uuid"), history.c.record.like(f'%"{MIGRATED}"%')
)


class _Place(NamedTuple):
    micros: int
    source: int
    row_id: int

    @property
    def cursor(self) -> int:
        return self.row_id * len(_Source) + self.source


class Subject(NamedTuple):
    """`instance` is None once it has been deleted. Only its entries in the log are left then."""

    uuid: str
    instance: Instance | None


def find_subject(runtime: Runtime, uuid_or_key: str, workflow: str | None) -> Subject:
    try:
        instance = resolve(runtime, uuid_or_key.strip(), workflow)
    except WorkflowInstanceNotFoundError:
        uuid = as_uuid(uuid_or_key.strip())
        if uuid and runtime.get_instance(uuid) is None and runtime.store.get_audit(uuid, 1):
            return Subject(uuid, None)
        raise
    return Subject(instance.uuid, instance)


def trail_of(runtime: Runtime, subject: Subject, after: int | None) -> Iterator[tuple[int, AuditEntry]]:
    """Newest first and masked, each with the cursor that continues `after` it."""
    entries = dict(_outside_the_logs(runtime, subject.instance)) if subject.instance else {}
    queued = {each.detail.get("execution") for each in entries.values()}
    rows = [
        (micros, source, row_id)
        for source, log in _LOGS.items()
        for micros, row_id in fetch(sql_store(runtime), log.places, uuid=subject.uuid)
    ]
    places = sorted([*entries, *map(_Place._make, rows)], reverse=True)
    if after is not None:
        places = places[next((n + 1 for n, each in enumerate(places) if each.cursor == after), len(places)) :]
    for start in range(0, len(places), _ROWS_AT_ONCE):
        chunk = places[start : start + _ROWS_AT_ONCE]
        read = {
            place: _entry_for(subject, record)
            for place, record in _records(runtime, chunk)
            if not (subject.instance and _is_told_elsewhere(record, queued))
        }
        found = {each.cursor: entry for each in chunk if (entry := read.get(each) or entries.get(each))}
        masked = history_documents(runtime, subject.instance or subject.uuid, list(found.values()))
        for (cursor, entry), document in zip(found.items(), masked, strict=True):
            yield cursor, replace(entry, reason=document.get("reason"))


def _records(runtime: Runtime, places: list[_Place]) -> Iterator[tuple[_Place, Record]]:
    for source, log in _LOGS.items():
        if by_id := {each.row_id: each for each in places if each.source == source}:
            for row_id, text in fetch(sql_store(runtime), log.records, ids=list(by_id)):
                yield by_id[row_id], msgspec.json.decode(text, type=log.kind)


def _is_told_elsewhere(record: Record, queued: set[str | None]) -> bool:
    """An event that was sent by hand is there as its step, its failed attempt or its execution too."""
    if not isinstance(record, AuditEntry) or record.action != "send":
        return False
    return record.detail["outcome"] != "queued" or record.detail["execution"] in queued


def _entry_for(subject: Subject, record: Record) -> AuditEntry | None:
    if isinstance(record, AuditEntry):
        return record
    if (instance := subject.instance) is None:
        return None
    if isinstance(record, FailedAttempt):
        return _entry(instance, record, "send", event=record.event_name, outcome="rolled-back")
    assert isinstance(record, HistoryRecord)
    where = {"step": record.uuid, "to": record.to_state}
    if record.event_name == MIGRATED:
        old, new = record.trigger_metadata["fromVersion"], record.definition_version
        return _entry(instance, record, "migrate", fromVersion=old, toVersion=new, **where)
    if record.event_name == TERMINATED:  # Which has an entry of its own.
        return None
    return _entry(instance, record, "send", event=record.event_name, outcome=record.outcome, **where)


def _entry(
    instance: Instance,
    record: Creation | Execution | HistoryRecord | FailedAttempt,
    action: str,
    **detail: object,
) -> AuditEntry:
    trigger = {} if isinstance(record, FailedAttempt) else record.trigger_metadata
    if (source := trigger.get("source")) in _OWN_SOURCES:
        detail["source"] = source
    batch_id = trigger.get("batchId") if source in ("batch", "migration") else None
    return AuditEntry(
        instance.uuid,
        action,
        detail,
        record.created_at,
        record.actor,
        None if isinstance(record, Creation) else record.reason,
        instance.workflow_name,
        instance.key,
        batch_id if isinstance(batch_id, str) and batch_id.isdecimal() else None,
    )


def _outside_the_logs(runtime: Runtime, instance: Instance) -> Iterator[tuple[_Place, AuditEntry]]:
    def placed(source: _Source, number: int, entry: AuditEntry) -> tuple[_Place, AuditEntry]:
        return _Place(to_micros(entry.created_at), source, number), entry

    if (creation := runtime.store.get_creation(instance.uuid)) is None:  # It was deleted this moment.
        return
    first = creation.definition_version
    yield placed(_Source.START, 0, _entry(instance, creation, "start", to=creation.state, version=first))
    for version in _versions_followed(runtime, instance, first):
        stored = runtime.store.get_definition(instance.workflow_name, version)
        assert stored is not None
        who = stored.registered_by, stored.note, stored.name
        entry = AuditEntry("", "publish", {"version": version}, stored.registered_at, *who)
        yield placed(_Source.PUBLISHING, version, entry)
    for row_id, uuid in fetch(sql_store(runtime), _NOT_COMPLETED, uuid=instance.uuid):
        execution = runtime.get_execution(uuid)
        if execution and execution.status != "completed" and execution.event_name != ON_ENTER:
            detail = {"event": execution.event_name, "outcome": "queued", "execution": uuid}
            yield placed(_Source.QUEUEING, row_id, _entry(instance, execution, "send", **detail))


def _versions_followed(runtime: Runtime, instance: Instance, first: int) -> set[int]:
    """The one it started on, those it was migrated to, and those it took up under the policy "latest"."""
    name, last = instance.workflow_name, instance.definition_version
    rows = fetch(sql_store(runtime), _MIGRATIONS, uuid=instance.uuid)
    steps = (msgspec.json.decode(text, type=HistoryRecord) for (text,) in rows)
    between = (number for number in runtime.store.list_versions()[name] if first < number < last)
    return {
        first,
        last,
        *(step.definition_version for step in steps),
        *(number for number in between if runtime.get_definition(name, number).version_policy == "latest"),
    }
