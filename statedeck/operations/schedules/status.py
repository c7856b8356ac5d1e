"""A schedule as pages, the API and the command line show it."""

from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from msgspec import Struct, to_builtins

from statedeck.data import JsonObject
from statedeck.definition import Definition, Schedule
from statedeck.definition.occurrences import occurrences
from statedeck.errors import WorkflowDefinitionError
from statedeck.runtime import Runtime
from statedeck.runtime.schedule_progress import (
    FailedStart,
    Pause,
    ScheduledRun,
    ScheduleProgress,
    progress_of,
    scheduled_definitions,
)
from statedeck.text import quote

_RUNS_SHOWN = 5
_LATE_AFTER = timedelta(minutes=1)

Standing = Literal["active", "paused", "failing", "late", "ahead"]
_TROUBLED = ("failing", "late", "ahead")


class NoScheduleError(WorkflowDefinitionError):
    http_status = 404


class ScheduleStatus(Struct, frozen=True, rename="camel"):
    """`due_at` is when a worker next tries to start an instance. `next_runs` is empty while paused."""

    workflow_name: str
    cron: str
    timezone: str
    description: str
    status: Standing
    due_at: datetime | None
    next_runs: list[datetime]
    last_run: ScheduledRun | None
    pause: Pause | None
    failure: FailedStart | None

    def to_document(self) -> JsonObject:
        document: JsonObject = to_builtins(self, builtin_types=[datetime])
        return document


def schedule_in(definition: Definition) -> Schedule:
    if definition.schedule is None:
        name = definition.name
        raise NoScheduleError(name, f"Version {definition.version} of {quote(name)} has no schedule.")
    return definition.schedule


def status_of(runtime: Runtime, workflow_name: str) -> ScheduleStatus:
    return _status(runtime, runtime.get_definition(workflow_name))


def list_schedules(runtime: Runtime) -> list[ScheduleStatus]:
    return [_status(runtime, definition) for definition in scheduled_definitions(runtime)]


def troubled_schedules(runtime: Runtime, workflow_name: str | None = None) -> list[ScheduleStatus]:
    """Those that need a person: of one workflow, or of all."""
    return [
        _status(runtime, definition)
        for definition in scheduled_definitions(runtime)
        if workflow_name in (None, definition.name)
        and _standing(schedule_in(definition), _progress(runtime, definition), runtime.now()) in _TROUBLED
    ]


def _progress(runtime: Runtime, definition: Definition) -> ScheduleProgress:
    """As a worker would find it now."""
    progress = progress_of(runtime, definition)
    progress.follow_clock(schedule_in(definition), runtime.now())
    return progress


def _standing(schedule: Schedule, progress: ScheduleProgress, now: datetime) -> Standing:
    if progress.pause:
        return "paused"
    if progress.failure:
        return "failing"
    if progress.is_ahead_of(schedule, now):
        return "ahead"
    due_at = progress.due_at(schedule, now)
    return "late" if due_at and now - due_at > _LATE_AFTER else "active"


def _status(runtime: Runtime, definition: Definition) -> ScheduleStatus:
    schedule, now = schedule_in(definition), runtime.now()
    progress = _progress(runtime, definition)
    coming = occurrences(schedule, max(now, progress.position(now)))
    return ScheduleStatus(
        definition.name,
        schedule.cron,
        schedule.timezone,
        str(schedule),
        _standing(schedule, progress, now),
        progress.due_at(schedule, now),
        [] if progress.pause else list(islice(coming, _RUNS_SHOWN)),
        progress.last_run,
        progress.pause,
        progress.failure,
    )
