"""Writes a definition as a Mermaid state diagram."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from statedeck.data import JsonObject
from statedeck.definition import Definition, Finding, State
from statedeck.definition.model import JOIN_WORDS, HandlerRef
from statedeck.definition.moves import AUTOMATIC_WORDS, Move, drawn_moves, is_end
from statedeck.formats.losses import STRUCTURE, Loss, keys_left_out, summary
from statedeck.formats.mermaid_labels import FAILS, INTERNAL, LOCAL, OTHERWISE
from statedeck.formats.mermaid_syntax import HISTORY, SIGNATURE
from statedeck.text import Location

_PLAIN_ID = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Mermaid also takes a line that ends in "direction" and one that starts with "TB" for a single statement.
_RESERVED = re.compile(
    r"state|statediagram|note|class|classdef|style|.*direction|scale|hide|end|as|default|click|href"
    r"|acctitle|accdescr|root|root_start|root_end",
    re.IGNORECASE,
)
# Whatever Mermaid could read as syntax, Markdown or HTML, anywhere in a label.
_UNSAFE = r"[^\w ,.'/?!+=@()-]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) |^ | $"
_UNSAFE_IN_TEXT = re.compile(_UNSAFE, re.IGNORECASE)
# And whatever an import would take for a part of the label around a name.
_UNSAFE_IN_NAME = re.compile(
    rf"{_UNSAFE}|(?<![^ ])/|/(?![^ ])|,|(?<![^ ])a(?=(?:fter|t)\b)| (?=fails$)|\((?=(?:internal|local)\)$)"
    r"|^o(?=n (?:enter|done)$)|^a(?=lways$)|^e(?=lse$)|(?<=directio)n$|(?<![^ ])w(?=hen a(?:ll|ny) child)",
    re.IGNORECASE,
)


def to_mermaid(definition: Definition, direction: str = "TB", show_commands: bool = False) -> str:
    lines = [SIGNATURE + _text(definition.name)]
    lines += [] if direction == "TB" else [f"direction {direction}"]
    lines += _Writer(definition, show_commands).lines()
    # A comment that starts with a brace would be a directive, and one with "}%%" in it could end one.
    lines += [
        f"%% Note: {str(loss).replace('%', '#37;')}" for loss in mermaid_losses(definition, show_commands)
    ]
    return "stateDiagram-v2\n" + "".join(f"    {line}\n" for line in lines)


def mermaid_losses(definition: Definition, show_commands: bool = False) -> list[Finding]:
    """One finding for each kind of thing that the diagram leaves out, at the first place that has it."""

    def is_drawn(at: Location, body: JsonObject) -> bool:
        if at[-1] == "commands":
            return show_commands or not any(map(body.get, ("targetState", "errorState", "branches")))
        return at[-1] in {*STRUCTURE, "errorState", "join"}

    return summary([*keys_left_out(definition, "The diagram", is_drawn), *_changes(definition)])


def _changes(definition: Definition) -> Iterator[Loss]:
    for state in definition.states.values():
        if state.is_parallel and state.initial != state.children:
            yield (
                (*state.location, "initialState"),
                "The diagram leaves out a parallel state's initial states",
            )
        if state.is_parallel and len(state.children) == 1:
            yield state.location, "A parallel state with one region is drawn as a plain parent"
    if definition.events:
        yield ("events",), "Root events are drawn as events of each state that offers them"


class _Writer:
    """Mermaid puts a state in the last block that mentions it. So an arrow across borders is in none."""

    def __init__(self, definition: Definition, show_commands: bool) -> None:
        self._definition, self._states, self._show_commands = definition, definition.states, show_commands
        self._spare = (f"s{number}" for number in itertools.count(1) if f"s{number}" not in self._states)
        self._ids = {name: name if _is_plain(name) else next(self._spare) for name in self._states}
        self._inside: dict[str | None, list[State]] = defaultdict(list)
        self._arrows: dict[str | None, list[str]] = defaultdict(list)
        self._forks: dict[str | None, list[str]] = defaultdict(list)
        for state in self._states.values():
            self._inside[state.parent].append(state)

    def lines(self) -> list[str]:
        for move in drawn_moves(self._definition):
            is_entry = move.transition is self._states[move.source].on_enter and self._has_entry_line(
                move.source
            )
            if not is_entry and move.target in (None, *move.targets[:1]):
                self._add_arrow(move)
        return self._block(None, self._definition.initial)

    def _add_arrow(self, move: Move) -> None:
        source, targets = self._states[move.source], move.targets or (move.source,)
        # The arrows of one transition stay together, since their order is that of its branches.
        ways = [move.transition.targets, *(branch.targets for branch in move.transition.branches)]
        is_among_siblings = all(len(way) < 2 for way in ways) and all(
            self._states[name].parent == source.parent for name in move.transition.destinations
        )
        block = source.parent if is_among_siblings and source.region != source.name else None
        is_local = move.target and not move.reenter and all(source.holds(self._states[to]) for to in targets)
        # A description would replace a state's name, so an event that stays put is drawn as a loop.
        suffix = LOCAL if is_local else "" if move.target else INTERNAL
        label = "" if move.kind == "default" else f" : {self._label(move)}{suffix}"
        arrow = f"{self._ids[move.source]} --> {self._head(targets, None)}{label}"
        self._arrows[block].append(arrow)

    def _head(self, targets: tuple[str, ...], block: str | None) -> str:
        """A fork leads to several targets, or to one that `block` must not mention."""
        if len(targets) == 1 and block in (None, self._states[targets[0]].parent):
            return self._ids[targets[0]]
        fork = next(self._spare)
        self._forks[block].append(f"state {fork} <<fork>>")
        self._arrows[None] += [f"{fork} --> {self._ids[target]}" for target in targets]
        return fork

    def _block(self, parent: str | None, initial: tuple[str, ...]) -> list[str]:
        start = f"[*] --> {self._head(initial, parent)}"
        states = [line for state in self._inside[parent] for line in self._state(state)]
        ends = [
            f"{self._ids[each.name]} --> [*]"
            for each in self._inside[parent]
            if each.is_final or is_end(each)
        ]
        return [*self._forks[parent], *states, start, *self._arrows[parent], *ends]

    def _regions(self, parent: State) -> list[str]:
        lines = []
        for index, name in enumerate(parent.children):
            lines += ["--"] * bool(index) + self._state(self._states[name])
            lines += [f"{self._ids[name]} --> [*]"] * self._states[name].is_final
        return lines + [line for name in parent.histories for line in self._state(self._states[name])]

    def _state(self, state: State) -> list[str]:
        key, name = self._ids[state.name], _text(state.name)
        if state.history:
            sign = "H#42;" if state.history == "deep" else "H"
            return [f'state "{sign}" as {key}', f"{HISTORY}{key} {state.history} {name}"]
        hooks = {
            "entry": state.on_enter if self._has_entry_line(state.name) else None,
            "exit": None if is_end(state) else state.on_exit,
        }
        actions = [
            f"{when} {_commands(hook.commands)}" for when, hook in hooks.items() if hook and hook.commands
        ]
        title = [f'state "{name}" as {key}'] if key != state.name or (actions and not state.children) else []
        if not state.children:
            return (title or [key] * (not self._definition.is_flat)) + [f"{key} : {each}" for each in actions]
        # Mermaid refuses a description of a state that has others inside it.
        self._arrows[None] += [f"note left of {key} : {each}" for each in actions]
        inside = self._regions(state) if state.is_parallel else self._block(state.name, state.initial)
        return [f"{title[0] if title else f'state {key}'} {{", *(f"    {line}" for line in inside), "}"]

    def _has_entry_line(self, name: str) -> bool:
        on_enter = self._states[name].on_enter
        return not (
            self._definition.is_flat or on_enter is None or on_enter.destinations or on_enter.branches
        )

    def _label(self, move: Move) -> str:
        transition = move.transition
        parts = [AUTOMATIC_WORDS[transition.name] if move.is_automatic else _name(transition.name)]
        if move.kind == "error":
            return parts[0] + FAILS
        if timeout := transition.timeout:
            parts.append(str(timeout) if timeout.at is None else f"at {_name(str(timeout.at))}")
        if transition.join:
            parts.append(JOIN_WORDS[transition.join])
        parts += [f"[{_name(guard.name)}]" for guard in (transition.guard, move.branch_guard) if guard]
        parts += [f"[{OTHERWISE}]"] * move.is_otherwise
        # Without its commands, an arrow that goes nowhere would say nothing.
        stays = move.target is None and (move.branch or not (transition.destinations or transition.branches))
        shown = (
            move.commands if self._show_commands else (move.branch or transition).commands if stays else ()
        )
        return " ".join(parts + [_commands(shown)] * bool(shown))


def _is_plain(name: str) -> bool:
    """Whether Mermaid accepts it as an id."""
    return bool(_PLAIN_ID.fullmatch(name)) and not _RESERVED.fullmatch(name)


def _commands(commands: tuple[HandlerRef, ...]) -> str:
    return "/ " + ", ".join(_name(command.name) for command in commands)


def _text(text: str, unsafe: re.Pattern[str] = _UNSAFE_IN_TEXT) -> str:
    return unsafe.sub(lambda match: f"#{ord(match[0])};", text)


def _name(name: str) -> str:
    return _text(name, _UNSAFE_IN_NAME)
