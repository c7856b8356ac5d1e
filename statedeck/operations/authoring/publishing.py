"""What an author does with a draft or a version: edit, import, review, publish and restore."""

import functools
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from statedeck import diagram
from statedeck.definition import (
    Definition,
    Inspection,
    Source,
    ValidationResult,
    inspect_source,
    load_definition,
)
from statedeck.definition.source import Syntax, syntax_of
from statedeck.design import Comparison, Edit, apply_edit, compare
from statedeck.errors import DefinitionConflictError, InvalidArgumentError
from statedeck.formats import import_definition, merge_yaml, rewrite_yaml, to_json, to_yaml
from statedeck.operations.authoring.deployment_checks import unmet_needs
from statedeck.operations.authoring.draft_merging import merge_current_version
from statedeck.operations.authoring.draft_steps import read_draft
from statedeck.operations.authoring.drafts import Draft, Drafts
from statedeck.operations.authoring.exports import NOTATIONS, WRITERS
from statedeck.principal import Principal
from statedeck.runtime import Published, Runtime
from statedeck.runtime.catalog import in_same_order, lock_of, numbered
from statedeck.text import Location


def inspect_draft(runtime: Runtime, draft: Draft) -> Inspection:
    handlers = runtime.handlers
    result, sound_part = _inspect(draft.text, frozenset(handlers.commands), frozenset(handlers.guards))
    needs = unmet_needs(runtime, sound_part, result.errors) if sound_part else []
    warnings = [*result.warnings, *map(draft.source.locate, needs)]
    return Inspection(ValidationResult(result.errors, warnings), sound_part)


# Selecting a state, changing the tab and each step of a simulation all show the same text again.
@functools.lru_cache(maxsize=4)
def _inspect(text: str, commands: frozenset[str], guards: frozenset[str]) -> Inspection:
    return inspect_source(read_draft(text), commands, guards)


def can_run(inspection: Inspection) -> bool:
    """Valid, but for handlers that this server does not have."""
    return all(error.code == "unknown-handler" for error in inspection.result.errors)


def document_of(draft: Draft) -> Any:
    """The draft's data, provided that writing it out again would lose nothing."""
    if errors := draft.source.errors:
        raise InvalidArgumentError(f"Fix the source first, or undo. {errors[0]}")
    return draft.source.data


def exportable_formats(draft: Draft, inspection: Inspection) -> list[str]:
    """The formats that can give the draft without misstating it. A picture may be of a part, as on screen."""
    drawn = inspection.sound_part
    texts: list[str] = [syntax_of(draft.text)] if draft.source.errors else list(WRITERS)
    if drawn is None or not drawn.states.keys() >= set(drawn.initial):
        return texts
    return [*texts, *(NOTATIONS if can_run(inspection) else []), *diagram.FORMATS]


class EditedText(NamedTuple):
    """`selects` is the state or event that the edit made or moved."""

    text: str
    label: str
    selects: Location | None


def edit_text(draft: Draft, edit: Edit) -> EditedText:
    document, label, selects = apply_edit(document_of(draft), edit)
    is_json = syntax_of(draft.text) == "json"
    text = to_json(document) if is_json else rewrite_yaml(draft.text, document, draft.source)
    return EditedText(text, label, selects)


def edit_draft(
    runtime: Runtime, draft: Draft, edit: Edit, principal: Principal
) -> tuple[Draft, Location | None]:
    """The saved draft, and the state or event that the edit made or moved."""
    principal.require("author")
    text, label, selects = edit_text(draft, edit)
    return Drafts(runtime).save(draft, text, principal, label), selects


def text_in(runtime: Runtime, draft: Draft, syntax: str) -> str:
    """In its own syntax a draft is as it was written, even if it is broken."""
    if syntax == syntax_of(draft.text):
        return draft.text
    document = document_of(draft)
    return to_json(document) if syntax == "json" else Drafts(runtime).as_yaml(draft) or to_yaml(document)


