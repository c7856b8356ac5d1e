"""The record of a job, which is anything that happens later, and the writes that change one."""

from datetime import datetime
from typing import Final, NamedTuple

from msgspec.structs import replace

from statedeck.records import Record
from statedeck.store.durable import Progress, StoredExecution

# The kinds that the runtime itself starts.
TIMER: Final = "timer"
JOIN: Final = "join"
QUEUED: Final = "queued"
PARENT_END: Final = "parent_end"


class Job(Record, frozen=True):
    """There is at most one of each `kind` and `key`. It is deleted when it is done."""

    kind: str
    key: str
    # When a worker may next take it: never while it is parked and, while it runs, at the end of its lease.
    due_at: datetime | None
    instance_uuid: str | None = None
    # The rules that it runs under, where those are not its instance's.
    workflow_name: str | None = None
    definition_version: int | None = None
    # Counted from the claim, so that one which ends its process counts too.
    attempts: int = 0
    last_error: str | None = None
    parked_at: datetime | None = None
    # These two are set while it runs.
    started_at: datetime | None = None
    lease_token: str | None = None
    # It was cancelled while its attempt held its lock. Whoever has the lock next ends it.
    is_cancelled: bool = False
    # It was queued again while it ran, and so runs once more.
    is_wanted_again: bool = False
    # Which of its instance's timers or joins was claimed.
    state: str | None = None
    event: str | None = None

    @property
    def is_running(self) -> bool:
        return self.lease_token is not None

    def is_due(self, now: datetime) -> bool:
        return self.due_at is not None and self.due_at <= now


class JobUpdate(NamedTuple):
    """If `read` was running, it applies only under the same lease, which is what fences a stale worker."""

    job: Job
    read: Job


class JobDeletion(NamedTuple):
    """The job must still be there, and is fenced as an update is."""

    read: Job


class LeaseRenewal(NamedTuple):
    """Moves only the end of the lease, so it undoes nothing that is written beside it."""

    read: Job
    until: datetime


def join_job(key: str, instance_uuid: str, due_at: datetime) -> Job:
    """A note to look at an instance's join. Each has a new key, so a child needs no lock on its parent."""
    return Job(JOIN, key, due_at, instance_uuid)


def job_of(execution: StoredExecution) -> Job | None:
    """What is stored with a new execution, so that an unfinished one always has its job."""
    queued, progress = execution
    rules = queued.workflow_name, queued.definition_version
    job = Job(QUEUED, queued.uuid, progress.available_at, queued.workflow_instance_uuid, *rules)
    return None if progress.is_finished else job


def with_job(progress: Progress, job: Job | None) -> Progress:
    """Until an execution has finished, its job holds its status, attempts and lease."""
    if job is None:
        return progress
    since = job.started_at or job.parked_at
    return replace(
        progress,
        status="running" if job.is_running else "parked" if job.parked_at else "pending",
        available_at=since or job.due_at or progress.available_at,
        updated_at=max(progress.updated_at, since or progress.updated_at),
        attempts=job.attempts,
        last_error=job.last_error,
        lease_token=job.lease_token,
        lease_until=job.due_at if job.is_running else None,
    )
