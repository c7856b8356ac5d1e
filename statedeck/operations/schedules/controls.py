"""What an operator can do to a schedule. Each is audited, and does nothing where it is already so."""

from collections.abc import Callable

from msgspec.structs import replace

from statedeck.definition import Schedule
from statedeck.jobs.kinds.schedule import editing
from statedeck.masking import NO_SECRETS
from statedeck.operations import audit
from statedeck.operations.schedules.status import ScheduleStatus, schedule_in, status_of
from statedeck.principal import Principal
from statedeck.runtime import Runtime
from statedeck.runtime.schedule_progress import Pause, ScheduleProgress


def pause(
    runtime: Runtime, name: str, *, actor: str | None = None, reason: str | None = None
) -> ScheduleStatus:
    """Lasts until it is resumed, whatever is published meanwhile."""

    def change(progress: ScheduleProgress, schedule: Schedule) -> None:
        progress.pause = progress.pause or Pause(runtime.now(), actor, reason and NO_SECRETS.scrub(reason))

    return _control(runtime, name, "pause_schedule", change, actor, reason)


def resume(
    runtime: Runtime, name: str, *, actor: str | None = None, reason: str | None = None
) -> ScheduleStatus:
    """Goes on from the next occurrence. Those that were passed over are not made up for."""

    def change(progress: ScheduleProgress, schedule: Schedule) -> None:
        if progress.pause is not None:
            progress.pause = progress.failure = None
            progress.settle(schedule, runtime.now())

    return _control(runtime, name, "resume_schedule", change, actor, reason)


def retry(
    runtime: Runtime, name: str, *, actor: str | None = None, reason: str | None = None
) -> ScheduleStatus:
    """Makes a start that failed due now."""

    def change(progress: ScheduleProgress, schedule: Schedule) -> None:
        if progress.failure is not None and progress.pause is None:
            progress.failure = replace(progress.failure, retry_at=runtime.now())

    return _control(runtime, name, "retry_schedule", change, actor, reason)


_CONTROLS = {"pause": pause, "resume": resume, "retry": retry}


def control_schedule(
    runtime: Runtime, control: str, name: str, *, principal: Principal, reason: str | None = None
) -> ScheduleStatus:
    """Pauses, resumes or retries. Those three, like the runtime's methods, take an `actor` on trust."""
    principal.require("operator")
    return _CONTROLS[control](runtime, name, actor=principal.name, reason=reason)


def _control(
    runtime: Runtime,
    name: str,
    action: str,
    change: Callable[[ScheduleProgress, Schedule], None],
    actor: str | None,
    reason: str | None,
) -> ScheduleStatus:
    definition = runtime.get_definition(name)
    schedule = schedule_in(definition)
    with editing(runtime, definition) as progress:
        before = replace(progress)
        change(progress, schedule)
        if progress != before:
            audit.record(runtime, action, {}, actor=actor, reason=reason, workflow_name=name)
    return status_of(runtime, name)
