"""Starts the instances that are due. Any number of workers may do so beside each other.

An instance commits together with the schedule's progress, under the schedule's lock, so no race or crash
can lose or repeat an occurrence. No command runs here: as for a child, the initial onEnter chain is queued.
"""

import logging
import threading
from datetime import datetime

from statedeck.definition import Definition
from statedeck.definition.occurrences import first_after, last_between
from statedeck.errors import DefinitionConflictError, ExpressionError, InvalidArgumentError
from statedeck.operations.chore import Chore
from statedeck.operations.schedules.progress import (
    FailedStart,
    Progress,
    ScheduledRun,
    editing,
    progress_of,
    scheduled_definitions,
)
from statedeck.operations.schedules.status import schedule_in
from statedeck.records import Instance
from statedeck.runtime import Runtime, describe_failure
from statedeck.runtime.scheduled import key_and_metadata, start_scheduled
from statedeck.text import quote

log = logging.getLogger("statedeck")

_POLL_SECONDS = 1.0
# Faults of the workflow. Those of the database are not recorded, and the next pass meets them again.
_CANNOT_START = (DefinitionConflictError, ExpressionError, InvalidArgumentError)


def start_due(runtime: Runtime) -> list[Instance]:
    """One pass over all schedules, in the caller's thread. Returns the instances that it started."""
    started = [_start_if_due(runtime, definition) for definition in scheduled_definitions(runtime)]
    return [instance for instance in started if instance is not None]


class Scheduler(Chore):
    """Does the same every second, on a thread of its own."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__("schedules", self._pass, _POLL_SECONDS)
        self._runtime = runtime
        # Nothing can bring a version's next occurrence forward, so until then its progress is not read.
        self._idle_until: dict[tuple[str, int], datetime] = {}

    def _pass(self, _stopping: threading.Event) -> bool:
        runtime, now = self._runtime, self._runtime.now()
        for definition in scheduled_definitions(runtime):
            if self._idle_until.get(key := (definition.name, definition.version), now) <= now:
                _start_if_due(runtime, definition)
                coming = first_after(schedule_in(definition), progress_of(runtime, definition).settled)
                self._idle_until[key] = coming or now
        return False


def chores(runtime: Runtime) -> list[Chore]:
    return [Scheduler(runtime)]


def _start_if_due(runtime: Runtime, definition: Definition) -> Instance | None:
    schedule, now = schedule_in(definition), runtime.now()

    def is_due(progress: Progress) -> bool:
        return (due_at := progress.due_at(schedule)) is not None and due_at <= now

    # Without the handlers, instances would pile up, and all run at once when a worker that has them is back.
    if runtime.handlers.missing_for(definition) or not is_due(progress_of(runtime, definition)):
        return None
    with editing(runtime, definition) as progress:
        if not is_due(progress) or runtime.store.current_version(definition.name) != definition.version:
            return None
        # Of all that have passed, only the latest starts anything.
        if (occurrence := last_between(schedule, progress.settled, now)) is None:
            return None
        first = first_after(schedule, progress.settled)
        missed_since = None if first == occurrence else first
        key, metadata = key_and_metadata(occurrence, missed_since)
        found = runtime.find_by_key(definition.name, key)
        try:
            instance = found or start_scheduled(runtime, definition, key, metadata)
        except _CANNOT_START as error:
            progress.failure = _failure(runtime, definition, progress.failure, occurrence, error)
            return None
        progress.settled, progress.failure = occurrence, None
        progress.last_run = ScheduledRun(occurrence, instance.created_at, instance.uuid, missed_since)
    return None if found else instance


def _failure(
    runtime: Runtime,
    definition: Definition,
    before: FailedStart | None,
    occurrence: datetime,
    error: Exception,
) -> FailedStart:
    name, why = definition.name, describe_failure(error)
    log.error(
        "The schedule of %s could not start an instance: %s", quote(name), why, extra={"workflow_name": name}
    )
    policy, now = runtime.options.timeout_retry, runtime.now()
    attempts = before.attempts + 1 if before and before.scheduled_for == occurrence else 1
    retry_at = now + policy.delay_after(attempts) if attempts < policy.max_attempts else None
    return FailedStart(occurrence, attempts, why, now, retry_at)
