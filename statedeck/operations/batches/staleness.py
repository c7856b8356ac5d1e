"""What has happened since a batch was previewed, so that a run would not do what the preview says."""

from msgspec import Struct

from statedeck.operations.batches.model import Batch, Migrate
from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime

# A page asks every few seconds, and must be as quick for a batch of a million.
_MOST_CHECKED = 5_000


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
    ((checked, changed),) = sql_store(runtime).read(
        "SELECT count(*), count(CASE WHEN forecast <> 'skipped' AND NOT EXISTS (SELECT 1 FROM "
        "statedeck_instances WHERE uuid = item.uuid AND version = item.version) THEN 1 END) "
        "FROM (SELECT uuid, version, forecast FROM statedeck_batch_items "
        "WHERE batch_id = ? AND result = 'pending' ORDER BY position LIMIT ?) AS item",
        *(batch.id, _MOST_CHECKED),
    )
    more_are_due = batch.next_deadline is not None and batch.next_deadline <= runtime.now()
    newer = _published_since(runtime, batch)
    return Staleness(checked, changed, more_are_due, newer) if changed or more_are_due or newer else None


def _published_since(runtime: Runtime, batch: Batch) -> int | None:
    if not isinstance(plan := batch.plan, Migrate):
        return None
    current = runtime.store.get_definition(plan.workflow, runtime.store.current_version(plan.workflow) or 0)
    return current.version if current and current.registered_at > batch.log[0].at else None
