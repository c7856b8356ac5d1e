"""Routes for looking into one instance, changing its timeout, and reading the audit log."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.operations import audit
from statedeck.operations.instances.context_view import step_document
from statedeck.operations.instances.guards import preview_guard
from statedeck.operations.instances.operator_actions import change_timeout, existing
from statedeck.operations.reporting.documents import history_documents, to_document
from statedeck.records import AuditEntry, FailedAttempt, Instance
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Count, Revealing
from statedeck_web.mount import current_runtime
from statedeck_web.revealing import may_reveal


class Rearming(Shape):
    reason: str | None = None
    expected_version: Count | None = None


class Postponing(Rearming, kw_only=True):
    until: Annotated[datetime, Meta(tz=True)]


class StepChoice(Revealing, kw_only=True):
    step: Annotated[str, Meta(description='The UUID of a history record, or "start".')]


class StepContext(Shape):
    step: str
    state: str
    context: JsonObject


class Verdict(Shape):
    event_name: str
    guard: str | None
    answer: Literal["passes", "rejects", "unknown"]
    why: str | None


class AuditLog(Shape):
    items: list[AuditEntry]
    next_cursor: int | None


@route("POST", "/workflows/{uuid}/timeout/rearm", "operator", Instance, 201)
def rearm_timeout(uuid: str, body: Rearming) -> JsonObject:
    """Make a failing, parked or disarmed timeout due again"""
    return _changed(uuid, None, body)


@route("POST", "/workflows/{uuid}/timeout/postpone", "operator", Instance, 201)
def postpone_timeout(uuid: str, body: Postponing) -> JsonObject:
    """Move an instance's deadline"""
    return _changed(uuid, body.until, body)


def _changed(uuid: str, until: datetime | None, body: Rearming) -> JsonObject:
    runtime = current_runtime()
    instance = change_timeout(
        runtime, uuid, until, principal=caller(), reason=body.reason, expected_version=body.expected_version
    )
    return to_document(runtime, instance)


@route("GET", "/workflows/{uuid}/attempts", "viewer", list[FailedAttempt])
def get_failed_attempts(uuid: str) -> list[JsonObject]:
    """Read the last 50 events that rolled back, newest first"""
    runtime = current_runtime()
    return history_documents(runtime, existing(runtime, uuid), runtime.get_failed_attempts(uuid))


@route("GET", "/workflows/{uuid}/context", "viewer", StepContext)
def get_context_as_of(uuid: str, query: StepChoice) -> JsonObject:
    """Read the context as a step left it"""
    instance = existing(current_runtime(), uuid)
    return step_document(
        current_runtime(), instance, query.step, query.reveal and may_reveal("context", instance)
    )


@route("GET", "/workflows/{uuid}/verdicts", "viewer", list[Verdict])
def get_verdicts(uuid: str) -> list[JsonObject]:
    """Ask what the guard of each available event would say"""
    runtime = current_runtime()
    definition = runtime.governing_definition(instance := existing(runtime, uuid))
    return [
        {"eventName": event.name, "guard": event.guard and event.guard.name}
        | preview_guard(runtime, definition, instance, event)._asdict()
        for event in definition.states[instance.current_state].events.values()
    ]


@route("GET", "/audit", "viewer", AuditLog)
def get_audit_log(query: audit.Filter) -> JsonObject:
    """Read the audit log, newest first"""
    runtime = current_runtime()
    entries, next_cursor = audit.find_entries(runtime, query, caller())
    return {"items": [to_document(runtime, entry) for entry in entries], "nextCursor": next_cursor}
