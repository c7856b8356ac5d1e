"""The jobs that workers are running now, and cancelling one that hangs."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from statedeck.definition import ON_ENTER
from statedeck.errors import InvalidArgumentError
from statedeck.jobs.control import cancel_job
from statedeck.jobs.kinds import kind_named
from statedeck.operations.querying.database import one_of, sql_store
from statedeck.operations.search.sql import COLUMNS_WITHOUT_DATA
from statedeck.principal import Principal
from statedeck.records import Instance, Record
from statedeck.runtime import Runtime
from statedeck.store.jobs import QUEUED, Job
from statedeck.store.rows import to_instance
from statedeck.text import name_fault, quote, shorten

RUNNING_LONG = timedelta(seconds=30)
MOST_SHOWN = 20
_MOST_OF_EACH = 3
# A job runs on one of a worker's threads, so there are never many.
_MOST_READ = 5_000
# A cancellation that a stale page has missed is among the latest things done to its instance.
_RECENT_ENTRIES = 20

_Running = tuple[Job, Instance | None]


class RunningJob(Record, frozen=True):
    """One that is cancelled is listed for as long as its command holds its instance's lock."""

    id: str
    kind: str
    description: str
    workflow: str | None
    instance_uuid: str | None
    instance_key: str | None
    started_at: datetime
    attempt: int
    is_cancelled: bool


class RunningJobs(Record, frozen=True):
    """The longest running first. `total` counts those that are left out of `items` too."""

    items: list[RunningJob]
    total: int


def find_running(
    runtime: Runtime, workflow: str | None, limit: int, longer_than: timedelta = RUNNING_LONG
) -> RunningJobs:
    chosen = [pair for pair in _running(runtime, longer_than) if workflow in (None, _workflow_of(*pair))]
    return _longest(runtime, chosen, limit)


def running_long_by_workflow(runtime: Runtime, workflow: str | None) -> dict[str | None, RunningJobs]:
    """The longest of each workflow, so that one whose jobs all hang hides no other."""
    grouped: dict[str | None, list[_Running]] = {}
    for pair in _running(runtime, RUNNING_LONG):
        if workflow in (None, name := _workflow_of(*pair)):
            grouped.setdefault(name, []).append(pair)
    limit = _MOST_OF_EACH if workflow is None else MOST_SHOWN
    return {name: _longest(runtime, pairs, limit if name else MOST_SHOWN) for name, pairs in grouped.items()}


def _running(runtime: Runtime, longer_than: timedelta) -> list[_Running]:
    """Whatever their leases say, since one that holds its instance's lock does not renew its own."""
    jobs = runtime.store.find_running_jobs(runtime.now() - longer_than, _MOST_READ)
    instances = _instances_of(runtime, jobs)
    return [(job, instances.get(job.instance_uuid)) for job in jobs]


def _longest(runtime: Runtime, pairs: list[_Running], limit: int) -> RunningJobs:
    return RunningJobs([_described(runtime, *pair) for pair in pairs[:limit]], len(pairs))


def running_for(runtime: Runtime, instance: Instance) -> list[RunningJob]:
    jobs = runtime.store.get_jobs(instance.uuid)
    return [_described(runtime, job, instance) for job in jobs if job.is_running]


def cancel_running(
    runtime: Runtime,
    job_id: str,
    principal: Principal,
    reason: str | None = None,
    started_at: datetime | None = None,
) -> RunningJob:
    """With `started_at`, an attempt that began at another time is left alone."""
    principal.require("operator")
    kind, _, key = job_id.partition(":")
    if name_fault(kind) or not key or "\0" in key:
        raise InvalidArgumentError(
            f"{quote(shorten(job_id))} is not the ID of a job. Take one from the list of running jobs."
        )
    job = runtime.store.get_job(kind, key)
    if job is not None and job.is_cancelled:
        by = _cancelled_by(runtime, kind, key, job.started_at) or ""
        raise InvalidArgumentError(f"This job is already cancelled{by}, and ends when its command returns.")
    if job is None or not job.is_running:
        if (earlier := _cancelled_by(runtime, kind, key, started_at)) is not None:
            raise InvalidArgumentError(f"This job was already cancelled{earlier}.")
        raise InvalidArgumentError("No such job is running. It may have ended.")
    if started_at not in (None, job.started_at):
        raise InvalidArgumentError("That attempt has ended, and another has begun since.")
    described = _described(runtime, job, _instances_of(runtime, [job]).get(job.instance_uuid))
    cancel_job(runtime, kind, key, principal.name, reason)
    return replace(described, is_cancelled=True)


def _cancelled_by(runtime: Runtime, kind: str, key: str, since: datetime | None) -> str | None:
    """Such as " by ana". None if nobody has cancelled the attempt that began then."""
    if since is None or since.tzinfo is None:
        return None
    execution = runtime.store.get_execution(key) if kind == QUEUED else None
    uuid = execution.queued.workflow_instance_uuid if execution else key
    for entry in runtime.store.get_audit(uuid, _RECENT_ENTRIES):
        if entry.action == "cancel" and entry.created_at >= since and key in entry.detail.values():
            return f" by {entry.actor}" if entry.actor else ""
    return None


def _instances_of(runtime: Runtime, jobs: list[Job]) -> dict[str | None, Instance]:
    uuids = {job.instance_uuid for job in jobs} - {None}
    query = f"SELECT {COLUMNS_WITHOUT_DATA} FROM statedeck_instances WHERE {one_of('uuid', uuids)}"
    return {row[0]: to_instance(row) for row in sql_store(runtime).read(query, *uuids)} if uuids else {}


def _workflow_of(job: Job, instance: Instance | None) -> str | None:
    return instance.workflow_name if instance else job.workflow_name


def _described(runtime: Runtime, job: Job, instance: Instance | None) -> RunningJob:
    assert job.started_at is not None
    subject = _event_of(runtime, job) if instance else job.key
    return RunningJob(
        id=f"{job.kind}:{job.key}",
        kind=job.kind,
        description=" ".join(filter(None, (kind_named(job.kind).what, subject))),
        workflow=_workflow_of(job, instance),
        instance_uuid=job.instance_uuid,
        instance_key=instance.key if instance else None,
        started_at=job.started_at,
        attempt=job.attempts,
        is_cancelled=job.is_cancelled,
    )


def _event_of(runtime: Runtime, job: Job) -> str | None:
    if job.kind == QUEUED:
        execution = runtime.store.get_execution(job.key)
        return execution and (execution.queued.event_name or ON_ENTER)
    return job.event
