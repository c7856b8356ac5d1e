"""The list of instances."""

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from statedeck import WorkflowError
from statedeck.operations.search import Page, Search, find_instances
from statedeck_web.access import requires
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_runtime, link
from statedeck_web.parsing import read_query
from statedeck_web.rendering import render_page

pages = Blueprint("instances", __name__)


@pages.get("/instances")
@requires("viewer")
def search() -> ResponseReturnValue:
    runtime = current_runtime()
    page, error, status = Page([], None), None, 200
    try:
        page = find_instances(runtime, read_query(Search))
    except WorkflowError as refusal:
        error, status = form_refusal(refusal)
    versions = runtime.store.list_versions()
    chosen = request.args.get("workflow", "")
    definitions = [runtime.get_definition(chosen, number) for number in reversed(versions.get(chosen, []))]
    rows = [
        (each, runtime.get_definition(each.workflow_name, each.definition_version).states[each.current_state])
        for each in page.instances
    ]
    return render_page(
        "instances.html",
        rows=rows,
        next_cursor=page.next_cursor,
        error=error,
        versions=versions,
        states=list(dict.fromkeys(state for definition in definitions for state in definition.states)),
    ), status


@pages.get("/find")
@requires("viewer")
def find() -> ResponseReturnValue:
    """Goes straight to the one instance with that UUID or key, and otherwise to the list."""
    text = request.args.get("q", "").strip()
    found = find_instances(current_runtime(), Search(q=text, limit=2)).instances if text else []
    exact = [each for each in found if text == each.key or text.lower() == each.uuid]
    if len(exact) == 1:
        return redirect(link("instance.detail", uuid=exact[0].uuid))
    return redirect(link("instances.search", q=text or None))
