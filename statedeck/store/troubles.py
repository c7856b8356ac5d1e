"""Why an instance is stuck. It is worked out from what a write holds, and stored in the instance's own row.

So it commits with the step that causes or ends it, needs no worker, and goes when the instance is deleted.
An instance may have several troubles. The first is its cause, and when that ends the next one shows.
"""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from statedeck.definition import Definition
from statedeck.definition.model import ON_ENTER
from statedeck.records import MIGRATED, FailedAttempt, HistoryRecord, Instance
from statedeck.store.durable import SnagKind, Ties
from statedeck.text import shorten

MISSING_HANDLER = "MissingHandler"
"""The `error_type` of an attempt that needed a command or guard which is not registered."""

Kind = Literal["parked", "raised", "missing", "disarmed", "failed", "overdue", "unhandled"] | SnagKind
_RANK: dict[Kind, int] = {"parked": 0, "raised": 1, "missing": 1, "disarmed": 2, "failed": 3}
_SAMPLE_LENGTH, _CODE_LENGTH, _MOST_CALLS = 400, 80, 3


class Cause(Struct, frozen=True, array_like=True, omit_defaults=True):
    """What the instances of a group share. `error` is an exception's type or a result's code.

    The kinds "overdue" and "unhandled" come with time and not with a write, so they are never stored.
    """

    kind: Kind
    workflow: str
    state: str | None = None
    event: str | None = None
    handler: str | None = None
    error: str | None = None

    @property
    def digest(self) -> str:
        return hashlib.blake2b(msgspec.json.encode(self), digest_size=10).hexdigest()


class Trouble(Struct, frozen=True, array_like=True):
    cause: Cause
    since: datetime
    # Already without the secrets that it quoted.
    message: str = ""
    # Whether it lasts as long as the instance's `timeout_retry`.
    is_retry: bool = False


def read_troubles(text: str | None) -> list[Trouble]:
    return [] if text is None else msgspec.json.decode(text, type=list[Trouble])


def troubles_after(
    troubles: list[Trouble],
    before: Instance,
    after: Instance,
    written: Sequence[object],
    definition: Definition,
) -> list[Trouble]:
    """The troubles of an instance once `after` and the records `written` with it are stored."""
    state = definition.states.get(after.current_state)
    if state is None or state.is_terminal:
        return []
    troubles = [each for each in troubles if each.cause.kind in _RANK]  # `with_snags` adds the others anew.
    earlier, attempt = troubles, None
    for record in written:
        if isinstance(record, HistoryRecord) and record.workflow_instance_uuid == after.uuid:
            troubles = _after_step(troubles, record, definition)
        elif isinstance(record, FailedAttempt) and record.workflow_instance_uuid == after.uuid:
            attempt = record
    if after.timeout_retry is not None and after.timeout_retry != before.timeout_retry:
        troubles = [_retrying(after, attempt), *(each for each in troubles if not each.is_retry)]
    elif attempt is not None:
        troubles = _with_attempt(troubles, attempt)
    troubles = [
        _moved_to(_dated(each, earlier), state.name) for each in troubles if _holds(each, after, definition)
    ]
    return sorted(troubles, key=lambda each: _RANK[each.cause.kind])


def with_snags(troubles: list[Trouble], instance: Instance, ties: Ties) -> list[Trouble]:
    """Puts first what the ties say. A child may be parked in a terminal state, and is stuck there too."""
    place = instance.workflow_name, instance.current_state
    snagged = [
        Trouble(
            Cause(snag.kind, *place, snag.event, snag.handler, snag.error_type),
            snag.since,
            shorten(snag.message, _SAMPLE_LENGTH),
        )
        for snag in (ties.execution_snag, ties.join_snag)
        if snag is not None
    ]
    return snagged + troubles


