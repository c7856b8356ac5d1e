"""The one way for an operator to retry or cancel a job. Each is audited, and may join a transaction."""

from msgspec.structs import replace

from statedeck.errors import InvalidArgumentError
from statedeck.jobs.kind import Host, Kind
from statedeck.jobs.kinds import kind_named
from statedeck.records import AuditEntry
from statedeck.runtime.arguments import check_attribution
from statedeck.runtime.deadlines import change_deadline
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.services import known_uuid
from statedeck.store.jobs import JOIN, TIMER, Job, JobUpdate
from statedeck.store.transaction import StaleWriteError


def retry_job(
    runtime: Host,
    kind: str,
    key: str,
    actor: str | None = None,
    reason: str | None = None,
    batch_id: str | None = None,
) -> None:
    """Gives a parked job its attempts again, and makes it due."""
    check_attribution(actor, reason)
    services = runtime.services
    if kind in (TIMER, JOIN):  # Between attempts, these are kept on their instance.
        change_deadline(services, known_uuid(key), None, actor, reason, batch_id)
        return
    attempt = kind_named(kind)(runtime, key)
    with services.transaction() as transaction:
        attempt.lock(transaction, wait=True)
        job = attempt.read(transaction)
        if job is None or job.parked_at is None:
            raise InvalidArgumentError(attempt.why_not("retried"))
        due = replace(job, due_at=runtime.services.options.now(), attempts=0, last_error=None, parked_at=None)
        entry = _entry(attempt, job, "retry", actor, reason, batch_id)
        attempt.save(transaction, job, due)
        transaction.write(entry)
        transaction.after_commit(services.store.notifier.notify)


def cancel_job(
    runtime: Host,
    kind: str,
    key: str,
    actor: str | None = None,
    reason: str | None = None,
    batch_id: str | None = None,
) -> None:
    """A running command cannot be stopped, but nothing that it then returns or has written is saved.

    If it holds its instance's lock, the job is only marked, and is ended once the command has returned.
    """
    check_attribution(actor, reason)
    try:
        _cancel(kind_named(kind)(runtime, key), actor, reason, batch_id)
    except StaleWriteError:  # Its attempt ended just now.
        _cancel(kind_named(kind)(runtime, key), actor, reason, batch_id)


def _cancel(attempt: Kind, actor: str | None, reason: str | None, batch_id: str | None) -> None:
    services = attempt.services
    with services.store.brief_transaction(services.options.lock_seconds) as transaction:
        job = services.store.get_job(attempt.name, attempt.key)
        is_locked = job is not None and attempt.lock(transaction, wait=not job.is_running)
        if is_locked:
            job = services.store.get_job(attempt.name, attempt.key)
        if job is None:
            raise InvalidArgumentError(attempt.why_not("cancelled"))
        entry = _entry(attempt, job, "cancel", actor, reason, batch_id)
        if is_locked:
            attempt.cancel(transaction, job)
        else:
            fenced = replace(job, is_cancelled=True, lease_token=new_uuid(), due_at=services.options.now())
            transaction.write(JobUpdate(fenced, job))
        transaction.write(entry)
        transaction.after_commit(services.store.notifier.notify)


def _entry(
    attempt: Kind, job: Job, action: str, actor: str | None, reason: str | None, batch_id: str | None
) -> AuditEntry:
    services = attempt.services
    entry = AuditEntry(
        "", action, attempt.describe(), services.options.now(), actor, reason, batch_id=batch_id
    )
    instance = services.store.get_instance(job.instance_uuid) if job.instance_uuid else None
    if instance is None:
        return replace(entry, workflow_name=job.workflow_name)
    return replace(
        entry,
        workflow_instance_uuid=instance.uuid,
        reason=services.scrubbed(reason, instance),
        workflow_name=instance.workflow_name,
        key=instance.key,
    )
