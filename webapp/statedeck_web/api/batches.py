"""Routes about batches and migration."""

from typing import Annotated, get_args

import msgspec
from flask import Response
from msgspec import Meta, field, to_builtins

from statedeck import InvalidArgumentError, limits
from statedeck.data import JsonObject
from statedeck.operations import batches
from statedeck.operations.batches import Control, Order, Plan, Selection
from statedeck.operations.batches.model import Forecast, LogEntry, Result, Status, Version
from statedeck.operations.batches.reports import batch_document, download_items, item_document
from statedeck.operations.batches.staleness import Staleness, staleness_of
from statedeck.operations.instances import migrating
from statedeck.operations.reporting.documents import to_document
from statedeck.operations.search import PAGE_SIZE, Filters
from statedeck.operations.search.downloads import Format
from statedeck.records import MigrationResult
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import PageSize, Why
from statedeck_web.mount import current_runtime
from statedeck_web.rendering import streamed_download

_MOST_MIGRATED = 1_000


class NewBatch(Shape, kw_only=True):
    plan: Plan
    search: Annotated[Filters, Meta(description="All that match. Give this or uuids.")] | None = None
    uuids: list[str] | None = None
    reason: str
    idempotency_key: str | None = None


class BatchReport(Shape):
    id: int
    plan: Plan
    selection: Selection
    reason: str
    status: Status
    total: int
    forecasts: dict[Forecast, int]
    results: dict[Result, int]
    rate: int | None
    stop_after: int | None
    missing_handlers: list[str]
    retried_as: int | None
    log: list[LogEntry]
    revision: int


class BatchDetail(BatchReport):
    staleness: Annotated[Staleness | None, Meta(description="Set once the preview is out of date.")]


class BatchItem(Shape):
    position: int
    uuid: str
    key: str | None
    state: str
    version: int
    forecast: Forecast
    result: Result
    detail: str


class Paging(Shape):
    limit: PageSize = PAGE_SIZE
    cursor: Annotated[int, Meta(ge=0, le=limits.INTEGER, description="The last page's nextCursor.")] = 0


class ItemPaging(Paging):
    result: Result | None = None
    forecast: Forecast | None = None


class ItemDownload(Shape):
    format: Format = "csv"
    result: Result | None = None
    forecast: Forecast | None = None


class BatchPage(Shape):
    items: list[BatchReport]
    next_cursor: int | None


class ItemPage(Shape):
    items: list[BatchItem]
    next_cursor: int | None


class MigrationRequest(Shape):
    from_version: Version
    to_version: Version
    state_mapping: dict[str, str | list[str]] = field(default_factory=dict)
    instance_uuids: Annotated[list[str], Meta(max_length=_MOST_MIGRATED)] | None = None
    states: list[str] | None = None
    exclude_states: list[str] | None = None
    limit: Annotated[int, Meta(ge=1, le=_MOST_MIGRATED)] = _MOST_MIGRATED
    cursor: str | None = None
    dry_run: bool = False
    reason: str | None = None


@route("POST", "/batches", "operator", BatchReport, 201)
def create_batch(body: NewBatch) -> JsonObject:
    """Freeze and preview a batch; a migration needs the role author"""
    runtime = current_runtime()
    if (body.search is None) == (body.uuids is None):
        raise InvalidArgumentError('Give either "search" or "uuids".')
    selection = batches.matching(body.search) if body.search else batches.chosen(runtime, body.uuids or [])
    batch = batches.create_batch(
        runtime, body.plan, selection, principal=caller(), reason=body.reason, key=body.idempotency_key
    )
    return batch_document(runtime, batch)


@route("GET", "/batches", "viewer", BatchPage)
def list_batches(query: Paging) -> JsonObject:
    """List batches, newest first"""
    runtime = current_runtime()
    found, next_cursor = batches.list_batches(runtime, query.cursor, query.limit)
    return {"items": [batch_document(runtime, batch) for batch in found], "nextCursor": next_cursor}


@route("GET", "/batches/{batch_id}", "viewer", BatchDetail)
def get_batch(batch_id: str) -> JsonObject:
    """Read a batch"""
    runtime = current_runtime()
    batch = batches.get_batch(runtime, batch_id)
    return batch_document(runtime, batch) | {"staleness": to_builtins(staleness_of(runtime, batch))}


@route("GET", "/batches/{batch_id}/items", "viewer", ItemPage)
def list_batch_items(batch_id: str, query: ItemPaging) -> JsonObject:
    """List a batch's forecast and result for each instance"""
    runtime = current_runtime()
    batch = batches.get_batch(runtime, batch_id)
    items, next_cursor = batches.page_of_items(runtime, batch.id, **msgspec.structs.asdict(query))
    return {"items": list(map(item_document, items)), "nextCursor": next_cursor}


@route("GET", "/batches/{batch_id}/download", "viewer", bytes)
def download_batch_items(batch_id: str, query: ItemDownload) -> Response:
    """Download a batch's results, as CSV or JSON"""
    runtime = current_runtime()
    batch = batches.get_batch(runtime, batch_id)
    pieces = download_items(runtime, batch, query.format, query.result, query.forecast)
    return streamed_download(pieces, f"batch-{batch.id}", query.format)


_SUMMARIES: dict[Control, str] = {
    "try": "Run a few of a batch's instances",
    "run": "Run all that is left of a batch",
    "pause": "Pause a batch",
    "resume": "Resume a batch that is paused or has stopped by itself",
    "cancel": "Cancel what is left of a batch",
}


def _add_control(control: Control) -> None:
    def view(batch_id: str, body: Order) -> JsonObject:
        runtime = current_runtime()
        batch = batches.get_batch(runtime, batch_id)
        return batch_document(
            runtime, batches.control_batch(runtime, batch.id, control, body, principal=caller())
        )

    view.__name__, view.__doc__ = f"{control}_batch", _SUMMARIES[control]
    route("POST", f"/batches/{{batch_id}}/{control}", "operator", BatchReport)(view)


for _control in get_args(Control):
    _add_control(_control)


@route("POST", "/batches/{batch_id}/retry", "operator", BatchReport, 201)
def retry_batch(batch_id: str, body: Why) -> JsonObject:
    """Freeze and preview a new batch of a batch's failures"""
    runtime = current_runtime()
    batch = batches.get_batch(runtime, batch_id)
    return batch_document(
        runtime, batches.retry_failures(runtime, batch.id, principal=caller(), reason=body.reason)
    )


@route("POST", "/definitions/{name}/migrate", "author", MigrationResult)
def migrate_instances(name: str, body: MigrationRequest) -> JsonObject:
    """Move one page of instances to another version"""
    runtime = current_runtime()
    return to_document(
        runtime, migrating.migrate(runtime, name, **msgspec.structs.asdict(body), principal=caller())
    )
