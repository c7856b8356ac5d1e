"""What changed in an event's `input`, told as the fields of the form that it gives."""

from collections.abc import Iterator
from typing import Any

from statedeck.data import JsonObject
from statedeck.design.diff_values import (
    Difference,
    canonical,
    changed_keys,
    compare_data,
    listed,
    pair_up,
    reordering,
    show,
    unpaired,
)
from statedeck.text import Location, quote

_NOUNS = {
    "title": "label",
    "enum": "choices",
    "minLength": "minimum length",
    "maxLength": "maximum length",
}
_TYPES = {"string": "text", "integer": "whole number", "boolean": "yes or no", "array": "list"}
_FIELD_KEYS = ("properties", "required")


def tell_form(schema: JsonObject) -> str:
    fields, required = _fields(schema), set(schema.get("required", ()))
    return listed(_tell_field(name, rules, name in required) for name, rules in fields.items()) or show(
        schema
    )


def _tell_field(name: str, rules: Any, is_required: bool) -> str:
    rules = rules if isinstance(rules, dict) else {}
    traits = [_TYPES.get(str(rules["type"]), str(rules["type"]))] if "type" in rules else []
    traits.append("required" if is_required else "optional")
    for key, value in rules.items():
        if key != "type":
            traits.append(
                f"{_NOUNS.get(key, key)} {listed(map(show, value)) if key == 'enum' else show(value)}"
            )
    return f"{quote(name)} ({', '.join(traits)})"


def _fields(schema: JsonObject) -> JsonObject:
    """A name that is only required is a field too, of any type."""
    properties: JsonObject = schema.get("properties", {})
    return properties | {name: {} for name in schema.get("required", ()) if name not in properties}


def compare_forms(old: JsonObject | None, new: JsonObject | None, at: Location) -> Iterator[Difference]:
    was, now = old or {}, new or {}
    found = list(_compare_fields(was, now, at, ""))
    # A form's first field brings "type": "object" along, and its last takes that away.
    implied = ("type",) if found and not (old and new) else ()
    for key in changed_keys(was, now):
        if key not in (*_FIELD_KEYS, *implied):
            found += compare_data(was, now, key, at, _NOUNS.get(key, key), " of the form")
    if not found and canonical(old) != canonical(new):
        found.append(Difference("changed", at, "The form is written another way, and asks for the same."))
    yield from found


def _pair_fields(old: list[tuple[str, Any]], new: list[tuple[str, Any]]) -> dict[int, int]:
    return pair_up(old, new, lambda _, field: field[0], lambda index, field: (index, canonical(field[1])))


def renamed_fields(old: JsonObject, new: JsonObject) -> list[tuple[str, str]]:
    was, now = list(_fields(old).items()), list(_fields(new).items())
    names = ((was[origin][0], now[index][0]) for index, origin in _pair_fields(was, now).items())
    return [(name, new_name) for name, new_name in names if name != new_name]


def _compare_fields(old: JsonObject, new: JsonObject, at: Location, prefix: str) -> Iterator[Difference]:
    """`prefix` leads to them, if they are inside another field."""
    was, now, at = list(_fields(old).items()), list(_fields(new).items()), (*at, "properties")
    were_required, required = set(old.get("required", ())), set(new.get("required", ()))
    pairs = _pair_fields(was, now)
    for index, (name, rules) in enumerate(now):
        here, field = (*at, name), quote(prefix + name)
        if index not in pairs:
            yield Difference(
                "added", here, f"Field {_tell_field(prefix + name, rules, name in required)} is added."
            )
            continue
        old_name, old_rules = was[pairs[index]]
        if old_name != name:
            yield Difference("renamed", here, f"Field {quote(prefix + old_name)} is renamed to {field}.")
        if (old_name in were_required) != (name in required):
            yield Difference(
                "changed", here, f"Field {field} is now {'required' if name in required else 'optional'}."
            )
        if isinstance(old_rules, dict) and isinstance(rules, dict):
            yield from _compare_rules(old_rules, rules, here, prefix + name)
        elif old_rules != rules:
            yield from compare_data({name: old_rules}, {name: rules}, name, at, f"schema of field {field}")
    for _, (name, rules) in unpaired(was, pairs):
        field = _tell_field(prefix + name, rules, name in were_required)
        yield Difference("removed", (*at, name), f"Field {field} is removed.")
    yield from reordering("fields", [quote(prefix + name) for name, _ in now], pairs, at)


def _compare_rules(old: JsonObject, new: JsonObject, at: Location, name: str) -> Iterator[Difference]:
    field = quote(name)
    for key in changed_keys(old, new):
        if key == "enum":
            yield from _compare_choices(old.get(key), new.get(key), (*at, key), field)
        elif key not in _FIELD_KEYS:
            yield from compare_data(old, new, key, at, _NOUNS.get(key, key), f" of field {field}")
    yield from _compare_fields(old, new, at, f"{name}.")


def _compare_choices(
    old: list[Any] | None, new: list[Any] | None, at: Location, field: str
) -> Iterator[Difference]:
    if new is None:
        yield Difference("changed", at, f"Field {field} is no longer limited to its choices.")
    elif old is None:
        yield Difference("changed", at, f"Field {field} is now limited to {listed(map(show, new))}.")
    else:
        pairs = pair_up(old, new, lambda _, choice: canonical(choice))
        for index, choice in enumerate(new):
            if index not in pairs:
                yield Difference("added", (*at, index), f"Field {field} gains the choice {show(choice)}.")
        for index, choice in unpaired(old, pairs):
            yield Difference("removed", (*at, index), f"Field {field} loses the choice {show(choice)}.")
        yield from reordering(f"choices of field {field}", [*map(show, new)], pairs, at)
