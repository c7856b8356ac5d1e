"""For a picture that may be too large: what laying it out would cost, and the part around one state."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from statedeck.definition.graph import reachable
from statedeck.diagram.lines import Line
from statedeck.diagram.picture import Arrow, Box, Picture


def neighbourhood(picture: Picture, focus: str, most_states: int) -> Picture:
    """The part of a picture nearest to `focus`, inside the parents that hold it."""
    parents = {box.state: box.parent for box in picture.boxes}
    neighbours: dict[str, dict[str, None]] = defaultdict(dict)
    for arrow in picture.arrows:
        for source in arrow.sources:
            neighbours[source][arrow.target] = None
        if not arrow.is_folded:
            neighbours[arrow.target][arrow.sources[0]] = None
    for parent, child in _ways_in(picture):
        neighbours[parent][child] = neighbours[child][parent] = None
    shown = set(reachable([focus], neighbours.__getitem__)[:most_states])
    for box in reversed(picture.boxes):
        if box.state in shown and box.parent is not None:
            shown.add(box.parent)
    for child, holder in parents.items():
        if holder is not None:
            neighbours[holder][child] = None
    boxes = [
        _with_more(box, len(neighbours[box.state].keys() - shown))
        for box in picture.boxes
        if box.state in shown
    ]
    starts = [start for start in picture.starts if start.target in shown]
    arrows = _arrows_among(picture, shown, focus, most_states * 3)
    return picture._replace(starts=starts, boxes=boxes, arrows=arrows)


def _ways_in(picture: Picture) -> list[tuple[str, str]]:
    """From each parent to the states that entering it leads to."""
    regions = [(box.parent, box.state) for box in picture.boxes if box.is_region]
    return [(parent, child) for parent, child in (*picture.starts, *regions) if parent is not None]


def _with_more(box: Box, left_out: int) -> Box:
    more = [Line(f"+{left_out:,} more connected", "link")] if left_out else []
    return box._replace(lines=box.lines + more)


def _arrows_among(picture: Picture, shown: Collection[str], focus: str, most: int) -> list[Arrow]:
    arrows = [a for a in picture.arrows if a.target in shown and any(source in shown for source in a.sources)]
    if len(arrows) > most:  # So densely connected that even these few states would be slow.
        return [arrow for arrow in arrows if focus in (arrow.target, *arrow.sources)][:most]
    return arrows


def rows_crossed(picture: Picture) -> int:
    """Roughly how many rows of states the arrows pass, which tells the cost of a layout before it is run."""
    onward: dict[str, list[str]] = defaultdict(list)
    joined: dict[str, list[str]] = defaultdict(list)
    pairs = [(arrow.sources[0], arrow.target) for arrow in picture.arrows if not arrow.is_folded]
    for source, target in (*pairs, *_ways_in(picture)):
        onward[source].append(target)
        joined[source].append(target)
        joined[target].append(source)
    rows: dict[str, int] = {}
    first = [start.target for start in picture.starts if start.parent is None]
    for state in top_down(first, onward.__getitem__):
        rows[state] = 1 + max((rows[each] for each in joined[state] if each in rows), default=0)
    return sum(max(abs(rows[a] - rows[b]) - 1, 0) for a, b in pairs if a in rows and b in rows)


def top_down(roots: Iterable[str], onward: Callable[[str], Iterable[str]]) -> list[str]:
    """As in Graphviz, by a depth-first walk. Only an arrow that closes a cycle points against this order."""
    path, seen, last_to_first = [("", iter(roots))], set(), []
    while path:
        following = next((to for to in path[-1][1] if to not in seen), None)
        if following is None:
            last_to_first.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((following, iter(onward(following))))
    return last_to_first[-2::-1]
