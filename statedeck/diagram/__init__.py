"""Draws a definition with Graphviz, for a page or as a file."""

from statedeck.diagram.drawing import FORMATS, Drawing, draw, export
from statedeck.diagram.layout import LayoutError
from statedeck.diagram.picture import View
from statedeck.diagram.svg import Badge, Marks, label_key

__all__ = ["FORMATS", "Badge", "Drawing", "LayoutError", "Marks", "View", "draw", "export", "label_key"]
