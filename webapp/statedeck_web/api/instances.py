"""Routes about instances. Those under /workflows keep duraflows' paths, where that word means an instance."""

import functools
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, UnsetType, field

from statedeck import WorkflowInstanceNotFoundError
from statedeck.data import JsonObject
from statedeck.operations.by_hand import existing, send_event
from statedeck.operations.documents import history_documents, to_document
from statedeck.records import AvailableEvent, HistoryRecord, Instance, SweepResult, TriggerResult
from statedeck.text import quote
from statedeck_web.access import actor
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Count, PageSize, Revealing, SweepLimit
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


class HistoryPage(Revealing):
    limit: PageSize = 50
    offset: Count = 0


@route("POST", "/workflows", "operator", Instance, 201)
def create_instance(body: NewInstance) -> JsonObject:
    """Start an instance"""
    runtime = current_runtime()
    return to_document(runtime, runtime.create_instance(**msgspec.structs.asdict(body), actor=actor()))


@route("GET", "/workflows/{uuid}", "viewer", Instance)
def get_instance(uuid: str, query: Revealing) -> JsonObject:
    """Read an instance"""
    return shown_instance(existing(current_runtime(), uuid), query)


def shown_instance(instance: Instance, query: Revealing) -> JsonObject:
    return to_document(current_runtime(), instance, reveal=query.reveal and may_reveal("instance", instance))


def given_in(body: Event) -> dict[str, Any]:
    return {name: value for name, value in msgspec.structs.asdict(body).items() if value is not UNSET}


@route("POST", "/workflows/{uuid}/events/{event}", "operator", TriggerResult, 201)
def trigger_event(uuid: str, event: str, body: Event) -> JsonObject:
    """Send an event"""
    runtime = current_runtime()
    # A program's routine events are in history already, and would bury everything else in the audit log.
    send = functools.partial(send_event, runtime) if body.reason else runtime.trigger_event
    return history_documents(runtime, uuid, [send(uuid, event, **given_in(body), actor=actor())])[0]


@route("GET", "/workflows/{uuid}/events", "viewer", list[AvailableEvent])
def get_available_events(uuid: str) -> Any:
    """List the events that the instance's state accepts"""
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
    return to_document(runtime, runtime.process_expired_workflows(query.limit))


@route("GET", "/instances/by-key/{workflow}/{key}", "viewer", Instance)
def get_instance_by_key(workflow: str, key: str, query: Revealing) -> JsonObject:
    """Read the instance that has a business key"""
    return shown_instance(_by_key(workflow, key), query)


@route("POST", "/instances/by-key/{workflow}/{key}/events/{event}", "operator", TriggerResult, 201)
def trigger_event_by_key(workflow: str, key: str, event: str, body: Event) -> JsonObject:
    """Send an event to the instance that has a business key"""
    return trigger_event(_by_key(workflow, key).uuid, event, body)


def _by_key(workflow: str, key: str) -> Instance:
    runtime = current_runtime()
    if (instance := runtime.find_by_key(workflow, key)) is None:
        name = runtime.get_definition(workflow).name
        raise WorkflowInstanceNotFoundError("", f"{quote(name)} has no instance with key {quote(key)}.")
    return instance
