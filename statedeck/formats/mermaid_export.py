"""Writes a definition as a Mermaid state diagram."""

import itertools
import re

from statedeck.definition import Definition, Finding
from statedeck.definition.moves import is_end, moves_of

_PLAIN_ID = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_RESERVED = re.compile(
    r"state|statediagram|note|class|classdef|style|direction|scale|hide|end|as|default|click|href"
    r"|acctitle|accdescr|root|root_start|root_end",
    re.IGNORECASE,
)
# Whatever Mermaid could read as syntax, Markdown or HTML, anywhere in a label.
_UNSAFE = re.compile(
    r"[^\w ,.'/?!+=@()\[\]-]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) |^ | $|(?<=\[)\[", re.IGNORECASE
)


def to_mermaid(definition: Definition, direction: str = "TB", show_commands: bool = False) -> str:
    ids = _ids(definition)
    lines = [] if direction == "TB" else [f"direction {direction}"]
    lines += [f'state "{_escape(name)}" as {ids[name]}' for name in definition.states if ids[name] != name]
    lines.append(f"[*] --> {ids[definition.initial_state]}")
    for move in moves_of(definition):
        label = _escape(move.label(show_commands))
        # A description would replace a state's name, so an event that stays put is drawn as a loop.
        stays = "" if move.target else " (internal)"
        lines.append(f"{ids[move.source]} --> {ids[move.target or move.source]} : {label}{stays}")
    for name, state in definition.states.items():
        if is_end(state):
            lines.append(f"{ids[name]} --> [*]")
    return "stateDiagram-v2\n" + "".join(f"    {line}\n" for line in lines)


def _ids(definition: Definition) -> dict[str, str]:
    """A state's own name where Mermaid accepts it as an id, and otherwise a number that no name uses."""
    spare = (f"s{number}" for number in itertools.count(1) if f"s{number}" not in definition.states)
    return {
        name: name if _PLAIN_ID.fullmatch(name) and not _RESERVED.fullmatch(name) else next(spare)
        for name in definition.states
    }


def _escape(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"#{ord(match[0])};", text)


def mermaid_losses(definition: Definition) -> list[Finding]:
    return []
