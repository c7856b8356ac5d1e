"""An instance's parent and children, without their data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import field
from msgspec.structs import replace

from statedeck.definition import State
from statedeck.operations.querying.database import one_of, sql_store
from statedeck.operations.search.sql import COLUMNS_WITHOUT_DATA
from statedeck.records import Instance, Record
from statedeck.runtime import Runtime
from statedeck.runtime.join_state import awaited_rounds
from statedeck.runtime.joins import is_awaited, open_joins
from statedeck.store.durable import NO_INTERNALS, Internals
from statedeck.store.rows import INTERNALS_COLUMNS, to_instance, to_internals

# How a queued event holds an instance.
Hold = Literal["busy", "parked"]


class ChildCount(Record, frozen=True):
    workflow: str
    state: str
    instances: int
    stuck: int
    terminated: bool = False


class JoinProgress(Record, frozen=True):
    """A join that is waiting, and how many of its own children have ended."""

    state: str
    event: str
    join: str
    started: int
    ended: int


class ChildProgress(Record, frozen=True):
    """Of every child, except that in a flat workflow `ended` of `started` is of the latest round."""

    total: int
    started: int
    ended: int
    is_awaited: bool
    states: list[ChildCount]
    joins: list[JoinProgress] = field(default_factory=list)


class Child(NamedTuple):
    instance: Instance
    has_ended: bool
    hold: Hold | None


def internals_of(runtime: Runtime, uuids: Sequence[str]) -> dict[str, Internals]:
    """In one query. An instance that is gone is left out."""
    query = f"SELECT uuid, {INTERNALS_COLUMNS} FROM statedeck_instances WHERE {one_of('uuid', uuids)}"
    return (
        {uuid: to_internals(*internals) for uuid, *internals in sql_store(runtime).read(query, *uuids)}
        if uuids
        else {}
    )


def internals_of_one(runtime: Runtime, uuid: str) -> Internals:
    return runtime.store.get_internals(uuid) or NO_INTERNALS


def holds_of(runtime: Runtime, instances: Sequence[Instance]) -> dict[str, Hold]:
    """By UUID, for those that are held."""
    found = internals_of(runtime, [each.uuid for each in instances])
    return {uuid: hold for uuid, internals in found.items() if (hold := _hold(internals))}


def _hold(internals: Internals) -> Hold | None:
    return "parked" if internals.incident_of("queued") else "busy" if internals.execution else None


def parent_of(runtime: Runtime, internals: Internals) -> Instance | None:
    """None also if the parent has been deleted."""
    query = f"SELECT {COLUMNS_WITHOUT_DATA} FROM statedeck_instances WHERE uuid = ?"
    rows = sql_store(runtime).read(query, internals.parent) if internals.parent else []
    return to_instance(rows[0]) if rows else None


class _Parent(NamedTuple):
    # The latest round that has children.
    latest: int
    # In a tree, where regions go through rounds side by side, every round is shown and not only the latest.
    is_flat: bool
    # The active states whose joins have yet to fire, each with the rounds that it awaits.
    joins: list[tuple[State, list[int]]]


def _as_parent(runtime: Runtime, uuid: str) -> _Parent | None:
    query = "SELECT max(parent_round) FROM statedeck_instances WHERE parent_uuid = ?"
    latest: int | None = sql_store(runtime).read(query, uuid)[0][0]
    if latest is None or (instance := runtime.store.get_instance(uuid)) is None:
        return None
    rules = runtime.catalog.rules_of(instance, runtime.store.current_version(instance.workflow_name) or 0)
    internals = replace(internals_of_one(runtime, uuid), execution=None)
    joining = open_joins(rules, instance, internals)
    joins = [(state, awaited_rounds(rules, internals.join_state, state)) for state in joining]
    return _Parent(latest, rules.is_flat, joins)


def child_progress(runtime: Runtime, uuid: str) -> ChildProgress:
    """Counted in one statement, so that the figures agree."""
    if (parent := _as_parent(runtime, uuid)) is None:
        return ChildProgress(0, 0, 0, False, [])
    # The empty string keeps the planner on the index by parent.
    rows = sql_store(runtime).read(
        "SELECT workflow_name || '', current_state, terminated, parent_round, count(*), count(cause), "
        "count(CASE WHEN has_ended = 1 THEN 1 END) "
        "FROM statedeck_instances WHERE parent_uuid = ? GROUP BY 1, 2, 3, 4",
        uuid,
    )
    in_place, stuck = Counter[tuple[str, str, bool]](), Counter[tuple[str, str, bool]]()
    started, ended = Counter[int](), Counter[int]()
    for workflow, state, terminated, number, instances, with_incident, have_ended in rows:
        in_place[workflow, state, bool(terminated)] += instances
        stuck[workflow, state, bool(terminated)] += with_incident
        started[number] += instances
        ended[number] += have_ended

    def figures(rounds: Iterable[int]) -> tuple[int, int]:
        return sum(started[each] for each in set(rounds)), sum(ended[each] for each in set(rounds))

    places = sorted(in_place, key=lambda place: (-in_place[place], place))
    joins = [
        JoinProgress(state.name, join.name, str(join.join), *figures(rounds))
        for state, rounds in parent.joins
        if (join := state.join_event) and any(started[each] for each in rounds)
    ]
    return ChildProgress(
        started.total(),
        *figures([parent.latest] if parent.is_flat else started),
        bool(joins) or is_awaited(runtime.services, uuid, parent.latest),
        [ChildCount(*place[:2], in_place[place], stuck[place], place[2]) for place in places],
        joins,
    )


def first_children(runtime: Runtime, uuid: str, limit: int) -> list[Child]:
    """Those that have not ended first, since they are what a join waits for."""
    if (parent := _as_parent(runtime, uuid)) is None:
        return []
    in_round, values = ("AND parent_round = ?", [parent.latest]) if parent.is_flat else ("", [])
    rows = sql_store(runtime).read(
        f"SELECT {COLUMNS_WITHOUT_DATA}, {INTERNALS_COLUMNS} FROM statedeck_instances "
        f"WHERE parent_uuid = ? {in_round} ORDER BY has_ended, id LIMIT ?",
        *(uuid, *values, limit),
    )
    children = ((to_instance(row), to_internals(*row[-2:])) for row in rows)
    return [Child(instance, internals.has_ended, _hold(internals)) for instance, internals in children]
