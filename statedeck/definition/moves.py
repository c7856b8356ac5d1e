"""A definition as a flat list of ways out of each state, for diagrams, exports and tables."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from statedeck.definition.model import (
    ALWAYS,
    JOIN_WORDS,
    ON_DONE,
    ON_ENTER,
    Branch,
    Definition,
    HandlerRef,
    State,
    Transition,
)
from statedeck.records import Taken
from statedeck.text import Location

Kind = Literal["event", "timeout", "join", "automatic", "error", "default"]

DEFAULT = "default"
AUTOMATIC_WORDS = {ON_ENTER: "on enter", ON_DONE: "on done", ALWAYS: "always", DEFAULT: "by default"}


class Move(NamedTuple):
    """One destination of an event, onEnter, onDone or `always`. With no `target`, the instance stays.

    A way that leads to several states at once makes one move for each.
    """

    source: str
    target: str | None
    kind: Kind
    transition: Transition
    is_automatic: bool
    # Where the transition is written in the document.
    location: Location
    branch: Branch | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        """All that are entered together with `target`, itself included."""
        if self.kind == "error":
            return (str(self.target),)
        return (self.branch or self.transition).targets

    @property
    def reenter(self) -> bool:
        return self.kind == "error" or (self.branch or self.transition).reenter

    @property
    def branch_index(self) -> int | None:
        """By identity, since two branches may be equal."""
        return next((n for n, each in enumerate(self.transition.branches) if each is self.branch), None)

    @property
    def commands(self) -> tuple[HandlerRef, ...]:
        """The transition's own, and then the branch's."""
        return *self.transition.commands, *(self.branch.commands if self.branch else ())

    @property
    def is_otherwise(self) -> bool:
        """Whether it is what happens when no branch before it passes."""
        return self.branch_index != 0 and bool(self.transition.branches) and not self.branch_guard

    @property
    def branch_guard(self) -> HandlerRef | None:
        return self.branch.guard if self.branch else None

    def label(self, show_commands: bool = False) -> str:
        transition = self.transition
        parts = [AUTOMATIC_WORDS[transition.name] if self.is_automatic else transition.name]
        if self.kind == "error":
            return f"{parts[0]} fails"
        if transition.timeout is not None:
            parts.append(str(transition.timeout))
        if transition.join is not None:
            parts.append(JOIN_WORDS[transition.join])
        parts += [f"[{guard.name}]" for guard in (transition.guard, self.branch_guard) if guard]
        if self.is_otherwise:
            parts.append("[else]")
        if show_commands and self.commands:
            parts.append("/ " + ", ".join(command.name for command in self.commands))
        return " ".join(parts)


def is_end(state: State) -> bool:
    """Terminal, and not a state that is there to send an instance on."""
    on_enter = state.on_enter
    return state.is_terminal and not (on_enter and (on_enter.targets or on_enter.branches))


def moves_of(definition: Definition) -> list[Move]:
    """Those that a step can take."""
    return [move for state in definition.states.values() for move in moves_from(state)]


def drawn_moves(definition: Definition) -> list[Move]:
    """With those of history states that have a destination of their own for when they remember nothing."""
    moves = moves_of(definition)
    for state in definition.states.values():
        if state.history and state.parent and state.initial != definition.states[state.parent].initial:
            default = Transition(DEFAULT, state.name, targets=state.initial)
            moves += [Move(state.name, to, "default", default, True, state.location) for to in state.initial]
    return moves


def moves_from(state: State) -> list[Move]:
    return [move for each in state.transitions if each is not state.on_exit for move in _moves(state, each)]


def moves_taken(definition: Definition, taken: Taken) -> list[Move]:
    """One for each target. There are none if this version of the definition has no such way."""
    state = definition.states.get(taken.state)
    return [
        move
        for move in (moves_from(state) if state else ())
        if (move.transition.name, move.targets) == (taken.name, taken.targets)
        and (move.kind == "error") == taken.has_failed
        and (taken.has_failed or move.branch_index == taken.branch)
    ]


def _moves(state: State, transition: Transition) -> Iterator[Move]:
    is_automatic = not state.is_event(transition)
    kind: Kind = "automatic" if is_automatic else _kind_of_event(transition)
    stay = Move(state.name, None, kind, transition, is_automatic, state.location_of(transition))
    for branch in transition.branches:
        yield from (stay._replace(target=to, branch=branch) for to in branch.targets or (None,))
    # In a tree, an event with nothing but branches goes outwards if none of them passes.
    is_passed_on = transition.branches and (state.ancestors or state.children) and not transition.save_as
    if transition.targets or transition.commands or not (is_automatic or is_passed_on):
        yield from (stay._replace(target=to) for to in transition.targets or (None,))
    if transition.error_state is not None:
        yield stay._replace(target=transition.error_state, kind="error")


def _kind_of_event(event: Transition) -> Kind:
    return "timeout" if event.timeout else "join" if event.join else "event"
