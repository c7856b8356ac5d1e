"""What becomes of children whose parent ends first."""

import pytest

from statedeck import InstanceTerminatedError
from statedeck.jobs.kinds.join import process_joins
from statedeck.jobs.kinds.parent_end import ParentEnd
from statedeck.jobs.queue import claim
from tests.durable.support import RUNS, WAITS, queue, settle, starts, state_of
from tests.runtime.support import accepts, on_enter, race, step, steps_of, wait_until, workflow

SEND = {"send": "Cancel"}
CANCELS = {"open": accepts(Go=step("charge", "log"), Cancel=step("log", to="cancelled"))}


def bound(on_parent_end, **options):
    command = starts(**options)
    return command | {"start": command["start"] | ({"onParentEnd": on_parent_end} if on_parent_end else {})}


def booking(on_parent_end, **options):
    events = {"Gather": {"join": "all", "targetState": "booked"}, "Cancel": step(to="cancelled")}
    return {"reserving": {"onEnter": {"commands": [bound(on_parent_end, **options)]}, "events": events}}


def is_terminated(handle):
    return handle.get_instance().terminated


@pytest.mark.parametrize("on_parent_end", [None, "leave"])
def test_a_child_is_left_to_run_on_by_default(runtime, family, on_parent_end):
    order, (child,) = family(booking(on_parent_end), RUNS, [1])

    order.trigger_event("Cancel")
    settle(runtime)

    assert (state_of(child), is_terminated(child)) == ("done", False)


def test_a_cancelled_bookings_child_does_not_go_on_to_charge(runtime, family, called):
    order, (child,) = family(booking("terminate"), RUNS, [1])

    order.trigger_event("Cancel")
    settle(runtime)  # It tries the child's queued chain before anything terminates it.

    assert (called, state_of(child), is_terminated(child)) == ([], "working", True)
    (last,) = child.get_history()
    assert (last.event_name, last.reason) == ("$terminated", "Its parent ended.")
    assert last.trigger_metadata["parentUuid"] == order.uuid
    assert [each.status for each in runtime.list_executions(child.uuid)] == ["cancelled"]
    assert runtime.store.get_jobs(child.uuid) == []


@pytest.mark.parametrize("commands", [["charge"], []], ids=["with a command", "plain"])
def test_nothing_moves_a_child_between_its_parents_end_and_its_termination(
    runtime, family, called, clock, commands
):
    holding = {"held": accepts(Charge=step(*commands, to="paid", hours=1))}
    order, (child,) = family(booking("terminate"), holding, [1])
    order.trigger_event("Cancel")
    clock.advance(hours=2)

    runtime.process_expired_workflows()
    for send in (child.trigger_event, lambda event: queue(child, event)):
        with pytest.raises(InstanceTerminatedError):
            send("Charge")
    settle(runtime)

    assert (called, state_of(child), is_terminated(child)) == ([], "held", True)


def test_a_child_in_the_middle_of_a_queued_event_runs_no_further_command(
    runtime, family, called, gate, run_worker
):
    order, (child,) = family(booking("terminate"), {"working": on_enter("wait", "charge", to="done")}, [1])
    run_worker(runtime)
    gate.wait_for()

    order.trigger_event("Cancel")
    gate.open()
    wait_until(lambda: is_terminated(child) and not runtime.store.get_jobs(child.uuid))

    assert (called, state_of(child)) == ([], "working")


def test_a_child_that_holds_its_lock_holds_up_neither_its_parent_nor_its_sibling(
    runtime, family, gate, background
):
    order, (slow, other) = family(booking("terminate"), {"open": accepts(Go=step("wait"))})
    sending = background(slow.trigger_event, "Go")
    gate.wait_for()

    order.trigger_event("Cancel")
    settle(runtime)
    assert [is_terminated(each) for each in (slow, other)] == [False, True]

    gate.open()
    sending.result()
    settle(runtime)
    assert is_terminated(slow)


