"""Routes about drafts, imports and versions: what the designer does."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any

from flask import request
from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.definition import format_schema
from statedeck.design import compare, parse_edit
from statedeck.design.merge import ABSENT, Side, Subject
from statedeck.formats import changes_behaviour
from statedeck.operations.authoring import publishing
from statedeck.operations.authoring.draft_merging import merge_current_version, merged_with, newer_versions
from statedeck.operations.authoring.draft_records import check_revision
from statedeck.operations.authoring.drafts import Draft, Drafts
from statedeck.operations.reporting.documents import finding_document, validation_document
from statedeck.text import format_path
from statedeck_web.access import caller
from statedeck_web.api.definitions import Finding, Publication, Validation, publication
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Number, fields_of
from statedeck_web.mount import current_runtime

AnyFormat = Annotated[
    JsonObject, Meta(description="JSON, YAML, Mermaid, XState (as JSON, JavaScript or TypeScript) or SCXML.")
]


class DraftSummary(Shape):
    id: str
    name: str | None
    revision: str
    base_version: int | None
    updated_at: datetime
    updated_by: str
    owner: str


class ReportEntry(Finding):
    changes_behaviour: bool


class DraftDetail(DraftSummary):
    text: str
    report: list[ReportEntry]
    validation: Validation


class Revision(Shape):
    revision: Annotated[str, Meta(description="The one that you last read. Any other gives 409.")]


class NewText(Revision):
    text: str


class NewEdit(Revision):
    edit: JsonObject


class Restoring(Shape):
    version: Number
    note: str | None = None


class Publishing(Revision):
    note: str | None = None


class Merging(Revision):
    version: (
        Annotated[Number, Meta(description="The one that the choices are for. Any other gives 409.")] | None
    ) = None
    choices: Annotated[tuple[Side, ...], Meta(description="One for each conflict, in order.")] = ()


class Conflict(Shape):
    """A side that removed the value is left out."""

    path: str
    subject: Subject
    mine: Any = None
    theirs: Any = None


class PendingMerge(Shape):
    version: Annotated[int, Meta(description="The current version, unless the draft builds on it.")] | None
    conflicts: list[Conflict]


class FileName(Shape):
    filename: Annotated[str, Meta(description="A hint of the format, and of the name.")] | None = None


class Pair(Shape, rename={"older": "from", "newer": "to"}):
    older: Number
    newer: Number | None = None


class Difference(Shape):
    kind: str
    path: str
    text: str


def _drafts() -> Drafts:
    return Drafts(current_runtime())


@contextmanager
def _changing(draft_id: str, given: Revision) -> Iterator[Draft]:
    """The revision shows that the caller has read the draft. A change to another's takes it over."""
    draft = _drafts().get(draft_id)
    check_revision(draft, given.revision)
    with current_runtime().transaction():
        yield _drafts().take_over(draft, caller())


def _summary(draft: Draft) -> JsonObject:
    return fields_of(DraftSummary, draft)


def _detail(draft: Draft) -> JsonObject:
    return _summary(draft) | {
        "text": draft.text,
        "report": [
            finding_document(entry) | {"changesBehaviour": changes_behaviour(entry)} for entry in draft.report
        ],
        "validation": validation_document(publishing.inspect_draft(current_runtime(), draft).result),
    }


@route("GET", "/definition.schema.json", "public", JsonObject)
def get_format_schema() -> JsonObject:
    """Read the JSON Schema of a definition, for an editor"""
    return format_schema()


@route("GET", "/drafts", "author", list[DraftSummary])
def list_drafts() -> list[JsonObject]:
    """List the drafts, last changed first"""
    return [_summary(draft) for draft in _drafts().all()]


@route("POST", "/drafts", "author", DraftDetail, 201, raw_body=AnyFormat)
def import_draft(query: FileName) -> JsonObject:
    """Import a file as a new draft"""
    return _detail(publishing.import_draft(current_runtime(), request.get_data(), query.filename, caller()))


@route("GET", "/drafts/{draft}", "author", DraftDetail)
def get_draft(draft: str) -> JsonObject:
    """Read a draft"""
    return _detail(_drafts().get(draft))


