"""Pure operations on a definition's document, valid or not: editing it, mending it and comparing two."""

from statedeck.design.diff import Comparison, Difference, compare
from statedeck.design.edits import Edit, Edited, apply_edit, parse_edit
from statedeck.design.fixes import Fix, fixes_for
from statedeck.design.skeleton import handler_skeleton

__all__ = [
    "Comparison",
    "Difference",
    "Edit",
    "Edited",
    "Fix",
    "apply_edit",
    "compare",
    "fixes_for",
    "handler_skeleton",
    "parse_edit",
]
