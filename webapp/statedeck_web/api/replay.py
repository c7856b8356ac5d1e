"""Routes about records of runs, and what a draft would have done to them."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.operations.drafts import Drafts
from statedeck.operations.impact import Impact, impact_of
from statedeck.testing.records import export_record
from statedeck_web.api.routing import Shape, route
from statedeck_web.mount import current_mount, current_runtime


class Excluding(Shape):
    exclude: Annotated[str, Meta(description="More keys to redact, with commas between them.")] = ""


@route("GET", "/workflows/{uuid}/record", "viewer", JsonObject)
def get_record(uuid: str, query: Excluding) -> JsonObject:
    """Export an instance's run for replay, with its secrets redacted"""
    return export_record(current_runtime(), uuid, [key for key in query.exclude.split(",") if key])


@route("GET", "/drafts/{draft}/impact", "author", Impact)
def get_impact(draft: str) -> Any:
    """See what a draft would change: live counts, saved scenarios and recent runs replayed"""
    found = Drafts(current_runtime()).get(draft)
    return msgspec.to_builtins(
        impact_of(current_runtime(), found, current_mount().counts.of(found.name or ""))
    )
