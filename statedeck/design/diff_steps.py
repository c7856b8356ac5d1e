"""What changed in the guard, commands and branches of a transition."""

from collections.abc import Iterator
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition.command_fields import NAME_KINDS, Field
from statedeck.definition.command_types import MissingType, config_from, field_at, fields_in, type_key
from statedeck.definition.tree import state_names
from statedeck.design.diff_values import (
    Difference,
    canonical,
    changed_keys,
    compare_data,
    compare_told,
    contrast,
    listed,
    pair_up,
    reordering,
    show,
    unpaired,
)
from statedeck.text import Location, quote, shorten


def tell_guard(guard: JsonObject) -> str:
    """The designer names a guard after its condition."""
    if guard.get("when") == guard["name"]:
        return f"`{guard['when']}`"
    return quote(guard["name"]) + (f" ({guard['when']})" if "when" in guard else "")


def tell_states(written: str | list[str]) -> str:
    return " and ".join(map(quote, state_names(written)))


def _tell_target(branch: JsonObject) -> str:
    return tell_states(branch["targetState"]) if "targetState" in branch else "no other state"


def _tell_condition(branch: JsonObject) -> str:
    return f"if {shorten(tell_guard(branch['guard']))}" if "guard" in branch else "with no condition"


def tell_branch(branch: JsonObject) -> str:
    commands = listed(map(tell_command, branch.get("commands", ())))
    return f"{_tell_target(branch)} {_tell_condition(branch)}" + (f", running {commands}" if commands else "")


def tell_command(command: JsonObject) -> str:
    config = config_from(command)
    traits = [config.summarize() if config else ""]
    traits += [show(config.written)] if isinstance(config, MissingType) else []
    traits += [_tell_field(field, value) for _, field, value in fields_in(command)]
    traits += [f"metadata {show(command['metadata'])}"] if command.get("metadata") else []
    told = ", ".join(filter(None, traits))
    return quote(command["name"]) + (f" ({told})" if told else "")


def _tell_field(field: Field, value: Any) -> str:
    if field.phrase == "" or (field.many and not value and not field.is_whole):
        return ""
    if field.kind == "expression" and field.many != "list":
        told = _tell_values(value) if field.many else f"`{shorten(value)}`"
    else:
        told = quote(value) if field.kind in NAME_KINDS else show(value)
    return f"{field.phrase or field.noun} {told}"


def _tell_values(expressions: JsonObject) -> str:
    return listed(f"{key} to `{shorten(text)}`" for key, text in expressions.items()) or "nothing"


def compare_guards(old: JsonObject, new: JsonObject, at: Location, owner: str = "") -> Iterator[Difference]:
    """`old` and `new` are the event or the branch, which may have no guard."""
    was, now = old.get("guard"), new.get("guard")
    if (was and tell_guard(was)) != (now and tell_guard(now)):
        yield compare_told(old, new, "guard", at, f"guard{owner}", tell_guard)
    if was and now:
        for key in (key for key in changed_keys(was, now) if key not in ("name", "when")):
            yield from compare_data(was, now, key, (*at, "guard"), key, f" of the guard{owner}")


def compare_commands(old: list[JsonObject], new: list[JsonObject], at: Location) -> Iterator[Difference]:
    """The name of a built-in command is a label. Another name for any other is another function."""
    pairs = pair_up(
        old,
        new,
        lambda _, command: canonical(command),
        lambda _, command: (command["name"], type_key(command)),
        lambda _, command: type_key(command) and canonical(command | {"name": ""}),
        lambda index, command: type_key(command) and (index, type_key(command)),
    )
    for index, command in enumerate(new):
        if index in pairs:
            yield from _compare_command(old[pairs[index]], command, (*at, index))
            continue
        where = f", after {quote(new[index - 1]['name'])}" if index else ""
        where = where or (f", before {quote(new[1]['name'])}" if len(new) > 1 else "")
        yield Difference("added", (*at, index), f"Command {tell_command(command)} is added{where}.")
    for index, command in unpaired(old, pairs):
        yield Difference("removed", (*at, index), f"Command {tell_command(command)} is removed.")
    yield from reordering("commands", [quote(each["name"]) for each in new], pairs, at)


def _compare_command(old: JsonObject, new: JsonObject, at: Location) -> Iterator[Difference]:
    name = quote(new["name"])
    owner = f" of command {name}"
    for key in changed_keys(old, new):
        here = (*at, key)
        if key == "name":
            yield Difference("renamed", here, f"Command {quote(old['name'])} is renamed to {name}.")
        elif (whole := field_at((key,))) and whole.is_written:
            yield from _compare_assignments(old[key], new[key], here, name)
        elif key == type_key(new) and isinstance(old[key], dict) and isinstance(new[key], dict):
            yield from _compare_config(old[key], new[key], here, owner)
        else:
            yield from compare_data(
                old, new, key, at, "transactional setting" if key == "transactional" else key, owner
            )


def _compare_assignments(old: JsonObject, new: JsonObject, at: Location, name: str) -> Iterator[Difference]:
    for key in changed_keys(old, new):
        if key not in old:
            change = f"now also sets {key} to `{shorten(new[key])}`"
        elif key not in new:
            change = f"no longer sets {key} to `{shorten(old[key])}`"
        else:
            was, now = contrast(old[key], new[key])
            change = f"now sets {key} to `{now}`, not `{was}`"
        yield Difference("changed", (*at, key), f"Command {name} {change}.")


def _compare_config(old: JsonObject, new: JsonObject, at: Location, owner: str) -> Iterator[Difference]:
    for key in changed_keys(old, new):
        was, now, field = old.get(key, {}), new.get(key, {}), field_at((at[-1], key))
        if field is None or field.is_whole:
            yield from compare_data(old, new, key, at, key, owner)
        elif field.many == "map" and field.kind != "expression" and (was or now):
            for name in changed_keys(was, now):
                yield from compare_data(was, now, name, (*at, key), f"{field.entry.lower()} {name}", owner)
        else:
            yield from compare_data(old, new, key, at, field.noun, owner)


def compare_branches(old: list[JsonObject], new: list[JsonObject], at: Location) -> Iterator[Difference]:
    pairs = pair_up(
        old,
        new,
        lambda _, branch: canonical(branch),
        lambda _, branch: canonical(branch.get("guard")),
        lambda _, branch: _tell_target(branch),
    )
    for index, branch in enumerate(new):
        here, target = (*at, index), _tell_target(branch)
        if index not in pairs:
            where = f", before the one to {_tell_target(new[index + 1])}" if index + 1 < len(new) else ""
            yield Difference("added", here, f"A branch to {tell_branch(branch)} is added{where}.")
            continue
        was = old[pairs[index]]
        yield from compare_guards(was, branch, here, f" of the branch to {target}")
        if _tell_target(was) != target:
            change = f"now goes to {target}, not {_tell_target(was)}"
            yield Difference("changed", here, f"The branch {_tell_condition(branch)} {change}.")
        yield from compare_commands(was.get("commands", []), branch.get("commands", []), (*here, "commands"))
        for key in (
            key for key in changed_keys(was, branch) if key not in ("guard", "targetState", "commands")
        ):
            yield from compare_data(was, branch, key, here, f"{key} setting", f" of the branch to {target}")
    for index, branch in unpaired(old, pairs):
        yield Difference("removed", (*at, index), f"The branch to {tell_branch(branch)} is removed.")
    yield from reordering("branches", [*map(tell_branch, new)], pairs, at)
