"""Writes a definition as a Mermaid state diagram."""

import itertools
import re
from collections.abc import Iterator

from statedeck.data import JsonObject
from statedeck.definition import Definition, Finding
from statedeck.definition.model import ON_ENTER
from statedeck.definition.moves import is_end, moves_of
from statedeck.formats.mermaid_labels import escape, write_label
from statedeck.formats.mermaid_syntax import SIGNATURE
from statedeck.text import Location, quote

_PLAIN_ID = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Mermaid also takes a line that ends in "direction" and one that starts with "TB" for a single statement.
_RESERVED = re.compile(
    r"state|statediagram|note|class|classdef|style|.*direction|scale|hide|end|as|default|click|href"
    r"|acctitle|accdescr|root|root_start|root_end",
    re.IGNORECASE,
)
_DRAWN_KEYS = {
    *("name", "initialState", "states", "events", ON_ENTER),
    *("guard", "branches", "targetState", "errorState", "timeout", "join"),
}


def to_mermaid(definition: Definition, direction: str = "TB", show_commands: bool = False) -> str:
    ids = _ids(definition)
    moves = moves_of(definition)
    ends = [name for name, state in definition.states.items() if is_end(state)]
    lines = [SIGNATURE + escape(definition.name)]
    lines += [] if direction == "TB" else [f"direction {direction}"]
    lines += [f'state "{escape(name)}" as {ids[name]}' for name in definition.states if ids[name] != name]
    lines.append(f"[*] --> {ids[definition.initial_state]}")
    for move in moves:
        lines.append(
            f"{ids[move.source]} --> {ids[move.target or move.source]} : {write_label(move, show_commands)}"
        )
    lines += [f"{ids[name]} --> [*]" for name in ends]
    return "stateDiagram-v2\n" + "".join(f"    {line}\n" for line in lines)


def mermaid_losses(definition: Definition, show_commands: bool = False) -> list[Finding]:
    """One finding for each kind of thing that the diagram leaves out, at the first place that has it."""
    places: dict[str, list[Location]] = {}
    for location in _undrawn(definition.to_dict(), (), show_commands):
        places.setdefault(str(location[-1]), []).append(location)
    losses = []
    for key, (first, *others) in places.items():
        elsewhere = f", here and in {len(others):,} more place{'s' * (len(others) > 1)}" if others else ""
        losses.append(Finding(first, f"The diagram leaves out {quote(key)}{elsewhere}."))
    if definition.events:
        losses.append(Finding(("events",), "Root events are drawn as events of each state that offers them."))
    return losses


def _undrawn(body: JsonObject, at: Location, show_commands: bool) -> Iterator[Location]:
    for key, value in body.items():
        here = (*at, key)
        if key in ("states", "events"):
            for name, member in value.items():
                yield from _undrawn(member, (*here, name), show_commands)
        elif key in (ON_ENTER, "guard"):
            yield from _undrawn(value, here, show_commands)
        elif key == "branches" or (key == "commands" and (show_commands or _goes_nowhere(body))):
            for index, item in enumerate(value):
                yield from _undrawn(item, (*here, index), show_commands)
        elif key not in _DRAWN_KEYS and value not in ({}, []):
            yield here


def _goes_nowhere(transition: JsonObject) -> bool:
    return not any(transition.get(key) for key in ("targetState", "errorState", "branches"))


def _ids(definition: Definition) -> dict[str, str]:
    """A state's own name where Mermaid accepts it as an id, and otherwise a number that no name uses."""
    spare = (f"s{number}" for number in itertools.count(1) if f"s{number}" not in definition.states)
    return {
        name: name if _PLAIN_ID.fullmatch(name) and not _RESERVED.fullmatch(name) else next(spare)
        for name in definition.states
    }
