"""Writes a picture in Graphviz's DOT language.

Nodes are numbered, and names appear only as escaped label text, so no name can collide with another or
be read as syntax.
"""

import html
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from graphviz import Digraph

from statedeck.definition.moves import Kind, Move
from statedeck.diagram.picture import Arrow, Box, Picture, View, lines_of

# The colours of exported files. A page replaces each with a class of the same name, for its theme.
PALETTE = {
    "ink": "#1b1e28",
    "muted": "#596073",
    "line": "#7c8397",
    "surface": "#ffffff",
    "sunken": "#eef0f5",
    "accent": "#4b4fd6",
    "danger": "#c22b36",
    "outside": "#0b6e78",
}
FONT = "Inter"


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
}


def to_dot(picture: Picture, view: View, **graph_attributes: str) -> str:
    across, along = ("0.7", "0.6") if view.is_roomy else ("0.4", "0.34")
    graph = Digraph(
        "workflow",
        graph_attr={"rankdir": view.direction, "nodesep": across, "ranksep": along, "pad": "0.2"}
        | graph_attributes,
        node_attr={
            "shape": "box",
            "style": "rounded,filled",
            "fontname": FONT,
            "fontsize": "13",
            "color": PALETTE["line"],
            "fillcolor": PALETTE["surface"],
            "margin": "0.2,0.08",
            "height": "0.5",
            "width": "1.7" if view.is_roomy else "1.1",
        },
        edge_attr={"fontname": FONT, "fontsize": "11", "color": PALETTE["line"], "arrowsize": "0.7"},
    )
    nodes = {box.state: f"s{index}" for index, box in enumerate(picture.boxes)}
    if picture.initial_state is not None:
        ink = PALETTE["ink"]
        graph.node(
            "start", "", id="start", shape="point", width="0.16", height="0.16", color=ink, fillcolor=ink
        )
        graph.edge("start", nodes[picture.initial_state], id="entry", **_entry_attributes(picture))
    for box in picture.boxes:
        look = {"peripheries": "2", "fillcolor": PALETTE["sunken"]} if box.is_end else {}
        graph.node(nodes[box.state], _box_label(box, view), id=nodes[box.state], **look)
    for index, arrow in enumerate(picture.arrows):
        source = nodes.get(arrow.sources[0], "")
        if arrow.is_folded:
            source = f"fold{index}"
            label = _table([_row(f"from {len(arrow.sources):,} states", "muted", size=11)])
            graph.node(source, label, id=source, style="rounded,dashed,filled", height="0.34")
        graph.edge(source, nodes[arrow.target], id=f"a{index}", **_arrow_attributes(arrow, view))
    return str(graph.source)


def _entry_attributes(picture: Picture) -> dict[str, str]:
    if picture.schedule is None:
        return {}
    lines = textwrap.wrap(f"↻ {picture.schedule}", 36, max_lines=3, placeholder=" …")
    label = _table((_row(line, "accent", size=11) for line in lines), padding=3)
    return {"label": label, "color": PALETTE["accent"], **_LOOKS["timeout"].attributes}


def _box_label(box: Box, view: View) -> str:
    rows = [_row(box.state, "ink", bold=True), *(_row(text, "outside", size=11) for text in box.effects)]
    rows += _move_rows(box.inside, view, colour="muted")
    if box.hidden_neighbours:
        rows.append(_row(f"+{box.hidden_neighbours:,} more connected", "accent", size=11))
    return _table(rows)


def _arrow_attributes(arrow: Arrow, view: View) -> dict[str, str]:
    kinds = {move.kind for move in arrow.moves}
    kind = kinds.pop() if len(kinds) == 1 else "event"  # A mixed arrow's labels still tell its moves apart.
    return {
        "label": _table(_move_rows(arrow.moves, view), padding=3),
        "color": PALETTE[_LOOKS[kind].line],
        **_LOOKS[kind].attributes,
    }


def _move_rows(moves: list[Move], view: View, colour: str | None = None) -> list[str]:
    rows = []
    for text, role, move in lines_of(moves, view.show_commands):
        own = "muted" if move is None else colour or _LOOKS[move.kind].text
        rows.append(_row(text, "outside" if role == "effect" else own, size=11))
    return rows


def _row(text: str, colour: str, size: int = 13, bold: bool = False) -> str:
    # Graphviz expands \N and its kin even in HTML labels, and then decodes entities a second time.
    escaped = html.escape(text.replace("\\", "\\\\"), quote=True).replace("]", "&#93;")
    body = f"<B>{escaped}</B>" if bold else escaped
    return f'<TR><TD><FONT COLOR="{PALETTE[colour]}" POINT-SIZE="{size}">{body}</FONT></TD></TR>'


def _table(rows: Iterable[str], padding: int = 1) -> str:
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{padding}">{"".join(rows)}</TABLE>>'
