"""Queued executions as people see them.

The public `Execution` has a whole context for each command. These views are built from the checkpoints'
changes instead. What was queued and what was checkpointed never change, so an open page reads each once.
"""

from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from statedeck.data import JsonObject
from statedeck.definition import ON_ENTER
from statedeck.engine import Trigger
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.jobs.control import cancel_job, retry_job
from statedeck.operations.instances.timeline import brief_changes, brief_value
from statedeck.operations.querying.database import sql_store
from statedeck.operations.reporting.documents import history_documents
from statedeck.principal import Principal
from statedeck.records import ExecutionStatus, Instance, Record, RetryPolicy
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_attribution
from statedeck.runtime.services import known_uuid
from statedeck.store.durable import Checkpoint, Progress, Queued
from statedeck.store.jobs import QUEUED
from statedeck.store.rows import EXECUTIONS_WITH_JOBS, PROGRESS_WITH_JOB, to_progress
from statedeck.text import quote

MOST_COMMANDS_SHOWN = 50
_MOST_REMEMBERED = 512

Remedy = Literal["retry", "cancel"]


class UnknownExecutionError(WorkflowError):
    http_status = 404

    def __init__(self, uuid: str) -> None:
        super().__init__(f"There is no execution {quote(uuid)}.")


class Summary(Record, frozen=True):
    """An execution without its data. `commands` counts those that have run."""

    uuid: str
    event_name: str
    status: ExecutionStatus
    from_state: str
    to_state: str | None
    outcome: str | None
    commands: int
    attempts: int
    max_attempts: int
    actor: str | None
    created_at: datetime
    updated_at: datetime


class _Heading(Record, frozen=True):
    """The few fields of `Queued` that a summary needs."""

    event_name: str | None
    from_state: str
    policy: RetryPolicy
    created_at: datetime
    actor: str | None = None


class _Particulars(Record, frozen=True):
    subject: Any
    reason: str | None
    last_error: str | None


class _Digest(NamedTuple):
    """An execution without its large values."""

    queued: Queued
    checkpoints: tuple[Checkpoint, ...]


class JournalView(NamedTuple):
    """Masked. `entries` are the latest commands, and `next_command` is None if it cannot be told yet."""

    summary: Summary
    particulars: JsonObject
    entries: list[JsonObject]
    next_command: str | None
    # When a worker may next take it; None while one has it, and once it is parked or finished.
    due_at: datetime | None
    is_leased: bool
    missing_handlers: list[str]


_headings: dict[str, _Heading] = {}
_digests: dict[str, _Digest] = {}


def _make_room(remembered: dict[Any, Any]) -> None:
    if len(remembered) >= _MOST_REMEMBERED:
        remembered.clear()


def _progress(runtime: Runtime, condition: str, *values: object) -> list[tuple[int, Progress]]:
    rows = sql_store(runtime).read(
        f"SELECT id, {PROGRESS_WITH_JOB} FROM {EXECUTIONS_WITH_JOBS} WHERE {condition}", *values
    )
    return [(row_id, to_progress(rest)) for row_id, *rest in rows]


def _summary(runtime: Runtime, progress: Progress) -> Summary:
    uuid, result = progress.execution_uuid, progress.result
    if (heading := _headings.get(uuid)) is None:
        _make_room(_headings)
        rows = sql_store(runtime).read("SELECT record FROM statedeck_executions WHERE uuid = ?", uuid)
        if not rows:  # Its instance was deleted just now.
            raise UnknownExecutionError(uuid)
        heading = _headings[uuid] = msgspec.json.decode(rows[0][0], type=_Heading)
    return Summary(
        uuid=uuid,
        event_name=heading.event_name or ON_ENTER,
        status=progress.status,
        from_state=heading.from_state,
        to_state=result.to_state if result else None,
        outcome=result.outcome if result else None,
        commands=progress.checkpoints,
        attempts=progress.attempts,
        max_attempts=heading.policy.max_attempts,
        actor=heading.actor,
        created_at=heading.created_at,
        updated_at=progress.updated_at,
    )


def list_executions(
    runtime: Runtime, instance_uuid: str, limit: int, cursor: int | None = None
) -> tuple[list[Summary], int | None]:
    """Newest first, with the cursor of the next page."""
    # Adding zero keeps the planner on the index by instance.
    condition = "e.instance_uuid = ? AND id + 0 < ? ORDER BY id + 0 DESC LIMIT ?"
    rows = _progress(runtime, condition, instance_uuid, cursor or 2**62, limit + 1)
    summaries = [_summary(runtime, progress) for _, progress in rows[:limit]]
    return summaries, rows[limit - 1][0] if len(rows) > limit else None


