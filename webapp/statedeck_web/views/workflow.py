"""One workflow: its diagram with live counts, its versions, and its exports."""

from flask import Blueprint, Response

from statedeck.definition.moves import moves_of
from statedeck.diagram import Badge, Marks
from statedeck.operations.drafts import Drafts
from statedeck.operations.exports import FORMATS
from statedeck_web.access import requires
from statedeck_web.diagrams import download_export, pane_of, read_choices
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.rendering import render_page

pages = Blueprint("workflow", __name__, url_prefix="/workflows/<statedeck_name:name>")


@pages.get("")
@requires("viewer")
def detail(name: str) -> str:
    runtime = current_runtime()
    definition = runtime.get_definition(name, read_choices().version)
    counts = current_mount().counts.of(name)
    in_state = counts.by_state(definition.version)
    lists = {
        state: link("instances.search", workflow=name, version=definition.version, state=state)
        for state in in_state
    }
    badges = {
        state: Badge(f"{number:,}", lists[state], "" if state in definition.active_states else "quiet")
        for state, number in in_state.items()
    }
    versions = [runtime.store.get_definition(name, number) for number in runtime.store.list_versions()[name]]
    return render_page(
        "workflow.html",
        definition=definition,
        pane=pane_of(definition, Marks(badges=badges)),
        counts=counts,
        in_state=in_state,
        lists=lists,
        versions=versions[::-1],
        missing=runtime.handlers.missing_for(definition),
        formats=FORMATS,
        has_draft=Drafts(runtime).latest_id(name) is not None,
    )


@pages.get("/transitions")
@requires("viewer")
def transitions(name: str) -> str:
    definition = current_runtime().get_definition(name, read_choices().version)
    return render_page("transitions.html", definition=definition, moves=moves_of(definition))


@pages.get("/export/<file_format>")
@requires("viewer")
def export(name: str, file_format: str) -> Response:
    definition = current_runtime().get_definition(name, read_choices().version)
    return download_export(definition, file_format, f"{name}-v{definition.version}")
