"""Queues an event, and lets an operator retry or cancel it. Each may join the caller's transaction."""

from collections.abc import Callable

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import freeze
from statedeck.engine import Run, Trigger
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.records import AuditEntry, Execution
from statedeck.runtime import incidents
from statedeck.runtime.events import Sending, admit, calls_for, check_repeat, lock_to_send
from statedeck.runtime.queueing import as_execution, new_execution
from statedeck.runtime.saving import save
from statedeck.runtime.secrets import fingerprints
from statedeck.runtime.services import Services, lock_for_writing
from statedeck.store import Locked, Transaction
from statedeck.store.durable import Progress, ProgressUpdate, StoredExecution
from statedeck.text import quote, quote_all


def enqueue_event(services: Services, uuid: str, sending: Sending) -> Execution:
    """Asks the guard, once and for all, and runs no command."""
    event_name, idempotency = sending.event_name, sending.idempotency
    if idempotency is None:
        raise InvalidArgumentError("A queued event needs an idempotency key, so that a repeat is harmless.")
    with services.transaction() as transaction:
        locked = lock_to_send(transaction, uuid, idempotency)
        instance = locked.instance
        if (earlier := services.store.find_execution(uuid, idempotency.key)) is not None:
            used_with = earlier.queued.event_name or "", earlier.queued.idempotency_fingerprint
            check_repeat(uuid, *used_with, event_name, idempotency)
            return as_execution(services, earlier, instance)
        definition, event, subject, cause = admitted = admit(services, locked, sending)
        if missing := services.handlers.missing_for(definition):  # A worker would pass it over.
            raise WorkflowError(
                f"{quote(event_name)} cannot be queued: these handlers of {quote(definition.name)} are not "
                f"registered: {quote_all(missing)}."
            )
        calls = calls_for(services, transaction, locked, admitted, freeze(subject))
        secrets = calls.secrets_to_keep | services.options.masker.secrets_in(subject, cause.metadata)
        cause = replace(cause, reason=cause.reason and calls.all_secrets().scrub(cause.reason))
        queued, progress = new_execution(
            services, definition, instance, event_name, cause, services.options.now()
        )
        key, fingerprint = idempotency
        queued = replace(
            queued,
            subject=subject,
            idempotency_key=key,
            idempotency_fingerprint=fingerprint,
            first_tried_at=calls.scope.first_tried_at,
        )
        stored = StoredExecution(queued, replace(progress, verdicts=(True,) if event.guard else ()))

        with services.running(transaction, calls, event_name, definition, key):
            rejection = engine.screen(definition, instance, event, cause, calls)
            rejection = rejection and calls.completed(rejection)
        if rejection is None:
            transaction.write(stored, locked.retied(execution=queued.uuid))
        else:
            stored = StoredExecution(queued, replace(progress, status="completed", result=rejection.result()))
            transaction.write(stored, *rejection.history)
        transaction.write(*fingerprints(uuid, secrets))
    return as_execution(services, stored, instance)


def retry_execution(
    services: Services, uuid: str, cause: Trigger, batch_id: str | None = None
) -> StoredExecution:
    """The journal is kept, so a recorded failure parks it again."""

    def retry(transaction: Transaction, locked: Locked, progress: Progress) -> Progress:
        if progress.status != "parked":
            raise InvalidArgumentError(
                f"Only a parked execution can be retried. This one is {progress.status}."
            )
        transaction.write(locked._replace(ties=incidents.resolve(locked.ties, "queued")).retied())
        return replace(
            progress, status="pending", attempts=0, last_error=None, available_at=progress.updated_at
        )

    return _change(services, uuid, "retry", retry, cause, batch_id)


def cancel_execution(
    services: Services, uuid: str, cause: Trigger, batch_id: str | None = None
) -> StoredExecution:
    """Frees the instance, unchanged. What its commands did elsewhere is not undone."""

    def cancel(transaction: Transaction, locked: Locked, progress: Progress) -> Progress:
        if progress.is_finished:
            raise InvalidArgumentError(
                f"This execution cannot be cancelled: it is already {progress.status}."
            )
        if progress.is_leased(progress.updated_at) or services.store.is_vouched_for(uuid):
            raise InvalidArgumentError(
                "This execution cannot be cancelled while a worker is running one of its commands. "
                "Try again when that has ended."
            )
        instance, current_version, ties = locked
        rules = services.catalog.rules_of(instance, current_version)
        freed = replace(ties, execution=None)
        save(services, transaction, locked, rules, Run(instance, [], []), ties=freed)
        return replace(progress, status="cancelled", lease_token=None, lease_until=None)

    return _change(services, uuid, "cancel", cancel, cause, batch_id)


def _change(
    services: Services,
    uuid: str,
    action: str,
    change: Callable[[Transaction, Locked, Progress], Progress],
    cause: Trigger,
    batch_id: str | None,
) -> StoredExecution:
    owner = _existing(services, uuid).queued.workflow_instance_uuid
    with services.transaction() as transaction:
        locked = lock_for_writing(transaction, owner)
        queued, before = _existing(services, uuid)
        instance, now = locked.instance, services.options.now()
        after = change(transaction, locked, replace(before, revision=before.revision + 1, updated_at=now))
        entry = AuditEntry(
            owner,
            action,
            {"execution": uuid, "event": queued.event_name},
            now,
            cause.actor,
            services.scrubbed(cause.reason, instance),
            instance.workflow_name,
            instance.key,
            batch_id,
        )
        transaction.write(ProgressUpdate(after, before.revision), entry)
    return StoredExecution(queued, after)


def _existing(services: Services, uuid: str) -> StoredExecution:
    stored = services.store.get_execution(uuid)
    if stored is None:
        raise InvalidArgumentError(f"There is no execution {quote(uuid)}.")
    return stored
