"""The forms that act on one instance, from its own page or from a list.

Each names the version of the instance or the execution that it was drawn for, so a stale tab does nothing.
In a statechart, a step that has no bearing on the form does not make it stale.
An event's also has a key, so a double click sends it once and shows its result twice.
"""

import hashlib
from datetime import timedelta
from typing import Any, NamedTuple

from flask import request

from statedeck import InvalidArgumentError, StaleInstanceError, limits
from statedeck.definition.model import SECONDS_PER_TIMEOUT_FIELD
from statedeck.design.values import read_number
from statedeck.operations.instances.executions import Remedy, remedy_instance
from statedeck.operations.instances.operator_actions import existing, fire_timeout, queue_event, send_event
from statedeck.operations.instances.staleness import holds_for_event, holds_for_timer
from statedeck.operations.instances.timeline import last_change
from statedeck.operations.instances.timers import Which, change_timeout
from statedeck.operations.reporting.documents import cause_in, history_documents, to_json
from statedeck.operations.reporting.steps import has_moved, moves_in_words, states_after
from statedeck.records import Execution, TriggerResult
from statedeck.runtime import failure_of
from statedeck.text import format_duration, quote, quote_all
from statedeck_web.access import caller
from statedeck_web.errors import form_refusal
from statedeck_web.input_form import FIELD_PREFIX, subject_from
from statedeck_web.mount import current_runtime
from statedeck_web.rendering import Notice

_DOING = {"rearm": "Rearming", "postpone": "Postponing", "retry": "Retrying", "cancel": "Cancelling"}


class FormResult(NamedTuple):
    """`typed` is the user's own text, for a page that can no longer show its form."""

    notice: Notice
    status: int
    typed: list[str]


def carry_out(uuid: str) -> FormResult:
    runtime, form = current_runtime(), request.form
    action, reason = form.get("action", "send"), form.get("reason", "").strip() or None
    what = _DOING.get(action) or quote(form["event"])
    typed = [
        text for name, text in form.items() if name in ("subject", "reason") or name.startswith(FIELD_PREFIX)
    ]
    digest = hashlib.sha256(to_json([form["form_key"], what, form.get("state"), typed]).encode()).hexdigest()
    try:
        if (version := form.get("version", type=int)) is None:
            raise InvalidArgumentError("The form does not say which version of the instance it shows.")
        which = Which(form.get("event"), form.get("state"))
        version = _version_to_expect(uuid, version, action, which)
        if action in ("rearm", "postpone"):
            notice = _change_timeout(uuid, action, which, reason, version)
        elif action in ("retry", "cancel"):
            notice = _remedy(uuid, "retry" if action == "retry" else "cancel", reason)
        elif which.state is not None:
            keyed = {"idempotency_key": f"form:{digest}", "expected_version": version}
            notice = _describe(
                uuid, what, fire_timeout(runtime, uuid, which, principal=caller(), reason=reason, **keyed)
            )
        else:
            options: dict[str, Any] = {
                "idempotency_key": f"form:{digest}",
                "expected_version": version,
                "override": bool(form.get("override")),
            }
            send = queue_event if form.get("queue") else send_event
            result = send(
                runtime, uuid, form["event"], subject_from(form), principal=caller(), reason=reason, **options
            )
            notice = _describe(uuid, what, result)
    except Exception as error:
        message, status = form_refusal(error)
        if isinstance(error, StaleInstanceError) and (instance := runtime.get_instance(uuid)):
            message = f"The instance changed after this form was opened. {last_change(runtime, instance)}"
        title = f"{what} {_fate(error, status)}."
        return FormResult(Notice("danger", title, message), status, list(filter(None, typed)))
    return FormResult(notice, 200, [])


def _version_to_expect(uuid: str, seen: int, action: str, which: Which) -> int:
    runtime = current_runtime()
    instance = existing(runtime, uuid)
    if which.state is not None:
        holds = holds_for_timer(runtime, instance, seen, *which)
    else:
        holds = action == "send" and holds_for_event(runtime, instance, seen, which.event or "")
    return instance.version if holds else seen


def span_from_form() -> timedelta:
    unit = SECONDS_PER_TIMEOUT_FIELD.get(request.form.get("unit", ""), 0)
    seconds = read_number(request.form.get("amount", "")) * unit
    return timedelta(seconds=min(max(seconds, 0), limits.DURATION_YEARS * 367 * 86_400))


def _fate(error: Exception, status: int) -> str:
    """A rollback does not undo what a command did elsewhere."""
    if failure_of(error):
        return f"{'crashed' if status == 500 else 'failed'}, and was rolled back"
    return f"{'crashed' if status >= 500 else 'was refused'}, and nothing changed"


def _remedy(uuid: str, remedy: Remedy, reason: str | None) -> Notice:
    execution = remedy_instance(current_runtime(), remedy, uuid, request.form["execution"], caller(), reason)
    name = quote(execution.event_name)
    if remedy == "retry":
        return Notice("success", f"{name} was queued again.", "Commands that have run are not repeated.")
    return Notice("success", f"{name} was cancelled.", "What its commands did elsewhere is not undone.")


def _change_timeout(uuid: str, action: str, which: Which, reason: str | None, version: int) -> Notice:
    span = span_from_form() if action == "postpone" else None
    after = change_timeout(
        current_runtime(), uuid, span, which, principal=caller(), reason=reason, expected_version=version
    )
    name = quote(which.event) if after.configuration and which.event else "The timeout"
    if span is not None:
        return Notice("success", f"{name} is postponed by {format_duration(span)}.")
    if "join" in request.form and after.version != version:
        return Notice("success", "The join is rearmed.", "A worker tries it again.")
    if after.version == version:
        return Notice(
            "warning", "There was nothing to rearm.", "Its timeout is not failing, parked or disarmed."
        )
    return Notice("success", f"{name} is rearmed.", "A worker fires it when it is due.")


def _describe(uuid: str, name: str, result: TriggerResult | Execution) -> Notice:
    if isinstance(result, Execution):
        if result.result is not None:
            return _describe(uuid, name, result.result)
        if result.status == "cancelled":
            return Notice("warning", f"{name} was queued by this form before, and has been cancelled.")
        return Notice("success", f"{name} was queued.", "You can close this page.")
    state = quote_all(states_after(result))
    if result.outcome == "guard-rejected":
        return Notice(
            "warning",
            f"{name} was rejected by the guard {quote(result.rejected_by)}.",
            f"It stayed in {state}.",
        )
    if result.outcome == "success":
        if result.taken and has_moved(result):
            moves = "; ".join(moves_in_words(result.taken))
            return Notice("success", f"{name} succeeded.", f"{moves}. The instance is now in {state}.")
        verb = "moved to" if has_moved(result) else "stayed in"
        return Notice("success", f"{name} succeeded.", f"The instance {verb} {state}.")
    (shown,) = history_documents(current_runtime(), uuid, [result])
    cause = cause_in([each for each in shown["commandResults"] if not each["ok"]][-1])
    return Notice("warning", f"{name} failed and took its error route, to {state}.", cause)
