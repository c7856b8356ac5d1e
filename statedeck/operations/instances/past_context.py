"""An instance's context as of any step, rebuilt from its creation and the changes that each step recorded."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace
from sqlalchemy import bindparam, select

from statedeck import engine
from statedeck.data import Change, JsonObject, apply_changes, decode, encode
from statedeck.errors import WorkflowInstanceNotFoundError
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.store.schema.core import history
from statedeck.text import quote

# Stands for the moment of creation, which has no history record.
START = "start"
_ROWS_AT_ONCE = 500
_NEXT_STEPS = (
    select(history.c.id, history.c.record)
    .where(history.c.instance_uuid == bindparam("uuid"), history.c.id > bindparam("after"))
    .order_by(history.c.id)
    .limit(bindparam("limit"))
)


class _Command(Struct):
    changes: list[Change] = field(default_factory=list)


class _Details(Struct, rename="camel"):
    subject_changes: list[Change] = field(default_factory=list)
    commands: list[_Command] = field(default_factory=list)
    entry_changes: list[Change] = field(default_factory=list)
    active_states: tuple[str, ...] = ()


class _Step(Struct, rename="camel"):
    """The few fields of a history record that are needed, which read several times as fast as all of them."""

    uuid: str
    event_name: str
    to_state: str
    details: _Details


class PastContext(NamedTuple):
    """`event_name` is None at the start."""

    event_name: str | None
    state: str
    before: JsonObject
    after: JsonObject
    active_states: tuple[str, ...]


def context_as_of(runtime: Runtime, instance: Instance, step_uuid: str) -> PastContext:
    creation = runtime.store.get_creation(instance.uuid)
    if creation is None:
        raise WorkflowInstanceNotFoundError(instance.uuid)
    first_rules = runtime.get_definition(instance.workflow_name, creation.definition_version)
    begun = engine.begin(first_rules, replace(instance, context=creation.context))
    context = begun.context
    if step_uuid == START:
        return PastContext(None, creation.state, {}, context, tuple(begun.active_states))
    for step in _steps(runtime, instance.uuid):
        before = decode(encode(context)) if step.uuid == step_uuid.lower() else None
        apply_changes(context, step.details.subject_changes)
        for command in step.details.commands:
            apply_changes(context, command.changes)
        apply_changes(context, step.details.entry_changes)
        if before is not None:
            return PastContext(step.event_name, step.to_state, before, context, step.details.active_states)
    raise WorkflowInstanceNotFoundError(instance.uuid, f"This instance has no step {quote(step_uuid)}.")


def _steps(runtime: Runtime, uuid: str) -> Iterator[_Step]:
    read_step, last_id = msgspec.json.Decoder(_Step).decode, 0
    while rows := fetch(sql_store(runtime), _NEXT_STEPS, uuid=uuid, after=last_id, limit=_ROWS_AT_ONCE):
        yield from (read_step(record) for _, record in rows)
        last_id = rows[-1][0]
