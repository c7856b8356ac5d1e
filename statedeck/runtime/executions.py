"""Queues an event, for a worker to run. It may join the caller's transaction."""

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import freeze
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.records import Execution
from statedeck.runtime.events import Sending, admit, check_repeat, effects_for, lock_to_send
from statedeck.runtime.queueing import as_execution, new_execution
from statedeck.runtime.secrets import fingerprints
from statedeck.runtime.services import Services
from statedeck.store.durable import StoredExecution
from statedeck.text import quote, quote_all


def enqueue_event(services: Services, uuid: str, sending: Sending) -> Execution:
    """Asks the guard, once and for all, and runs no command."""
    event_name, idempotency = sending.event_name, sending.idempotency
    if idempotency is None:
        raise InvalidArgumentError("A queued event needs an idempotency key, so that a repeat is harmless.")
    with services.transaction() as transaction:
        transaction.expect_execution(instance_uuid=uuid, idempotency_key=idempotency.key)
        locked = services.catalog.adopted(lock_to_send(transaction, uuid, idempotency))
        instance = locked.instance
        if (earlier := services.store.find_execution(uuid, idempotency.key)) is not None:
            used_with = earlier.queued.event_name or "", earlier.queued.idempotency_fingerprint
            check_repeat(uuid, *used_with, event_name, idempotency)
            return as_execution(services, earlier, instance)
        definition, event, subject, cause, is_alone = admitted = admit(services, locked, sending)
        if missing := services.handlers.missing_for(definition):  # A worker would pass it over.
            raise WorkflowError(
                f"{quote(event_name)} cannot be queued: these handlers of {quote(definition.name)} are not "
                f"registered: {quote_all(missing)}."
            )
        effects = effects_for(services, transaction, locked, admitted, freeze(subject))
        secrets = effects.secrets_to_keep | services.options.masker.secrets_in(subject, cause.metadata)
        cause = replace(cause, reason=cause.reason and effects.all_secrets().scrub(cause.reason))
        queued, progress = new_execution(
            services, definition, instance, event_name, cause, services.options.now()
        )
        key, fingerprint = idempotency
        queued = replace(
            queued,
            subject=subject,
            idempotency_key=key,
            idempotency_fingerprint=fingerprint,
            first_tried_at=effects.scope.first_tried_at,
            offered_to=sending.state,
        )

        with services.running(transaction, effects, event_name, definition, key):
            rejection, verdicts = engine.screen(
                definition, instance, event, cause, effects, is_alone=is_alone
            )
            rejection = rejection and effects.completed(rejection)
        if rejection is None:
            stored = StoredExecution(queued, replace(progress, verdicts=verdicts))
            transaction.write(stored, locked.with_internals(execution=queued.uuid))
            transaction.after_commit(services.store.notifier.notify)
        else:
            stored = StoredExecution(queued, replace(progress, status="completed", result=rejection.result()))
            transaction.write(stored, *rejection.history)
        transaction.write(*fingerprints(uuid, secrets))
    return as_execution(services, stored, instance)
