"""Finds and changes things in a document that may have any shape, as a draft's can.

A state's name is unique, so a path may leave out the states around it: that is its short form. It stays true
when the state moves, and so it is what the designer's pages hold. `resolve` gives the whole path again.
"""

import itertools
import json
from collections.abc import Collection, Iterator
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition.command_fields import Field
from statedeck.definition.command_types import fields_in
from statedeck.definition.model import ALWAYS, ON_DONE, ON_ENTER, ON_EXIT
from statedeck.definition.tree import walk_states
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, describe_type, format_path, name_fault, quote

STATES: Location = ("states",)
# What a state does by itself, with the words for it.
HOOKS = {ON_ENTER: "on enter", ALWAYS: "always", ON_DONE: "when done", ON_EXIT: "on exit"}
# These mean nothing when empty, so they go with their last member.
_PRUNED = {"events", "commands", "branches", "context", "metadata", "required", "headers", *HOOKS}


def copy_of(value: Any) -> Any:
    """Unlike deepcopy, this parts what a YAML alias shares, so that an edit changes one place."""
    return json.loads(json.dumps(value))


def exists(document: Any, path: Location) -> bool:
    return value_at(document, path, _ABSENT) is not _ABSENT


_ABSENT = object()


def value_at(document: Any, path: Location, default: Any = None) -> Any:
    for step in path:
        if isinstance(step, int):
            is_there = isinstance(document, list) and 0 <= step < len(document)
        else:
            is_there = isinstance(document, dict) and step in document
        if not is_there:
            return default
        document = document[step]
    return document


def members(document: Any, path: Location) -> JsonObject:
    value = value_at(document, path)
    return value if isinstance(value, dict) else {}


def items(document: Any, path: Location) -> list[Any]:
    value = value_at(document, path)
    return value if isinstance(value, list) else []


def require(document: Any, path: Location) -> Any:
    if not exists(document, path):
        raise InvalidArgumentError(f"There is nothing at {format_path(path)}. It may have been removed.")
    return value_at(document, path)


def container(document: JsonObject, path: Location, kind: type = dict) -> Any:
    """The object or list at `path`, made if it is missing. A state or an event is never made this way."""
    if path and value_at(document, path) is None:
        if is_named_part(path):
            require(document, path)
        put(document, path, kind())
    found = value_at(document, path)
    if not isinstance(found, kind):
        raise InvalidArgumentError(
            f"{format_path(path)} is {describe_type(found)}, which only the source view can fix."
        )
    return found


def put(document: JsonObject, path: Location, value: Any) -> None:
    if isinstance(path[-1], int):
        require(document, path)
    container(document, path[:-1], list if isinstance(path[-1], int) else dict)[path[-1]] = value


def remove(document: JsonObject, path: Location) -> None:
    if not exists(document, path):
        return
    parent = value_at(document, path[:-1])
    del parent[path[-1]]
    if isinstance(parent, list) and len(parent) == 1 and path[-2] in ("targetState", "initialState"):
        put(document, path[:-1], parent[0])
    elif not parent and path[:-1] and path[-2] in _PRUNED and not is_named_part(path[:-1]):
        remove(document, path[:-1])


def put_before(mapping: JsonObject, anchor: str, key: str, value: Any) -> None:
    """A key that is there already keeps its place. With no `anchor` there, a new one comes last."""
    following = (
        list(mapping)[list(mapping).index(anchor) :] if anchor in mapping and key not in mapping else []
    )
    mapping[key] = value
    for each in following:
        mapping[each] = mapping.pop(each)


def insert_after(mapping: JsonObject, anchor: str, key: str, value: Any) -> None:
    entries = list(mapping.items())
    entries.insert(list(mapping).index(anchor) + 1, (key, value))
    mapping.clear()
    mapping.update(entries)


def rename_key(document: JsonObject, path: Location, name: str) -> None:
    """Keeps the key's place among the others."""
    value, mapping = require(document, path), container(document, path[:-1])
    if name != path[-1]:
        check_free(name, mapping)
        insert_after(mapping, str(path[-1]), name, value)
        del mapping[path[-1]]


def check_free(name: str, taken: Collection[str]) -> None:
    if fault := name_fault(name):
        raise InvalidArgumentError(f"The name {fault}.")
    if name in taken:
        raise InvalidArgumentError(f"The name {quote(name)} is already in use here. Choose another.")


