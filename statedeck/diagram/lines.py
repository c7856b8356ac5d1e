"""The text in a box or on an arrow."""

import textwrap
from collections import defaultdict
from itertools import islice
from typing import Literal, NamedTuple

from statedeck.definition import Definition, State, Transition
from statedeck.definition.model import ON_ENTER, Branch
from statedeck.definition.moves import Move
from statedeck.text import Location, shorten

_MOST_MOVES, _MOST_EFFECTS = 12, 3
_LINE_LENGTH, _MOST_WRAPPED = 40, 3


class Line(NamedTuple):
    """`at` is the place in the document that it comes from."""

    text: str
    role: Literal["move", "effect", "remark", "timer", "link"]
    move: Move | None = None
    at: Location | None = None


def lines_of(definition: Definition, moves: list[Move], show_commands: bool) -> list[Line]:
    # One way may lead to several states in a collapsed parent.
    ways: dict[tuple[object, ...], list[Move]] = defaultdict(list)
    for move in moves:
        ways[move.source, move.location, id(move.branch), move.kind].append(move)
    lines = []
    for together in islice(ways.values(), _MOST_MOVES):
        move = together[0]
        lines.append(Line(move.label(show_commands), "move", move, move.location))
        lines += [Line(text, "remark", move, move.location) for text in _remarks(definition, together)]
        lines += [Line(text, "effect", move, move.location) for text in _effects_on_the_way(move)]
    if len(ways) > _MOST_MOVES:
        lines.append(Line(f"and {len(ways) - _MOST_MOVES:,} more", "remark"))
    return lines


def _remarks(definition: Definition, together: list[Move]) -> list[str]:
    """What a move does that its two ends would not suggest."""
    move, remarks = together[0], []
    if others := [name for name in move.targets if all(name != each.target for each in together)]:
        remarks.append(shorten(f"also to {', '.join(others)}", _LINE_LENGTH))
    target = definition.states.get(move.target or "")
    if move.target == move.source and not move.reenter:
        remarks.append("does not re-enter")
    elif target and move.source in target.ancestors and move.reenter:
        remarks.append("re-enters")
    return remarks


def lines_in(definition: Definition, state: State, staying: list[Move], show_commands: bool) -> list[Line]:
    """A flat workflow names commands only when asked to. A tree always names those of entries and exits."""
    lines = []
    if not definition.is_flat:
        staying = [move for move in staying if move.transition is not state.on_enter or move.branch]
        lines += _hook(state, state.on_enter, "on enter")
    if not any(move.transition is state.on_enter for move in staying):
        lines += [Line(text, "effect") for text in _effects(state.on_enter)]
    lines += _hook(state, state.on_exit, "on exit")
    lines += [Line(text, "effect") for text in _effects(state.on_exit)]
    listed = {id(move.transition) for move in staying}
    timers = [event for event in state.timeout_events if state.children and id(event) not in listed]
    lines += [
        Line(f"{event.name} {event.timeout}", "timer", at=state.location_of(event))
        for event in timers[:_MOST_MOVES]
    ]
    return lines + lines_of(definition, staying, show_commands)


def _hook(state: State, hook: Transition | None, words: str) -> list[Line]:
    if hook is None or not hook.commands:
        return []
    text = f"{words} / {', '.join(command.name for command in hook.commands)}"
    wrapped = textwrap.wrap(
        text, _LINE_LENGTH, max_lines=_MOST_WRAPPED, placeholder=" …", break_on_hyphens=False
    )
    return [Line(each, "remark", at=state.location_of(hook)) for each in wrapped]


def _effects_on_the_way(move: Move) -> list[str]:
    """Those of an onEnter are shown once, in its state's box, and not on each of its arrows."""
    if move.kind == "error":
        return []
    if move.is_automatic and move.transition.name == ON_ENTER and move.target is not None:
        return _effects(move.branch)
    return _effects(move)


def _effects(runner: Transition | Branch | Move | None) -> list[str]:
    """These are shown even while commands are hidden, since they reach outside the instance."""
    effects = (command.effect for command in runner.commands if command.effect) if runner else ()
    texts = list(dict.fromkeys(f"{each.about.sign} {shorten(each.describe(), 60)}" for each in effects))
    rest = len(texts) - _MOST_EFFECTS
    return texts if rest < 2 else [*texts[:_MOST_EFFECTS], f"and {rest:,} more"]
