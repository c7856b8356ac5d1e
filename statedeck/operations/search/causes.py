"""Finds instances by the cause that they are stuck for, and spells a cause as the id of its group.

An instance's cause is that of its first incident. One that has none is stuck if its timeout is overdue. An id
spells out its cause if it can, so that a group still has words when it is empty.
"""

import base64
import re
from datetime import datetime, timedelta

import msgspec

from statedeck import limits
from statedeck.errors import InvalidArgumentError
from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime
from statedeck.store.incidents import IncidentKey
from statedeck.store.rows import to_incidents, to_micros
from statedeck.text import name_fault, quote, quote_all, shorten

ANY = "any"
OVERDUE_AFTER = timedelta(seconds=5)
# Its value is `overdue_before`.
IS_OVERDUE = "due_at <= ? AND cause IS NULL"

Condition = tuple[str, tuple[object, ...]]

_NOTHING: Condition = ("1 = 0", ())
_DIGEST = re.compile(r"[0-9a-f]{20}")
# Up to here, overdue instances are found by their deadline. More are soon met along any other index.
_FEW_OVERDUE = 5_000


def cause_conditions(runtime: Runtime, cause: str) -> list[Condition]:
    """SQL on statedeck_instances for a group's id, or "any". No instance meets two of the alternatives."""
    versions = runtime.store.list_versions()
    if cause == ANY:
        stored: list[Condition] = [("cause IS NOT NULL AND workflow_name = ?", (name,)) for name in versions]
        return [*stored, _overdue(runtime, "1 = 1")]
    if (chosen := read_group_id(runtime, cause)) is None:
        return [_NOTHING]
    if chosen.kind not in ("overdue", "unhandled"):
        return [("cause = ?", (chosen.digest,))]
    stored_versions = versions.get(chosen.workflow, [])

    def versions_alike(event: str | None) -> str:
        place = chosen.state or "", event
        alike = [
            str(version)
            for version in stored_versions
            if why_overdue(runtime, chosen.workflow, version, stored_versions[-1], *place)[0] == chosen
        ]
        return f"definition_version IN ({', '.join(alike)})" if alike else _NOTHING[0]

    place = (
        "workflow_name || '' = ? AND coalesce(due_state, current_state) = ? AND "
        f"(due_event IS NULL AND {versions_alike(None)} OR due_event = ? AND {versions_alike(chosen.event)})"
    )
    return [_overdue(runtime, place, chosen.workflow, chosen.state, chosen.event or "")]


def _overdue(runtime: Runtime, place: str, *values: object) -> Condition:
    condition, before = f"{IS_OVERDUE} AND {place}", overdue_before(runtime.now())
    probe = "SELECT 1 FROM statedeck_instances WHERE due_at <= ? ORDER BY due_at LIMIT 1 OFFSET ?"
    if not sql_store(runtime).read(probe, before, _FEW_OVERDUE):
        condition = f"id IN (SELECT id FROM statedeck_instances WHERE {condition})"
    return condition, (before, *values)


def overdue_before(now: datetime) -> int:
    return to_micros(now - OVERDUE_AFTER)


def why_overdue(
    runtime: Runtime, name: str, version: int, current_version: int, state: str, event_name: str | None
) -> tuple[IncidentKey, str]:
    """Why a timeout is overdue. A worker leaves alone every version that it lacks a handler for.

    An instance with no configuration has one timer at most, and does not store its event.
    """
    definition = runtime.catalog.rules_for(name, version, current_version)
    if event_name is None and state in definition.states:
        event_name = next((each.name for each in definition.states[state].timeout_events), None)
    if missing := runtime.handlers.missing_for(definition):
        sample = f"Not registered here: {quote_all(missing)}. Run a worker with --app."
        return IncidentKey("unhandled", name, state, event_name, missing[0]), sample
    return IncidentKey("overdue", name, state, event_name), ""


def group_id(cause: IncidentKey) -> str:
    spelled = base64.urlsafe_b64encode(msgspec.json.encode(cause)).decode().rstrip("=")
    return spelled if len(spelled) <= limits.NAME_LENGTH else cause.digest


def _with_digest(runtime: Runtime, digest: str) -> IncidentKey | None:
    """For a cause with names too long to spell out in a URL."""
    query = "SELECT incidents FROM statedeck_instances WHERE cause = ? LIMIT 1"
    if rows := sql_store(runtime).read(query, digest):
        return to_incidents(rows[0][0])[0].cause
    late = (
        why_overdue(runtime, name, version, versions[-1], state.name, event)[0]
        for name, versions in runtime.store.list_versions().items()
        for version in versions
        for state in runtime.get_definition(name, version).states.values()
        for event in (None, *(each.name for each in state.timeout_events))
    )
    return next((cause for cause in late if cause.digest == digest), None)


def read_group_id(runtime: Runtime, text: str) -> IncidentKey | None:
    if _DIGEST.fullmatch(text):
        return _with_digest(runtime, text)
    try:
        cause = msgspec.json.decode(base64.urlsafe_b64decode(text + "=="), type=IncidentKey)
        if group_id(cause) == text and not any(
            map(name_fault, {cause.workflow, cause.state, cause.event} - {None})
        ):
            return cause
    except (ValueError, msgspec.MsgspecError):
        pass
    message = f'{quote(shorten(text, 40))} is not a cause. Pass the id of an Attention group, or "any".'
    raise InvalidArgumentError(message)
