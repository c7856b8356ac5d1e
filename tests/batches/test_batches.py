import time

import pytest

from statedeck import InvalidArgumentError
from statedeck.operations import audit, batches
from statedeck.operations.batches import Delete, Migrate, Rearm, Send, controls, selection
from statedeck.operations.batches.model import BatchConflictError
from statedeck.operations.batches.reports import batch_document, download_items
from statedeck.operations.search import Filters, metadata_index
from statedeck.store import schema
from tests.batches.support import nonzero, second_version
from tests.support.principals import VIEWER, admin


def test_a_frozen_selection_skips_what_changed_and_touches_nothing_new(shop, runtime):
    frozen = shop.start(120)
    batch = shop.freeze(Send("Pay"), workflow="order", state="open")
    later = shop.start(5)
    for uuid in frozen[:2]:
        runtime.trigger_event(uuid, "Hold")
    runtime.trigger_event(frozen[0], "Release")

    batch = shop.run(batch)

    assert (batch.status, nonzero(batch.results)) == ("finished", {"success": 118, "skipped": 2})
    assert sorted(shop.charges) == sorted(frozen[2:])
    assert {item.uuid for item in shop.items(batch, result="skipped") if "changed" in item.detail} == {
        *frozen[:2]
    }
    assert {runtime.get_instance(uuid).version for uuid in later} == {0}


def test_a_preview_asks_guards_and_runs_no_command(shop, runtime):
    uuids = [
        *shop.start(4),
        *shop.start(3, "refuse", notes="x" * 100_000),
        *shop.start(1, "puzzled"),
        *shop.start(2),
    ]
    for uuid in uuids[-2:]:
        runtime.trigger_event(uuid, "Hold")

    batch = shop.freeze(Send("Pay"))

    assert (batch.status, shop.charges, runtime.get_history(uuids[4])) == ("ready", [], [])
    assert nonzero(batch.forecasts) == {"applies": 4, "rejected": 3, "unknown": 1, "cannot": 2}
    assert "LookupError" in shop.items(batch, forecast="unknown")[0].detail


def test_each_instance_ends_with_a_result_that_quotes_no_secret(shop, runtime):
    for number, mood in enumerate(("exit", "crash", "decline", "refuse", None), start=1):
        (paid, *_) = shop.start(number, mood, apiKey="sk-context")
    subject = {"token": "tok-subject", "id": 9007199254740993}

    batch = shop.run(shop.freeze(Send("Pay", subject)), actor="bo")

    assert nonzero(batch.results) == {"success": 5, "rejected": 4, "error-route": 3, "crashed": 3}
    assert shop.subjects == [subject] * 11
    shown = b"".join(download_items(runtime, batch, "csv", None, None)).decode() + str(
        batch_document(runtime, batch)
    )
    assert ("DECLINED" in shown, "ConnectionError" in shown, "9007199254740993" in shown) == (
        True,
        True,
        True,
    )
    assert ("sk-context" in shown, "tok-subject" in shown) == (False, False)
    (step,) = runtime.get_history(paid)
    assert (step.actor, step.reason) == ("bo", "The gateway is back")
    assert step.trigger_metadata == {"source": "batch", "batchId": str(batch.id)}


def test_a_trial_takes_only_a_few_of_those_that_would_apply(shop):
    shop.start(10)
    shop.start(6, "refuse")

    batch = shop.run(shop.freeze(Send("Pay")), "try", count=3)

    assert (batch.status, nonzero(batch.results)) == ("tried", {"success": 3, "pending": 13})
    assert nonzero(shop.run(batch).results) == {"success": 10, "rejected": 6}
    assert len(shop.charges) == len(set(shop.charges))


