"""How far each schedule has come: one row a workflow, which outlives its versions."""

from datetime import datetime

import msgspec
from msgspec import Struct, field

from statedeck.data import encode
from statedeck.definition import Definition, Schedule
from statedeck.definition.occurrences import first_after, last_between
from statedeck.runtime.runtime import Runtime

_GAPS_KEPT = 10


class Pause(Struct, frozen=True, rename="camel"):
    at: datetime
    actor: str | None
    reason: str | None


class ScheduledRun(Struct, frozen=True, rename="camel"):
    scheduled_for: datetime
    started_at: datetime
    uuid: str
    # Where this run caught up: the first of the occurrences before it that started nothing.
    missed_since: datetime | None


class FailedStart(Struct, frozen=True, rename="camel"):
    """`attempts` are those for this occurrence. `retry_at` is None once they are used up."""

    scheduled_for: datetime
    attempts: int
    error: str
    failed_at: datetime
    retry_at: datetime | None


class Gap(Struct, rename="camel"):
    """A stretch of time whose occurrences started nothing. With no `since`, it has no beginning.

    If the clock is ever found inside one, it was ahead when the gap was made. The gap is then reopened, and
    `since` moves on as its occurrences run.
    """

    since: datetime | None
    until: datetime
    # Whether they were missed, and not passed over by a pause or because there was no such schedule yet.
    was_missed: bool = False
    is_reopened: bool = False


class ScheduleProgress(Struct, rename="camel"):
    version: int
    # No occurrence up to here will start anything, except in a reopened gap. It only ever moves forward.
    settled: datetime
    pause: Pause | None = None
    last_run: ScheduledRun | None = None
    failure: FailedStart | None = None
    # The last few, oldest first.
    gaps: list[Gap] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.gaps = self.gaps or [Gap(None, self.settled)]

    def position(self, now: datetime) -> datetime:
        """The moment after which occurrences are still to be started."""
        reopened = (gap.since for gap in self.gaps if gap.is_reopened and now < gap.until)
        return next(reopened, None) or self.settled

    def settle(self, schedule: Schedule, moment: datetime, was_missed: bool = False) -> None:
        """Has no occurrence up to `moment` start anything."""
        gap = self._gap_around(moment)
        since = gap.since if gap else self.settled
        if since is None or _passes_over(schedule, since, moment):
            gaps = [*self.gaps, Gap(since, moment, was_missed)]
            self.gaps = sorted(gaps, key=lambda each: each.until)[-_GAPS_KEPT:]
        if gap:
            gap.since = moment
        self.settled = max(self.settled, moment)

    def follow_clock(self, schedule: Schedule, now: datetime) -> bool:
        """Undoes what a clock that was ahead did, if there is any such thing, and says whether there was."""
        has_failed_ahead = self.failure is not None and _passes_over(
            schedule, now, self.failure.scheduled_for
        )
        if has_failed_ahead:
            self.failure = None
        gap = self._gap_around(now)
        if gap is None or gap.is_reopened or not _passes_over(schedule, now, gap.until):
            return has_failed_ahead
        gap.since, gap.is_reopened = gap.since if gap.was_missed else now, True
        return True

    def is_ahead_of(self, schedule: Schedule, now: datetime) -> bool:
        """Whether occurrences that the clock has yet to reach have run already."""
        return _passes_over(schedule, now, self.position(now))

    def _gap_around(self, moment: datetime) -> Gap | None:
        return next((gap for gap in self.gaps if (gap.since or moment) <= moment < gap.until), None)

    def owed(self, schedule: Schedule, now: datetime) -> datetime | None:
        """Of all the occurrences that have passed, only the latest starts anything."""
        return last_between(schedule, self.position(now), now)

    def due_at(self, schedule: Schedule, now: datetime) -> datetime | None:
        """When a worker should next try to start an instance."""
        if self.pause is not None:
            return None
        if self.failure is None:
            return first_after(schedule, self.position(now))
        chances = self.failure.retry_at, first_after(schedule, self.failure.scheduled_for)
        return min(filter(None, chances), default=None)


def _passes_over(schedule: Schedule, start: datetime, end: datetime) -> bool:
    """Whether there is an occurrence between the two, as there is not between clocks that differ a little."""
    return start < end and (first_after(schedule, start) or end) < end


def scheduled_definitions(runtime: Runtime) -> list[Definition]:
    """Only a workflow's current version has a say."""
    runtime.catalog.ensure_initialized()
    versions = runtime.store.list_versions()
    current = (runtime.catalog.version(name, numbers[-1]) for name, numbers in versions.items())
    return [definition for definition in current if definition.schedule is not None]


def progress_of(runtime: Runtime, definition: Definition) -> ScheduleProgress:
    if (record := runtime.store.get_schedule(definition.name)) is None:
        return ScheduleProgress(definition.version, _in_force_since(runtime, definition))
    progress = msgspec.json.decode(record, type=ScheduleProgress)
    if progress.version < definition.version:
        progress.version = definition.version
        assert definition.schedule is not None
        progress.settle(definition.schedule, _in_force_since(runtime, definition))
        progress.failure = None  # The new version may be the fix, so it gets its chance at once.
    return progress


def _in_force_since(runtime: Runtime, definition: Definition) -> datetime:
    """Worked out from the versions, so it does not matter whether a worker was there to see each one."""
    name, first = definition.name, definition.version
    for number in reversed(runtime.store.list_versions()[name]):
        if number < first:
            if runtime.catalog.version(name, number).schedule != definition.schedule:
                break
            first = number
    stored = runtime.store.get_definition(name, first)
    assert stored is not None
    return stored.registered_at


def save_progress(runtime: Runtime, workflow_name: str, progress: ScheduleProgress) -> None:
    """In the caller's transaction, which has the lock of the schedule's job."""
    runtime.store.save_schedule(workflow_name, encode(progress).decode())
