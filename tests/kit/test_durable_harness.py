"""Queued events, calls, children and schedules in a harness."""

import json
from datetime import timedelta

import pytest

from statedeck import (
    CommandResult,
    HttpCallError,
    InvalidArgumentError,
    MemoryStore,
    WorkflowError,
    WorkflowInstanceBusyError,
)
from statedeck.testing import Harness, HttpResponse, StandIns, simulate
from tests.http.support import Service, calling
from tests.kit.durable import DELIVERY, PARCEL
from tests.runtime.support import accepts, on_enter, workflow


@pytest.fixture
def harness():
    return Harness(DELIVERY, PARCEL)


def test_no_allow_list_but_the_tests_own_lets_a_call_out(open_runtime, monkeypatch):
    with Service() as service:
        monkeypatch.setenv("STATEDECK_HTTP_HOSTS", service.host)
        definition, lender = calling({"url": service.url}), open_runtime(MemoryStore())

        alone = Harness(definition, options=lender.options)
        assert (alone.start().send("Call").outcome, alone.unmocked) == ("success", ["call"])
        assert simulate(definition, {"steps": [{"queue": "Call"}]}, options=lender.options).passed
        with pytest.raises(WorkflowError, match="Mock it with an HttpResponse"):
            Harness(lender, definition).run(["Call"])
        with pytest.raises(HttpCallError, match="not on the allow-list"):
            Harness(definition, http_hosts=["other.invalid"]).run(["Call"])
        assert service.received == []

        Harness(definition, http_hosts=[service.host]).run(["Call"])
        assert len(service.received) == 1


def test_a_mocked_response_is_read_as_a_real_one_and_the_spy_has_the_request(harness):
    answers = [HttpResponse(503), HttpResponse(body={"price": 9}), HttpResponse(404)]
    quote, delivery = harness.mock_command("quote", answers), harness.start("delivery")

    with pytest.raises(HttpCallError, match="503"):
        delivery.send("Quote")
    delivery.send("Quote")
    assert delivery.send("Quote").command_results[0].code == "HTTP_404"

    assert (delivery.state, delivery.context["quote"]) == ("refused", {"price": 9})
    first, second, _ = (call.request for call in quote.calls)
    assert (first.url.path, json.loads(first.content)) == ("/quotes/north", {"items": ["lamp", "desk"]})
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]


def test_a_request_that_cannot_be_built_fails_though_it_is_never_sent(harness):
    with pytest.raises(HttpCallError, match=r"context\.zone"):
        harness.run(["Quote"], "delivery", context={"zone": None})


def test_a_queued_event_waits_to_be_settled_and_repeats_only_the_command_that_failed(harness):
    harness.mock_command("charge", [TimeoutError(), TimeoutError(), None])
    delivery, began = harness.start("delivery"), harness.clock.now()

    assert delivery.queue("Pay").status == "pending"
    with pytest.raises(WorkflowInstanceBusyError):
        delivery.send("Send")
    harness.settle()
    assert (delivery.state, delivery.due_at) == ("new", began + timedelta(seconds=1))
    harness.advance(minutes=1)

    assert (delivery.state, delivery.execution.status) == ("paid", "completed")
    assert delivery.instance.last_transition_at == began + timedelta(seconds=3)
    delivery.assert_executed("reserve", times=1)
    delivery.assert_retried("charge", min_attempts=3)
    with pytest.raises(AssertionError, match="never retried"):
        delivery.assert_retried("reserve")


def test_a_parked_event_holds_the_timeout_back_and_a_failed_assertion_says_so(harness):
    harness.mock_command("charge", TimeoutError("No answer"))
    delivery = harness.start("delivery")
    delivery.queue("Pay")

    harness.advance(days=30)

    with pytest.raises(AssertionError, match=r'state "new"; its queued run is parked: .*No answer'):
        delivery.assert_state("paid")
    assert delivery.due_at is None


def test_a_best_effort_mock_is_best_effort_when_queued(harness):
    harness.mock_command("reserve", TimeoutError(), best_effort=True)
    delivery = harness.start("delivery")

    delivery.queue("Pay")
    harness.settle()

    delivery.assert_state("paid")


