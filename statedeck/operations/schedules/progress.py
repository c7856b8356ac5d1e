"""How far each schedule has come: one row a workflow, which outlives its versions."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
from msgspec import Struct

from statedeck.data import encode
from statedeck.definition import Definition, Schedule
from statedeck.definition.occurrences import first_after
from statedeck.operations.database import sql_store
from statedeck.runtime import Runtime
from statedeck.store.blocks import block
from statedeck.store.schema.schedules import schedules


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


class Progress(Struct, rename="camel"):
    version: int
    # No occurrence up to here will start anything. It only ever moves forward.
    settled: datetime
    pause: Pause | None = None
    last_run: ScheduledRun | None = None
    failure: FailedStart | None = None

    def due_at(self, schedule: Schedule) -> datetime | None:
        """When a worker should next try to start an instance."""
        if self.pause is not None:
            return None
        if self.failure is None:
            return first_after(schedule, self.settled)
        chances = self.failure.retry_at, first_after(schedule, self.failure.scheduled_for)
        return min(filter(None, chances), default=None)


def scheduled_definitions(runtime: Runtime) -> list[Definition]:
    """Only a workflow's current version has a say."""
    runtime.catalog.ensure_initialized()
    versions = sql_store(runtime).list_versions()
    current = (runtime.catalog.version(name, numbers[-1]) for name, numbers in versions.items())
    return [definition for definition in current if definition.schedule is not None]


def progress_of(runtime: Runtime, definition: Definition) -> Progress:
    query = "SELECT record FROM statedeck_schedules WHERE workflow_name = ?"
    rows = sql_store(runtime).read(query, definition.name)
    if not rows:
        return Progress(definition.version, _in_force_since(runtime, definition))
    progress = msgspec.json.decode(rows[0][0], type=Progress)
    if progress.version < definition.version:
        progress.version = definition.version
        progress.settled = max(progress.settled, _in_force_since(runtime, definition))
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


@block
def editing(runtime: Runtime, definition: Definition) -> Iterator[Progress]:
    """Saves what the block changes, together with its audit entries. Editors take turns."""
    name = definition.name
    with sql_store(runtime).writing(lock=f'The schedule of "{name}"') as connection:
        progress = progress_of(runtime, definition)
        yield progress
        connection.execute(schedules.delete().where(schedules.c.workflow_name == name))
        connection.execute(schedules.insert(), {"workflow_name": name, "record": encode(progress).decode()})
