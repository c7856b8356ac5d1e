"""The data that a text held, with where each value stood, and reading JSON into that."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from msgspec.structs import replace

from statedeck import limits
from statedeck.definition.json_positions import Position, scan_json
from statedeck.findings import Finding
from statedeck.text import Location, quote

Syntax = Literal["json", "yaml"]

TOO_LARGE = f"The definition is over the limit of {limits.in_megabytes(limits.DEFINITION_BYTES)}."
EMPTY_TEXT = "The definition is empty."
TOO_DEEP = f"Values are nested deeper than the limit of {limits.NESTING} levels."


@dataclass(frozen=True)
class Source:
    """What a text held. If it is not `readable` there is no data, and `errors` says why."""

    data: Any = None
    errors: list[Finding] = field(default_factory=list)
    readable: bool = True
    find_positions: Callable[[], Mapping[Location, Position]] = dict
    # The text, if it was YAML, since the data lacks its comments.
    yaml_text: str | None = None

    @classmethod
    def unreadable(cls, message: str, line: int | None = None, column: int | None = None) -> "Source":
        return cls(errors=[Finding((), message, line, column)], readable=False)

    @cached_property
    def positions(self) -> Mapping[Location, Position]:
        return self.find_positions()

    def locate(self, finding: Finding) -> Finding:
        """The finding with the position of its value or, if that is missing, of the nearest one around it."""
        for length in range(len(finding.location), -1, -1):
            if position := self.positions.get(finding.location[:length]):
                return replace(finding, line=position[0], column=position[1])
        return finding


def repeated_key(location: Location, position: Position) -> Finding:
    return Finding(location, f"{quote(location[-1])} is given twice. Remove or rename one.", *position)


def syntax_of(text: str) -> Syntax:
    return "json" if text.removeprefix("\ufeff").lstrip().startswith(("{", "[")) else "yaml"


def decoded(content: bytes) -> str | Source:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        return Source.unreadable("The text is not UTF-8. Save it as UTF-8 and try again.", line, column)


def read_json(content: str | bytes) -> Source:
    """Reads any JSON text, reporting a key that is given twice instead of keeping only the last."""
    text = decoded(content) if isinstance(content, bytes) else content.removeprefix("\ufeff")
    if isinstance(text, Source):
        return text
    has_repeats = False

    def to_object(members: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal has_repeats
        result = dict(members)
        has_repeats |= len(result) < len(members)
        return result

    try:
        data = json.loads(text, object_pairs_hook=to_object)
    except json.JSONDecodeError as error:
        return Source.unreadable(f"This is not valid JSON: {_explain(error)}.", error.lineno, error.colno)
    except RecursionError:
        return Source.unreadable(TOO_DEEP)
    except ValueError:
        return Source.unreadable("A number has too many digits.")
    repeats = [repeated_key(*repeat) for repeat in scan_json(text).repeats] if has_repeats else []
    return Source(data, repeats, find_positions=lambda: scan_json(text).positions)


def _explain(error: json.JSONDecodeError) -> str:
    """The parser's complaint, or the usual reason for it where the text shows one."""
    found = error.doc[error.pos : error.pos + 1]
    if not found:
        return "it ends too early; a closing bracket or quote may be missing"
    if found in "}]" and error.doc[: error.pos].rstrip().endswith(","):
        return f"remove the comma before {found}"
    if found in "'‘’“”":
        return f'text goes in straight double quotes ("), not {found}'
    if found in "/#":
        return "JSON has no comments"
    if found.isspace() and not found.isascii():
        return f"U+{ord(found):04X} looks like a space but is not one"
    return re.sub(r"( starting)? at$", "", error.msg[0].lower() + error.msg[1:])