def test_mounting_failures_stop_the_batch_until_it_is_resumed(shop):
    shop.start(60, "crash")

    batch = shop.run(shop.freeze(Send("Pay")), stop_after=5)

    assert (batch.status, batch.log[-1].action) == ("stopped", "stop")
    assert 5 <= batch.results["crashed"] == len(shop.charges) < 25
    shop.is_mended = True
    batch = shop.run(batch, "resume")
    assert (batch.status, len(shop.charges)) == ("finished", 60)


def test_a_retry_takes_only_the_failures_that_nobody_has_touched(shop, runtime):
    shop.start(4)
    failed = [*shop.start(3, "crash"), *shop.start(2, "decline")]
    batch = shop.freeze(Send("Pay"))
    with pytest.raises(BatchConflictError, match="has not ended"):
        batches.retry_failures(runtime, batch.id, principal=admin("ana"))
    shop.run(batch)
    shop.is_mended = True
    for uuid in (failed[0], failed[-1]):
        runtime.trigger_event(uuid, "Note")
    shop.charges.clear()

    retry, again = (batches.retry_failures(runtime, batch.id, principal=admin("ana")) for _ in range(2))

    assert retry.id == again.id != batch.id
    assert nonzero(shop.run(shop.work(retry)).results) == {"success": 3, "skipped": 2}
    assert sorted(shop.charges) == sorted(failed[1:-1])


@pytest.mark.parametrize("plan", [Send("Note"), Rearm()])
def test_a_rate_limit_spaces_the_instances(shop, plan):
    shop.start(11)
    batch = shop.freeze(plan)
    started = time.monotonic()

    assert shop.run(batch, rate=25).status == "finished"
    assert time.monotonic() - started >= 10 / 25


def test_a_repeated_order_acts_once_and_a_stale_one_is_refused(shop):
    shop.start(9)
    batch = shop.freeze(Send("Note"))
    order = {"count": 2, "expected_revision": batch.revision}

    for _ in range(2):
        shop.run(batch, "try", **order)

    assert len(shop.charges) == 2
    with pytest.raises(BatchConflictError, match="by ana"):
        shop.control(batch, "run", actor="bo", **order)


def test_every_action_is_audited_and_a_cancelled_batch_stays_so(shop, runtime):
    shop.start(5)
    batch = shop.run(shop.freeze(Send("Note")), "try", count=1)
    shop.control(batch, "run", actor="bo")
    shop.control(batch, "pause", reason="Lunch")
    assert shop.work(batch).left == 4
    shop.control(batch, "resume")
    shop.control(batch, "cancel", actor="cy", reason="Wrong event")

    assert (shop.work(batch).status, len(shop.charges)) == ("cancelled", 1)
    with pytest.raises(BatchConflictError, match="is cancelled"):
        shop.control(batch, "run")
    entries = [
        entry
        for entry in audit.find_entries(runtime, audit.Filter(), VIEWER).entries
        if entry.batch_id == str(batch.id)
    ]
    assert [(entry.action, entry.actor, entry.reason) for entry in reversed(entries)] == [
        ("batch-create", "ana", "The gateway is back"),
        ("batch-try", "ana", "The gateway is back"),
        ("batch-run", "bo", "The gateway is back"),
        ("batch-pause", "ana", "Lunch"),
        ("batch-resume", "ana", "The gateway is back"),
        ("batch-cancel", "cy", "Wrong event"),
    ]


def test_a_plan_that_cannot_work_makes_no_batch(shop, runtime):
    shop.start(1)
    for plan, filters, message in (
        (Send("Refund", {"amount": "lots"}), {}, "amount"),
        (Send("Note", "x" * 70_000), {}, "limit of 64 KB"),
        (Send("Note"), {"state": "opne"}, 'Did you mean "open"'),
        (Migrate("order", 2, 1, {"a": "b"}), {}, "cannot be mapped"),
    ):
        with pytest.raises(InvalidArgumentError, match=message):
            shop.freeze(plan, **filters)

    assert batches.list_batches(runtime).batches == []


