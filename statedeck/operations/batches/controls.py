"""What people do to a batch. Each of these is audited in the transaction that does it."""

import time
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from statedeck import limits
from statedeck.data import JsonObject, snapshot
from statedeck.definition import Transition
from statedeck.errors import InvalidArgumentError
from statedeck.operations.batches import storage
from statedeck.operations.batches.job import hand_to_worker, take_turn
from statedeck.operations.batches.model import (
    AT_REST,
    ENDED,
    FASTEST_RATE,
    MOST_TRIED,
    PREPARING,
    UNDER_WAY,
    WATCHED_ATTEMPTS,
    Batch,
    BatchConflictError,
    Plan,
    Reason,
    Selection,
    Send,
    Status,
    role_for,
)
from statedeck.operations.batches.plans import action_for
from statedeck.operations.batches.reasons import checked_if_quick, note_on
from statedeck.operations.batches.selection import events_offered, read_chunk
from statedeck.principal import Principal
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_attribution, check_idempotency, check_name
from statedeck.runtime.events import check_subject
from statedeck.text import quote

# A small batch is previewed by the time its creator sees it. A worker does the rest of a large one.
_PREPARE_SECONDS = 0.5

Control = Literal["try", "run", "pause", "resume", "cancel"]
_ALLOWED_WHEN: dict[Control, tuple[Status, ...]] = {
    "try": AT_REST,
    "run": AT_REST,
    "resume": ("paused", "stopped"),
    "pause": UNDER_WAY,
    "cancel": (*PREPARING, *UNDER_WAY, *AT_REST),
}
_ALREADY: dict[Control, Status] = {"pause": "paused", "cancel": "cancelled"}

Rate = Annotated[int, Meta(ge=1, le=FASTEST_RATE, description="The most instances to start in a second.")]
StopAfter = Annotated[
    int,
    Meta(ge=1, le=WATCHED_ATTEMPTS, description=f"Stop when this many of the last {WATCHED_ATTEMPTS} fail."),
]


