"""Routes about instances. Those under /workflows keep duraflows' paths, where that word means an instance."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType, field
from werkzeug.exceptions import UnprocessableEntity

from statedeck import IdempotencyConflictError, WorkflowInstanceNotFoundError
from statedeck.data import JsonObject
from statedeck.operations.instances.incidents import Incident, incident_of
from statedeck.operations.instances.operator_actions import existing, process_due, send_event, start_instance
from statedeck.operations.reporting.documents import InstanceDocument, history_documents, to_document
from statedeck.operations.reporting.failures import is_refusal
from statedeck.records import AvailableEvent, HistoryRecord, Instance, Record, SweepResult, TriggerResult
from statedeck.runtime.ids import uuid_from
from statedeck.text import quote
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Count, PageSize, Revealing, SweepLimit
from statedeck_web.idempotency import has_receipts, header_key
from statedeck_web.mount import current_runtime
from statedeck_web.revealing import may_reveal


class NewInstance(Shape):
    workflow_name: str
    key: Annotated[str, Meta(description="A business id, unique within the workflow.")] | None = None
    context: JsonObject = field(default_factory=dict)
    metadata: JsonObject = field(default_factory=dict)
    trigger_metadata: JsonObject = field(default_factory=dict)


class Event(Shape):
    subject: Any = None
    trigger_metadata: JsonObject = field(default_factory=dict)
    idempotency_key: str | UnsetType = UNSET
    idempotency_fingerprint: str | UnsetType = UNSET
    expected_version: Count | UnsetType = UNSET
    reason: str | None = None
    override: Annotated[
        bool, Meta(description="Have a join give up on the children that have not ended.")
    ] = False


class ShownInstance(InstanceDocument, frozen=True, kw_only=True):
    """An instance and, if it is stuck, why."""

    incident: Incident | UnsetType = UNSET


class HistoryPage(Revealing):
    limit: PageSize = 50
    offset: Count = 0


@route("POST", "/workflows", "operator", InstanceDocument, 201)
def create_instance(body: NewInstance) -> JsonObject:
    """Start an instance"""
    runtime = current_runtime()
    # The stored answer to a key comes after the commit. The runtime's own key covers a crash in between.
    key = (given := header_key()) and uuid_from(caller().name, given)
    with _keyed_by_header():
        started = start_instance(
            runtime, **msgspec.structs.asdict(body), principal=caller(), idempotency_key=key
        )
    return to_document(runtime, started)


@route("GET", "/workflows/{uuid}", "viewer", ShownInstance)
def get_instance(uuid: str, query: Revealing) -> JsonObject:
    """Read an instance"""
    return shown_instance(existing(current_runtime(), uuid), query)


def shown_instance(instance: Instance, query: Revealing) -> JsonObject:
    runtime, reveal = current_runtime(), query.reveal and may_reveal("instance", instance)
    return to_document(runtime, instance, reveal=reveal) | incident_of(runtime, instance, reveal=reveal)


@contextmanager
def _keyed_by_header() -> Iterator[None]:
    """The IETF draft has its own status for a key that is used for another request."""
    try:
        yield
    except IdempotencyConflictError as error:
        if header_key() is None or not is_refusal(error):
            raise
        raise UnprocessableEntity(
            "This Idempotency-Key was used for another request. Use a new key."
        ) from None


def send_with(operation: Callable[..., Record], uuid: str, event: str, body: Event) -> JsonObject:
    runtime, fields = current_runtime(), msgspec.structs.asdict(body)
    options = {name: value for name, value in fields.items() if value is not UNSET}
    send = functools.partial(operation, runtime, uuid, event, principal=caller(), from_program=True)
    if "idempotency_key" in options or (key := header_key()) is None:
        answer = send(**options)
    else:
        # Masked, since an execution shows its fingerprint, and a short secret could be guessed from it.
        fingerprint = uuid_from(runtime.options.masker.mask([body.subject, body.trigger_metadata]))
        with _keyed_by_header():
            answer = send(**{"idempotency_fingerprint": fingerprint} | options, idempotency_key=key)
    return history_documents(runtime, uuid, [answer])[0]


@route("POST", "/workflows/{uuid}/events/{event}", "operator", TriggerResult, 201)
@has_receipts
def trigger_event(uuid: str, event: str, body: Event) -> JsonObject:
    """Send an event"""
    return send_with(send_event, uuid, event, body)


@route("GET", "/workflows/{uuid}/events", "viewer", list[AvailableEvent])
def get_available_events(uuid: str) -> Any:
    """List the events that the instance's active states accept"""
    return msgspec.to_builtins(current_runtime().get_available_events(uuid))


@route("GET", "/workflows/{uuid}/history", "viewer", list[HistoryRecord])
def get_history(uuid: str, query: HistoryPage) -> list[JsonObject]:
    """Read an instance's history, newest first"""
    runtime = current_runtime()
    if (instance := runtime.get_instance(uuid)) is None:
        return []
    records = runtime.get_history(uuid, query.limit, query.offset)
    return history_documents(
        runtime, instance, records, reveal=query.reveal and may_reveal("history", instance)
    )


@route("POST", "/workflows/timeouts/process", "operator", SweepResult, 201)
def process_timeouts(query: SweepLimit, body: Shape) -> JsonObject:
    """Fire the timeouts that are due"""
    runtime = current_runtime()
    return to_document(runtime, process_due(runtime, "timeouts", query.limit, principal=caller()))


@route("GET", "/instances/by-key/{workflow}/{key}", "viewer", ShownInstance)
def get_instance_by_key(workflow: str, key: str, query: Revealing) -> JsonObject:
    """Read the instance that has a business key"""
    return shown_instance(_by_key(workflow, key), query)


@route("POST", "/instances/by-key/{workflow}/{key}/events/{event}", "operator", TriggerResult, 201)
@has_receipts
def trigger_event_by_key(workflow: str, key: str, event: str, body: Event) -> JsonObject:
    """Send an event to the instance that has a business key"""
    return trigger_event(_by_key(workflow, key).uuid, event, body)


def _by_key(workflow: str, key: str) -> Instance:
    runtime = current_runtime()
    if (instance := runtime.find_by_key(workflow, key)) is None:
        name = runtime.get_definition(workflow).name
        raise WorkflowInstanceNotFoundError("", f"{quote(name)} has no instance with key {quote(key)}.")
    return instance
