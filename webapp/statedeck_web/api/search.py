"""Routes that find instances."""

from statedeck.data import JsonObject
from statedeck.operations.documents import page_document
from statedeck.operations.search import Search, find_instances
from statedeck.records import Instance
from statedeck_web.api.routing import Shape, route
from statedeck_web.mount import current_runtime


class InstancePage(Shape):
    items: list[Instance]
    next_cursor: str | None


@route("GET", "/instances", "viewer", InstancePage)
def list_instances(query: Search) -> JsonObject:
    """List instances"""
    runtime = current_runtime()
    return page_document(runtime, *find_instances(runtime, query, with_data=True))
