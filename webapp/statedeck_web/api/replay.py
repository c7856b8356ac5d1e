"""Routes about records of runs, and what a draft would have done to them."""

from typing import Annotated, Any

import msgspec
from flask import Response
from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.impact import Impact, impact_of
from statedeck.operations.authoring.recent_runs import download_unmatched
from statedeck.operations.authoring.simulating import runnable
from statedeck.operations.search.downloads import Format
from statedeck.replay.records import export_record
from statedeck_web.api.routing import Shape, route
from statedeck_web.mount import current_mount, current_runtime
from statedeck_web.rendering import streamed_download


class Excluding(Shape):
    exclude: Annotated[str, Meta(description="More keys to redact, with commas between them.")] = ""


class RunDownload(Shape):
    format: Format = "csv"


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


@route("GET", "/drafts/{draft}/impact/runs", "author", bytes)
def download_replayed_runs(draft: str, query: RunDownload) -> Response:
    """Download every recent run that would differ on a draft, or might, as CSV or JSON"""
    definition = runnable(Drafts(current_runtime()).get(draft))
    pieces = download_unmatched(current_runtime(), definition, query.format)
    return streamed_download(pieces, "replayed-runs", query.format)
