"""Gives each part of a picture its look in Graphviz's terms, but no place yet.

Nodes are numbered, and names appear only as escaped label text, so no name can collide with another or
be read as syntax.
"""

import html
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from statedeck.definition.moves import Kind
from statedeck.diagram.lines import Line
from statedeck.diagram.picture import Arrow, Box, Picture, View

# The colours of exported files. A page replaces each with a class of the same name, for its theme.
PALETTE = {
    "ink": "#1b1e28",
    "muted": "#596073",
    "line": "#7c8397",
    "rule": "#d3d7e2",
    "surface": "#ffffff",
    "panel": "#f5f6fa",
    "sunken": "#eef0f5",
    "accent": "#4b4fd6",
    "danger": "#c22b36",
    "outside": "#0b6e78",
}
FONT = "Inter"
# Beside a parent's name, for the button that collapses it on a page.
TOGGLE_ROOM = 20

# Pairs, so that a sketch can be the key of a cache.
Attributes = tuple[tuple[str, str], ...]


class Node(NamedTuple):
    """The label of one that `is_open`, with others drawn inside it, is its header."""

    id: str
    parent: str | None
    attributes: Attributes
    is_open: bool = False
    is_region: bool = False


class Link(NamedTuple):
    id: str
    source: str
    target: str
    attributes: Attributes


class Sketch(NamedTuple):
    view: View
    nodes: tuple[Node, ...]
    links: tuple[Link, ...]

    @property
    def is_nested(self) -> bool:
        return any(node.is_open for node in self.nodes)


class _Look(NamedTuple):
    line: str
    text: str
    attributes: dict[str, str]


_LOOKS: dict[Kind, _Look] = {
    "event": _Look("line", "ink", {"style": "solid"}),
    "timeout": _Look("accent", "accent", {"style": "dotted", "penwidth": "1.6"}),
    # The crow's foot stands for the many children that it gathers.
    "join": _Look("outside", "outside", {"penwidth": "1.6", "dir": "both", "arrowtail": "crow"}),
    "automatic": _Look("line", "muted", {"style": "bold"}),
    "error": _Look("danger", "danger", {"style": "dashed"}),
    "default": _Look("line", "muted", {"style": "dashed"}),
}
_ROLE_COLOURS = {"effect": "outside", "remark": "muted", "timer": "accent", "link": "accent"}
_HISTORY_SIGNS = {"shallow": "H", "deep": "H*"}


def sketch_of(picture: Picture, view: View, *, has_toggles: bool = False) -> Sketch:
    ids: dict[str | None, str] = {box.state: f"s{index}" for index, box in enumerate(picture.boxes)}
    parents = {box.state: ids.get(box.parent) for box in picture.boxes}
    nodes: dict[str, Node] = {}
    links = []
    for index, (parent, target) in enumerate(picture.starts):
        marker = "start" + ids.get(parent, "s")[1:]
        nodes[marker] = Node(marker, ids.get(parent), _marker_look("0.16" if parent is None else "0.13"))
        look = _schedule_look(picture.schedule) if picture.schedule and parent is None else ()
        links.append(Link(f"entry{index}", marker, ids[target], look))
    holders = {box.parent for box in picture.boxes}
    is_tinted: dict[str | None, bool] = {None: False}
    for box in picture.boxes:
        is_open, is_tinted[box.state] = box.state in holders, not is_tinted[box.parent]
        look = _parent_look(box, is_tinted[box.state], has_toggles) if is_open else _box_look(box)
        nodes[ids[box.state]] = Node(ids[box.state], parents[box.state], look, is_open, box.is_region)
    for index, arrow in enumerate(picture.arrows):
        source = f"fold{index}" if arrow.is_folded else ids[arrow.sources[0]]
        if arrow.is_folded:
            nodes[source] = Node(source, parents[arrow.target], _fold_look(arrow))
        links.append(Link(f"a{index}", source, ids[arrow.target], _arrow_look(arrow)))
    return Sketch(view, tuple(nodes.values()), tuple(links))


def _look(**attributes: str) -> Attributes:
    return tuple(attributes.items())


def _marker_look(size: str) -> Attributes:
    ink = PALETTE["ink"]
    return _look(label="", shape="point", width=size, height=size, color=ink, fillcolor=ink)


def _fold_look(arrow: Arrow) -> Attributes:
    label = _table([_cell(f"from {len(arrow.sources):,} states", "muted")])
    return _look(label=label, style="rounded,dashed,filled", height="0.34")


def _schedule_look(schedule: str) -> Attributes:
    lines = textwrap.wrap(f"↻ {schedule}", 36, max_lines=3, placeholder=" …")
    label = _table((_cell(line, "accent") for line in lines), padding=3)
    return _look(label=label, color=PALETTE["accent"], **_LOOKS["timeout"].attributes)


def _box_look(box: Box) -> Attributes:
    if box.history:
        sign = _cell(_HISTORY_SIGNS[box.history], "accent", size=13, bold=True)
        rows = [sign, _cell(box.state, "muted"), *_cells(box.lines, "muted")]
        return _look(label=_table(rows), width="0.5", margin="0.1,0.04")
    look = {"peripheries": "2", "fillcolor": PALETTE["sunken"]} if box.is_end else {}
    if box.is_parent:
        look |= {"fillcolor": PALETTE["panel"], "penwidth": "1.6", "margin": "0.36,0.08"}
    if box.is_region:
        look["style"] = "rounded,dashed,filled"
    return _look(label=_table([_title(box), *_cells(box.lines, "muted")]), **look)


def _parent_look(box: Box, is_tinted: bool, has_toggle: bool) -> Attributes:
    indent = f'<TD WIDTH="{TOGGLE_ROOM if has_toggle else 4}"></TD>'
    cells = [_title(box), *_cells(box.lines, "muted")]
    return _look(
        label=_table(indent + cell.replace("<TD>", '<TD ALIGN="LEFT">', 1) for cell in cells),
        fillcolor=PALETTE["panel" if is_tinted else "surface"],
        style="rounded,dashed,filled" if box.is_region else "rounded,filled",
    )


def _arrow_look(arrow: Arrow) -> Attributes:
    kinds = {move.kind for move in arrow.moves}
    kind = kinds.pop() if len(kinds) == 1 else "event"  # A mixed arrow's labels still tell its moves apart.
    label = _table(_cells(arrow.lines), padding=3)
    return _look(label=label, color=PALETTE[_LOOKS[kind].line], **_LOOKS[kind].attributes)


def _title(box: Box) -> str:
    return _cell(box.state, "ink", size=13, bold=True)


def _cells(lines: list[Line], colour_of_moves: str | None = None) -> list[str]:
    cells = []
    for text, role, move, _ in lines:
        of_move = colour_of_moves or _LOOKS[move.kind if move else "event"].text
        cells.append(_cell(text, _ROLE_COLOURS.get(role, of_move)))
    return cells


def _cell(text: str, colour: str, size: int = 11, bold: bool = False) -> str:
    # Graphviz expands \N and its kin even in HTML labels, and then decodes entities a second time.
    escaped = html.escape(text.replace("\\", "\\\\"), quote=True).replace("]", "&#93;")
    body = f"<B>{escaped}</B>" if bold else escaped
    return f'<TD><FONT COLOR="{PALETTE[colour]}" POINT-SIZE="{size}">{body}</FONT></TD>'


def _table(rows: Iterable[str], padding: int = 1) -> str:
    body = "".join(f"<TR>{row}</TR>" for row in rows)
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{padding}">{body}</TABLE>>'
