"""Starts an instance for a schedule's occurrence. The job's key is the workflow's name.

The instance commits together with the schedule's progress, under the job's lock, so no race or crash can
lose or repeat an occurrence. No command runs here: as for a child, the initial onEnter chain is queued.
"""

import logging
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from statedeck.definition import Definition, Schedule
from statedeck.definition.occurrences import first_after
from statedeck.engine import Run
from statedeck.jobs.kind import Candidate, Kind, lock_job
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Done, Outcome, Snooze
from statedeck.jobs.queue import enqueue, work
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.schedule_progress import (
    FailedStart,
    ScheduledRun,
    ScheduleProgress,
    progress_of,
    save_progress,
    scheduled_definitions,
)
from statedeck.runtime.scheduled import key_and_metadata, start_scheduled
from statedeck.runtime.services import Services
from statedeck.store import Transaction, Waiting
from statedeck.store.blocks import block
from statedeck.store.jobs import Job
from statedeck.text import quote

log = logging.getLogger("statedeck")


class Occurrence(Kind):
    name = "schedule"
    what = "scheduled start"
    prepare_seconds = 1.0
    # Nothing can bring a version's next occurrence forward, so until then its progress is not read.
    # The wait has a start too, which a clock that was ahead falls back behind.
    _idle: ClassVar[WeakKeyDictionary[Runtime, dict[tuple[str, int], tuple[datetime, datetime]]]] = (
        WeakKeyDictionary()
    )

    @classmethod
    def prepare(cls, runtime: Runtime) -> None:
        idle, now = cls._idle.setdefault(runtime, {}), runtime.now()
        for definition in scheduled_definitions(runtime):
            since, until = idle.get(key := (definition.name, definition.version), (now, now))
            if not since <= now < until:
                assert definition.schedule is not None
                position = min(plan(runtime, definition).position(now), now)
                idle[key] = now, first_after(definition.schedule, position) or now

    @classmethod
    def find(cls, services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
        """Without the handlers, instances would pile up, and all run when a worker that has them is back."""
        for found in super().find(services, now, skip):
            version = services.store.current_version(found.key)
            assert version is not None
            if not services.handlers.missing_for(services.catalog.version(found.key, version)):
                yield found

    def _current(self) -> tuple[Definition, Schedule, ScheduleProgress] | None:
        """None if the workflow has no schedule any more."""
        version = self.services.store.current_version(self.key)
        assert version is not None
        if (definition := self.services.catalog.version(self.key, version)).schedule is None:
            return None
        return definition, definition.schedule, progress_of(self.runtime, definition)

    def read(self, transaction: Transaction) -> Job | None:
        """Each occurrence, and each version, has attempts of its own."""
        job = super().read(transaction)
        if job is None or job.is_running or (current := self._current()) is None:
            return job
        _, schedule, progress = current
        failure, owed = progress.failure, progress.owed(schedule, self.runtime.now())
        return replace(job, attempts=failure.attempts if failure and failure.scheduled_for == owed else 0)

    def run(self, lease: Lease) -> Outcome:
        with lease.transaction(is_brief=True) as transaction:
            self.lock(transaction, wait=True)
            current = self._current()
            due_at = None if current is None else self._start_if_due(*current)
            lease.finish(transaction, outcome := Done() if due_at is None else Snooze(due_at))
        return outcome

    def _start_if_due(
        self, definition: Definition, schedule: Schedule, progress: ScheduleProgress
    ) -> datetime | None:
        """Gives when it is next due."""
        runtime, now = self.runtime, self.runtime.now()
        if progress.follow_clock(schedule, now):
            message = (
                "The schedule of %s was ahead of this clock, so a clock has jumped. It follows this one."
            )
            log.warning(message, quote(self.key), extra={"workflow_name": self.key})
        due_at, occurrence = progress.due_at(schedule, now), progress.owed(schedule, now)
        if due_at is not None and due_at <= now:
            progress.failure = None
            if occurrence is not None:
                first = first_after(schedule, progress.position(now))
                missed_since = None if first == occurrence else first
                key, metadata = key_and_metadata(occurrence, missed_since)
                if (instance := runtime.find_by_key(self.key, key)) is None:
                    instance = start_scheduled(runtime, definition, key, metadata)
                    self.saved_run = Run(instance)
                progress.settle(schedule, occurrence, was_missed=True)
                progress.last_run = ScheduledRun(occurrence, instance.created_at, instance.uuid, missed_since)
        save_progress(runtime, self.key, progress)
        return progress.due_at(schedule, now)

    def save(self, transaction: Transaction, before: Job, after: Job | None) -> None:
        """A failure goes into the progress. Parked or not, the next occurrence takes its place."""
        if after is not None and after.last_error is not None and not after.is_running:
            self.lock(transaction, wait=True)
            if (current := self._current()) is not None:
                (_, schedule, progress), now = current, self.runtime.now()
                progress.follow_clock(schedule, now)
                if (owed := progress.owed(schedule, now)) is not None:
                    progress.failure = FailedStart(owed, after.attempts, after.last_error, now, after.due_at)
                    save_progress(self.runtime, self.key, progress)
                    due_at = progress.due_at(schedule, now)
                    after = replace(after, due_at=due_at, parked_at=None) if due_at else after
        super().save(transaction, before, after)


KIND = Occurrence


def plan(runtime: Runtime, definition: Definition) -> ScheduleProgress:
    """Has the job of this version's schedule due when its progress says, or earlier."""
    schedule, progress, now = definition.schedule, progress_of(runtime, definition), runtime.now()
    assert schedule is not None
    due_at = now if progress.follow_clock(schedule, now) else progress.due_at(schedule, now)
    job = runtime.store.get_job(Occurrence.name, definition.name)
    if due_at is not None and (job is None or not (job.is_running or job.is_due(max(due_at, now)))):
        enqueue(runtime.services, Job(Occurrence.name, definition.name, due_at))
    return progress


@block
def editing(runtime: Runtime, definition: Definition) -> Iterator[ScheduleProgress]:
    """Saves what the block changes, together with its audit entries and with the job that it calls for."""
    with runtime.store.brief_transaction(runtime.options.lock_seconds) as transaction:
        lock_job(transaction, Occurrence.name, definition.name)
        progress = progress_of(runtime, definition)
        yield progress
        save_progress(runtime, definition.name, progress)
        plan(runtime, definition)


def start_due(runtime: Runtime) -> list[Instance]:
    """One pass over all schedules, in the caller's thread. Returns the instances that it started."""
    for definition in scheduled_definitions(runtime):
        plan(runtime, definition)
    due = list(Occurrence.find(runtime.services, runtime.now(), set()))
    return [run.instance for each in due if (run := work(runtime, Occurrence, each.key).run)]
