"""Whoever sends an event again may not know what the first try held. That must not make a second charge."""

import pytest

from statedeck import HttpCallError
from statedeck.operations import batches
from statedeck.operations.search import Filters
from tests.http.support import calling, reply
from tests.http.test_retries import pattern
from tests.support.principals import admin

HANGS_UP = b""


@pytest.fixture
def runtime(database_url, open_runtime, settings):
    return open_runtime(database_url, **settings)


@pytest.fixture
def in_doubt(runtime, service):
    """Gives an order whose call for 10 got no answer."""

    def in_doubt(*later_answers, states=None, **event):
        service.answers = [HANGS_UP, *later_answers]
        definition = calling({"url": service.url, "json": {"amount": "${subject.amount}"}}, **event)
        definition["states"] |= states or {}
        runtime.publish(definition)
        uuid = runtime.create_instance("order").uuid
        with pytest.raises(HttpCallError):
            runtime.trigger_event(uuid, "Call", {"amount": 10})
        return uuid

    return in_doubt


@pytest.mark.parametrize("queue", [False, True])
def test_a_batch_with_one_subject_for_all_keeps_the_key_of_each(runtime, service, in_doubt, queue):
    in_doubt(reply())
    plan, everyone = batches.Send("Call", {"amount": 7}, queue), batches.matching(Filters())
    batch = batches.create_batch(runtime, plan, everyone, principal=admin("ana"), reason="Again")

    batches.control_batch(runtime, batch.id, "run", batches.Order(), principal=admin("ana"))
    batches.take_turn(runtime, batch.id)
    runtime.process_pending_executions()

    assert pattern(service.keys()) == "aa"


@pytest.mark.parametrize(
    "shape",
    [
        {"branches": [{"guard": {"name": "owes", "when": "true"}, "targetState": "open"}]},
        {"states": {"done": {"onEnter": {"targetState": "open"}}}},
        {"states": {"done": {"events": {"Call": {"targetState": "done"}}}}},
    ],
)
def test_an_event_that_can_recur_is_another_when_its_subject_is(runtime, service, in_doubt, shape):
    runtime.trigger_event(in_doubt(reply(), **shape), "Call", {"amount": 7})

    assert pattern(service.keys()) == "ab"


@pytest.mark.parametrize("status", [400, 422])
def test_a_service_that_refuses_another_request_under_the_key_has_not_declined(
    runtime, service, in_doubt, status
):
    uuid = in_doubt(reply(status), reply())

    with pytest.raises(HttpCallError, match="differs from an earlier attempt"):
        runtime.trigger_event(uuid, "Call", {"amount": 7})

    assert runtime.trigger_event(uuid, "Call", {"amount": 10}).to_state == "done"
    assert pattern(service.keys()) == "aaa"


@pytest.mark.parametrize(("amount", "status"), [(7, 402), (10, 422)])
def test_any_other_refusal_of_a_repeat_takes_the_error_state(runtime, in_doubt, amount, status):
    assert runtime.trigger_event(in_doubt(reply(status)), "Call", {"amount": amount}).to_state == "refused"
