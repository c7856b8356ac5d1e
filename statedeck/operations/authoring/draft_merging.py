"""Brings two lines of work together: a draft and a newer version, or a change and a draft that moved on."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from statedeck.definition import Definition
from statedeck.definition.source import syntax_of
from statedeck.design.document import copy_of, describe_place
from statedeck.design.flat import flattened, nested
from statedeck.design.matching import named_collections, rename, renames
from statedeck.design.merge import UNKNOWN, Conflict, Side, merge
from statedeck.errors import InvalidArgumentError
from statedeck.formats import merge_yaml, to_json
from statedeck.operations.authoring import scenario_store
from statedeck.operations.authoring.draft_records import Draft, DraftConflictError
from statedeck.operations.authoring.draft_steps import read_draft
from statedeck.operations.authoring.drafts import Drafts, opening_text
from statedeck.operations.authoring.scenario_renames import follow_rename
from statedeck.operations.querying.database import sql_store
from statedeck.principal import Principal
from statedeck.records import StoredDefinition
from statedeck.runtime import Runtime
from statedeck.text import quote_all


class MergeConflictError(DraftConflictError):
    def __init__(self, message: str, conflicts: list[Conflict]) -> None:
        super().__init__(message)
        self.conflicts = conflicts


class MergedText(NamedTuple):
    text: str
    conflicts: list[Conflict]


def merge_texts(base: str | None, mine: str, theirs: str, choices: Sequence[Side] = ()) -> MergedText:
    """With no `base`, every difference is a conflict. Text that cannot be read can only be chosen whole."""
    if base in (mine, theirs) or mine == theirs:
        return MergedText(theirs if base == mine else mine, [])
    if not (_is_document(mine) and _is_document(theirs)):
        return MergedText(theirs if "theirs" in choices else mine, [Conflict((), "text", mine, theirs)])
    old = read_draft(base).data if base is not None and _is_document(base) else UNKNOWN
    document, conflicts = merge(old, read_draft(mine).data, read_draft(theirs).data, choices)
    has_my_syntax = base is None or syntax_of(base) != syntax_of(mine)
    if syntax_of(mine if has_my_syntax else theirs) == "json":
        return MergedText(to_json(document), conflicts)
    return MergedText(merge_yaml(base or "{}", mine, theirs, document), conflicts)


def _is_document(text: str) -> bool:
    source = read_draft(text)
    return isinstance(source.data, dict) and not source.errors


def _settled(merged: MergedText, choices: Sequence[Side], cause: str) -> str:
    """The merged text, provided that every conflict has had its choice."""
    if choices and len(choices) != len(merged.conflicts):
        raise InvalidArgumentError(
            f"Give one choice for each conflict. The conflicts number {len(merged.conflicts)}, "
            f"and the choices {len(choices)}."
        )
    if merged.conflicts and not choices:
        places = quote_all(dict.fromkeys(describe_place(each.location) for each in merged.conflicts))
        message = f"{cause} Choose which to keep where both changed the same thing: {places}."
        raise MergeConflictError(message, merged.conflicts)
    return merged.text


def carry_over(seen: Draft | None, text: str, draft: Draft, choices: Sequence[Side] = ()) -> str:
    """The draft's text, with the change that made `text` of the text that was `seen`."""
    merged = merge_texts(seen.text if seen else None, text, draft.text, choices)
    return _settled(merged, choices, "This draft was changed after your page last saw it.")


class NewerVersions(NamedTuple):
    """What was published after the version that a draft builds on. `base` is None if there was none."""

    base: Definition | None
    current: Definition
    published: list[StoredDefinition]


def newer_versions(runtime: Runtime, draft: Draft) -> NewerVersions | None:
    runtime.catalog.ensure_initialized()
    name, since = draft.name, draft.builds_on
    if name is None or since is None or (runtime.store.current_version(name) or 0) <= since:
        return None
    numbers = [number for number in runtime.store.list_versions()[name] if number > since]
    return NewerVersions(
        runtime.get_definition(name, since) if since else None,
        runtime.get_definition(name, numbers[-1]),
        [stored for number in numbers if (stored := runtime.store.get_definition(name, number))],
    )


def merged_with(draft: Draft, newer: NewerVersions, choices: Sequence[Side] = ()) -> MergedText:
    base = opening_text(newer.base) if newer.base else "{}"
    return merge_texts(base, draft.text, opening_text(newer.current), choices)


def merge_current_version(
    runtime: Runtime,
    draft: Draft,
    principal: Principal,
    reviewed: int | None = None,
    choices: Sequence[Side] = (),
) -> Draft:
    """As one step that can be undone. `reviewed` is the version whose conflicts the choices are for."""
    principal.require("author")
    if (newer := newer_versions(runtime, draft)) is None:
        return draft
    version = newer.current.version
    cause = f"{newer.published[-1].registered_by} published version {version} after this draft was started."
    if reviewed not in (None, version):
        raise DraftConflictError(f"{cause} Review the changes again.")
    text = _settled(merged_with(draft, newer, choices), choices, cause)
    store, owner = sql_store(runtime), scenario_store.of_draft(draft.id)
    with store.writing(f"Draft {draft.id}") as connection:
        own, seen = scenario_store.on(store, owner), scenario_store.seen_by(store, draft.id, draft.name)
        merged = Drafts(runtime).save(draft, text, principal, f"merge v{version}", merged_version=version)
        # Each scenario is in the names of the side that it comes from, and has yet to learn the other's.
        mine = _one_rename_at_a_time(draft.source.data, merged.source.data)
        theirs = _one_rename_at_a_time(newer.current.to_dict(), merged.source.data)
        for entry in seen:
            scenario = entry.scenario
            for before, after in pairwise(mine if entry in own else theirs):
                scenario = follow_rename(scenario, before, after)
            if scenario == entry.scenario and entry not in own:
                scenario_store.remove(connection, owner, entry.name)
            else:
                scenario_store.put(connection, owner, [entry._replace(scenario=scenario)])
        return merged


def _one_rename_at_a_time(before: Any, after: Any) -> list[Any]:
    """Documents that lead from one to the other, with a step for each rename of a state or an event."""
    documents, document = [before], flattened(copy_of(before))
    flat_after = flattened(after)
    for at in named_collections(document):
        for old, new in renames(document, flat_after, at).items():
            rename(document, at, {old: new})
            documents.append(nested(copy_of(document)))
    return [*documents, after]
