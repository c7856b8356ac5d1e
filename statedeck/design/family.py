"""Moves states between parents, and keeps initial states true while that happens.

A holder is the place of a parent, or () for the workflow itself.
"""

from collections.abc import Collection, Sequence
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition.tree import walk_states
from statedeck.design import document as doc
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, quote


def is_parallel(document: Any, at: Location) -> bool:
    return doc.value_at(document, (*at, "parallel")) is True


def is_history(document: Any, at: Location) -> bool:
    return doc.exists(document, (*at, "history"))


def children_of(document: Any, holder: Location) -> list[str]:
    """Those that can be active, so no history state."""
    states = doc.members(document, (*holder, "states"))
    return [name for name, body in states.items() if not is_history(body, ())]


def names_within(document: Any, at: Location) -> list[str]:
    """The state's own name, and then those of all that is inside it."""
    return [str(at[-1]), *(str(place[-1]) for place, _ in walk_states(doc.value_at(document, at)))]


def require_holder(document: JsonObject, name: str | None) -> Location:
    at = doc.require_state(document, name) if name else ()
    if at and (is_history(document, at) or doc.value_at(document, (*at, "final"))):
        kind = "history" if is_history(document, at) else "final"
        raise InvalidArgumentError(f"{quote(name)} is a {kind} state, so it can have no states inside it.")
    return at


def initial_of(document: Any, holder: Location) -> tuple[str, ...]:
    """As it is written, so none if it goes without saying."""
    return tuple(name for _, name in doc.names_at(document, [(*holder, "initialState")]))


def set_initial(document: JsonObject, holder: Location, names: Sequence[str]) -> None:
    doc.put_before(doc.container(document, holder), "states", "initialState", _written(names))


def _written(names: Sequence[str]) -> str | list[str]:
    return list(names) if names[1:] else names[0]


def pin_initial(document: JsonObject, holder: Location) -> None:
    """Writes down that a parent starts in its first child, so that it still does when another comes first."""
    is_unsaid = holder and not doc.exists(document, (*holder, "initialState"))
    if is_unsaid and not is_parallel(document, holder) and (children := children_of(document, holder)):
        set_initial(document, holder, children[:1])


def drop_from_initial(document: JsonObject, holder: Location, names: Collection[str]) -> None:
    """If that leaves it nowhere to start, it starts in its first child."""
    was = initial_of(document, holder)
    kept = [name for name in was if name not in names]
    if len(kept) == len(was):
        return
    if kept := kept or ([] if is_parallel(document, holder) else children_of(document, holder)[:1]):
        set_initial(document, holder, kept)
    else:
        doc.remove(document, (*holder, "initialState"))


def move(document: JsonObject, places: Sequence[Location], home: Location) -> None:
    """They come last in their new home."""
    pin_initial(document, home)
    left: dict[Location, set[str]] = {}
    for at in places:
        if not home and is_history(document, at):
            raise InvalidArgumentError(f"{quote(at[-1])} is a history state, so it needs a parent.")
        doc.check_free(str(at[-1]), states := doc.container(document, (*home, "states")))
        for holder in (each for each in doc.ancestors_of(at) if home[: len(each)] != each):
            left.setdefault(holder, set()).update(names_within(document, at))
        states[at[-1]] = doc.container(document, at[:-1]).pop(at[-1])
        if not home:  # At the top level, having no events says as much.
            doc.remove(document, ("states", at[-1], "final"))
    for at in (each for each in places if is_history(document, (*home, *each[-2:]))):
        outside = doc.state_places(document).keys() - names_within(document, home)[1:]
        drop_targets(document, [(*home, *at[-2:], "targetState")], outside)
    for holder, names in left.items():
        part_from(document, holder, names)
    pin_initial(document, home)


def part_from(document: JsonObject, holder: Location, names: Collection[str]) -> None:
    """Mends a parent that these states are no longer inside."""
    drop_from_initial(document, holder, names)
    inside = doc.members(document, (*holder, "states"))
    for child in inside:
        drop_targets(document, [(*holder, "states", child, "targetState")], names)
    if not inside:
        for key in ("states", "parallel"):
            doc.remove(document, (*holder, key))


def drop_targets(document: JsonObject, places: list[Location], names: Collection[str]) -> None:
    for place, name in reversed(doc.names_at(document, places)):
        if name in names:
            doc.remove(document, place)


def redirect(document: JsonObject, names: Collection[str], instead: Sequence[str]) -> None:
    """Whatever leads to one of `names` leads to `instead`."""
    for place, name in reversed(doc.state_references(document)):
        if name not in names:
            continue
        if isinstance(index := place[-1], int):
            doc.items(document, place[:-1])[index : index + 1] = instead
        else:
            doc.put(document, place, instead[0] if index == "errorState" else _written(instead))
