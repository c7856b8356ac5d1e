"""Migration as the pages, the API and the command line offer it."""

import time
from datetime import timedelta
from typing import Any, NamedTuple

from statedeck.definition import Definition
from statedeck.design import compare
from statedeck.engine import Trigger
from statedeck.engine.migration import obstacle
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
    "updated_at = last_transition_at AND NOT EXISTS "
    "(SELECT 1 FROM statedeck_audit WHERE instance_uuid = uuid AND action || '' = 'postpone')"
)


class Overdue(NamedTuple):
    """Of those that `entered_earlier` than a wait ago, `waited_longer` since their timeout's last start."""

    waited_longer: int
    unchecked: int
    entered_earlier: int


def destinations(target: Definition) -> list[str]:
    """The states that an instance can be put in."""
    return [state for state in target.states if obstacle(target, state) is None]


def suggested_mapping(source: Definition, target: Definition) -> dict[str, str]:
    """For each state that has an evident place in the target: its own name, or the one it was renamed to."""
    new_names = compare(source, target).new_names
    return {old: new for old, new in new_names.items() if obstacle(target, new) is None}


def overdue_under(
    runtime: Runtime, draft: Definition, state: str, new_state: str, wait: timedelta
) -> Overdue:
    """How many in `state` would be due at once in the draft's `new_state`, whose timeout is `wait`.

    Most are counted by their age. The others get a dry run, or are `unchecked` once the time is up.
    """
    store, now, stop_at = sql_store(runtime), runtime.now(), time.monotonic() + PLANNING_SECONDS
    old_enough = (
        "FROM statedeck_instances WHERE workflow_name = ? AND current_state = ? AND last_transition_at <= ?"
    )
    values = (draft.name, state, to_micros(now - wait))
    counts = f"SELECT count(*), count(CASE WHEN {_UNTOUCHED} THEN 1 END) {old_enough}"
    ((entered_earlier, due),) = store.read(counts, *values)
    unchecked = entered_earlier - due
    others = f"SELECT uuid {old_enough} AND NOT ({_UNTOUCHED}) LIMIT ?"
    for (uuid,) in store.read(others, *values, min(unchecked, _MOST_PLANNED)):
        if time.monotonic() > stop_at:
            break
        unchecked -= 1
        if (instance := runtime.get_instance(uuid)) and instance.current_state == state:
            version, mapping = instance.definition_version, {state: new_state}
            with runtime.services.transaction() as transaction:
                move = Migration(runtime.services, version, draft, mapping, None, (), None)
                deadline = move.plan(transaction, instance, Trigger({})).instance.expires_at
            due += deadline is not None and deadline <= now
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