def test_a_child_that_has_ended_is_left_as_it_is(runtime, family):
    order, (done, running) = family(booking("terminate"), WAITS)
    done.trigger_event("Finish")

    order.trigger_event("Cancel")
    settle(runtime)

    assert [is_terminated(each) for each in (done, running)] == [False, True]


def test_children_started_by_the_step_that_ends_their_parent_are_terminated_too(runtime, family, called):
    _, children = family({"over": {"onEnter": {"commands": [bound("terminate")]}}}, RUNS)

    settle(runtime)

    assert (called, [is_terminated(each) for each in children]) == ([], [True, True])


@pytest.mark.parametrize(("own_setting", "charges"), [("terminate", []), ("leave", ["charge", "log"])])
def test_termination_cascades_by_the_grandchildrens_own_setting(
    runtime, family, called, own_setting, charges
):
    runtime.register(workflow(RUNS, name="part"))
    spawning = {"open": accepts(Go={"commands": [bound(own_setting, workflow="part", for_each=None)]})}
    order, (child,) = family(booking("terminate"), spawning, [1])
    child.trigger_event("Go")

    order.trigger_event("Cancel")
    settle(runtime)

    assert called == charges
    assert runtime.get_children(child.uuid)[0].terminated == (own_setting == "terminate")


def test_a_worker_that_dies_with_the_job_only_delays_it(runtime, family, clock):
    order, (child,) = family(booking("terminate"), WAITS, [1])
    order.trigger_event("Cancel")
    (job,) = runtime.store.get_jobs(child.uuid)
    claim(ParentEnd(runtime, job.key))

    settle(runtime)
    assert not is_terminated(child)
    clock.advance(hours=1)
    settle(runtime)

    assert (is_terminated(child), runtime.store.get_jobs(child.uuid)) == (True, [])


def test_in_a_race_with_its_parents_end_a_child_either_finishes_or_is_terminated_once(runtime, family):
    family(booking("terminate"), WAITS, [])
    for _ in range(8):
        order = runtime.create_instance("order", {"items": [1, 2, 3]})
        children = [runtime.get_handle(each.uuid) for each in runtime.get_children(order.uuid)]

        outcomes = race(
            lambda order=order: (runtime.trigger_event(order.uuid, "Cancel"), runtime.process_joins()),
            runtime.process_joins,
            *(lambda child=child: child.trigger_event("Finish") for child in children[1:]),
        )
        settle(runtime)

        assert {type(each) for each in outcomes if isinstance(each, Exception)} <= {InstanceTerminatedError}
        for child in children:
            assert [each.event_name for each in child.get_history()] in (["Finish"], ["$terminated"])


def test_more_children_than_one_commit_takes_are_all_terminated(runtime, family, called, run_worker):
    order, _ = family(booking("terminate"), RUNS, range(120))

    order.trigger_event("Cancel")
    run_worker(runtime)

    wait_until(lambda: not runtime.store.get_running_children(order.uuid))
    assert (called, {each.terminated for each in runtime.get_children(order.uuid)}) == ([], {True})


def test_a_parent_whose_state_the_latest_version_makes_terminal_ends_its_children(runtime, called):
    runtime.register(workflow(WAITS, name="item"))
    runtime.register(workflow(booking("terminate"), versionPolicy="latest"))
    order = runtime.create_instance("order", {"items": [1]})
    settle(runtime)

    runtime.publish(workflow({"reserving": {}}, versionPolicy="latest", version=2))
    settle(runtime), settle(runtime)

    assert runtime.get_children(order.uuid)[0].terminated


def test_a_child_is_sent_the_event_once(runtime, family, called):
    order, (child,) = family(booking(SEND), {"open": accepts(Cancel=step("log"))}, [1])

    order.trigger_event("Cancel")
    settle(runtime), settle(runtime)

    (last,) = child.get_history()
    assert (called, last.event_name, last.trigger_metadata["source"]) == (["log"], "Cancel", "parent")


