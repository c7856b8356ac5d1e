"""What changed in the guard, commands and branches of an event or an onEnter."""

from collections.abc import Iterator

from statedeck.data import JsonObject
from statedeck.definition.model import BUILT_IN_COMMAND_KEYS, HTTP_BODY_KEYS, handler_from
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

_CALL_NOUNS = {
    "url": "URL",
    "json": "body",
    "form": "form body",
    "text": "text body",
    "timeoutSeconds": "time limit in seconds",
    "saveAs": "key for the answer",
    "workflow": "child workflow",
    "forEach": "list of items",
    "context": "child's context",
}


def tell_guard(guard: JsonObject) -> str:
    """The designer names a guard after its condition."""
    if guard.get("when") == guard["name"]:
        return f"`{guard['when']}`"
    return quote(guard["name"]) + (f" ({guard['when']})" if "when" in guard else "")


def tell_branch(branch: JsonObject) -> str:
    return f"{quote(branch['targetState'])} if {shorten(tell_guard(branch['guard']))}"


def tell_command(command: JsonObject) -> str:
    ref, traits = handler_from(command), []
    if "set" in command:
        traits.append("sets " + _tell_values(command["set"]))
    if ref.http is not None:
        call = command["http"]
        traits.append(f"{ref.http.method} {shorten(call['url'])}")
        traits += [f"headers {show(call['headers'])}"] if call.get("headers") else []
        traits += [f"{_CALL_NOUNS[key]} {show(call[key])}" for key in HTTP_BODY_KEYS if key in call]
        traits += [f"answer saved as {quote(call['saveAs'])}"] if "saveAs" in call else []
    if ref.start is not None:
        start = command["start"]
        traits.append(str(ref.start) + (f" of `{shorten(start['forEach'])}`" if "forEach" in start else ""))
        traits += ["sets its " + _tell_values(start["context"])] if start.get("context") else []
    traits += [f"metadata {show(command['metadata'])}"] if command.get("metadata") else []
    return quote(ref.name) + (f" ({', '.join(traits)})" if traits else "")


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
        lambda _, command: (command["name"], _kind(command)),
        lambda _, command: _kind(command) and canonical(command | {"name": ""}),
        lambda index, command: _kind(command) and (index, _kind(command)),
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


def _kind(command: JsonObject) -> str | None:
    return next((key for key in BUILT_IN_COMMAND_KEYS if key in command), None)


def _compare_command(old: JsonObject, new: JsonObject, at: Location) -> Iterator[Difference]:
    name = quote(new["name"])
    owner = f" of command {name}"
    for key in changed_keys(old, new):
        here = (*at, key)
        if key == "name":
            yield Difference("renamed", here, f"Command {quote(old['name'])} is renamed to {name}.")
        elif key == "set":
            yield from _compare_assignments(old[key], new[key], here, name)
        elif key in BUILT_IN_COMMAND_KEYS:
            yield from _compare_effect(old[key], new[key], here, owner)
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


def _compare_effect(old: JsonObject, new: JsonObject, at: Location, owner: str) -> Iterator[Difference]:
    """An `http` or a `start`."""
    for key in changed_keys(old, new):
        was, now = old.get(key, {}), new.get(key, {})
        if key == "headers" and (was or now):
            for header in changed_keys(was, now):
                yield from compare_data(was, now, header, (*at, key), f"header {header}", owner)
        else:
            yield from compare_data(old, new, key, at, _CALL_NOUNS.get(key, key), owner)


def compare_branches(old: list[JsonObject], new: list[JsonObject], at: Location) -> Iterator[Difference]:
    pairs = pair_up(
        old,
        new,
        lambda _, branch: canonical(branch),
        lambda _, branch: canonical(branch["guard"]),
        lambda _, branch: branch["targetState"],
    )
    for index, branch in enumerate(new):
        here, target = (*at, index), quote(branch["targetState"])
        if index not in pairs:
            where = (
                f", before the one to {quote(new[index + 1]['targetState'])}" if index + 1 < len(new) else ""
            )
            yield Difference("added", here, f"A branch to {tell_branch(branch)} is added{where}.")
            continue
        was = old[pairs[index]]
        yield from compare_guards(was, branch, here, f" of the branch to {target}")
        if was["targetState"] != branch["targetState"]:
            change = f"now goes to {target}, not {quote(was['targetState'])}"
            yield Difference(
                "changed", here, f"The branch if {shorten(tell_guard(branch['guard']))} {change}."
            )
    for index, branch in unpaired(old, pairs):
        yield Difference("removed", (*at, index), f"The branch to {tell_branch(branch)} is removed.")
    yield from reordering("branches", [*map(tell_branch, new)], pairs, at)
