"""Makes what names a state, a form's field or a kept form follow its rename, in expressions too."""

import ast
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition.command_fields import TEMPLATE_KINDS
from statedeck.definition.command_types import field_at, fields_in
from statedeck.definition.data_flow.rewriting import (
    in_template,
    literal,
    path_to,
    replaced,
    source_of,
    texts_in,
    with_state_renamed,
)
from statedeck.definition.expressions import Fault, parse
from statedeck.definition.expressions.syntax import one_line, read_tree
from statedeck.definition.tree import walk_states
from statedeck.design import document as doc
from statedeck.design.conditions import guard_name_for
from statedeck.design.subjects import SubjectPaths
from statedeck.text import Location

_Keys = tuple[str, ...]


def rename_states(document: Any, names: Mapping[str, str]) -> None:
    """Gives states new names in their places. Every reference follows."""
    for holder in [document, *(body for _, body in walk_states(document))]:
        if not names.keys().isdisjoint(states := doc.members(holder, doc.STATES)):
            holder["states"] = {names.get(name, name): body for name, body in states.items()}
    follow_renames(document, names)


def follow_renames(document: JsonObject, renamed: Mapping[str, str]) -> None:
    """For states that have their new names already."""
    if not renamed:
        return
    for place, name in doc.state_references(document):
        if name in renamed:
            doc.put(document, place, renamed[name])
    _rewrite(document, doc.transitions_in(document), "active", partial(_asking_for, renamed=renamed))


def follow_field_rename(document: JsonObject, event: Location, old: str, new: str) -> None:
    """What may as well be reading another event's field of that name is left, for a finding to point at."""
    rivals = [
        at
        for at in doc.transitions_in(document)
        if at != event and old in doc.members(document, (*at, "input", "properties"))
    ]
    paths = SubjectPaths(document)
    shared = {at for rival in rivals for at in paths.readers_after(rival)}
    readers = [(*event, part) for part in ("guard", "commands", "branches")]
    readers += paths.readers_after(event) - shared
    _rename(document, readers, ("subject", old), new)
    for key in _kept_by(document, [event]) - _kept_by(document, rivals):
        _rename(document, doc.transitions_in(document), ("context", key, old), new)


def follow_save_as_rename(document: JsonObject, old: str, new: str) -> None:
    """For an event that kept its form as `old` and now does as `new`, unless something else writes `old`."""
    if old not in written_keys(document):
        _rename(document, doc.transitions_in(document), ("context", old), new)


def written_keys(document: JsonObject) -> set[str]:
    """The keys of the context that the definition itself writes."""
    holders: list[Location] = [(*at, "context") for at, _ in walk_states(document)]
    savers = [(*at, "saveAs") for at in doc.transitions_in(document)]
    for at, field, _ in doc.command_fields(document):
        holders += [at] if field.is_written else []
        savers += [at] if field.kind == "context key" else []
    keys = {key for at in holders for key in doc.members(document, at)}
    return keys | {str(doc.value_at(document, at, "")) for at in savers}


def _kept_by(document: JsonObject, events: Iterable[Location]) -> set[str]:
    """The context keys in which these keep their whole subject."""
    keys = []
    for event in events:
        keys.append(doc.value_at(document, (*event, "saveAs")))
        for command in doc.items(document, (*event, "commands")):
            assigned = (at for at, field, _ in fields_in(doc.members(command, ())) if field.is_written)
            keys += [
                key for at in assigned for key, text in doc.members(command, at).items() if text == "subject"
            ]
    return {key for key in keys if isinstance(key, str)}


def _rename(document: JsonObject, within: Iterable[Location], keys: _Keys, new: str) -> None:
    _rewrite(document, within, keys[0], partial(_renamed, keys=keys, new=new))


def _rewrite(
    document: JsonObject, within: Iterable[Location], word: str, rewrite: Callable[[str], str]
) -> None:
    """Only a text that has `word` in it is worth reading."""
    for at, text in [each for place in within for each in texts_in(doc.value_at(document, place), place)]:
        rewritten = _rewritten(at, text, rewrite) if word in text else text
        if rewritten == text:
            continue
        doc.put(document, at, rewritten)
        name = (*at[:-1], "name")
        if at[-2:] == ("guard", "when") and doc.value_at(document, name) == guard_name_for(text):
            doc.put(document, name, guard_name_for(rewritten))


def _rewritten(at: Location, text: str, rewrite: Callable[[str], str]) -> str:
    """Only an expression or a template is rewritten. Metadata, say, may hold text that looks like one."""
    step = doc.step_of(at)
    branches = doc.branches_of(step)
    below = at[len(branches) + 1 :] if at[: len(branches)] == branches else at[len(step) :]
    match below:
        case ("guard", "when") | ("timeout", "at"):
            return rewrite(text)
        case ("commands", _, *_) if (field := field_at(below[2:])) and field.kind == "expression":
            return rewrite(text)
        case ("commands", _, *_) if (field := field_at(below[2:])) and field.kind in TEMPLATE_KINDS:
            try:
                rewritten = in_template(text, rewrite)
                return text if rewritten == in_template(text, str) else rewritten
            except Fault:
                return text
    return text


def _asking_for(text: str, renamed: Mapping[str, str]) -> str:
    """The expression with the new name in each `active('name')`."""
    try:
        for name in renamed.keys() & parse(text).states:
            text = with_state_renamed(text, name, renamed[name])
    except Fault:
        pass  # It has a finding already.
    return text


def _renamed(text: str, keys: _Keys, new: str) -> str:
    """The expression with `new` for the last of `keys`, wherever it reads them. It need not be valid."""
    try:
        nodes = ast.walk(read_tree(one_line(text))) if len(text) <= limits.EXPRESSION_LENGTH else ()
    except Fault:
        return text
    changes: dict[ast.expr, str] = {}
    for node in nodes:
        if isinstance(node, ast.expr) and _reads(text, node, keys):
            if isinstance(node, ast.Attribute | ast.Subscript):
                changes[node] = path_to(source_of(text, node.value), new)
            elif asked := _asked(text, node):
                changes[asked[2]] = literal(new)
    return replaced(text, changes) if changes else text


def _reads(text: str, node: ast.expr, keys: _Keys) -> bool:
    if len(keys) == 1:
        return isinstance(node, ast.Name) and node.id == keys[0]
    asked = _asked(text, node)
    return asked is not None and asked[1] == keys[-1] and _reads(text, asked[0], keys[:-1])


def _asked(text: str, node: ast.expr) -> tuple[ast.expr, object, ast.expr] | None:
    """If the node asks something for one key: that thing, the key, and where the key is written."""
    match node:
        case ast.Attribute(value=owner):  # Python's parser rewrites some letters in names, such as "µ".
            return owner, source_of(text, node).rpartition(".")[2].strip(), node
        case (
            ast.Subscript(value=owner, slice=ast.Constant() as key)
            | ast.Call(func=ast.Name(id="get" | "has"), args=[owner, ast.Constant() as key, *_])
            | ast.Compare(left=ast.Constant() as key, ops=[ast.In() | ast.NotIn()], comparators=[owner])
        ):
            return owner, key.value, key
    return None