def test_a_long_freeze_resumes_and_takes_each_instance_once(shop, runtime, clock, monkeypatch):
    monkeypatch.setattr(selection, "CHUNK", 4)
    monkeypatch.setattr(controls, "_PREPARE_SECONDS", -1)
    uuids = shop.start(10)
    soon = batches.matching(Filters(expires_from="2000-01-01"))
    batch = batches.create_batch(runtime, Send("Note"), soon, principal=admin("ana"), reason="Why not")
    batches.take_turn(runtime, batch.id, lambda: shop.read(batch).total > 0)
    assert (shop.read(batch).status, shop.read(batch).total) == ("freezing", 4)
    clock.advance(hours=1)
    shop.start(3)
    runtime.postpone_timeout(shop.items(batch)[0].uuid, clock.now().replace(year=2099))

    assert sorted(item.uuid for item in shop.items(shop.work(batch))) == sorted(uuids)


def test_rearming_makes_disarmed_timeouts_due_again(shop, runtime, clock):
    disarmed = shop.start(3, "refuse")
    clock.advance(hours=48)
    runtime.process_expired_workflows()
    shop.start(2)
    shop.is_mended = True

    batch = shop.run(shop.freeze(Rearm()))

    assert nonzero(batch.forecasts) == {"applies": 3, "cannot": 2}
    assert nonzero(batch.results) == {"success": 3, "skipped": 2}
    (entry,) = runtime.store.get_audit(disarmed[0], 5)
    assert (entry.action, entry.actor, entry.batch_id) == ("rearm", "ana", str(batch.id))
    assert runtime.process_expired_workflows().processed == 3


def test_a_migration_foretells_what_is_due_at_once_which_then_fires_once(shop, runtime, clock):
    (old,) = shop.start(1)
    clock.advance(hours=30)
    for uuid in shop.start(5)[:2]:
        runtime.trigger_event(uuid, "Hold")
    runtime.publish(second_version())

    batch = shop.freeze(Migrate("order", 1, 2), workflow="order", version=1)

    assert nonzero(batch.forecasts) == {"applies": 3, "due": 1, "cannot": 2}
    assert [item.uuid for item in shop.items(batch, forecast="due")] == [old]
    assert runtime.process_expired_workflows().processed == 0
    assert nonzero(shop.run(batch).results) == {"success": 4, "skipped": 2}
    assert [runtime.process_expired_workflows().processed for _ in range(2)] == [1, 0]
    expiry, move = runtime.get_history(old)
    assert (expiry.event_name, move.actor, move.trigger_metadata["batchId"]) == (
        "Expire",
        "ana",
        str(batch.id),
    )


def test_deleting_removes_all_about_finished_instances_but_the_audit_log(shop, runtime):
    doomed = runtime.create_instance("order", {"mood": "crash"}, {"customer": 7}, key="ORD-1").uuid
    with pytest.raises(ConnectionError):
        runtime.trigger_event(doomed, "Pay")
    shop.is_mended = True
    kept, active = shop.start(2)
    for uuid in (doomed, kept):
        runtime.trigger_event(uuid, "Pay", idempotency_key="once")
    metadata_index.index_more(runtime)

    def tables_with(uuid):
        tables = [name for name, table in schema.metadata.tables.items() if "instance_uuid" in table.c]
        return {t for t in tables if runtime.store.read(f"SELECT 1 FROM {t} WHERE instance_uuid = ?", uuid)}

    assert len(tables_with(doomed)) >= 5
    others = tables_with(kept)
    batch = shop.run(shop.freeze(Delete(), [doomed, active]))

    assert nonzero(batch.results) == {"success": 1, "skipped": 1}
    assert (runtime.get_instance(doomed), tables_with(doomed)) == (None, {"statedeck_audit"})
    assert (tables_with(kept), runtime.get_instance(active).version) == (others, 0)
    assert shop.items(batch, result="success")[0].key == "ORD-1"
