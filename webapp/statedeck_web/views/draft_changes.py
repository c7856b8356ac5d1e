"""Everything that changes a draft. Each request names the revision that its page was showing.

If the draft has moved on since, an edit or typed text is merged into it. Anything else depends on the whole
draft, so it is not done, and the page is brought up to date.
"""

from collections.abc import Callable

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from msgspec.structs import replace

from statedeck import Definition, WorkflowError
from statedeck.definition.source import Syntax
from statedeck.design import parse_edit
from statedeck.design.document import counterpart
from statedeck.design.flat import flattened
from statedeck.json_text import parse_value
from statedeck.operations.authoring.draft_merging import MergeConflictError, carry_over, merge_current_version
from statedeck.operations.authoring.draft_records import check_owner, check_revision
from statedeck.operations.authoring.drafts import TYPING, Draft, Drafts
from statedeck.operations.authoring.publishing import EditedText, change_syntax, edit_text, publish_draft
from statedeck.principal import Principal
from statedeck.text import quote
from statedeck_web.access import caller, requires
from statedeck_web.designer.address import Address, open_draft, open_own_draft
from statedeck_web.designer.catching_up import catch_up
from statedeck_web.designer.conflicts import posted_choices, shown_conflicts
from statedeck_web.designer.workspace import render_workspace
from statedeck_web.errors import form_refusal
from statedeck_web.mount import current_mount, current_runtime, link
from statedeck_web.rendering import Notice, go_to, render_template

pages = Blueprint("draft_changes", __name__, url_prefix="/drafts/<draft_id>")

_LONGEST_LINK = 400  # A long notice is cut short, which must not happen inside a tag.


def _drafts() -> Drafts:
    return Drafts(current_runtime())


def _seen(draft: Draft) -> Draft | None:
    return _drafts().as_of(draft, request.form["revision"])


def _is_as_seen(draft: Draft) -> bool:
    seen = _seen(draft)
    return seen is not None and (seen.text, seen.position) == (draft.text, draft.position)


def _save(
    draft: Draft, seen: Draft | None, change: EditedText, is_typed: bool = False
) -> ResponseReturnValue:
    """Saves a change that was made to the draft as it was `seen`."""
    # Choices count only for the conflicts that were shown.
    choices = posted_choices() if request.form.get("against") == draft.revision else []
    try:
        text = carry_over(seen, change.text, draft, choices)
    except MergeConflictError as error:
        conflicts = shown_conflicts(error.conflicts)
        dialog = render_template("statedeck/designer/_choose.html", draft=draft, conflicts=conflicts)
        return Response(dialog, 409, {"X-Draft-Offers": "choose"})
    continues = request.form.get("continues") == "true" and seen is draft
    saved = _drafts().save(draft, text, caller(), change.label, continues)
    news = catch_up(seen, draft, change.text, saved)
    return render_workspace(
        saved,
        change.selects,
        news=news,
        made_step=saved is not draft,
        has_text=is_typed and text == change.text,
    )


@pages.post("/edit")
@requires("author")
def edit(draft_id: str) -> ResponseReturnValue:
    change = parse_edit(parse_value(request.form["edit"], "The edit"))
    draft = open_own_draft(draft_id)
    seen = _seen(draft)
    return _save(draft, seen, edit_text(seen or draft, change))


@pages.post("/text")
@requires("author")
def text(draft_id: str) -> ResponseReturnValue:
    """An editor that was typed in while a merge was on its way holds no revision, so it sends its `base`."""
    draft = open_own_draft(draft_id)
    seen = replace(draft, text=request.form["base"]) if "base" in request.form else _seen(draft)
    return _save(draft, seen, EditedText(request.form["text"], TYPING, None), is_typed=True)


@pages.post("/syntax/<any(json, yaml):name>")
@requires("author")
def syntax(draft_id: str, name: Syntax) -> str:
    draft = open_own_draft(draft_id)
    saved = change_syntax(current_runtime(), draft, name, caller())
    news = catch_up(_seen(draft), draft, None, saved)
    return render_workspace(saved, news=news, made_step=saved is not draft)