def enters_state(step: HistoryRecord, definition: Definition) -> bool:
    """Whether the instance moved on. A note, a migration or an onEnter with no target leaves it be."""
    if step.event_name == MIGRATED or step.outcome == "guard-rejected":
        return False
    if step.outcome == "failure" or step.from_state != step.to_state:
        return True
    state = definition.states.get(step.from_state)
    event = state.events.get(step.event_name) if state and step.event_name != ON_ENTER else None
    return event is not None and event.target_state is not None


def _after_step(troubles: list[Trouble], step: HistoryRecord, definition: Definition) -> list[Trouble]:
    if step.outcome == "failure":
        code = step.error_code and shorten(step.error_code, _CODE_LENGTH)
        cause = Cause("failed", step.workflow_name, handler=step.details.commands[-1].name, error=code)
        return [Trouble(cause, step.created_at, shorten(step.error_message or "", _SAMPLE_LENGTH))]
    if enters_state(step, definition):
        return []
    others = [each for each in troubles if each.cause.event != step.event_name]
    if step.outcome == "guard-rejected":  # Only a timeout's rejection is written with the instance.
        cause = Cause("disarmed", step.workflow_name, step.from_state, step.event_name, step.rejected_by)
        return [*others, Trouble(cause, step.created_at)]
    return others


def _raised(attempt: FailedAttempt) -> Trouble:
    cause = Cause("raised", attempt.workflow_name, attempt.state, attempt.event_name, attempt.handler)
    is_missing = attempt.error_type == MISSING_HANDLER
    cause = replace(cause, kind="missing") if is_missing else replace(cause, error=attempt.error_type)
    told = [shorten(attempt.error, _SAMPLE_LENGTH), *map(str, attempt.calls[-_MOST_CALLS:])]
    return Trouble(cause, attempt.created_at, " ".join(told))


def _with_attempt(troubles: list[Trouble], attempt: FailedAttempt) -> list[Trouble]:
    """Each event has one place, so a note that fails too does not hide what failed first."""
    new = _raised(attempt)
    for place, each in enumerate(troubles):
        is_attempt = each.cause.kind in ("raised", "missing") and not each.is_retry
        if is_attempt and each.cause.event == attempt.event_name:
            return [*troubles[:place], new, *troubles[place + 1 :]]
    return [*troubles, new]


def _retrying(instance: Instance, attempt: FailedAttempt | None) -> Trouble:
    retry = instance.timeout_retry
    assert retry is not None
    if attempt is not None:
        trouble = _raised(attempt)
    else:  # It failed outside any handler, such as at the commit.
        cause = Cause("raised", instance.workflow_name, instance.current_state)
        since = instance.expires_at or instance.updated_at
        trouble = Trouble(cause, since, shorten(retry.last_error, _SAMPLE_LENGTH))
    if retry.parked_at is not None:
        trouble = replace(trouble, cause=replace(trouble.cause, kind="parked"), since=retry.parked_at)
    return replace(trouble, is_retry=True)


def _holds(trouble: Trouble, instance: Instance, definition: Definition) -> bool:
    """False once a rearm, a postponement or other rules have ended it."""
    state = definition.states[instance.current_state]
    if trouble.is_retry:
        return instance.timeout_retry is not None
    if trouble.cause.kind == "disarmed":
        return instance.expires_at is None and state.timeout_event is not None
    if trouble.cause.kind == "failed":
        return any(each.error_state == state.name for _, each in definition.declared_transitions())
    return trouble.cause.event in state.events


def _dated(trouble: Trouble, earlier: list[Trouble]) -> Trouble:
    """The same failure again is as old as the first."""
    since = min((each.since for each in earlier if each.cause == trouble.cause), default=trouble.since)
    return replace(trouble, since=since)


def _moved_to(trouble: Trouble, state: str) -> Trouble:
    """A migration may have renamed the state."""
    return (
        trouble
        if trouble.cause.state is None
        else replace(trouble, cause=replace(trouble.cause, state=state))
    )
