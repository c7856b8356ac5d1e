"""Ends an instance where it is. No command runs, and nothing that it has done is undone."""

from contextlib import suppress

from msgspec.structs import replace

from statedeck import engine
from statedeck.engine import Run, Trigger
from statedeck.errors import InstanceTerminatedError, InvalidArgumentError, StaleInstanceError
from statedeck.records import TERMINATED, AuditEntry, HistoryRecord, Instance, StepDetails
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.joins import has_ended
from statedeck.runtime.saving import save
from statedeck.runtime.services import Services, lock_for_writing
from statedeck.store import Locked, Transaction, Write
from statedeck.store.jobs import PARENT_END, QUEUED, JobDeletion
from statedeck.store.transaction import StaleWriteError
from statedeck.text import quote

_TRIES = 5


def terminate_instance(
    services: Services, uuid: str, cause: Trigger, expected_version: int | None
) -> Instance:
    """For an operator. A queued event saves its checkpoints without the lock, so one may get in between."""
    for _ in range(_TRIES - 1):
        with suppress(StaleWriteError):
            return _terminate_by_hand(services, uuid, cause, expected_version)
    return _terminate_by_hand(services, uuid, cause, expected_version)


def _terminate_by_hand(
    services: Services, uuid: str, cause: Trigger, expected_version: int | None
) -> Instance:
    with services.transaction() as transaction:
        instance, current_version, internals = locked = lock_for_writing(transaction, uuid)
        if instance.terminated:
            raise InstanceTerminatedError(uuid)
        if expected_version not in (None, instance.version):
            raise StaleInstanceError(uuid, instance.current_state, instance.version, expected_version)
        if has_ended(services.catalog.rules_of(instance, current_version), instance, internals):
            raise InvalidArgumentError(
                f"Instance {uuid} has already finished in {quote(instance.current_state)}, so there is "
                "nothing to terminate."
            )
        cause = replace(cause, reason=services.scrubbed(cause.reason, instance))
        after = terminate(services, transaction, locked, cause).instance
        attribution = cause.actor, cause.reason, instance.workflow_name, instance.key
        transaction.write(
            AuditEntry(uuid, "terminate", {"state": instance.current_state}, after.updated_at, *attribution)
        )
    return after


def terminate(services: Services, transaction: Transaction, locked: Locked, cause: Trigger) -> Run:
    before, _, internals = locked
    # Its own, since under "latest" it may no longer fit the current ones.
    rules, now = (
        services.catalog.version(before.workflow_name, before.definition_version),
        services.options.now(),
    )
    after = replace(
        engine.written(before, rules, now),
        terminated=True,
        expires_at=None,
        timeout_retry=None,
        configuration=before.configuration and replace(before.configuration, timers=[]),
    )
    record = HistoryRecord(
        uuid=new_uuid(),
        transition_uuid=new_uuid(),
        workflow_instance_uuid=before.uuid,
        workflow_name=before.workflow_name,
        from_state=before.current_state,
        event_name=TERMINATED,
        to_state=before.current_state,
        outcome="success",
        command_results=[],
        trigger_metadata=cause.metadata,
        definition_version=rules.version,
        created_at=now,
        details=StepDetails(after.version, now),
        actor=cause.actor,
        reason=cause.reason,
    )
    run, without_jobs = Run(after, [record]), _without_jobs(services, locked)
    freed = replace(internals, execution=None, incidents=(), open_calls=())
    save(services, transaction, locked, rules, run, internals=freed)
    transaction.write(*without_jobs)
    return run


def _without_jobs(services: Services, locked: Locked) -> list[Write]:
    """Deleting a queued event's job fences out its worker. Any other worker finds nothing to do."""
    writes: list[Write] = [
        JobDeletion(job)
        for job in services.store.get_jobs(locked.instance.uuid)
        if job.kind == QUEUED or not (job.is_running or job.kind == PARENT_END)
    ]
    if locked.internals.execution and (stored := services.store.get_execution(locked.internals.execution)):
        writes.append(stored.progress.cancelled(services.options.now()))
    return writes