@pages.post("/undo")
@requires("author")
def undo(draft_id: str) -> str:
    return _step(open_own_draft(draft_id), _drafts().undo, "Nothing was undone.")


@pages.post("/redo")
@requires("author")
def redo(draft_id: str) -> str:
    return _step(open_own_draft(draft_id), _drafts().redo, "Nothing was redone.")


def _step(before: Draft, go: Callable[[Draft, Principal], Draft], left_undone: str) -> str:
    """What was selected stays so, even if the step renames it."""
    if before.revision != request.form["revision"]:
        return render_workspace(before, left_undone=left_undone)
    after = go(before, caller())
    selection = counterpart(
        flattened(before.source.data), flattened(after.source.data), Address.of(after).selection
    )
    return render_workspace(after, selection, news=None)


@pages.post("/dismiss-report")
@requires("author")
def dismiss_report(draft_id: str) -> str:
    return render_workspace(_drafts().dismiss_report(open_own_draft(draft_id), caller()))


@pages.post("/copy")
@requires("author")
def copy(draft_id: str) -> str:
    """Of the draft as the page saw it, which is what any input that it still holds was typed for."""
    draft = open_draft(draft_id)
    notice = Notice("success", "This is your own copy now.")
    return render_workspace(_drafts().copy(_seen(draft) or draft, caller()), notice=notice, news=None)


@pages.post("/take-over")
@requires("author")
def take_over(draft_id: str) -> str:
    """A page that holds input stays as it is, until that input has been merged with what it has not seen."""
    draft = open_draft(draft_id)
    draft = draft if draft.ending else _drafts().take_over(draft, caller())
    if request.form.get("holdsInput") == "true" and (seen := _seen(draft)):
        return render_workspace(replace(seen, revision=request.form["revision"]), news=None)
    return render_workspace(draft)


@pages.post("/discard")
@requires("author")
def discard(draft_id: str) -> ResponseReturnValue:
    draft = open_own_draft(draft_id)
    if not _is_as_seen(draft):
        return render_workspace(draft, left_undone="Nothing was discarded.")
    _drafts().discard(draft, caller())
    url = link("designer.of_draft", draft_id=draft.id)
    way_back = Markup('<a href="{}">You can still open it, and continue in a copy.</a>').format(url)
    return go_to(link("home.overview"), Notice("success", "The draft is discarded.", way_back))


def _as_reviewed(draft_id: str) -> Draft:
    draft = open_draft(draft_id)
    check_owner(draft, caller().name)
    if not _is_as_seen(draft):
        check_revision(draft, request.form["revision"])
    return draft


def _review_again(draft_id: str, error: WorkflowError) -> ResponseReturnValue:
    message, status = form_refusal(error)
    return render_workspace(open_draft(draft_id), refusal=message), status


@pages.post("/merge")
@requires("author")
def merge(draft_id: str) -> ResponseReturnValue:
    reviewed = request.form.get("reviewed", type=int)
    try:
        draft = _as_reviewed(draft_id)
        merged = merge_current_version(current_runtime(), draft, caller(), reviewed, posted_choices())
    except WorkflowError as error:
        return _review_again(draft_id, error)
    notice = Notice("success", f"Version {merged.builds_on} is merged into this draft.", "Undo takes it out.")
    return render_workspace(merged, notice=notice, news=None, made_step=True)


@pages.post("/publish")
@requires("author")
def publish(draft_id: str) -> ResponseReturnValue:
    form = request.form
    try:
        draft, note = _as_reviewed(draft_id), form.get("note", "").strip() or None
        definition, created = publish_draft(
            current_runtime(), draft, form.get("reviewed", type=int), note, caller()
        )
    except WorkflowError as error:
        return _review_again(draft_id, error)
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
