"""What changed between two definitions, in words and as marks for a diagram."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from statedeck.data import JsonObject, encode
from statedeck.definition import Definition, Schedule
from statedeck.definition.deadlines import read_deadline
from statedeck.definition.model import ALWAYS, JOIN_WORDS, SECONDS_PER_TIMEOUT_FIELD
from statedeck.definition.moves import moves_of
from statedeck.design import document as doc
from statedeck.design.diff_forms import compare_forms, renamed_fields, tell_form
from statedeck.design.diff_steps import (
    compare_branches,
    compare_commands,
    compare_guards,
    tell_branch,
    tell_command,
    tell_guard,
    tell_states,
)
from statedeck.design.diff_values import (
    Difference,
    Kind,
    canonical,
    compare_data,
    compare_told,
    listed,
    pair_up,
    reordering,
    show,
    unpaired,
)
from statedeck.design.flat import PARENT, children_by_parent, flattened, parents_in
from statedeck.design.references import follow_field_rename, rename_states
from statedeck.text import Location, quote, shorten

__all__ = ["Comparison", "Difference", "compare"]

_RENAME_LIKENESS = 0.5
_COMMON_TRAIT = 20
# Each takes a pass over the whole definition.
_MOST_FIELD_RENAMES = 20
_NOUNS = {
    "initialState": "initial state",
    "versionPolicy": "version policy",
    "targetState": "target",
    "errorState": "error state",
    "input": "form",
    "reenter": "reenter setting",
    "history": "kind of history",
    "saveAs": "key for the form's values",
}


# What is said when a state gains one of these, and when it loses it.
_KINDS = {
    "parallel": ("It is now parallel: its children are all active at once.", "It is no longer parallel."),
    "final": ("It is now final.", "It is no longer final."),
}


def _tell_timeout(timeout: JsonObject) -> str:
    if deadline := read_deadline(timeout.get("at")):
        return str(deadline)
    units = ((timeout[f], f[5:].lower()) for f in SECONDS_PER_TIMEOUT_FIELD if f in timeout)
    amounts = (f"{amount:.15g} {unit[:-1] if amount == 1 else unit}" for amount, unit in units)
    return f"at {timeout['at']}" if "at" in timeout else " + ".join(amounts)


# In the order in which a new event is told. Any other key is shown as JSON.
_WORDS: dict[str, Callable[[Any], str]] = {
    "targetState": tell_states,
    "initialState": tell_states,
    "errorState": quote,
    "timeout": _tell_timeout,
    "join": lambda join: quote(JOIN_WORDS[join]),
    "input": tell_form,
    "guard": tell_guard,
    "commands": lambda commands: listed(map(tell_command, commands)) or "none",
    "branches": lambda branches: listed(f"to {tell_branch(each)}" for each in branches) or "none",
    "schedule": lambda schedule: f'"{Schedule.from_valid(schedule)}"',
}


class Comparison(NamedTuple):
    """`before` has the new names of renamed states, so that it can be drawn together with the new version.

    `new_names` gives each of the old states' names in `before`, renamed or not.
    """

    differences: list[Difference]
    before: Definition
    states: dict[str, Kind]
    arrows: dict[tuple[str, str], Kind]
    new_names: dict[str, str]


def compare(old: Definition, new: Definition) -> Comparison:
    before, after = old.to_dict(), new.to_dict()
    renamed: dict[str, str] = {}
    # A parent is known by its children, so each round may recognise the parents of those found before.
    for _ in range(1 + max(len(state.ancestors) for state in old.states.values())):
        if not (recognised := _renamed_states(flattened(before), flattened(after))):
            break
        rename_states(before, recognised)
        renamed |= recognised
    new_names = {name: renamed.get(name, name) for name in old.states}
    comparable = Definition.from_valid(before)
    found = [
        *(
            Difference("renamed", ("states", to), f"Renamed from {quote(name)}.")
            for name, to in renamed.items()
        ),
        *_as_authored(flattened(before) | {"version": 0}, flattened(after) | {"version": 0}),
    ]
    states: dict[str, Kind] = {}
    for kind, at, _ in found:
        if doc.state_of(at):
            states.setdefault(str(at[1]), kind if len(at) == 2 else "changed")
    places = doc.state_places(before) | doc.state_places(after)
    differences = [
        Difference(kind, (*places[str(at[1])], *at[2:]) if at[:1] == doc.STATES and at[1:] else at, text)
        for kind, at, text in found
    ]
    return Comparison(differences, comparable, states, _changed_arrows(comparable, new, found), new_names)


def _as_authored(before: JsonObject, after: JsonObject) -> list[Difference]:
    """The differences, less those of expressions that only follow the rename of a field."""
    differences = list(_compare_part(before, after, ()))
    renames = [
        (at, *names)
        for at in doc.transitions_in(before)
        for names in renamed_fields(*(doc.members(side, (*at, "input")) for side in (before, after)))
    ]
    if not renames:
        return differences
    followed = doc.copy_of(before)
    for rename in renames[:_MOST_FIELD_RENAMES]:
        follow_field_rename(followed, *rename)
    remaining = {each.location for each in _compare_part(followed, after, ())}
    return [each for each in differences if each.location in remaining]


def _renamed_states(before: JsonObject, after: JsonObject) -> dict[str, str]:
    """Pairs a state that left with one that came, if no other is as like either in its events."""
    left, came = _traits(before, after), _traits(after, before)
    holders = defaultdict(list)
    for name, traits in came.items():
        for trait in traits:
            holders[trait].append(name)
    likeness = {
        (old, new): len(traits & came[new]) / len(traits | came[new])
        for old, traits in left.items()
        # A trait that many share tells nothing, and would have everything compared with everything.
        for new in {new for trait in traits if len(holders[trait]) <= _COMMON_TRAIT for new in holders[trait]}
    }
    by_state: dict[str, list[float]] = defaultdict(list)
    for pair, score in likeness.items():
        for name in pair:
            by_state[name].append(score)
    return {
        old: new
        for (old, new), score in likeness.items()
        if score > _RENAME_LIKENESS
        and all(sum(s >= score for s in by_state[name]) == 1 for name in (old, new))
    }


def _traits(document: JsonObject, other: JsonObject) -> dict[str, set[object]]:
    """The children of each state that `other` lacks, and the events out of and into it."""
    only_here = {name: body for name, body in document["states"].items() if name not in other["states"]}
    traits: dict[str, set[object]] = {name: set(body.get("events", ())) for name, body in only_here.items()}
    for place, name in doc.state_references(document):
        if name in traits:
            # A source that is not in both may itself have been renamed, so its name says nothing.
            traits[name].add(place[2:] if place[0] == "states" and place[1] in only_here else place)
    for name, parent in parents_in(document).items():
        if parent in traits:
            traits[parent].add((PARENT, name))
    return traits


def _compare_part(old: JsonObject, new: JsonObject, at: Location) -> Iterator[Difference]:
    """The flattened root, a state or a transition. Of the order of keys, only what users see counts."""
    for key in old | new:
        if key in old and key in new and encode(old[key]) == encode(new[key]):
            continue
        if key == "states" and at:  # Each child says that it has come or gone.
            continue
        found = list(_compare_key(old, new, key, at))
        if not found and (key not in old or key not in new or _differs_unseen(old[key], new[key], key)):
            found += compare_data(old, new, key, at, _NOUNS.get(key, key))
        yield from found


def _differs_unseen(old: Any, new: Any, key: str) -> bool:
    """Whether a value has changed although its words have not, as when a cron is written another way."""
    return key in _WORDS and canonical(old) != canonical(new)


def _compare_key(old: JsonObject, new: JsonObject, key: str, at: Location) -> Iterator[Difference]:
    here, was, now = (*at, key), old.get(key), new.get(key)
    if key in ("states", "events"):
        yield from _compare_named(was or {}, now or {}, here)
    elif key == PARENT:
        yield Difference("moved", at, f"Moved into {quote(now)}." if now else f"Moved out of {quote(was)}.")
    elif key in _KINDS:
        if bool(was) != bool(now):
            yield Difference("changed", here, _KINDS[key][not now])
    elif key == ALWAYS:
        yield from compare_branches(was or [], now or [], here)
    elif key in doc.HOOKS and was is not None and now is not None:
        yield from _compare_part(was, now, here)
    elif key in doc.HOOKS:
        yield from _whole("added" if key in new else "removed", here, (old | new)[key])
    elif key == "input":
        yield from compare_forms(was, now, here)
    elif key == "guard":
        yield from compare_guards(old, new, at)
    elif key == "commands":
        yield from compare_commands(was or [], now or [], here)
    elif key == "branches":
        yield from compare_branches(was or [], now or [], here)
    elif tell := _WORDS.get(key):
        if was is None or now is None or tell(was) != tell(now):
            yield compare_told(old, new, key, at, _NOUNS.get(key, key), tell)
    elif key not in old or key not in new or canonical(was) != canonical(now):
        yield from compare_data(old, new, key, at, _NOUNS.get(key, key))


def _compare_named(old: JsonObject, new: JsonObject, at: Location) -> Iterator[Difference]:
    """States, whose renames are known by now, or events. A new event that does as a gone one did is that."""
    was, now, are_events = list(old.items()), list(new.items()), at[-1] == "events"
    pairs = pair_up(
        was, now, lambda _, part: part[0], lambda _, part: canonical(part[1]) if are_events else None
    )
    for index, (name, body) in enumerate(now):
        if index not in pairs:
            yield from _whole("added", (*at, name), body)
            continue
        old_name, old_body = was[pairs[index]]
        if old_name != name:
            yield Difference("renamed", (*at, name), f"Renamed from {quote(old_name)}.")
        if encode(old_body) != encode(body):
            yield from _compare_part(old_body, body, (*at, name))
    for _, (name, body) in unpaired(was, pairs):
        yield from _whole("removed", (*at, name), body)
    if are_events:
        yield from reordering("events", [*map(quote, new)], pairs, at)
    else:
        yield from _compare_orders(old, new)


def _compare_orders(old: JsonObject, new: JsonObject) -> Iterator[Difference]:
    """Among the children of each parent."""
    were, are = (children_by_parent(parents_in({"states": each})) for each in (old, new))
    for parent, names in are.items():
        pairs = pair_up(were.get(parent, []), names, lambda _, name: name)
        at = doc.STATES if parent is None else ("states", parent, "states")
        yield from reordering("states inside it" if parent else "states", [*map(quote, names)], pairs, at)


def _whole(kind: Kind, at: Location, body: JsonObject) -> Iterator[Difference]:
    if at[:-1] != ("states",):
        keys = [*(key for key in _WORDS if key in body), *(key for key in body if key not in _WORDS)]
        traits = "; ".join(f"{_NOUNS.get(key, key)} {_WORDS.get(key, show)(body[key])}" for key in keys)
        yield Difference(kind, at, f"{'Step' if doc.is_hook(at) else 'Event'} {kind}: {traits or 'empty'}.")
    elif kind == "added":
        flags = [key for key in _KINDS if body.get(key)]
        flags += [f"{body['history']} history"] if "history" in body else []
        inside = f" inside {quote(body[PARENT])}" if PARENT in body else ""
        starting = f", starting in {tell_states(body['initialState'])}" if "initialState" in body else ""
        yield Difference(kind, at, f"{' '.join([*flags, 'state']).capitalize()} added{inside}{starting}.")
        told = {PARENT, *_KINDS, "history", "initialState"}
        yield from _compare_part({}, {key: body[key] for key in body if body[key] and key not in told}, at)
    else:
        events = ", ".join(body.get("events", ()))
        yield Difference(kind, at, "State removed" + (f", with {shorten(events)}." if events else "."))


def _changed_arrows(
    old: Definition, new: Definition, differences: list[Difference]
) -> dict[tuple[str, str], Kind]:
    touched = {at[:length] for _, at, _ in differences for length in (2, 3, 4)}
    old_moves, new_moves = (
        [(m.source, m.target, doc.short(m.location)) for m in moves_of(d) if m.target] for d in (old, new)
    )
    was, now = ({(source, str(target)) for source, target, _ in moves} for moves in (old_moves, new_moves))
    marks: dict[tuple[str, str], Kind] = {
        (source, str(target)): "changed" for source, target, at in (*old_moves, *new_moves) if at in touched
    }
    marks |= dict.fromkeys(now - was, "added")
    marks |= dict.fromkeys(was - now, "removed")
    return marks
