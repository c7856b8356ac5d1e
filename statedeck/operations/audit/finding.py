"""Reads the audit log."""

import functools
from itertools import islice
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta
from sqlalchemy import Select, bindparam, func, select

from statedeck import limits
from statedeck.operations.audit.trail import find_subject, trail_of
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.dates import read_moment, read_zone
from statedeck.operations.querying.selecting import fetch
from statedeck.principal import Principal
from statedeck.records import AuditEntry
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import check_name
from statedeck.store.rows import to_micros
from statedeck.store.schema import audit

PAGE_SIZE = 50
# They tell who has an account and where they sign in from.
_FOR_ADMINS = (
    *("add_user", "remove_user", "set_role", "change_password", "reset_password", "end_sessions"),
    *("sign_in", "sign_out", "slow_sign_in", "create_token", "revoke_token"),
)

_NEXT_ACTION = select(func.min(audit.c.action)).where(audit.c.action > bindparam("after"))
_FILTERS = {
    "actor": audit.c.actor == bindparam("actor"),
    "workflow": audit.c.workflow_name == bindparam("workflow"),
    "since": audit.c.created_at >= bindparam("since"),
    "until": audit.c.created_at < bindparam("until"),
    "cursor": audit.c.id < bindparam("cursor"),
}


class Filter(msgspec.Struct, forbid_unknown_fields=True, rename={"since": "from"}):
    workflow: str | None = None
    instance: Annotated[str, Meta(description="A UUID or key. Adds its events and its versions.")] | None = (
        None
    )
    action: str | None = None
    actor: str | None = None
    since: str | None = None
    until: str | None = None
    zone: Annotated[str, Meta(description="Of the two dates. By default UTC.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=500)] = PAGE_SIZE
    cursor: Annotated[int, Meta(ge=1, le=limits.INTEGER)] | None = None


class AuditPage(NamedTuple):
    entries: list[AuditEntry]
    next_cursor: int | None


def actions(runtime: Runtime, principal: Principal) -> list[str]:
    """Those in the log that the principal may see. Each is one step along the index, however frequent."""
    found = [""]
    while (action := fetch(sql_store(runtime), _NEXT_ACTION, after=found[-1])[0][0]) is not None:
        found.append(action)
    return [action for action in found[1:] if principal.can("admin") or action not in _FOR_ADMINS]


def find_entries(runtime: Runtime, asked: Filter, principal: Principal) -> AuditPage:
    """Newest first. Deletions come by the thousand, so they are left out unless they are asked for."""
    for what, name in (("action", asked.action), ("actor", asked.actor)):
        if name is not None:
            check_name(name, f"The {what}")
    if asked.instance:
        return _of_instance(runtime, asked, asked.instance)
    zone, limit = read_zone(asked.zone), asked.limit
    wanted = {
        "actor": asked.actor and asked.actor.strip(),
        "workflow": asked.workflow and runtime.get_definition(asked.workflow).name,
        "since": asked.since and to_micros(read_moment(asked.since, zone, "from")),
        "until": asked.until and to_micros(read_moment(asked.until, zone, "until", end_of_day=True)),
        "cursor": asked.cursor,
    }
    given = {name: value for name, value in wanted.items() if value is not None}
    # Action by action, so that the index passes over the items of large batches.
    query = _of_one_action(*given)
    rows = [
        tuple(row)
        for each in actions(runtime, principal)
        if each == asked.action or (asked.action is None and each != "delete")
        for row in fetch(sql_store(runtime), query, action=each, limit=limit + 1, **given)
    ]
    rows.sort(reverse=True)
    entries = [msgspec.json.decode(text, type=AuditEntry) for _, text in rows[:limit]]
    return AuditPage(entries, rows[limit - 1][0] if len(rows) > limit else None)


@functools.cache
def _of_one_action(*filters: str) -> "Select[Any, Any]":
    return (
        select(audit.c.id, audit.c.record)
        .where(audit.c.action == bindparam("action"), *(_FILTERS[name] for name in filters))
        .order_by(audit.c.action.desc(), audit.c.id.desc())
        .limit(bindparam("limit"))
    )


def _of_instance(runtime: Runtime, asked: Filter, uuid_or_key: str) -> AuditPage:
    zone, actor = read_zone(asked.zone), asked.actor and asked.actor.strip()
    since = asked.since and read_moment(asked.since, zone, "from")
    until = asked.until and read_moment(asked.until, zone, "until", end_of_day=True)
    subject = find_subject(runtime, uuid_or_key, asked.workflow)
    passing = (
        (cursor, entry)
        for cursor, entry in trail_of(runtime, subject, asked.cursor)
        if asked.action in (None, entry.action) and actor in (None, entry.actor)
        if (not since or since <= entry.created_at) and (not until or entry.created_at < until)
    )
    found = list(islice(passing, asked.limit + 1))
    next_cursor = found[asked.limit - 1][0] if len(found) > asked.limit else None
    return AuditPage([entry for _, entry in found[: asked.limit]], next_cursor)
