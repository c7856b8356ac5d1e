"""Finds and changes things in a document that may have any shape, as a draft's can."""

import itertools
import json
from collections.abc import Collection, Iterator
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import ON_ENTER
from statedeck.definition.command_fields import Field
from statedeck.definition.command_types import fields_in
from statedeck.errors import InvalidArgumentError
from statedeck.text import Location, describe_type, format_path, name_fault, quote

# These mean nothing when empty, so they go with their last member.
_PRUNED = {"events", "commands", "branches", "context", "metadata", "required", "headers", ON_ENTER}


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
    if not parent and path[:-1] and path[-2] in _PRUNED and not is_named_part(path[:-1]):
        remove(document, path[:-1])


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


def is_event(path: Location) -> bool:
    return path[:-1] == ("events",) or (len(path) == 4 and path[0:3:2] == ("states", "events"))


def is_named_part(path: Location) -> bool:
    """Whether `path` is a whole state or event."""
    return path[:-1] == ("states",) or is_event(path)


def owner_of(path: Location) -> Location:
    """The event, or else the state, that `path` lies in; the root if neither."""
    return next((path[:length] for length in (4, 2) if is_named_part(path[:length])), ())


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
    """Where a state's events are, or with None those offered in every state."""
    return ("events",) if state is None else ("states", state, "events")


def transitions_in(document: Any) -> Iterator[Location]:
    for state in (None, *members(document, ("states",))):
        if state is not None and exists(document, ("states", state, ON_ENTER)):
            yield "states", state, ON_ENTER
        yield from ((*events_of(state), name) for name in members(document, events_of(state)))


def state_references(document: Any) -> list[tuple[Location, str]]:
    """Every place that names a state, with the name."""
    found = [each for at in transitions_in(document) for each in destinations_of(document, at)]
    return _names_at(document, [("initialState",)]) + found


def destinations_of(document: Any, at: Location) -> list[tuple[Location, str]]:
    """The same, for one event or onEnter."""
    branches = range(len(items(document, (*at, "branches"))))
    keys: list[Location] = [
        ("targetState",),
        ("errorState",),
        *(("branches", n, "targetState") for n in branches),
    ]
    return _names_at(document, [(*at, *key) for key in keys])


def _names_at(document: Any, places: list[Location]) -> list[tuple[Location, str]]:
    return [(place, name) for place in places if isinstance(name := value_at(document, place), str)]


def commands_in(document: Any) -> Iterator[Location]:
    for at in transitions_in(document):
        yield from ((*at, "commands", index) for index in range(len(items(document, (*at, "commands")))))


def command_names(document: Any) -> set[str]:
    return {name for _, name in _names_at(document, [(*at, "name") for at in commands_in(document)])}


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
    owner = owner_of(path)
    if owner[:1] == ("events",):
        return f"any state › {owner[1]}"
    if len(owner) == 2 and path[2:3] == (ON_ENTER,):
        return f"{owner[1]} › on enter"
    return " › ".join(map(str, owner[1::2])) or "workflow"
