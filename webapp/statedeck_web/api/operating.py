"""Routes for looking into one instance and reading the audit log."""

from typing import Annotated, Literal

from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.operations import audit
from statedeck.operations.instances.context_view import step_document
from statedeck.operations.instances.guards import offers_of
from statedeck.operations.instances.operator_actions import existing
from statedeck.operations.reporting.documents import history_documents, to_document
from statedeck.records import AuditEntry, FailedAttempt
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Revealing
from statedeck_web.mount import current_runtime
from statedeck_web.revealing import may_reveal


class StepChoice(Revealing, kw_only=True):
    step: Annotated[str, Meta(description='The UUID of a history record, or "start".')]


class StepContext(Shape):
    step: str
    state: str
    context: JsonObject


class Verdict(Shape):
    event_name: str
    state: Annotated[str, Meta(description="The active state that offers it. Several may.")]
    guard: str | None
    answer: Literal["passes", "rejects", "unknown"]
    why: str | None


class AuditLog(Shape):
    items: list[AuditEntry]
    next_cursor: int | None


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
        {"eventName": name, "state": offer.state, "guard": offer.event.guard and offer.event.guard.name}
        | offer.verdict._asdict()
        for name, offers in offers_of(runtime, definition, instance).items()
        for offer in offers
    ]


@route("GET", "/audit", "viewer", AuditLog)
def get_audit_log(query: audit.Filter) -> JsonObject:
    """Read the audit log, newest first"""
    runtime = current_runtime()
    entries, next_cursor = audit.find_entries(runtime, query, caller())
    return {"items": [to_document(runtime, entry) for entry in entries], "nextCursor": next_cursor}
