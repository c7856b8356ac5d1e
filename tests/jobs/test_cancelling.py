"""A command has no time limit. An operator can cancel its job, and then nothing of its result is saved."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from statedeck import InvalidArgumentError
from statedeck.jobs.control import cancel_job, retry_job
from tests.durable.support import queue, state_of
from tests.runtime.support import PATIENCE_SECONDS, accepts, step, steps_of, wait_until, workflow

TRANSACTIONAL = {
    "commands": [{"name": "wait", "transactional": True}, {"name": "log"}],
    "targetState": "done",
}
FIRED = {
    "timer": step("log", "wait", to="done", hours=1),
    "join": step("log", "wait", to="done") | {"join": "all"},
}


def process(runtime, kind):
    return runtime.process_expired_workflows() if kind == "timer" else runtime.process_joins()


def retry_of(runtime, order, kind):
    return (
        order.get_instance().timeout_retry
        if kind == "timer"
        else runtime.store.get_internals(order.uuid).join_retry
    )


def test_cancelling_a_running_queued_event_frees_its_instance_at_once(
    runtime, start, gate, called, run_worker
):
    order = start({"new": accepts(Go=step("wait", "log", to="done"), Leave=step(to="left"))})
    uuid, worker = queue(order).uuid, run_worker(runtime)
    gate.wait_for()

    assert runtime.cancel_execution(uuid).status == "cancelled"
    order.trigger_event("Leave")
    gate.open()
    worker.stop()

    assert steps_of(order) == [("new", "Leave", "left", "success")]
    assert (runtime.get_execution(uuid).status, runtime.get_execution(uuid).journal, called) == (
        "cancelled",
        [],
        [],
    )


def test_one_that_holds_the_lock_is_cancelled_once_it_returns(runtime, start, gate, called, run_worker):
    order = start({"new": accepts(Go=TRANSACTIONAL)})
    uuid = queue(order).uuid
    run_worker(runtime)
    gate.wait_for()

    assert runtime.cancel_execution(uuid).status == "running"
    gate.open()

    wait_until(lambda: runtime.get_execution(uuid).status == "cancelled")
    assert (state_of(order), runtime.get_execution(uuid).journal, called) == ("new", [], [])
    assert runtime.store.get_internals(order.uuid).execution is None


@pytest.mark.parametrize("kind", FIRED)
def test_a_cancelled_timeout_or_join_saves_nothing_and_is_parked(
    runtime, start, gate, background, clock, kind
):
    order = start({"new": accepts(Go=FIRED[kind])})
    clock.advance(hours=1)
    running = background(process, runtime, kind)
    gate.wait_for()
    assert [job.key for job in runtime.store.find_running_jobs(clock.now(), 5)] == [order.uuid]

    cancel_job(runtime, kind, order.uuid, "ada", "It hangs")
    gate.open()

    assert running.result(PATIENCE_SECONDS).processed == process(runtime, kind).processed == 0
    assert (state_of(order), order.get_instance().context, len(gate.entered)) == ("new", {}, 1)
    assert retry_of(runtime, order, kind).parked_at == clock.now()
    assert "cancelled" in runtime.store.get_internals(order.uuid).incident_of(kind).message
    assert [(each.action, each.actor) for each in runtime.store.get_audit(order.uuid, 5)] == [
        ("cancel", "ada")
    ]
    retry_job(runtime, kind, order.uuid)
    assert (process(runtime, kind).processed, runtime.store.get_jobs(order.uuid)) == (1, [])


def test_what_a_cancelled_timeout_wrote_rolls_back(postgres_url, open_runtime, clock):
    runtime, operator = open_runtime(postgres_url), ThreadPoolExecutor()
    with runtime.transaction() as connection:
        connection.execute(text("CREATE TABLE ledger (n int)"))

    @runtime.command("book")
    def book(subject, ctx):
        ctx.connection.execute(text("INSERT INTO ledger VALUES (1)"))
        with operator:
            operator.submit(cancel_job, runtime, "timer", ctx.instance_uuid).result(PATIENCE_SECONDS)

    runtime.register(workflow({"new": accepts(Go=step("book", to="done", hours=1))}))
    runtime.create_instance("order")
    clock.advance(hours=1)

    swept = runtime.process_expired_workflows()

    assert (swept.processed, swept.failed, runtime.store.read("SELECT n FROM ledger")) == (0, [], [])


def test_a_timeout_that_is_not_running_cannot_be_cancelled(runtime, start):
    order = start({"new": accepts(Go=step("log", hours=1))})

    with pytest.raises(InvalidArgumentError, match="timeout cannot be cancelled: it is not running"):
        cancel_job(runtime, "timer", order.uuid)


@pytest.mark.parametrize("kind", FIRED)
def test_a_command_that_holds_the_lock_takes_any_time_and_is_never_retried_meanwhile(
    runtime, start, gate, background, clock, kind
):
    order = start({"new": accepts(Go=FIRED[kind])})
    clock.advance(hours=1)
    running = background(process, runtime, kind)
    gate.wait_for()

    clock.advance(days=30)
    rival = process(runtime, kind)
    gate.open()

    assert (rival.processed, rival.failed, running.result(PATIENCE_SECONDS).processed) == (0, [], 1)
    assert (state_of(order), len(gate.entered)) == ("done", 1)


def test_so_does_a_transactional_one_that_is_queued(runtime, start, gate, background, clock):
    uuid = queue(start({"new": accepts(Go=TRANSACTIONAL)})).uuid
    running = background(runtime.process_pending_executions)
    gate.wait_for()

    clock.advance(days=30)
    rival = runtime.process_pending_executions()
    gate.open()

    assert (rival.processed, running.result(PATIENCE_SECONDS).progressed) == (0, [uuid])
