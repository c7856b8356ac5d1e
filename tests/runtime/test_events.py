"""Sending an event: where it leads, what it changes and what a failure undoes."""

from datetime import timedelta

import pytest

from statedeck import (
    CommandFailureError,
    CommandResult,
    InvalidEventError,
    StaleInstanceError,
    TriggerResult,
    WorkflowInstanceNotFoundError,
)
from tests.runtime.support import NO_SUCH_UUID, accepts, on_enter, step, steps_of


def test_an_event_enters_its_target_and_that_states_context_wins(start, clock):
    paid = {"context": {"charge": "settled"}} | accepts(Archive=step(to="archived", hours=3))
    order = start({"new": accepts(Pay=step("charge", "log", to="paid")), "paid": paid})
    created, now = clock.now(), clock.advance(minutes=5)

    result = order.trigger_event("Pay")

    results = [CommandResult(ok=True, code="CHARGED"), CommandResult(ok=True)]
    assert result == TriggerResult("success", "new", "paid", results, order.get_history()[0].uuid)
    after = order.get_instance()
    assert (after.current_state, after.version, after.context) == ("paid", 1, {"charge": "settled", "log": 1})
    assert (after.created_at, after.updated_at, after.last_transition_at) == (created, now, now)
    assert after.expires_at == now + timedelta(hours=3)


def test_a_failed_command_stops_the_list_takes_the_error_state_and_keeps_its_writes(start):
    order = start({"new": accepts(Pay=step("log", "decline", "charge", to="paid", error="unpaid"))})

    result = order.trigger_event("Pay")

    assert (result.outcome, result.to_state) == ("failure", "unpaid")
    assert [each.ok for each in result.command_results] == [True, False]
    assert order.get_instance().context == {"log": 1, "decline": 1}


def test_a_failure_with_no_error_state_raises_and_changes_nothing(start):
    order = start({"new": accepts(Pay=step("log", "decline", to="paid"))})
    before = order.get_instance()

    with pytest.raises(CommandFailureError, match="DECLINED: No funds") as refusal:
        order.trigger_event("Pay")

    error = refusal.value
    assert (error.workflow_instance_uuid, error.event_name, error.command_name) == (
        order.uuid,
        "Pay",
        "decline",
    )
    assert error.result == CommandResult(ok=False, code="DECLINED", message="No funds")
    assert (order.get_instance(), order.get_history()) == (before, [])


def test_an_exception_late_in_the_chain_undoes_everything_and_skips_the_error_states(start, observed):
    order = start(
        {
            "new": accepts(Pay=step("charge", to="paid", error="unpaid")),
            "paid": on_enter("log", to="packing"),
            "packing": on_enter("crash", error="unpaid"),
        }
    )
    before = order.get_instance()
    observed.clear()

    with pytest.raises(ConnectionError, match="gateway down"):
        order.trigger_event("Pay")

    assert (order.get_instance(), order.get_history(), observed) == (before, [], [])


def test_a_guard_rejection_is_recorded_and_does_nothing_else(start, called, clock, observed):
    order = start({"new": accepts(Pay=step("charge", to="paid", error="unpaid", guard="never", hours=1))})
    before = order.get_instance()
    observed.clear()
    clock.advance(minutes=5)

    result = order.trigger_event("Pay")

    [record] = order.get_history()
    assert result == TriggerResult("guard-rejected", "new", "new", [], record.uuid, rejected_by="never")
    assert (record.outcome, record.rejected_by, record.error_message) == ("guard-rejected", "never", None)
    assert (order.get_instance(), called, observed) == (before, [], [])


def waiting_room(**events):
    return {"context": {"log": 100}} | on_enter("charge") | accepts(Expire=step(to="gone", hours=2), **events)


def test_an_event_with_no_target_saves_the_context_without_entering_again(start, clock, observed):
    order = start({"open": waiting_room(Note=step("log", error="gone"))})
    before = order.get_instance()
    now = clock.advance(hours=1)

    result = order.trigger_event("Note")

    after = order.get_instance()
    assert (result.outcome, after.context) == ("success", {"log": 101, "charge": 1})
    assert (after.version, after.updated_at) == (before.version + 1, now)
    assert (after.expires_at, after.last_transition_at) == (before.expires_at, before.last_transition_at)
    assert steps_of(order)[0] == ("open", "Note", "open", "success")
    assert (observed[-1].trigger_event, observed[-1].from_state, observed[-1].to_state) == (
        "Note",
        "open",
        "open",
    )


@pytest.mark.parametrize("event", [step("log", to="open"), step("log", "decline", error="open")])
def test_an_event_that_names_its_own_state_enters_it_again(start, clock, event):
    order = start({"open": waiting_room(Reopen=event)})
    now = clock.advance(hours=1)

    order.trigger_event("Reopen")

    after = order.get_instance()
    assert (after.context["log"], after.context["charge"]) == (100, 2)
    assert (after.last_transition_at, after.expires_at) == (now, now + timedelta(hours=2))


def test_an_event_must_be_declared_on_the_current_state_under_exactly_that_name(runtime, start):
    order = start({"new": accepts(Pay=step(to="paid"))})

    for name in ("pay", "Pay ", "items", "onEnter", "", "a\x00"):
        with pytest.raises(InvalidEventError) as refusal:
            order.trigger_event(name)
        assert (refusal.value.current_state, refusal.value.event_name) == ("new", name)
    order.trigger_event("Pay")
    with pytest.raises(InvalidEventError, match="has finished"):
        order.trigger_event("Pay")

    assert runtime.get_failed_attempts(order.uuid) == []


def test_an_unknown_instance_is_not_found(runtime):
    for uuid in (NO_SUCH_UUID, "ORD-1"):
        for call in (lambda uuid: runtime.trigger_event(uuid, "Pay"), runtime.rearm_timeout):
            with pytest.raises(WorkflowInstanceNotFoundError) as refusal:
                call(uuid)
            assert refusal.value.workflow_instance_uuid == uuid


def test_a_sender_who_missed_a_round_trip_is_refused(start, called):
    order = start(
        {"a": accepts(Go=step(to="b"), Pay=step("charge", to="paid")), "b": accepts(Back=step(to="a"))}
    )
    order.trigger_event("Go", expected_version=0)
    order.trigger_event("Back")

    with pytest.raises(StaleInstanceError) as refusal:
        order.trigger_event("Pay", expected_version=0)
    with pytest.raises(StaleInstanceError):
        order.trigger_event("Back", expected_version=1)

    assert (refusal.value.current_state, called) == ("a", [])
    assert order.trigger_event("Pay", expected_version=2).to_state == "paid"
