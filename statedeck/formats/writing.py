"""Writes a document as JSON or YAML text that reads back exactly, key order included."""

import json
import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.text import Location

# YAML 1.1 readers, which are still common, take all of these for something other than text.
_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
# Starting with a letter rules out numbers, dates and every indicator.
_PLAIN = re.compile(r"[^\W\d](?!.*(?:: | #)).*(?<![: ])")
_FLOW_SYNTAX = re.compile(r"[][{},:?]")
# A parser looks only 1,024 characters ahead for the colon after a key, and some count bytes.
_LONGEST_SIMPLE_KEY = 250


class YamlEntry(NamedTuple):
    """A line of YAML and the values that start on it. `rest` holds the further lines of a long text."""

    locations: tuple[Location, ...]
    line: str
    rest: str = ""


def to_json(document: JsonObject) -> str:
    """Indented, unless that takes it over the limit of a definition, so that it could not be read again."""
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    if len(text.encode(errors="replace")) <= limits.DEFINITION_BYTES:
        return text
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def to_yaml(document: JsonObject) -> str:
    # The library's writer is many times slower, and JSON values need very little of it.
    return "".join(f"{entry.line}\n{entry.rest}" for entry in yaml_entries(document))


def yaml_entries(document: JsonObject, on_one_line: Container[Location] = ()) -> Iterator[YamlEntry]:
    """Block style, except for the collections at the locations in `on_one_line`."""

    def block(collection: Any, at: Location, indent: str) -> Iterator[YamlEntry]:
        is_object = isinstance(collection, dict)
        for key, value in collection.items() if is_object else enumerate(collection):
            here, inner = (*at, key), indent + "  "
            lead = f"{indent}{_key(str(key), indent)}:" if is_object else f"{indent}-"
            if isinstance(value, str) and _suits_a_literal_block(value):
                text = "".join(f"{inner}{line}\n" if line else "\n" for line in value.splitlines())
                yield YamlEntry((here,), f"{lead} |{'' if value.endswith(chr(10)) else '-'}", text)
            elif not (value and isinstance(value, dict | list)) or here in on_one_line:
                yield YamlEntry((here,), f"{lead} {_inline(value)}")
            elif is_object:
                yield YamlEntry((here,), lead)
                yield from block(value, here, inner)
            else:
                entries = block(value, here, inner)
                first = next(entries)
                yield YamlEntry((here, *first.locations), f"{lead} {first.line.lstrip(' ')}", first.rest)
                yield from entries

    if document and isinstance(document, dict | list):
        return block(document, (), "")
    return iter([YamlEntry((), _inline(document))])


def _key(key: str, indent: str) -> str:
    written = _text(key)
    return written if len(written) <= _LONGEST_SIMPLE_KEY else f"? {written}\n{indent}"


def _inline(value: Any, is_nested: bool = False) -> str:
    if isinstance(value, dict):
        keys = [_text(key, True) for key in value]
        keys = [key if len(key) <= _LONGEST_SIMPLE_KEY else f"? {key}" for key in keys]
        members = (f"{key}: {_inline(item, True)}" for key, item in zip(keys, value.values(), strict=True))
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_inline(item, True) for item in value) + "]"
    if isinstance(value, str):
        return _text(value, is_nested)
    written = json.dumps(value)
    # YAML 1.1 takes a number with an exponent and no point for text.
    return written.replace("e", ".0e") if isinstance(value, float) and "." not in written else written


def _text(text: str, is_nested: bool = False) -> str:
    is_plain = _PLAIN.fullmatch(text) and text.isprintable() and text.lower() not in _KEYWORDS
    if is_plain and not (is_nested and _FLOW_SYNTAX.search(text)):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(character if character.isprintable() else _escape(character) for character in quoted)


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _suits_a_literal_block(text: str) -> bool:
    """Several lines, with no white space that a reader or an editor would treat specially."""
    body = text.removesuffix("\n")
    is_tidy = body == body.strip() and " \n" not in body
    return "\n" in body and is_tidy and body.replace("\n", "").isprintable()
