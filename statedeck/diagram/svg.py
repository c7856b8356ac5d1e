"""Turns Graphviz's SVG into one for a page: themed by class, saying what each shape is, and marked up.

Marks are drawn over a finished layout, so live counts and highlights never cost another.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from statedeck.definition.moves import Move
from statedeck.diagram.lines import Line
from statedeck.diagram.picture import Arrow, Box, Picture
from statedeck.diagram.pills import Corner, Edge, Rectangle
from statedeck.diagram.sketch import PALETTE, TOGGLE_ROOM
from statedeck.text import Location

_COLOUR_NAMES = {colour: name for name, colour in PALETTE.items()}
_POINT = re.compile(r"(-?[\d.]+),(-?[\d.]+)")
_MARGIN = 12  # Room for a badge on the outermost state.

_CHANGES = frozenset({"added", "removed", "changed", "renamed", "moved"})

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
    toggles: list[Element] = []
    placed: list[Rectangle] = []
    marks = _with_what_is_hidden(marks, picture)
    marked = {*marks.badges, *marks.alerts, *marks.notes}
    arrowheads = _arrowheads(drawn[0], picture) if marked else {}
    for group in drawn[0].iterfind("{*}g"):
        shapes = [_themed(shape) for shape in group if not shape.tag.endswith("}title")]
        element = SubElement(graph, "g")
        kind, number = re.findall(r"(\D+)(\d*)", group.attrib["id"])[0]
        if kind == "s":
            box = picture.boxes[int(number)]
            state, outline = box.state, Rectangle.around(_points(shapes[:1]))
            element.attrib = _box_attributes(box, marks)
            title = _name_labels(shapes, box.lines, [], marks)[-1]
            title.set("class", f"{title.attrib['class']} title")
            if rule := _points([shape for shape in shapes if shape.tag == "polyline"], "points"):
                element.set("class", f"{element.attrib['class']} open")
                shapes.insert(1, _rectangle("header", outline._replace(bottom=rule[0][1])))
            if rule or box.hidden:
                toggles.append(_toggle(box, outline.left, float(title.attrib["y"]), marks))
            if state == picture.initial_state:
                element.set("data-initial", "")
            if state in marked:
                edge = Edge(Rectangle.around(_points(shapes)), arrowheads.get(state, []), placed)
                badges += _pills(state, edge, marks)
        elif kind == "a":
            arrow = picture.arrows[int(number)]
            element.attrib = _arrow_attributes(arrow, marks)
            _name_labels(shapes, arrow.lines, arrow.moves, marks)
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
    graph.extend(toggles + badges)
    return ElementTree.tostring(page, encoding="unicode")


def _themed(shape: Element) -> Element:
    shape.tag = shape.tag.rpartition("}")[2]
    shape.tail = None
    paints = ((paint, _COLOUR_NAMES.get(shape.get(paint, ""))) for paint in ("fill", "stroke"))
    shape.set("class", " ".join(f"{paint}-{name}" for paint, name in paints if name))
    shape.attrib.pop("font-family", None)
    return shape


def _with_what_is_hidden(marks: Marks, picture: Picture) -> Marks:
    """A collapsed parent takes the marks of its inside, and the first of their badges if it has none."""
    states, badges, alerts = dict(marks.states), dict(marks.badges), dict(marks.alerts)
    for box in (box for box in picture.boxes if box.hidden):
        own = states.get(box.state, "").split()
        inner = [each for name in box.hidden for each in states.get(name, "").split()]
        if _CHANGES.intersection(inner) and not _CHANGES.intersection(own):
            own.append("changed")
            badges.setdefault(box.state, Badge("changed", tone="changed"))
        states[box.state] = " ".join(dict.fromkeys(own + [each for each in inner if each not in _CHANGES]))
        for pills in (badges, alerts):
            if first := next((pills[name] for name in (box.state, *box.hidden) if name in pills), None):
                pills[box.state] = first
    return replace(marks, states=states, badges=badges, alerts=alerts)


def _box_attributes(box: Box, marks: Marks) -> dict[str, str]:
    kinds = {
        "parent": box.is_parent,
        "parallel": box.is_parallel,
        "region": box.is_region,
        "collapsed": box.hidden,
        "final": box.is_end and box.parent,
        "history": box.history,
    }
    classes = ["node", *(kind for kind, holds in kinds.items() if holds), marks.states.get(box.state, "")]
    attributes = {"id": _stable_id("state", box.state), "class": " ".join(classes).rstrip()}
    attributes["data-state"] = box.state
    if box.parent is not None:
        attributes["data-parent"] = box.parent
    if box.hidden:
        attributes["data-holds"] = json.dumps(box.hidden, ensure_ascii=False)
    return attributes


def _toggle(box: Box, left: float, baseline: float, marks: Marks) -> Element:
    words = f"{'Expand' if box.hidden else 'Collapse'} {box.state}"
    toggle = Element(
        "g", {"id": _stable_id("toggle", box.state), "class": "toggle", "data-toggles": box.state}
    )
    toggle.attrib |= {"role": "button", "tabindex": "0", "aria-label": words}
    toggle.set("transform", f"translate({left + 5 + TOGGLE_ROOM / 2:g} {baseline - 4.5:g})")
    toggle.set("aria-expanded", "false" if box.hidden else "true")
    if box.hidden and "current" in marks.states.get(box.state, "").split():
        toggle.set("class", "toggle current")
    SubElement(toggle, "title").text = words
    toggle.append(_rectangle("target", Rectangle(-9, -9, 9, 9)))
    SubElement(toggle, "path", d="M-2,-4 2,0 -2,4" if box.hidden else "M-4,-2 0,2 4,-2")
    return toggle


def _rectangle(name: str, at: Rectangle) -> Element:
    sizes = {"x": at.left, "y": at.top, "width": at.right - at.left, "height": at.bottom - at.top}
    return Element("rect", {"class": name} | {key: f"{size:g}" for key, size in sizes.items()})


def _name_labels(shapes: list[Element], lines: list[Line], moves: list[Move], marks: Marks) -> list[Element]:
    """Each line gets the place in the definition that it comes from. Gives the texts above the lines.

    A label stands for all of `moves` that read the same.
    """
    texts = [shape for shape in shapes if shape.tag == "text"]
    above = len(texts) - len(lines)
    for text, (_, role, move, at) in zip(texts[above:], lines, strict=False):
        if at is None:
            continue
        text.set("data-at", json.dumps(at, ensure_ascii=False))
        classes = [text.get("class", ""), marks.labels.get(at, "")]
        if move and role == "move" and marks.moves:
            for each in [other for other in moves if other.label() == move.label()] or [move]:
                attributes = marks.moves.get(label_key(each), {})
                text.attrib.update(attributes)
                classes += attributes.get("class", "").split()
        text.set("class", " ".join(dict.fromkeys(filter(None, classes))))
    return texts[:above]


def _arrow_attributes(arrow: Arrow, marks: Marks) -> dict[str, str]:
    sources = json.dumps(arrow.sources, ensure_ascii=False)
    marked = {marks.arrows.get((move.source, str(move.target)), "") for move in arrow.moves}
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
    ends |= {f"entry{number}": [start.target] for number, start in enumerate(picture.starts)}
    heads: dict[str, list[Rectangle]] = {}
    for group in drawn.iterfind("{*}g"):
        for state in ends.get(group.attrib["id"], ()):
            polygons = group.iterfind("{*}polygon")
            heads.setdefault(state, []).extend(Rectangle.around(_points([p], "points")) for p in polygons)
    return heads


def _pills(state: str, edge: Edge, marks: Marks) -> Iterator[Element]:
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
    ways = {(move.source, move.transition.name, str(move.target)) for move in arrow.moves}
    return sum(marks.traffic.get(way, 0) for way in ways)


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
