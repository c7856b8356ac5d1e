"""What the simulator's list says of the history that one step wrote."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from statedeck import Definition
from statedeck.definition.moves import AUTOMATIC_WORDS
from statedeck.records import TERMINATED, HistoryRecord, Taken
from statedeck.replay.moments import is_automatic, state_of


class Line(NamedTuple):
    event: str
    text: str
    times: int


def step_lines(definition: Definition, history: Sequence[HistoryRecord]) -> list[Line]:
    """One for each region that moved. Repeats, as of a reminder, are told once."""
    told = (
        (AUTOMATIC_WORDS[record.event_name].capitalize() if is_automatic(record) else record.event_name, text)
        for record in history
        for text in _texts(definition, record)
    )
    return [Line(*line, len(list(repeats))) for line, repeats in groupby(told)]


def _texts(definition: Definition, record: HistoryRecord) -> Iterator[str]:
    if record.rejected_by:
        yield "rejected"
    elif record.event_name == TERMINATED:
        yield f"in {record.from_state}"
    elif not record.details.active_states:
        yield f"{record.from_state} → {record.to_state}"
    elif not record.details.taken:
        yield f"stays in {state_of(record)}"
    for taken in record.details.taken:
        reached = ", ".join(_reached(definition, record, taken))
        yield f"{taken.state} → {reached}" if reached else f"stays in {taken.state}"


def _reached(definition: Definition, record: HistoryRecord, taken: Taken) -> Sequence[str]:
    """The leaves that its targets led to, which for a parent or a history state are others."""
    states, details = definition.states, record.details
    targets = [states[(states[name].history and states[name].parent) or name] for name in taken.targets]
    leaves = (name for name in details.entered if name in details.active_states)
    return [name for name in leaves if any(each.holds(states[name]) for each in targets)] or taken.targets
