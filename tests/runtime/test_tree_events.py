"""Sending and queueing an event where several active states may declare it."""

import pytest

from statedeck import (
    InvalidArgumentError,
    InvalidEventError,
    InvalidInputError,
    OnEnterDepthExceededError,
    StaleInstanceError,
)
from statedeck.engine import find_event
from statedeck.runtime.preview import guard_verdict
from tests.runtime.support import accepts
from tests.runtime.trees import events_of, incidents_of, inside, review, step


def form(field):
    return step() | {
        "input": {"type": "object", "required": [field], "properties": {"token": {"enum": ["none"]}}}
    }


def drain(runtime):
    while runtime.process_pending_executions().processed:
        pass


def test_the_available_events_are_those_of_every_active_state(start):
    order = start(review({"Note": step()}, {"Note": step("log")}, Reset={"targetState": ["read", "scanned"]}))

    found = {each.event_name: each for each in order.get_available_events()}

    assert list(found) == ["Read", "Note", "Close", "Reset", "Scan"]
    assert (found["Note"].states, found["Note"].has_commands) == (("reading", "scanning"), True)
    assert found["Reset"].target_state == "review"


def test_a_result_says_what_each_region_did_and_a_state_can_be_named(start):
    order = start(review({"Both": step(to="read")}, {"Both": step(to="scanned")}))

    result = order.trigger_event("Both", state="scanning")

    assert result.active_states == ("reading", "scanned")
    assert [(each.state, each.targets) for each in result.taken] == [("scanning", ("scanned",))]
    with pytest.raises(InvalidArgumentError, match=r'"scanning" is not an active state .* one of "reading"'):
        order.trigger_event("Both", state="scanning")


def test_refusals_name_the_active_states(start):
    order = start(review())

    with pytest.raises(InvalidEventError, match='in states "reading", "scanning", and none accepts "Fly"'):
        order.trigger_event("Fly")
    with pytest.raises(StaleInstanceError, match='in states "reading", "scanning"'):
        order.trigger_event("Read", expected_version=7)


def test_a_loop_of_always_is_refused_by_that_name(start):
    looping = {"always": [{"guard": {"name": "always"}, "commands": [{"name": "log"}]}]}
    order = start(
        {"new": accepts(Go=step(to="spinning")), "spinning": looping | accepts(Stop=step(to="done"))}
    )

    with pytest.raises(OnEnterDepthExceededError, match='The "always" of "spinning" would go on after 10'):
        order.trigger_event("Go")


def send(order, *arguments):
    return order.trigger_event(*arguments)


def queue(order, *arguments):
    return order.enqueue_event(*arguments, idempotency_key="key")


@pytest.mark.parametrize("how", [send, queue])
@pytest.mark.parametrize(
    "states",
    [
        review({"Go": step("log", guard="look")}, {"Go": form("scan")}),
        review({"Go": step(guard="never")}, {"Go": step("log")}, Go=form("scan")),
    ],
    ids=["in another region", "passed outwards"],
)
def test_a_subject_that_does_not_fit_is_only_refused(runtime, start, called, seen, states, how):
    order, secret = start(states), "sk_live_4f9a1c07d2b8e635"

    with pytest.raises(InvalidInputError, match=r"subject.scan") as refusal:
        how(order, "Go", {"token": secret})

    assert secret not in str(refusal.value)
    assert (called, seen, order.get_history(), runtime.list_executions(order.uuid)) == ([], [], [], [])
    assert (runtime.get_failed_attempts(order.uuid), incidents_of(runtime, order)) == ([], [])


def test_an_outer_form_that_is_never_reached_is_not_checked(start):
    order = start({"open": inside({"draft": accepts(Go=step(guard="always"))}, Go=form("scan"))})

    assert order.trigger_event("Go").outcome == "success"


@pytest.mark.parametrize(
    ("security", "answer"),
    [(step(guard="never"), "rejects"), (step(guard="always"), "passes"), (step(), "passes")],
)
def test_a_preview_passes_if_any_state_would_let_the_event_in(runtime, start, security, answer):
    instance = start(review({"Go": step(guard="never")}, {"Go": security})).get_instance()
    rules = runtime.get_definition("order")
    asked = runtime.services, rules, instance, find_event(rules, instance, "Go")

    assert guard_verdict(*asked).answer == answer
    assert guard_verdict(*asked, is_alone=True).answer == "rejects"


def test_an_incident_is_of_the_state_whose_handler_failed_and_ends_with_it(runtime, start):
    order = start(review({"Go": step("log")}, {"Go": step("crash")}))
    with pytest.raises(ConnectionError):
        order.trigger_event("Go")

    order.trigger_event("Go", state="reading")
    order.trigger_event("Read")
    assert incidents_of(runtime, order) == [("raised", "scanning", "Go")]

    order.trigger_event("Scan")
    assert incidents_of(runtime, order) == []


def test_a_parents_incident_outlasts_its_children(runtime, start):
    order = start(review(Audit=step("crash")))
    with pytest.raises(ConnectionError):
        order.trigger_event("Audit")

    order.trigger_event("Read")

    assert incidents_of(runtime, order) == [("raised", "review", "Audit")]


def test_each_regions_error_route_is_an_incident_until_its_state_is_left(runtime, start):
    order = start(review({"Go": step("decline", error="read")}, {"Go": step("decline", error="scanned")}))

    order.trigger_event("Go")
    assert incidents_of(runtime, order) == [("failed", "read", "decline"), ("failed", "scanned", "decline")]
    order.trigger_event("Reopen")
    assert [each.state for each in runtime.store.get_internals(order.uuid).incidents] == ["scanned"]
    order.trigger_event("Rescan")
    assert incidents_of(runtime, order) == []


def test_a_queued_event_moves_several_regions_and_runs_each_command_once(runtime, start, clock, seen, called):
    def flaky(subject, ctx):
        called.append("flaky")
        assert ctx.durable.attempt > 1

    runtime.command("flaky")(flaky)
    states = review({"Go": step("look", to="read")}, {"Go": step("flaky", to="scanned", guard="look")})
    states["review"]["states"]["legal"]["states"]["reading"]["onExit"] = step("log")
    order = start(states)

    execution = queue(order, "Go")
    assert len(seen) == 1  # Each region's guard is asked now, and never again.
    drain(runtime)
    assert runtime.get_failed_attempts(order.uuid)[0].state == "scanning"
    clock.advance(minutes=1)
    drain(runtime)

    done = runtime.get_execution(execution.uuid)
    assert (done.result.active_states, events_of(order)) == (("read", "scanned"), ["Go"])
    assert [each.name for each in done.journal] == ["log", "look", "flaky"]
    assert (called, len(seen)) == (["log", "flaky", "flaky"], 2)
    assert order.get_history()[0].transition_uuid == seen[1].transition_uuid
