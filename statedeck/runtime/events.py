"""Creates instances and sends them events.

Everything that one call writes commits together: the instance, its history, the idempotency receipt and
what commands wrote on `ctx.connection`. After a crash before that commit none of it exists, so sending the
event again runs its commands again; effects outside the database may therefore repeat.
"""

from typing import NamedTuple

import msgspec

from statedeck import engine
from statedeck.data import JsonObject, encode
from statedeck.engine import Trigger
from statedeck.errors import (
    DuplicateKeyError,
    IdempotencyConflictError,
    IdempotencyInProgressError,
    StaleInstanceError,
)
from statedeck.records import Creation, Instance, Receipt, TriggerResult
from statedeck.runtime.calls import new_uuid
from statedeck.runtime.services import Services, lock_for_writing
from statedeck.store import InstanceUpdate, NewInstance, Transaction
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
        uuid = new_uuid()
        if key is not None:
            _claim_key(services, transaction, name, key)
        now, state, version = services.options.now(), definition.initial_state, definition.version
        seed = Instance(uuid, key, name, state, 0, version, None, None, now, context, metadata, now, now)
        seed = engine.begin(definition, seed)
        calls = services.calls(services.options, services.handlers, transaction, seed, cause)
        transaction.running_events[uuid] = None
        if key is not None:
            transaction.running_creations[name, key] = uuid
        try:
            run = calls.completed(engine.create(definition, seed, cause, calls))
        except Exception as error:
            services.record_later(transaction, calls.failed(error, None, version))
            raise
        finally:
            del transaction.running_events[uuid]
            if key is not None:
                del transaction.running_creations[name, key]
        creation = Creation(uuid, version, state, context, cause.metadata, now, cause.actor)
        transaction.write(NewInstance(run.instance, creation), *run.history)
        services.observers.tell_after_commit(transaction, run)
    return run.instance


def _claim_key(services: Services, transaction: Transaction, name: str, key: str) -> None:
    """Locks the key before any command runs, so that the loser of a race runs none."""
    if (name, key) in transaction.running_creations:
        raise DuplicateKeyError(transaction.running_creations[name, key], name, key)
    transaction.lock_name(f'Key "{key}" of workflow "{name}"')
    if (existing := services.store.find_by_key(name, key)) is not None:
        raise DuplicateKeyError(existing.uuid, name, key)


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
        if idempotency is not None and transaction.running_events.get(uuid) == idempotency.key:
            message = f"The event with idempotency key {quote(idempotency.key)} is still running."
            raise IdempotencyInProgressError(uuid, message)
        instance, current_version = lock_for_writing(transaction, uuid)
        if idempotency is not None and (receipt := services.store.get_receipt(uuid, idempotency.key)):
            return _replay(receipt, event_name, idempotency)
        if expected_version is not None and expected_version != instance.version:
            raise StaleInstanceError(uuid, instance.current_state, instance.version, expected_version)
        definition = services.catalog.governing(instance, current_version)
        event = engine.find_event(definition, instance, event_name)
        engine.check_input(event, subject)

        calls = services.calls(services.options, services.handlers, transaction, instance, cause, subject)
        transaction.running_events[uuid] = idempotency and idempotency.key
        try:
            run = calls.completed(engine.trigger(definition, instance, event, cause, calls))
        except Exception as error:
            services.record_later(transaction, calls.failed(error, event_name, definition.version))
            raise
        finally:
            del transaction.running_events[uuid]

        result = run.result()
        if result.outcome == "guard-rejected":
            transaction.write(*run.history)
        else:
            transaction.write(InstanceUpdate(run.instance, instance.version), *run.history)
        if idempotency is not None:
            transaction.write(Receipt(uuid, *idempotency, event_name, result))
            result = msgspec.json.decode(encode(result), type=TriggerResult)  # Just as a repeat will read it.
        services.observers.tell_after_commit(transaction, run)
    return result


def _replay(receipt: Receipt, event_name: str, idempotency: Idempotency) -> TriggerResult:
    if (receipt.event_name, receipt.fingerprint) == (event_name, idempotency.fingerprint):
        return receipt.result
    difference = (
        "another fingerprint" if receipt.event_name == event_name else f"event {quote(receipt.event_name)}"
    )
    raise IdempotencyConflictError(
        receipt.workflow_instance_uuid,
        f"Idempotency key {quote(receipt.key)} was already used with {difference}. Use a new key.",
    )
