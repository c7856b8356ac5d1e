"""What an author does with a draft or a version: edit, import, review, publish and restore."""

import functools
from typing import Any, NamedTuple

from statedeck import diagram
from statedeck.definition import Definition, Inspection, ValidationResult, inspect_source, load_definition
from statedeck.definition.source import Syntax, syntax_of
from statedeck.design import Comparison, Edit, apply_edit, compare
from statedeck.errors import DefinitionConflictError, InvalidArgumentError
from statedeck.formats import import_definition, rewrite_yaml, to_json, to_yaml
from statedeck.operations.drafts import Draft, Drafts, read_draft
from statedeck.operations.exports import WRITERS
from statedeck.operations.surroundings import unmet_needs
from statedeck.runtime import Published, Runtime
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
    if drawn is None or drawn.initial_state not in drawn.states:
        return texts
    return [*texts, *(["mermaid"] if can_run(inspection) else []), *diagram.FORMATS]


def edit_draft(runtime: Runtime, draft: Draft, edit: Edit, actor: str) -> tuple[Draft, Location | None]:
    """The saved draft, and the state or event that the edit made or moved."""
    document, label, selects = apply_edit(document_of(draft), edit)
    is_json = syntax_of(draft.text) == "json"
    text = to_json(document) if is_json else rewrite_yaml(draft.text, document, draft.source)
    return Drafts(runtime).save(draft, text, actor, label), selects


def change_syntax(runtime: Runtime, draft: Draft, syntax: Syntax, actor: str) -> Draft:
    if syntax == syntax_of(draft.text):
        return draft
    text = (to_json if syntax == "json" else to_yaml)(document_of(draft))
    return Drafts(runtime).save(draft, text, actor, f"switch to {syntax.upper()}")


def import_draft(runtime: Runtime, content: bytes, filename: str | None, actor: str) -> Draft:
    imported = import_definition(content, filename)
    # The author's own YAML is kept as it was written, for its comments.
    text = content.decode("utf-8-sig") if imported.format_name == "YAML" else to_json(imported.document)
    return Drafts(runtime).create(text, imported.report, actor)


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
    definition = load_definition(draft.source)
    runtime.catalog.ensure_initialized()
    latest = runtime.store.current_version(definition.name)
    if latest is None:
        return Review(definition, None, None, definition.version, False, None)
    current = runtime.get_definition(definition.name, latest)
    version = definition.version if "version" in draft.source.data else latest + 1
    is_unchanged = current.same_rules_as(definition) and (
        "version" not in draft.source.data or version == latest
    )
    clash = None
    if version <= latest and not is_unchanged:
        clash = f"The draft calls itself version {version}, but version {latest} is already published."
    return Review(definition, current, compare(current, definition), version, is_unchanged, clash)


def publish_draft(
    runtime: Runtime, draft: Draft, reviewed: int | None, note: str | None, actor: str
) -> Published:
    """Publishes and removes the draft together. `reviewed` is the version it was compared with, or 0."""
    runtime.catalog.ensure_initialized()
    with runtime.transaction():
        Drafts(runtime).discard(draft, is_published=True)
        review = review_draft(runtime, draft)
        latest = review.current.version if review.current else 0
        if review.clash:
            raise DefinitionConflictError(
                draft.name, f'{review.clash} Remove its "version" to take the next.'
            )
        if reviewed not in (None, latest):
            raise DefinitionConflictError(
                draft.name, f"Version {latest} was published meanwhile. Review the changes again."
            )
        return runtime.publish(draft.source, actor=actor, note=note)


def restore_version(runtime: Runtime, name: str, version: int, note: str | None, actor: str) -> Published:
    """Publishes an old version's rules as the next version."""
    document = runtime.get_definition(name, version).to_dict()
    document.pop("version", None)
    return runtime.publish(document, actor=actor, note=note or f"Restored v{version}")
