"""Finds room for the counts and notes on a state's edge, where they hide no arrowhead and no other pill."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Corner = Literal["top right", "top left", "bottom right"]

_OVERHANG = 8
_CLEARANCE = 1.5
# No pill reaches further above or below its state.
_REACH = 20


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Iterable[tuple[float, float]]) -> "Rectangle":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def overlap(self, other: "Rectangle") -> float:
        across = min(self.right, other.right) - max(self.left, other.left) + _CLEARANCE
        down = min(self.bottom, other.bottom) - max(self.top, other.top) + _CLEARANCE
        return max(across, 0) * max(down, 0)


class Edge:
    """The outline of one state, with the arrowheads that touch it. It adds to the picture's `pills`."""

    def __init__(self, box: Rectangle, arrowheads: list[Rectangle], pills: list[Rectangle]) -> None:
        self._box, self._pills = box, pills
        top, bottom = box.top - _REACH, box.bottom + _REACH
        self._taken = [*arrowheads, *(pill for pill in pills if pill.top < bottom and pill.bottom > top)]

    def place(self, width: float, height: float, corner: Corner) -> Rectangle:
        """At that corner if it is free, or else as near to it as there is room."""
        least, best = float("inf"), self._box
        for left, top in self._spots(width, height, corner):
            spot = Rectangle(left, top, left + width, top + height)
            if (hidden := sum(map(spot.overlap, self._taken))) < least:
                least, best = hidden, spot
            if not hidden:
                break
        self._taken.append(best)
        self._pills.append(best)
        return best

    def _spots(self, width: float, height: float, corner: Corner) -> Iterator[tuple[float, float]]:
        box, inside = self._box, round(height / 3)
        rows = [box.top + inside - height, box.bottom - inside]
        # From the corner outwards, for as long as the pill still touches the box. Then along its edge.
        outwards = range(_OVERHANG, int(width) - _OVERHANG, 4)
        inwards = range(_OVERHANG, int(width - box.right + box.left), -4)
        for top in rows if corner.startswith("top") else reversed(rows):
            for overhang in (*outwards, *inwards):
                yield box.left - overhang if corner.endswith("left") else box.right + overhang - width, top
        for top in rows:  # The far corners.
            for overhang in outwards:
                yield box.right + overhang - width if corner.endswith("left") else box.left - overhang, top
