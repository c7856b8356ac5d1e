"""Which of a definition's moves a history has taken."""

from collections.abc import Collection, Iterable

from statedeck.definition import Definition, Transition
from statedeck.definition.model import ON_ENTER
from statedeck.definition.moves import Move, moves_of
from statedeck.records import HistoryRecord

MoveKey = tuple[str, str, str]
"""The state, the event ("" for its onEnter), and the way out: "target", "error" or "branch 1"."""


def move_key(move: Move) -> MoveKey:
    way = "error" if move.kind == "error" else "target"
    for number, branch in enumerate(move.transition.branches, 1):
        if branch is move.branch:  # Two branches may be equal, and only the first can be taken.
            way = f"branch {number}"
    return move.source, "" if move.is_automatic else move.transition.name, way


def covered_by(definition: Definition, history: Iterable[HistoryRecord]) -> set[MoveKey]:
    """The moves that a history made under `definition` took. An event that was rejected took none."""
    covered = set()
    for record in history:
        if record.outcome != "guard-rejected":
            state = definition.states[record.from_state]
            # An event may be named "onEnter" too.
            is_automatic = record.event_name == ON_ENTER and record.trigger_metadata == {"source": ON_ENTER}
            name = "" if is_automatic and state.on_enter else record.event_name
            transition = state.events[name] if name else state.on_enter
            assert transition is not None
            covered.add((state.name, name, _way_taken(transition, record)))
    return covered


def _way_taken(transition: Transition, record: HistoryRecord) -> str:
    if record.outcome == "failure":
        return "error"
    asked = record.details.guards[1:] if transition.guard else record.details.guards
    return f"branch {len(asked)}" if asked and asked[-1].passed else "target"


def uncovered(definition: Definition, covered: Collection[MoveKey]) -> list[Move]:
    return [move for move in moves_of(definition) if move_key(move) not in covered]
