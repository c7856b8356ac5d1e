"""The two things asked of a diagram: one for a page, and one as a file."""

import functools
from time import monotonic
from typing import NamedTuple

from statedeck.definition import Definition
from statedeck.diagram.dot import to_dot
from statedeck.diagram.layout import LayoutError, graphviz_for, run_graphviz
from statedeck.diagram.parts import neighbourhood, rows_crossed
from statedeck.diagram.picture import Picture, View, picture_of, with_removed
from statedeck.diagram.sketch import FONT, Sketch, sketch_of
from statedeck.diagram.svg import Marks, for_page
from statedeck.diagram.tree_dot import placed_dot

FORMATS = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "dot": "text/vnd.graphviz",
}

_PAGE_SECONDS = 1.5
_EXPORT_SECONDS = 30.0
# Past these, the whole diagram is not even tried on a page: it would be too slow, and too small to read.
_MOST_STATES, _MOST_ARROWS, _MOST_ROWS_CROSSED = 250, 600, 2_000
_NEIGHBOURHOOD_STATES = 24
# Placing and curving this many long arrows with care takes Graphviz from several seconds to minutes.
_ROUGH_FROM_ROWS_CROSSED = 3_000
_ROUGH = {"nslimit": "0.2", "nslimit1": "1", "mclimit": "0.1", "splines": "line"}
# Twice the screen's resolution, and shrunk where needed to keep the bitmap's memory bounded.
_PNG = {"dpi": "144", "size": "60,60"}


class Drawing(NamedTuple):
    """`focus` is set when only the states around that one are shown."""

    svg: str
    shown_states: int
    has_folds: bool
    focus: str | None


def draw(
    definition: Definition, view: View, focus: str | None, marks: Marks, before: Definition | None = None
) -> Drawing:
    """The whole diagram or, if that would take much over a second, the neighbourhood of `focus`.

    What only the version `before` has is drawn too.
    """
    picture = picture_of(definition, view)
    if before is not None:
        picture = with_removed(picture, picture_of(before, view))
    is_small = len(picture.boxes) <= _MOST_STATES and len(picture.arrows) <= _MOST_ARROWS
    if is_small and rows_crossed(picture) <= _MOST_ROWS_CROSSED:
        svg = _lay_out_for_page(sketch_of(picture, view, has_toggles=True), minute=int(monotonic() // 60))
        if svg is not None:
            return _drawing(svg, picture, None, marks)
    focus = picture.box_names().get(focus or "") or picture.initial_state or picture.boxes[0].state
    part = neighbourhood(picture, focus, _NEIGHBOURHOOD_STATES)
    return _drawing(_lay_out(sketch_of(part, view, has_toggles=True), _EXPORT_SECONDS), part, focus, marks)


def _drawing(svg: bytes, picture: Picture, focus: str | None, marks: Marks) -> Drawing:
    has_folds = any(arrow.is_folded for arrow in picture.arrows)
    return Drawing(for_page(svg, picture, marks), len(picture.boxes), has_folds, focus)


# Both are keyed by the sketch, so an edit that leaves the picture as it was runs no layout.
@functools.lru_cache(maxsize=128)
def _lay_out(sketch: Sketch, seconds: float) -> bytes:
    return _paint(sketch, "svg", seconds, {})


@functools.lru_cache(maxsize=128)
def _lay_out_for_page(sketch: Sketch, minute: int) -> bytes | None:
    """A layout that was too slow is tried again in another minute, since the machine may have been busy."""
    try:
        return _lay_out(sketch, _PAGE_SECONDS)
    except LayoutError:
        return None


def export(definition: Definition, file_format: str, view: View) -> bytes:
    """The whole diagram as a file in one of FORMATS."""
    picture = picture_of(definition, view)
    if file_format == "dot":
        return to_dot(sketch_of(picture, view)).encode()
    effort = _ROUGH if rows_crossed(picture) >= _ROUGH_FROM_ROWS_CROSSED else {}
    drawn = _paint(sketch_of(picture, view), file_format, _EXPORT_SECONDS, effort)
    if file_format == "svg":  # Whoever opens the file may not have the font.
        return drawn.replace(f'font-family="{FONT}"'.encode(), f'font-family="{FONT},sans-serif"'.encode())
    return drawn


def _paint(sketch: Sketch, file_format: str, seconds: float, effort: dict[str, str]) -> bytes:
    size = _PNG if file_format == "png" else {}
    if not sketch.is_nested:
        return run_graphviz(to_dot(sketch, **effort, **size), file_format, seconds)
    with graphviz_for(seconds) as run:
        return run(placed_dot(sketch, lambda dot: run(dot, "json0"), effort, **size), file_format)
