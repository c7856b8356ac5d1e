"""Batches that queue events, and batches that meet busy instances, children and joins."""

import pytest

from statedeck.operations import batches
from statedeck.operations.batches import CancelParked, Delete, Migrate, Rearm, RetryParked, Send
from statedeck.operations.batches.actions import BUSY
from statedeck.operations.batches.plans import action_for
from statedeck.operations.batches.storage import editing
from statedeck.store import schema
from tests.batches.support import nonzero
from tests.support.depot import PARCEL, TWO_TRIES


@pytest.fixture
def runtime(database, open_runtime):
    return open_runtime(database, execution_retry=TWO_TRIES)


def test_a_batch_queues_each_event_and_runs_no_command(shop, depot):
    uuids = [depot.parcel() for _ in range(4)]
    batch = shop.run(shop.freeze(Send("Ship", queue=True), uuids), "try", count=3)
    depot.mood = "refuse"

    batch = shop.run(batch)

    assert (nonzero(batch.results), depot.reserved) == ({"queued": 3, "rejected": 1}, [])
    depot.work()
    assert [depot.state(uuid) for uuid in uuids] == ["shipped"] * 3 + ["packed"]
    assert shop.runtime.get_history(uuids[0])[0].trigger_metadata["batchId"] == str(batch.id)


@pytest.mark.parametrize("then", ["run", "cancel"])
def test_a_batch_taken_over_after_a_crash_queues_nothing_twice(shop, depot, runtime, then):
    uuids = [depot.parcel() for _ in range(3)]
    batch = shop.control(shop.freeze(Send("Ship", queue=True), uuids), "run")
    # The dead worker had queued two, and recorded neither. One has since completed.
    with editing(runtime, batch.id) as edit:
        edit.batch.is_sending = True
    first, second, _ = shop.items(batch)
    action_for(runtime, batch).send(first), depot.work(), action_for(runtime, batch).send(second)
    if then == "cancel":
        shop.control(batch, "cancel")

    batch = shop.work(batch)

    assert nonzero(batch.results) == ({"queued": 3} if then == "run" else {"queued": 2, "pending": 1})
    assert [len(runtime.list_executions(uuid)) for uuid in uuids] == [1, 1, int(then == "run")]


@pytest.mark.parametrize(
    "plan", [Send("Ship"), Send("Ship", queue=True), Rearm(), Migrate("parcel", 1, 2), Delete()]
)
def test_a_busy_instance_is_skipped_whether_it_was_so_before_the_preview_or_after(shop, depot, runtime, plan):
    early, late = depot.parked(), depot.parcel()
    runtime.publish(PARCEL | {"states": PARCEL["states"] | {"lost": {"context": {"found": False}}}})
    batch = shop.freeze(plan, [early, late])
    assert (shop.items(batch)[0].forecast, shop.items(batch)[0].detail) == ("skipped", BUSY)
    runtime.enqueue_event(late, "Ship", idempotency_key="late")

    batch = shop.run(batch)

    assert [(item.result, item.detail) for item in shop.items(batch)] == [("skipped", BUSY)] * 2


@pytest.mark.parametrize(("plan", "state"), [(RetryParked(), "shipped"), (CancelParked(), "packed")])
def test_only_events_that_were_parked_at_the_preview_are_retried_or_cancelled(
    shop, depot, runtime, clock, plan, state
):
    parked, replaced, waiting, idle = depot.parked(), depot.parked(), depot.queued(), depot.parcel()
    batch = shop.freeze(plan, [parked, replaced, waiting, idle])
    assert nonzero(batch.forecasts) == {"applies": 2, "cannot": 2}
    runtime.cancel_execution(depot.execution(replaced).uuid)
    runtime.enqueue_event(replaced, "Ship", idempotency_key="another")
    depot.work("down")

    batch = shop.run(batch)
    depot.work()

    assert [item.result for item in shop.items(batch)] == ["success", "skipped", "skipped", "skipped"]
    assert (depot.state(parked), depot.reserved.count(parked)) == (state, 1)
    assert depot.execution(replaced).status == "parked"
    (entry,) = runtime.store.get_audit(parked, 9)
    assert (entry.actor, entry.batch_id, entry.reason) == ("ana", str(batch.id), batch.reason)


def test_a_batch_rearms_a_join(shop, depot):
    refused, _ = depot.family(0)
    depot.join("refuse")
    waiting, _ = depot.family(1)

    batch = shop.run(shop.freeze(Rearm(), [refused, waiting]))
    depot.join()

    assert [(item.forecast, item.result) for item in shop.items(batch)] == [
        ("applies", "success"),
        ("cannot", "skipped"),
    ]
    assert depot.state(refused) == "done"


def test_a_child_is_kept_until_its_parent_has_joined_and_then_leaves_nothing(shop, depot, runtime):
    def tables_with(uuid):
        owned = [name for name, table in schema.metadata.tables.items() if "instance_uuid" in table.c]
        return {
            name
            for name in owned
            if runtime.store.read(f"SELECT 1 FROM {name} WHERE instance_uuid = ?", uuid)
        }

    parent, children = depot.family(2, "Notify")
    assert nonzero(shop.freeze(Delete(), children).forecasts) == {"skipped": 2}
    depot.work()
    kept = shop.run(shop.freeze(Delete(), children))
    assert [(item.result, "join" in item.detail) for item in shop.items(kept)] == [("skipped", True)] * 2
    assert {"statedeck_executions", "statedeck_checkpoints"} <= tables_with(children[0])

    depot.join()
    assert nonzero(shop.run(shop.freeze(Delete(), children)).results) == {"success": 2}
    assert (tables_with(children[0]), runtime.get_children(parent)) == ({"statedeck_audit"}, [])


def test_deleting_a_parent_takes_its_wake_ups_and_frees_its_children(shop, depot, runtime):
    start = {"name": "split", "start": {"workflow": "parcel"}}
    states = {"a": {"onEnter": {"commands": [start, start]}}}
    runtime.publish({"name": "brief", "initialState": "a", "states": states})
    parent = runtime.create_instance("brief").uuid
    first, second = (child.uuid for child in runtime.get_children(parent))
    runtime.trigger_event(first, "Ship")
    assert runtime.store.get_jobs(parent)

    shop.run(shop.freeze(Delete(), [parent]))

    assert runtime.store.get_jobs(parent) == []
    runtime.trigger_event(second, "Ship"), depot.join()
    assert runtime.store.get_jobs(parent) == []
    assert nonzero(shop.run(shop.freeze(Delete(), parent=parent)).results) == {"success": 2}


def test_a_worker_that_could_not_queue_the_event_leaves_the_batch(shop, depot, database, open_runtime):
    batch = shop.control(shop.freeze(Send("Lose", queue=True), [depot.parcel()]), "run")

    batches.take_turn(open_runtime(database), batch.id)

    assert (shop.read(batch).missing_handlers, shop.read(batch).left) == (["book", "reserve"], 1)
