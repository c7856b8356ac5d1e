"""The audit log."""

from flask import Blueprint

from statedeck import WorkflowError
from statedeck.operations import audit
from statedeck_web.access import caller, requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_runtime
from statedeck_web.parsing import read_query
from statedeck_web.rendering import render_page

pages = Blueprint("audit", __name__)


@pages.get("/audit")
@requires("viewer")
def log() -> tuple[str, int]:
    runtime, role = current_runtime(), caller().role
    page, error, status = audit.AuditPage([], None), None, 200
    try:
        page = audit.find_entries(runtime, read_query(audit.Filter), role)
    except WorkflowError as refusal:
        error, status = form_refusal(refusal)
    choices = {"actions": audit.actions(runtime, role), "workflows": list(runtime.store.list_versions())}
    return render_page("audit.html", page=page, error=error, **choices), status
