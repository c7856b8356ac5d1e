"""Which of a definition's moves a history has taken."""

from collections.abc import Collection, Iterable, Iterator

from statedeck.definition import ON_ENTER, Definition
from statedeck.definition.moves import Move, moves_of
from statedeck.records import HistoryRecord, Taken
from statedeck.replay.moments import is_automatic

MoveKey = tuple[str, str, str]
"""The state; the event, or "$" and the name of what it does by itself; "target", "error" or "branch 1"."""


def move_key(move: Move) -> MoveKey:
    return _key(move.source, move.transition.name, move.is_automatic, move.kind == "error", move.branch_index)


def _key(state: str, name: str, is_hook: bool, has_failed: bool, branch: int | None) -> MoveKey:
    way = "error" if has_failed else "target" if branch is None else f"branch {branch + 1}"
    return state, f"${name}" if is_hook else name, way


def covered_by(definition: Definition, history: Iterable[HistoryRecord]) -> set[MoveKey]:
    """The moves that a history made under `definition` took. An event that was rejected took none."""
    return {
        _key(taken.state, taken.name, is_automatic(record), taken.has_failed, taken.branch)
        for record in history
        for taken in taken_in(definition, record)
    }


def taken_in(definition: Definition, record: HistoryRecord) -> Iterator[Taken]:
    """With each onEnter that ran its commands and went nowhere."""
    details, is_hook = record.details, is_automatic(record)
    if record.outcome == "guard-rejected" or (state := definition.states.get(record.from_state)) is None:
        return
    if details.active_states:
        yield from details.taken
        owners = {run.state or state.name for run in details.commands} if is_hook else set()
        for name in owners - {each.state for each in details.taken if each.name == ON_ENTER}:
            on_enter = definition.states[name].on_enter
            if record.event_name == ON_ENTER and on_enter and not on_enter.targets:
                ran = {run.name for run in details.commands if (run.state or state.name) == name}
                yield from [Taken(name, ON_ENTER)] * any(ref.name in ran for ref in on_enter.commands)
    elif (transition := state.on_enter if is_hook else state.events.get(record.event_name)) is not None:
        # A flat step says no more than its states and its guards.
        asked = details.guards[1:] if transition.guard else details.guards
        if record.outcome == "failure":
            yield Taken(state.name, transition.name, (record.to_state,), has_failed=True)
        elif asked and asked[-1].passed:
            yield Taken(
                state.name, transition.name, transition.branches[len(asked) - 1].targets, len(asked) - 1
            )
        else:
            yield Taken(state.name, transition.name, transition.targets)


def uncovered(definition: Definition, covered: Collection[MoveKey]) -> list[Move]:
    return [move for move in moves_of(definition) if move_key(move) not in covered]