def free_name(stem: str, taken: Collection[str], separator: str = " ") -> str:
    stem = stem[: limits.NAME_LENGTH - 6]
    numbered = (f"{stem}{separator}{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if name not in taken)


def state_of(path: Location) -> Location:
    """The innermost state that `path` is, or lies in; the root if none."""
    length = 0
    while length + 1 < len(path) and path[length] == "states":
        length += 2
    return path[:length]


def ancestors_of(path: Location) -> list[Location]:
    """The states that `path` lies in, innermost first."""
    return [path[:length] for length in range(len(state_of(path[:-1])), 0, -2)]


def is_state(path: Location) -> bool:
    return bool(path) and state_of(path) == path


def is_event(path: Location) -> bool:
    return path[len(state_of(path)) : -1] == ("events",)


def is_hook(path: Location) -> bool:
    return is_state(path[:-1]) and path[-1] in HOOKS


def is_named_part(path: Location) -> bool:
    """Whether `path` is a whole state or event."""
    return is_state(path) or is_event(path)


def owner_of(path: Location) -> Location:
    """The event, or else the state, that `path` lies in; the root if neither."""
    state = state_of(path)
    return event if is_event(event := path[: len(state) + 2]) else state


def step_of(path: Location) -> Location:
    """As `owner_of`, but within a state's onEnter or the like, that."""
    owner = owner_of(path)
    return hook if is_hook(hook := path[: len(owner) + 1]) else owner


def state_places(document: Any) -> dict[str, Location]:
    """Where each state is, in the order of the document. Of two with one name, the first counts."""
    places: dict[str, Location] = {}
    for at, _ in walk_states(document):
        places.setdefault(str(at[-1]), at)
    return places


def require_state(document: Any, name: str) -> Location:
    require(document, at := resolve(document, ("states", name)))
    return at


def short(path: Location) -> Location:
    return path[max(len(state_of(path)) - 2, 0) :]


def resolve(document: Any, path: Location) -> Location:
    """`path`, leading to wherever its state is now."""
    if exists(document, state := state_of(path)):
        return path
    places = state_places(document)
    known = next((at for at in (state, *ancestors_of(state)) if at[-1] in places), None)
    return path if known is None else (*places[str(known[-1])], *path[len(known) :])


def counterpart(before: Any, after: Any, path: Location) -> Location:
    """`path` with its names as `after` has them. A new key in the place of one that is gone is its rename."""
    found: Location = ()
    for depth, key in enumerate(path):
        old, new = list(members(before, path[:depth])), list(members(after, found))
        is_replaced = key in old and key not in new and len(old) == len(new)
        successor = new[old.index(str(key))] if is_replaced else key
        found = (*found, key if successor in old else successor)
    return found


def events_of(state: str | None) -> Location:
    """The short path of a state's events, or with None of those offered in every state."""
    return ("events",) if state is None else ("states", state, "events")


def transitions_in(document: Any) -> Iterator[Location]:
    """Each event, and each of a state's `HOOKS`."""
    yield from (("events", name) for name in members(document, ("events",)))
    for at, body in walk_states(document):
        yield from ((*at, hook) for hook in HOOKS if isinstance(body, dict) and hook in body)
        yield from ((*at, "events", name) for name in members(body, ("events",)))


def branches_of(transition: Location) -> Location:
    """`always` is itself the list."""
    return transition if transition[-1] == ALWAYS and is_hook(transition) else (*transition, "branches")


def _with_branches(document: Any, transition: Location) -> list[Location]:
    branches = branches_of(transition)
    return [transition, *((*branches, index) for index in range(len(items(document, branches))))]


def state_references(document: Any) -> list[tuple[Location, str]]:
    """Every place that leads to a state, with the name."""
    keys = ("initialState", "targetState")
    of_states = [
        (*at, key)
        for at, body in walk_states(document)
        for key in keys
        if isinstance(body, dict) and key in body
    ]
    found = [each for at in transitions_in(document) for each in destinations_of(document, at)]
    return names_at(document, [("initialState",), *of_states]) + found


def destinations_of(document: Any, at: Location) -> list[tuple[Location, str]]:
    """The same, for one transition."""
    own, *of_branches = ((*each, "targetState") for each in _with_branches(document, at))
    return names_at(document, [own, (*at, "errorState"), *of_branches])


def names_at(document: Any, places: list[Location]) -> list[tuple[Location, str]]:
    """Each place holds a name, a list of names, or something else, which is left out."""
    found: list[tuple[Location, str]] = []
    for place in places:
        if isinstance(value := value_at(document, place), str):
            found.append((place, value))
        elif isinstance(value, list):
            found += [((*place, index), name) for index, name in enumerate(value) if isinstance(name, str)]
    return found


def command_lists(document: Any, transition: Location) -> list[Location]:
    """Where its own commands are or would be, and those of each of its branches."""
    return [(*each, "commands") for each in _with_branches(document, transition)]


def commands_in(document: Any) -> Iterator[Location]:
    for at in (
        each for transition in transitions_in(document) for each in command_lists(document, transition)
    ):
        yield from ((*at, index) for index in range(len(items(document, at))))


def command_names(document: Any) -> set[str]:
    return {name for _, name in names_at(document, [(*at, "name") for at in commands_in(document)])}


def own_starts(document: Any) -> list[Location]:
    """Every place where a command starts the workflow that it is in."""
    name = value_at(document, ("name",))
    return [
        at
        for at, field, value in command_fields(document)
        if field.kind == "workflow" and name and value == name
    ]


def command_fields(document: Any) -> Iterator[tuple[Location, Field, Any]]:
    """Each field that a built-in command writes, with its place and its value."""
    for at in commands_in(document):
        yield from (((*at, *below), field, value) for below, field, value in fields_in(members(document, at)))


def describe_place(path: Location) -> str:
    """As an author would say it: "review › Approve"."""
    step = short(step_of(path))
    if step[:1] == ("events",):
        return f"any state › {step[1]}"
    if is_hook(step):
        return f"{step[1]} › {HOOKS[str(step[2])]}"
    return " › ".join(map(str, step[1::2])) or "workflow"
