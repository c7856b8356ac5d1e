"""A worker that has lost its lease saves nothing, and a transactional command commits with its checkpoint."""

import asyncio
import threading
from datetime import timedelta

import pytest
from sqlalchemy import text

from statedeck import CommandResult, ExecutionLeaseLostError
from statedeck.jobs.kinds.queued import QueuedEvent
from statedeck.jobs.queue import work
from tests.durable.support import queue, settle
from tests.runtime.support import PATIENCE_SECONDS, accepts, add_stock_handlers, step, wait_until, workflow

SLOW = {"new": accepts(Go=step("wait", "log", to="done"))}


def test_a_live_lease_keeps_others_out(runtime, start, gate, background, clock):
    uuid = queue(start(SLOW)).uuid
    first = background(runtime.process_pending_executions)
    gate.wait_for()
    clock.advance(seconds=29)

    running = runtime.get_execution(uuid)
    assert (running.status, running.attempts) == ("running", 1)
    assert runtime.process_pending_executions().processed == 0
    gate.open()
    assert first.result(PATIENCE_SECONDS).progressed == [uuid]


def test_a_dead_lease_saves_nothing_even_if_nobody_took_over(runtime, start, clock):
    runtime.command("dawdle")(lambda subject, ctx: clock.advance(seconds=30) and None)
    uuid = queue(start({"new": accepts(Go=step("dawdle", to="done"))})).uuid

    assert runtime.process_pending_executions().skipped == [uuid]
    assert runtime.get_execution(uuid).journal == []


@pytest.mark.parametrize("ending", ["returns", "raises"])
@pytest.mark.parametrize("later_commands", [(), ("log",)])
def test_a_replaced_worker_saves_nothing_though_its_own_clock_is_slow(
    runtime, start, gate, background, database, open_runtime, clock, ending, later_commands
):
    @runtime.command("work")
    def stale_work(subject, ctx):
        gate(subject, ctx)
        ctx.context["by"] = "stale"
        assert ending == "returns"

    order = start({"new": accepts(Go=step("work", *later_commands, to="done"))})
    uuid = queue(order).uuid
    stale = background(runtime.process_pending_executions)
    gate.wait_for()
    successor = open_runtime(database, clock=type(clock)(clock.now() + timedelta(minutes=1)))
    add_stock_handlers(successor)
    successor.command("work")(lambda subject, ctx: ctx.context.update(by="successor"))
    successor.process_pending_executions()
    before = runtime.get_execution(uuid), order.get_instance(), order.get_history()

    gate.open()

    assert stale.result(PATIENCE_SECONDS).skipped == [uuid]
    assert (runtime.get_execution(uuid), order.get_instance(), order.get_history()) == before
    assert (before[0].journal[0].context, runtime.get_failed_attempts(order.uuid)) == (
        {"by": "successor"},
        [],
    )


def test_a_heartbeat_renews_the_lease_and_tells_when_it_is_lost(runtime, start, clock):
    notes = []

    @runtime.command("long")
    def long(subject, ctx):
        for _ in range(3):
            clock.advance(seconds=20)
            ctx.durable.heartbeat()
            notes.append(runtime.get_execution(ctx.durable.execution_uuid).lease_until - clock.now())
        clock.advance(seconds=30)
        with pytest.raises(ExecutionLeaseLostError):
            ctx.durable.heartbeat()
        notes.append("lost")

    queue(start({"new": accepts(Go=step("long"))}))
    runtime.process_pending_executions()

    assert notes == [*[timedelta(seconds=30)] * 3, "lost"]


def test_a_command_that_keeps_killing_its_worker_ends_parked(runtime, start, clock):
    @runtime.command("die")
    def die(subject, ctx):
        raise SystemExit

    uuid = queue(start({"new": accepts(Go=step("die", to="done"))})).uuid
    for _ in range(10):
        with pytest.raises(SystemExit):
            runtime.process_pending_executions()
        clock.advance(seconds=30)

    assert runtime.process_pending_executions().parked == [uuid]
    assert "attempt 10" in runtime.get_execution(uuid).last_error


def test_the_worker_renews_the_lease_of_a_long_command(database, open_runtime, run_worker, clock):
    runtime, finish = open_runtime(database, lease=timedelta(milliseconds=300)), threading.Event()
    runtime.command("long")(lambda subject, ctx: finish.wait(PATIENCE_SECONDS) and None)
    runtime.register(workflow({"new": accepts(Go=step("long", to="done"))}))
    uuid = queue(runtime.get_handle(runtime.create_instance("order").uuid)).uuid
    run_worker(runtime)

    for _ in range(4):
        renewed = clock.now() + timedelta(milliseconds=300)
        wait_until(lambda renewed=renewed: runtime.get_execution(uuid).lease_until == renewed)
        clock.advance(milliseconds=120)
    finish.set()

    wait_until(lambda: runtime.get_execution(uuid).status == "completed")
    assert runtime.get_execution(uuid).journal[0].attempts == 1


