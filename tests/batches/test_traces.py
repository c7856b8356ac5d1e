"""What a batch leaves behind for others to read: the audit log, its own page and its instances'."""

import pytest

from statedeck.operations.batches import Delete, Migrate, Rearm, Send
from statedeck.operations.instances.timeline import timeline_of
from statedeck_web import create_app
from tests.batches.support import logged, second_version
from tests.web.support import browser_on, signed_in


@pytest.fixture
def database(sqlite_url):
    return sqlite_url


def test_a_workflows_log_shows_who_chose_the_instances_of_a_batch(shop, runtime):
    shop.freeze(Send("Pay"), shop.start(2))

    assert [each.action for each in logged(runtime, workflow="order")] == ["publish", "batch-create"]


def test_a_link_to_a_deleted_instance_says_who_deleted_it_and_why(shop, runtime):
    uuid = runtime.create_instance("order", key="ORD-1").uuid
    runtime.trigger_event(uuid, "Pay")
    shop.run(shop.freeze(Delete()), actor="bo")

    page = browser_on(create_app(runtime, open_to_hosts=[])).page(f"/instances/{uuid}", 404)

    assert '"ORD-1" was deleted by bo in batch 1: The gateway is back' in page.text()


def test_an_instances_history_shows_what_a_batch_did_to_it(shop, runtime, clock):
    (uuid,) = shop.start(1, "refuse")
    clock.advance(hours=48)
    runtime.process_expired_workflows()
    shop.run(shop.freeze(Rearm()), actor="bo")

    entries = timeline_of(runtime, runtime.get_instance(uuid)).entries

    assert [(each["action"], each["actor"]) for kind, each in entries if kind == "audit"] == [("rearm", "bo")]


def test_a_migration_is_not_drawn_as_an_arrow_taken(shop, runtime):
    (uuid,) = shop.start(1)
    runtime.publish(second_version())
    shop.run(shop.freeze(Migrate("order", 1, 2)))

    timeline = timeline_of(runtime, runtime.get_instance(uuid))

    assert (timeline.visited, timeline.moves) == ({"open"}, set())


@pytest.mark.parametrize("role", ["operator", "author"])
def test_migrating_is_offered_only_to_those_who_may(shop, runtime, role):
    shop.start(1)

    page = signed_in(create_app(runtime), runtime, "olu", role).page("/batches/new")

    assert ("/batches/new?action=migrate" in page.links()) == (role == "author")
