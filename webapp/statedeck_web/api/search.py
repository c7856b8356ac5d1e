"""Routes that find instances."""

from typing import Annotated

from flask import Response
from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.operations.reporting.documents import InstanceDocument, page_document
from statedeck.operations.search import Filters, Search, count_matching, find_instances
from statedeck.operations.search.downloads import Format, download_instances
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Reveal
from statedeck_web.mount import current_runtime
from statedeck_web.rendering import streamed_download
from statedeck_web.revealing import may_reveal


class Listing(Search, frozen=True):
    reveal: Reveal = False


class Counting(Filters, frozen=True):
    most: Annotated[int, Meta(ge=1, le=1_000_000, description="Where to stop counting.")] = 10_000


class Download(Filters, frozen=True):
    format: Format = "csv"
    reveal: Reveal = False


class InstancePage(Shape):
    items: list[InstanceDocument]
    next_cursor: str | None


class Matching(Shape):
    count: int
    has_more: bool


@route("GET", "/instances", "viewer", InstancePage)
def list_instances(query: Listing) -> JsonObject:
    """List instances"""
    runtime = current_runtime()
    page = find_instances(runtime, query, with_data=True)
    return page_document(runtime, *page, reveal=query.reveal and may_reveal("a list of instances"))


@route("GET", "/instances/count", "viewer", Matching)
def count_instances(query: Counting) -> JsonObject:
    """Count the instances that match"""
    count = count_matching(current_runtime(), query, query.most + 1)
    return {"count": min(count, query.most), "hasMore": count > query.most}


@route("GET", "/instances/download", "viewer", bytes)
def download_matching(query: Download) -> Response:
    """Download every instance that matches, as CSV or JSON"""
    runtime = current_runtime()
    reveal = query.reveal and may_reveal("a download of instances")
    pieces = download_instances(runtime, query, query.format, reveal=reveal)
    return streamed_download(pieces, f"instances-{runtime.now():%Y%m%d-%H%M%S}", query.format)
