"""Everything that happened to one instance, as one list."""

import heapq
from typing import Literal, NamedTuple, TypeVar

import msgspec

from statedeck.data import JsonObject
from statedeck.definition import ON_ENTER
from statedeck.operations.database import sql_store
from statedeck.operations.documents import history_documents
from statedeck.records import AuditEntry, Creation, FailedAttempt, HistoryRecord, Instance
from statedeck.runtime import Runtime
from statedeck.store.rows import to_micros
from statedeck.text import quote

PAGE_SIZE = 50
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


def timeline_of(runtime: Runtime, instance: Instance, offset: int = 0) -> Timeline:
    store, uuid = runtime.store, instance.uuid
    steps = store.get_history(uuid, PAGE_SIZE + 1, offset)
    older = steps.pop() if len(steps) > PAGE_SIZE else None

    def between_these_steps(kind: type[R], table: str) -> list[R]:
        if offset and not steps:
            return []
        rows = sql_store(runtime).read(
            f"SELECT record FROM {table} WHERE instance_uuid = ? AND created_at > ? AND created_at <= ? "
            "ORDER BY id DESC LIMIT ?",
            uuid,
            to_micros(older.created_at) if older else -_FOR_EVER,
            to_micros(steps[0].created_at) if offset else _FOR_EVER,
            PAGE_SIZE,
        )
        return [msgspec.json.decode(record, type=kind) for (record,) in rows]

    attempts = between_these_steps(FailedAttempt, "statedeck_failed_attempts")
    audited = between_these_steps(AuditEntry, "statedeck_audit")
    records: list[HistoryRecord | FailedAttempt | AuditEntry | Creation] = []
    records += heapq.merge(attempts, audited, steps, key=lambda record: record.created_at, reverse=True)
    if older is None and (creation := store.get_creation(uuid)):
        records.append(creation)

    moves = {(step.from_state, step.to_state) for step in steps if step.outcome != "guard-rejected"}
    documents = history_documents(runtime, instance, records)
    return Timeline(
        entries=[(_KINDS[type(record)], each) for record, each in zip(records, documents, strict=True)],
        visited={state for move in moves for state in move},
        moves=moves,
        newer_offset=max(offset - PAGE_SIZE, 0) if offset else None,
        older_offset=offset + PAGE_SIZE if older else None,
    )


def last_change(runtime: Runtime, instance: Instance) -> str:
    """Who last changed the instance and how, as a sentence."""
    store, state = runtime.store, quote(instance.current_state)
    events = (
        step
        for step in store.get_history(instance.uuid, PAGE_SIZE)
        if step.event_name != ON_ENTER and step.outcome != "guard-rejected"
    )
    step = next(events, None)
    audited = next(iter(store.get_audit(instance.uuid, 1)), None)
    if audited and (step is None or audited.created_at > step.created_at):
        return f"{audited.actor or 'The application'} changed its timeout. It is in {state}."
    if step is None:
        return f"It is in {state}."
    is_timeout = step.trigger_metadata.get("source") == "timeout"
    who = step.actor or ("Its timeout" if is_timeout else "The application")
    return f"{who} sent {quote(step.event_name)}, and it is now in {state}."
