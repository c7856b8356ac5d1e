"""An instance that is terminated keeps its state, and counts as finished."""

import pytest

from statedeck import InstanceTerminatedError, InvalidArgumentError, StaleInstanceError
from tests.durable.support import WAITS, parent, queue, settle, state_of
from tests.runtime.support import accepts, step, workflow

TIMED = {"open": accepts(Expire=step("log", to="expired", hours=1), Boom=step("crash"), Go=step("decline"))}


def test_it_keeps_its_state_and_loses_its_timer_queued_event_and_incidents(runtime, start, clock, called):
    order = start(TIMED)
    with pytest.raises(ConnectionError):
        order.trigger_event("Boom")
    parked = queue(order)
    settle(runtime)

    ended = runtime.terminate_instance(order.uuid, actor="ana", reason="A duplicate")
    clock.advance(hours=2)

    assert (ended.current_state, ended.terminated, ended.expires_at) == ("open", True, None)
    assert order.get_instance() == ended
    assert runtime.process_expired_workflows().processed == 0
    assert runtime.get_execution(parked.uuid).status == "cancelled"
    assert (runtime.store.get_internals(order.uuid).incidents, runtime.store.get_jobs(order.uuid)) == ((), [])


def test_history_and_the_audit_log_say_who_and_why_without_secrets(runtime, start):
    order = start(TIMED, context={"password": "hunter2-hunter2"})

    runtime.terminate_instance(order.uuid, actor="ana", reason="It leaked hunter2-hunter2")

    (row,), (entry,) = order.get_history(), runtime.store.get_audit(order.uuid, 10)
    assert (row.event_name, row.actor, entry.action, entry.actor) == (
        "$terminated",
        "ana",
        "terminate",
        "ana",
    )
    assert row.reason == entry.reason
    assert row.reason.startswith("It leaked") and "hunter2" not in row.reason


def test_it_takes_no_event_change_or_migration(runtime, start):
    order = start(TIMED)
    runtime.terminate_instance(order.uuid)
    runtime.publish(workflow(TIMED, version=2, description="Again"))

    for refused in (
        lambda: order.trigger_event("Expire"),
        lambda: queue(order),
        lambda: runtime.rearm_timeout(order.uuid),
        lambda: runtime.terminate_instance(order.uuid),
    ):
        with pytest.raises(InstanceTerminatedError, match="was terminated"):
            refused()
    assert order.get_available_events() == []
    assert runtime.migrate_instances("order", 1, 2, instance_uuids=[order.uuid]).migrated == []
    assert [each.active_instances for each in runtime.list_definition_versions("order")] == [0, 0]


def test_one_that_has_finished_or_has_changed_is_refused(runtime, start):
    order = start(WAITS)
    order.trigger_event("Finish")

    with pytest.raises(StaleInstanceError):
        runtime.terminate_instance(order.uuid, expected_version=0)
    with pytest.raises(InvalidArgumentError, match='already finished in "done"'):
        runtime.terminate_instance(order.uuid)


def test_a_join_is_told_which_children_were_terminated(runtime, family, subjects):
    order, (first, second) = family(parent("all", "collect"), WAITS)
    first.trigger_event("Finish")

    runtime.terminate_instance(second.uuid)
    settle(runtime)

    assert state_of(order) == "done"
    assert [(each["state"], each.get("terminated")) for each in subjects[0]] == [
        ("done", None),
        ("open", True),
    ]


def test_a_terminated_parent_never_joins(runtime, family, subjects):
    order, (child,) = family(parent("all", "collect"), WAITS, [1])

    runtime.terminate_instance(order.uuid)
    child.trigger_event("Finish")
    settle(runtime)

    assert (state_of(order), subjects, runtime.store.get_jobs(order.uuid)) == ("waiting", [], [])


def test_a_running_queued_event_saves_nothing_and_goes_no_further(runtime, start, gate, called, run_worker):
    order = start({"open": accepts(Go=step("wait", "charge", to="done"))})
    queue(order)
    worker = run_worker(runtime)
    gate.wait_for()

    runtime.terminate_instance(order.uuid)
    gate.open()
    worker.stop()

    assert (called, state_of(order)) == ([], "open")


def test_a_tree_keeps_every_active_state_and_loses_every_timer(runtime, called, clock):
    regions = {name: {"states": {f"{name}1": accepts(**{name: step("log", hours=1)})}} for name in "ab"}
    runtime.register(
        {"name": "order", "initialState": "both", "states": {"both": {"parallel": True, "states": regions}}}
    )

    ended = runtime.terminate_instance(runtime.create_instance("order").uuid)
    clock.advance(hours=2)
    runtime.process_expired_workflows()

    assert (ended.active_states, ended.configuration.timers, called) == (["a1", "b1"], [], [])
