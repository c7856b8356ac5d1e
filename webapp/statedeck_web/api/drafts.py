"""Routes about drafts, imports and versions: what the designer does."""

from datetime import datetime
from typing import Annotated, Any

from flask import request
from msgspec import Meta

from statedeck.data import JsonObject
from statedeck.definition import format_schema
from statedeck.design import compare, parse_edit
from statedeck.operations import authoring
from statedeck.operations.documents import finding_document, published_document, validation_document
from statedeck.operations.drafts import Draft, Drafts, check_revision
from statedeck.text import format_path
from statedeck_web.access import actor
from statedeck_web.api.definitions import Finding, Publication, Validation
from statedeck_web.api.routing import Shape, route
from statedeck_web.api.shapes import Number, fields_of
from statedeck_web.mount import current_runtime

AnyFormat = Annotated[JsonObject, Meta(description="JSON, YAML, Mermaid, XState JSON or SCXML.")]


class DraftSummary(Shape):
    id: str
    name: str | None
    revision: str
    base_version: int | None
    updated_at: datetime
    updated_by: str


class DraftDetail(DraftSummary):
    text: str
    report: list[Finding]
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


def _at_revision(draft_id: str, given: Revision) -> Draft:
    draft = _drafts().get(draft_id)
    check_revision(draft, given.revision)
    return draft


def _summary(draft: Draft) -> JsonObject:
    return fields_of(DraftSummary, draft)


def _detail(draft: Draft) -> JsonObject:
    return _summary(draft) | {
        "text": draft.text,
        "report": [finding_document(entry) for entry in draft.report],
        "validation": validation_document(authoring.inspect_draft(current_runtime(), draft).result),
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
    return _detail(authoring.import_draft(current_runtime(), request.get_data(), query.filename, actor()))


@route("GET", "/drafts/{draft}", "author", DraftDetail)
def get_draft(draft: str) -> JsonObject:
    """Read a draft"""
    return _detail(_drafts().get(draft))


@route("PUT", "/drafts/{draft}", "author", DraftDetail)
def save_draft(draft: str, body: NewText) -> JsonObject:
    """Replace a draft's text"""
    return _detail(_drafts().save(_at_revision(draft, body), body.text, actor()))


@route("POST", "/drafts/{draft}/edits", "author", DraftDetail)
def edit_draft(draft: str, body: NewEdit) -> JsonObject:
    """Make one of the designer's edits"""
    return _detail(
        authoring.edit_draft(current_runtime(), _at_revision(draft, body), parse_edit(body.edit), actor())[0]
    )


@route("POST", "/drafts/{draft}/undo", "author", DraftDetail)
def undo_draft(draft: str, body: Revision) -> JsonObject:
    """Undo a draft's last change"""
    return _detail(_drafts().undo(_at_revision(draft, body), actor()))


@route("POST", "/drafts/{draft}/redo", "author", DraftDetail)
def redo_draft(draft: str, body: Revision) -> JsonObject:
    """Redo what was undone"""
    return _detail(_drafts().redo(_at_revision(draft, body), actor()))


@route("POST", "/drafts/{draft}/publish", "author", Publication, 201)
def publish_draft(draft: str, body: Publishing) -> JsonObject:
    """Publish a draft, which removes it"""
    return published_document(
        authoring.publish_draft(current_runtime(), _at_revision(draft, body), None, body.note, actor())
    )


@route("DELETE", "/drafts/{draft}", "author", DraftSummary)
def discard_draft(draft: str, query: Revision) -> JsonObject:
    """Discard a draft"""
    discarded = _at_revision(draft, query)
    _drafts().discard(discarded)
    return _summary(discarded)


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
    return published_document(
        authoring.restore_version(current_runtime(), name, body.version, body.note, actor())
    )
