"""Starts the instances that are due. Any number of workers may do so beside each other.

One worker at a time has a workflow's schedule, under a lock that a crash lets go of. The instance and the
schedule's progress commit one after the other, because on SQLite one transaction around both would keep
all other writers waiting for the instance's first commands. After a crash between the two, the next worker
finds the instance by its key, which names the occurrence, and only records it.
"""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime

from statedeck.definition import Definition
from statedeck.definition.expressions import write_time
from statedeck.operations.chore import Chore
from statedeck.operations.database import holding
from statedeck.operations.failures import explain
from statedeck.operations.schedules.occurrences import first_after, last_between
from statedeck.operations.schedules.progress import (
    FailedStart,
    ScheduledRun,
    editing,
    progress_of,
    scheduled_definitions,
)
from statedeck.operations.schedules.status import schedule_in
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.text import quote

log = logging.getLogger("statedeck")

ACTOR = "schedule"
_POLL_SECONDS = 1.0
_STARTS_AT_ONCE = 8


def start_due(runtime: Runtime) -> list[Instance]:
    """One pass over all schedules, in the caller's thread. Returns the instances that it started."""
    started = [
        _start(runtime, each.name) for each in scheduled_definitions(runtime) if _is_due(runtime, each)
    ]
    return [instance for instance in started if instance is not None]


class Scheduler(Chore):
    """Does the same every second. Each start has a thread, so a slow command delays no other schedule."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__("schedules", self._hand_out, _POLL_SECONDS)
        self._runtime = runtime
        self._pool = ThreadPoolExecutor(_STARTS_AT_ONCE, "statedeck-schedule")
        self._starts: dict[str, Future[Instance | None]] = {}
        self._idle_until: dict[tuple[str, int], datetime] = {}

    def stop(self) -> None:
        """Waits for the commands that are running."""
        super().stop()
        self._pool.shutdown(cancel_futures=True)

    def _hand_out(self, _stopping: threading.Event) -> bool:
        ended = [self._starts.pop(name) for name, start in list(self._starts.items()) if start.done()]
        for definition in scheduled_definitions(self._runtime):
            if definition.name not in self._starts and self._is_due(definition):
                self._starts[definition.name] = self._pool.submit(_start, self._runtime, definition.name)
        for start in ended:
            start.result()  # A fault of the database's, for the chore to log.
        return False

    def _is_due(self, definition: Definition) -> bool:
        """Nothing can bring a version's next occurrence forward, so until then the database is not asked."""
        runtime, key = self._runtime, (definition.name, definition.version)
        if key in self._idle_until and runtime.now() < self._idle_until[key]:
            return False
        if coming := first_after(schedule_in(definition), progress_of(runtime, definition).settled):
            self._idle_until[key] = coming
        return _is_due(runtime, definition)


def chores(runtime: Runtime) -> list[Chore]:
    return [Scheduler(runtime)]


def _is_due(runtime: Runtime, definition: Definition) -> bool:
    """Like a timeout, a schedule waits for a worker that has its handlers."""
    if definition.schedule is None or runtime.handlers.missing_for(definition):
        return False
    due_at = progress_of(runtime, definition).due_at(definition.schedule)
    return due_at is not None and due_at <= runtime.now()


def _start(runtime: Runtime, name: str) -> Instance | None:
    with holding(runtime, f'Starting "{name}" on schedule') as is_ours:
        if not is_ours or not _is_due(runtime, definition := runtime.get_definition(name)):
            return None
        schedule, settled = schedule_in(definition), progress_of(runtime, definition).settled
        # Of all that have passed, only the latest starts anything.
        if (occurrence := last_between(schedule, settled, runtime.now())) is None:
            return None
        first = first_after(schedule, settled)
        missed_since = None if first == occurrence else first
        key = f"scheduled-{occurrence:%Y-%m-%dT%H:%MZ}"
        found = runtime.find_by_key(name, key)
        try:
            instance = found or _create(runtime, name, key, occurrence, missed_since)
        except (Exception, SystemExit) as error:  # A command that calls sys.exit() must back off too.
            _record_failure(runtime, definition, occurrence, error)
            return None
        with editing(runtime, definition) as progress:
            progress.settled, progress.failure = max(progress.settled, occurrence), None
            progress.last_run = ScheduledRun(occurrence, instance.created_at, instance.uuid, missed_since)
        return None if found else instance


def _create(
    runtime: Runtime, name: str, key: str, occurrence: datetime, missed_since: datetime | None
) -> Instance:
    metadata = {
        "scheduledFor": write_time(occurrence),
        "missedSince": missed_since and write_time(missed_since),
    }
    return runtime.create_instance(name, {}, metadata, {"source": "schedule"}, key=key, actor=ACTOR)


def _record_failure(
    runtime: Runtime, definition: Definition, occurrence: datetime, error: BaseException
) -> None:
    policy, now = runtime.options.timeout_retry, runtime.now()
    why = explain(error) or type(error).__name__
    log.error(
        "The schedule of %s could not start an instance: %s",
        *(quote(definition.name), why),
        extra={"workflow_name": definition.name},
    )
    with editing(runtime, definition) as progress:
        # Unless a resume or a new version has overtaken this attempt.
        if progress.settled < occurrence and progress.version == definition.version:
            before = progress.failure
            attempts = before.attempts + 1 if before and before.scheduled_for == occurrence else 1
            retry_at = now + policy.delay_after(attempts) if attempts < policy.max_attempts else None
            progress.failure = FailedStart(occurrence, attempts, why, now, retry_at)
