"""What an operator does to instances."""

import logging
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from statedeck import engine
from statedeck.errors import (
    InstanceTerminatedError,
    WorkflowError,
    WorkflowInstanceNotFoundError,
)
from statedeck.operations import audit
from statedeck.operations.instances.timers import Which
from statedeck.principal import Principal
from statedeck.records import Execution, Instance, PollResult, SweepResult, TriggerResult
from statedeck.runtime import Runtime, failure_of
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.services import known_uuid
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


def start_instance(
    runtime: Runtime, workflow_name: str, *data: Any, principal: Principal, **options: Any
) -> Instance:
    """As `Runtime.create_instance`. The instance's own trail says who started it."""
    principal.require("operator")
    return runtime.create_instance(workflow_name, *data, actor=principal.name, **options)


def process_due(
    runtime: Runtime, work: Literal["timeouts", "executions", "joins"], limit: int, *, principal: Principal
) -> SweepResult | PollResult:
    """One pass of what a worker does all the time."""
    principal.require("operator")
    if work == "executions":
        return runtime.process_pending_executions(limit)
    return runtime.process_joins(limit) if work == "joins" else runtime.process_expired_workflows(limit)


class _Sending(NamedTuple):
    """The audit entry follows the event's own commit, so that a slow command holds no other lock."""

    runtime: Runtime
    uuid: str
    event: str
    subject: object
    actor: str
    options: dict[str, Any]
    from_program: bool

    def call(self, method: Callable[..., T]) -> T:
        try:
            return method(self.uuid, self.event, self.subject, actor=self.actor, **self.options)
        except Exception as error:
            if failure_of(error):  # A handler ran. A refusal before that did nothing.
                self.note(outcome="rolled-back")
            raise

    def note(self, **detail: Any) -> None:
        # A program's routine events are in history already, and would bury everything else in the log.
        if self.from_program and not (self.options.get("reason") or self.options.get("override")):
            return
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
                reason = self.options.get("reason")
                why = reason and runtime.options.masker.secrets_in(self.subject).scrub(reason)
                audit.record(runtime, SEND, detail, actor=self.actor, reason=why, instance=instance)


def send_event(
    runtime: Runtime,
    uuid: str,
    event: str,
    subject: object,
    *,
    principal: Principal,
    from_program: bool = False,
    **options: Any,
) -> TriggerResult:
    """Audited, unless it comes `from_program` with no reason and no override."""
    principal.require("operator")
    sending = _Sending(runtime, uuid, event, subject, principal.name, options, from_program)
    result = sending.call(runtime.trigger_event)
    sending.note(outcome=result.outcome, step=result.history_uuid, to=result.to_state)
    return result


def fire_timeout(
    runtime: Runtime, uuid: str, which: Which, *, principal: Principal, **options: Any
) -> TriggerResult:
    """Sends the event of the earliest timer that matches, to that timer's state alone."""
    principal.require("operator")
    event, state = which
    # A repeat under a key names both, and must get its first answer although the timer is gone.
    if event is None or state is None or "idempotency_key" not in options:
        instance = existing(runtime, uuid)
        if instance.terminated:
            raise InstanceTerminatedError(instance.uuid)
        timer = engine.find_timer(runtime.governing_definition(instance), instance, event, state)
        event, state = timer.event, timer.state
    return send_event(runtime, uuid, event, None, principal=principal, state=state, **options)


def queue_event(
    runtime: Runtime,
    uuid: str,
    event: str,
    subject: object,
    *,
    principal: Principal,
    from_program: bool = False,
    **options: Any,
) -> Execution:
    """Audited as a sent one is. With no idempotency key it makes one up, so each call is a new one."""
    principal.require("operator")
    if options.get("idempotency_key") is None:
        options["idempotency_key"] = f"by-hand:{new_uuid()}"
    sending = _Sending(runtime, uuid, event, subject, principal.name, options, from_program)
    execution = sending.call(runtime.enqueue_event)
    sending.note(outcome="guard-rejected" if execution.rejected_by else "queued", execution=execution.uuid)
    return execution


def remedy_execution(
    runtime: Runtime,
    remedy: Literal["retry", "cancel"],
    uuid: str,
    *,
    principal: Principal,
    reason: str | None,
) -> Execution:
    """By the execution's own UUID. The runtime audits it, in the commit that does it."""
    principal.require("operator")
    act = runtime.retry_execution if remedy == "retry" else runtime.cancel_execution
    return act(uuid, actor=principal.name, reason=reason)
