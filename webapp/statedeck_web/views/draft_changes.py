"""Everything that changes a draft. Each request names the revision that its page was showing."""

from flask import Blueprint, Response, after_this_request, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from statedeck import Definition, WorkflowError
from statedeck.definition.source import Syntax
from statedeck.design import parse_edit
from statedeck.design.document import counterpart
from statedeck.design.values import parse_value
from statedeck.operations.authoring import change_syntax, edit_draft, publish_draft
from statedeck.operations.drafts import Draft, Drafts, check_revision
from statedeck.text import quote
from statedeck_web.access import actor, requires
from statedeck_web.designing.address import Address, open_draft
from statedeck_web.designing.workspace import render_workspace
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.rendering import Notice, go_to

pages = Blueprint("draft_changes", __name__, url_prefix="/drafts/<draft_id>")

_LONGEST_LINK = 400  # A long notice is cut short, which must not happen inside a tag.


def _draft_as_shown(draft_id: str) -> Draft:
    draft = open_draft(draft_id)

    @after_this_request
    def tell_revision(response: Response) -> Response:
        if response.status_code == 409:  # With this, the page can offer to save over the other change.
            response.headers["X-Draft-Revision"] = draft.revision
        return response

    check_revision(draft, request.form["revision"])
    return draft


def _drafts() -> Drafts:
    return Drafts(current_runtime())


@pages.post("/edit")
@requires("author")
def edit(draft_id: str) -> str:
    change = parse_edit(parse_value(request.form["edit"], "The edit"))
    return render_workspace(*edit_draft(current_runtime(), _draft_as_shown(draft_id), change, actor()))


@pages.post("/text")
@requires("author")
def text(draft_id: str) -> str:
    continues = request.form.get("continues") == "true"
    draft = _drafts().save(_draft_as_shown(draft_id), request.form["text"], actor(), continues=continues)
    return render_workspace(draft, has_text=True)


@pages.post("/syntax/<any(json, yaml):name>")
@requires("author")
def syntax(draft_id: str, name: Syntax) -> str:
    return render_workspace(change_syntax(current_runtime(), _draft_as_shown(draft_id), name, actor()))


@pages.post("/undo")
@requires("author")
def undo(draft_id: str) -> str:
    shown = _draft_as_shown(draft_id)
    return _render_step(shown, _drafts().undo(shown, actor()))


@pages.post("/redo")
@requires("author")
def redo(draft_id: str) -> str:
    shown = _draft_as_shown(draft_id)
    return _render_step(shown, _drafts().redo(shown, actor()))


def _render_step(before: Draft, after: Draft) -> str:
    """What was selected stays so, even if the step renames it."""
    selection = counterpart(before.source.data, after.source.data, Address.of(after).selection)
    return render_workspace(after, selection)


@pages.post("/dismiss-report")
@requires("author")
def dismiss_report(draft_id: str) -> str:
    return render_workspace(_drafts().dismiss_report(_draft_as_shown(draft_id), actor()))


@pages.post("/discard")
@requires("author")
def discard(draft_id: str) -> ResponseReturnValue:
    _drafts().discard(_draft_as_shown(draft_id))
    return go_to(link("home.overview"), Notice("success", "The draft is discarded."))


@pages.post("/publish")
@requires("author")
def publish(draft_id: str) -> ResponseReturnValue:
    form = request.form
    try:
        draft, note = _draft_as_shown(draft_id), form.get("note", "").strip() or None
        definition, created = publish_draft(
            current_runtime(), draft, form.get("reviewed", type=int), note, actor()
        )
    except WorkflowError as error:
        message, status = form_refusal(error)
        return render_workspace(open_draft(draft_id), refusal=message), status
    name, version = quote(definition.name), definition.version
    title = (
        f"Published {name} as version {version}."
        if created
        else f"Version {version} already has these rules."
    )
    if form.get("then") == "migrate":
        return go_to(link("migration.plan", name=definition.name), Notice("success", title))
    offer = _migration_offer(definition)
    return go_to(link("workflow.detail", name=definition.name), Notice("success", title, offer))


def _migration_offer(definition: Definition) -> str:
    counts = current_mount().counts.of(definition.name)
    behind = counts.total(active=True) - counts.total(active=True, version=definition.version)
    if not behind or definition.version_policy == "latest":
        return ""
    text, url = f"Active on older versions: {behind:,}.", link("migration.plan", name=definition.name)
    if len(url) > _LONGEST_LINK:
        return text
    return Markup('{} <a class="button small" href="{}">Plan a migration</a>').format(text, url)
