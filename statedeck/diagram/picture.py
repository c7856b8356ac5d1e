"""Decides what a diagram shows: which boxes, and which arrows after collapsing, merging and folding."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

from statedeck.definition import Definition, State
from statedeck.definition.moves import Move, drawn_moves, is_end
from statedeck.diagram.lines import Line, lines_in, lines_of

# Many arrows into one state cross everything: unfolded, 100 of them take layout from 0.04 s to 40 s.
_FOLD_FROM_STATES = 5


@dataclass(frozen=True)
class View:
    """How to draw. None of this is part of a definition."""

    direction: Literal["TB", "LR"] = "TB"
    show_commands: bool = False
    unfold: bool = False
    # Leaves space for figures and words to be drawn over it.
    is_roomy: bool = False
    # The parents that are drawn as one box. Any other name is passed over.
    collapsed: frozenset[str] = frozenset()


class Box(NamedTuple):
    state: str
    # What goes under its name.
    lines: list[Line]
    parent: str | None
    is_end: bool
    is_parent: bool
    is_parallel: bool
    is_region: bool
    history: str | None
    # The states inside it, if it is collapsed.
    hidden: list[str]


class Arrow(NamedTuple):
    """Every move from one box to another or, if folded, one event from many boxes."""

    sources: list[str]
    target: str
    moves: list[Move]
    lines: list[Line]

    @property
    def is_folded(self) -> bool:
        return len(self.sources) > 1


class Start(NamedTuple):
    """An arrow from the initial marker of a parent, or with None from the workflow's."""

    parent: str | None
    target: str


class Picture(NamedTuple):
    name: str
    starts: list[Start]
    # A parent comes before all that is inside it.
    boxes: list[Box]
    arrows: list[Arrow]
    # In words, if the workflow starts by itself.
    schedule: str | None

    @property
    def initial_state(self) -> str | None:
        return next((start.target for start in self.starts if start.parent is None), None)

    @property
    def is_nested(self) -> bool:
        return any(box.parent is not None for box in self.boxes)

    def box_names(self) -> dict[str, str]:
        """For each state, the box that stands for it."""
        return {name: box.state for box in self.boxes for name in (box.state, *box.hidden)}


def picture_of(definition: Definition, view: View) -> Picture:
    box_of: dict[str, str] = {}
    hidden: dict[str, list[str]] = defaultdict(list)
    for name, state in definition.states.items():
        box_of[name] = next((each for each in reversed(state.ancestors) if each in view.collapsed), name)
        if box_of[name] != name:
            hidden[box_of[name]].append(name)

    staying: dict[str, list[Move]] = defaultdict(list)
    going: list[tuple[str, str, Move]] = []
    for move in drawn_moves(definition):
        if move.target is None:
            staying[move.source].append(move)
        elif box_of[move.source] != box_of[move.target] or move.source == move.target == box_of[move.source]:
            going.append((box_of[move.source], box_of[move.target], move))

    shown = [state for name, state in definition.states.items() if box_of[name] == name]
    boxes = [_box(definition, state, staying[state.name], hidden[state.name], view) for state in shown]
    starts = [Start(None, box_of[name]) for name in definition.initial if name in box_of]
    for state in shown:
        if state.children and not hidden[state.name] and _needs_marker(state):
            starts += [Start(state.name, box_of[name]) for name in state.initial]
    schedule = None if definition.schedule is None else str(definition.schedule)
    arrows = _arrows(definition, going, view)
    return Picture(definition.name, list(dict.fromkeys(starts)), boxes, arrows, schedule)


def _needs_marker(parent: State) -> bool:
    return not (parent.is_parallel and set(parent.initial) <= set(parent.children))


def _box(definition: Definition, state: State, staying: list[Move], hidden: list[str], view: View) -> Box:
    lines = lines_in(definition, state, staying, view.show_commands)
    if hidden:
        lines.append(Line(f"{len(hidden):,} state{'s' * (len(hidden) > 1)} inside", "link"))
    return Box(
        state.name,
        lines,
        state.parent,
        is_end=is_end(state) or state.is_final,
        is_parent=bool(state.children),
        is_parallel=state.is_parallel,
        is_region=state.region == state.name and state.history is None,
        history=state.history,
        hidden=hidden,
    )


def _arrows(definition: Definition, going: list[tuple[str, str, Move]], view: View) -> list[Arrow]:
    def wording(move: Move) -> tuple[str, ...]:
        return move.transition.name, *(line.text for line in lines_of(definition, [move], view.show_commands))

    def arrow(sources: list[str], target: str, moves: list[Move]) -> Arrow:
        """What several states have in common is said once."""
        first_source: dict[tuple[str, ...], str] = {}
        said = [move for move in moves if first_source.setdefault(wording(move), move.source) == move.source]
        return Arrow(sources, target, moves, lines_of(definition, said, view.show_commands))

    alike: dict[tuple[str, ...], dict[str, list[Move]]] = defaultdict(lambda: defaultdict(list))
    for source, target, move in () if view.unfold else going:
        if source != target and not move.is_automatic:
            alike[target, *wording(move)][source].append(move)
    folds = [
        arrow(list(by_source), key[0], [move for moves in by_source.values() for move in moves])
        for key, by_source in alike.items()
        if len(by_source) >= _FOLD_FROM_STATES
    ]
    in_a_fold = {id(move) for fold in folds for move in fold.moves}
    between: dict[tuple[str, str], list[Move]] = defaultdict(list)
    for source, target, move in going:
        if id(move) not in in_a_fold:
            between[source, target].append(move)
    return [arrow([source], target, moves) for (source, target), moves in between.items()] + folds


def with_removed(picture: Picture, before: Picture) -> Picture:
    """Adds the states and arrows that only an earlier version has."""
    box_of = picture.box_names()
    gone = {box.state: [name for name in box.hidden if name not in box_of] for box in before.boxes}
    boxes = [
        box._replace(hidden=box.hidden + gone.get(box.state, [])) if box.hidden else box
        for box in picture.boxes
    ]
    for box in before.boxes:
        if box.state not in box_of:
            boxes.append(box._replace(parent=box_of.get(box.parent or ""), hidden=gone[box.state]))
            box_of[box.state] = box.state
    pairs = {(source, arrow.target) for arrow in picture.arrows for source in arrow.sources}
    arrows = list(picture.arrows)
    for arrow in before.arrows:
        target = box_of[arrow.target]
        sources = [box_of[source] for source in arrow.sources if (box_of[source], target) not in pairs]
        if sources:
            moves = [move for move in arrow.moves if (move.source, move.target) not in pairs]
            arrows.append(Arrow(sources, target, moves or arrow.moves, arrow.lines))
    return picture._replace(boxes=boxes, arrows=arrows)
