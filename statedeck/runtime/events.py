"""Creates instances and sends them events.

Everything that one call writes commits together: the instance, its history, the idempotency receipt and
what commands wrote on `ctx.connection`. After a crash before that commit none of it exists, so sending the
event again runs its commands again; effects outside the database may therefore repeat.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from statedeck import engine
from statedeck.data import JsonObject, encode
from statedeck.definition import Definition, Transition
from statedeck.engine import Trigger
from statedeck.errors import (
    DuplicateKeyError,
    IdempotencyConflictError,
    IdempotencyInProgressError,
    InvalidArgumentError,
    InvalidInputError,
    StaleInstanceError,
)
from statedeck.records import Instance, Receipt, TriggerResult
from statedeck.runtime.arguments import (
    check_attribution,
    check_idempotency,
    json_object,
    non_negative_integer,
)
from statedeck.runtime.calls import new_instance_uuid
from statedeck.runtime.failures import conceal
from statedeck.runtime.joins import ended_children, secrets_of_children
from statedeck.runtime.saving import save
from statedeck.runtime.secrets import fingerprints
from statedeck.runtime.services import Services, lock_for_writing, refuse_if_busy
from statedeck.store import Locked, Transaction
from statedeck.text import quote


class Idempotency(NamedTuple):
    key: str
    fingerprint: str | None


def create_instance(
    services: Services, name: str, key: str | None, context: JsonObject, metadata: JsonObject, cause: Trigger
) -> Instance:
    services.catalog.raise_clash(name)
    with services.transaction() as transaction:
        definition = services.catalog.current(name)
        uuid = new_instance_uuid()
        if key is not None:
            claim_key(services, transaction, name, key)
        now = services.options.now()
        seed, creation = engine.conceive(definition, uuid, key, context, metadata, cause, now)
        calls = services.calls(services, transaction, seed, cause)
        if key is not None:
            transaction.running_creations[name, key] = uuid
        try:
            with services.running(transaction, calls, None, definition):
                run = calls.completed(engine.create(definition, seed, cause, calls))
                save(services, transaction, creation, definition, run, calls)
        finally:
            if key is not None:
                del transaction.running_creations[name, key]
    return run.instance


def claim_key(services: Services, transaction: Transaction, name: str, key: str) -> None:
    """Locks the key before any command runs, so that the loser of a race runs none."""
    if (name, key) in transaction.running_creations:
        raise DuplicateKeyError(transaction.running_creations[name, key], name, key)
    transaction.lock_name(f'Key "{key}" of workflow "{name}"')
    if (existing := services.store.find_by_key(name, key)) is not None:
        raise DuplicateKeyError(existing.uuid, name, key)


def check_sending(
    event_name: str,
    trigger_metadata: Mapping[str, Any] | None,
    idempotency_key: str | None,
    fingerprint: str | None,
    expected_version: int | None,
    actor: str | None,
    reason: str | None,
) -> tuple[Trigger, Idempotency | None, int | None]:
    """The arguments that sending an event and queueing one share."""
    if not isinstance(event_name, str):
        raise InvalidArgumentError("The event name must be text.")
    check_attribution(actor, reason)
    check_idempotency(idempotency_key, fingerprint)
    if expected_version is not None:
        expected_version = non_negative_integer(expected_version, "expectedVersion")
    cause = Trigger(json_object(trigger_metadata, "triggerMetadata"), actor, reason)
    return (
        cause,
        None if idempotency_key is None else Idempotency(idempotency_key, fingerprint),
        expected_version,
    )


def trigger_event(
    services: Services,
    uuid: str,
    event_name: str,
    subject: object,
    cause: Trigger,
    idempotency: Idempotency | None,
    expected_version: int | None,
) -> TriggerResult:
    with services.transaction() as transaction:
        locked = lock_to_send(transaction, uuid, idempotency)
        if idempotency is not None and (receipt := services.store.get_receipt(uuid, idempotency.key)):
            check_repeat(uuid, receipt.event_name, receipt.fingerprint, event_name, idempotency)
            return receipt.result
        definition, event, subject = admit(services, locked, event_name, subject, expected_version)

        instance, key = locked.instance, idempotency and idempotency.key
        calls = services.calls(services, transaction, instance, cause, subject)
        if event.join is not None:
            calls.secrets_to_keep = secrets_of_children(services, subject)
        calls.occasion = event_name, instance.version if key is None else key, calls.sent_subject
        with services.running(transaction, calls, event_name, definition, key):
            run = calls.completed(engine.trigger(definition, instance, event, cause, calls))
            result = run.result()
            if result.outcome == "guard-rejected":
                transaction.write(*run.history, *fingerprints(uuid, calls.secrets_given()))
            else:
                save(services, transaction, locked, definition, run, calls)
        if idempotency is not None:
            transaction.write(Receipt(uuid, *idempotency, event_name, result))
            result = msgspec.json.decode(encode(result), type=TriggerResult)  # Just as a repeat will read it.
    return result


def lock_to_send(transaction: Transaction, uuid: str, idempotency: Idempotency | None) -> Locked:
    if idempotency is not None and transaction.running_events.get(uuid) == idempotency.key:
        message = f"The event with idempotency key {quote(idempotency.key)} is still running."
        raise IdempotencyInProgressError(uuid, message)
    return lock_for_writing(transaction, uuid)


def admit(
    services: Services, locked: Locked, event_name: str, subject: object, expected_version: int | None
) -> tuple[Definition, Transition, object]:
    """Refuses an event that cannot be sent now. A join that is sent with no subject gets its usual one."""
    instance = refuse_if_busy(locked).instance
    if expected_version is not None and expected_version != instance.version:
        raise StaleInstanceError(instance.uuid, instance.current_state, instance.version, expected_version)
    definition = services.catalog.governing(instance, locked.current_version)
    event = engine.find_event(definition, instance, event_name)
    if event.join is not None and subject is None:
        return definition, event, ended_children(services, locked)
    check_subject(services, event, subject)
    return definition, event, subject


def check_subject(services: Services, event: Transition, subject: object) -> None:
    try:
        engine.check_input(event, subject)
    except InvalidInputError as error:
        conceal(error, services.options.masker, services.options.masker.secrets_in(subject))
        raise


def check_repeat(
    uuid: str, first_event: str, first_fingerprint: str | None, event_name: str, idempotency: Idempotency
) -> None:
    if (first_event, first_fingerprint) != (event_name, idempotency.fingerprint):
        difference = "another fingerprint" if first_event == event_name else f"event {quote(first_event)}"
        raise IdempotencyConflictError(
            uuid,
            f"Idempotency key {quote(idempotency.key)} was already used with {difference}. Use a new key.",
        )
