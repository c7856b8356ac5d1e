"""Reads YAML 1.2 as JSON data.

It works from the parser's events rather than its loader, to stop at the size and depth limits before
aliases are expanded, and to keep keys and dates as the text that was written. So PyYAML's
rules of YAML 1.1 never apply. Its parser, unlike ruamel.yaml's fast one, reads a URL inside brackets.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from yaml import CBaseLoader, MarkedYAMLError, events, parse
from yaml.reader import ReaderError

from statedeck import limits
from statedeck.definition.json_positions import MOST_POSITIONS, Position
from statedeck.definition.source import EMPTY_TEXT, TOO_DEEP, TOO_LARGE, Source, repeated_key
from statedeck.findings import Finding
from statedeck.text import Location, quote

_STANDARD_TAG = "tag:yaml.org,2002:"
_JSON_TAGS = {_STANDARD_TAG + name for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_WORDS = {
    spelling: value
    for word, value in {"null": None, "~": None, "": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]+")
_PREFIXED_INTEGER = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
# By how the line looks, up to the character where the parser stopped.
_SLIPS = {
    r"\t": "indent with spaces, not tabs",
    r"\$\{$": 'inside brackets, put a value that holds "${" in quotes',
    r": +(\*\W?|@)$": 'put a value that starts with "*" or "@" in quotes',
}


def read_yaml(text: str) -> Source:
    builder = _Builder(parse(text, CBaseLoader))
    try:
        data = builder.document()
    except _Refusal as refusal:
        return Source.unreadable(refusal.message, *refusal.position)
    except MarkedYAMLError as error:
        line, column = _position(error.problem_mark)
        if error.problem == "exceeded maximum nesting depth":  # The parser looks ahead of the builder.
            return Source.unreadable(TOO_DEEP, line, column)
        so_far = "".join(text.split("\n")[line - 1 : line])[:column]
        problem = next((advice for slip, advice in _SLIPS.items() if re.search(slip, so_far)), error.problem)
        return Source.unreadable(f"This is not valid YAML: {problem}.", line, column)
    except ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        return Source.unreadable(f"This is not valid YAML: {error.reason}.", line, 1)
    if data is None:
        return Source.unreadable(EMPTY_TEXT)
    return Source(data, builder.repeats, find_positions=lambda: builder.positions, yaml_text=text)


def _position(mark: Any) -> Position:
    return mark.line + 1, mark.column + 1


class _Refusal(Exception):
    def __init__(self, message: str, event: Any) -> None:
        self.message = message
        self.position = _position(event.start_mark)


class _Anchored(NamedTuple):
    value: Any
    size: int


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self.positions: dict[Location, Position] = {}
        self.repeats: list[Finding] = []
        self._stream = stream
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0

    def document(self) -> Any:
        documents = []
        for event in self._stream:
            if isinstance(event, events.DocumentStartEvent):
                data = self._value(next(self._stream), ())
                if data is not None:
                    documents.append(data)
                if len(documents) > 1:
                    raise _Refusal("A second document starts here. Give each workflow its own file.", event)
        return documents[0] if documents else None

    def _value(self, event: Any, location: Location) -> Any:
        if len(self.positions) < MOST_POSITIONS:
            self.positions.setdefault(location, _position(event.start_mark))
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise _Refusal(f"The alias {quote(event.anchor)} has no finished anchor before it.", event)
            self._grow(self._anchors[event.anchor].size, event)
            return self._anchors[event.anchor].value
        if event.tag is not None and event.tag not in _JSON_TAGS:
            raise _Refusal(f"The tag {quote(event.tag)} has no meaning in a definition.", event)

        size_before = self._size
        value: Any
        if isinstance(event, events.ScalarEvent):
            self._grow(len(event.value) + 1, event)
            value = _scalar(event)
        elif len(location) >= limits.NESTING:
            raise _Refusal(TOO_DEEP, event)
        else:
            self._grow(2, event)
            is_list = isinstance(event, events.SequenceStartEvent)
            value = self._list(location) if is_list else self._object(location)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, self._size - size_before)
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _list(self, location: Location) -> list[Any]:
        return [self._value(event, (*location, index)) for index, event in enumerate(self._members())]

    def _object(self, location: Location) -> dict[str, Any]:
        result: dict[str, Any] = {}
        written: set[str] = set()
        for event in self._members():
            if not isinstance(event, events.ScalarEvent):
                raise _Refusal("A key must be plain text.", event)
            key, position = event.value, _position(event.start_mark)
            self._grow(len(key) + 1, event)
            if event.anchor:
                self._anchors[event.anchor] = _Anchored(key, len(key) + 1)
            self.positions[(*location, key)] = position
            value = self._value(next(self._stream), (*location, key))
            if key == "<<" and not event.style:
                _merge(result, value, event)
                continue
            if key in written and len(self.repeats) < limits.ERRORS:
                self.repeats.append(repeated_key((*location, key), position))
            written.add(key)
            result[key] = value
        return result

    def _grow(self, size: int, event: Any) -> None:
        self._size += size
        if self._size > limits.DEFINITION_BYTES:
            raise _Refusal(f"{TOO_LARGE} Aliases count at their expanded size.", event)


def _merge(result: dict[str, Any], defaults: Any, event: Any) -> None:
    for mapping in defaults if isinstance(defaults, list) else [defaults]:
        if not isinstance(mapping, dict):
            raise _Refusal('"<<" merges objects, and this is not one.', event)
        for key, value in mapping.items():
            result.setdefault(key, value)


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.tag == _STANDARD_TAG + "str" or (event.style and event.tag is None):
        return text
    if text in _WORDS:
        return _WORDS[text]
    try:
        if _INTEGER.fullmatch(text):
            return int(text)
        if _PREFIXED_INTEGER.fullmatch(text):
            return int(text, 0)
    except ValueError:
        raise _Refusal("This number has too many digits.", event) from None
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return float(text) if _FLOAT.fullmatch(text) else text
