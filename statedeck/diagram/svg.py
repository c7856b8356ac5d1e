"""Turns Graphviz's SVG into one for a page: themed by class, and saying which state each shape is."""

import hashlib
import json
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from statedeck.diagram.dot import PALETTE
from statedeck.diagram.picture import Picture

_COLOUR_NAMES = {colour: name for name, colour in PALETTE.items()}


def for_page(svg: bytes, picture: Picture) -> str:
    drawn = ElementTree.fromstring(svg)
    page = Element("svg", {"class": "diagram", "viewBox": drawn.attrib["viewBox"], "role": "group"})
    page.set("aria-label", f"Diagram of {picture.name}")
    graph = ElementTree.SubElement(page, "g", transform=drawn[0].attrib["transform"])
    for group in drawn[0].iterfind("{*}g"):
        shapes = [_themed(shape) for shape in group if not shape.tag.endswith("}title")]
        element = ElementTree.SubElement(graph, "g")
        _describe(element, group.attrib["id"], picture, shapes)
        element.extend(shapes)
    return ElementTree.tostring(page, encoding="unicode")


def _themed(shape: Element) -> Element:
    shape.tag = shape.tag.rpartition("}")[2]
    shape.tail = None
    classes = []
    for paint in ("fill", "stroke"):
        if name := _COLOUR_NAMES.get(shape.get(paint, "")):
            classes.append(f"{paint}-{name}")
    shape.set("class", " ".join(classes))
    shape.attrib.pop("font-family", None)
    return shape


def _describe(element: Element, graphviz_id: str, picture: Picture, shapes: list[Element]) -> None:
    kind, number = graphviz_id.rstrip("0123456789"), graphviz_id.lstrip("abcdefghijklmnopqrstuvwxyz")
    if kind == "s":
        box = picture.boxes[int(number)]
        element.attrib = {"id": _stable_id("state", box.state), "class": "node", "data-state": box.state}
    elif kind == "a":
        arrow = picture.arrows[int(number)]
        sources = json.dumps(arrow.sources, ensure_ascii=False)
        element.attrib = {
            "id": _stable_id("arrow", sources, arrow.target, arrow.moves[0].label()),
            "class": "edge",
            "data-sources": sources,
            "data-target": arrow.target,
        }
        # A wide, invisible twin of the line, which is too thin to point at.
        shapes.insert(0, Element("path", {"class": "hit", "d": shapes[0].get("d", "")}))
    elif kind == "fold":
        element.set("class", "fold")
        ElementTree.SubElement(element, "title").text = ", ".join(picture.arrows[int(number)].sources)
    else:
        element.set("class", "marker")


def _stable_id(kind: str, *names: str) -> str:
    """The same across redraws, so that a morph keeps the element, and its focus."""
    return f"{kind}-{hashlib.blake2b(json.dumps(names).encode(), digest_size=8).hexdigest()}"
