"""The examples work with their own handlers."""

import pytest

from statedeck import CommandFailureError, MemoryStore, load_definition, validate
from statedeck.examples import EXAMPLES, PAYOUT_EXAMPLES, STARTER, register_handlers
from statedeck.examples.traffic import Traffic
from statedeck.operations.monitor.counts import count_all
from statedeck.operations.schedules import start_due
from statedeck.testing import Harness


@pytest.fixture
def runtime(open_runtime):
    runtime = open_runtime(MemoryStore())
    register_handlers(runtime)
    return runtime


def test_the_shipped_scenarios_pass_and_cover_every_transition(statedeck):
    files = [path.with_suffix(".scenarios.yaml") for path in (EXAMPLES | PAYOUT_EXAMPLES).values()]

    assert statedeck("test", *files, "--require-coverage").output.count("transitions covered") == 6


def test_the_data_decides_what_the_handlers_answer(runtime):
    harness = Harness(runtime, *EXAMPLES.values())

    assert "tracking" in harness.run(["Pay", "Ship"], "order").context
    harness.run(["Pay"], "order", context={"card": "declined"}).assert_state("payment failed")
    with pytest.raises(TimeoutError):
        harness.run([("Pay", {"card": "timeout"})], "order")
    harness.run(["Approve"], "approval", context={"amount": 501}).assert_state("in review")
    approved = harness.run([("AddNote", {"note": "Checked"}), "Approve"], "approval")
    assert (approved.state, approved.context["notes"]) == ("approved", ["Checked"])


def test_scheduled_payouts_outlast_a_flaky_bank_and_list_whom_a_closed_one_left_unpaid(runtime):
    harness = Harness(runtime, *PAYOUT_EXAMPLES.values())
    payouts = harness.follow_schedule("payout")

    harness.advance(minutes=24)

    assert [each.context["unpaid"] for each in payouts] == [[], [], [], ["Old Mill"]]
    payouts[0].children[1].assert_retried("example.sendMoney", min_attempts=3)


def test_a_transfer_that_an_operator_cancels_counts_as_unpaid(runtime):
    harness = Harness(runtime, *PAYOUT_EXAMPLES.values())
    payout = harness.start("payout", context={"sellers": [{"name": "Ada", "amount": 5, "bank": "flaky"}]})

    harness.runtime.cancel_execution(payout.children[0].execution.uuid)
    harness.settle()

    assert (payout.state, payout.context["unpaid"]) == ("partly paid", ["Ada"])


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

    paths = [*EXAMPLES.values(), *PAYOUT_EXAMPLES.values(), STARTER]
    assert [validate(path).warnings for path in paths] == [[]] * 7
    assert not starter.command_names | starter.guard_names


def test_the_demo_opens_with_an_hour_of_history_and_instances_to_mend(sqlite_url, open_runtime):
    runtime = open_runtime(sqlite_url, clock=None)
    register_handlers(runtime)
    traffic = Traffic(runtime, start_due)

    traffic.start()
    traffic.stop()

    counts = count_all(runtime).of(None)
    assert {share.cause.kind for share in counts.shares} >= {"raised", "failed", "parked", "disarmed"}
    assert runtime.catalog.problems() == []
    assert all(len(runtime.store.count_instances(name)) >= 3 for name in EXAMPLES)
    assert {"paid", "partly paid", "paying"} <= {at.state for at in runtime.store.count_instances("payout")}
    unsent = runtime.store.find_instance_uuids("transfer", 1, 100, states=["sending"])
    parked = [each for uuid in unsent for each in runtime.list_executions(uuid) if each.status == "parked"]
    runtime.retry_execution(parked[0].uuid)
    assert parked[0].uuid in runtime.process_pending_executions().completed


def test_the_demo_logs_no_failure_that_it_stages_but_any_other(sqlite_url, open_runtime, caplog):
    runtime = open_runtime(sqlite_url, clock=None)
    register_handlers(runtime)
    runtime.command("mine")(lambda subject, ctx: 1 / 0)
    runtime.catalog.ensure_initialized()
    traffic = Traffic(runtime, start_due)
    traffic.start()

    for name in ("example.charge", "mine"):
        states = {"a": {"events": {"Go": {"commands": [{"name": name}], "targetState": "b"}}}, "b": {}}
        runtime.publish({"name": name, "initialState": "a", "states": states})
        uuid = runtime.create_instance(name, {"card": "timeout"}).uuid
        execution = runtime.enqueue_event(uuid, "Go", idempotency_key="go")
        assert execution.uuid in runtime.process_pending_executions().retrying
    traffic.stop()

    assert [record.handler for record in caplog.records] == ["mine"]
