"""Adds up history and failed attempts as they are written, so that no page has to read them.

Each window has buckets of its own size and keeps just enough of them, which bounds a workflow's rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct, field
from sqlalchemy import Connection

from statedeck.definition.model import ALWAYS, ON_DONE, ON_ENTER
from statedeck.definition.tree import state_names
from statedeck.operations.monitor.histogram import bin_of
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.log_reader import LogReader, Rows
from statedeck.records import MIGRATED, TERMINATED, Taken
from statedeck.runtime import Runtime
from statedeck.store.rows import from_micros, to_micros
from statedeck.store.schema.monitor import rollups

WindowName = Literal["1h", "6h", "24h", "7d", "30d"]


class Window(NamedTuple):
    words: str
    seconds: int
    buckets: int

    def starts(self, now: datetime) -> range:
        """Of each bucket, in seconds since 1970. The last is the one still filling."""
        last = int(now.timestamp()) // self.seconds * self.seconds
        return range(last - (self.buckets - 1) * self.seconds, last + 1, self.seconds)


WINDOWS: dict[WindowName, Window] = {
    "1h": Window("hour", 60, 60),
    "6h": Window("6 hours", 300, 72),
    "24h": Window("24 hours", 1_200, 72),
    "7d": Window("7 days", 10_800, 56),
    "30d": Window("30 days", 43_200, 60),
}
ALL_TIME = (0, 0)


class Sums(Struct, array_like=True):
    """What one version did. `moves` is by state, event and destination; `stays` by state and bin."""

    events: int = 0
    failures: int = 0
    moves: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    stays: dict[str, dict[int, int]] = field(default_factory=dict)

    def add(self, other: "Sums") -> None:
        self.events += other.events
        self.failures += other.failures
        for state, events in other.moves.items():
            for event, targets in events.items():
                for target, times in targets.items():
                    self.add_move(state, event, target, times)
        for state, bins in other.stays.items():
            own = self.stays.setdefault(state, {})
            for number, times in bins.items():
                own[number] = own.get(number, 0) + times

    def add_move(self, state: str, event: str, target: str, times: int = 1) -> None:
        targets = self.moves.setdefault(state, {}).setdefault(event, {})
        targets[target] = targets.get(target, 0) + times


read_sums = msgspec.json.Decoder(dict[int, Sums]).decode


class _Attempt(Struct, rename="camel"):
    """The few fields of a record that are added up. Skipping the rest is most of the speed."""

    workflow_name: str
    definition_version: int


class _Command(Struct):
    state: str | None = None


class _Details(Struct, rename="camel"):
    """Only a step in a statechart has any of these."""

    commands: list[_Command] = field(default_factory=list)
    taken: tuple[Taken, ...] = ()
    left: frozenset[str] = frozenset()
    entered: frozenset[str] = frozenset()
    active_states: tuple[str, ...] = ()


class _Trigger(Struct, rename="camel"):
    """A sender may put anything under these keys."""

    source: object = None
    state_mapping: object = None


class _Step(_Attempt):
    from_state: str
    event_name: str
    to_state: str
    outcome: str
    created_at: datetime
    trigger_metadata: _Trigger
    details: _Details

    @property
    def is_event(self) -> bool:
        return self.event_name != ON_ENTER and self.trigger_metadata.source not in (ALWAYS, ON_DONE)

    @property
    def moves(self) -> list[tuple[str, str, str]]:
        """Each is a state, a transition of it and a target. One that stays has its state as its target."""
        if not self.details.active_states:
            return [(self.from_state, self.event_name, self.to_state)]
        if taken := self.details.taken:
            return [(each.state, each.name, to) for each in taken for to in each.targets or [each.state]]
        entering = {run.state or self.from_state for run in self.details.commands}
        return [(state, ON_ENTER, state) for state in entering]

    @property
    def left(self) -> frozenset[str]:
        """A state that is entered again at once has not been left."""
        if self.details.active_states:
            return self.details.left - self.details.entered
        return frozenset({self.from_state} - {self.to_state})

    @property
    def entered(self) -> frozenset[str]:
        if self.details.active_states:
            return self.details.entered - self.details.left
        return frozenset({self.to_state} - {self.from_state})

    def name_before(self, state: str) -> str:
        """What a state was called before this migration."""
        mapping = self.trigger_metadata.state_mapping
        renames = mapping if isinstance(mapping, dict) else {self.from_state: self.to_state}
        return next((old for old, new in renames.items() if state in state_names(new)), state)


_read_step = msgspec.json.Decoder(_Step).decode


def _earlier(runtime: Runtime, uuid: str, row_id: str) -> str:
    """An instance's history before a row, latest first."""
    if sql_store(runtime).engine.name == "sqlite":
        return f"FROM statedeck_history WHERE instance_uuid = {uuid} AND id < {row_id} ORDER BY id DESC"
    # Given an equality, PostgreSQL may walk the primary key. This range has only the instance's index.
    return (
        f"FROM statedeck_history WHERE instance_uuid >= {uuid} AND (instance_uuid, id) < ({uuid}, {row_id}) "
        "ORDER BY instance_uuid DESC, id DESC"
    )


