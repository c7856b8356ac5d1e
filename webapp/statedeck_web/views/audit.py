"""The audit log."""

from flask import Blueprint

from statedeck import WorkflowError
from statedeck.operations import audit
from statedeck.operations.audit.trail import ACTIONS, find_subject
from statedeck.operations.authoring.versions import stored_version, version_numbers
from statedeck_web.access import caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import render_page

pages = Blueprint("audit", __name__)


@pages.get("/audit")
@requires("viewer")
def log() -> tuple[str, int]:
    runtime = current_runtime()
    page, error, status = audit.AuditPage([], None), None, 200
    instance = published = None
    try:
        asked = read_query(audit.Filter)
        page = audit.find_entries(runtime, asked, caller())
        if asked.instance and (instance := find_subject(runtime, asked.instance, asked.workflow).instance):
            published = stored_version(runtime, instance.workflow_name, instance.definition_version)
    except WorkflowError as refusal:
        error, status = form_refusal(refusal)
    return render_page(
        "audit.html",
        page=page,
        error=error,
        instance=instance,
        published=published,
        actions=sorted({*audit.actions(runtime, caller()), *(ACTIONS if instance else ())}),
        workflows=list(version_numbers(runtime)),
    ), status
