"""What changed between two definitions, in words and as marks for a diagram."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from statedeck.data import JsonObject, encode
from statedeck.definition import ON_ENTER, Definition, Schedule
from statedeck.definition.model import JOIN_WORDS, SECONDS_PER_TIMEOUT_FIELD, handler_from
from statedeck.definition.moves import moves_of
from statedeck.design import document as doc
from statedeck.design.edits import follow_renames
from statedeck.text import Location, format_path, quote, shorten

Kind = Literal["added", "removed", "changed", "renamed"]

_NOUNS = {
    "initialState": "initial state",
    "versionPolicy": "version policy",
    "targetState": "target",
    "errorState": "error state",
}
_RENAME_LIKENESS = 0.5
_COMMON_TRAIT = 20
_TOLD_WHOLE = ("guard", "timeout", "join", "schedule", "commands", "branches")


class Difference(NamedTuple):
    """`location` is in the new document, or for something removed where it was."""

    kind: Kind
    location: Location
    text: str

    @property
    def place(self) -> str:
        return doc.describe_place(self.location)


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
    renamed = _renamed_states(before, after)
    new_names = {name: renamed.get(name, name) for name in old.states}
    before["states"] = {new_names[name]: body for name, body in before["states"].items()}
    follow_renames(before, renamed)
    differences = [
        *(
            Difference("renamed", ("states", to), f"Renamed from {quote(name)}.")
            for name, to in renamed.items()
        ),
        *_compare_part(before | {"version": 0}, after | {"version": 0}, ()),
    ]
    comparable = Definition.from_valid(before)
    states: dict[str, Kind] = {}
    for kind, at, _ in differences:
        if at[:1] == ("states",) and len(at) > 1:
            states.setdefault(str(at[1]), kind if len(at) == 2 else "changed")
    return Comparison(
        differences, comparable, states, _changed_arrows(comparable, new, differences), new_names
    )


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
    """The events out of and into each state that `other` lacks."""
    only_here = {name: body for name, body in document["states"].items() if name not in other["states"]}
    traits: dict[str, set[object]] = {name: set(body.get("events", ())) for name, body in only_here.items()}
    for place, name in doc.state_references(document):
        if name in traits:
            # A source that is not in both may itself have been renamed, so its name says nothing.
            traits[name].add(place[2:] if place[0] == "states" and place[1] in only_here else place)
    return traits


def _compare_part(old: JsonObject, new: JsonObject, at: Location) -> Iterator[Difference]:
    """The root, a state, an event or an onEnter."""
    for key in {**old, **new}:
        here = (*at, key)
        if key not in ("states", "events") and key in old and key in new and _same(old[key], new[key]):
            continue
        if key in ("states", "events"):
            yield from _compare_named(old.get(key, {}), new.get(key, {}), here)
        elif key == ON_ENTER and key in old and key in new:
            yield from _compare_part(old[key], new[key], here)
        elif key == ON_ENTER:
            yield _whole("added" if key in new else "removed", here, (old | new)[key])
        else:
            yield from _compare_value(old, new, key, at, _NOUNS.get(key, key))


def _compare_named(old: JsonObject, new: JsonObject, at: Location) -> Iterator[Difference]:
    for name, body in new.items():
        if name not in old:
            yield _whole("added", (*at, name), body)
        elif encode(old[name]) != encode(body):
            yield from _compare_part(old[name], body, (*at, name))
    yield from (_whole("removed", (*at, name), body) for name, body in old.items() if name not in new)
    if at != ("states",) and [name for name in old if name in new] != [name for name in new if name in old]:
        yield Difference("changed", at, "The events are in another order.")


def _whole(kind: Kind, at: Location, body: JsonObject) -> Difference:
    if at[:-1] == ("states",):
        events = ", ".join(body.get("events", ()))
        return Difference(kind, at, f"State {kind}" + (f", with {shorten(events)}." if events else "."))
    traits = (
        f"{_NOUNS.get(key, key)} {_tell(key, body[key])}" for key in (*_NOUNS, *_TOLD_WHOLE) if key in body
    )
    return Difference(
        kind, at, f"{'Step' if at[2:] == (ON_ENTER,) else 'Event'} {kind}: {', '.join(traits) or 'empty'}."
    )


def _compare_value(old: Any, new: Any, key: str, at: Location, noun: str) -> Iterator[Difference]:
    here = (*at, key)
    told_as = key if noun == _NOUNS.get(key, key) else ""
    if key not in old:
        yield Difference("changed", here, f"{_the(noun)} is now {_tell(told_as, new[key])}.")
    elif key not in new:
        yield Difference("changed", here, f"{_the(noun)}, {_tell(told_as, old[key])}, is removed.")
    elif not _same(old[key], new[key]):
        was, now = _tell(told_as, old[key]), _tell(told_as, new[key])
        inner = [dict(enumerate(v)) if isinstance(v, list) else v for v in (old[key], new[key])]
        # Where the short forms would read the same, or be long, name the very values that differ.
        is_alike = was == now or (told_as == "commands" and _names(old[key]) == _names(new[key]))
        if all(isinstance(v, dict) for v in inner) and (told_as not in _TOLD_WHOLE or is_alike):
            for member in {**inner[0], **inner[1]}:
                yield from _compare_value(inner[0], inner[1], member, here, format_path([noun, member]))
        else:
            yield Difference("changed", here, f"{_the(noun)} changes from {was} to {now}.")


def _names(commands: list[JsonObject]) -> list[str]:
    return [command["name"] for command in commands]


def _the(noun: str) -> str:
    return f"The {'list of ' if noun in ('commands', 'branches') else ''}{noun}"


def _tell(key: str, value: Any) -> str:
    match key:
        case "guard":
            return quote(value["name"]) + (
                f" ({value['when']})" if value.get("when", value["name"]) != value["name"] else ""
            )
        case "commands":
            refs = map(handler_from, value)
            return f"[{', '.join(f'{ref.name} ({ref.effect})' if ref.effect else ref.name for ref in refs)}]"
        case "join":
            return quote(JOIN_WORDS[value])
        case "schedule":
            return f'"{Schedule.from_valid(value)}"'
        case "branches":
            return f"[{', '.join(_tell('guard', b['guard']) + ' → ' + b['targetState'] for b in value)}]"
        case "timeout":
            amounts = (f"{value[f]:g} {f[5:].lower()}" for f in SECONDS_PER_TIMEOUT_FIELD if f in value)
            return f"at {value['at']}" if "at" in value else " + ".join(amounts)
    return shorten(json.dumps(value, ensure_ascii=False))


def _same(a: Any, b: Any) -> bool:
    """Python's == would take true for 1."""
    return json.dumps(a, sort_keys=True) == json.dumps(b, sort_keys=True)


def _changed_arrows(
    old: Definition, new: Definition, differences: list[Difference]
) -> dict[tuple[str, str], Kind]:
    touched = {at[:length] for _, at, _ in differences for length in (2, 3, 4)}
    old_moves, new_moves = (
        [(m.source, m.target, m.location) for m in moves_of(d) if m.target] for d in (old, new)
    )
    was, now = ({(source, str(target)) for source, target, _ in moves} for moves in (old_moves, new_moves))
    marks: dict[tuple[str, str], Kind] = {
        (source, str(target)): "changed" for source, target, at in (*old_moves, *new_moves) if at in touched
    }
    marks |= dict.fromkeys(now - was, "added")
    marks |= dict.fromkeys(was - now, "removed")
    return marks
