"""A long transactional command costs no other command its lease, though on SQLite it holds up every write."""

import threading
import time
from datetime import timedelta

import pytest
from msgspec.structs import replace

from statedeck import ExecutionLeaseLostError
from statedeck.jobs.kinds.queued import QueuedEvent
from statedeck.jobs.queue import claim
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
        return stored.lease_until == clock.now() + LEASE or runtime.store.is_being_renewed(stored.lease_token)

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
        if runtime.store.has_one_writer:  # Where the stored leases have run out.
            assert set(others) <= set(polled.skipped)
        if ends_meanwhile:
            gate.open()
            time.sleep(0.1)  # For their checkpoints to wait longer than the lock's timeout.
    except BaseException:
        gate.open()  # Or stopping the worker would wait for it.
        raise
    finally:
        may_commit.set()
    wait_until(lambda: runtime.get_execution(booking).status == "completed")
    gate.open()

    wait_until(lambda: {runtime.get_execution(uuid).status for uuid in others} == {"completed"})
    assert (len(gate.entered), called) == (2, ["log", "log"])
    assert [runtime.get_failed_attempts(order.uuid) for order in orders] == [[], [], []]


@pytest.fixture
def lease(rival, start):
    order = start({"new": accepts(Go=step("log"))})
    return claim(QueuedEvent(rival, queue(order).uuid))


def test_a_renewal_that_is_over_keeps_no_lease(rival, lease, clock):
    lease.renew()
    clock.advance(seconds=30)

    assert not rival.store.is_being_renewed(lease.job.lease_token)
    with pytest.raises(ExecutionLeaseLostError):
        lease.check()


def test_a_renewal_that_a_checkpoint_overtakes_undoes_none_of_it(rival, lease, clock, monkeypatch):
    def read_and_be_overtaken(kind, key):
        monkeypatch.undo()
        stored = rival.store.get_job(kind, key)
        with lease.transaction() as transaction:
            lease.write(transaction, has_progressed=True)
        return stored

    clock.advance(seconds=20)
    lease.job = replace(lease.job, attempts=3)
    monkeypatch.setattr(rival.store, "get_job", read_and_be_overtaken)

    lease.renew()

    stored = rival.store.get_job("queued", lease.job.key)
    assert (stored.attempts, stored.due_at) == (1, clock.now() + timedelta(seconds=30))


def test_only_behind_one_writer_does_a_run_wait_longer_than_the_lock_timeout(rival, lease):
    with lease.transaction() as transaction:
        assert transaction.lock_seconds == (3600 if rival.store.engine.name == "sqlite" else 30)
