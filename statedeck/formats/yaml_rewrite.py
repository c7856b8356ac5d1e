"""Changes YAML text to hold another document, keeping what the author wrote around the values.

Each comment is tied to the value that it stands above or beside, and follows that value into the new text.
ruamel.yaml's round-trip mode ties a comment to the value *before* it instead, so that deleting one state
would delete the comment on the next.
"""

import json
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition import Source, read_text
from statedeck.formats.writing import to_yaml, yaml_entries
from statedeck.text import Location

_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_COMMENT = re.compile(r"(?<!\S)#.*")


@dataclass
class _Layout:
    """What stands around one value. An empty string in `above` is a blank line."""

    above: list[str] = field(default_factory=list)
    beside: str = ""
    on_one_line: bool = False


def rewrite_yaml(text: str, document: JsonObject, source: Source | None = None) -> str:
    """`text` changed to hold `document`. A comment goes only when the value that it belongs to does.

    `source` is `text`, if that has been read already.
    """
    if "#" not in text or not (source := source or read_text(text, "yaml")).readable:
        return to_yaml(document)
    if not source.errors and json.dumps(source.data) == json.dumps(document):
        return text
    old_layouts, ending = _read_layouts(text.removeprefix("\ufeff"), source)
    layouts = {new: old_layouts[old] for old, new in _follow(source.data, document) if old in old_layouts}
    heading = layouts.pop((), _Layout()).above
    written = [f"{line}\n" for line in heading]
    for entry in yaml_entries(document, {at for at, layout in layouts.items() if layout.on_one_line}):
        around = [layouts[at] for at in entry.locations if at in layouts]
        indent = entry.line[: len(entry.line) - len(entry.line.lstrip(" "))]
        written += [f"{indent}{line}\n" if line else "\n" for layout in around for line in layout.above]
        written += [entry.line, *(layout.beside for layout in around), "\n", entry.rest]
    return "".join(written) + "".join(f"{line}\n" for line in ending)


def _read_layouts(text: str, source: Source) -> tuple[dict[Location, _Layout], list[str]]:
    """The layout of each value that starts a line, and the comments after the last."""
    comment_from, bracket_at = _scan(text)
    starting: dict[int, list[Location]] = defaultdict(list)
    for location, (line, column) in source.positions.items():
        if location and column - 1 <= bracket_at.get(line - 1, column):
            starting[line - 1].append(location)

    layouts: dict[Location, _Layout] = defaultdict(_Layout)
    waiting: list[str] = []
    for number, content in enumerate(_LINE_BREAK.split(text.rstrip())):
        comment = _COMMENT.search(content, comment_from.get(number, 0))
        if number in starting:
            if not layouts:  # What stands above the first key is about the whole file.
                layouts[()].above, waiting = waiting, []
            outermost, innermost = layouts[starting[number][0]], layouts[starting[number][-1]]
            outermost.above, waiting = waiting, []
            outermost.beside = content[len(content[: comment.start()].rstrip()) :] if comment else ""
            innermost.on_one_line = number in bracket_at
        elif comment:
            waiting.append(comment[0])
        elif not content.strip() and not comment_from.get(number):
            waiting.append("")
    return layouts, waiting


def _scan(text: str) -> tuple[dict[int, int], dict[int, int]]:
    """By line: the column where a comment could begin, and that of a bracket closed on the same line."""
    from yaml import CBaseLoader, events, parse  # Importing PyYAML would slow every start.

    comment_from: dict[int, int] = {}
    bracket_at: dict[int, int] = {}
    opened: list[Any] = []
    for event in parse(text, CBaseLoader):
        start: Any = event.start_mark  # Typed as optional, but the parser always gives both.
        end: Any = event.end_mark
        if isinstance(event, events.ScalarEvent) and end.index > start.index:
            first_full_line = start.line + (event.style in ("|", ">"))
            comment_from.update(dict.fromkeys(range(first_full_line, end.line), sys.maxsize))
            comment_from[end.line] = end.column
        elif isinstance(event, events.CollectionStartEvent):
            opened.append(event)
        elif isinstance(event, events.CollectionEndEvent):
            opening = opened.pop()
            is_empty = end.index - opening.start_mark.index <= len("{ }")
            if opening.flow_style and opening.start_mark.line == end.line and not is_empty:
                bracket_at[end.line] = min(opening.start_mark.column, bracket_at.get(end.line, sys.maxsize))
    return comment_from, bracket_at


def _follow(
    old: Any, new: Any, was: Location = (), now: Location = ()
) -> Iterator[tuple[Location, Location]]:
    """Where each value of `old` that survives is in `new`."""
    yield was, now
    if isinstance(old, dict | list) and type(old) is type(new):
        for before, after in _pair(_identities(old), _identities(new)):
            yield from _follow(old[before], new[after], (*was, before), (*now, after))


def _identities(collection: JsonObject | list[Any]) -> dict[Any, str]:
    """An object's member is known by its key, and a list's item by its content."""
    if isinstance(collection, dict):
        return {key: key for key in collection}
    return {index: repr(item) for index, item in enumerate(collection)}


def _pair(old: dict[Any, str], new: dict[Any, str]) -> list[tuple[Any, Any]]:
    """Pairs equal members. One that took another's place is that one, renamed or edited."""
    unclaimed: dict[str, deque[Any]] = defaultdict(deque)
    for key, identity in new.items():
        unclaimed[identity].append(key)
    pairs = {key: unclaimed[identity].popleft() for key, identity in old.items() if unclaimed[identity]}
    claimed = set(pairs.values())
    arrivals: dict[Any, deque[Any]] = defaultdict(deque)  # By the surviving member that they come after.
    previous = None
    for key in new:
        if key in claimed:
            previous = key
        else:
            arrivals[previous].append(key)
    previous = None
    for key in old:
        if key in pairs:
            previous = pairs[key]
        elif arrivals[previous]:
            pairs[key] = arrivals[previous].popleft()
    return list(pairs.items())