@route("PUT", "/drafts/{draft}", "author", DraftDetail)
def save_draft(draft: str, body: NewText) -> JsonObject:
    """Replace a draft's text"""
    with _changing(draft, body) as found:
        saved = _drafts().save(found, body.text, caller())
    return _detail(saved)


@route("POST", "/drafts/{draft}/edits", "author", DraftDetail)
def edit_draft(draft: str, body: NewEdit) -> JsonObject:
    """Make one of the designer's edits"""
    with _changing(draft, body) as found:
        saved, _ = publishing.edit_draft(current_runtime(), found, parse_edit(body.edit), caller())
    return _detail(saved)


@route("POST", "/drafts/{draft}/undo", "author", DraftDetail)
def undo_draft(draft: str, body: Revision) -> JsonObject:
    """Undo a draft's last change"""
    with _changing(draft, body) as found:
        saved = _drafts().undo(found, caller())
    return _detail(saved)


@route("POST", "/drafts/{draft}/redo", "author", DraftDetail)
def redo_draft(draft: str, body: Revision) -> JsonObject:
    """Redo what was undone"""
    with _changing(draft, body) as found:
        saved = _drafts().redo(found, caller())
    return _detail(saved)


@route("POST", "/drafts/{draft}/copy", "author", DraftDetail, 201)
def copy_draft(draft: str) -> JsonObject:
    """Copy a draft, or one that was lately published or discarded, as a draft of your own"""
    return _detail(_drafts().copy(_drafts().get(draft, may_have_ended=True), caller()))


@route("POST", "/drafts/{draft}/take-over", "author", DraftDetail)
def take_over_draft(draft: str, body: Revision) -> JsonObject:
    """Become a draft's owner"""
    with _changing(draft, body) as found:
        return _detail(found)


@route("GET", "/drafts/{draft}/merge", "author", PendingMerge)
def get_pending_merge(draft: str) -> JsonObject:
    """List a draft's conflicts with a version that was published after it was started"""
    found = _drafts().get(draft)
    if (newer := newer_versions(current_runtime(), found)) is None:
        return {"version": None, "conflicts": []}
    conflicts = [
        {"path": format_path(at), "subject": subject}
        | {side: value for side, value in (("mine", mine), ("theirs", theirs)) if value is not ABSENT}
        for at, subject, mine, theirs in merged_with(found, newer).conflicts
    ]
    return {"version": newer.current.version, "conflicts": conflicts}


@route("POST", "/drafts/{draft}/merge", "author", DraftDetail)
def merge_draft(draft: str, body: Merging) -> JsonObject:
    """Merge the current version into a draft"""
    with _changing(draft, body) as found:
        saved = merge_current_version(current_runtime(), found, caller(), body.version, body.choices)
    return _detail(saved)


@route("POST", "/drafts/{draft}/publish", "author", Publication, 201)
def publish_draft(draft: str, body: Publishing) -> JsonObject:
    """Publish a draft, merged with any newer version, which removes it"""
    with _changing(draft, body) as found:
        published = publishing.publish_draft(current_runtime(), found, None, body.note, caller())
    return publication(published, _drafts().get(draft, may_have_ended=True).source)


@route("DELETE", "/drafts/{draft}", "author", DraftSummary)
def discard_draft(draft: str, query: Revision) -> JsonObject:
    """Discard a draft"""
    with _changing(draft, query) as found:
        _drafts().discard(found, caller())
    return _summary(found)


@route("GET", "/definitions/{name}/diff", "viewer", list[Difference])
def compare_versions(name: str, query: Pair) -> list[Any]:
    """List what differs between two versions"""
    old, new = (current_runtime().get_definition(name, number) for number in (query.older, query.newer))
    return [
        {"kind": kind, "path": format_path(at), "text": text}
        for kind, at, text in compare(old, new).differences
    ]


@route("POST", "/definitions/{name}/restore", "author", Publication, 201)
def restore_version(name: str, body: Restoring) -> JsonObject:
    """Publish an old version's rules as the next version"""
    return publication(publishing.restore_version(current_runtime(), name, body.version, body.note, caller()))
