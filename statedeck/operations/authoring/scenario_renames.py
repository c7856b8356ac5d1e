"""Carries a scenario over a change to a draft that renames a state, event, form field, command or guard."""

import copy
from collections.abc import Iterator
from itertools import accumulate, product
from typing import Any

from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.design.flat import flattened, parents_in
from statedeck.errors import WorkflowError
from statedeck.simulation import simulate
from statedeck.simulation.scenario import mock_tables
from statedeck.text import Location

_FIELDS = ("input", "properties")


def has_rename(before: Any, after: Any) -> bool:
    before, after = flattened(before), flattened(after)
    places: list[Location] = [("states",), *map(doc.events_of, (*doc.members(before, ("states",)), None))]
    places += [(*at, *_FIELDS) for at in _edited_transitions(before, after)]
    return any(_renamed_key(before, after, at) for at in places) or any(_renamed_handlers(before, after))


def _edited_transitions(before: Any, after: Any) -> Iterator[Location]:
    return (at for at in doc.transitions_in(before) if doc.value_at(before, at) != doc.value_at(after, at))


def follow_rename(scenario: JsonObject, before: Any, after: Any) -> JsonObject:
    """The scenario in the names of the document `after`."""
    scenario, old_states, new_states = copy.deepcopy(scenario), flattened(before), flattened(after)
    if renamed := _renamed_key(old_states, new_states, ("states",)):
        _follow_state(scenario, *renamed)
        return scenario
    _follow_events(scenario, old_states, new_states)
    for key, old, new in dict.fromkeys(_renamed_handlers(old_states, new_states)):
        _follow_handler(scenario, key, old, new, after)
    return scenario


def _follow_state(scenario: JsonObject, old: str, new: str) -> None:
    start = doc.members(scenario, ("start",))
    memory = doc.members(start, ("history",))
    _rename(memory, old, new)
    timers = [*doc.items(start, ("timers",)), *(doc.members(part, ("advance",)) for part in _parts(scenario))]
    for holder in (start, *timers):
        _replace_name(holder, "state", old, new)
    _replace_name(start, "joined", old, new)
    for child, key in product(doc.items(start, ("children",)), ("region", "joinedIn")):
        _replace_name(child, key, old, new)
    for name in memory:
        _replace_name(memory, name, old, new)
    for expect, key in product(_expectations(scenario), ("state", "activeStates", "active")):
        _replace_name(expect, key, old, new)


def _replace_name(holder: Any, key: str, old: str, new: str) -> None:
    """Under a key that has one name, or a list of them."""
    if isinstance(names := doc.value_at(holder, (key,)), list):
        holder[key] = [new if name == old else name for name in names]
    elif names == old:
        holder[key] = new


def _parts(scenario: JsonObject) -> list[Any]:
    """The start, each step, and the whole."""
    return [scenario.get("start"), *doc.items(scenario, ("steps",)), scenario]


def _expectations(scenario: JsonObject) -> list[JsonObject]:
    return [doc.members(part, ("expect",)) for part in _parts(scenario)]


def _follow_events(scenario: JsonObject, before: Any, after: Any) -> None:
    # Several states may have an event of one name, so each step is looked up in the state it was sent in.
    start = doc.members(scenario, ("start",))
    active = _with_parents(start.get("state"), before)
    _follow_event(doc.members(start, ("queued",)), "event", active, before, after)
    for timer in doc.items(start, ("timers",)):
        _follow_event(
            timer, "event", _with_parents(doc.value_at(timer, ("state",)), before) or active, before, after
        )
    active = active or _with_parents(doc.value_at(before, ("initialState",)), before)
    for part in _parts(scenario):
        for action in ("send", "queue"):
            _follow_event(part, action, active, before, after)
        if "child" not in (advance := doc.members(part, ("advance",))) | doc.members(part, ()):
            _follow_event(
                advance, "timer", _with_parents(advance.get("state"), before) or active, before, after
            )
        expect = doc.members(part, ("expect",))
        for name in set(map(str, doc.items(expect, ("fired",)))):
            _replace_name(expect, "fired", name, _new_event_name(name, active, before, after))
        expected = _with_parents(expect.get("activeStates") or expect.get("state"), before)
        active = expected or (active if part is start or part is None else [])
        for name in list(timers := doc.members(expect, ("timers",))):
            _rename(timers, name, _new_event_name(name, active, before, after))


def _with_parents(written: Any, flat: Any) -> list[str]:
    """Inner states first."""
    names = [name for name in (written if isinstance(written, list) else [written]) if isinstance(name, str)]
    parents = parents_in(flat) if names else {}
    for name in names:
        if (parent := parents.get(name)) is not None and parent not in names:
            names.append(parent)
    return names


def _new_event_name(name: str, active: list[str], before: Any, after: Any) -> str:
    renamed = _renamed_key(before, after, at) if (at := _events_with(name, active, before)) else None
    return renamed[1] if renamed and renamed[0] == name else name


def _follow_event(step: Any, key: str, active: list[str], before: Any, after: Any) -> None:
    name = doc.value_at(step, (key,))
    if isinstance(name, str) and "child" not in step and (at := _events_with(name, active, before)):
        if (new := _new_event_name(name, active, before, after)) != name:
            step[key] = new
        elif renamed := _renamed_key(before, after, (*at, name, *_FIELDS)):
            _rename(doc.members(step, ("subject",)), *renamed)
            if isinstance(kept_as := doc.value_at(after, (*at, name, "saveAs")), str):
                _rename(doc.members(step, ("expect", "context", kept_as)), *renamed)


def _events_with(name: str, active: list[str], document: Any) -> Location | None:
    holders = [
        owner
        for owner in (*doc.members(document, ("states",)), None)
        if name in doc.members(document, doc.events_of(owner))
    ]
    if len(holders) > 1:
        holders = [owner for owner in (*active, None) if owner in holders]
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
    commands = [each for listed in doc.command_lists(document, at) for each in doc.items(document, listed)]
    yield "commands", [doc.value_at(each, ("name",)) for each in commands]
    for guarded in ([doc.members(document, at)], doc.items(document, doc.branches_of(at))):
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
