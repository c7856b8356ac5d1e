"""Reads the text on a Mermaid arrow: `event after 2d [guard] / command, command`.

A name that holds any of this syntax is written with entity codes, so a label is split before it is decoded.
"""

import html
import re
import sys
from typing import NamedTuple

from statedeck.definition.model import JOIN_WORDS
from statedeck.formats.chart import Trigger
from statedeck.formats.durations import parse_seconds

AUTOMATIC = "on enter"
OTHERWISE = "else"
FAILS = " fails"
INTERNAL = " (internal)"
LOCAL = " (local)"
_TRIGGERS: dict[str, Trigger] = {AUTOMATIC: "onEnter", "on done": "onDone", "always": "always"}
_ACTIONS = re.compile(r"(entry|exit) ?/(.*)")

_ENTITY = re.compile(r"&?#([0-9]{1,7});|[#&](\w{1,32});")
_LINE_BREAK = re.compile(r"<br ?/?>|\\n", re.IGNORECASE)
_SLASH = re.compile(r"(?:^|(?<=[ \]]))/(?: |(?<=\]/)|(?<=^/))")
_AFTER = re.compile(r"(?:^| )after[ (]", re.IGNORECASE)
# A comma between a call's arguments does not end the command.
_COMMAND = re.compile(r"(?:\([^()]*+\)|[^,])++")


class Label(NamedTuple):
    """A label in its parts. An empty `event` stands for none."""

    event: str
    delay: float | str | None
    join: str | None
    guards: list[str]
    is_otherwise: bool
    commands: list[str]
    is_internal: bool
    is_local: bool
    trigger: Trigger
    # The trigger and event whose error route this would be, if that state has such an event.
    failure_of: tuple[Trigger, str] | None


def decode(text: str, line_break: str = " ") -> str:
    def character(entity: re.Match[str]) -> str:
        if entity[1] is None:
            known = html.unescape(f"&{entity[2]};")
            return entity[0] if known.endswith(";") and known != ";" else known
        code = int(entity[1])
        return chr(code) if code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else entity[0]

    lines = (line.strip() for line in _LINE_BREAK.split(text))
    return _ENTITY.sub(character, line_break.join(lines))


def read_label(text: str, is_loop: bool, is_ours: bool) -> Label:
    """`is_ours` allows `at <expression>` and a join, which in anyone else's diagram are part of a name."""
    text = " ".join(line.strip() for line in _LINE_BREAK.split(text)).strip()
    failing = text.removesuffix(FAILS) if text.endswith(FAILS) else None
    is_internal = is_loop and text.endswith(INTERNAL)
    text = text.removesuffix(INTERNAL) if is_internal else text
    is_local = is_ours and text.endswith(LOCAL)
    text, commands = _split_commands(text.removesuffix(LOCAL) if is_local else text, is_ours)
    text, guards = _split_guards(text)
    is_otherwise = bool(guards) and guards[-1].lower() == OTHERWISE
    text, join = _split_join(text) if is_ours else (text, None)
    text, delay = _split_delay(text, is_ours)
    trigger, event = _trigger_and_event(text, is_ours)
    return Label(
        event=event,
        delay=delay,
        join=join,
        guards=[decode(guard) for guard in (guards[:-1] if is_otherwise else guards)],
        is_otherwise=is_otherwise,
        commands=[decode(command) for command in commands],
        is_internal=is_internal,
        is_local=is_local,
        trigger=trigger,
        failure_of=None if failing is None else _trigger_and_event(failing, is_ours),
    )


def read_actions(text: str, is_ours: bool) -> tuple[str, list[str]] | None:
    """A state's line `entry / a, b` as "entry" or "exit", and the commands. None for any other text."""
    found = _ACTIONS.fullmatch(text)
    commands = _split_commands(f"/ {found[2]}", is_ours)[1] if found else []
    return (found[1], [decode(command) for command in commands]) if found and commands else None


def _trigger_and_event(text: str, is_ours: bool) -> tuple[Trigger, str]:
    if text == AUTOMATIC or (is_ours and text in _TRIGGERS):
        return _TRIGGERS[text], ""
    return "event", decode(text)


def _split_commands(text: str, is_ours: bool) -> tuple[str, list[str]]:
    first_bracket, last_bracket = text.find("["), text.rfind("]")
    slashes = (s for s in _SLASH.finditer(text) if not first_bracket < s.start() < last_bracket)
    if slash := next(slashes, None):
        listed = text[slash.end() :]
        commands = listed.split(",") if is_ours else _COMMAND.findall(listed)
        return text[: slash.start()].strip(), [command.strip() for command in commands if command.strip()]
    return text, []


def _split_guards(text: str) -> tuple[str, list[str]]:
    """Up to two: the event's own guard, and a branch's."""
    guards: list[str] = []
    depth, end = 0, len(text)
    for index in range(len(text) - 1, -1, -1):
        if depth == 0 and (len(guards) == 2 or text[index] not in "] "):
            break
        depth += (text[index] == "]") - (text[index] == "[")
        if depth == 0 and text[index] == "[":
            if not (guard := text[index:end].strip()[1:-1].strip()):
                break
            guards, end = [guard, *guards], index
    return text[:end].strip(), guards


def _split_join(text: str) -> tuple[str, str | None]:
    for join, words in JOIN_WORDS.items():
        if text.endswith(f" {words}"):
            return text.removesuffix(f" {words}"), join
    return text, None


def _split_delay(text: str, is_ours: bool) -> tuple[str, float | str | None]:
    after = next(reversed(list(_AFTER.finditer(text))), None)
    if after and (seconds := parse_seconds(text[after.end() :].strip("() "))):
        return text[: after.start()] or text, seconds
    event, at, expression = text.partition(" at ")
    return (event, decode(expression)) if at and is_ours else (text, None)
