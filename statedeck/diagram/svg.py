"""Turns Graphviz's SVG into one for a page: themed by class, saying what each shape is, and marked up.

Marks are drawn over a finished layout, so live counts and highlights never cost another.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from statedeck.definition.moves import Move
from statedeck.diagram.dot import PALETTE
from statedeck.diagram.picture import Arrow, Picture, lines_of
from statedeck.diagram.pills import Corner, Edge, Rectangle
from statedeck.text import Location

_COLOUR_NAMES = {colour: name for name, colour in PALETTE.items()}
_POINT = re.compile(r"(-?[\d.]+),(-?[\d.]+)")
_MARGIN = 12  # Room for a badge on the outermost state.

_Point = tuple[float, float]


class Badge(NamedTuple):
    text: str
    url: str | None = None
    tone: str = ""
    # What it says in words, if its text has a symbol.
    words: str | None = None


@dataclass(frozen=True)
class Marks:
    """CSS classes for states, for arrows by (source, target) and for labels by their event's location."""

    states: Mapping[str, str] = field(default_factory=dict)
    arrows: Mapping[tuple[str, str], str] = field(default_factory=dict)
    labels: Mapping[Location, str] = field(default_factory=dict)
    badges: Mapping[str, Badge] = field(default_factory=dict)
    # A second badge, on a state's other corner, and a few words on its lower edge.
    alerts: Mapping[str, Badge] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)
    # How often each (state, event, destination) was taken, and in what time, such as "/h".
    traffic: Mapping[tuple[str, str, str], int] = field(default_factory=dict)
    traffic_unit: str = ""
    # Attributes for the label of one move, by `label_key`. A "class" adds to the label's own.
    moves: Mapping[tuple[str, str | None, str], Mapping[str, str]] = field(default_factory=dict)


def label_key(move: Move) -> tuple[str, str | None, str]:
    return move.source, move.target, move.label()


