"""Cuts each arrow of a tree into segments, one for each parent that it runs in.

Inside a parent, every segment points down. An arrow that leads back up has its segments reversed, so it
leaves its parents by their top and enters others by their bottom, and never has to go round them.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from statedeck.diagram.parts import top_down
from statedeck.diagram.sketch import Link, Sketch

# As the tail of a segment, its parent's top; as the head, its bottom.
BORDER = "border"
# Where the two halves of an arrow between regions meet, below them both.
TURN = "turn"


@dataclass(frozen=True, eq=False)
class Segment:
    """`tail` and `head` are children of `parent`, BORDER or TURN."""

    link: Link
    parent: str | None
    tail: str
    head: str
    is_reversed: bool = False
    has_label: bool = False

    def goes_on_in(self, child: str) -> bool:
        """Whether the arrow passes that end's border, and does not stop at it."""
        return child not in (self.link.source, self.link.target, BORDER, TURN)


class _Crossing(NamedTuple):
    """The innermost parent that an arrow stays in, and the nodes from there down to each of its ends."""

    parent: str | None
    to_source: list[str]
    to_target: list[str]


def routes_of(sketch: Sketch) -> dict[Link, list[Segment]]:
    """Each arrow's segments, from its source to its target."""
    parents = {node.id: node.parent for node in sketch.nodes}
    crossings = {link: _crossing(link, parents) for link in sketch.links}
    onward: dict[str, list[str]] = defaultdict(list)
    for _, to_source, to_target in crossings.values():
        if to_source and to_target:
            onward[to_source[0]].append(to_target[0])
    # The initial markers come first among the nodes, so each parent's walk begins at its own.
    rank = {name: index for index, name in enumerate(top_down(parents, onward.__getitem__))}
    regions = {node.id for node in sketch.nodes if node.is_region}
    routes = {}
    for link, (parent, to_source, to_target) in crossings.items():
        source, target = (chain[0] if chain else BORDER for chain in (to_source, to_target))
        if source != target and {source, target} <= regions:
            leaves_by_top, enters_by_top = False, False
            middle = [
                Segment(link, parent, source, TURN, False, True),
                Segment(link, parent, target, TURN, True),
            ]
        elif BORDER not in (source, target) and rank[source] > rank[target]:
            leaves_by_top, enters_by_top = True, False
            middle = [Segment(link, parent, target, source, True, True)]
        else:
            leaves_by_top, enters_by_top = False, True
            middle = [Segment(link, parent, source, target, False, True)]
        out = _to_border(link, to_source, leaves_by_top, is_reversed=leaves_by_top)
        into = _to_border(link, to_target, enters_by_top, is_reversed=not enters_by_top)
        routes[link] = [*reversed(out), *middle, *into]
    return routes


def _crossing(link: Link, parents: dict[str, str | None]) -> _Crossing:
    if link.source == link.target:
        return _Crossing(parents[link.source], [link.source], [link.target])
    to_source, to_target = _from_the_top(link.source, parents), _from_the_top(link.target, parents)
    shared = sum(one == other for one, other in zip(to_source, to_target, strict=False))
    return _Crossing(to_source[shared - 1] if shared else None, to_source[shared:], to_target[shared:])


def _from_the_top(node: str | None, parents: dict[str, str | None]) -> list[str]:
    return [] if node is None else [*_from_the_top(parents[node], parents), node]


def _to_border(link: Link, chain: list[str], is_top: bool, is_reversed: bool) -> list[Segment]:
    """The outermost comes first."""
    return [
        Segment(link, parent, *((BORDER, child) if is_top else (child, BORDER)), is_reversed)
        for parent, child in pairwise(chain)
    ]
