"""The difference between two contexts, which is what a step stores in place of another copy."""

import copy
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import UNSET, Raw

from statedeck.data.strict import JsonObject, decode
from statedeck.text import Location


class Change(msgspec.Struct, frozen=True):
    """The value now at `path`. With no value, the key was removed."""

    path: Location
    value: Any = UNSET

    @property
    def is_removal(self) -> bool:
        return self.value is UNSET


_members = msgspec.json.Decoder(dict[str, Raw]).decode
_items = msgspec.json.Decoder(list[Raw]).decode


def changes_between(before: bytes, after: bytes) -> list[Change]:
    """Compares encoded JSON, because Python's == cannot tell 1 from true or from 1.0."""
    return [] if before == after else _object_changes(before, after, ())


def _object_changes(before: bytes, after: bytes, path: Location) -> list[Change]:
    old, new = _members(before), _members(after)
    changes = [Change((*path, key)) for key in old if key not in new]
    for key, value in new.items():
        if key not in old:
            changes.append(Change((*path, key), decode(value)))
        elif old[key] != value:
            changes += _value_changes(bytes(old[key]), bytes(value), (*path, key))
    return changes


def _value_changes(before: bytes, after: bytes, path: Location) -> list[Change]:
    if before[:1] == after[:1] == b"{":
        return _object_changes(before, after, path)
    if before[:1] == after[:1] == b"[":
        old, new = _items(before), _items(after)
        edited = [index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b]
        # A list that shrank or mostly shifted is shorter to store whole.
        if len(new) >= len(old) >= 2 * len(edited):
            changes = [c for i in edited for c in _value_changes(bytes(old[i]), bytes(new[i]), (*path, i))]
            return changes + [Change((*path, i), decode(new[i])) for i in range(len(old), len(new))]
    return [Change(path, decode(after))]


def apply_changes(context: JsonObject, changes: Iterable[Change]) -> None:
    """Repeats recorded changes on `context`, in place."""
    for change in changes:
        *parents, last = change.path
        container: Any = context
        for step in parents:
            container = container[step]
        if change.is_removal:
            del container[last]
        elif isinstance(container, list) and last == len(container):
            container.append(copy.deepcopy(change.value))
        else:
            container[last] = copy.deepcopy(change.value)