class Order(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A limit that is left out stays as it is, and null lifts it."""

    count: Annotated[int, Meta(ge=1, le=MOST_TRIED, description="How many to try.")] = 20
    rate: Rate | UnsetType | None = UNSET
    stop_after: StopAfter | UnsetType | None = UNSET
    reason: str | None = None
    expected_revision: (
        Annotated[
            int, Meta(ge=0, description="Refuses if the batch has moved on, and makes a repeat harmless.")
        ]
        | None
    ) = None


def create_batch(
    runtime: Runtime,
    plan: Plan,
    selection: Selection,
    *,
    principal: Principal,
    reason: str,
    key: str | None = None,
) -> Batch:
    """Freezes and previews, and changes no instance. Repeating a `key` gives the batch that it first made."""
    principal.require(role_for(plan))
    check_attribution(principal.name, reason)
    check_idempotency(key, None)
    if not reason.strip():
        raise InvalidArgumentError("Give a reason. It is recorded with everything that the batch does.")
    batch = _create(runtime, plan, selection, principal.name, reason.strip(), key)
    if (batch.plan, batch.selection) != (plan, selection):
        raise BatchConflictError(f"This idempotency key made batch {batch.id}, which differs. Use a new key.")
    return _prepared(runtime, batch.id)


def _create(
    runtime: Runtime, plan: Plan, selection: Selection, actor: str, reason: Reason | str, key: str | None
) -> Batch:
    runtime.catalog.ensure_initialized()
    batch = Batch(0, plan, selection, "")
    action_for(runtime, batch)
    first = read_chunk(runtime, selection, None)  # Which refuses a search that makes no sense.
    detail: JsonObject = msgspec.to_builtins(plan)
    if isinstance(plan, Send):
        del detail["subject"]
        _check_subject(runtime, plan, events_offered(runtime, selection, first).get(plan.event))
    if selection.failures_of is not None:
        detail["retries"] = selection.failures_of
    workflows = {each.workflow_name for each, _ in first.members}
    if isinstance(reason, str):
        uuids = None if first.next_cursor else [each.uuid for each, _ in first.members]
        reason = checked_if_quick(runtime, reason, plan, uuids)
    return storage.insert(runtime, batch, key, actor, reason, detail, workflows)


def _check_subject(runtime: Runtime, plan: Send, event: Transition | None) -> None:
    check_name(plan.event, "The event name")
    if len(snapshot(plan.subject, "subject")[0]) > limits.RECORDED_SUBJECT_BYTES:
        limit = limits.RECORDED_SUBJECT_BYTES // 1024
        raise InvalidArgumentError(f"The subject is over a batch's limit of {limit} KB.")
    if event is not None:
        check_subject(runtime.services, event, plan.subject)


def _prepared(runtime: Runtime, batch_id: int) -> Batch:
    deadline = time.monotonic() + _PREPARE_SECONDS
    take_turn(runtime, batch_id, lambda: time.monotonic() > deadline, may_run=False)
    return hand_to_worker(runtime, storage.get_batch(runtime, batch_id))


def _batch_to_change(runtime: Runtime, batch_id: int, principal: Principal) -> Batch:
    principal.require("operator")
    batch = storage.get_batch(runtime, batch_id)
    principal.require(role_for(batch.plan))
    return batch


def control_batch(
    runtime: Runtime, batch_id: int, control: Control, order: Order, *, principal: Principal
) -> Batch:
    """A worker notices within a moment. Commands that are running when it pauses or cancels still finish."""
    batch, actor = _batch_to_change(runtime, batch_id, principal), principal.name
    check_attribution(actor, order.reason)
    note = note_on(runtime, batch, order.reason)
    with storage.editing(runtime, batch.id) as edit:
        batch = edit.batch
        if batch.status == _ALREADY.get(control) or _is_repeat(batch, control, order, actor):
            return batch
        if batch.status not in _ALLOWED_WHEN[control]:
            raise BatchConflictError(
                f"Batch {batch.id} is {batch.status}, so {quote(control)} does not apply."
            )
        detail: JsonObject = {"left": batch.left}
        if control in _ALREADY:
            batch.status = _ALREADY[control]
        else:
            detail |= _set_going(batch, control, order, actor)
        edit.log(control, actor, note, detail)
    return hand_to_worker(runtime, batch)


def _is_repeat(batch: Batch, control: Control, order: Order, actor: str) -> bool:
    """Stopping is never refused as stale: it is the safe thing to do, whatever has happened meanwhile."""
    seen = order.expected_revision
    if seen is None or seen == batch.revision or control in _ALREADY:
        return False
    if seen < batch.revision and (batch.log[seen].action, batch.log[seen].actor) == (control, actor):
        return True
    last = batch.log[-1]
    raise BatchConflictError(
        f"Batch {batch.id} has changed since it was read: its last action is {quote(last.action)}"
        f"{f', by {last.actor}' if last.actor else ''}. Look at it again first."
    )


def _set_going(batch: Batch, control: Control, order: Order, actor: str) -> JsonObject:
    if control != "resume":
        batch.trial_left = min(order.count, batch.left) if control == "try" else 0
    batch.status = "trying" if batch.trial_left else "running"
    batch.runner, batch.recent = actor, []
    if order.rate is not UNSET:
        batch.rate = order.rate
    if order.stop_after is not UNSET:
        batch.stop_after = order.stop_after
    return {"count": batch.trial_left or batch.left, "rate": batch.rate, "stopAfter": batch.stop_after}


def can_retry(runtime: Runtime, batch: Batch) -> bool:
    """An error route moves an instance on, often to where the event that failed cannot be sent again."""
    if not isinstance(batch.plan, Send) or batch.results["crashed"]:
        return True
    failures = Selection(failures_of=batch.id)
    first = read_chunk(runtime, failures, None)._replace(next_cursor=None)
    return batch.plan.event in events_offered(runtime, failures, first)


def retry_failures(
    runtime: Runtime, batch_id: int, *, principal: Principal, reason: str | None = None
) -> Batch:
    """A new batch of those that crashed or took an error route. Asking twice gives the same one."""
    batch, actor = _batch_to_change(runtime, batch_id, principal), principal.name
    check_attribution(actor, reason)
    note = note_on(runtime, batch, reason)
    with storage.editing(runtime, batch.id) as edit:
        batch = edit.batch
        if batch.retried_as is None or storage.get_batch(runtime, batch.retried_as).status == "cancelled":
            if batch.status not in ENDED or batch.is_sending:
                raise BatchConflictError(f"Batch {batch.id} has not ended. Let it finish, or cancel it.")
            if not batch.failures:
                raise BatchConflictError(f"Batch {batch.id} has no failures to retry.")
            if isinstance(batch.plan, Send) and not can_retry(runtime, batch):
                raise BatchConflictError(
                    f"The failures of batch {batch.id} went to an error state that does not accept "
                    f"{quote(batch.plan.event)}. Send them an event that it does accept."
                )
            failures = Selection(failures_of=batch.id)
            why = note or Reason(batch.withheld.get(0, batch.reason), is_checked=0 not in batch.withheld)
            batch.retried_as = _create(runtime, batch.plan, failures, actor, why, None).id
            edit.log("retry", actor, note, {"count": batch.failures, "as": batch.retried_as})
    return _prepared(runtime, batch.retried_as)
