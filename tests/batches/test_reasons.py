"""A reason that covers many instances keeps none of their secrets."""

from statedeck.operations import batches, migrating
from statedeck.operations.batches import Send
from statedeck.operations.batches.reports import batch_document
from statedeck.operations.batches.storage import needing_a_worker
from statedeck.operations.search import Filters
from tests.batches.support import logged, second_version


def test_no_reason_or_note_keeps_a_secret_of_the_instances(shop, runtime):
    shop.start(2, "crash", card={"apiKey": "sk-context", "cvv": "881"})
    runtime.publish(second_version())
    why = {"actor": "ana", "reason": "Ticket 881: sk-context expired"}

    batch = batches.create_batch(runtime, Send("Pay"), batches.matching(Filters()), **why)
    shop.run(shop.work(batch), reason=why["reason"])
    retry = batches.retry_failures(runtime, batch.id, **why)
    migrating.migrate(runtime, "order", 1, 2, **why)

    assert [each.reason for each in logged(runtime) if each.reason] == ["Ticket 881: •••• expired"] * 5
    assert "sk-context" not in str([batch_document(runtime, shop.read(each)) for each in (batch, retry)])


def crowd_with_a_secret_in_the_middle(shop, runtime):
    with runtime.transaction():
        others = shop.start(110)
        shop.start(1, apiKey="sk-context")
        return others + shop.start(110)


def test_a_reason_loses_the_secret_of_any_instance_before_it_reaches_a_history(shop, runtime):
    others = crowd_with_a_secret_in_the_middle(shop, runtime)
    why = {"actor": "ana", "reason": "sk-context expired"}

    batch = batches.create_batch(runtime, Send("Hold"), batches.matching(Filters()), **why)
    batch = shop.run(shop.work(batch), "try", count=1)

    assert [each.reason for each in logged(runtime) if each.reason] == ["•••• expired"] * 2
    assert runtime.get_history(others[-1])[0].reason == "•••• expired"
    assert "sk-context" not in str(batch_document(runtime, batch))


def test_a_worker_takes_the_secret_of_any_instance_out_of_a_note(shop, runtime):
    crowd_with_a_secret_in_the_middle(shop, runtime)
    batch = shop.control(shop.freeze(Send("Hold")), "cancel", reason="sk-context expired")
    assert needing_a_worker(runtime) == [batch.id]

    batch = shop.work(batch)

    assert [each.reason for each in logged(runtime)][-2:] == ["The gateway is back", "•••• expired"]
    assert (batch.log[-1].reason, needing_a_worker(runtime)) == ("•••• expired", [])


def test_a_migrations_audit_entry_keeps_no_secret_of_any_instance(shop, runtime):
    crowd_with_a_secret_in_the_middle(shop, runtime)
    runtime.publish(second_version())

    migrating.migrate(runtime, "order", 1, 2, actor="ana", reason="sk-context expired")

    assert [each.reason for each in logged(runtime, action="migrate")] == ["•••• expired"]
