"""Queued events and joins that are due and that no worker has taken, and timeouts that such work holds up."""

from collections import defaultdict
from datetime import datetime
from typing import Literal, NamedTuple

from statedeck.operations.monitor.attention import OVERDUE_AFTER
from statedeck.operations.querying.database import sql_store
from statedeck.operations.search.sql import COLUMNS_WITHOUT_DATA
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.store.rows import from_micros, to_instance, to_micros

MOST_COUNTED = 10_000

Work = Literal["queued event", "join"]

# Each gives an instance, its workflow and version, and since when it has waited. Each `?` is the time.
_WAITING: dict[Work, str] = {
    "queued event": (
        "SELECT instance_uuid, workflow_name, definition_version, due_at AS since FROM statedeck_jobs "
        "WHERE kind = 'queued' AND due_at <= ?"
    ),
    "join": (
        "SELECT instance_uuid, workflow_name, definition_version, since FROM "
        "(SELECT instance_uuid, due_at AS since FROM statedeck_jobs WHERE kind = 'join') AS j "
        "JOIN statedeck_instances i ON i.uuid = j.instance_uuid WHERE since <= ?"
    ),
}


class Backlog(NamedTuple):
    """`missing_handlers` are those that this process lacks, and `example` is one of the instances."""

    work: Work
    workflow: str
    instances: int
    since: datetime
    missing_handlers: list[str]
    example: str


def _overdue_values(runtime: Runtime, query: str) -> list[int]:
    return [to_micros(runtime.now() - OVERDUE_AFTER)] * query.count("?")


def has_backlog(runtime: Runtime) -> bool:
    return any(
        sql_store(runtime).read(f"{query} LIMIT 1", *_overdue_values(runtime, query))
        for query in _WAITING.values()
    )


def find_backlog(runtime: Runtime, workflow: str | None = None) -> list[Backlog]:
    """Longest wait first. Of each kind of work, MOST_COUNTED rows are read at most."""
    parts: dict[tuple[Work, str], list[Backlog]] = defaultdict(list)
    names = [workflow] if workflow else []
    for work, query in _WAITING.items():
        rows = sql_store(runtime).read(
            "SELECT workflow_name, definition_version, count(DISTINCT instance_uuid), min(since), "
            f"min(instance_uuid) FROM ({query}{_of_workflow(workflow)} LIMIT {MOST_COUNTED}) AS waiting "
            "GROUP BY 1, 2",
            *(*_overdue_values(runtime, query), *names),
        )
        for name, version, instances, since, example in rows:
            missing = runtime.handlers.missing_for(runtime.get_definition(name, version))
            parts[work, name].append(Backlog(work, name, instances, from_micros(since), missing, example))
    return sorted(map(_together, parts.values()), key=lambda each: each.since)


def _of_workflow(workflow: str | None) -> str:
    # The empty string keeps the planner off the indexes by workflow, which are far longer.
    return " AND workflow_name || '' = ?" if workflow else ""


def _together(versions: list[Backlog]) -> Backlog:
    return min(versions, key=lambda each: each.since)._replace(
        instances=sum(each.instances for each in versions),
        missing_handlers=sorted({name for each in versions for name in each.missing_handlers}),
    )


def count_unfinished(runtime: Runtime) -> dict[tuple[str, str], int]:
    """Executions by workflow and status. One whose worker died counts as pending once its lease ends."""
    rows = sql_store(runtime).read(
        "SELECT workflow_name, CASE WHEN due_at IS NULL THEN 'parked' "
        "WHEN started_at IS NOT NULL AND due_at > ? THEN 'running' ELSE 'pending' END, count(*) "
        "FROM statedeck_jobs WHERE kind = 'queued' GROUP BY 1, 2",
        to_micros(runtime.now()),
    )
    return {(name, status): number for name, status, number in rows}


def held_timeouts(runtime: Runtime, workflow: str | None, limit: int) -> tuple[list[Instance], int]:
    """The busy instances that have a deadline, soonest first and without their data, and their number."""
    rows = sql_store(runtime).read(
        f"SELECT {COLUMNS_WITHOUT_DATA}, count(*) OVER () FROM statedeck_instances WHERE uuid IN "
        f"(SELECT holds FROM statedeck_executions WHERE holds IS NOT NULL{_of_workflow(workflow)}) "
        "AND expires_at IS NOT NULL ORDER BY expires_at, id LIMIT ?",
        *([workflow] if workflow else []),
        limit,
    )
    return [to_instance(row) for row in rows], rows[0][-1] if rows else 0
