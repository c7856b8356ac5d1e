"""What has happened since a batch was previewed, so that a run would not do what the preview says."""

from msgspec import Struct

from statedeck.operations.batches.model import Batch, Migrate, Plan, Rearm, Send, TimerPlan
from statedeck.operations.instances.staleness import holds_for_event, holds_for_timer
from statedeck.operations.querying.database import sql_store
from statedeck.operations.reporting.rules import Rules
from statedeck.records import Instance
from statedeck.runtime import Runtime

# A page asks every few seconds, and must be as quick for a batch of a million.
_MOST_CHECKED = 5_000
# Whether a statechart's change matters takes reading its history.
_MOST_READ = 50


class Staleness(Struct, frozen=True, rename="camel"):
    """Of the next `checked` instances, `changed` would now be skipped. The rest is about a migration."""

    checked: int
    changed: int
    more_are_due: bool
    newer_version: int | None


def staleness_of(runtime: Runtime, batch: Batch) -> Staleness | None:
    """None while the preview holds, and for a batch that is not waiting for someone to run it."""
    if batch.status not in ("ready", "tried", "paused", "stopped"):
        return None
    checked, changed = _count_changed(runtime, batch)
    more_are_due = batch.next_deadline is not None and batch.next_deadline <= runtime.now()
    newer = _published_since(runtime, batch)
    return Staleness(checked, changed, more_are_due, newer) if changed or more_are_due or newer else None


def _count_changed(runtime: Runtime, batch: Batch) -> tuple[int, int]:
    """How many were checked, and how many of those have changed."""
    store, values = sql_store(runtime), (batch.id, _MOST_CHECKED)
    items = (
        "(SELECT uuid, version, forecast FROM statedeck_batch_items "
        "WHERE batch_id = ? AND result = 'pending' ORDER BY position LIMIT ?) AS item"
    )
    instance = "SELECT 1 FROM statedeck_instances WHERE uuid = item.uuid"
    is_written = f"forecast <> 'skipped' AND NOT EXISTS ({instance} AND version = item.version)"
    ((checked, written),) = store.read(
        f"SELECT count(*), count(CASE WHEN {is_written} THEN 1 END) FROM {items}", *values
    )
    is_statechart = f"({instance} AND configuration IS NOT NULL) IS NOT NULL"
    query = f"SELECT uuid, version FROM {items} WHERE CASE WHEN {is_written} THEN {is_statechart} END"
    unsure = store.read(query, *values) if written else []
    changed = written - len(unsure)
    for uuid, version in unsure[:_MOST_READ]:
        found = runtime.get_instance(uuid)
        changed += found is None or has_changed(runtime, batch.plan, found, version)
    return checked - len(unsure[_MOST_READ:]), changed


def has_changed(runtime: Runtime, plan: Plan, instance: Instance, frozen_version: int) -> bool:
    """In a statechart, only a change that bears on the plan counts."""
    if instance.version == frozen_version:
        return False
    if plan == Rearm():
        stuck = [each.timer for each in Rules(runtime).timers(instance) if each.needs_rearming]
        held = [holds_for_timer(runtime, instance, frozen_version, each.event, each.state) for each in stuck]
        return not (held and all(held))
    if isinstance(plan, TimerPlan):
        return not holds_for_timer(runtime, instance, frozen_version, plan.event, plan.state)
    return not (isinstance(plan, Send) and holds_for_event(runtime, instance, frozen_version, plan.event))


def _published_since(runtime: Runtime, batch: Batch) -> int | None:
    if not isinstance(plan := batch.plan, Migrate):
        return None
    current = runtime.store.get_definition(plan.workflow, runtime.store.current_version(plan.workflow) or 0)
    return current.version if current and current.registered_at > batch.log[0].at else None
