"""The three examples work with their own handlers."""

import pytest

from statedeck import CommandFailureError, MemoryStore, load_definition, validate
from statedeck.definition.moves import moves_of
from statedeck.examples import EXAMPLES, STARTER, register_handlers
from statedeck.examples.traffic import Traffic
from statedeck.operations.counts import take_census

WAIT = "wait for the timeout"
DECLINED = {"card": "declined"}
# Each is a starting context, the events to send, and the state that they end in.
JOURNEYS = {
    "order": [
        ({}, ["Pay", "Ship", "Deliver"], "delivered"),
        ({}, ["Pay", "Refund"], "refunded"),
        ({}, [WAIT], "cancelled"),
        (DECLINED, ["Pay", "Retry", "Cancel"], "cancelled"),
        (DECLINED, ["Pay", WAIT], "cancelled"),
    ],
    "approval": [
        ({}, ["AddNote", "Approve"], "approved"),
        ({}, ["Reject"], "rejected"),
        ({"amount": 501}, ["Approve", WAIT, WAIT, "Approve"], "approved"),
        ({}, [WAIT, "Reject"], "rejected"),
    ],
    "subscription": [
        ({}, ["Cancel"], "cancelled"),
        ({}, [WAIT, WAIT, "Cancel"], "cancelled"),
        (DECLINED, [WAIT, "Retry", WAIT], "lapsed"),
    ],
}


@pytest.fixture
def runtime(open_runtime):
    runtime = open_runtime(MemoryStore())
    register_handlers(runtime)
    return runtime


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_through_every_transition(runtime, clock, name):
    definition, taken = runtime.publish(EXAMPLES[name]).definition, set()
    for context, events, end in JOURNEYS[name]:
        uuid = runtime.create_instance(name, context).uuid
        for event in events:
            if event == WAIT:
                clock.advance(minutes=31)
                runtime.process_expired_workflows()
            else:
                runtime.trigger_event(uuid, event, {"note": "Checked"})
        assert runtime.get_instance(uuid).current_state == end
        steps = [step for step in runtime.get_history(uuid) if step.outcome != "guard-rejected"]
        taken |= {(step.from_state, step.event_name, step.to_state) for step in steps}

    assert taken == {
        (move.source, move.transition.name, move.target or move.source) for move in moves_of(definition)
    }


def test_a_refund_gives_back_the_charge_and_a_note_needs_text(runtime):
    for path in EXAMPLES.values():
        runtime.publish(path)
    order = runtime.create_instance("order").uuid
    for event in ("Pay", "Refund"):
        runtime.trigger_event(order, event)

    context = runtime.get_instance(order).context
    assert (context["refunded"], context["messagesSent"]) == (context["chargeId"], {"receipt": 1})
    with pytest.raises(CommandFailureError, match="NO_NOTE"):
        runtime.trigger_event(runtime.create_instance("approval").uuid, "AddNote")


def test_no_example_has_a_warning_and_the_starter_needs_no_handler():
    starter = load_definition(STARTER)

    assert [validate(path).warnings for path in (*EXAMPLES.values(), STARTER)] == [[]] * 4
    assert not starter.command_names | starter.guard_names


def test_the_demo_opens_with_an_hour_of_history_and_each_kind_of_trouble(sqlite_url, open_runtime):
    runtime = open_runtime(sqlite_url, clock=None)
    register_handlers(runtime)
    traffic = Traffic(runtime)

    traffic.start()
    traffic.stop()

    counts = take_census(runtime).of(None)
    assert {share.cause.kind for share in counts.shares} >= {
        "raised",
        "failed",
        "parked",
        "disarmed",
        "unhandled",
    }
    assert all(len(runtime.store.count_instances(name)) >= 3 for name in EXAMPLES)
