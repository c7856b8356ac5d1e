"""Relabels an instance for another version of its definition.

A migration is not an entry. No guard, command or onEnter runs, the new state's context is not merged, and
the time in the state keeps counting. An unchanged timeout keeps its deadline, whatever its state and event
are now called. A changed one counts from its last start, so its deadline may already have passed.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from statedeck.data import EMPTY, JsonObject, changes_between, encode, freeze
from statedeck.definition import Definition, State, Transition
from statedeck.engine.context import Context, Effects
from statedeck.engine.run import Entry, Run, TimerChange, Trigger
from statedeck.engine.step import written
from statedeck.errors import ExpressionError
from statedeck.records import MIGRATED, HistoryRecord, Instance, StepDetails
from statedeck.text import quote

_WorkOut = Callable[[Transition, JsonObject], datetime]


class Timer(NamedTuple):
    """How an instance came by its deadline, which the instance itself does not tell."""

    # Where it waits, under the rules that it is leaving.
    state: State
    # When the timeout's event last stayed put, and so started it again; None if not since the state's entry.
    restarted_at: datetime | None
    is_postponed: bool


def restarts_timeout(step: HistoryRecord, rules: Definition) -> bool:
    """For a step that entered no state. `rules` are those that it was taken under."""
    event = rules.timeout_of(step.from_state)
    return event is not None and (step.event_name, step.outcome) == (event.name, "success")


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
    timer: Timer,
) -> Run:
    """`state` must have no obstacle."""
    now, origin, transition_uuid = effects.now(), instance.current_state, effects.new_uuid()
    versions = {"fromVersion": instance.definition_version, "toVersion": target.version}
    trigger_metadata = {"source": "migration", **versions, **cause.metadata}
    moved = replace(written(instance, target, now), current_state=state, context=context, timeout_retry=None)

    def work_out(event: Transition, context: JsonObject) -> datetime:
        """As if the timeout had been this one at its last start: `now` in an `at` is then."""
        assert event.timeout is not None
        started_at = timer.restarted_at or instance.last_transition_at
        if event.timeout.after is not None:
            return started_at + event.timeout.after
        assert event.timeout.at is not None
        ctx = Context(
            context,
            freeze(instance.metadata),
            trigger_metadata,
            EMPTY,
            started_at,
            state,
            state,
            transition_uuid,
            instance.uuid,
            instance.key,
            instance.workflow_name,
            effects,
        )
        return effects.built_ins.deadline(event.name, event.timeout.at, ctx)

    moved = replace(moved, expires_at=_deadline(target, instance, moved, timer, work_out))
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
    entry = Entry(origin, state, transition_uuid, MIGRATED, trigger_metadata, encoded, now)
    timers = [TimerChange(origin, each.name, None) for each in timer.state.timeout_events]
    timers += [
        TimerChange(state, each.name, moved.expires_at) for each in target.states[state].timeout_events
    ]
    return Run(moved, [record], [entry], timers=timers)


def _deadline(
    target: Definition, before: Instance, moved: Instance, timer: Timer, work_out: _WorkOut
) -> datetime | None:
    old, new = timer.state.timeout_event, target.timeout_of(moved.current_state)
    if new is None:
        return None
    # A postponement was chosen for one state's timeout, so it ends when the instance is taken out of a state
    # that is still there.
    is_taken_out = moved.current_state != before.current_state and before.current_state in target.states
    if timer.is_postponed and not is_taken_out:
        return before.expires_at
    is_unchanged = old is not None and old.timeout == new.timeout
    is_disarmed = before.expires_at is None and timer.restarted_at is None
    if is_unchanged and not is_disarmed and not _is_moved_by_context(new, before, moved, work_out):
        return before.expires_at
    deadline = work_out(new, moved.context)
    # As when its event stays put: a fixed time that it has already fired for does not come again.
    return None if timer.restarted_at and deadline <= timer.restarted_at else deadline


def _is_moved_by_context(event: Transition, before: Instance, moved: Instance, work_out: _WorkOut) -> bool:
    """Whether the migration's change to the context gives an `at` another time."""

    def time_in(context: JsonObject) -> datetime | None:
        try:
            return work_out(event, context)
        except ExpressionError:  # It may read the subject of the event that set it, which is gone.
            return None

    return moved.context != before.context and time_in(moved.context) != time_in(before.context)
