"""The worker, which fires timeouts on its own threads."""

import sys
import threading
from datetime import timedelta

import pytest

from statedeck import InvalidEventError, MemoryStore, Worker
from tests.runtime.support import (
    PATIENCE_SECONDS,
    accepts,
    add_stock_handlers,
    step,
    steps_of,
    wait_until,
    workflow,
)

EXPIRING = {"new": accepts(Expire=step("log", to="gone", hours=1), Pay=step("charge", to="paid"))}


def create_many(runtime, count, name="order"):
    with runtime.transaction():
        return [runtime.get_handle(runtime.create_instance(name).uuid) for _ in range(count)]


def wait_until_moved(*instances):
    for instance in instances:
        wait_until(lambda instance=instance: instance.get_instance().current_state != "new")


def test_a_timeout_fires_on_the_real_clock_and_not_early(database, open_runtime, run_worker):
    runtime = open_runtime(database, clock=None)
    runtime.register(workflow({"new": accepts(Expire=step(to="gone", hours=0.1 / 3_600))}))
    runtime.initialize()
    run_worker(runtime)

    order = runtime.create_instance("order")

    [record] = wait_until(lambda: runtime.get_history(order.uuid))
    assert record.created_at >= order.expires_at


@pytest.mark.parametrize("seconds", [0.01, 5.01])
def test_an_idle_worker_fires_a_timeout_within_a_second_of_its_deadline(runtime, clock, seconds):
    """Time passes only while the worker pauses, so the machine's speed plays no part."""
    runtime.register(workflow({"new": accepts(Expire=step(to="gone", hours=seconds / 3_600))}))
    worker, orders = Worker(runtime), []

    def pause(timeout):
        orders[:] = orders or [runtime.create_instance("order")]  # Just after a scan, the worst moment.
        if not worker._tasks:
            clock.advance(seconds=timeout)

    worker._wake.wait = pause
    worker.start()
    try:
        [record] = wait_until(lambda: orders and runtime.get_history(orders[0].uuid))
    finally:
        worker.stop()

    assert timedelta(0) <= record.created_at - orders[0].expires_at < timedelta(seconds=1)


def test_the_heartbeat_shows_a_worker_running_and_then_stopped(runtime, run_worker, clock):
    worker = run_worker(runtime)

    [running] = wait_until(runtime.store.list_heartbeats)
    began, ended = clock.now(), clock.advance(minutes=1)
    worker.stop()

    [stopped] = runtime.store.list_heartbeats()
    assert (running.worker, running.seen_at, running.stopped) == (worker.name, began, False)
    assert (stopped.worker, stopped.seen_at, stopped.stopped) == (worker.name, ended, True)


def test_slow_commands_hold_up_no_other_timeout(runtime, called, run_worker, gate, clock):
    runtime.register(workflow({"new": accepts(Expire=step("wait", to="gone", hours=1))}, "slow"))
    runtime.register(workflow(EXPIRING))
    slow = create_many(runtime, 6, "slow")
    clock.advance(hours=1)
    run_worker(runtime, concurrency=4)
    gate.wait_for(callers=3)

    [order] = create_many(runtime, 1)
    clock.advance(hours=1)

    wait_until_moved(order)
    assert [each.get_instance().current_state for each in slow] == ["new"] * 6
    gate.open()
    wait_until_moved(*slow)
    assert len(gate.entered) == 6


def test_stopping_waits_for_the_running_timeout_and_takes_no_more(
    runtime, run_worker, gate, background, clock
):
    runtime.register(workflow({"new": accepts(Expire=step("wait", to="gone", hours=1))}))
    orders = create_many(runtime, 2)
    clock.advance(hours=1)
    threads = set(threading.enumerate())
    worker = run_worker(runtime, concurrency=1)
    gate.wait_for()

    stopping = background(worker.stop)
    wait_until(worker._stopping.is_set)
    with pytest.raises(TimeoutError):
        stopping.result(timeout=0.1)
    gate.open()
    stopping.result(PATIENCE_SECONDS)

    assert sorted(each.get_instance().current_state for each in orders) == ["gone", "new"]
    assert [
        each.name for each in set(threading.enumerate()) - threads if each.name.startswith("statedeck-")
    ] == []


def test_a_worker_that_never_started_can_be_stopped(open_runtime):
    runtime = open_runtime(MemoryStore())

    Worker(runtime).stop()

    assert runtime.store.list_heartbeats() == []


def test_timeouts_that_fell_due_while_no_worker_ran_fire_once(runtime, called, run_worker, clock):
    runtime.register(workflow(EXPIRING))
    orders = create_many(runtime, 5)
    run_worker(runtime).stop()
    clock.advance(days=3)

    worker = run_worker(runtime)
    wait_until_moved(*orders)
    worker.stop()

    assert [steps_of(order) for order in orders] == [[("new", "Expire", "gone", "success")]] * 5
    assert called == ["log"] * 5


def test_a_command_that_exits_backs_off_and_the_worker_goes_on(runtime, called, run_worker, clock):
    runtime.command("exit")(lambda subject, ctx: sys.exit("no config"))
    runtime.register(workflow({"new": accepts(Expire=step("exit", hours=0.5))}, "exiting"))
    runtime.register(workflow(EXPIRING))
    [exiting], [order] = create_many(runtime, 1, "exiting"), create_many(runtime, 1)
    clock.advance(hours=1)

    run_worker(runtime, concurrency=1)

    wait_until_moved(order)
    retry = exiting.get_instance().timeout_retry
    assert (retry.attempts, retry.last_error) == (1, "It called sys.exit('no config').")


def test_two_workers_and_a_sender_give_each_instance_one_way_out(
    runtime, called, database, open_runtime, run_worker, clock
):
    runtime.register(workflow(EXPIRING))
    orders = create_many(runtime, 200)
    second = open_runtime(database)
    called_by_second = add_stock_handlers(second)
    clock.advance(hours=1)

    workers = [run_worker(runtime, concurrency=4), run_worker(second, concurrency=4)]
    paid = []
    for order in orders[::10]:
        try:
            paid.append(order.trigger_event("Pay"))
        except InvalidEventError as refusal:
            assert refusal.current_state == "gone"
    wait_until_moved(*orders)
    for worker in workers:
        worker.stop()

    assert [len(order.get_history()) for order in orders] == [1] * 200
    assert sorted(called + called_by_second) == ["charge"] * len(paid) + ["log"] * (200 - len(paid))


def test_the_worker_outlives_a_database_outage_and_fires_each_timeout_once(
    own_postgres, open_runtime, run_worker, clock, caplog
):
    runtime = open_runtime(own_postgres.url)
    called = add_stock_handlers(runtime)
    runtime.register(workflow(EXPIRING))
    orders = create_many(runtime, 20)
    worker = run_worker(runtime)
    wait_until(runtime.store.list_heartbeats)

    own_postgres.stop()
    wait_until(lambda: "cannot scan" in caplog.text)
    clock.advance(hours=2)
    own_postgres.start()
    wait_until(lambda: len(called) == 20)
    worker.stop()

    assert [steps_of(order) for order in orders] == [[("new", "Expire", "gone", "success")]] * 20
    assert len(called) == 20
    assert "scanning again" in caplog.text
