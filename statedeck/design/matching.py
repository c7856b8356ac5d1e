"""Tells which parts of two documents are the same part, though renamed, moved in a list or edited.

It is given flattened documents. It errs towards "one was removed and another added", which a merge can at
worst show as a conflict.
"""

import json
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition.command_types import command_types
from statedeck.design import document as doc
from statedeck.design.document import STATES
from statedeck.design.flat import PARENT, flattened
from statedeck.design.references import rename_states
from statedeck.text import Location

_RENAME_LIKENESS = 0.5


def canonical(value: Any) -> str:
    """Equal for equal JSON values, whatever their key order. Python's == would take true for 1."""
    return json.dumps(value, sort_keys=True)


def named_collections(document: Any) -> Iterator[Location]:
    """The states, and then each place for events, under the names that the states have by then."""
    yield STATES
    yield from map(doc.events_of, (None, *doc.members(document, STATES)))


def renames(before: Any, after: Any, at: Location) -> dict[str, str]:
    """The states or events at `at` that have a new name in the same place, and are otherwise much alike."""
    old, new = doc.members(before, at), doc.members(after, at)
    left, came = keys_missing_from(new, old), keys_missing_from(old, new)
    if not (left and came):
        return {}
    was, now = _traits(before, at), _traits(after, at)
    return {
        name: successor
        for place, names in left.items()
        for name, successor in zip(
            names, _without_new_parents(came.get(place, []), names, after), strict=False
        )
        if len(was[name] & now[successor]) >= _RENAME_LIKENESS * max(len(was[name] | now[successor]), 1)
    }


def _without_new_parents(came: list[str], left: list[str], after: Any) -> list[str]:
    """A parent that was put around a renamed state stands before it, and is not its successor."""
    parents = {str(doc.value_at(after, (*STATES, name, PARENT))) for name in came}
    return [name for name in came if name not in parents] if len(came) > len(left) else came


def keys_missing_from(other: dict[Any, Any], mapping: dict[Any, Any]) -> dict[Any, list[Any]]:
    """The keys that `other` lacks, by the shared key that they come after, or None at the start."""
    gaps: dict[Any, list[Any]] = {}
    previous = None
    for key in mapping:
        if key in other:
            previous = key
        else:
            gaps.setdefault(previous, []).append(key)
    return gaps


def _traits(document: Any, at: Location) -> dict[str, set[object]]:
    """What an event holds; for a state, the names of its children, and of the events out of and into it."""
    named = doc.members(document, at)
    if at != STATES:
        return {name: set(map(canonical, doc.members(body, ()).items())) for name, body in named.items()}
    traits: dict[str, set[object]] = {
        name: set(doc.members(body, ("events",))) for name, body in named.items()
    }
    for place, name in doc.state_references(document):
        traits.get(name, set()).add(place[2:] if place[0] == "states" else place)
    for name, body in named.items():
        traits.get(str(doc.value_at(body, (PARENT,))), set()).add((PARENT, name))
    return traits


def rename(document: Any, at: Location, names: dict[str, str]) -> None:
    """Gives states or events new names in their places. Every reference to a state follows."""
    if not names:
        return
    if at == STATES:
        rename_states(document, names)
        for body in doc.members(document, STATES).values():
            if isinstance(parent := doc.value_at(body, (PARENT,)), str):
                body[PARENT] = names.get(parent, parent)
    elif mapping := doc.members(document, at):
        doc.put(document, at, {names.get(name, name): body for name, body in mapping.items()})


def match_items(before: list[Any], after: list[Any]) -> dict[int, int]:
    """For each item of `before` that is still there, its index in `after`."""
    equal: dict[str, deque[int]] = defaultdict(deque)
    for index, item in enumerate(after):
        equal[canonical(item)].append(index)
    pairs = {index: same.popleft() for index, item in enumerate(before) if (same := equal[canonical(item)])}
    # Any one of these tells a command or a branch from the others in its list.
    for key in ("name", "guard", *command_types(), "targetState"):
        old, new = _known_by(key, before, set(pairs)), _known_by(key, after, set(pairs.values()))
        pairs |= {index: new[value] for value, index in old.items() if value in new}
    return pairs


def _known_by(key: str, items: list[Any], matched: set[int]) -> dict[str, int]:
    """The unmatched items that are alone in their value of `key`."""
    holders = defaultdict(list)
    for index, item in enumerate(items):
        if index not in matched and doc.exists(item, (key,)):
            holders[canonical(item[key])].append(index)
    return {value: indexes[0] for value, indexes in holders.items() if len(indexes) == 1}


def moves_between(before: Any, after: Any) -> list[JsonObject]:
    """The steps by which a short path into `before` becomes that to the same part of `after`."""
    before, after = flattened(doc.copy_of(before)), flattened(after)
    moves: list[JsonObject] = []
    for at in named_collections(before):
        names = renames(before, after, at)
        rename(before, at, names)
        moves += [{"op": "rename", "path": (*at, old), "name": new} for old, new in names.items()]
    for at in (
        at for each in doc.transitions_in(before) for at in ((*each, "commands"), doc.branches_of(each))
    ):
        items = doc.items(before, at)
        pairs = match_items(items, doc.items(after, at))
        if (indexes := [pairs.get(index) for index in range(len(items))]) != list(range(len(items))):
            moves.append({"op": "rearrange", "path": at, "indexes": indexes})
    return moves
