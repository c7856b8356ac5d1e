"""The parts of a runtime that creating, triggering and sweeping all need."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

from statedeck.definition import Definition
from statedeck.errors import (
    InstanceTerminatedError,
    WorkflowError,
    WorkflowInstanceBusyError,
    WorkflowInstanceNotFoundError,
)
from statedeck.masking import Secrets
from statedeck.records import FailedAttempt, HistoryRecord, Instance
from statedeck.runtime import incidents
from statedeck.runtime.arguments import as_uuid
from statedeck.runtime.catalog import Catalog
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.failures import conceal, failure_of, format_failure
from statedeck.runtime.handlers import Handlers
from statedeck.runtime.observers import Observers
from statedeck.runtime.options import Options
from statedeck.runtime.secrets import fingerprints, secrets_of_each
from statedeck.store import Locked, Store, Transaction
from statedeck.store.blocks import block

log = logging.getLogger("statedeck")

# How long a caller whose event failed waits behind the instance's next event before it gets its exception.
_MARKING_SECONDS = 5.0
# A rejection adds to the history without adding to the version.
_REJECTIONS_ALLOWED_FOR = 50


@dataclass(frozen=True)
class Services:
    store: Store
    options: Options
    handlers: Handlers
    catalog: Catalog
    observers: Observers
    # The test kit replaces these two: it answers with mocks, and a mock's failure is no news for the log.
    effects: Callable[..., LiveEffects] = LiveEffects
    failure_log: logging.Logger = log

    def transaction(self) -> AbstractContextManager[Transaction]:
        return self.store.transaction(self.options.lock_seconds)

    def secrets_of(self, instance: Instance) -> Secrets:
        return next(secrets_of_each(self.store, self.options.masker, [instance]))

    def scrubbed(self, text: str | None, instance: Instance) -> str | None:
        """Free text about an instance, fit to store."""
        return text and self.secrets_of(instance).scrub(text)

    def log_failure(self, what: str, uuid: str, error: Exception) -> None:
        failure = failure_of(error)
        fields = {"instance_uuid": uuid, "handler": failure and failure.handler}
        self.failure_log.warning("The %s of %s failed:\n%s", what, uuid, format_failure(error), extra=fields)

    @block
    def running(
        self,
        transaction: Transaction,
        effects: LiveEffects,
        event_name: str | None,
        definition: Definition,
        idempotency_key: str | None = None,
    ) -> Iterator[None]:
        """Keeps the block's handlers from changing their own instance, and records a failure."""
        transaction.running_events[effects.instance_uuid] = idempotency_key
        try:
            yield
        except Exception as error:
            if effects.is_refusal(error):  # The sender's mistake, as if it had been found beforehand.
                conceal(error, self.options.masker, effects.secrets_at_hand())
            else:
                self._record_later(
                    transaction, effects.failed(error, event_name, definition.version), effects
                )
            raise
        else:
            effects.release()
        finally:
            del transaction.running_events[effects.instance_uuid]

    def _record_later(self, transaction: Transaction, attempt: FailedAttempt, effects: LiveEffects) -> None:
        """Records a failed attempt after the outermost transaction, where no rollback can undo it."""

        def record() -> None:
            try:
                self._record(attempt, effects)
            except WorkflowError as error:
                uuid = attempt.workflow_instance_uuid
                log.warning("A failed attempt was not recorded: %s", error, extra={"instance_uuid": uuid})

        transaction.after_end(record)

    def _record(self, attempt: FailedAttempt, effects: LiveEffects) -> None:
        """Writes the instance too, with its `version` unchanged, which opens an incident."""
        kept = fingerprints(attempt.workflow_instance_uuid, effects.secrets_given())
        if attempt.event_name is not None:
            patience = min(self.options.lock_seconds, _MARKING_SECONDS)
            with suppress(WorkflowError), self.store.transaction(patience) as own:
                locked = own.lock_instance(attempt.workflow_instance_uuid)
                if locked is not None and self._still_stands(attempt, locked.instance):
                    marked = locked._replace(internals=incidents.event_failed(locked.internals, attempt))
                    own.write(effects.left_open(marked), attempt, *kept)
                    return
        with self.transaction() as own:
            own.write(attempt, *kept)

    def _still_stands(self, attempt: FailedAttempt, instance: Instance) -> bool:
        """The lock was let go after the failure, so another caller may have got further."""
        writes_since = instance.version - attempt.instance_version
        since = instance.entered_at.get(attempt.state)
        if since is None or since > attempt.created_at or instance.terminated:
            return False

        def has_left(step: HistoryRecord) -> bool:
            details = step.details
            return (
                attempt.state in details.left if details.active_states else step.from_state != step.to_state
            )

        return writes_since <= 0 or not any(
            step.details.instance_version > attempt.instance_version
            and step.outcome != "guard-rejected"
            and (step.event_name == attempt.event_name or has_left(step))
            for step in self.store.get_history(instance.uuid, writes_since + _REJECTIONS_ALLOWED_FOR)
        )


def known_uuid(value: object) -> str:
    uuid = as_uuid(value)
    if uuid is None:
        raise WorkflowInstanceNotFoundError(str(value))
    return uuid


def lock_for_writing(transaction: Transaction, uuid: str) -> Locked:
    if uuid in transaction.running_events:
        raise WorkflowError(
            f"A handler of instance {uuid} tried to change that instance, which runs one event at a time. "
            "Use onEnter, or runtime.after_commit()."
        )
    locked = transaction.lock_instance(uuid)
    if locked is None:
        raise WorkflowInstanceNotFoundError(uuid)
    return locked


def refuse_if_busy(locked: Locked) -> Locked:
    if locked.instance.terminated:
        raise InstanceTerminatedError(locked.instance.uuid)
    if locked.internals.execution is not None:
        raise WorkflowInstanceBusyError(
            locked.instance.uuid,
            f"The instance is busy with the queued execution {locked.internals.execution}. "
            + (
                "That is parked, so retry or cancel it."
                if locked.internals.incident_of("queued")
                else "Wait for it to end."
            ),
        )
    return locked
