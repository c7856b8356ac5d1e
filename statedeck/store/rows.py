"""Reads records from table rows. `write_set.py` goes the other way."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec.structs import replace

from statedeck.data import decode
from statedeck.records import (
    Configuration,
    Instance,
    TimeoutRetry,
)
from statedeck.store.durable import (
    NO_INTERNALS,
    Internals,
    Progress,
    Queued,
    StoredExecution,
    decode_internals,
)
from statedeck.store.incidents import Incident
from statedeck.store.jobs import Job, with_job
from statedeck.store.types import Locked

Row = tuple[Any, ...]
ContextReader = Callable[[str], Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + _MICROSECOND * micros


INSTANCE_COLUMNS = (
    "uuid, business_key, workflow_name, current_state, version, definition_version, expires_at, "
    "timeout_retry, last_transition_at, context, metadata, created_at, updated_at, configuration, terminated"
)
CURRENT_VERSION = "(SELECT max(d.version) FROM statedeck_definitions d WHERE d.name = workflow_name)"
INTERNALS_COLUMNS = "internals, incidents"
SELECT_TO_LOCK = (
    f"SELECT {INSTANCE_COLUMNS}, id, {INTERNALS_COLUMNS}, {CURRENT_VERSION} FROM statedeck_instances"
)
SELECT_ONE = f"{SELECT_TO_LOCK} WHERE uuid = ?"
_read_configuration = msgspec.json.Decoder(Configuration).decode


def to_instance(row: Sequence[Any], read_context: ContextReader = decode) -> Instance:
    uuid, key, workflow, state, version, definition_version, expires, retry, moved = row[:9]
    context, metadata, created, updated, configuration, terminated = row[9:15]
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
        read_context(context),
        decode(metadata),
        from_micros(created),
        from_micros(updated),
        None if configuration is None else _read_configuration(configuration),
        terminated is not None,
    )


def to_timeout_retry(text: str | None) -> TimeoutRetry | None:
    return None if text is None else msgspec.json.decode(text, type=TimeoutRetry)


def to_incidents(text: str) -> tuple[Incident, ...]:
    return msgspec.json.decode(text, type=tuple[Incident, ...])


def to_internals(text: str | None, incidents: str | None) -> Internals:
    """Takes the INTERNALS_COLUMNS."""
    internals = NO_INTERNALS if text is None else decode_internals(text)
    return internals if incidents is None else replace(internals, incidents=to_incidents(incidents))


CHANGING_JOB_COLUMNS = (
    "due_at, attempts, last_error, parked_at, started_at, lease_token, is_cancelled, is_wanted_again, "
    "state, event"
)
JOB_COLUMNS = f"kind, key, instance_uuid, workflow_name, definition_version, {CHANGING_JOB_COLUMNS}"
# An execution's progress, which `to_progress` reads, and where to select it from.
PROGRESS_WITH_JOB = "e.progress, " + ", ".join(f"j.{name}" for name in JOB_COLUMNS.split(", "))
EXECUTIONS_WITH_JOBS = (
    "statedeck_executions e LEFT JOIN statedeck_jobs j ON j.kind = 'queued' AND j.key = e.uuid"
)
SELECT_EXECUTIONS = f"SELECT record, {PROGRESS_WITH_JOB} FROM {EXECUTIONS_WITH_JOBS}"


def to_job(row: Sequence[Any]) -> Job:
    kind, key, instance, workflow, version, due, attempts, error, parked, started, token = row[:11]
    is_cancelled, is_wanted_again, state, event = row[11:]
    due, parked, started = (None if each is None else from_micros(each) for each in (due, parked, started))
    return Job(
        kind,
        key,
        due,
        instance,
        workflow,
        version,
        attempts,
        error,
        parked,
        started,
        token,
        bool(is_cancelled),
        bool(is_wanted_again),
        state,
        event,
    )


def to_progress(row: Sequence[Any]) -> Progress:
    return with_job(msgspec.json.decode(row[0], type=Progress), None if row[1] is None else to_job(row[1:]))


def execution_query(**columns: str) -> tuple[str, Row]:
    condition = " AND ".join(f"e.{column} = ?" for column in columns)
    return f"{SELECT_EXECUTIONS} WHERE {condition}", tuple(columns.values())


def to_execution(row: Sequence[Any]) -> StoredExecution:
    return StoredExecution(msgspec.json.decode(row[0], type=Queued), to_progress(row[1:]))


class Read(msgspec.Struct, frozen=True, gc=False):
    """An instance's row as it was locked, with its context as text too."""

    locked: Locked
    context: str
    id: int


def to_read(row: Sequence[Any], read_context: ContextReader) -> Read:
    """Takes a row of SELECT_TO_LOCK."""
    locked = Locked(to_instance(row, read_context), row[-1] or 0, to_internals(row[-3], row[-2]))
    return Read(locked, row[9], row[-4])
