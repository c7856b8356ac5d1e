"""Places the boxes and arrows of a tree, from the innermost parents outwards.

Graphviz's clusters cannot end an arrow at their own border or keep regions side by side, and they crash it
on some graphs. So each parent's inside is laid out as a flat graph of blank boxes, and the parent is then
one blank box among its siblings, with a port wherever an arrow crosses its border.

Here y grows downwards, and arrows lead down. A diagram that leads to the right is laid out transposed.
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from statedeck.diagram.dot import spacing
from statedeck.diagram.levels import BORDER, TURN, Segment, routes_of
from statedeck.diagram.sketch import Link, Node, Sketch

# A point or a size, as x + yj.
Point = complex

_PADDING = 14
_BETWEEN_PORTS = 10
# A parent grows by up to this much to let an arrow pass its header in a straight line.
_MOST_WIDENING = 60
POINTS_PER_INCH = 72


class Placement(NamedTuple):
    """By id. A path is a chain of cubic Bézier curves, from source to target."""

    centres: dict[str, Point]
    sizes: dict[str, Point]
    paths: dict[str, list[Point]]
    labels: dict[str, Point]


@dataclass
class _Level:
    """The inside of one parent, measured from the top left corner of its content."""

    size: Point
    centres: dict[str, Point] = field(default_factory=dict)
    paths: dict[Segment, list[Point]] = field(default_factory=dict)
    labels: dict[Link, Point] = field(default_factory=dict)
    # Where the content is in the parent's box, and where along its border each arrow crosses.
    offset: Point = 0j
    ports: dict[Link, float] = field(default_factory=dict)


class TreeLayout:
    """`sizes` has those of plain boxes, headers and labels. `lay_out` gives Graphviz's JSON for some DOT."""

    def __init__(
        self,
        sketch: Sketch,
        sizes: Mapping[str, Point],
        lay_out: Callable[[str], bytes],
        effort: Mapping[str, str],
    ) -> None:
        self._view, self._lay_out, self._effort = sketch.view, lay_out, effort
        self._is_transposed = sketch.view.direction == "LR"
        self._sizes = {name: self._turned(size) for name, size in sizes.items()}
        self._headers = {node.id: self._sizes[node.id] for node in sketch.nodes if node.is_open}
        self._routes = routes_of(sketch)
        self._children: dict[str | None, list[Node]] = defaultdict(list)
        self._segments: dict[str | None, list[Segment]] = defaultdict(list)
        self._levels: dict[str | None, _Level] = {}
        for node in sketch.nodes:
            self._children[node.parent].append(node)
        for route in self._routes.values():
            for segment in route:
                self._segments[segment.parent].append(segment)

    def placement(self) -> Placement:
        for parent in reversed(self._headers):
            self._levels[parent] = self._level(parent)
            self._frame(parent)
        self._levels[None] = self._level(None)
        centres: dict[str, Point] = {}
        corners: dict[str | None, Point] = {None: 0j}
        labels: dict[str, Point] = {}
        for holder in (None, *self._headers):
            if holder is not None:
                corners[holder] = centres[holder] - self._sizes[holder] / 2
            level = self._levels[holder]
            origin = corners[holder] + level.offset
            centres |= {name: origin + centre for name, centre in level.centres.items()}
            labels |= {link.id: origin + centre for link, centre in level.labels.items()}
        paths = {link.id: self._path(route, corners) for link, route in self._routes.items()}
        return Placement(
            {name: self._turned(centre) for name, centre in centres.items()},
            {name: self._turned(size) for name, size in self._sizes.items()},
            {name: [self._turned(point) for point in path] for name, path in paths.items()},
            {name: self._turned(centre) for name, centre in labels.items()},
        )

    def _turned(self, point: Point) -> Point:
        return complex(point.imag, point.real) if self._is_transposed else point

    # The inside of one parent.

    def _level(self, parent: str | None) -> _Level:
        # Graphviz sets labels side by side in the order that it is given them, whatever their ports.
        children, segments = self._children[parent], sorted(self._segments[parent], key=self._leaning)
        regions = [node.id for node in children if node.is_region and node.is_open]
        height = max((self._sizes[name].imag for name in regions), default=0)
        self._sizes |= {name: complex(self._sizes[name].real, height) for name in regions}

        drawn = json.loads(self._lay_out(self._dot(children, segments)))
        left, _, right, top = map(float, drawn["bb"].split(","))

        def point(text: str) -> Point:
            x, y = map(float, text.split(","))
            return complex(x - left, top - y)

        centres = {each["name"]: point(each["pos"]) for each in drawn["objects"] if "pos" in each}
        edges: dict[str, Any] = {edge.get("id"): edge for edge in drawn.get("edges", ())}
        level = _Level(complex(right - left, top), {node.id: centres[node.id] for node in children})
        for number, segment in enumerate(segments):
            edge = edges[f"e{number}"]
            level.paths[segment] = [point(each) for each in edge["pos"].split()]
            if "lp" in edge:
                level.labels[segment.link] = point(edge["lp"])
        return level

    def _leaning(self, segment: Segment) -> float:
        """How far to the right of their middles it meets its ends."""
        ends = (end for end in (segment.tail, segment.head) if segment.goes_on_in(end))
        return sum(self._levels[end].ports[segment.link] - self._sizes[end].real / 2 for end in ends)

    def _dot(self, children: list[Node], segments: list[Segment]) -> str:
        regions = [node.id for node in children if node.is_region]
        gaps = spacing(self._view)
        if regions:
            gaps["nodesep"] = "0.3" if self._view.is_roomy else "0.17"
        # Arrows from one parent's inside to another's need room to get from port to port.
        crossing = sum(each.goes_on_in(each.tail) and each.goes_on_in(each.head) for each in segments)
        gaps["ranksep"] = f"{float(gaps['ranksep']) + 0.15 * min(crossing, 5):.2f}"
        lines = [f"{name}={value}" for name, value in {**gaps, **self._effort}.items()]
        lines += ['node [shape=point width=0.01 label=""]', "edge [dir=none]"]
        lines += [f"{node.id} [{self._blank(node)}]" for node in children]
        ranks: dict[str, list[str]] = defaultdict(list)
        for number, segment in enumerate(segments):
            link = segment.link
            tail, head = self._end(segment, segment.tail, "s"), self._end(segment, segment.head, "n")
            for end, rank in ((segment.tail, "source"), (segment.head, "sink")):
                if end == BORDER:
                    ranks[rank].append(f"{BORDER}_{link.id}")
            label = self._sizes.get(link.id) if segment.has_label else None
            room = f" label={_blank_table([_blank_cell(label.real, label.imag)])}" if label else ""
            # The arrow from an initial marker has no label, and should be short and straight.
            weight = 1 if link.id in self._sizes else 8
            lines.append(f"{tail} -> {head} [id=e{number} weight={weight}{room}]")
        lines += [f"{{rank={rank} {' '.join(names)}}}" for rank, names in ranks.items()]
        if len(regions) > 1:
            lines.append(f"{{rank=same {' -> '.join(regions)} [style=invis]}}")
        return "digraph {\n" + "\n".join(lines) + "\n}"

    def _end(self, segment: Segment, end: str, side: str) -> str:
        if end == BORDER:
            return f"{end}_{segment.link.id}:{side}"
        if end == TURN:
            return f"{end}_{segment.link.id}"
        if segment.goes_on_in(end):
            return f"{end}:p{_even(self._levels[end].ports[segment.link])}:{side}"
        return end

    def _blank(self, node: Node) -> str:
        size = self._sizes[node.id]
        ports = sorted({_even(x) for x in self._levels[node.id].ports.values()}) if node.is_open else []
        if not ports:
            shape = "ellipse" if ("shape", "point") in node.attributes else "box"
            inches = size / POINTS_PER_INCH
            return f"shape={shape} fixedsize=true width={inches.real:.3f} height={inches.imag:.3f}"
        cells, reached = [], 0
        for x in ports:
            cells += [_blank_cell(x - 1 - reached, size.imag), _blank_cell(2, size.imag, f"p{x}")]
            reached = x + 1
        return f"shape=plain label={_blank_table([*cells, _blank_cell(size.real - reached, size.imag)])}"

    # The box around it.

    def _frame(self, parent: str) -> None:
        level, header = self._levels[parent], self._headers[parent]
        paths = level.paths.items()
        tops = sorted(
            ((path[0].real, each) for each, path in paths if each.tail == BORDER), key=lambda t: t[0]
        )
        bottoms = [(path[-1].real, each) for each, path in paths if each.head == BORDER]
        above, below = (2 if ends else _PADDING for ends in (tops, bottoms))
        entering = [(x, each.link) for x, each in tops if each.goes_on_in(parent)]
        if self._is_transposed:
            width = header.real + level.size.real + 2 * _PADDING
            height = max(header.imag, above + level.size.imag + below)
            level.offset = complex(header.real + _PADDING, (height - level.size.imag + above - below) / 2)
            level.ports = {link: level.offset.real + x for x, link in entering}
        else:
            left = max(_PADDING, (header.real - level.size.real) / 2)
            shortfall = header.real - left - entering[0][0] if entering else 0
            if 0 < shortfall <= left - _PADDING + _MOST_WIDENING:
                left += shortfall
            free = header.real  # Arrows pass to the right of the header's text, and then swerve.
            for x, link in entering:
                level.ports[link] = max(free, left + x)
                free = level.ports[link] + _BETWEEN_PORTS
            swerve = max((level.ports[link] - left - x for x, link in entering), default=0)
            level.offset = complex(
                left, header.imag + above + (min(14 + swerve / 6, 44) if swerve > 1 else 0)
            )
            width = max(free + 4 * bool(entering), left + level.size.real + _PADDING)
            height = level.offset.imag + level.size.imag + below
        level.ports |= {each.link: level.offset.real + x for x, each in bottoms if each.goes_on_in(parent)}
        self._sizes[parent] = complex(math.ceil(width), math.ceil(height))

    # An arrow, put together again.

    def _path(self, route: list[Segment], corners: Mapping[str | None, Point]) -> list[Point]:
        pieces = []
        for segment in route:
            level, corner = self._levels[segment.parent], corners[segment.parent]
            piece = [corner + level.offset + point for point in level.paths[segment]]
            if (parent := segment.parent) is not None and segment.tail == BORDER:
                under_header = corner.imag + (0 if self._is_transposed else self._headers[parent].imag)
                x = corner.real + level.ports[segment.link] if segment.goes_on_in(parent) else piece[0].real
                piece = _joined([[complex(x, under_header)], piece])
            if parent is not None and segment.head == BORDER:
                piece = _joined([piece, [complex(piece[-1].real, corner.imag + self._sizes[parent].imag)]])
            pieces.append(piece[::-1] if segment.is_reversed else piece)
        return _joined(pieces)


def _joined(pieces: list[list[Point]]) -> list[Point]:
    """Bridges each gap with a curve that is vertical at both ends."""
    path = list(pieces[0])
    for (*_, end), (start, *rest) in pairwise(pieces):
        if abs(start - end) > 3 or not rest or len(path) == 1:
            half = (start - end).imag * 0.5j
            path += [end + half, start - half, start]
        path += rest
    return path


def _even(x: float) -> int:
    """A port is a table cell two points wide, so ports that are closer than that share one."""
    return 2 * round(x / 2)


def _blank_cell(width: float, height: float, port: str = "") -> str:
    if width < 1:
        return ""
    named = f' PORT="{port}"' if port else ""
    return f'<TD FIXEDSIZE="TRUE" WIDTH="{math.ceil(width)}" HEIGHT="{math.ceil(height)}"{named}></TD>'


def _blank_table(cells: Iterable[str]) -> str:
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0"><TR>{"".join(cells)}</TR></TABLE>>'