def test_children_retries_timeouts_and_the_join_each_happen_at_their_own_time(harness):
    book = harness.mock_command("book", [ConnectionError(), None])
    harness.mock_command("report", [TimeoutError(), None])
    began, delivery = harness.clock.now(), harness.run(["Send"], "delivery")
    lamp, desk = delivery.children
    assert (lamp.state, desk.state) == ("booking", "travelling")
    desk.send("Arrive")
    with pytest.raises(
        AssertionError, match='1 of its children still running, the first in "booking", where'
    ):
        delivery.assert_state("done")

    harness.advance(days=9)

    assert (delivery.state, delivery.context["lost"]) == ("done", ["lamp"])
    assert delivery.instance.last_transition_at == began + timedelta(hours=48, minutes=1, seconds=1)
    assert [call.context["item"] for call in book.calls] == ["lamp", "desk", "lamp"]
    lamp.assert_retried("book")
    delivery.assert_retried("report")


def test_children_run_in_the_order_started(harness):
    book = harness.spy("book")

    harness.run(["Send"], "delivery", context={"items": list(range(30))})

    assert [call.context["item"] for call in book.calls] == list(range(30))


def test_children_of_an_unknown_or_mocked_workflow_wait_to_be_ended(harness):
    harness.mock_command("split", StandIns())
    for each in (harness, alone := Harness(DELIVERY)):
        delivery = each.run(["Send"], "delivery")
        lamp, desk = delivery.children

        lamp.end("lost", {"item": "a lamp"})
        delivery.assert_state("sending")
        desk.end("anywhere")

        assert (delivery.state, delivery.context["lost"]) == ("done", ["a lamp"])
    harness.assert_executed("book", times=0)
    assert "split" in alone.unmocked


def test_a_real_child_ends_only_once_and_in_one_of_its_terminal_states(harness):
    harness.mock_command("book", ConnectionError())
    delivery = harness.run(["Send"], "delivery")
    lamp = delivery.children[0]

    with pytest.raises(InvalidArgumentError, match='terminal states are "lost"'):
        lamp.end("travelling")
    lamp.end("arrived")

    assert lamp.execution.status == "cancelled"
    for ended in (lamp, delivery):
        with pytest.raises(InvalidArgumentError, match="still running"):
            ended.end("lost")


def test_a_start_that_is_mocked_with_a_result_starts_nothing(harness):
    harness.mock_command("split", CommandResult(ok=True))

    delivery = harness.run(["Send"], "delivery")

    assert (delivery.state, delivery.children) == ("done", [])


def test_a_borrowed_queued_command_reaches_the_harness_and_not_the_database(open_runtime):
    runtime = open_runtime(MemoryStore())
    runtime.register(workflow({"open": {}}, name="ticket"))
    runtime.command("charge")(lambda _, ctx: runtime.create_instance("ticket", key="T") and None)
    harness = Harness(runtime, DELIVERY)
    delivery = harness.start("delivery")
    with pytest.raises(WorkflowError, match='not registered: "report"'):
        delivery.queue("Pay")
    for name in ("reserve", "report"):
        harness.mock_command(name)

    delivery.queue("Pay")
    harness.settle()

    assert (delivery.state, harness.find("T").state) == ("paid", "open")
    assert runtime.store.list_versions() == {}


def test_joins_that_go_round_with_no_time_passing_are_stopped():
    looping = workflow({"waiting": accepts(Again={"join": "all", "targetState": "waiting"})})

    with pytest.raises(WorkflowError, match="joins fired 100 times"):
        Harness(looping).start()


def test_a_followed_schedule_starts_an_instance_at_each_occurrence(harness):
    schedule = {"cron": "0 9 * * MON-FRI", "timezone": "Europe/Oslo"}
    harness.register(workflow({"writing": on_enter("write", to="sent")}, name="digest", schedule=schedule))
    harness.advance(days=1)  # Not yet followed.

    digests = harness.follow_schedule("digest")
    harness.advance(days=6)

    assert [(each.instance.key, each.state) for each in digests] == [
        (f"scheduled-2030-01-0{day}T08:00Z", "sent") for day in (2, 3, 4, 7)
    ]
    with pytest.raises(InvalidArgumentError, match="no schedule"):
        harness.follow_schedule("parcel")
