"""One instance runs one event at a time, and holds up no other."""

from datetime import timedelta

import pytest

from statedeck import InvalidEventError, SweepResult, WorkflowInstanceBusyError
from tests.runtime.support import PATIENCE_SECONDS, accepts, race, step

SLOW = {"new": accepts(Slow=step("wait", to="done"), Expire=step("log", to="gone", hours=1))}


def test_racing_senders_run_a_command_once_and_the_losers_see_the_new_state(start, called):
    order = start({"new": accepts(Pay=step("charge", to="paid"))})

    outcomes = race(*[lambda: order.trigger_event("Pay")] * 4)

    assert [each.current_state for each in outcomes if isinstance(each, InvalidEventError)] == ["paid"] * 3
    assert called == ["charge"]


def test_no_write_is_lost(start):
    order = start({"new": accepts(Note=step("log"))})

    race(*[lambda: [order.trigger_event("Note") for _ in range(10)]] * 4)

    assert (order.get_instance().context, order.get_instance().version) == ({"log": 40}, 40)


def test_a_slow_command_holds_up_neither_readers_nor_other_instances(runtime, start, gate, background, clock):
    order = start(SLOW)
    runtime.create_instance("order")
    slow = background(order.trigger_event, "Slow")
    gate.wait_for()
    clock.advance(hours=1)

    assert order.get_instance().current_state == "new"
    assert runtime.process_expired_workflows(limit=1) == SweepResult(1, 0, [], [], [])

    gate.open()
    assert slow.result(PATIENCE_SECONDS).to_state == "done"


def test_a_wait_for_an_instance_ends_at_the_lock_timeout(start, gate, background, database, open_runtime):
    order = start(SLOW)
    impatient = open_runtime(database, lock_timeout=timedelta(milliseconds=50))
    background(order.trigger_event, "Slow")
    gate.wait_for()

    with pytest.raises(WorkflowInstanceBusyError) as refusal:
        impatient.trigger_event(order.uuid, "Expire")

    assert refusal.value.workflow_instance_uuid == order.uuid


@pytest.mark.parametrize("commands", [(), ("log",)])
def test_concurrent_sweeps_fire_each_timeout_once(runtime, start, clock, observed, commands):
    start({"new": accepts(Expire=step(*commands, to="gone", hours=1))})
    for _ in range(29):
        runtime.create_instance("order")
    clock.advance(hours=1)

    results = race(*[runtime.process_expired_workflows] * 3)

    fired = [event.instance_uuid for event in observed if event.state == "gone"]
    assert sum(each.processed for each in results) == len(fired) == len(set(fired)) == 30
