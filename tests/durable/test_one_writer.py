"""A long transactional command costs no other command its lease, though on SQLite it holds up every write."""

import threading
import time
from datetime import timedelta

import pytest

from statedeck import InvalidArgumentError
from tests.durable.support import queue
from tests.runtime.support import PATIENCE_SECONDS, accepts, add_stock_handlers, step, wait_until

LEASE = timedelta(milliseconds=300)


@pytest.fixture
def runtime(database_url, open_runtime):
    impatient = {"lock_timeout": timedelta(milliseconds=20)} if database_url.startswith("sqlite") else {}
    return open_runtime(database_url, lease=LEASE, **impatient)


@pytest.fixture
def rival(database_url, open_runtime):
    rival = open_runtime(database_url)
    add_stock_handlers(rival)
    for name in ("wait", "book"):
        rival.command(name)(lambda subject, ctx: None)
    return rival


@pytest.mark.parametrize("ends_meanwhile", [False, True])
def test_a_live_workers_commands_run_once_beside_a_long_transactional_one(
    runtime, rival, start, gate, called, run_worker, clock, ends_meanwhile
):
    has_outlasted, may_commit = threading.Event(), threading.Event()
    book = {"commands": [{"name": "book", "transactional": True}], "targetState": "done"}
    states = {"new": accepts(Go=step("wait", "log", to="done"), Book=book)}
    orders = [start(states), *(runtime.get_handle(runtime.create_instance("order").uuid) for _ in range(2))]

    def is_alive(uuid):
        stored = runtime.store.get_execution(uuid).progress
        return stored.lease_until == clock.now() + LEASE or runtime.store.is_vouched_for(uuid)

    @runtime.command("book")
    def outlast_their_leases(subject, ctx):
        ctx.connection.exec_driver_sql("SELECT 1")
        for _ in range(3):
            clock.advance(milliseconds=150)
            ctx.durable.heartbeat()
            wait_until(lambda: all(map(is_alive, others)))
        has_outlasted.set()
        assert may_commit.wait(PATIENCE_SECONDS)

    others = [queue(order).uuid for order in orders[:2]]
    run_worker(runtime)
    gate.wait_for(2)
    booking = queue(rival.get_handle(orders[2].uuid), "Book").uuid
    try:
        assert has_outlasted.wait(PATIENCE_SECONDS)
        polled = rival.process_pending_executions()
        assert (polled.processed, polled.failed) == (0, [])
        with pytest.raises(InvalidArgumentError, match="while a worker is running"):
            rival.cancel_execution(others[0])
        if ends_meanwhile:
            gate.open()
            time.sleep(0.1)  # For their checkpoints to wait longer than the lock's timeout.
    finally:
        may_commit.set()
    wait_until(lambda: runtime.get_execution(booking).status == "completed")
    gate.open()

    wait_until(lambda: {runtime.get_execution(uuid).status for uuid in others} == {"completed"})
    assert (len(gate.entered), called) == (2, ["log", "log"])
    assert [runtime.get_failed_attempts(order.uuid) for order in orders] == [[], [], []]
