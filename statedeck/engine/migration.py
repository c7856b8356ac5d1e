"""Relabels an instance for another version of its definition.

A migration is not an entry. No guard, command or onEnter runs, the new state's context is not merged, and
the time in the state keeps counting, so the new deadline may already have passed. The old version is never
consulted.
"""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from statedeck.data import EMPTY, JsonObject, changes_between, encode, freeze
from statedeck.definition import Definition
from statedeck.engine.context import Context, Effects
from statedeck.engine.step import Entry, Run, Trigger, written
from statedeck.records import MIGRATED, HistoryRecord, Instance, StepDetails
from statedeck.text import quote


def obstacle(target: Definition, state: str) -> str | None:
    """Why no instance can be put in `state`; None if one can."""
    if state not in target.states:
        return f"Version {target.version} has no state {quote(state)}."
    if target.states[state].on_enter is not None:
        return (
            f"State {quote(state)} has an onEnter in version {target.version}, which a migration cannot run."
        )
    return None


def destination(mapping: Mapping[str, str], state: str) -> str:
    return mapping.get(state, state)


def migrate(
    target: Definition,
    instance: Instance,
    state: str,
    context: JsonObject,
    cause: Trigger,
    effects: Effects,
    is_postponed: bool,
) -> Run:
    """`state` must have no obstacle. `is_postponed` says that an operator chose the present deadline."""
    now, origin, transition_uuid = effects.now(), instance.current_state, effects.new_uuid()
    versions = {"fromVersion": instance.definition_version, "toVersion": target.version}
    trigger_metadata = {"source": "migration", **versions, **cause.metadata}
    moved = replace(written(instance, target, now), current_state=state, context=context, timeout_retry=None)
    if not (is_postponed and state == origin and target.states[state].timeout_event):
        moved = replace(
            moved, expires_at=_deadline(target, moved, transition_uuid, trigger_metadata, effects)
        )
    encoded = encode(context)
    changes = changes_between(encode(instance.context), encoded)
    record = HistoryRecord(
        uuid=effects.new_uuid(),
        transition_uuid=transition_uuid,
        workflow_instance_uuid=instance.uuid,
        workflow_name=instance.workflow_name,
        from_state=origin,
        event_name=MIGRATED,
        to_state=state,
        outcome="success",
        command_results=[],
        trigger_metadata=trigger_metadata,
        definition_version=target.version,
        created_at=now,
        details=StepDetails(moved.version, now, entry_changes=changes),
        actor=cause.actor,
        reason=cause.reason,
    )
    return Run(
        moved, [record], [Entry(origin, state, transition_uuid, MIGRATED, trigger_metadata, encoded, now)]
    )


def _deadline(
    target: Definition, moved: Instance, transition_uuid: str, trigger_metadata: JsonObject, effects: Effects
) -> datetime | None:
    """As if the instance had entered this state when it entered its old one: `now` in an `at` is then."""
    here = moved.current_state
    event = target.states[here].timeout_event
    if event is None or event.timeout is None:
        return None
    if event.timeout.after is not None:
        return moved.last_transition_at + event.timeout.after
    assert event.timeout.at is not None
    ctx = Context(
        moved.context,
        freeze(moved.metadata),
        trigger_metadata,
        EMPTY,
        moved.last_transition_at,
        here,
        here,
        transition_uuid,
        moved.uuid,
        moved.key,
        moved.workflow_name,
        effects,
    )
    return effects.built_ins.deadline(event.name, event.timeout.at, ctx)
