"""The audit of one instance: everything that was done to it, by anyone, and who published its rules."""

from datetime import timedelta

import pytest

from statedeck.operations import batches
from statedeck.operations.instances import operator_actions
from statedeck.operations.instances.timers import change_timeout
from statedeck_web import create_app
from tests.monitor.support import ORDER
from tests.support.principals import admin
from tests.web.support import NOBODY, browser_on


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def order(shop, runtime, clock, client):
    """It starts on v2, and goes by way of v4 to v5."""

    def publish(actor):
        runtime.publish(ORDER | {"description": actor}, actor=actor, note=f"{actor}'s idea")

    publish("ana")
    uuid = runtime.create_instance("order", {"apiKey": "sk-live-123"}, key="ORD-1", actor="shop").uuid
    for step in (
        lambda: shop.start("Note"),
        lambda: client.post(f"/api/workflows/{uuid}/events/Note"),
        lambda: operator_actions.send_event(
            runtime, uuid, "Note", None, principal=admin("bo"), reason="About sk-live-123"
        ),
        lambda: shop.send(uuid, "Pay", "crash"),
        lambda: runtime.trigger_event(uuid, "Hold"),
        lambda: change_timeout(runtime, uuid, timedelta(hours=1), principal=admin("cy")),
        lambda: publish("unused"),
        lambda: publish("di"),
        lambda: runtime.migrate_instances("order", 2, 4, instance_uuids=[uuid], actor="ed"),
        lambda: publish("flo"),
        lambda: runtime.migrate_instances("order", 4, 5, actor="ed"),
        lambda: (clock.advance(hours=2), shop.sweep()),
    ):
        clock.advance(minutes=1)
        step()
    return uuid


def told(client, query):
    answer = client.get(f"/api/audit?{query}")
    assert answer.status_code == 200, answer.text
    return [(e.get("actor"), e["action"], e["detail"].get("event")) for e in answer.json["items"]]


def test_it_has_every_event_once_whoever_sent_it_and_who_published_each_version(client, order):
    assert told(client, f"instance={order}")[::-1] == [
        ("ana", "publish", None),
        ("shop", "start", None),
        ("local", "send", "Note"),
        ("bo", "send", "Note"),
        (None, "send", "Pay"),
        (None, "send", "Hold"),
        ("cy", "postpone", None),
        ("di", "publish", None),
        ("ed", "migrate", None),
        ("flo", "publish", None),
        ("ed", "migrate", None),
        (None, "send", "Lapse"),
    ]
    assert told(client, "instance=ORD-1") == told(client, f"instance={order}")
    assert told(client, "instance=ORD-1&actor=bo") == [("bo", "send", "Note")]
    assert [actor for actor, *_ in told(client, "instance=ORD-1&action=publish")] == ["flo", "di", "ana"]
    assert "sk-live-123" not in client.get(f"/api/audit?instance={order}").text


def test_its_pages_add_up_to_the_whole_while_more_happens(client, order, runtime):
    whole, paged, cursor = client.get(f"/api/audit?instance={order}").json["items"], [], ""

    while cursor is not None:
        page = client.get(f"/api/audit?instance={order}&limit=2&cursor={cursor}").json
        paged, cursor = paged + page["items"], page["nextCursor"]
        runtime.trigger_event(order, "Note")

    assert paged == whole


def test_the_instance_links_to_it(client, order):
    (url,) = [link for link in client.page(f"/instances/{order}").links() if link.startswith("/audit?")]

    page = client.page(url)

    assert "v5, published by flo" in page.text("subject")
    for words in (
        "its timeout Sent Lapse → open",
        "Sent Pay rolled back",
        "Migrated from v2 to v4",
        "ana's idea",
    ):
        assert words in page.text("log")
    assert "sk-live-123" not in page.text()


def test_what_people_did_outlives_the_instance(client, order, runtime):
    runtime.trigger_event(order, "Cancel")
    batch = batches.create_batch(
        runtime, batches.Delete(), batches.chosen(runtime, [order]), principal=admin("gil"), reason="Asked"
    )
    batches.control_batch(runtime, batch.id, "run", batches.Order(), principal=admin("gil"))
    batches.take_turn(runtime, batch.id)

    assert told(client, f"instance={order}") == [
        ("gil", "delete", None),
        ("cy", "postpone", None),
        ("bo", "send", "Note"),
    ]
    assert "Deleted ORD-1" in client.page(f"/audit?instance={order}").text("log")


@pytest.mark.parametrize("name", [NOBODY, "ORD-2", "%00"])
def test_an_unknown_instance_is_refused_and_not_shown_as_untouched(client, order, name):
    assert client.get(f"/api/audit?instance={name}").status_code == 404
    assert "No instance has" in client.page(f"/audit?instance={name}", 404).text()


def test_a_queued_event_is_there_before_it_has_run_and_after_it_is_cancelled(client, shop, runtime, clock):
    uuid = shop.start()
    runtime.cancel_execution(
        operator_actions.queue_event(runtime, uuid, "Pay", None, principal=admin("ana")).uuid
    )
    clock.advance(minutes=1)
    runtime.enqueue_event(uuid, "Note", idempotency_key="note", actor="app")
    expected = [("app", "send", "Note"), ("ana", "send", "Pay")]

    assert told(client, f"instance={uuid}&action=send") == expected
    runtime.process_pending_executions()
    assert told(client, f"instance={uuid}&action=send") == expected


def test_it_has_each_version_that_the_policy_latest_brought(client, shop, runtime):
    uuid = shop.start()
    for actor in ("ana", "bo"):
        runtime.publish(ORDER | {"description": actor, "versionPolicy": "latest"}, actor=actor)
        runtime.trigger_event(uuid, "Note")

    assert [actor for actor, *_ in told(client, f"instance={uuid}&action=publish")][:2] == ["bo", "ana"]
