"""Carries a scenario over a change to a draft that renames a state or an event."""

import copy
from typing import Any

from statedeck.data import JsonObject
from statedeck.design import document as doc
from statedeck.text import Location


def has_rename(before: Any, after: Any) -> bool:
    places = [("states",), *map(doc.events_of, (*doc.members(before, ("states",)), None))]
    return any(_renamed_key(before, after, at) for at in places)


def follow_rename(scenario: JsonObject, before: Any, after: Any) -> JsonObject:
    """The scenario in the names of the document `after`."""
    scenario = copy.deepcopy(scenario)
    if renamed := _renamed_key(before, after, ("states",)):
        parts = [scenario, scenario.get("start"), *doc.items(scenario, ("steps",))]
        for holder in (doc.members(scenario, ("start",)), *(doc.members(p, ("expect",)) for p in parts)):
            if holder.get("state") == renamed[0]:
                holder["state"] = renamed[1]
        return scenario

    # Several states may have an event of one name, so each step is looked up in the state it was sent in.
    start = doc.members(scenario, ("start",))
    state = _expected_state(start) or start.get("state") or doc.value_at(before, ("initialState",))
    for step in doc.items(scenario, ("steps",)):
        for action in ("send", "queue"):
            if isinstance(doc.value_at(step, (action,)), str) and "child" not in step:
                step[action] = _new_event_name(step[action], state, before, after)
        state = _expected_state(step)
    return scenario


def _expected_state(step: JsonObject) -> Any:
    return doc.value_at(step, ("expect", "state"))


def _new_event_name(name: str, state: Any, before: Any, after: Any) -> str:
    holders = [
        owner
        for owner in (*doc.members(before, ("states",)), None)
        if name in doc.members(before, doc.events_of(owner))
    ]
    if len(holders) > 1:
        holders = [owner for owner in holders if owner in (state, None)]
    renamed = _renamed_key(before, after, doc.events_of(holders[0])) if holders else None
    return renamed[1] if renamed and renamed[0] == name else name


def _renamed_key(before: Any, after: Any, at: Location) -> tuple[str, str] | None:
    """One new key in the very place of one that is gone. More than that is a rewrite."""
    old, new = list(doc.members(before, at)), list(doc.members(after, at))
    replaced = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
    return replaced[0] if len(old) == len(new) and len(replaced) == 1 else None
