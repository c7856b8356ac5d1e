"""Observers hear of what was committed, and can harm neither the caller nor each other."""

import pytest

from statedeck import ObserverEvent
from tests.runtime.support import accepts, on_enter, step, workflow

SHIPPING = {"new": accepts(Pay=step("charge", to="paid")), "paid": on_enter("log", to="sent")}


def test_each_entry_is_told_as_it_was_and_cannot_be_changed(start, observed, clock):
    order = start(SHIPPING, metadata={"shop": 7})
    now = clock.advance(minutes=1)

    order.trigger_event("Pay", trigger_metadata={"via": "web"})

    _created, paid, sent = observed
    assert paid == ObserverEvent(
        workflow_name="order",
        instance_uuid=order.uuid,
        from_state="new",
        to_state="paid",
        transition_uuid=order.get_history()[1].transition_uuid,
        trigger_event="Pay",
        context={"charge": 1},
        metadata={"shop": 7},
        trigger_metadata={"via": "web"},
        occurred_at=now,
        left=("new",),
        entered=("paid",),
        active_states=("paid",),
    )
    assert (sent.trigger_event, sent.trigger_metadata) == ("onEnter", {"source": "onEnter"})
    assert sent.context == {"charge": 1, "log": 1}
    for value in (paid.context, paid.metadata, paid.trigger_metadata):
        with pytest.raises(TypeError):
            value["x"] = 1


def test_each_entry_goes_to_every_observer_in_turn_after_the_commit(runtime, start, background):
    order = start(SHIPPING)
    told = []
    for name in ("first", "second"):

        @runtime.observer(name)
        def tell(event, name=name):
            told.append((event.state, name, background(order.get_instance).result().current_state))

    order.trigger_event("Pay")

    assert told == [(state, name, "sent") for state in ("paid", "sent") for name in ("first", "second")]


def test_an_observer_may_send_the_instance_its_next_event(runtime, start):
    @runtime.observer("autopay")
    def autopay(event):
        if event.state == "new":
            runtime.trigger_event(event.instance_uuid, "Pay")

    assert start(SHIPPING).get_instance().current_state == "sent"


def broken(event):
    raise ValueError(f"cannot use {event.context.get('apiKey')}")


def test_an_observers_error_goes_to_the_handler_and_the_rest_still_run(database, open_runtime, caplog):
    told, reports = [], []
    runtime = open_runtime(
        database, observers=[broken, told.append], on_observer_error=lambda *report: reports.append(report)
    )
    runtime.register(workflow({"new": {}}))

    runtime.create_instance("order")

    [(error, observer, event)] = reports
    assert (type(error), observer.name, [event]) == (ValueError, "broken", told)
    assert caplog.text == ""


@pytest.mark.parametrize(("handler", "warnings"), [(None, 1), (lambda *report: 1 / 0, 2)])
def test_an_unhandled_observer_error_is_logged_without_secrets(
    database, open_runtime, caplog, handler, warnings
):
    runtime = open_runtime(database, observers={"metrics": broken}, on_observer_error=handler)
    runtime.register(workflow({"new": {}}))

    runtime.create_instance("order", {"apiKey": "sk_live_42"})

    assert [record.levelname for record in caplog.records] == ["WARNING"] * warnings
    assert 'Observer "metrics" raised' in caplog.text
    assert "sk_live_42" not in caplog.text
