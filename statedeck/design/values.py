"""Between what is typed into a field and the JSON value that it stands for."""

import json
import re
from typing import Any, Literal

from statedeck.data import snapshot
from statedeck.errors import InvalidArgumentError
from statedeck.json_text import parse_value
from statedeck.text import quote

# "any" is JSON where the text reads as JSON, and otherwise the text itself. "choices" is a list of those,
# and "lines" a list of texts. "body" is JSON in which a `${...}` needs no quotes around it. Only "verbatim"
# keeps the white space at its ends.
Kind = Literal["text", "verbatim", "number", "json", "body", "any", "choices", "lines"]
_ITEM_KINDS: dict[Kind, Kind] = {"choices": "any", "lines": "text"}
_TEXT_OR_PLACEHOLDER = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|(\$\{(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^{}"'\\])*+\})"""
)


def read_typed(text: str, kind: Kind) -> Any:
    if kind == "verbatim":
        return text
    text = text.strip()
    if kind == "text":
        return text
    if kind == "body":
        quoted = _TEXT_OR_PLACEHOLDER.sub(lambda found: json.dumps(found[1]) if found[1] else found[0], text)
        return parse_value(quoted, "The body")
    if kind in _ITEM_KINDS:
        return [read_typed(line, _ITEM_KINDS[kind]) for line in text.splitlines() if line.strip()]
    if kind == "number":
        return read_number(text)
    # A slip in something that opens like JSON must not be kept as text without a word.
    if kind == "json" or text.startswith(("{", "[", '"')):
        return parse_value(text, "The value")
    try:
        return parse_value(text, "The value") if text else ""
    except InvalidArgumentError:
        return text


def read_number(text: str) -> int | float:
    """Accepts what a number field sends, such as ".5" and "007", and keeps every digit of a whole number."""
    for kind in (int, float):
        try:
            number: int | float = snapshot(kind(text))[1]
        except (ValueError, InvalidArgumentError):
            continue
        return number
    raise InvalidArgumentError(f"{quote(text)} is not a number. Write one such as 48 or 1.5.")


def as_typed(value: Any, kind: Kind) -> str:
    """The text that `read_typed` turns into `value`."""
    if kind in _ITEM_KINDS and isinstance(value, list):
        return "\n".join(as_typed(item, _ITEM_KINDS[kind]) for item in value)
    if isinstance(value, str) and (
        kind in ("text", "verbatim") or (kind == "any" and _reads_as_itself(value))
    ):
        return value
    return json.dumps(value, ensure_ascii=False, indent=2 if kind in ("json", "body") else None)


def _reads_as_itself(text: str) -> bool:
    return text.isprintable() and not text.startswith(("{", "[", '"')) and read_typed(text, "any") == text