def _own_progress(runtime: Runtime, instance_uuid: str, uuid: str) -> Progress:
    for _, progress in _progress(
        runtime, "uuid = ? AND e.instance_uuid = ?", known_uuid(uuid), instance_uuid
    ):
        return progress
    raise UnknownExecutionError(uuid)


def journal_of(runtime: Runtime, instance: Instance, uuid: str, *, reveal: bool = False) -> JournalView:
    progress = _own_progress(runtime, instance.uuid, uuid)
    queued, checkpoints = _digest(runtime, progress)
    checkpoints = checkpoints[: progress.checkpoints]
    definition = runtime.get_definition(queued.workflow_name, queued.definition_version)
    state, is_leased = definition.states[queued.from_state], progress.is_leased(runtime.now())
    first = state.on_enter if queued.event_name is None else state.events[queued.event_name]

    next_command = None
    if progress.last_error and (attempts := runtime.store.get_failed_attempts(instance.uuid, 1)):
        # A park for a lost worker leaves no attempt, so the latest may be of an earlier command.
        next_command = attempts[0].handler if attempts[0].error == progress.last_error else None
    may_go_on = all(each.result.ok or each.best_effort for each in checkpoints)
    if next_command is None and may_go_on and first and len(checkpoints) < len(first.commands):
        next_command = first.commands[len(checkpoints)].name

    shown = [
        _Particulars(queued.subject, queued.reason, progress.last_error),
        *checkpoints[-MOST_COMMANDS_SHOWN:],
    ]
    particulars, *entries = history_documents(runtime, instance, shown, reveal=reveal)
    return JournalView(
        _summary(runtime, progress),
        particulars,
        entries,
        next_command,
        progress.available_at if progress.is_runnable and not is_leased else None,
        is_leased,
        runtime.handlers.missing_for(definition),
    )


def _digest(runtime: Runtime, progress: Progress) -> _Digest:
    uuid = progress.execution_uuid
    if (digest := _digests.get(uuid)) is None:
        _make_room(_digests)
        if (stored := runtime.store.get_execution(uuid)) is None:
            raise UnknownExecutionError(uuid)
        queued = stored.queued
        brief = replace(queued, initial_context={}, trigger_metadata={}, subject=brief_value(queued.subject))
        digest = _Digest(brief, ())
    while len(digest.checkpoints) < progress.checkpoints:
        # A few at a time, since each may hold megabytes.
        rows = sql_store(runtime).read(
            "SELECT record FROM statedeck_checkpoints WHERE instance_uuid = ? AND execution_uuid = ? "
            "ORDER BY id LIMIT 20 OFFSET ?",
            *(progress.workflow_instance_uuid, uuid, len(digest.checkpoints)),
        )
        if not rows:
            raise UnknownExecutionError(uuid)
        for (record,) in rows:
            digest = _with_checkpoint(digest, msgspec.json.decode(record, type=Checkpoint))
    _digests[uuid] = digest
    return digest


def _with_checkpoint(digest: _Digest, whole: Checkpoint) -> _Digest:
    result = whole.result
    brief = replace(
        whole,
        result=replace(result, metadata=None, error=None) if _is_large(whole) else result,
        changes=brief_changes(whole.changes),
        context=None if whole.context is None else {},
        children=(),
    )
    return _Digest(digest.queued, (*digest.checkpoints, brief))


def _is_large(checkpoint: Checkpoint) -> bool:
    data = [checkpoint.result.metadata, checkpoint.result.error]
    return brief_value(data) is not data


def apply_remedy(
    runtime: Runtime, remedy: Remedy, uuid: str, cause: Trigger, batch_id: str | None = None
) -> Summary:
    act = retry_job if remedy == "retry" else cancel_job
    act(runtime, QUEUED, uuid, cause.actor, cause.reason, batch_id)
    return _summary(runtime, _progress(runtime, "uuid = ?", uuid)[0][1])


def remedy_instance(
    runtime: Runtime,
    remedy: Remedy,
    instance_uuid: str,
    seen: str | None,
    principal: Principal,
    reason: str | None,
) -> Summary:
    """Acts on the execution that was `seen` on the instance's page or, with None, on its unfinished one."""
    principal.require("operator")
    check_attribution(principal.name, reason)
    runtime.catalog.ensure_initialized()
    if seen is not None:
        uuid = _own_progress(runtime, known_uuid(instance_uuid), seen).execution_uuid
    elif (internals := runtime.store.get_internals(instance_uuid)) and internals.execution:
        uuid = internals.execution
    else:
        raise InvalidArgumentError(f"The instance has no queued event to {remedy}.")
    return apply_remedy(runtime, remedy, uuid, Trigger({}, principal.name, reason))
