"""Routes about queued events, children and joins."""

import msgspec
from msgspec import UNSET

from statedeck import InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.data import JsonObject
from statedeck.operations.instances.children import ChildProgress, child_progress, internals_of_one
from statedeck.operations.instances.executions import Summary, UnknownExecutionError, list_executions
from statedeck.operations.instances.operator_actions import (
    existing,
    process_due,
    queue_event,
    remedy_execution,
)
from statedeck.operations.reporting.documents import InstanceDocument, page_document, to_document
from statedeck.operations.search import PAGE_SIZE, Search, find_instances
from statedeck.records import Execution, PollResult, SweepResult
from statedeck_web.access import caller
from statedeck_web.api.instances import Event, ShownInstance, send_with, shown_instance
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Number, PageSize, Revealing, SweepLimit, Why
from statedeck_web.idempotency import has_receipts, header_key
from statedeck_web.mount import current_runtime
from statedeck_web.revealing import may_reveal


class Policy(Shape):
    initial_delay_ms: int
    max_delay_ms: int
    max_attempts: int


class ExecutionReport(Execution, frozen=True):
    """A queued event. `leaseToken` is masked for every role."""

    policy: Policy  # type: ignore[assignment]


class ExecutionPaging(Shape):
    limit: PageSize = PAGE_SIZE
    cursor: Number | None = None


class ExecutionPage(Shape):
    items: list[Summary]
    next_cursor: int | None


class ChildPaging(Revealing):
    limit: PageSize = PAGE_SIZE
    cursor: str | None = None


class ChildPage(Shape):
    items: list[InstanceDocument]
    next_cursor: str | None
    progress: ChildProgress


@route("POST", "/workflows/{uuid}/executions/{event}", "operator", ExecutionReport, 201)
@has_receipts
def enqueue_event(uuid: str, event: str, body: Event) -> JsonObject:
    """Queue an event under an idempotency key, to run in the background with retries"""
    if body.idempotency_key is UNSET and header_key() is None:
        raise InvalidArgumentError("A queued event needs idempotencyKey, or the header Idempotency-Key.")
    return send_with(queue_event, uuid, event, body)


@route("GET", "/workflows/executions/{execution}", "viewer", ExecutionReport)
def get_execution(execution: str, query: Revealing) -> JsonObject:
    """Read an execution, with its journal"""
    runtime = current_runtime()
    if (found := runtime.get_execution(execution)) is None:
        raise UnknownExecutionError(execution)
    reveal = query.reveal and may_reveal("execution", existing(runtime, found.workflow_instance_uuid))
    return to_document(runtime, found, reveal=reveal)


@route("POST", "/workflows/executions/process", "operator", PollResult, 201)
def process_executions(query: SweepLimit, body: Shape) -> JsonObject:
    """Run the next command of each execution that is due"""
    runtime = current_runtime()
    return to_document(runtime, process_due(runtime, "executions", query.limit, principal=caller()))


@route("POST", "/workflows/executions/{execution}/retry", "operator", ExecutionReport, 201)
def retry_execution(execution: str, body: Why) -> JsonObject:
    """Give a parked execution its attempts again"""
    runtime = current_runtime()
    changed = remedy_execution(runtime, "retry", execution, principal=caller(), reason=body.reason)
    return to_document(runtime, changed)


@route("POST", "/workflows/executions/{execution}/cancel", "operator", ExecutionReport, 201)
def cancel_execution(execution: str, body: Why) -> JsonObject:
    """Free an instance, unchanged, from an unfinished execution"""
    runtime = current_runtime()
    changed = remedy_execution(runtime, "cancel", execution, principal=caller(), reason=body.reason)
    return to_document(runtime, changed)


@route("GET", "/workflows/{uuid}/executions", "viewer", ExecutionPage)
def get_executions(uuid: str, query: ExecutionPaging) -> JsonObject:
    """List an instance's executions, newest first"""
    runtime = current_runtime()
    summaries, next_cursor = list_executions(runtime, existing(runtime, uuid).uuid, query.limit, query.cursor)
    return {"items": [to_document(runtime, each) for each in summaries], "nextCursor": next_cursor}


@route("GET", "/workflows/{uuid}/parent", "viewer", ShownInstance)
def get_parent(uuid: str, query: Revealing) -> JsonObject:
    """Read the instance that started this one"""
    runtime = current_runtime()
    if (parent := internals_of_one(runtime, existing(runtime, uuid).uuid).parent) is None:
        raise WorkflowInstanceNotFoundError(uuid, "This instance has no parent.")
    return shown_instance(existing(runtime, parent), query)


@route("GET", "/workflows/{uuid}/children", "viewer", ChildPage)
def get_children(uuid: str, query: ChildPaging) -> JsonObject:
    """List an instance's children, newest first, with their progress"""
    runtime = current_runtime()
    parent = existing(runtime, uuid)
    search = Search(parent=parent.uuid, limit=query.limit, cursor=query.cursor)
    page = find_instances(runtime, search, with_data=True)
    listed = page_document(runtime, *page, reveal=query.reveal and may_reveal("children", parent))
    return listed | {"progress": msgspec.to_builtins(child_progress(runtime, parent.uuid))}


@route("POST", "/workflows/joins/process", "operator", SweepResult, 201)
def process_joins(query: SweepLimit, body: Shape) -> JsonObject:
    """Fire the joins whose children have ended"""
    runtime = current_runtime()
    return to_document(runtime, process_due(runtime, "joins", query.limit, principal=caller()))
