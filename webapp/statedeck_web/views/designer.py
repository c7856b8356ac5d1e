"""Opens a draft in the designer, and downloads what it holds."""

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from statedeck import InvalidArgumentError
from statedeck.definition import Definition, Inspection
from statedeck.design import handler_skeleton
from statedeck.operations.authoring.drafts import Drafts, new_draft_id
from statedeck.operations.authoring.exports import FORMATS, WRITERS
from statedeck.operations.authoring.publishing import exportable_formats, inspect_draft, text_in
from statedeck_web.access import caller, requires
from statedeck_web.designer.address import open_draft
from statedeck_web.designer.workspace import render_workspace
from statedeck_web.diagrams import download_export
from statedeck_web.mount import current_runtime, link
from statedeck_web.rendering import download

pages = Blueprint("designer", __name__)


@pages.get("/design")
@requires("author")
def new() -> ResponseReturnValue:
    """Opens on the example or, given a name, on that workflow, which is blank if it is new."""
    if name := request.args.get("name", "").strip():
        return redirect(link("designer.of_workflow", name=name))
    return redirect(link("designer.of_draft", draft_id=new_draft_id(), example=1))


@pages.get("/workflows/<statedeck_name:name>/design")
@requires("author")
def of_workflow(name: str) -> str:
    return render_workspace(Drafts(current_runtime()).of_workflow(name, caller().name))


@pages.get("/drafts/<draft_id>")
@requires("author")
def of_draft(draft_id: str) -> str:
    return render_workspace(open_draft(draft_id))


@pages.get("/drafts/<draft_id>/revision")
@requires("author")
def revision(draft_id: str) -> Response:
    """For a tab that is returned to, which then knows whether to bring itself up to date."""
    return Response(open_draft(draft_id).revision, mimetype="text/plain")


@pages.get("/drafts/<draft_id>/export/<file_format>")
@requires("author")
def export(draft_id: str, file_format: str) -> Response:
    draft = open_draft(draft_id)
    stem = draft.name or "draft"
    inspection = inspect_draft(current_runtime(), draft)
    if file_format in FORMATS and file_format not in exportable_formats(draft, inspection):
        raise _must_be_fixed(inspection)
    if file_format not in WRITERS:
        return download_export(_sound_part(inspection), file_format, stem)
    text = text_in(current_runtime(), draft, file_format)
    return download(text.encode(), stem, *FORMATS[file_format][1:])


@pages.get("/drafts/<draft_id>/handlers.py")
@requires("author")
def skeleton(draft_id: str) -> Response:
    runtime = current_runtime()
    definition, handlers = _sound_part(inspect_draft(runtime, open_draft(draft_id))), runtime.handlers
    code = handler_skeleton(
        definition.command_names.difference(handlers.commands),
        definition.guard_names.difference(handlers.guards),
    )
    return download(code.encode(), "handlers", "py", "text/x-python")


def _sound_part(inspection: Inspection) -> Definition:
    if inspection.sound_part is None:
        raise _must_be_fixed(inspection)
    return inspection.sound_part


def _must_be_fixed(inspection: Inspection) -> InvalidArgumentError:
    return InvalidArgumentError(f"The draft must be fixed first. {inspection.result.errors[0]}")
