"""Reads a record as the things that happened to the instance, in order."""

import functools
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from statedeck.data import decode, encode
from statedeck.definition import ON_ENTER, Definition, HandlerRef, Transition, load_definition
from statedeck.engine import JOIN_TRIGGER, TIMEOUT_TRIGGER
from statedeck.records import MIGRATED, HistoryRecord
from statedeck.replay.records import DeadlineChange, RunRecord, not_a_record

_HOP = {"source": "onEnter"}


class Moment(Struct):
    """One call of the engine: `rows` are the steps it recorded under `rules`, and `done` came before them."""

    kind: Literal["start", "event", "timeout", "join", "migration"]
    at: datetime
    rules: Definition
    done: int
    rows: list[HistoryRecord]

    def transition(self, row: HistoryRecord) -> Transition:
        found = None
        if state := self.rules.states.get(row.from_state):
            found = state.on_enter if _is_hop(row) else state.events.get(row.event_name)
        if found is None:
            raise not_a_record(f"version {self.rules.version} has no step that fits {row.uuid}")
        return found

    def unrecorded_branches(self) -> list[HandlerRef]:
        """The guards of an onEnter that only asked them and stayed, which writes no row. None passed."""
        if self.kind == "start" and not self.rows:
            name = self.rules.initial_state
        elif self.has_entered(self.rows[-1]):
            name = self.rows[-1].to_state
        else:
            return []
        on_enter = self.rules.states[name].on_enter if name in self.rules.states else None
        if on_enter is None or on_enter.commands or on_enter.target_state is not None:
            return []
        return on_enter.guards

    def has_entered(self, row: HistoryRecord) -> bool:
        if row.event_name == MIGRATED or row.outcome == "guard-rejected":
            return False
        if row.from_state != row.to_state or row.outcome == "failure":
            return True
        transition = self.transition(row)
        branches = row.details.guards[transition.guard is not None :]
        return transition.target_state is not None or any(each.passed for each in branches)


@functools.lru_cache(maxsize=32)
def _loaded_text(text: bytes) -> Definition:
    """Checking a definition takes far longer than replaying a run, and many records hold the same one."""
    return load_definition(decode(text))


def versions_in(record: RunRecord) -> dict[str, Definition]:
    return {number: _loaded_text(encode(document)) for number, document in record.definitions.items()}


def _is_hop(row: HistoryRecord) -> bool:
    return row.event_name == ON_ENTER and row.trigger_metadata == _HOP


def _runs(record: RunRecord, versions: Mapping[str, Definition]) -> list[Moment]:
    def rules(version: int) -> Definition:
        if (found := versions.get(str(version))) is None:
            raise not_a_record(f"it lacks version {version} of the definition")
        return found

    runs = [Moment("start", record.creation.created_at, rules(record.creation.definition_version), 0, [])]
    for done, row in enumerate(record.history):
        if len(row.details.commands) != len(row.command_results):
            raise not_a_record(f"the commands and results of step {done + 1} do not pair up")
        if _is_hop(row):
            runs[-1].rows.append(row)
            continue
        run = Moment("event", row.details.started_at, rules(row.definition_version), done, [row])
        if row.event_name == MIGRATED:
            run.kind = "migration"
        elif row.trigger_metadata == TIMEOUT_TRIGGER.metadata and run.transition(row).timeout:
            run.kind = "timeout"
        elif row.trigger_metadata == JOIN_TRIGGER.metadata and run.transition(row).join:
            run.kind = "join"
        runs.append(run)
    return runs


def _times(record: RunRecord) -> Iterator[datetime | None]:
    yield from (record.exported_at, record.busy_since, record.creation.created_at)
    for row in record.history:
        yield row.created_at
        yield row.details.started_at
    for change in record.deadline_changes:
        yield from (change.created_at, change.to)
    for each in record.rounds:
        yield from (each.first_ended_at, each.all_ended_at)


def moments_of(record: RunRecord, versions: Mapping[str, Definition]) -> list[Moment | DeadlineChange]:
    if any(time and time.tzinfo is None for time in _times(record)):
        raise not_a_record("a time has no zone")
    runs = _runs(record, versions)
    if not record.deadline_changes:
        return [*runs]
    moments: list[Moment | DeadlineChange] = []
    changes, version = deque(record.deadline_changes), 0
    for run in runs:
        if run.kind != "start":
            # Under a fake clock times are often equal. Then a write that no step accounts for was a change.
            first = run.rows[0]
            read = first.details.instance_version - (first.outcome != "guard-rejected")
            while changes and (changes[0].created_at, version) < (run.at, read):
                moments.append(changes.popleft())
                version += 1
        moments.append(run)
        if run.rows:
            is_disarmed = run.kind == "timeout" and run.rows[0].outcome == "guard-rejected"
            version = run.rows[-1].details.instance_version + is_disarmed
    return [*moments, *changes]