def test_a_stopping_worker_finishes_its_command_and_leaves_the_rest(
    runtime, start, gate, run_worker, background
):
    uuid = queue(start(SLOW)).uuid
    worker = run_worker(runtime)
    gate.wait_for()

    stopped = background(worker.stop)
    wait_until(worker._stopping.is_set)
    gate.open()
    stopped.result(PATIENCE_SECONDS)

    execution = runtime.get_execution(uuid)
    assert (execution.status, [each.name for each in execution.journal]) == ("pending", ["wait"])


def test_the_worker_runs_executions_side_by_side(runtime, start, gate, run_worker):
    orders = [start(SLOW), *(runtime.get_handle(runtime.create_instance("order").uuid) for _ in range(5))]
    for order in orders:
        queue(order)
    run_worker(runtime)

    gate.wait_for(6)
    gate.open()

    wait_until(lambda: {order.get_instance().current_state for order in orders} == {"done"})


class TestTransactional:
    @pytest.fixture
    def runtime(self, database_url, open_runtime):
        runtime = open_runtime(database_url)
        with runtime.transaction() as connection:
            connection.execute(text("CREATE TABLE ledger (attempt integer)"))
        return runtime

    @pytest.fixture
    def ledger(self, runtime):
        return lambda: [attempt for (attempt,) in runtime.store.read("SELECT attempt FROM ledger")]

    @pytest.fixture
    def book(self, runtime, start):
        """Queues a transactional command that writes a row and then does `after`."""

        def book(after, *later_commands, **event):
            @runtime.command("book")
            def command(subject, ctx):
                ctx.connection.execute(text("INSERT INTO ledger VALUES (:n)"), {"n": ctx.durable.attempt})
                return after(ctx)

            commands = [{"name": "book", "transactional": True}, *({"name": n} for n in later_commands)]
            go = step(to="done", error="failed") | {"commands": commands, **event}
            return queue(start({"new": accepts(Go=go)})).uuid

        return book

    def test_its_writes_roll_back_until_it_is_checkpointed(self, runtime, book, ledger, clock):
        uuid = book(lambda ctx: 1 / (ctx.durable.attempt - 1) and None, "crash")

        for _ in range(3):
            work(runtime, QueuedEvent, uuid, may_go_on=lambda: True)
            clock.advance(minutes=1)

        execution = runtime.get_execution(uuid)
        assert (ledger(), len(execution.journal), execution.attempts) == ([2], 1, 2)

    def test_a_failed_result_still_commits(self, runtime, book, ledger):
        uuid = book(lambda ctx: CommandResult(ok=False))

        settle(runtime)

        assert (ledger(), runtime.get_execution(uuid).result.to_state) == ([1], "failed")

    def test_it_may_outlast_its_lease_since_it_holds_the_lock(self, runtime, book, ledger, clock):
        uuid = book(lambda ctx: clock.advance(minutes=1) and None)

        assert (runtime.process_pending_executions().completed, ledger()) == ([uuid], [1])

    def test_a_heartbeat_keeps_it_going(self, runtime, book, ledger, clock):
        def dawdle(ctx):
            for _ in range(3):
                clock.advance(seconds=20)
                ctx.durable.heartbeat()

        uuid = book(dawdle)

        assert (runtime.process_pending_executions().completed, ledger()) == ([uuid], [1])

    def test_a_guard_that_raises_after_it_keeps_its_writes_and_checkpoint(self, runtime, book, ledger):
        runtime.guard("broken")(lambda subject, ctx: 1 / 0)
        uuid = book(lambda ctx: None, branches=[{"guard": {"name": "broken"}, "targetState": "done"}])

        assert runtime.process_pending_executions().retrying == [uuid]
        assert (ledger(), len(runtime.get_execution(uuid).journal)) == ([1], 1)

    def test_an_error_of_sql_that_it_swallows_is_a_failed_attempt(self, runtime, book, ledger):
        def swallow(ctx):
            with pytest.raises(Exception, match="nowhere"):
                ctx.connection.execute(text("SELECT * FROM nowhere"))

        uuid = book(swallow)

        assert runtime.process_pending_executions().retrying == [uuid]
        assert (ledger(), runtime.get_execution(uuid).journal) == ([], [])

    def test_any_other_command_is_told_why_it_has_no_connection(self, runtime, start):
        runtime.command("reach")(lambda subject, ctx: ctx.connection)
        uuid = queue(start({"new": accepts(Go=step("reach"))})).uuid

        settle(runtime)

        assert '"transactional": true' in runtime.get_execution(uuid).last_error


def test_a_queued_command_that_is_cancelled_is_logged_under_its_execution(runtime, start, run_worker, caplog):
    @runtime.command("exit")
    def cancelled(subject, ctx):
        raise asyncio.CancelledError

    uuid = queue(start({"new": accepts(Go=step("exit"))})).uuid

    run_worker(runtime)

    (record,) = wait_until(lambda: [each for each in caplog.records if "ended with" in each.getMessage()])
    assert (record.execution_uuid, hasattr(record, "instance_uuid")) == (uuid, False)
