"""Reads a record as the things that happened to the instance, in order."""

import functools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from statedeck.data import decode, encode
from statedeck.definition import Definition, load_definition
from statedeck.engine import JOIN_TRIGGER, TIMEOUT_TRIGGER
from statedeck.errors import InvalidArgumentError
from statedeck.records import MIGRATED, TERMINATED, HistoryRecord
from statedeck.replay.correspondence import StateEvent
from statedeck.replay.records import AUTOMATIC_STEPS, DeadlineChange, RunRecord, not_a_record

Kind = Literal["start", "event", "timeout", "join", "migration", "termination"]


class Moment(Struct):
    """One call of the engine: `rows` are the steps it recorded under `rules`, and `done` came before them."""

    kind: Kind
    at: datetime
    rules: Definition
    done: int
    rows: list[HistoryRecord]

    @property
    def is_for_one_state(self) -> bool:
        return self.kind in ("timeout", "join") or (
            self.kind == "event" and self.rows[0].details.offered_to is not None
        )

    @property
    def trigger(self) -> StateEvent:
        """Of one that `is_for_one_state`."""
        return state_of(self.rows[0]), self.rows[0].event_name


def is_automatic(row: HistoryRecord) -> bool:
    """An event may be called "onEnter" too."""
    return row.event_name in AUTOMATIC_STEPS and row.trigger_metadata == {"source": row.event_name}


def state_of(row: HistoryRecord) -> str:
    """The state whose step it is. Of one that several regions took, it is the state that holds them."""
    details = row.details
    own = {each.state for each in details.taken or details.commands or details.guards[:1]}
    return details.offered_to or (len(own) == 1 and own.pop()) or row.from_state


def leaves_after(row: HistoryRecord, before: Sequence[str]) -> Sequence[str]:
    return before if row.outcome == "guard-rejected" else row.details.active_states or (row.to_state,)


@functools.lru_cache(maxsize=32)
def _loaded_text(text: bytes) -> Definition:
    """Checking a definition takes far longer than replaying a run, and many records hold the same one."""
    return load_definition(decode(text))


def versions_in(record: RunRecord) -> dict[str, Definition]:
    return {number: _loaded_text(encode(document)) for number, document in record.definitions.items()}


def _kind_of(row: HistoryRecord, rules: Definition) -> Kind:
    if row.event_name in (MIGRATED, TERMINATED):
        return "migration" if row.event_name == MIGRATED else "termination"
    if row.trigger_metadata in (TIMEOUT_TRIGGER.metadata, JOIN_TRIGGER.metadata):
        state = rules.states.get(state_of(row))
        if state is None or (event := state.events.get(row.event_name)) is None:
            raise no_such_step(row, rules)
        if event.timeout and row.trigger_metadata == TIMEOUT_TRIGGER.metadata:
            return "timeout"
        if event.join and row.trigger_metadata == JOIN_TRIGGER.metadata:
            return "join"
    return "event"


def no_such_step(row: HistoryRecord, rules: Definition) -> InvalidArgumentError:
    return not_a_record(f"version {rules.version} has no step that fits {row.uuid}")


def _runs(record: RunRecord, versions: Mapping[str, Definition]) -> list[Moment]:
    def rules(version: int) -> Definition:
        if (found := versions.get(str(version))) is None:
            raise not_a_record(f"it lacks version {version} of the definition")
        return found

    runs = [Moment("start", record.creation.created_at, rules(record.creation.definition_version), 0, [])]
    for done, row in enumerate(record.history):
        if len(row.details.commands) != len(row.command_results):
            raise not_a_record(f"the commands and results of step {done + 1} do not pair up")
        if is_automatic(row):
            runs[-1].rows.append(row)
        else:
            version = rules(row.definition_version)
            runs.append(Moment(_kind_of(row, version), row.details.started_at, version, done, [row]))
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