def change_syntax(runtime: Runtime, draft: Draft, syntax: Syntax, principal: Principal) -> Draft:
    principal.require("author")
    return Drafts(runtime).save(
        draft, text_in(runtime, draft, syntax), principal, f"switch to {syntax.upper()}"
    )


def import_draft(runtime: Runtime, content: bytes, filename: str | None, principal: Principal) -> Draft:
    principal.require("author")
    imported = import_definition(content, filename)
    # The author's own YAML is kept as it was written, for its comments.
    text = content.decode("utf-8-sig") if imported.format_name == "YAML" else to_json(imported.document)
    return Drafts(runtime).create(text, imported.report, principal)


class Review(NamedTuple):
    """`clash` says why the version that the draft itself names cannot be published."""

    definition: Definition
    current: Definition | None
    comparison: Comparison | None
    version: int
    is_unchanged: bool
    clash: str | None


def review_draft(runtime: Runtime, draft: Draft) -> Review:
    """What publishing would do. The draft must be valid, but for unknown handlers."""
    definition = replace(load_definition(draft.source), yaml_text=Drafts(runtime).as_yaml(draft))
    runtime.catalog.ensure_initialized()
    latest = runtime.store.current_version(definition.name)
    if latest is None:
        return Review(definition, None, None, definition.version, False, None)
    current = runtime.get_definition(definition.name, latest)
    version = definition.version if "version" in draft.source.data else latest + 1
    is_unchanged = _is_the_same(current, definition) and (
        "version" not in draft.source.data or version == latest
    )
    clash = None
    if version <= latest and not is_unchanged:
        clash = f"The draft calls itself version {version}, but version {latest} is already published."
    return Review(definition, current, compare(current, definition), version, is_unchanged, clash)


def _is_the_same(current: Definition, definition: Definition) -> bool:
    """Publishing removes the draft, so its comments count as well: they would be lost."""
    if not (current.same_rules_as(definition) and in_same_order(current, definition)):
        return False
    if definition.yaml_text is None:
        return True
    # Both are written out afresh, so that a "#" inside a value reads the same however it was quoted.
    document = definition.to_dict()
    old, new = (merge_yaml("{}", each.yaml_text or "{}", "{}", document) for each in (current, definition))
    return re.findall("#.*", old) == re.findall("#.*", new)


def publish(
    runtime: Runtime, definition: Definition | Source | Path, note: str | None, principal: Principal
) -> Published:
    """The runtime audits a new version, in the commit that stores it."""
    principal.require("author")
    return runtime.publish(definition, actor=principal.name, note=note)


def publish_draft(
    runtime: Runtime, draft: Draft, reviewed: int | None, note: str | None, principal: Principal
) -> Published:
    """Publishes and ends the draft together, after merging it with any version that it does not build on.

    `reviewed` is the version that it was compared with, or 0.
    """
    principal.require("author")
    runtime.catalog.ensure_initialized()
    name, drafts = draft.name or "", Drafts(runtime)
    with runtime.services.transaction() as transaction:
        draft = drafts.keep(draft, principal)  # Refuses one that is another's, or that has moved on.
        transaction.lock_name(lock_of(name))
        if reviewed not in (None, latest := runtime.store.current_version(name) or 0):
            raise DefinitionConflictError(
                draft.name, f"Version {latest} was published meanwhile. Review the changes again."
            )
        draft = merge_current_version(runtime, draft, principal)
        review = review_draft(runtime, draft)
        if review.clash:
            raise DefinitionConflictError(
                draft.name, f'{review.clash} Remove its "version" to take the next.'
            )
        definition = review.definition
        if review.current and not review.is_unchanged:
            definition = numbered(definition, review.version)
        published = publish(runtime, definition, note, principal)
        drafts.mark_published(draft, published.definition.version, principal)
        return published


def restore_version(
    runtime: Runtime, name: str, version: int, note: str | None, principal: Principal
) -> Published:
    """Publishes an old version's rules as the next version."""
    principal.require("author")
    old = runtime.get_definition(name, version)
    document = old.to_dict()
    document.pop("version", None)
    source = Source(document, yaml_text=old.yaml_text)
    return publish(runtime, source, note or f"Restored v{version}", principal)
