"""Where saved scenarios are kept.

A scenario's owner is a published workflow or a draft, and a draft sees those of both. A draft owns what
depends on rules that are not published yet: accepted results, replacements, runs that the published version
fails, and the copies that follow its renames. Only publishing hands them to the workflow.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from statedeck.data import JsonObject
from statedeck.operations.querying.selecting import fetch
from statedeck.store.schema import scenarios
from statedeck.store.sql import SqlStore

# The table has this column under another name.
_owner = scenarios.c.shelf
_OF_OWNERS = (
    select(*scenarios.c["name", "saved_at", "scenario"])
    .where(_owner.in_(bindparam("owners")))
    .order_by(scenarios.c.name, scenarios.c.saved_at, _owner.desc())
)


class SavedScenario(NamedTuple):
    name: str
    saved_at: int
    scenario: JsonObject


def of_workflow(name: str | None) -> str:
    return f"workflow:{name or ''}"


def of_draft(draft_id: str) -> str:
    return f"draft:{draft_id}"


def seen_by(store: SqlStore, draft_id: str, workflow_name: str | None) -> list[SavedScenario]:
    """By name. Of two with one name the later counts, and of two as late, the draft's."""
    rows = fetch(store, _OF_OWNERS, owners=[of_draft(draft_id), of_workflow(workflow_name)])
    return list({name: SavedScenario(name, at, json.loads(text)) for name, at, text in rows}.values())


def on(store: SqlStore, owner: str) -> list[SavedScenario]:
    rows = fetch(store, _OF_OWNERS, owners=[owner])
    return [SavedScenario(name, at, json.loads(text)) for name, at, text in rows]


def put(connection: Connection, owner: str, entries: Iterable[SavedScenario]) -> None:
    for name, saved_at, scenario in entries:
        remove(connection, owner, name)
        row = {_owner.name: owner, "name": name, "saved_at": saved_at, "scenario": json.dumps(scenario)}
        connection.execute(scenarios.insert(), row)


def remove(connection: Connection, owner: str, name: str) -> None:
    connection.execute(scenarios.delete().where(_owner == owner, scenarios.c.name == name))


def clear(connection: Connection, owner: str) -> None:
    connection.execute(scenarios.delete().where(_owner == owner))
