"""Carries a scenario over a change to a draft that renames a state, event, form field, command or guard."""

import copy
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.errors import WorkflowError
from statedeck.simulation import simulate
from statedeck.simulation.scenario import mock_tables
from statedeck.text import Location

_FIELDS = ("input", "properties")


def has_rename(before: Any, after: Any) -> bool:
    places: list[Location] = [("states",), *map(doc.events_of, (*doc.members(before, ("states",)), None))]
    places += [(*at, *_FIELDS) for at in _edited_transitions(before, after)]
    return any(_renamed_key(before, after, at) for at in places) or any(_renamed_handlers(before, after))


def _edited_transitions(before: Any, after: Any) -> Iterator[Location]:
    return (at for at in doc.transitions_in(before) if doc.value_at(before, at) != doc.value_at(after, at))


def follow_rename(scenario: JsonObject, before: Any, after: Any) -> JsonObject:
    """The scenario in the names of the document `after`."""
    scenario = copy.deepcopy(scenario)
    if renamed := _renamed_key(before, after, ("states",)):
        for holder in (doc.members(scenario, ("start",)), *_expectations(scenario)):
            if holder.get("state") == renamed[0]:
                holder["state"] = renamed[1]
        return scenario
    _follow_events(scenario, before, after)
    for key, old, new in dict.fromkeys(_renamed_handlers(before, after)):
        _follow_handler(scenario, key, old, new, after)
    return scenario


def _parts(scenario: JsonObject) -> list[Any]:
    """The start, each step, and the whole."""
    return [scenario.get("start"), *doc.items(scenario, ("steps",)), scenario]


def _expectations(scenario: JsonObject) -> list[JsonObject]:
    return [doc.members(part, ("expect",)) for part in _parts(scenario)]


def _follow_events(scenario: JsonObject, before: Any, after: Any) -> None:
    # Several states may have an event of one name, so each step is looked up in the state it was sent in.
    start = doc.members(scenario, ("start",))
    state = _expected_state(start) or start.get("state") or doc.value_at(before, ("initialState",))
    _follow_event(doc.members(start, ("queued",)), "event", start.get("state"), before, after)
    for step in doc.items(scenario, ("steps",)):
        for action in ("send", "queue"):
            _follow_event(step, action, state, before, after)
        state = _expected_state(step)


def _follow_event(step: Any, key: str, state: Any, before: Any, after: Any) -> None:
    name = doc.value_at(step, (key,))
    if isinstance(name, str) and "child" not in step and (at := _events_with(name, state, before)):
        if (renamed := _renamed_key(before, after, at)) and renamed[0] == name:
            step[key] = renamed[1]
        elif renamed := _renamed_key(before, after, (*at, name, *_FIELDS)):
            _rename(doc.members(step, ("subject",)), *renamed)
            if isinstance(kept_as := doc.value_at(after, (*at, name, "saveAs")), str):
                _rename(doc.members(step, ("expect", "context", kept_as)), *renamed)


def _expected_state(step: JsonObject) -> Any:
    return doc.value_at(step, ("expect", "state"))


def _events_with(name: str, state: Any, document: Any) -> Location | None:
    holders = [
        owner
        for owner in (*doc.members(document, ("states",)), None)
        if name in doc.members(document, doc.events_of(owner))
    ]
    if len(holders) > 1:
        holders = [owner for owner in holders if owner in (state, None)]
    return doc.events_of(holders[0]) if holders else None


def _renamed_key(before: Any, after: Any, at: Location) -> tuple[str, str] | None:
    """One new key in the very place of one that is gone. More than that is a rewrite."""
    return _replaced(list(doc.members(before, at)), list(doc.members(after, at)))


def _replaced(old: list[Any], new: list[Any]) -> tuple[str, str] | None:
    replaced = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
    is_rename = len(old) == len(new) and len(replaced) == 1
    return replaced[0] if is_rename and all(isinstance(name, str) for name in replaced[0]) else None


def _rename(mapping: JsonObject, old: str, new: str) -> None:
    if old in mapping and new not in mapping:
        doc.insert_after(mapping, old, new, mapping[old])
        del mapping[old]


def _handler_names(document: Any, at: Location) -> Iterator[tuple[str, list[Any]]]:
    """Each list of a transition's handlers, with the key that their mocks are under."""
    transition = doc.members(document, at)
    yield "commands", [doc.value_at(each, ("name",)) for each in doc.items(transition, ("commands",))]
    for guarded in ([transition], doc.items(transition, ("branches",))):
        yield "guards", [doc.value_at(each, ("guard", "name")) for each in guarded]


def _renamed_handlers(before: Any, after: Any) -> Iterator[tuple[str, str, str]]:
    for at in _edited_transitions(before, after):
        for (key, old), (_, new) in zip(_handler_names(before, at), _handler_names(after, at), strict=True):
            if renamed := _replaced(old, new):
                yield key, *renamed


def _follow_handler(scenario: JsonObject, key: str, old: str, new: str, after: Any) -> None:
    lists = (each for at in doc.transitions_in(after) for each in _handler_names(after, at))
    is_shared = any(kind == key and old in names for kind, names in lists)
    for mocks in mock_tables(scenario, key):
        # If the new name has other answers, the old ones stay, and the author is asked about them.
        if old in mocks and mocks.setdefault(new, copy.deepcopy(mocks[old])) == mocks[old] and not is_shared:
            del mocks[old]
    if key == "commands" and is_shared:
        _divide(scenario, old, new, after)
    elif key == "commands":
        for expect in _expectations(scenario):
            _move_count(doc.members(expect, ("executed",)), old, new)
        for done in doc.items(scenario, ("start", "queued", "done")):
            if doc.value_at(done, ("name",)) == old:
                done["name"] = new


def _divide(scenario: JsonObject, old: str, new: str, document: Any) -> None:
    """Another command keeps the old name. Only running the scenario tells which of the two it meant where."""
    try:
        steps = simulate(document, scenario).steps
    except WorkflowError:
        return
    so_far = list(accumulate(step.called for step in steps))
    scopes = zip([*(step.called for step in steps), so_far[-1]], [*so_far, so_far[-1]], strict=True)
    parts = zip(mock_tables(scenario, "commands"), _expectations(scenario), strict=True)
    for (called, total), (mocks, expect) in zip(scopes, parts, strict=False):
        if old in mocks and mocks[old] == mocks[new] and not (called[old] and called[new]):
            del mocks[old if called[new] else new]
        if total[new]:
            _move_count(doc.members(expect, ("executed",)), old, new, total[new])


def _move_count(counts: JsonObject, old: str, new: str, most: int | None = None) -> None:
    if isinstance(counts.get(old), int) and isinstance(counts.get(new, 0), int):
        moved = counts[old] if most is None else min(counts[old], most)
        counts[new] = counts.get(new, 0) + moved
        counts[old] -= moved
        if not counts[old]:
            del counts[old]
