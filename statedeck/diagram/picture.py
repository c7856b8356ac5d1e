"""Decides what a diagram shows: which boxes, and which arrows after merging and folding."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from statedeck.definition import Definition, State, Transition
from statedeck.definition.graph import reachable
from statedeck.definition.moves import Move, is_end, moves_of
from statedeck.text import shorten

# Many arrows into one state cross everything: unfolded, 100 of them take layout from 0.04 s to 40 s.
_FOLD_FROM_STATES = 5
_MOST_MOVES, _MOST_EFFECTS = 12, 3


@dataclass(frozen=True)
class View:
    """How to draw. None of this is part of a definition."""

    direction: Literal["TB", "LR"] = "TB"
    show_commands: bool = False
    unfold: bool = False
    # Leaves space for figures and words to be drawn over it.
    is_roomy: bool = False


class Box(NamedTuple):
    state: str
    is_end: bool
    # The events that go nowhere, listed inside the box.
    inside: list[Move]
    # How many neighbouring states a partial picture leaves out.
    hidden_neighbours: int
    # The calls that its onEnter makes and the children that it starts, unless `inside` shows them.
    effects: list[str]


class Arrow(NamedTuple):
    """Every move from one state to another or, if folded, one event from many states."""

    sources: list[str]
    target: str
    moves: list[Move]

    @property
    def is_folded(self) -> bool:
        return len(self.sources) > 1


class Picture(NamedTuple):
    name: str
    initial_state: str | None
    boxes: list[Box]
    arrows: list[Arrow]
    # In words, if the workflow starts by itself.
    schedule: str | None


class Line(NamedTuple):
    """One line of text in a box or on an arrow: a move's label, one of its effects, or a remark."""

    text: str
    role: Literal["move", "effect", "remark"]
    move: Move | None = None


def lines_of(moves: list[Move], show_commands: bool = False) -> list[Line]:
    lines = []
    for move in moves[:_MOST_MOVES]:
        lines.append(Line(move.label(show_commands), "move", move))
        lines += [Line(text, "effect", move) for text in _effects_on_the_way(move)]
    if len(moves) > _MOST_MOVES:
        lines.append(Line(f"and {len(moves) - _MOST_MOVES:,} more", "remark"))
    return lines


def _effects_on_the_way(move: Move) -> list[str]:
    """Those of an onEnter are shown once, in its state's box, and not on each of its arrows."""
    if move.kind == "error" or (move.is_automatic and move.target is not None):
        return []
    return _effects(move.transition)


def _box(state: State, inside: list[Move]) -> Box:
    is_listed = any(move.is_automatic for move in inside)
    return Box(state.name, is_end(state), inside, 0, [] if is_listed else _effects(state.on_enter))


def _effects(transition: Transition | None) -> list[str]:
    """These are shown even while commands are hidden, since they reach outside the instance."""
    effects = (command.effect for command in transition.commands if command.effect) if transition else ()
    texts = list(dict.fromkeys(f"{each.about.sign} {shorten(each.describe(), 60)}" for each in effects))
    rest = len(texts) - _MOST_EFFECTS
    return texts if rest < 2 else [*texts[:_MOST_EFFECTS], f"and {rest:,} more"]


def picture_of(definition: Definition, view: View) -> Picture:
    inside: dict[str, list[Move]] = defaultdict(list)
    alike: dict[tuple[str, ...], list[Move]] = defaultdict(list)
    moves = moves_of(definition)
    for move in moves:
        if move.target is None:
            inside[move.source].append(move)
        elif move.target != move.source and not move.is_automatic:
            texts = move.label(view.show_commands), *_effects_on_the_way(move)
            alike[move.target, move.transition.name, *texts].append(move)

    folded = [] if view.unfold else [each for each in alike.items() if len(each[1]) >= _FOLD_FROM_STATES]
    in_a_fold = {id(move) for _, group in folded for move in group}
    between: dict[tuple[str, str], list[Move]] = defaultdict(list)
    for move in moves:
        if move.target is not None and id(move) not in in_a_fold:
            between[move.source, move.target].append(move)

    arrows = [Arrow([source], target, group) for (source, target), group in between.items()]
    arrows += [Arrow([move.source for move in group], key[0], group[:1]) for key, group in folded]
    boxes = [_box(state, inside[name]) for name, state in definition.states.items()]
    initial = definition.initial_state if definition.initial_state in definition.states else None
    schedule = None if definition.schedule is None else str(definition.schedule)
    return Picture(definition.name, initial, boxes, arrows, schedule)


def with_removed(picture: Picture, before: Picture) -> Picture:
    """Adds the states and arrows that only an earlier version has."""
    states = {box.state for box in picture.boxes}
    pairs = {(source, arrow.target) for arrow in picture.arrows for source in arrow.sources}
    gone = (
        arrow._replace(sources=[source for source in arrow.sources if (source, arrow.target) not in pairs])
        for arrow in before.arrows
    )
    return picture._replace(
        boxes=picture.boxes + [box for box in before.boxes if box.state not in states],
        arrows=picture.arrows + [arrow for arrow in gone if arrow.sources],
    )


def neighbourhood(picture: Picture, focus: str, most_states: int) -> Picture:
    """The part of a picture nearest to `focus`."""
    neighbours: dict[str, dict[str, None]] = defaultdict(dict)
    for arrow in picture.arrows:
        for source in arrow.sources:
            neighbours[source][arrow.target] = None
        if not arrow.is_folded:
            neighbours[arrow.target][arrow.sources[0]] = None
    shown = set(reachable([focus], neighbours.__getitem__)[:most_states])
    boxes = [
        box._replace(hidden_neighbours=len(neighbours[box.state].keys() - shown))
        for box in picture.boxes
        if box.state in shown
    ]
    initial = picture.initial_state if picture.initial_state in shown else None
    arrows = _arrows_among(picture, shown, focus, most_states * 3)
    return picture._replace(initial_state=initial, boxes=boxes, arrows=arrows)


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
    for source, target in pairs:
        onward[source].append(target)
        joined[source].append(target)
        joined[target].append(source)
    # As in Graphviz, a depth-first walk orders the states, and each goes below its earlier neighbours.
    path = [picture.initial_state] if picture.initial_state else []
    untried = {state: iter(onward[state]) for state in path}
    last_to_first = []
    while path:
        if following := next((to for to in untried[path[-1]] if to not in untried), None):
            untried[following] = iter(onward[following])
            path.append(following)
        else:
            last_to_first.append(path.pop())
    rows: dict[str, int] = {}
    for state in reversed(last_to_first):
        rows[state] = 1 + max((rows[each] for each in joined[state] if each in rows), default=0)
    return sum(max(abs(rows[a] - rows[b]) - 1, 0) for a, b in pairs if a in rows and b in rows)
