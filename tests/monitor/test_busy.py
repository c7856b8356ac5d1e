"""Attention and queued events."""

from statedeck_web import create_app
from tests.durable.support import parent, settle
from tests.monitor.support import stuck
from tests.runtime.support import add_stock_handlers, on_enter, workflow
from tests.web.support import browser_on


def test_attention_offers_no_event_to_instances_that_are_busy(shop, runtime):
    client = browser_on(create_app(runtime, open_to_hosts=[]))
    first, second, third = (shop.start(("Pay", "crash")) for _ in range(3))

    def queue(uuid):
        return runtime.enqueue_event(uuid, "Pay", idempotency_key="again").uuid

    queue(first), queue(second)
    some = client.page("/attention").text("groups")
    last = queue(third)
    every = client.page("/attention").text("groups"), client.page("/").text("attention")
    runtime.cancel_execution(last)

    assert "Send Pay" in some and "2 are busy with a queued event" in some
    assert all("Send" not in text and "busy with a queued event" in text for text in every)
    assert "Send Pay" in client.page("/attention").text("groups")


def test_a_child_that_is_retried_and_parks_again_still_names_its_command(runtime):
    add_stock_handlers(runtime)
    runtime.publish(workflow({"working": on_enter("log", "decline", to="done")}, name="item"))
    runtime.publish(workflow(parent()))
    (child,) = runtime.store.list_children(runtime.create_instance("order", {"items": [1]}).uuid, 9)
    settle(runtime)
    before = stuck(runtime)

    runtime.retry_execution(runtime.list_executions(child.uuid)[0].uuid)
    settle(runtime)

    assert (
        stuck(runtime)
        == before
        == {"queued onEnter parked: decline failed with no error state": {child.uuid}}
    )
