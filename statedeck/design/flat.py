"""A document with every state at the top level, in which a state that has moved still has its path.

Comparing and merging work on this form. A nested state names its parent under `PARENT`, and a parent keeps an
empty "states", so that the key's place among the others is not lost.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from statedeck.definition.tree import walk_states
from statedeck.design import document as doc

PARENT = "(parent)"


def can_be_flattened(document: Any) -> bool:
    """Not if two states have one name, or a nested one is no object."""
    states = list(walk_states(document))
    are_sound = (PARENT not in body if isinstance(body, dict) else not at[2:] for at, body in states)
    return all(are_sound) and len({at[-1] for at, _ in states}) == len(states)


def flattened(document: Any) -> Any:
    """It shares what is inside the states with `document`, which it is if that cannot be flattened."""
    states = list(walk_states(document))
    if not any(at[2:] for at, _ in states) or not can_be_flattened(document):
        return document
    flat = {}
    for at, body in states:
        emptied = body | {"states": {}} if doc.members(body, doc.STATES) else body
        flat[at[-1]] = emptied | {PARENT: at[-3]} if at[2:] else emptied
    return document | {"states": flat}


def parents_in(flat: Any) -> dict[str, str | None]:
    return {name: doc.value_at(body, (PARENT,)) for name, body in doc.members(flat, doc.STATES).items()}


def children_by_parent(parents: Mapping[str, str | None]) -> dict[str | None, list[str]]:
    children = defaultdict(list)
    for name, parent in parents.items():
        children[parent].append(name)
    return children


def nested(flat: Any, children: Mapping[str | None, list[str]] | None = None) -> Any:
    """The tree again. `children` gives another shape or order than the states themselves say."""
    states = doc.members(flat, doc.STATES)
    inside = children_by_parent(parents_in(flat)) if children is None else children

    def build(name: str) -> Any:
        if not isinstance(body := states[name], dict):
            return body
        body = {key: value for key, value in body.items() if key != PARENT}
        if inside.get(name):
            body["states"] = {child: build(child) for child in inside[name]}
        elif body.get("states") == {}:
            del body["states"]
        return body

    return flat | {"states": {name: build(name) for name in inside.get(None, ())}} if states else flat