def for_page(svg: bytes, picture: Picture, marks: Marks) -> str:
    drawn = ElementTree.fromstring(svg)
    width, height = (f"{float(size) + 2 * _MARGIN:.0f}" for size in drawn.attrib["viewBox"].split()[2:])
    page = Element("svg", {"class": "diagram", "aria-label": f"Diagram of {picture.name}"}, role="group")
    page.attrib |= {"viewBox": f"-{_MARGIN} -{_MARGIN} {width} {height}", "width": width, "height": height}
    graph = SubElement(page, "g", transform=drawn[0].attrib["transform"])
    badges: list[Element] = []
    marked = {*marks.badges, *marks.alerts, *marks.notes}
    arrowheads = _arrowheads(drawn[0], picture) if marked else {}
    for group in drawn[0].iterfind("{*}g"):
        shapes = [_themed(shape) for shape in group if not shape.tag.endswith("}title")]
        element = SubElement(graph, "g")
        kind, number = re.findall(r"(\D+)(\d*)", group.attrib["id"])[0]
        if kind == "s":
            state, _, inside, _, effects = picture.boxes[int(number)]
            _name_labels(shapes, inside, [state], marks, skip=1 + len(effects))
            classes = f"node {marks.states.get(state, '')}".rstrip()
            element.attrib = {"id": _stable_id("state", state), "class": classes, "data-state": state}
            if state == picture.initial_state:
                element.set("data-initial", "")
            if state in marked:
                badges += _pills(state, shapes, arrowheads.get(state, []), marks)
        elif kind == "a":
            arrow = picture.arrows[int(number)]
            element.attrib = _arrow_attributes(arrow, marks)
            _name_labels(shapes, arrow.moves, arrow.sources, marks)
            # A wide, invisible twin of the line, which is too thin to point at.
            SubElement(element, "path", {"class": "hit", "d": shapes[0].get("d", "")})
            if times := _times_taken(arrow, marks):
                element.set("data-load", str(min(3, 4 * times // max(marks.traffic.values()))))
                badges.append(_traffic(element.attrib["id"], arrow, times, marks.traffic_unit, shapes))
        elif kind == "fold":
            element.set("class", "fold")
            SubElement(element, "title").text = ", ".join(picture.arrows[int(number)].sources)
        else:
            element.set("class", "marker")
        element.extend(shapes)
    graph.extend(badges)
    return ElementTree.tostring(page, encoding="unicode")


def _themed(shape: Element) -> Element:
    shape.tag = shape.tag.rpartition("}")[2]
    shape.tail = None
    paints = ((paint, _COLOUR_NAMES.get(shape.get(paint, ""))) for paint in ("fill", "stroke"))
    shape.set("class", " ".join(f"{paint}-{name}" for paint, name in paints if name))
    shape.attrib.pop("font-family", None)
    return shape


def _name_labels(
    shapes: list[Element], moves: list[Move], sources: list[str], marks: Marks, skip: int = 0
) -> None:
    """Each line of a move gets the place in the definition that it comes from."""
    lines = [shape for shape in shapes if shape.tag == "text"][skip:]
    for line, (_, role, move) in zip(lines, lines_of(moves), strict=False):
        if move is None:
            continue
        line.set("data-at", json.dumps(move.location, ensure_ascii=False))
        classes = [line.get("class", ""), marks.labels.get(move.location, "")]
        for source in sources if marks.moves and role == "move" else ():
            attributes = marks.moves.get(label_key(move._replace(source=source)), {})
            line.attrib.update(attributes)
            classes += attributes.get("class", "").split()
        line.set("class", " ".join(dict.fromkeys(filter(None, classes))))


def _arrow_attributes(arrow: Arrow, marks: Marks) -> dict[str, str]:
    sources = json.dumps(arrow.sources, ensure_ascii=False)
    marked = {marks.arrows.get((source, arrow.target), "") for source in arrow.sources}
    return {
        "id": _stable_id("arrow", sources, arrow.target, arrow.moves[0].label()),
        "class": " ".join(["edge", *sorted(marked - {""})]),
        "data-sources": sources,
        "data-target": arrow.target,
    }


def _points(shapes: list[Element], attribute: str = "d") -> list[_Point]:
    return [(float(x), float(y)) for shape in shapes for x, y in _POINT.findall(shape.get(attribute, ""))]


def _arrowheads(drawn: Element, picture: Picture) -> dict[str, list[Rectangle]]:
    """By state, those of the arrows that enter or leave it. A join has one at its tail too."""
    ends = {f"a{number}": [arrow.target, *arrow.sources[:1]] for number, arrow in enumerate(picture.arrows)}
    ends["entry"] = [picture.initial_state or ""]
    heads: dict[str, list[Rectangle]] = {}
    for group in drawn.iterfind("{*}g"):
        for state in ends.get(group.attrib["id"], ()):
            polygons = group.iterfind("{*}polygon")
            heads.setdefault(state, []).extend(Rectangle.around(_points([p], "points")) for p in polygons)
    return heads


def _pills(state: str, shapes: list[Element], arrowheads: list[Rectangle], marks: Marks) -> Iterator[Element]:
    edge = Edge(Rectangle.around(_points(shapes)), arrowheads)
    if badge := marks.badges.get(state):
        yield _badge(state, "badge", badge, edge, "top right")
    if alert := marks.alerts.get(state):
        yield _badge(state, "alert", alert, edge, "top left")
    if text := marks.notes.get(state):
        note = Element("g", {"id": _stable_id("note", state), "class": "note"})
        yield _filled(note, text, edge.place(8 + 4.8 * len(text), 13, "bottom right"), baseline=9.7)


def _badge(state: str, kind: str, badge: Badge, edge: Edge, corner: Corner) -> Element:
    pill = Element("g", {"id": _stable_id(kind, state), "class": f"badge {badge.tone}".rstrip()})
    if badge.url is not None:
        pill.tag = "a"
        pill.attrib |= {"href": badge.url, "aria-label": f"{badge.words or badge.text} in {state}"}
    _filled(pill, badge.text, edge.place(max(20, 11 + 7 * len(badge.text)), 20, corner), baseline=14)
    if badge.words:
        SubElement(pill, "title").text = badge.words
    return pill


def _filled(pill: Element, text: str, at: Rectangle, baseline: float) -> Element:
    width, height = at.right - at.left, at.bottom - at.top
    sizes = {"x": at.left, "y": at.top, "width": width, "height": height, "rx": height / 2}
    SubElement(pill, "rect", {name: f"{size:g}" for name, size in sizes.items()})
    SubElement(pill, "text", x=f"{at.middle:g}", y=f"{at.top + baseline:g}").text = text
    return pill


def _times_taken(arrow: Arrow, marks: Marks) -> int:
    events = {move.transition.name for move in arrow.moves}
    return sum(marks.traffic.get((s, event, arrow.target), 0) for s in arrow.sources for event in events)


def _traffic(arrow_id: str, arrow: Arrow, times: int, unit: str, shapes: list[Element]) -> Element:
    """One more line under the arrow's label."""
    last = [shape for shape in shapes if shape.tag == "text"][-1]
    place = {"x": last.attrib["x"], "y": f"{float(last.attrib['y']) + 11:g}"}
    line = Element("text", {"id": f"{arrow_id}-traffic", "class": "traffic", **place})
    line.text = _compact(times) + unit
    SubElement(line, "title").text = f"Taken {times:,} time{'s' * (times > 1)}, to {arrow.target}"
    return line


def _compact(number: int) -> str:
    for size, suffix in ((10**6, "M"), (10**3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.{2 if number < 10 * size else 3}g}{suffix}"
    return str(number)


def _stable_id(kind: str, *names: str) -> str:
    """The same across redraws, so that a morph keeps the element, and its focus."""
    return f"{kind}-{hashlib.blake2b(json.dumps(names).encode(), digest_size=8).hexdigest()}"
