"""Changes YAML text to hold another document, keeping what the author wrote around the values.

Each comment is tied to the value that it stands above or beside, and follows that value into the new text.
ruamel.yaml's round-trip mode ties a comment to the value *before* it instead, so that deleting one state
would delete the comment on the next.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition import Source, read_text
from statedeck.definition.source import syntax_of
from statedeck.formats.matching import match_values
from statedeck.formats.writing import to_yaml, yaml_entries
from statedeck.text import Location

_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_COMMENT = re.compile(r"(?<!\S)#.*")


@dataclass
class _Layout:
    """What stands around one value. `below` ends its block. An empty string is a blank line."""

    above: list[str] = field(default_factory=list)
    beside: str = ""
    below: list[str] = field(default_factory=list)
    on_one_line: bool = False

    @property
    def comments(self) -> list[str]:
        return [line for line in (*self.above, self.beside.lstrip(), *self.below) if line]


_Layouts = dict[Location, _Layout]


def rewrite_yaml(text: str, document: JsonObject, source: Source | None = None) -> str:
    """`text` changed to hold `document`. A comment goes only when the value that it belongs to does.

    `source` is `text`, if that has been read already.
    """
    if "#" not in text or not (source := source or read_text(text, "yaml")).readable:
        return to_yaml(document)
    if not source.errors and json.dumps(source.data) == json.dumps(document):
        return text
    return "".join(_write(document, _layouts_for(document, text, source)))


def merge_yaml(base: str, mine: str, theirs: str, merged: JsonObject) -> str:
    """`merged` with the comments of two texts that grew from `base`. Where both changed one, mine wins.

    JSON cannot hold comments, so a text in JSON has changed none.
    """

    def layouts_in(text: str, otherwise: _Layouts) -> _Layouts:
        source = read_text(text)
        return (
            _layouts_for(merged, text, source) if source.readable and syntax_of(text) == "yaml" else otherwise
        )

    old = layouts_in(base, defaultdict(_Layout))
    my, their = layouts_in(mine, old), layouts_in(theirs, old)
    layouts: _Layouts = {}
    for at in {*my, *their}:
        choices = zip(*(astuple(each[at]) for each in (old, my, their)), strict=True)
        layouts[at] = _Layout(*(other if own == was else own for was, own, other in choices))
    return "".join(_write(merged, layouts))


def _layouts_for(document: JsonObject, text: str, source: Source) -> _Layouts:
    """The layouts of `text`, by the places that their values have in `document`."""
    old, places = _read_layouts(text.removeprefix("\ufeff"), source), match_values(source.data, document)
    layouts = defaultdict(_Layout, {now: old[was] for was, now in places.items() if was in old})
    for was, now in places.items():
        # The last event to leave a state takes `events` with it, and so what was said about that.
        if was[:-1] not in places and was[:-1] in old:
            layouts[now].above[:0] = old.pop(was[:-1]).comments
    return layouts


def _write(document: JsonObject, layouts: _Layouts) -> Iterator[str]:
    # Brackets on one line have no room for a comment on what is inside them.
    holders = {at[:depth] for at, layout in layouts.items() if layout.comments for depth in range(len(at))}
    on_one_line = {at for at, layout in layouts.items() if layout.on_one_line} - holders
    whole = layouts.pop((), _Layout())
    unfinished: list[tuple[int, Iterator[str]]] = []  # Each open block's depth, and the lines that end it.

    def finish_blocks(depth: int) -> Iterator[str]:
        while unfinished and unfinished[-1][0] >= depth:
            yield from unfinished.pop()[1]

    yield from _lines(whole.above, 0)
    for entry in yaml_entries(document, on_one_line):
        depth = len(entry.locations[0]) if entry.locations else 1
        around = [(at, layouts[at]) for at in entry.locations if at in layouts]
        yield from finish_blocks(depth)
        yield from _lines([line for _, layout in around for line in layout.above], depth - 1)
        yield from (entry.line, *(layout.beside for _, layout in around), "\n", entry.rest)
        # Indented under a text of several lines, a comment would become part of it.
        unfinished += [(len(at), _lines(each.below, len(at) - bool(entry.rest))) for at, each in around]
    yield from finish_blocks(0)
    yield from _lines(whole.below, 0)


def _lines(lines: list[str], depth: int) -> Iterator[str]:
    return (f"{'  ' * depth}{line}\n" if line else "\n" for line in lines)


def _read_layouts(text: str, source: Source) -> _Layouts:
    """The layout of each value that starts a line. The whole document's has the first and last comments."""
    comment_from, bracket_at = _scan(text)
    starting: dict[int, list[Location]] = defaultdict(list)
    for location, (line, column) in source.positions.items():
        # A merge key is not in the data, so its comments pass to the next value.
        if location and column - 1 <= bracket_at.get(line - 1, column) and "<<" not in location:
            starting[line - 1].append(location)

    layouts: _Layouts = defaultdict(_Layout)
    waiting: list[tuple[int, str]] = []  # Each with the indentation of its line.
    previous: Location = ()

    def take_waiting(indent: int) -> list[str]:
        """Those that are indented further than what follows them end the block before, and go to that."""
        ending = max((index + 1 for index, (column, _) in enumerate(waiting) if column > indent), default=0)
        if ending and previous:
            column = min(column for column, _ in waiting if column > indent)
            around = (previous[:depth] for depth in range(len(previous) - 1, 0, -1))
            block = next((at for at in around if source.positions.get(at, (0, 0))[1] <= column), previous)
            layouts[block].below += [line for _, line in waiting[:ending]]
            del waiting[:ending]
        taken, waiting[:] = [line for _, line in waiting], []
        return taken

    for number, content in enumerate(_LINE_BREAK.split(text.rstrip())):
        comment = _COMMENT.search(content, comment_from.get(number, 0))
        indent = len(content) - len(content.lstrip())
        if number in starting:
            outermost, innermost = layouts[starting[number][0]], layouts[starting[number][-1]]
            # What stands above the first key is about the whole file.
            (outermost if previous else layouts[()]).above = take_waiting(indent)
            outermost.beside = content[len(content[: comment.start()].rstrip()) :] if comment else ""
            innermost.on_one_line = number in bracket_at
            previous = starting[number][-1]
        elif comment:
            waiting.append((indent, comment[0]))
        elif not content.strip() and not comment_from.get(number):
            waiting.append((0, ""))
    layouts[()].below = take_waiting(0)
    return layouts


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
