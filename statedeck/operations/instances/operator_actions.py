"""What an operator does to one instance. Each is audited."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from statedeck import limits
from statedeck.errors import (
    InvalidArgumentError,
    StaleInstanceError,
    WorkflowError,
    WorkflowInstanceNotFoundError,
)
from statedeck.operations import audit
from statedeck.records import Execution, Instance, TriggerResult
from statedeck.runtime import Runtime, failure_of
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.services import known_uuid, lock_for_writing
from statedeck.text import quote

log = logging.getLogger("statedeck")

T = TypeVar("T")

SEND = "send"


def existing(runtime: Runtime, uuid: str) -> Instance:
    if (instance := runtime.get_instance(uuid)) is None:
        raise WorkflowInstanceNotFoundError(uuid, _obituary(runtime, uuid))
    return instance


def _obituary(runtime: Runtime, uuid: str) -> str | None:
    """The audit log and the results of batches outlive an instance, and still link to it."""
    for entry in runtime.store.get_audit(known_uuid(uuid), audit.PAGE_SIZE):
        if entry.action == "delete":
            who = f"{entry.actor} in batch {entry.batch_id}"
            return f"Instance {quote(entry.key or uuid)} was deleted by {who}: {entry.reason}"
    return None


class _Sending(NamedTuple):
    """The audit entry follows the event's own commit, so that a slow command holds no other lock."""

    runtime: Runtime
    uuid: str
    event: str
    subject: object
    actor: str
    reason: str | None

    def call(self, method: Callable[..., T], options: dict[str, Any]) -> T:
        try:
            return method(
                self.uuid, self.event, self.subject, actor=self.actor, reason=self.reason, **options
            )
        except Exception as error:
            if failure_of(error):  # A handler ran. A refusal before that did nothing.
                self.note(outcome="rolled-back")
            raise

    def note(self, **detail: Any) -> None:
        try:
            self._write_entry({"event": self.event, **detail})
        except WorkflowError as error:  # The event has run, and its caller must still be told how it went.
            ids = {"instance_uuid": self.uuid}
            log.error("An event sent by %s was not audited: %s", self.actor, error, extra=ids)

    def _write_entry(self, detail: dict[str, Any]) -> None:
        runtime = self.runtime
        with runtime.services.transaction() as transaction:
            transaction.lock_name(f"The audit of {self.uuid}")
            recent = runtime.store.get_audit(known_uuid(self.uuid), audit.PAGE_SIZE)
            is_repeat = detail["outcome"] != "rolled-back" and any(each.detail == detail for each in recent)
            if not is_repeat and (instance := runtime.get_instance(self.uuid)):
                why = self.reason and runtime.options.masker.secrets_in(self.subject).scrub(self.reason)
                audit.record(runtime, SEND, detail, actor=self.actor, reason=why, instance=instance)


def send_event(
    runtime: Runtime,
    uuid: str,
    event: str,
    subject: object,
    *,
    actor: str,
    reason: str | None = None,
    **options: Any,
) -> TriggerResult:
    sending = _Sending(runtime, uuid, event, subject, actor, reason)
    result = sending.call(runtime.trigger_event, options)
    sending.note(outcome=result.outcome, step=result.history_uuid, to=result.to_state)
    return result


def queue_event(
    runtime: Runtime, uuid: str, event: str, subject: object, *, actor: str, **options: Any
) -> Execution:
    """With no idempotency key it makes one up, so each call is a new execution."""
    sending = _Sending(runtime, uuid, event, subject, actor, options.pop("reason", None))
    if options.get("idempotency_key") is None:
        options["idempotency_key"] = f"by-hand:{new_uuid()}"
    execution = sending.call(runtime.enqueue_event, options)
    sending.note(outcome="guard-rejected" if execution.rejected_by else "queued", execution=execution.uuid)
    return execution


def change_timeout(
    runtime: Runtime,
    uuid: str,
    postpone: datetime | timedelta | None,
    *,
    actor: str,
    reason: str | None = None,
    expected_version: int | None = None,
) -> Instance:
    """Postpones to a time, or by a span from the deadline or now, whichever is later. None rearms."""
    runtime.catalog.ensure_initialized()
    with runtime.services.transaction() as transaction:
        instance = lock_for_writing(transaction, known_uuid(uuid)).instance
        if expected_version is not None and expected_version != instance.version:
            raise StaleInstanceError(
                instance.uuid, instance.current_state, instance.version, expected_version
            )
        if postpone is None:
            return runtime.rearm_timeout(uuid, actor=actor, reason=reason)
        if isinstance(postpone, timedelta):
            if not timedelta() < postpone <= limits.DURATION:
                raise InvalidArgumentError(
                    f"Postpone by more than zero, and at most {limits.DURATION_YEARS} years."
                )
            postpone += max(runtime.now(), instance.expires_at or runtime.now())
        return runtime.postpone_timeout(uuid, postpone, actor=actor, reason=reason)
