"""An operator's changes to a timeout or a join, and how an instance came by its deadline.

Each change is audited, and none writes history.
"""

from datetime import datetime

from statedeck import engine, limits
from statedeck.engine import Run
from statedeck.engine.migration import Timer, restarts_timeout
from statedeck.records import AuditEntry, Instance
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
) -> Instance:
    """Postpones the timeout to `until` or, with None, rearms it and a join that failed or was rejected."""
    with services.transaction() as transaction:
        before, current_version, internals = locked = refuse_if_busy(lock_for_writing(transaction, uuid))
        definition = services.catalog.governing(before, current_version)
        now = services.options.now()
        if until is None:
            action, run = "rearm", engine.rearm(definition, before, now)
            if internals.incident_of("join"):
                run, internals = (
                    run or Run(engine.written(before, definition, now)),
                    with_joins_retried(internals),
                )
        else:
            timer = engine.find_timer(definition, before)
            action, run = "postpone", engine.postpone(definition, before, timer, until, now)
        if run is None:
            return before
        after = run.instance
        deadlines = {"from": before.expires_at, "to": after.expires_at}
        detail = {side: moment and moment.isoformat() for side, moment in deadlines.items()}
        reason = services.scrubbed(reason, before)
        entry = AuditEntry(
            uuid, action, detail, now, actor, reason, before.workflow_name, before.key, batch_id
        )
        save(services, transaction, locked, definition, run, internals=internals)
        transaction.write(entry)
    return after


def timer_of(services: Services, instance: Instance) -> Timer:
    rules = services.catalog.version(instance.workflow_name, instance.definition_version)
    state = rules.states[instance.current_state]
    return Timer(state, _restarted_at(services, instance), _is_postponed(services, instance))


def _restarted_at(services: Services, instance: Instance) -> datetime | None:
    """Reads the steps since the state was entered, newest first. Mostly there are none, or a few."""
    entered_at, offset, limit = instance.last_transition_at, 0, _FIRST_STEPS
    if instance.updated_at == entered_at:
        return None
    while steps := services.store.get_history(instance.uuid, limit, offset):
        for step in steps:
            if step.created_at <= entered_at:
                return None
            if restarts_timeout(step, services.catalog.version(step.workflow_name, step.definition_version)):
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
