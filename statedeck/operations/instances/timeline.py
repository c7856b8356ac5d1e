"""Everything that happened to one instance, as one list."""

import heapq
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace
from sqlalchemy import Select, Table, bindparam, func, select

from statedeck.data import Change, JsonObject, encode
from statedeck.definition import ALWAYS, ON_DONE, ON_ENTER
from statedeck.operations.instances.operator_actions import SEND
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.operations.reporting.documents import history_documents
from statedeck.records import (
    MIGRATED,
    TERMINATED,
    AuditEntry,
    Creation,
    FailedAttempt,
    HistoryRecord,
    Instance,
)
from statedeck.runtime import Runtime
from statedeck.store.rows import to_micros
from statedeck.store.schema.core import audit, failed_attempts
from statedeck.text import quote, quote_all

PAGE_SIZE = 50
MOST_CHANGES = 20
LARGE_VALUE = "(a large value)"
_LARGEST_VALUE = 4_000
_FOR_EVER = 2**62

R = TypeVar("R", FailedAttempt, AuditEntry)

Kind = Literal["step", "attempt", "audit", "creation"]
_KINDS: dict[type, Kind] = {
    HistoryRecord: "step",
    FailedAttempt: "attempt",
    AuditEntry: "audit",
    Creation: "creation",
}


class Timeline(NamedTuple):
    """One page, newest first and masked. `visited` and `moves` are the path that this page covers."""

    entries: list[tuple[Kind, JsonObject]]
    visited: set[str]
    moves: set[tuple[str, str]]
    newer_offset: int | None
    older_offset: int | None


def _latest_in(log: Table) -> "Select[Any]":
    is_between = (log.c.created_at > bindparam("after")) & (log.c.created_at <= bindparam("until"))
    query = select(log.c.record).where(log.c.instance_uuid == bindparam("uuid"), is_between)
    return query.order_by(log.c.id.desc()).limit(bindparam("limit"))


_ATTEMPTS = _latest_in(failed_attempts)
# A termination, or an event that was sent by hand, is already there as its step or its failed attempt.
# What a batch did has no value in that column.
_AUDITED = _latest_in(audit).where(func.coalesce(audit.c.action, "").not_in((SEND, "terminate")))


def timeline_of(runtime: Runtime, instance: Instance, offset: int = 0, *, reveal: bool = False) -> Timeline:
    store, uuid = runtime.store, instance.uuid
    steps = store.get_history(uuid, PAGE_SIZE + 1, offset)
    older = steps.pop() if len(steps) > PAGE_SIZE else None

    def between_these_steps(kind: type[R], query: "Select[Any]") -> list[R]:
        if offset and not steps:
            return []
        after = to_micros(older.created_at) if older else -_FOR_EVER
        until = to_micros(steps[0].created_at) if offset else _FOR_EVER
        rows = fetch(sql_store(runtime), query, uuid=uuid, after=after, until=until, limit=PAGE_SIZE)
        return [msgspec.json.decode(record, type=kind) for (record,) in rows]

    attempts = between_these_steps(FailedAttempt, _ATTEMPTS)
    audited = between_these_steps(AuditEntry, _AUDITED)
    records: list[HistoryRecord | FailedAttempt | AuditEntry | Creation] = []
    records += heapq.merge(
        attempts,
        audited,
        map(_without_large_values, steps),
        key=lambda record: record.created_at,
        reverse=True,
    )
    if older is None and (creation := store.get_creation(uuid)):
        records.append(replace(creation, context={}))

    taken = [step for step in steps if step.outcome != "guard-rejected"]
    documents = history_documents(runtime, instance, records, reveal=reveal)
    return Timeline(
        entries=[(_KINDS[type(record)], each) for record, each in zip(records, documents, strict=True)],
        visited={state for step in taken for state in _states_of(step)},
        moves={move for step in taken for move in _moves_of(step)},
        newer_offset=max(offset - PAGE_SIZE, 0) if offset else None,
        older_offset=offset + PAGE_SIZE if older else None,
    )


def _states_of(step: HistoryRecord) -> tuple[str, ...]:
    return step.from_state, step.to_state, *step.details.left, *step.details.entered


def _moves_of(step: HistoryRecord) -> list[tuple[str, str]]:
    if step.details.active_states:
        return [(each.state, target) for each in step.details.taken for target in each.targets]
    return [] if step.event_name in (MIGRATED, TERMINATED) else [(step.from_state, step.to_state)]


def brief_value(value: Any) -> Any:
    """A page has no room for a large value, and masking it would take most of the page's time."""
    return value if len(encode(value)) <= _LARGEST_VALUE else LARGE_VALUE


def brief_changes(changes: list[Change]) -> list[Change]:
    return [
        change if change.is_removal else Change(change.path, brief_value(change.value))
        for change in changes[: MOST_CHANGES + 1]
    ]


def _without_large_values(step: HistoryRecord) -> HistoryRecord:
    commands = [replace(run, changes=brief_changes(run.changes)) for run in step.details.commands]
    kept, on_entry = brief_changes(step.details.subject_changes), brief_changes(step.details.entry_changes)
    details = replace(step.details, subject_changes=kept, commands=commands, entry_changes=on_entry)
    return replace(step, details=details)


def last_change(runtime: Runtime, instance: Instance) -> str:
    """Who last changed the instance and how, as a sentence."""
    store, state = runtime.store, quote_all(instance.active_states)
    events = (
        step
        for step in store.get_history(instance.uuid, PAGE_SIZE)
        if step.trigger_metadata.get("source") not in (ON_ENTER, ALWAYS, ON_DONE)
        and step.outcome != "guard-rejected"
    )
    step = next(events, None)
    deadlines = (
        each for each in store.get_audit(instance.uuid, PAGE_SIZE) if each.action in ("rearm", "postpone")
    )
    audited = next(deadlines, None)
    if audited and (step is None or audited.created_at > step.created_at):
        return f"{audited.actor or 'The application'} changed its timeout. It is in {state}."
    if step is None:
        return f"It is in {state}."
    if step.event_name == MIGRATED:
        return f"{step.actor or 'The application'} migrated it to version {step.definition_version}."
    if step.event_name == TERMINATED:
        return f"{step.actor or 'The application'} terminated it."
    source = step.trigger_metadata.get("source")
    who = step.actor or (f"Its {source}" if source in ("timeout", "join") else "The application")
    return f"{who} sent {quote(step.event_name)}, and it is now in {state}."
