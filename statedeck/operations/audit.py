"""Who did what, and why."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import msgspec

from statedeck.data import JsonObject
from statedeck.masking import scrub
from statedeck.operations.database import sql_store
from statedeck.records import AuditEntry, Instance
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_attribution, check_name
from statedeck.store.rows import to_micros

PAGE_SIZE = 50


def record(
    runtime: Runtime,
    action: str,
    detail: JsonObject,
    *,
    actor: str | None,
    reason: str | None = None,
    instance: Instance | None = None,
    workflow_name: str | None = None,
    batch_id: str | None = None,
    secrets: Collection[str] = (),
) -> None:
    """Joins the caller's transaction, so that an action and its entry commit together.

    `secrets` and the instance's own are hidden in `reason`.
    """
    check_attribution(actor, reason)
    uuid, key = "", None
    if instance is not None:
        uuid, key, workflow_name = instance.uuid, instance.key, instance.workflow_name
        if reason:
            secrets = {*secrets, *runtime.options.masker.secrets_in(instance.context, instance.metadata)}
    reason = reason and scrub(reason, secrets)
    entry = AuditEntry(uuid, action, detail, runtime.now(), actor, reason, workflow_name, key, batch_id)
    with runtime.services.transaction() as transaction:
        transaction.write(entry)


class AuditPage(NamedTuple):
    entries: list[AuditEntry]
    next_cursor: int | None


def actions(runtime: Runtime) -> list[str]:
    """Those that the log holds. Each is one step along the index, however many entries it has."""
    found = [""]
    query = "SELECT min(action) FROM statedeck_audit WHERE action > ?"
    while (action := sql_store(runtime).read(query, found[-1])[0][0]) is not None:
        found.append(action)
    return found[1:]


def find_entries(
    runtime: Runtime,
    *,
    action: str | None = None,
    actor: str | None = None,
    workflow_name: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    cursor: int | None = None,
    limit: int = PAGE_SIZE,
) -> AuditPage:
    """Newest first."""
    for what, name in (("action", action), ("actor", actor), ("workflow", workflow_name)):
        if name is not None:
            check_name(name, f"The {what}")
    wanted = {
        "actor = ?": actor,
        "workflow_name = ?": workflow_name,
        "created_at >= ?": since and to_micros(since),
        "created_at < ?": until and to_micros(until),
        "id < ?": cursor,
    }
    given = {condition: value for condition, value in wanted.items() if value is not None}
    # Action by action, so that the index passes over the items of large batches.
    conditions = " AND ".join(["action = ?", *given])
    query = f"SELECT id, record FROM statedeck_audit WHERE {conditions} ORDER BY action DESC, id DESC LIMIT ?"
    rows = [
        tuple(row)
        for each in (actions(runtime) if action is None else [action])
        for row in sql_store(runtime).read(query, each, *given.values(), limit + 1)
    ]
    rows.sort(reverse=True)
    entries = [msgspec.json.decode(text, type=AuditEntry) for _, text in rows[:limit]]
    return AuditPage(entries, rows[limit - 1][0] if len(rows) > limit else None)
