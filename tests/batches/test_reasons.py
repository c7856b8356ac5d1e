"""A reason that covers many instances keeps none of their secrets."""

import pytest

from statedeck.operations import batches
from statedeck.operations.batches import Send, controls, selection
from statedeck.operations.batches.model import WITHHELD
from statedeck.operations.batches.reports import batch_document
from statedeck.operations.batches.storage import needing_a_worker
from statedeck.operations.instances import migrating
from statedeck.operations.search import Filters
from statedeck_web import create_app
from tests.batches.support import logged, second_version
from tests.support.principals import admin
from tests.web.support import browser_on


def test_no_reason_or_note_keeps_a_secret_of_the_instances(shop, runtime):
    shop.start(2, "crash", card={"apiKey": "sk-context", "cvv": "881"})
    runtime.publish(second_version())
    why = {"principal": admin("ana"), "reason": "Ticket 881: sk-context expired"}

    batch = batches.create_batch(runtime, Send("Pay"), batches.matching(Filters()), **why)
    shop.run(shop.work(batch), reason=why["reason"])
    retry = batches.retry_failures(runtime, batch.id, **why)
    migrating.migrate(runtime, "order", 1, 2, **why)

    assert [each.reason for each in logged(runtime) if each.reason] == ["Ticket 881: •••• expired"] * 5
    assert "sk-context" not in str([batch_document(runtime, shop.read(each)) for each in (batch, retry)])


def crowd_with_a_secret_in_the_middle(shop, runtime):
    with runtime.transaction():
        others = shop.start(260)
        shop.start(1, apiKey="sk-context")
        return others + shop.start(260)


def test_a_reason_loses_the_secret_of_any_instance_before_it_reaches_a_history(shop, runtime):
    others = crowd_with_a_secret_in_the_middle(shop, runtime)
    why = {"principal": admin("ana"), "reason": "sk-context expired"}

    batch = batches.create_batch(runtime, Send("Hold"), batches.matching(Filters()), **why)
    batch = shop.run(shop.work(batch), "try", count=1)

    assert [each.reason for each in logged(runtime) if each.reason] == [WITHHELD, *["•••• expired"] * 2]
    assert runtime.get_history(others[-1])[0].reason == "•••• expired"
    assert "sk-context" not in str(batch_document(runtime, batch))


def test_a_worker_takes_the_secret_of_any_instance_out_of_a_note(shop, runtime):
    crowd_with_a_secret_in_the_middle(shop, runtime)
    batch = shop.control(shop.freeze(Send("Hold")), "cancel", reason="sk-context expired")
    assert needing_a_worker(runtime) == [batch.id]

    batch = shop.work(batch)

    assert [each.reason for each in logged(runtime)][-3:] == ["The gateway is back", WITHHELD, "•••• expired"]
    assert (batch.log[-1].reason, needing_a_worker(runtime)) == ("•••• expired", [])


@pytest.fixture
def shown(runtime):
    """Whether each page and API answer gives the reason. None may give its secret."""
    client = browser_on(create_app(runtime, open_to_hosts=[]))

    def shown(batch):
        paths = ["/batches", f"/batches/{batch.id}", "/audit"]
        texts = [client.get(prefix + path).text for prefix in ("", "/api") for path in paths]
        assert not any("sk-context" in text for text in texts)
        return {"expired" in text for text in texts}

    return shown


@pytest.mark.parametrize("chunks_frozen", [0, 1, 5])
def test_no_reason_or_note_is_shown_until_every_instance_is_searched(
    shop, runtime, shown, monkeypatch, chunks_frozen
):
    crowd_with_a_secret_in_the_middle(shop, runtime)
    monkeypatch.setattr(controls, "_PREPARE_SECONDS", -1)
    monkeypatch.setattr(selection, "CHUNK", 120)
    why = "sk-context expired"

    batch = batches.create_batch(
        runtime, Send("Hold"), batches.matching(Filters()), principal=admin("ana"), reason=why
    )
    assert shown(batch) == {False}
    batches.take_turn(runtime, batch.id, lambda: shop.read(batch).total >= min(chunks_frozen * 120, 521))
    if is_frozen := shop.read(batch).status == "ready":
        shop.control(batch, "run")  # Whose audit entry repeats the reason.
    shop.control(batch, "cancel", reason=f"Again, {why}")
    assert shown(batch) == {False}
    audited_before = logged(runtime)
    batch = shop.work(batch)

    assert shown(batch) == {True} and not batch.needs_worker
    *earlier, first, second = logged(runtime)
    assert earlier == audited_before  # The audit log is only appended to.
    assert [each.reason for each in earlier if each.reason] == [WITHHELD] * (2 + is_frozen)
    assert [(each.action, each.actor, each.detail, each.reason) for each in (first, second)] == [
        ("batch-reason", "ana", {"for": "create"}, "•••• expired"),
        ("batch-reason", "ana", {"for": "cancel"}, "Again, •••• expired"),
    ]


def test_a_retrys_reason_keeps_no_secret_of_an_instance_that_did_not_fail(shop, runtime, shown):
    shop.start(1, "crash")
    crowd_with_a_secret_in_the_middle(shop, runtime)
    shop.start(1, "crash")
    batch = shop.run(shop.freeze(Send("Note")))

    retry = shop.work(
        batches.retry_failures(runtime, batch.id, principal=admin("ana"), reason="sk-context expired")
    )

    assert shown(retry) == {True} and retry.reason == "•••• expired"


def test_a_migrations_audit_entry_keeps_no_secret_of_any_instance(shop, runtime):
    crowd_with_a_secret_in_the_middle(shop, runtime)
    runtime.publish(second_version())

    migrating.migrate(runtime, "order", 1, 2, principal=admin("ana"), reason="sk-context expired")

    assert [each.reason for each in logged(runtime, action="migrate")] == ["•••• expired"]
