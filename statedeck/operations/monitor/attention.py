"""Stuck instances, grouped by cause. Each is in exactly one group: see `search/causes.py`."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from statedeck.definition import Definition, State, Transition
from statedeck.errors import CommandFailureError, OnEnterDepthExceededError
from statedeck.operations.querying.database import sql_store
from statedeck.operations.reporting.rules import states_around
from statedeck.operations.search.causes import (
    ANY,
    IS_OVERDUE,
    group_id,
    overdue_before,
    read_group_id,
    why_overdue,
)
from statedeck.operations.search.causes import OVERDUE_AFTER as OVERDUE_AFTER
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.reach import reach_of
from statedeck.store.incidents import CANCELLED, IncidentKey
from statedeck.store.rows import from_micros, to_incidents

FINAL_ERRORS = (CommandFailureError.__name__, OnEnterDepthExceededError.__name__)

_REARMED = ("parked", "disarmed", "failing_join", "parked_join", "refused_join")
_BUSY = (
    "count(CASE WHEN internals IS NOT NULL AND EXISTS "
    "(SELECT 1 FROM statedeck_executions WHERE holds = statedeck_instances.uuid) THEN 1 END)"
)
_DUE_TIMER = "coalesce(due_state, current_state), due_event"


class Share(Struct, frozen=True, array_like=True):
    """The instances of one cause that are on one version and have one current state."""

    cause: IncidentKey
    version: int
    state: str
    instances: int
    since: datetime
    sample: str
    # How many of them have a queued event that is not finished.
    busy: int = 0


class Remedy(NamedTuple):
    """The batch that fits a group. With no event, the operator chooses one."""

    action: str
    event: str | None = None


class Group(NamedTuple):
    id: str
    cause: IncidentKey
    words: str
    states: list[str]
    instances: int
    since: datetime
    sample: str
    remedy: Remedy | None
    # How many wait for a queued event that may yet mend them, and take no remedy meanwhile.
    busy: int


class Diagnosis(NamedTuple):
    id: str
    words: str
    since: datetime
    message: str


def describe_cause(runtime: Runtime, cause: str) -> str:
    if cause == ANY:
        return "needs attention"
    return _words(chosen) if (chosen := read_group_id(runtime, cause)) else "a cause that has ended"


def cause_of(runtime: Runtime, instance: Instance) -> Diagnosis | None:
    """The group that the instance is in; None if it is not stuck."""
    query = f"SELECT incidents, due_at, {_DUE_TIMER} FROM statedeck_instances WHERE uuid = ?"
    stored, due, *timer = next(iter(sql_store(runtime).read(query, instance.uuid)), (None, None))
    name = instance.workflow_name
    if stored is not None:
        first = to_incidents(stored)[0]
        cause, since, message = first.cause, first.since, first.message
    elif due is not None and due <= overdue_before(runtime.now()):
        current = runtime.store.current_version(name) or 0
        cause, message = why_overdue(runtime, name, instance.definition_version, current, *timer)
        since = from_micros(due)
    else:
        return None
    return Diagnosis(group_id(cause), _words(cause), since, message)


def count_stuck(runtime: Runtime) -> int:
    """Takes as long as there are stuck instances."""
    ((total,),) = sql_store(runtime).read(
        "SELECT (SELECT count(*) FROM statedeck_instances WHERE cause IS NOT NULL) + "
        f"(SELECT count(*) FROM statedeck_instances WHERE {IS_OVERDUE})",
        overdue_before(runtime.now()),
    )
    return int(total)


def count_shares(runtime: Runtime, now: datetime) -> list[Share]:
    """In one statement, so that an instance that changes meanwhile is not counted twice."""
    # The empty string keeps the planner from reading every instance for the sake of an index's order.
    place = "workflow_name || '', definition_version, current_state"
    rows = sql_store(runtime).read(
        f"SELECT {place}, count(*), min(cause_at), max(incidents), {_BUSY}, NULL, NULL "
        f"FROM statedeck_instances WHERE cause IS NOT NULL GROUP BY cause, {place} UNION ALL "
        f"SELECT {place}, count(*), min(due_at), NULL, 0, {_DUE_TIMER} FROM statedeck_instances "
        f"WHERE {IS_OVERDUE} GROUP BY {place}, {_DUE_TIMER}",
        overdue_before(now),
    )
    versions = runtime.store.list_versions() if rows else {}
    shares = []
    for name, version, state, instances, since, incidents, busy, *timer in rows:
        if incidents is None:
            cause, sample = why_overdue(runtime, name, version, versions[name][-1], *timer)
        else:
            first = to_incidents(incidents)[0]
            cause, sample = first.cause, first.message
        shares.append(Share(cause, version, state, instances, from_micros(since), sample, busy))
    return shares


def groups_of(runtime: Runtime, shares: list[Share], most: int | None = None) -> list[Group]:
    """Largest first."""
    by_cause: dict[IncidentKey, list[Share]] = defaultdict(list)
    for share in shares:
        by_cause[share.cause].append(share)
    ranked = sorted(by_cause.values(), key=lambda own: (-sum(s.instances for s in own), own[0].cause.digest))
    return [_group(runtime, own) for own in ranked[:most]]


def _group(runtime: Runtime, shares: list[Share]) -> Group:
    largest = max(shares, key=lambda share: share.instances)
    instances = sum(share.instances for share in shares)
    busy = 0 if largest.cause.kind == "parked_execution" else sum(share.busy for share in shares)
    return Group(
        group_id(largest.cause),
        largest.cause,
        _words(largest.cause),
        sorted({share.cause.state or share.state for share in shares}),
        instances,
        min(share.since for share in shares),
        largest.sample,
        _remedy(runtime, largest) if busy < instances else None,
        busy,
    )


def _words(cause: IncidentKey) -> str:
    timeout = f"timeout {cause.event}" if cause.event else "timeout"
    match cause.kind:
        case "raised":
            return f"{_crash(cause)} on {cause.event or 'a timeout'}"
        case "parked":
            return f"{timeout} parked: {_crash(cause)}"
        case "missing":
            return f"missing handler {cause.handler} for {cause.event}"
        case "failed":
            return f"{cause.handler} failed" + (f": {cause.error}" if cause.error else "")
        case "disarmed":
            return f"{timeout} disarmed by the guard {cause.handler}"
        case "overdue":
            return f"{timeout} overdue"
        case "unhandled":
            return f"{timeout} waits for the missing handler {cause.handler}"
        case "parked_execution":
            return f"queued {cause.event} parked: {_crash(cause) if cause.error else 'its worker was lost'}"
        case "failing_join":
            return f"{_crash(cause)} on the join {cause.event}"
        case "parked_join":
            return f"join {cause.event} parked: {_crash(cause)}"
        case "refused_join":
            return f"join {cause.event} rejected by the guard {cause.handler}"


def _crash(cause: IncidentKey) -> str:
    if cause.error == CANCELLED:
        return "an operator cancelled it while it ran"
    if cause.error == "CommandFailureError":
        return f"{cause.handler or 'a command'} failed with no error state"
    return f"{cause.handler or 'the step'} raised {cause.error or 'an error'}"


def _remedy(runtime: Runtime, share: Share) -> Remedy | None:
    cause = share.cause
    if cause.kind == "parked_execution":  # A retry keeps the journal, and so would meet these again.
        return Remedy("cancel" if cause.error in FINAL_ERRORS else "retry")
    if cause.kind in _REARMED or (cause.kind == "raised" and cause.event is None):
        return Remedy("rearm")
    if cause.kind in ("raised", "missing"):
        return Remedy("send", cause.event)
    if cause.kind == "failed":
        definition = runtime.get_definition(cause.workflow, share.version)
        again = {
            event.name
            for state in states_around(definition, share.state)
            for event in state.events.values()
            if cause.handler in _commands_run_by(definition, state, event)
        }
        return Remedy("send", again.pop() if len(again) == 1 else None)
    return None  # What is overdue needs a worker, and then fires by itself.


def _commands_run_by(definition: Definition, state: State, event: Transition) -> set[str]:
    steps = reach_of(definition, state, event, may_fail=False).steps
    return {command.name for step in steps for command in step.all_commands}
