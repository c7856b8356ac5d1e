"""Migration as the pages, the API and the command line offer it."""

import time
from collections.abc import Collection, Mapping
from datetime import timedelta
from functools import cache
from typing import Any, NamedTuple

from statedeck.definition import Definition
from statedeck.design import compare
from statedeck.engine import Trigger, timers_of
from statedeck.engine.placement import NowhereToGo, obstacle, place
from statedeck.engine.position import is_configuration
from statedeck.engine.routes import Active, active_of
from statedeck.operations import audit
from statedeck.operations.instances.quoted_secrets import without_secrets
from statedeck.operations.querying.database import sql_store
from statedeck.principal import Principal
from statedeck.records import MigrationResult
from statedeck.runtime import Runtime
from statedeck.runtime.migration import Migration
from statedeck.store.rows import to_micros

PLANNING_SECONDS, _MOST_PLANNED = 3.0, 50_000
# Its timeout has started only once, when it entered its state, and nobody has postponed it.
_UNTOUCHED = (
    "configuration IS NULL AND updated_at = last_transition_at AND NOT EXISTS "
    "(SELECT 1 FROM statedeck_audit WHERE instance_uuid = uuid AND action || '' = 'postpone')"
)
_COLUMNS = "uuid, configuration, updated_at, last_transition_at"
# Takes a workflow, a state and a time, twice. A parent that is the current state is among the active states.
_OLD_ENOUGH = (
    f"FROM (SELECT {_COLUMNS} FROM statedeck_instances i WHERE workflow_name = ? AND current_state = ? "
    "AND last_transition_at <= ? AND terminated IS NULL AND (configuration IS NULL OR NOT EXISTS "
    "(SELECT 1 FROM statedeck_active_states a WHERE a.workflow_name = i.workflow_name "
    "AND a.state = i.current_state AND a.instance_id = i.id)) "
    f"UNION ALL SELECT {_COLUMNS} FROM statedeck_active_states a JOIN statedeck_instances "
    "ON id = instance_id WHERE a.workflow_name = ? AND state = ? AND entered_at <= ? "
    "AND is_terminated = 0) AS old_enough"
)


class Overdue(NamedTuple):
    """Of those that `entered_earlier` than a wait ago, `waited_longer` since their timeout's last start."""

    waited_longer: int
    unchecked: int
    entered_earlier: int


def suggested_mapping(source: Definition, target: Definition) -> dict[str, str]:
    """For each state that has an evident place in the target: its own name, or the one it was renamed to.

    An instance there may still lack a region, which `states_with_no_place` tells.
    """
    new_names = compare(source, target).new_names

    def is_evident(old: str, new: str) -> bool:
        if source.states[old].history is not None:
            return new in target.states and target.states[new].history is not None
        return obstacle(target, new) is None

    return {old: new for old, new in new_names.items() if is_evident(old, new)}


def states_with_no_place(source: Definition, target: Definition, occupied: Collection[str]) -> list[str]:
    """The outermost of those states whose instances would not fit. Other regions are taken to be new."""
    mapping = suggested_mapping(source, target)
    # Under "latest" nothing is migrated, so a state has a place only under its own name.
    is_latest = target.version_policy == "latest"
    kept, renames = target.states.keys() if is_latest else mapping.keys(), _without_identities(mapping)

    def fits(active: Active) -> bool:
        if is_latest:
            return is_configuration(target, {each.name for each in active.states}, active.leaves)
        try:
            place(source, target, active.leaves, renames)
        except NowhereToGo:
            return False
        return True

    found: list[str] = []
    for name, state in source.states.items():
        if name in occupied and not any(each in found for each in state.ancestors):
            active = active_of(source, (name,))
            # A leaf that has gone is to blame, and not the states around or beside it.
            gone = [each for each in active.leaves if each not in kept]
            if (name in gone or not gone) and not fits(active):
                found.append(name)
    return found


def _without_identities(mapping: Mapping[str, str]) -> dict[str, str]:
    return {old: new for old, new in mapping.items() if old != new}


def overdue_under(
    runtime: Runtime, draft: Definition, state: str, new_state: str, event: str, wait: timedelta
) -> Overdue:
    """How many in `state` would be due at once in the draft's `new_state`, whose timeout `event` is `wait`.

    Most in a flat workflow are counted by their age. The others get a dry run, or are `unchecked` once the
    time is up.
    """
    store, now, stop_at = sql_store(runtime), runtime.now(), time.monotonic() + PLANNING_SECONDS
    values = (draft.name, state, to_micros(now - wait)) * 2
    is_simple = _UNTOUCHED if len(draft.states[new_state].timeout_events) == 1 else "1 = 0"
    ((entered_earlier, due),) = store.read(
        f"SELECT count(*), count(CASE WHEN {is_simple} THEN 1 END) {_OLD_ENOUGH}", *values
    )
    unchecked = entered_earlier - due

    @cache
    def migration_from(version: int) -> Migration:
        renames = suggested_mapping(runtime.get_definition(draft.name, version), draft) | {state: new_state}
        return Migration(runtime.services, version, draft, _without_identities(renames), None, (), None)

    others = f"SELECT uuid {_OLD_ENOUGH} WHERE NOT ({is_simple}) LIMIT ?"
    for (uuid,) in store.read(others, *values, min(unchecked, _MOST_PLANNED)):
        if time.monotonic() > stop_at:
            break
        unchecked -= 1
        instance = runtime.get_instance(uuid)
        if (
            instance
            and state in instance.entered_at
            and not (move := migration_from(instance.definition_version)).obstacle(instance)
        ):
            with runtime.services.transaction() as transaction:
                moved = move.plan(transaction, instance, Trigger({})).instance
            timers = (
                each for each in timers_of(draft, moved) if (each.state, each.event) == (new_state, event)
            )
            due += any(each.expires_at is not None and each.expires_at <= now for each in timers)
    return Overdue(due, unchecked, entered_earlier)


def migrate(
    runtime: Runtime,
    name: str,
    from_version: int,
    to_version: int,
    *,
    principal: Principal,
    reason: str | None,
    **options: Any,
) -> MigrationResult:
    """`Runtime.migrate_instances`, with one entry in the audit log if anything moved."""
    principal.require("author")
    actor = principal.name
    result = runtime.migrate_instances(name, from_version, to_version, actor=actor, reason=reason, **options)
    if result.migrated and not result.dry_run:
        detail = {"fromVersion": from_version, "toVersion": to_version, "migrated": len(result.migrated)}
        reason = reason and without_secrets(runtime, reason, [each.uuid for each in result.migrated])
        audit.record(runtime, "migrate", detail, actor=actor, reason=reason, workflow_name=name)
    return result
