"""Where saved scenarios are kept.

A published workflow has a shelf, and so has each draft. A draft sees both. Its own holds what depends on
rules that are not published yet: accepted results, replacements, runs that the published version fails, and
the copies that follow its renames. Only publishing moves them to the workflow's shelf.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from statedeck.data import JsonObject
from statedeck.operations.querying.selecting import fetch
from statedeck.store.schema import scenarios
from statedeck.store.sql import SqlStore

_ON_SHELVES = (
    select(*scenarios.c["name", "saved_at", "scenario"])
    .where(scenarios.c.shelf.in_(bindparam("shelves")))
    .order_by(scenarios.c.name, scenarios.c.saved_at, scenarios.c.shelf.desc())
)


class Shelved(NamedTuple):
    name: str
    saved_at: int
    scenario: JsonObject


def of_workflow(name: str | None) -> str:
    return f"workflow:{name or ''}"


def of_draft(draft_id: str) -> str:
    return f"draft:{draft_id}"


def seen_by(store: SqlStore, draft_id: str, workflow_name: str | None) -> list[Shelved]:
    """By name. Of two with one name the later counts, and of two as late, the draft's."""
    rows = fetch(store, _ON_SHELVES, shelves=[of_draft(draft_id), of_workflow(workflow_name)])
    return list({name: Shelved(name, at, json.loads(text)) for name, at, text in rows}.values())


def on(store: SqlStore, shelf: str) -> list[Shelved]:
    rows = fetch(store, _ON_SHELVES, shelves=[shelf])
    return [Shelved(name, at, json.loads(text)) for name, at, text in rows]


def put(connection: Connection, shelf: str, entries: Iterable[Shelved]) -> None:
    for name, saved_at, scenario in entries:
        remove(connection, shelf, name)
        row = {"shelf": shelf, "name": name, "saved_at": saved_at, "scenario": json.dumps(scenario)}
        connection.execute(scenarios.insert(), row)


def remove(connection: Connection, shelf: str, name: str) -> None:
    connection.execute(scenarios.delete().where(scenarios.c.shelf == shelf, scenarios.c.name == name))


def clear(connection: Connection, shelf: str) -> None:
    connection.execute(scenarios.delete().where(scenarios.c.shelf == shelf))
