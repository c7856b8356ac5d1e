"""Stuck instances, grouped by cause, and the jobs that are running long."""

from datetime import datetime

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from statedeck import WorkflowError
from statedeck.operations.authoring.versions import version_numbers
from statedeck.operations.monitor.attention import groups_of
from statedeck.operations.monitor.backlog import find_backlog
from statedeck.operations.monitor.running import cancel_running, running_long_by_workflow
from statedeck.operations.schedules import troubled_schedules
from statedeck_web.access import caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.figures import Scope, counts_in
from statedeck_web.mount import current_runtime, link
from statedeck_web.parsing import read_query
from statedeck_web.rendering import Notice, go_to, render_page

pages = Blueprint("attention", __name__)

_MOST_GROUPS = 100


@pages.get("/attention")
@requires("viewer")
def groups() -> str:
    runtime, chosen = current_runtime(), read_query(Scope)
    counts = counts_in(chosen)
    return render_page(
        "attention.html",
        chosen=chosen,
        counts=counts,
        groups=groups_of(runtime, counts.shares, _MOST_GROUPS),
        causes=len({share.cause for share in counts.shares}),
        schedules=troubled_schedules(runtime, chosen.workflow),
        backlog=find_backlog(runtime, chosen.workflow),
        running=running_long_by_workflow(runtime, chosen.workflow),
        workflows=list(version_numbers(runtime)),
    )


@pages.post("/attention/cancel")
@requires("operator")
def cancel() -> ResponseReturnValue:
    """Goes back to the page that the form was on: an instance's, or Attention."""
    form = request.form
    reason, started_at = (
        form.get("reason", "").strip() or None,
        form.get("started", type=datetime.fromisoformat),
    )
    try:
        job = cancel_running(current_runtime(), form["job"], caller(), reason, started_at)
        detail = "Its command may run on, but its result will not be saved."
        notice = Notice("success", f"The {job.description} was cancelled.", detail)
    except WorkflowError as error:
        notice = Notice("warning", "Nothing was cancelled.", form_refusal(error)[0])
    if uuid := form.get("instance"):
        return go_to(link("instance.detail", uuid=uuid), notice)
    return go_to(link("attention.groups", workflow=form.get("workflow") or None), notice)
