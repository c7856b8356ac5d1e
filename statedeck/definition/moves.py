"""A definition as a flat list of ways out of each state, for diagrams, exports and tables."""

from typing import Literal, NamedTuple

from statedeck.definition.model import JOIN_WORDS, Branch, Definition, State, Transition
from statedeck.text import Location

Kind = Literal["event", "timeout", "join", "automatic", "error"]


class Move(NamedTuple):
    """One destination of an event or an onEnter. With no `target`, the instance stays where it is."""

    source: str
    target: str | None
    kind: Kind
    transition: Transition
    is_automatic: bool
    # Where the transition is written in the document.
    location: Location
    branch: Branch | None = None

    def label(self, show_commands: bool = False) -> str:
        transition = self.transition
        parts = ["on enter" if self.is_automatic else transition.name]
        if self.kind == "error":
            return f"{parts[0]} fails"
        if transition.timeout is not None:
            parts.append(str(transition.timeout))
        if transition.join is not None:
            parts.append(JOIN_WORDS[transition.join])
        if transition.guard is not None:
            parts.append(f"[{transition.guard.name}]")
        if transition.branches:
            parts.append(f"[{self.branch.guard.name if self.branch and self.branch.guard else 'else'}]")
        if show_commands and transition.commands:
            parts.append("/ " + ", ".join(command.name for command in transition.commands))
        return " ".join(parts)


def is_end(state: State) -> bool:
    """Terminal, and not a state that is there to send an instance on."""
    on_enter = state.on_enter
    return state.is_terminal and not (on_enter and (on_enter.target_state or on_enter.branches))


def moves_of(definition: Definition) -> list[Move]:
    return [move for state in definition.states.values() for move in moves_from(state)]


def moves_from(state: State) -> list[Move]:
    moves = []
    for transition in state.transitions:
        is_automatic = transition is state.on_enter
        kind: Kind = "automatic" if is_automatic else _kind_of_event(transition)
        at = state.location_of(transition)
        for branch in transition.branches:
            moves.append(Move(state.name, branch.target_state, kind, transition, is_automatic, at, branch))
        if not is_automatic or transition.target_state is not None or transition.commands:
            moves.append(Move(state.name, transition.target_state, kind, transition, is_automatic, at))
        if transition.error_state is not None:
            moves.append(Move(state.name, transition.error_state, "error", transition, is_automatic, at))
    return moves


def _kind_of_event(event: Transition) -> Kind:
    return "timeout" if event.timeout else "join" if event.join else "event"
