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
from statedeck.operations.background.chore import Chore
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
        # The wait has a start too, which a clock that was ahead falls back behind.
        self._idle: dict[tuple[str, int], tuple[datetime, datetime]] = {}

    def _pass(self, _stopping: threading.Event) -> bool:
        runtime, now = self._runtime, self._runtime.now()
        for definition in scheduled_definitions(runtime):
            since, until = self._idle.get(key := (definition.name, definition.version), (now, now))
            if not since <= now < until:
                _start_if_due(runtime, definition)
                position = min(progress_of(runtime, definition).position(now), now)
                self._idle[key] = now, first_after(schedule_in(definition), position) or now
        return False


def chores(runtime: Runtime) -> list[Chore]:
    return [Scheduler(runtime)]


def _start_if_due(runtime: Runtime, definition: Definition) -> Instance | None:
    schedule, now = schedule_in(definition), runtime.now()

    def is_due(progress: Progress) -> bool:
        return (due_at := progress.due_at(schedule, now)) is not None and due_at <= now

    # Without the handlers, instances would pile up, and all run at once when a worker that has them is back.
    if runtime.handlers.missing_for(definition):
        return None
    progress = progress_of(runtime, definition)
    if not (progress.follow_clock(schedule, now) or is_due(progress)):
        return None
    with editing(runtime, definition) as progress:
        now = runtime.now()  # While it waited for its turn, another worker may have gone past that time.
        if progress.follow_clock(schedule, now):
            message = (
                "The schedule of %s was ahead of this clock, so a clock has jumped. It follows this one."
            )
            log.warning(message, quote(definition.name), extra={"workflow_name": definition.name})
        if not is_due(progress) or runtime.store.current_version(definition.name) != definition.version:
            return None
        # Of all that have passed, only the latest starts anything.
        if (occurrence := last_between(schedule, progress.position(now), now)) is None:
            return None
        first = first_after(schedule, progress.position(now))
        missed_since = None if first == occurrence else first
        key, metadata = key_and_metadata(occurrence, missed_since)
        found = runtime.find_by_key(definition.name, key)
        try:
            instance = found or start_scheduled(runtime, definition, key, metadata)
        except _CANNOT_START as error:
            progress.failure = _failure(runtime, definition, progress.failure, occurrence, error)
            return None
        progress.settle(schedule, occurrence, was_missed=True)
        progress.failure = None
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
