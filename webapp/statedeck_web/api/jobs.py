"""Routes about the jobs that workers are running."""

from datetime import timedelta
from typing import Annotated

from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.operations.monitor.running import RunningJob, RunningJobs, cancel_running, find_running
from statedeck.operations.reporting.documents import to_document
from statedeck.operations.search import PAGE_SIZE
from statedeck_web.access import caller
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import PageSize
from statedeck_web.mount import current_runtime


class JobFilter(Shape):
    workflow: str | None = None
    limit: PageSize = PAGE_SIZE


class Cancelling(Shape):
    id: Annotated[str, Meta(description="That of a running job.")]
    reason: str | None = None


@route("GET", "/jobs/running", "viewer", RunningJobs)
def get_running_jobs(query: JobFilter) -> JsonObject:
    """List the jobs that are running, longest first"""
    runtime = current_runtime()
    return to_document(runtime, find_running(runtime, query.workflow, query.limit, timedelta()))


@route("POST", "/jobs/cancel", "operator", RunningJob, 201)
def cancel_job(body: Cancelling) -> JsonObject:
    """Cancel a running job, so that its result is not saved"""
    runtime = current_runtime()
    return to_document(runtime, cancel_running(runtime, body.id, caller(), body.reason))
