"""The three examples work with their own handlers."""

import pytest

from statedeck import CommandFailureError, MemoryStore, load_definition, validate
from statedeck.examples import EXAMPLES, STARTER, register_handlers
from statedeck.examples.traffic import Traffic
from statedeck.operations.counts import take_census
from statedeck.testing import Harness


@pytest.fixture
def runtime(open_runtime):
    runtime = open_runtime(MemoryStore())
    register_handlers(runtime)
    return runtime


def test_the_shipped_scenarios_pass_and_cover_every_transition(statedeck):
    files = [path.with_suffix(".scenarios.yaml") for path in EXAMPLES.values()]

    assert statedeck("test", *files, "--require-coverage").output.count("transitions covered") == 3


def test_the_data_decides_what_the_handlers_answer(runtime):
    harness = Harness(runtime, *EXAMPLES.values())

    assert "tracking" in harness.run(["Pay", "Ship"], "order").context
    harness.run(["Pay"], "order", context={"card": "declined"}).assert_state("payment failed")
    with pytest.raises(TimeoutError):
        harness.run([("Pay", {"card": "timeout"})], "order")
    harness.run(["Approve"], "approval", context={"amount": 501}).assert_state("in review")
    approved = harness.run([("AddNote", {"note": "Checked"}), "Approve"], "approval")
    assert (approved.state, approved.context["notes"]) == ("approved", ["Checked"])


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
