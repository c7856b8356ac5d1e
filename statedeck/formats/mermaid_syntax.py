"""Parses a Mermaid state diagram into its states and arrows, without deciding what they mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, NoReturn

from statedeck.definition.json_positions import Position
from statedeck.formats.chart import Chart, check_size, refuse
from statedeck.text import quote, shorten

SIGNATURE = "%% Statedeck workflow: "
"""Starts the comment by which we know our own export, whose quoted labels are the states' real names."""
MARKER = "[*]"
HISTORY = "%% Statedeck history: "
"""Starts the comment that gives a history state's id, depth and name, for which Mermaid has no syntax."""

_HEADER = re.compile(r"stateDiagram(?:-v2)?(?=[\s;]|$);?", re.IGNORECASE)
_FENCE = re.compile(r"(?:(`{3,}|~{3,}|:{3})[ {.]*(\w*).*)")
_OTHER_DIAGRAM = re.compile(
    r"(?:flowchart|graph)(?: +[A-Z]{2};?)?|(?:sequence|class|er)Diagram|gantt|journey"
)
# Mermaid itself allows no hyphen in an id, but people write them and the meaning is plain.
_ID = r"((?:[^\s:{};\"-]|-(?!-|>))++)(?::::[\w-]*\w(?:,[\w-]*\w)*)?"
_ARROW = re.compile(rf"{_ID}\s*+-->\s*+{_ID}")
_LONE_ID = re.compile(_ID)
_STATE = re.compile(rf'state\s++(?:"([^"]*)"\s*+as\s++)?{_ID}(?:\s++as\s++"([^"]*)")?', re.IGNORECASE)
_KIND = re.compile(r"\s*(?:<<(\w+)>>|\[\[(\w+)\]\])")
_NOTE = re.compile(rf"note\s++(?:left|right)\s++of\s++{_ID}\s*+(?::(.*))?", re.IGNORECASE)
_ACCESSIBLE = re.compile(r"acc(Title|Descr)\s*+([:{])(.*)", re.IGNORECASE)
_HISTORY = re.compile(rf"{HISTORY}(\S+) (shallow|deep) (.+)")
_LOOKS = re.compile(
    r"(?:direction\s+(?:TB|TD|BT|LR|RL)|hide empty description|scale\s+\d.*"
    r"|(?:classDef|class|style|click)\s++(?!-->|:).*);?",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Box:
    id: str
    at: Position
    title: str | None = None
    texts: list[str] = field(default_factory=list)
    # "choice", "fork" or "join".
    kind: str = ""
    history: Literal["shallow", "deep"] | None = None
    is_composite: bool = False
    # How many "--" its block has had so far.
    dividers: int = 0
    parent: "Box | None" = None
    # How many "--" stand before it in its parent's block.
    section: int = 0
    # Ids are global, so several blocks may mention one. It belongs to the block with the strongest claim.
    claim: int = 0


class Arrow(NamedTuple):
    """A `source` or `target` of None is the start or end marker of `scope`."""

    source: Box | None
    target: Box | None
    label: str
    scope: Box | None
    section: int
    at: Position


_AS_TARGET, _AS_FIRST_STATE, _AS_MEMBER, _AS_START, _AS_BLOCK = range(1, 6)


def is_mermaid(text: str) -> bool:
    return any(_HEADER.match(line.strip()) for line in text.splitlines())


def other_diagram(text: str) -> str | None:
    """The kind of Mermaid diagram that this is, if it is a common one that has no states."""
    lines = (line.strip() for line in text.splitlines())
    return next((line.split()[0] for line in lines if _OTHER_DIAGRAM.fullmatch(line)), None)


class Diagram:
    def __init__(self, text: str, chart: Chart) -> None:
        self.boxes: dict[str, Box] = {}
        self.arrows: list[Arrow] = []
        self.title = ""
        self.descriptions: list[str] = []
        self.is_ours = False
        self._chart = chart
        self._open: list[Box] = []
        self._latest: Box | None = None
        self._noted: set[str] = set()
        self._lines = self._body(re.split(r"\r\n?|\n", text))
        histories = []
        for line, at in self._lines:
            if found := _HISTORY.fullmatch(line):
                histories.append((found, at))
            else:
                self._line(line, at)
        for found, at in histories:
            box = self._box(found[1], at, 0)
            box.history, box.title = "deep" if found[2] == "deep" else "shallow", found[3]
        if self._open:
            refuse(f'The block of {quote(self._open[-1].id)} has no closing "}}".', self._open[-1].at)

    def _body(self, raw_lines: list[str]) -> Iterator[tuple[str, Position]]:
        """The lines of the first state diagram, which may stand in a Markdown page."""
        lines = [(raw.strip(), (n, len(raw) - len(raw.lstrip()) + 1)) for n, raw in enumerate(raw_lines, 1)]
        header = next((index for index, (line, _) in enumerate(lines) if _HEADER.match(line)), None)
        if header is None:
            refuse('A Mermaid state diagram starts with "stateDiagram-v2", and this has no such line.')
        fences = [index for index, (line, _) in enumerate(lines) if _FENCE.fullmatch(line)]
        start = max((index + 1 for index in fences if index < header), default=0)
        end = min((index for index in fences if index > header), default=len(lines))
        self._preamble(lines[start:header])
        for line, at in lines[end:]:
            if _HEADER.match(line):
                self._chart.note(at, "Only the first state diagram was imported, not this one.")
        yield _HEADER.sub("", lines[header][0], count=1).strip(), lines[header][1]
        yield from lines[header + 1 : end]

    def _preamble(self, lines: list[tuple[str, Position]]) -> None:
        in_front_matter = False
        for line, at in lines:
            in_front_matter ^= line == "---"
            if in_front_matter and line.startswith("title:"):
                self.title = line.removeprefix("title:").strip().strip("\"'")
            elif line and line != "---":
                self._note_once(at, "Settings and text before the diagram were left out.")

    def _line(self, line: str, at: Position) -> None:
        if line.startswith(SIGNATURE):
            self.title, self.is_ours = line.removeprefix(SIGNATURE), True
            return
        if line.startswith("%%{") and "}%%" not in line:
            self._until("}%%", at)
        if "%%" in line or line.startswith("#"):
            self._note_once(at, "Comments were left out.")
            line = "" if line.startswith("#") else _without_comment(line)
        if _HEADER.match(line):
            refuse("A second diagram starts here. Give each workflow its own file.", at)
        position = 0
        while position < len(line):  # One line can hold several statements.
            is_gap = line[position].isspace() or line[position] == ";"
            position = position + 1 if is_gap else self._statement(line, position, at)

    def _statement(self, line: str, start: int, at: Position) -> int:
        """Reads the statement at `start`, and returns where it ends."""
        scope = self._open[-1] if self._open else None
        if line[start] in "{}":
            self._brace(line[start], at)
            return start + 1
        if line.startswith("--", start) and scope and not line[start:].strip("- "):
            scope.dividers += 1
        elif _LOOKS.fullmatch(line, start):
            self._note_once(at, "Direction, styles and links were left out.")
        elif found := _ACCESSIBLE.match(line, start):
            self._accessible(found, at)
        elif found := _NOTE.fullmatch(line, start):
            text = found[2] if found[2] is not None else self._until("end note", at)
            self._box(found[1], at, 0).texts.append(text.strip())
        elif line[start : start + 6].lower() == 'note "':
            self._chart.note(at, "This note belongs to no state, so it was left out.")
        elif found := _STATE.match(line, start):
            return self._state(line, found, at)
        elif found := _ARROW.match(line, start):
            label, end = _label(line, found.end(), at)
            self._arrow(found[1], found[2], label, at)
            return end
        elif found := _LONE_ID.match(line, start):
            text, end = _label(line, found.end(), at)
            if found[1] != MARKER:
                self._latest = self._box(found[1], at, _AS_MEMBER)
                self._latest.texts += [text] if text else []
            return end
        else:
            _refuse_line(line, at)
        return len(line)

    def _brace(self, brace: str, at: Position) -> None:
        box = self._latest
        if brace == "}" and self._open:
            self._open.pop()
        elif brace == "{" and box:
            check_size(0, len(self._open) + 1, at)
            if not box.is_composite:
                self._claim(box, _AS_BLOCK)
            box.is_composite = True
            self._open.append(box)
        else:
            refuse(f'This "{brace}" belongs to no state.', at)
        self._latest = None

    def _state(self, line: str, found: re.Match[str], at: Position) -> int:
        name, end = found[2], found.end()
        if "<<" in name or "[[" in name:  # The kind may follow the id without a space.
            name = re.split(r"<<|\[\[", name)[0]
            end = found.start(2) + len(name)
        box = self._latest = self._box(name, at, _AS_MEMBER)
        box.title = found[1] or found[3] or box.title
        if kind := _KIND.match(line, end):
            word, end = (kind[1] or kind[2]).lower(), kind.end()
            if word in ("choice", "fork", "join"):
                box.kind = word
            else:
                self._chart.change(at, f"The unknown kind {quote(word)} was left out.")
        text, end = _label(line, end, at)
        box.texts += [text] if text else []
        return end

    def _arrow(self, source_id: str, target_id: str, label: str, at: Position) -> None:
        scope = self._open[-1] if self._open else None
        source = None if source_id == MARKER else self._box(source_id, at, _AS_MEMBER)
        target = (
            None if target_id == MARKER else self._box(target_id, at, _AS_TARGET if source else _AS_START)
        )
        if target and not source and not scope:
            self._claim(target, _AS_FIRST_STATE)
        self.arrows.append(Arrow(source, target, label, scope, scope.dividers if scope else 0, at))
        self._latest = None

    def _box(self, name: str, at: Position, claim: int) -> Box:
        if name not in self.boxes:
            check_size(len(self.boxes) + 1, 0, at)
            self.boxes[name] = Box(name, at)
        box = self.boxes[name]
        if self._open:
            if claim >= _AS_MEMBER and not box.is_composite and box.parent not in (None, self._open[-1]):
                message = f"Mermaid ids are global, so {quote(name)} is one state though two blocks use it."
                self._chart.change(at, message)
            self._claim(box, claim)
        return box

    def _claim(self, box: Box, claim: int) -> None:
        if claim > box.claim:
            box.parent, box.claim = self._open[-1] if self._open else None, claim
            box.section = box.parent.dividers if box.parent else 0

    def _accessible(self, found: re.Match[str], at: Position) -> None:
        text = found[3]
        if found[2] == "{":
            text = text.partition("}")[0] if "}" in text else text + "\n" + self._until("}", at)
        if found[1].lower() == "title" and not self.title:
            self.title = text.strip()
        else:
            self.descriptions.append(text.strip())

    def _until(self, ending: str, at: Position) -> str:
        lines = []
        for line, _ in self._lines:
            lines.append(line)
            if line.lower().endswith(ending):
                break
        else:
            refuse(f"This is never closed with {quote(ending)}.", at)
        return "\n".join(lines)[: -len(ending)]

    def _note_once(self, at: Position, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            self._chart.note(at, message)


def _without_comment(line: str) -> str:
    """A comment starts at %%, but not inside quotes."""
    found = re.match(r'(?:[^"%]|%(?!%)|"[^"]*"|")*+', line)
    return found[0].rstrip() if found else line


_AFTER_A_STATEMENT = re.compile(r"\s*+(?::(.*)|(?=[;{}]|$)|(?=#\s).*)")
_ENDS_IN_ENTITY = re.compile(r"[#&]\w{1,32};$")


def _label(line: str, start: int, at: Position) -> tuple[str, int]:
    """The text after a colon, if there is any, and where the statement ends."""
    found = _AFTER_A_STATEMENT.match(line, start)
    if found is None:
        _refuse_line(line, at)
    text = (found[1] or "").strip()
    if "-->" in text and ";" in text:
        refuse("Put each arrow on a line of its own.", at)
    return text if _ENDS_IN_ENTITY.search(text[-40:]) else text.removesuffix(";").rstrip(), found.end()


def _refuse_line(line: str, at: Position) -> NoReturn:
    refuse(
        f"{quote(shorten(line, 80))} is not a statement of a state diagram. "
        "An arrow is written A --> B : event, and ids have no spaces.",
        at,
    )
