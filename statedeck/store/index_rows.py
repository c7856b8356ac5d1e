"""Keeps the tables of `schema/statecharts.py` in step with an instance's configuration."""

from collections.abc import Iterator

from statedeck.records import (
    Instance,
    first_due,
)
from statedeck.store.durable import (
    NO_INTERNALS,
    Internals,
)
from statedeck.store.rows import Read, Row, to_micros
from statedeck.store.statements import Statement, delete, insert

_STATE_COLUMNS = (
    "instance_id, workflow_name, state, entered_at, definition_version, is_current, is_terminated"
)
_INTO_FIRST_STATES = insert("statedeck_active_states", _STATE_COLUMNS, looks_up_id=True)
_INTO_ACTIVE_STATES = insert("statedeck_active_states", _STATE_COLUMNS)
_FROM_ACTIVE_STATES = delete("statedeck_active_states", _STATE_COLUMNS)
_TIMER_COLUMNS = "instance_uuid, workflow_name, due_at, state, event, definition_version"
_INTO_LATER_TIMERS = insert("statedeck_later_timers", _TIMER_COLUMNS)
_FROM_LATER_TIMERS = delete("statedeck_later_timers", _TIMER_COLUMNS)


def index_changes(
    new: Instance, internals: Internals, stored: Read | None
) -> Iterator[tuple[Statement, Row]]:
    """Only the rows that differ between the instance as it is `stored` and as it will be."""
    old, _, old_internals = stored.locked if stored else (None, None, NO_INTERNALS)
    name, owner = (
        (stored.locked.instance.workflow_name, stored.id) if stored else (new.workflow_name, new.uuid)
    )
    before, after = _active_states(old), _active_states(new)
    for statement, rows in (
        (_FROM_ACTIVE_STATES, before - after),
        (_INTO_ACTIVE_STATES if stored else _INTO_FIRST_STATES, after - before),
    ):
        for state, since, version, is_current, is_terminated in rows:
            yield (
                statement,
                (owner, name, state, to_micros(since), version, int(is_current), int(is_terminated)),
            )
    before, after = _later_timers(old, old_internals), _later_timers(new, internals)
    for statement, rows in ((_FROM_LATER_TIMERS, before - after), (_INTO_LATER_TIMERS, after - before)):
        for due_at, *rest in rows:
            yield statement, (new.uuid, name, to_micros(due_at), *rest)


def _active_states(instance: Instance | None) -> set[Row]:
    if instance is None or (configuration := instance.configuration) is None:
        return set()
    version, current, is_terminated = instance.definition_version, instance.current_state, instance.terminated
    return {
        (state, since, version, state == current, is_terminated)
        for state, since in configuration.entered_at.items()
        if state != current or state not in configuration.leaves
    }


def _later_timers(instance: Instance | None, internals: Internals) -> set[Row]:
    """A busy instance's timers wait for its execution, and so have no due time."""
    if instance is None or instance.configuration is None or internals.execution:
        return set()
    first = first_due(instance)
    return {
        (timer.due_at, timer.state, timer.event, instance.definition_version)
        for timer in instance.configuration.timers
        if timer is not first and timer.due_at
    }
