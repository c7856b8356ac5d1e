"""Writes a tree as DOT in which everything has its place, so that Graphviz only has to paint it."""

import json
from collections.abc import Callable, Mapping

from statedeck.diagram.dot import new_graph
from statedeck.diagram.sketch import PALETTE, Sketch
from statedeck.diagram.tree_layout import POINTS_PER_INCH, Point, TreeLayout

# Graphviz's engine that keeps the places that it is given.
_AS_GIVEN = "nop2"
_ARROWHEAD = 8
_HEADER_PADDING = 5
_WIDEST_CELL = 65_535


def placed_dot(
    sketch: Sketch, lay_out: Callable[[str], bytes], effort: Mapping[str, str], **graph_attributes: str
) -> str:
    """`lay_out` gives Graphviz's JSON for some DOT, and `effort` has attributes that bound its work."""
    measured = _measure(sketch, lay_out)
    placement = TreeLayout(sketch, measured, lay_out, effort).placement()
    graph = new_graph(sketch.view, layout=_AS_GIVEN, outputorder="nodesfirst", **graph_attributes)
    # Parents go first, so that they are painted under what they hold.
    for node in sorted(sketch.nodes, key=lambda node: ("shape", "point") in node.attributes):
        look = dict(node.attributes)
        if node.is_open:
            size = placement.sizes[node.id]
            look |= {
                "label": _header(look["label"], int(size.real - measured[node.id].real)),
                "labelloc": "t",
                "margin": "0",
                "fixedsize": "true",
                "width": f"{size.real / POINTS_PER_INCH:.4f}",
                "height": f"{size.imag / POINTS_PER_INCH:.4f}",
            }
        graph.node(node.id, id=node.id, pos=_written(placement.centres[node.id]), **look)
    for link in sketch.links:
        look = dict(link.attributes)
        if "label" in look:
            look["lp"] = _written(placement.labels[link.id])
        path = _spline(placement.paths[link.id], has_tail="arrowtail" in look)
        graph.edge(link.source, link.target, id=link.id, pos=path, **look)
    return str(graph.source)


def _measure(sketch: Sketch, lay_out: Callable[[str], bytes]) -> dict[str, Point]:
    graph = new_graph(sketch.view, layout=_AS_GIVEN)
    for node in sketch.nodes:
        look = dict(node.attributes)
        if node.is_open:
            look = {"label": _header(look["label"], 0), "shape": "plain"}
        graph.node(node.id, pos="0,0", **look)
    for link in sketch.links:
        if label := dict(link.attributes).get("label"):
            graph.node(link.id, label, pos="0,0", shape="plain")
    sizes = {
        each["name"]: complex(float(each["width"]), float(each["height"])) * POINTS_PER_INCH
        for each in json.loads(lay_out(graph.source))["objects"]
    }
    for link in sketch.links if sketch.view.is_roomy else ():
        if link.id in sizes:  # A line of figures may go under it.
            sizes[link.id] += 14j
    return sizes


def _header(label: str, spare_width: int) -> str:
    """At the left, over a rule that spans the parent."""
    return (
        f'<<TABLE BORDER="1" SIDES="B" COLOR="{PALETTE["rule"]}" CELLBORDER="0" CELLSPACING="0" '
        f'CELLPADDING="{_HEADER_PADDING}"><TR><TD>{label[1:-1]}</TD>'
        f'<TD CELLPADDING="0" WIDTH="{min(spare_width + 4, _WIDEST_CELL)}"></TD></TR></TABLE>>'
    )


def _spline(path: list[Point], has_tail: bool) -> str:
    tips = [f"e,{_written(path[-1])}"]
    if has_tail:
        tips.insert(0, f"s,{_written(path[0])}")
        path = _short_of_its_end(path[::-1])[::-1]
    return " ".join([*tips, *map(_written, _short_of_its_end(path))])


def _short_of_its_end(path: list[Point]) -> list[Point]:
    """Leaves room for an arrowhead."""
    tip = path[-1]
    while len(path) > 4 and abs(path[-4] - tip) < _ARROWHEAD:
        path = path[:-3]
    towards = next((point - tip for point in reversed(path) if abs(point - tip) > _ARROWHEAD / 2), -1j)
    end = tip + towards / abs(towards) * _ARROWHEAD
    return [*path[:-3], *(end if abs(point - tip) < _ARROWHEAD else point for point in path[-3:-1]), end]


def _written(point: Point) -> str:
    return f"{point.real:.2f},{-point.imag:.2f}"
