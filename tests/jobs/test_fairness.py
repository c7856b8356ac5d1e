"""Jobs that hang, however many and wherever, never keep another workflow's from running."""

import time
from datetime import timedelta

import psycopg
import pytest

from tests.durable.support import state_of
from tests.runtime.support import Gate, accepts, add_stock_handlers, step, wait_until, workflow

HANGS = {"new": accepts(Expire=step("wait", to="gone", hours=1), Go=step("wait", to="gone"))}


def hang(runtime, name, count, is_queued=False):
    runtime.publish(workflow(HANGS, name))
    with runtime.transaction():
        for _ in range(count):
            uuid = runtime.create_instance(name).uuid
            if is_queued:
                runtime.enqueue_event(uuid, "Go", idempotency_key="go")


def another_workflow_goes_on(runtime, clock):
    """With a timeout that runs no command, one that does, and a queued event."""
    states = {
        "new": accepts(Remind=step(to="late", hours=1)),
        "late": accepts(Expire=step("log", to="due", hours=1)),
        "due": accepts(Pay=step("charge", to="paid")),
    }
    runtime.publish(workflow(states))
    order = runtime.get_handle(runtime.create_instance("order").uuid)
    for state in ("late", "due"):
        clock.advance(hours=1)
        wait_until(lambda state=state: state_of(order) == state)
    order.enqueue_event("Pay", idempotency_key="pay")
    wait_until(lambda: state_of(order) == "paid")


@pytest.fixture
def runtime(database, open_runtime):
    return open_runtime(database, lease=timedelta(days=1))


@pytest.mark.parametrize("is_queued", [False, True])
def test_sixty_jobs_hung_in_each_of_three_workflows_hold_up_no_fourth(
    runtime, called, run_worker, gate, clock, is_queued
):
    for name in "abc":
        hang(runtime, name, 60, is_queued)
    clock.advance(hours=1)
    run_worker(runtime)
    wait_until(lambda: {runtime.get_instance(uuid).workflow_name for uuid in gate.entered[:]} == set("abc"))
    gate.wait_for(callers=25)

    another_workflow_goes_on(runtime, clock)

    assert len(gate.entered) < 32


def test_more_hung_workflows_than_places_hold_up_no_other(runtime, called, run_worker, gate, clock):
    for name in "abc":
        hang(runtime, name, 2)
    clock.advance(hours=1)
    run_worker(runtime, concurrency=2)
    gate.wait_for(callers=3)

    another_workflow_goes_on(runtime, clock)

    assert len(gate.entered) == 3


def test_timeouts_that_hang_leave_others_a_connection(own_postgres, open_runtime, run_worker, clock, caplog):
    with psycopg.connect(own_postgres.url) as administrator:
        administrator.execute("CREATE ROLE shop LOGIN CONNECTION LIMIT 20")
        administrator.execute("GRANT ALL ON SCHEMA public TO shop")
    runtime = open_runtime(own_postgres.url.replace("statedeck@", "shop@"), lease=timedelta(days=1))
    add_stock_handlers(runtime)
    gate = runtime.command("wait")(Gate())
    for name in "abc":
        hang(runtime, name, 60)
    runtime.publish(workflow({"new": accepts(Expire=step("log", to="gone", hours=2))}))
    order = runtime.get_handle(runtime.create_instance("order").uuid)
    clock.advance(hours=1)
    run_worker(runtime)
    try:
        wait_until(lambda: len(runtime.store.find_running_jobs(clock.now(), 99)) > 24)
        gate.wait_for(callers=4)

        clock.advance(hours=1)

        # Those that wait for a connection give up after 30 seconds, which would let this one through.
        wait_until(lambda: state_of(order) == "gone" or "could not begin" in caplog.text)
        assert state_of(order) == "gone"
    finally:
        gate.open()


def test_a_thread_that_hangs_keeps_hold_of_no_instance_that_it_has_finished(
    runtime, called, run_worker, gate, clock
):
    runtime.command("maybe")(lambda subject, ctx: gate(subject, ctx) if ctx.context else time.sleep(0.02))
    late = accepts(Expire=step(to="gone", hours=1))
    runtime.publish(workflow({"new": accepts(Remind=step("maybe", to="late", hours=1)), "late": late}))
    order = runtime.get_handle(runtime.create_instance("order").uuid)
    clock.advance(seconds=1)
    runtime.create_instance("order", {"hangs": True})
    clock.advance(hours=1)
    run_worker(runtime, concurrency=1)
    gate.wait_for()

    clock.advance(hours=1)

    wait_until(lambda: state_of(order) == "gone")
    assert runtime.get_failed_attempts(gate.entered[0]) == []