def test_a_busy_child_is_sent_the_event_after_its_queued_one(runtime, family):
    order, (child,) = family(booking(SEND), CANCELS, [1])
    queue(child)

    order.trigger_event("Cancel")
    runtime.process_joins()
    settle(runtime), settle(runtime)

    assert [event for _, event, _, _ in steps_of(child)] == ["Cancel", "Go"]


def test_a_parked_child_is_sent_the_event_once_it_is_freed(runtime, family):
    order, (child,) = family(
        booking(SEND), {"open": accepts(Go=step("decline"), Cancel=step(to="cancelled"))}, [1]
    )
    parked = queue(child)
    order.trigger_event("Cancel")
    settle(runtime)
    assert (runtime.get_execution(parked.uuid).status, state_of(child)) == ("parked", "open")

    runtime.cancel_execution(parked.uuid)
    settle(runtime), settle(runtime)

    assert state_of(child) == "cancelled"


def test_a_guard_that_rejects_the_event_says_so_in_history(runtime, family):
    order, (child,) = family(
        booking(SEND), {"open": accepts(Cancel=step(to="cancelled", guard="never"))}, [1]
    )

    order.trigger_event("Cancel")
    settle(runtime), settle(runtime)

    assert steps_of(child) == [("open", "Cancel", "open", "guard-rejected")]
    internals = runtime.store.get_internals(child.uuid)
    assert (internals.execution, internals.incidents) == (None, ())


@pytest.mark.parametrize(
    "events",
    [
        {"Finish": step(to="done")},
        {"Cancel": step(to="done") | {"input": {"type": "object", "required": ["why"]}}},
    ],
    ids=["no such event", "it needs input"],
)
def test_a_child_that_cannot_take_the_event_gets_an_incident(runtime, family, events):
    order, (child,) = family(booking(SEND), {"open": accepts(**events)}, [1])

    order.trigger_event("Cancel")
    settle(runtime)

    (incident,) = runtime.store.get_internals(child.uuid).incidents
    assert "Its parent ended, but it could not be sent" in incident.message
    assert [each.event_name for each in runtime.get_failed_attempts(child.uuid)] == ["Cancel"]


@pytest.mark.parametrize("commands", [["charge"], []], ids=["with a command", "plain"])
def test_the_event_comes_before_a_timeout_that_fell_due_while_no_worker_ran(
    runtime, family, called, clock, commands
):
    holding = {"held": accepts(Charge=step(*commands, to="paid", hours=1), Cancel=step(to="cancelled"))}
    order, (child,) = family(booking(SEND), holding, [1])
    order.trigger_event("Cancel")
    clock.advance(hours=2)

    runtime.process_expired_workflows()
    settle(runtime), settle(runtime)

    assert (called, state_of(child)) == ([], "cancelled")


def test_the_timeout_of_a_child_that_cannot_take_the_event_fires_afterwards(runtime, family, clock):
    order, (child,) = family(booking(SEND), {"held": accepts(Lapse=step(to="lapsed", hours=1))}, [1])
    order.trigger_event("Cancel")
    clock.advance(hours=2)

    runtime.process_expired_workflows()
    settle(runtime)
    runtime.process_expired_workflows()

    assert state_of(child) == "lapsed"


@pytest.mark.parametrize(("event", "end"), [("Cancel", "cancelled"), ("Another", "paid")])
def test_the_event_comes_before_a_join_which_fires_if_the_event_cannot_be_sent(runtime, family, event, end):
    runtime.register(workflow(WAITS, name="part"))
    gathering = {
        "open": accepts(Go=step(to="gathering")),
        "gathering": {
            "onEnter": {"commands": [starts(workflow="part", for_each=None)]},
            "events": {"Pay": {"join": "all", "targetState": "paid"}, event: step(to="cancelled")},
        },
    }
    order, (child,) = family(booking(SEND), gathering, [1])
    child.trigger_event("Go")
    runtime.trigger_event(runtime.get_children(child.uuid)[0].uuid, "Finish")
    order.trigger_event("Cancel")

    process_joins(runtime, 10)  # As a worker that reaches the join first.
    settle(runtime), settle(runtime)

    assert state_of(child) == end
