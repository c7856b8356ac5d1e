"""Draws a definition with Graphviz, for a page or as a file."""

from statedeck.diagram.drawing import FORMATS, Drawing, draw, export
from statedeck.diagram.layout import LayoutError
from statedeck.diagram.picture import View

__all__ = ["FORMATS", "Drawing", "LayoutError", "View", "draw", "export"]
