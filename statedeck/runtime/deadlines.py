"""An operator's changes to a timeout or a join, and how an instance came by its deadline.

Each change is audited, and none writes history.
"""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from statedeck import engine, limits
from statedeck.data import JsonObject
from statedeck.definition import Definition
from statedeck.engine import Run
from statedeck.engine.migration import restarts_timeout
from statedeck.records import AuditEntry, Instance, Timer
from statedeck.runtime.arguments import check_name
from statedeck.runtime.join_state import with_joins_retried
from statedeck.runtime.saving import save
from statedeck.runtime.services import Services, lock_for_writing, refuse_if_busy

_FIRST_STEPS, _MOST_STEPS = 4, 1_000


def change_deadline(
    services: Services,
    uuid: str,
    until: datetime | None,
    actor: str | None,
    reason: str | None,
    batch_id: str | None = None,
    *,
    event: str | None = None,
    state: str | None = None,
) -> Instance:
    """Postpones a timeout to `until` or, with None, rearms those and joins that failed or were rejected."""
    for name, what in ((event, "event"), (state, "state")):
        if name is not None:
            check_name(name, what)
    with services.transaction() as transaction:
        locked = services.catalog.adopted(refuse_if_busy(lock_for_writing(transaction, uuid)))
        before, current_version, internals = locked
        definition = services.catalog.governing(before, current_version)
        now = services.options.now()
        if until is not None:
            timer = engine.find_timer(definition, before, event, state)
            action, run = "postpone", engine.postpone(definition, before, timer, until, now)
        else:
            joins = (each.cause for each in internals.incidents if each.job == "join")
            is_of_join = any(event in (None, each.event) and state in (None, each.state) for each in joins)
            rearmed = engine.rearm(definition, before, now, event, state)
            if is_of_join:
                internals = with_joins_retried(internals)
            elif rearmed is None:
                _refuse_unknown(definition, before, event, state)
                return locked.instance
            action, run = "rearm", rearmed or Run(engine.written(before, definition, now))
        reason = services.scrubbed(reason, before)
        entries = [
            AuditEntry(uuid, action, detail, now, actor, reason, before.workflow_name, before.key, batch_id)
            for detail in _details(before, run)
        ]
        save(services, transaction, locked, definition, run, internals=internals)
        transaction.write(*entries)
    return run.instance


def _refuse_unknown(definition: Definition, instance: Instance, event: str | None, state: str | None) -> None:
    """A sound timer or join is left as it is, but a name that is neither is a mistake."""
    active = [definition.states[name] for name in instance.entered_at if state in (None, name)]
    names = [each.name for at in active for each in at.events.values() if each.timeout or each.join]
    if (event is not None or state is not None) and not any(event in (None, name) for name in names):
        engine.find_timer(definition, instance, event, state)  # Which says what is running.


def _details(before: Instance, run: Run) -> Iterator[JsonObject]:
    """One for each timer that it changed, which is named if the instance may have several."""

    def change(old: datetime | None, new: datetime | None) -> JsonObject:
        return {"from": old and old.isoformat(), "to": new and new.isoformat()}

    if before.configuration is None or not run.timers:
        yield change(before.expires_at, run.instance.expires_at)
        return
    was = {(timer.state, timer.event): timer.expires_at for timer in before.configuration.timers}
    for each in run.timers:
        yield change(was[each.state, each.event], each.due_at) | {"state": each.state, "event": each.event}


def timers_in_full(services: Services, instance: Instance) -> list[Timer]:
    """With their restarts and postponements, which only a configuration keeps by itself."""
    timers = engine.timers_of(services.catalog.own_rules(instance), instance)
    if instance.configuration is not None or not timers:
        return timers
    restarted_at, is_postponed = (
        _restarted_at(services, instance, timers[0].event),
        _is_postponed(services, instance),
    )
    return [replace(timer, restarted_at=restarted_at, is_postponed=is_postponed) for timer in timers]


def _restarted_at(services: Services, instance: Instance, event_name: str) -> datetime | None:
    """Reads the steps since the state was entered, newest first. Mostly there are none, or a few."""
    entered_at, offset, limit = instance.last_transition_at, 0, _FIRST_STEPS
    if instance.updated_at == entered_at:
        return None
    while steps := services.store.get_history(instance.uuid, limit, offset):
        for step in steps:
            if step.created_at <= entered_at:
                return None
            rules = services.catalog.version(step.workflow_name, step.definition_version)
            if restarts_timeout(step, rules, event_name):
                return step.created_at
        offset, limit = offset + limit, min(4 * limit, _MOST_STEPS)
    return None


def _is_postponed(services: Services, instance: Instance) -> bool:
    """Only the audit log tells a deadline that an operator chose from one that the rules gave."""
    if instance.expires_at is None:
        return False
    return any(
        entry.action == "postpone"
        and entry.created_at >= instance.last_transition_at
        and entry.detail["to"] == instance.expires_at.isoformat()
        for entry in services.store.get_audit(instance.uuid, limits.INTEGER)
    )