def _history(runtime: Runtime) -> LogReader:
    """A step comes with its instance's start and the step before, which nearly always tell its stay."""
    started = "SELECT created_at FROM statedeck_instances WHERE uuid = followed.instance_uuid"
    previous = f"SELECT id || ' ' || record {_earlier(runtime, 'followed.instance_uuid', 'followed.id')}"
    columns = f"instance_uuid, created_at, record, ({started}), ({previous} LIMIT 1)"
    return LogReader("history rollup", "statedeck_history", columns)


_ATTEMPTS = LogReader("attempt rollup", "statedeck_failed_attempts", "created_at, record")

_Minutes = dict[tuple[str, int, int], Sums]
"""By workflow, version and the minute's start."""


def roll_up(runtime: Runtime) -> bool:
    """Takes in the next rows, and returns whether more are waiting."""

    def add_steps(_connection: Connection, rows: Rows) -> None:
        _save(runtime, _sum_steps(runtime, rows))

    def add_attempts(_connection: Connection, rows: Rows) -> None:
        minutes: _Minutes = defaultdict(Sums)
        for _, at, record in rows:
            minutes[_minute_of(msgspec.json.decode(record, type=_Attempt), at)].add(Sums(1, 1))
        _save(runtime, minutes)

    return any([_history(runtime).advance(runtime, add_steps), _ATTEMPTS.advance(runtime, add_attempts)])


def is_behind(runtime: Runtime) -> bool:
    return _history(runtime).is_behind(runtime) or _ATTEMPTS.is_behind(runtime)


def waiting_since(runtime: Runtime) -> datetime | None:
    """When the first record that is not added up yet was written."""
    moments = [
        from_micros(at)
        for follower in (_history(runtime), _ATTEMPTS)
        for (at,) in sql_store(runtime).read(
            f"SELECT created_at FROM {follower.table} WHERE id >= ? ORDER BY id LIMIT 1",
            follower.unhandled(runtime)[-1][0],
        )
    ]
    return min(moments, default=None)


def _minute_of(record: _Attempt, micros: int) -> tuple[str, int, int]:
    return record.workflow_name, record.definition_version, micros // 60_000_000 * 60


def _sum_steps(runtime: Runtime, rows: Rows) -> _Minutes:
    minutes: _Minutes = defaultdict(Sums)
    for _, uuid, at, record, created_at, previous in rows:
        step = _read_step(record)
        if step.event_name in (MIGRATED, TERMINATED):
            continue
        sums, has_failed = minutes[_minute_of(step, at)], step.outcome == "failure"
        sums.events += has_failed or step.is_event
        sums.failures += has_failed
        if step.outcome != "guard-rejected":
            for move in step.moves:
                sums.add_move(*move)
        entries = _entered_at(runtime, uuid, previous, step.left)
        for state in step.left:
            if entered := entries.get(state, created_at):
                sums.add(Sums(stays={state: {bin_of((at - entered) / 1e6): 1}}))
    return minutes


def _entered_at(runtime: Runtime, uuid: str, previous: str | None, states: frozenset[str]) -> dict[str, int]:
    """When each was last entered, up to the step `previous`. Those active from the start are left out."""
    found: dict[str, int] = {}
    # By the name that each had at the time.
    wanted = {state: state for state in states}
    for step in _steps_back(runtime, uuid, previous) if previous and states else ():
        if step.event_name == MIGRATED:
            wanted = {step.name_before(name): own for name, own in wanted.items()}
            continue
        for name in step.entered & wanted.keys():
            found[wanted.pop(name)] = to_micros(step.created_at)
        if not wanted:
            break
    return found


def _steps_back(runtime: Runtime, uuid: str, previous: str) -> Iterator[_Step]:
    row_id, _, record = previous.partition(" ")
    rows: Rows = [(int(row_id), record)]
    earlier = _earlier(runtime, "?", "?")
    values = [uuid] * (earlier.count("?") - 1)
    while rows:
        yield from (_read_step(record) for _, record in rows)
        rows = sql_store(runtime).read(f"SELECT id, record {earlier} LIMIT 50", *values, rows[-1][0])


def _save(runtime: Runtime, minutes: _Minutes) -> None:
    store = sql_store(runtime)
    oldest = {window.seconds: window.starts(runtime.now())[0] for window in WINDOWS.values()}
    buckets: dict[tuple[str, int, int], list[tuple[int, Sums]]] = defaultdict(list)
    for (name, version, minute), sums in minutes.items():
        kept = [(size, minute // size * size) for size, start in oldest.items() if minute >= start]
        for size, start in (*kept, ALL_TIME):
            buckets[name, size, start].append((version, sums))

    table = rollups.c
    # Both followers write the same rows.
    with store.writing(lock="The rollups") as connection:
        for (name, size, start), additions in buckets.items():
            own = (table.workflow_name == name) & (table.seconds == size)
            stored = connection.scalar(
                rollups.select().with_only_columns(table.record).where(own, table.start == start)
            )
            versions = read_sums(stored) if stored else {}
            for version, sums in additions:
                versions.setdefault(version, Sums()).add(sums)
            row = {
                "events": sum(sums.events for sums in versions.values()),
                "failures": sum(sums.failures for sums in versions.values()),
                "record": msgspec.json.encode(versions).decode(),
            }
            if stored:
                connection.execute(rollups.update().where(own, table.start == start), row)
            else:
                connection.execute(rollups.delete().where(own, table.start < oldest.get(size, 0)))
                connection.execute(
                    rollups.insert(), {"workflow_name": name, "seconds": size, "start": start, **row}
                )
