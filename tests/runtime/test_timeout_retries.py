"""Timeouts that raise: backing off, parking and getting going again."""

from datetime import timedelta

import pytest

from statedeck import SweepResult, TimeoutRetry
from statedeck.records import TimeoutFailure
from tests.runtime.support import accepts, add_stock_handlers, step, workflow

FAILING = {
    "new": accepts(Expire=step("crash", to="gone", hours=1), Note=step("log"), Reopen=step(to="new")),
}


def test_a_failure_is_noted_without_touching_the_rest_of_the_instance(runtime, start, clock):
    order = start(FAILING)
    before = order.get_instance()
    retry_at = clock.advance(hours=1) + timedelta(minutes=1)

    result = runtime.process_expired_workflows()

    after = order.get_instance()
    assert result == SweepResult(0, 0, [], [TimeoutFailure(order.uuid, "gateway down", 1, retry_at)], [])
    assert after.timeout_retry == TimeoutRetry(1, "gateway down", retry_at, None)
    assert (after.version, after.expires_at, after.context) == (0, before.expires_at, {})
    assert order.get_history() == []
    assert [(a.event_name, a.handler) for a in runtime.get_failed_attempts(order.uuid)] == [
        ("Expire", "crash")
    ]


def test_the_wait_doubles_up_to_an_hour_and_the_tenth_failure_parks(runtime, start, called, clock):
    order = start(FAILING)
    clock.advance(hours=1)

    for minutes in (1, 2, 4, 8, 16, 32, 60, 60, 60):
        assert len(runtime.process_expired_workflows().failed) == 1
        clock.advance(minutes=minutes, seconds=-1)
        assert runtime.process_expired_workflows().failed == []
        clock.advance(seconds=1)
    last = runtime.process_expired_workflows()

    assert last.failed == [TimeoutFailure(order.uuid, "gateway down", attempts=10)]
    assert last.parked == [TimeoutFailure(order.uuid, "gateway down")]
    assert order.get_instance().timeout_retry == TimeoutRetry(10, "gateway down", None, clock.now())
    clock.advance(days=365)
    runtime.process_expired_workflows()
    assert len(called) == 10


def test_a_hundred_failing_timeouts_do_not_starve_a_healthy_one(runtime, called, clock):
    runtime.register(workflow(FAILING, "failing"))
    runtime.register(workflow({"new": accepts(Expire=step(to="gone", hours=2))}, "healthy"))
    with runtime.transaction():
        for _ in range(100):
            runtime.create_instance("failing")
    healthy = runtime.create_instance("healthy")
    clock.advance(hours=2)

    assert len(runtime.process_expired_workflows(limit=100).failed) == 100
    clock.advance(minutes=1)  # The failing ones are due again, but now behind it.
    assert runtime.process_expired_workflows(limit=1).processed == 1

    assert runtime.get_instance(healthy.uuid).current_state == "gone"


def test_one_failure_does_not_stop_the_sweep(runtime, start, clock):
    runtime.command("divide")(lambda subject, ctx: ctx.context.update(share=6 / ctx.context["people"]))
    broken = start({"new": accepts(Split=step("divide", to="done", hours=1))}, context={"people": 0})
    clock.advance(seconds=1)
    sound = runtime.create_instance("order", {"people": 3})
    clock.advance(hours=1)

    result = runtime.process_expired_workflows()

    assert (result.processed, [each.uuid for each in result.failed]) == (1, [broken.uuid])
    assert runtime.get_instance(sound.uuid).context["share"] == 2


def test_stored_error_text_is_made_safe_and_cut(runtime, start, clock):
    @runtime.command("garble")
    def garble(subject, ctx):
        raise ValueError("a\x00b\ud800" + "x" * 3_000)

    order = start({"new": accepts(Expire=step("garble", hours=1))})
    clock.advance(hours=1)

    runtime.process_expired_workflows()

    assert order.get_instance().timeout_retry.last_error == "a\ufffdb\ufffd" + "x" * 1_996


def test_an_error_that_cannot_describe_itself_still_backs_off(runtime, start, clock):
    class Mute(Exception):
        def __str__(self):
            return self.never_set

    def fail(subject, ctx):
        raise Mute

    runtime.command("must")(fail)
    runtime.command("may", best_effort=True)(fail)
    order = start({"new": accepts(Expire=step("must", hours=1), Try=step("may"))})
    clock.advance(hours=1)

    assert runtime.process_expired_workflows().failed[0].attempts == 1
    assert order.trigger_event("Try").command_results[0].error["name"] == "Mute"
    with pytest.raises(Mute):
        order.trigger_event("Expire")


def test_a_process_without_the_handlers_spends_no_attempts(runtime, start, database, open_runtime, clock):
    order = start({"new": accepts(Expire=step("log", to="gone", hours=1))})
    clock.advance(hours=1)

    assert open_runtime(database).process_expired_workflows() == SweepResult(0, 0, [], [], [])

    assert order.get_instance().timeout_retry is None
    assert runtime.process_expired_workflows().processed == 1


class TestParked:
    @pytest.fixture
    def runtime(self, database, open_runtime):
        return open_runtime(database, timeout_retry={"max_attempts": 1})

    @pytest.fixture
    def order(self, runtime, start, clock):
        order = start(FAILING)
        clock.advance(hours=1)
        runtime.process_expired_workflows()
        clock.advance(hours=1)
        return order

    def test_they_are_listed_by_when_they_were_parked(self, runtime, order, clock):
        runtime.register(workflow(FAILING, "refund"))
        refunds = sorted(runtime.create_instance("refund").uuid for _ in range(3))
        clock.advance(hours=1)
        runtime.process_expired_workflows()

        def parked(**filters):
            return [each.uuid for each in runtime.find_parked_timeouts(**filters)]

        assert parked() == [order.uuid, *refunds]
        assert parked(limit=2, workflow_name="refund") == refunds[:2]

    def test_rearming_keeps_the_deadline_and_lets_the_sweep_try_again(self, runtime, order):
        before = order.get_instance()

        rearmed = runtime.rearm_timeout(order.uuid)

        assert (rearmed.timeout_retry, rearmed.version, rearmed.expires_at) == (None, 1, before.expires_at)
        assert (order.get_instance(), order.get_history()) == (rearmed, [])
        assert runtime.process_expired_workflows().failed[0].attempts == 1

    def test_postponing_unparks(self, runtime, order, clock):
        assert runtime.postpone_timeout(order.uuid, clock.now()).timeout_retry is None

    def test_entering_a_state_unparks_but_an_internal_event_does_not(self, runtime, order):
        order.trigger_event("Note")
        assert runtime.find_parked_timeouts() == [order.get_instance()]

        order.trigger_event("Reopen")
        assert (runtime.find_parked_timeouts(), order.get_instance().timeout_retry) == ([], None)

    def test_another_process_leaves_them_parked(self, order, database, open_runtime):
        other = open_runtime(database)
        called = add_stock_handlers(other)

        other.process_expired_workflows()

        assert called == []
