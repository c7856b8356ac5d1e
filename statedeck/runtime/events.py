"""Creates instances and sends them events.

Everything that one call writes commits together: the instance, its history, the idempotency receipt and
what commands wrote on `ctx.connection`. After a crash before that commit none of it exists, so sending the
event again runs its commands again; effects outside the database may therefore repeat.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from statedeck import engine
from statedeck.data import JsonObject, encode
from statedeck.definition import ON_ENTER, Definition, Transition
from statedeck.engine import Trigger
from statedeck.errors import (
    ChildrenOpenError,
    DuplicateKeyError,
    IdempotencyConflictError,
    IdempotencyInProgressError,
    InstanceTerminatedError,
    InvalidArgumentError,
    InvalidInputError,
    StaleInstanceError,
    WorkflowError,
)
from statedeck.records import OWN_SOURCES, Instance, Receipt, TriggerResult
from statedeck.runtime.arguments import (
    check_attribution,
    check_idempotency,
    json_object,
    non_negative_integer,
)
from statedeck.runtime.children import lock_key
from statedeck.runtime.declaring import Offer
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.failures import conceal
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_instance_uuid, uuid_from
from statedeck.runtime.joins import count_running, ended_children, is_waiting, secrets_of_children
from statedeck.runtime.parent_end import is_doomed
from statedeck.runtime.saving import save
from statedeck.runtime.secrets import fingerprints
from statedeck.runtime.services import Services, lock_for_writing, refuse_if_busy
from statedeck.store import Locked, Transaction
from statedeck.store.durable import NO_INTERNALS
from statedeck.text import quote, quote_all

_MOST_TRIES = 50


class Idempotency(NamedTuple):
    key: str
    fingerprint: str | None


class Sending(NamedTuple):
    """An event as someone sends or queues it."""

    event_name: str
    subject: object
    cause: Trigger
    idempotency: Idempotency | None = None
    expected_version: int | None = None
    # Whether a join may give up on the children that have not ended.
    override: bool = False
    # The one active state that is offered it.
    state: str | None = None


def create_instance(
    services: Services,
    name: str,
    key: str | None,
    context: JsonObject,
    metadata: JsonObject,
    cause: Trigger,
    idempotency_key: str | None = None,
) -> Instance:
    """An idempotency key gives the instance its UUID, so the instance itself is the receipt."""
    services.catalog.raise_clash(name)
    with services.transaction() as transaction:
        definition = services.catalog.current(name)
        uuid, tries = new_instance_uuid(), []
        if idempotency_key is not None:
            uuid = uuid_from("start", name, idempotency_key)
            given = key, context, metadata, cause.metadata
            if started := _started_before(services, transaction, uuid, idempotency_key, given):
                return started
            tries = [each for each in services.store.get_failed_attempts(uuid, _MOST_TRIES) if each.calls]
        if key is not None:
            claim_key(services, transaction, name, key)
        now = next((each.first_tried_at for each in tries if each.first_tried_at), services.options.now())
        seed, creation = engine.new_instance(definition, uuid, key, context, metadata, cause, now)
        effects = services.effects(services, transaction, seed, cause)
        if idempotency_key is not None:
            effects.scope = IdempotencyScope({None: [uuid, key, context, metadata]}, NO_INTERNALS, ON_ENTER)
            effects.scope.in_doubt = {call.command for each in tries for call in each.calls}
        if key is not None:
            transaction.running_creations[name, key] = uuid
        try:
            with services.running(transaction, effects, None, definition):
                run = effects.completed(engine.create(definition, seed, cause, effects))
                save(services, transaction, creation, definition, run, effects)
        finally:
            if key is not None:
                del transaction.running_creations[name, key]
    return run.instance


def _started_before(
    services: Services, transaction: Transaction, uuid: str, idempotency_key: str, given: tuple[object, ...]
) -> Instance | None:
    if uuid in transaction.running_events:
        message = f"The start with idempotency key {quote(idempotency_key)} is still running."
        raise IdempotencyInProgressError(uuid, message)
    transaction.lock_name(f"The start of {uuid}")
    instance, creation = services.store.get_instance(uuid), services.store.get_creation(uuid)
    if (
        instance
        and creation
        and given != (instance.key, creation.context, instance.metadata, creation.trigger_metadata)
    ):
        raise IdempotencyConflictError(
            uuid,
            f"Idempotency key {quote(idempotency_key)} was already used with other data. Use a new key.",
        )
    return instance


def claim_key(services: Services, transaction: Transaction, name: str, key: str) -> None:
    """Locks the key before any command runs, so that the loser of a race runs none."""
    if (name, key) in transaction.running_creations:
        raise DuplicateKeyError(transaction.running_creations[name, key], name, key)
    lock_key(transaction, name, key)
    if (existing := services.store.find_by_key(name, key)) is not None:
        raise DuplicateKeyError(existing.uuid, name, key)


def check_cause(trigger_metadata: Mapping[str, Any] | None, actor: str | None, reason: str | None) -> Trigger:
    check_attribution(actor, reason)
    given = json_object(trigger_metadata, "triggerMetadata")
    if given.get("source") in OWN_SOURCES:
        raise InvalidArgumentError(
            f"triggerMetadata.source cannot be {quote(given['source'])}, which marks what Statedeck does "
            "by itself. Use another word."
        )
    return Trigger(given, actor, reason)


def check_sending(
    event_name: str,
    subject: object,
    cause: Trigger,
    idempotency_key: str | None,
    fingerprint: str | None,
    expected_version: int | None,
    override: bool,
) -> Sending:
    """The arguments that sending an event and queueing one share."""
    if not isinstance(event_name, str):
        raise InvalidArgumentError("The event name must be text.")
    if not isinstance(override, bool):
        raise InvalidArgumentError("override must be true or false.")
    check_idempotency(idempotency_key, fingerprint)
    if expected_version is not None:
        expected_version = non_negative_integer(expected_version, "expectedVersion")
    idempotency = None if idempotency_key is None else Idempotency(idempotency_key, fingerprint)
    return Sending(event_name, subject, cause, idempotency, expected_version, override)


def trigger_event(services: Services, uuid: str, sending: Sending) -> TriggerResult:
    idempotency, rolled_back = sending.idempotency, None
    try:
        with services.transaction() as transaction:
            locked = services.catalog.adopted(lock_to_send(transaction, uuid, idempotency))
            if idempotency is not None and (receipt := services.store.get_receipt(uuid, idempotency.key)):
                check_repeat(uuid, receipt.event_name, receipt.fingerprint, sending.event_name, idempotency)
                return receipt.result
            admitted = admit(services, locked, sending)
            effects = effects_for(services, transaction, locked, admitted, admitted.subject)
            if not admitted.definition.makes_calls:
                return _run(services, transaction, locked, admitted, effects, idempotency)
            try:
                with transaction.savepoint():
                    return _run(services, transaction, locked, admitted, effects, idempotency)
            except Exception as error:
                if not effects.scope.has_calls:
                    raise
                # Before the lock is let go, since whoever waits for it may be sending this event again.
                rolled_back = error
                transaction.write(effects.left_open(locked))
    except WorkflowError:
        if rolled_back is None:
            raise
    raise rolled_back


def _run(
    services: Services,
    transaction: Transaction,
    locked: Locked,
    admitted: "Admitted",
    effects: LiveEffects,
    idempotency: Idempotency | None,
) -> TriggerResult:
    (definition, event, _, cause, is_alone), instance = admitted, locked.instance
    with services.running(transaction, effects, event.name, definition, idempotency and idempotency.key):
        first_tried_at = effects.scope.first_tried_at if definition.makes_calls else None
        # A repeat runs at the time of its first try, but must not slip past a guard that watches the clock.
        rejection = (
            first_tried_at
            and engine.screen(definition, instance, event, cause, effects, is_alone=is_alone).rejection
        )
        run = effects.completed(
            rejection
            or engine.trigger(
                definition, instance, event, cause, effects, None, first_tried_at, is_alone=is_alone
            )
        )
        result = run.result()
        if result.outcome == "guard-rejected":
            transaction.write(*run.history, *fingerprints(instance.uuid, effects.secrets_given()))
        else:
            save(services, transaction, locked, definition, run, effects)
    if idempotency is None:
        return result
    transaction.write(Receipt(instance.uuid, *idempotency, event.name, result))
    return msgspec.json.decode(encode(result), type=TriggerResult)  # Just as a repeat will read it.


def effects_for(
    services: Services, transaction: Transaction, locked: Locked, admitted: "Admitted", subject: object
) -> LiveEffects:
    effects = services.effects(services, transaction, locked.instance, admitted.cause, subject)
    if admitted.event.join is not None:
        effects.secrets_to_keep = secrets_of_children(services, subject)
    if locked.instance.configuration is not None:
        effects.offer = admitted.offer_to(locked.instance)
    if admitted.definition.makes_calls:
        effects.scope = IdempotencyScope.of_event(
            admitted.offer_to(locked.instance), locked.internals, subject
        )
    return effects


def lock_to_send(transaction: Transaction, uuid: str, idempotency: Idempotency | None) -> Locked:
    if idempotency is not None and transaction.running_events.get(uuid) == idempotency.key:
        message = f"The event with idempotency key {quote(idempotency.key)} is still running."
        raise IdempotencyInProgressError(uuid, message)
    return lock_for_writing(transaction, uuid)


class Admitted(NamedTuple):
    definition: Definition
    event: Transition
    subject: object
    cause: Trigger
    is_alone: bool = False

    def offer_to(self, instance: Instance) -> Offer:
        return Offer(self.definition, instance, self.event, self.is_alone)


def admit(services: Services, locked: Locked, sending: Sending) -> Admitted:
    """Refuses an event that cannot be sent now."""
    if is_doomed(services, locked.internals):
        raise InstanceTerminatedError(locked.instance.uuid)
    instance, expected = refuse_if_busy(locked).instance, sending.expected_version
    if expected is not None and expected != instance.version:
        raise StaleInstanceError(
            instance.uuid, instance.current_state, instance.version, expected, instance.active_states
        )
    definition = services.catalog.governing(instance, locked.current_version)
    event = engine.find_event(definition, instance, sending.event_name)
    if sending.state is not None:
        event = _declared_by(sending.state, definition, instance, event.name)
    if event.join is not None:
        cause = _cause_of_join(services, locked, event, sending)
        return Admitted(definition, event, ended_children(services, locked, event), cause)
    admitted = Admitted(definition, event, sending.subject, sending.cause, sending.state is not None)
    # An outer declaration is checked by the engine, and only if the event is passed on to it.
    is_choice = (
        sending.state is None
        and instance.configuration is not None
        and len(instance.configuration.leaves) > 1
    )
    for declared in admitted.offer_to(instance).asked_first if is_choice else (event,):
        check_subject(services, declared, sending.subject)
    return admitted


def _declared_by(state: str, definition: Definition, instance: Instance, event_name: str) -> Transition:
    events = definition.states[state].events if state in instance.entered_at else {}
    if event_name not in events:
        declaring = [name for name in instance.entered_at if event_name in definition.states[name].events]
        raise InvalidArgumentError(
            f"{quote(state)} is not an active state that accepts {quote(event_name)}. "
            f"Name one of {quote_all(declaring)}."
        )
    return events[event_name]


def _cause_of_join(services: Services, locked: Locked, event: Transition, sending: Sending) -> Trigger:
    check_subject(services, event, sending.subject)
    if not is_waiting(services, locked, event):
        return sending.cause
    uuid = locked.instance.uuid
    left = count_running(services, locked, event)
    if not sending.override:
        raise ChildrenOpenError(uuid, event.name, left)
    return replace(
        sending.cause, metadata=sending.cause.metadata | {"source": "override", "openChildren": left}
    )


def check_subject(services: Services, event: Transition, subject: object) -> None:
    if event.join is not None:
        if subject is not None:
            raise InvalidArgumentError(
                f"{quote(event.name)} is a join, whose subject is always the children. Send none."
            )
        return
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
