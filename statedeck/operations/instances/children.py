"""An instance's parent and children, without their data."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from statedeck.operations.querying.database import one_of, sql_store
from statedeck.operations.search.sql import COLUMNS_WITHOUT_DATA
from statedeck.records import Instance, Record
from statedeck.runtime import Runtime
from statedeck.runtime.joins import is_awaited
from statedeck.store.durable import NO_INTERNALS, Internals
from statedeck.store.rows import INTERNALS_COLUMNS, to_instance, to_internals

# How a queued event holds an instance.
Hold = Literal["busy", "parked"]


class ChildCount(Record, frozen=True):
    workflow: str
    state: str
    instances: int
    stuck: int


class ChildProgress(Record, frozen=True):
    """`total` and `states` cover every child. `ended` of `started` covers those since the join before."""

    total: int
    started: int
    ended: int
    is_awaited: bool
    states: list[ChildCount]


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


def _latest_round(runtime: Runtime, uuid: str) -> int | None:
    query = "SELECT max(parent_round) FROM statedeck_instances WHERE parent_uuid = ?"
    latest: int | None = sql_store(runtime).read(query, uuid)[0][0]
    return latest


def child_progress(runtime: Runtime, uuid: str) -> ChildProgress:
    """Counted in one statement, so that the figures agree."""
    if (latest := _latest_round(runtime, uuid)) is None:
        return ChildProgress(0, 0, 0, False, [])
    # The empty string keeps the planner on the index by parent.
    rows = sql_store(runtime).read(
        "SELECT workflow_name || '', current_state, count(*), count(cause), "
        "count(CASE WHEN parent_round = ? THEN 1 END), "
        "count(CASE WHEN parent_round = ? AND has_ended = 1 THEN 1 END) "
        "FROM statedeck_instances WHERE parent_uuid = ? GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2",
        *(latest, latest, uuid),
    )
    total, started, ended = (sum(row[column] for row in rows) for column in (2, 4, 5))
    awaited = is_awaited(runtime.services, Internals(parent=uuid, parent_round=latest))
    return ChildProgress(total, started, ended, awaited, [ChildCount(*row[:4]) for row in rows])


def first_children(runtime: Runtime, uuid: str, limit: int) -> list[Child]:
    """Of the latest round, those that have not ended first, since they are what a join waits for."""
    if (latest := _latest_round(runtime, uuid)) is None:
        return []
    rows = sql_store(runtime).read(
        f"SELECT {COLUMNS_WITHOUT_DATA}, {INTERNALS_COLUMNS} FROM statedeck_instances "
        "WHERE parent_uuid = ? AND parent_round = ? ORDER BY has_ended, id LIMIT ?",
        *(uuid, latest, limit),
    )
    children = ((to_instance(row), to_internals(*row[-2:])) for row in rows)
    return [Child(instance, internals.has_ended, _hold(internals)) for instance, internals in children]
