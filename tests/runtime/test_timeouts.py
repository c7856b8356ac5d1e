"""Deadlines, and the sweep that fires them."""

from datetime import datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from statedeck import InvalidArgumentError, SweepResult
from statedeck.records import BusinessFailure
from tests.runtime.support import accepts, on_enter, step, steps_of, workflow

NOTHING = SweepResult(0, 0, [], [], [])


def test_a_timeout_is_due_at_the_exact_sum_of_its_fields(runtime, start, clock, observed):
    timeout = {"afterDays": 1, "afterHours": 1.5, "afterMinutes": 0.5}
    order = start({"new": accepts(Expire={"targetState": "gone", "timeout": timeout})})

    clock.advance(hours=25, minutes=30, seconds=30, microseconds=-1)
    assert runtime.process_expired_workflows() == NOTHING
    clock.advance(microseconds=1)
    assert runtime.process_expired_workflows() == SweepResult(1, 0, [], [], [])

    assert steps_of(order) == [("new", "Expire", "gone", "success")]
    assert order.get_history()[0].trigger_metadata == observed[-1].trigger_metadata == {"source": "timeout"}
    assert order.get_instance().expires_at is None
    assert runtime.process_expired_workflows() == NOTHING


def test_a_day_is_24_hours_even_when_the_clocks_change(database, open_runtime):
    eve = datetime(2030, 3, 30, 12, tzinfo=ZoneInfo("Europe/Berlin"))
    runtime = open_runtime(database, clock=SimpleNamespace(now=lambda: eve))
    runtime.register(workflow({"new": accepts(Expire={"targetState": "gone", "timeout": {"afterDays": 1}})}))

    assert runtime.create_instance("order").expires_at.timestamp() - eve.timestamp() == 86_400


def test_a_sweep_takes_the_earliest_up_to_its_limit(runtime, called, clock, observed):
    runtime.register(workflow({"new": accepts(Expire=step(to="gone", hours=1))}, "plain"))
    runtime.register(workflow({"new": accepts(Expire=step("log", to="gone", hours=1))}, "busy"))
    uuids = []
    for name in ("plain", "plain", "busy", "plain", "plain", "plain", "busy"):
        uuids.append(runtime.create_instance(name).uuid)
        clock.advance(seconds=1)
    clock.advance(hours=1)
    observed.clear()

    counts = [runtime.process_expired_workflows(limit).processed for limit in (5, 1, 100)]

    assert counts == [5, 1, 1]
    assert [event.instance_uuid for event in observed] == uuids


def test_a_sweep_fires_one_timeout_of_an_instance_however_late_it_is(runtime, start, clock):
    @runtime.command("dawdle")
    def dawdle(subject, ctx):
        clock.advance(days=1)

    order = start(
        {"a": accepts(Next=step("dawdle", to="b", hours=1)), "b": accepts(Next=step(to="c", hours=1))}
    )
    clock.advance(days=30)

    assert runtime.process_expired_workflows().processed == 1
    assert order.get_instance().expires_at == clock.now() + timedelta(hours=1)


def test_a_timeout_that_stays_put_repeats_whether_swept_or_sent_by_hand(runtime, start, clock):
    order = start({"new": on_enter("charge") | accepts(Remind=step("log", hours=2))})
    entered = clock.now()

    clock.advance(hours=1)
    order.trigger_event("Remind")
    assert order.get_instance().expires_at == clock.now() + timedelta(hours=2)
    clock.advance(hours=2)
    runtime.process_expired_workflows()

    after = order.get_instance()
    assert (after.context, after.last_transition_at) == ({"charge": 1, "log": 2}, entered)
    assert after.expires_at == clock.now() + timedelta(hours=2)


def test_a_timeout_that_takes_an_error_state_is_processed_and_listed(runtime, start, clock, seen):
    order = start(
        {
            "new": accepts(Expire=step(to="closing", hours=1)),
            "closing": on_enter("look", "decline", error="stuck"),
        }
    )
    clock.advance(hours=1)

    result = runtime.process_expired_workflows()

    assert result == SweepResult(1, 0, [BusinessFailure(order.uuid, "stuck")], [], [])
    assert seen[0].trigger_metadata == {"source": "timeout"}


def test_an_instance_that_moves_after_the_scan_is_skipped(runtime, start, clock, background):
    @runtime.command("meddle")
    def meddle(subject, ctx):
        background(runtime.trigger_event, second.uuid, "Pay").result()

    start(
        {
            "new": accepts(Expire=step("meddle", to="gone", hours=1), Pay=step(to="paid")),
            "paid": accepts(Archive=step(to="archived", hours=1)),
        }
    )
    clock.advance(seconds=1)
    second = runtime.get_handle(runtime.create_instance("order").uuid)
    clock.advance(hours=1)

    assert runtime.process_expired_workflows() == SweepResult(1, 0, [], [], [])
    assert steps_of(second) == [("new", "Pay", "paid", "success")]


def test_observers_hear_of_each_timeout_before_the_next_one_runs(runtime, start, called, clock):
    start({"new": accepts(Expire=step("log", to="gone", hours=1))})
    runtime.create_instance("order")
    runtime.observer("order of events")(lambda event: called.append("told"))
    clock.advance(hours=1)

    runtime.process_expired_workflows()

    assert called == ["log", "told", "log", "told"]


def test_a_rejected_timeout_is_disarmed_until_it_is_rearmed(runtime, start, clock, observed):
    order = start({"new": accepts(Expire=step(to="gone", guard="never", hours=1))})
    now = clock.advance(hours=1)

    assert runtime.process_expired_workflows() == SweepResult(0, 1, [], [], [])

    after = order.get_instance()
    assert (after.expires_at, after.version, after.last_transition_at, after.updated_at) == (
        None,
        1,
        now,
        now,
    )
    assert (steps_of(order), len(observed)) == ([("new", "Expire", "new", "guard-rejected")], 1)
    clock.advance(days=9)
    assert runtime.process_expired_workflows() == NOTHING
    assert runtime.rearm_timeout(order.uuid).expires_at == clock.now()
    assert runtime.process_expired_workflows().rejected == 1


def test_a_deadline_whose_timeout_was_removed_is_quietly_cleared(runtime, start, clock, observed):
    order = start({"new": accepts(Expire=step(to="gone", hours=1))})
    runtime.publish(workflow({"new": accepts(Expire=step(to="gone"))}, versionPolicy="latest"))
    clock.advance(hours=1)

    assert runtime.process_expired_workflows() == NOTHING

    after = order.get_instance()
    assert (after.current_state, after.expires_at, after.version) == ("new", None, 1)
    assert (order.get_history(), len(observed)) == ([], 1)


def test_rearming_changes_nothing_when_no_timeout_is_stuck(runtime, start):
    order = start({"new": accepts(Expire=step(to="gone", hours=1))})
    waiting = order.get_instance()
    assert runtime.rearm_timeout(order.uuid) == order.get_instance() == waiting

    order.trigger_event("Expire")
    finished = order.get_instance()
    assert runtime.rearm_timeout(order.uuid) == order.get_instance() == finished


def test_postponing_moves_the_deadline_and_is_audited_apart_from_history(runtime, start, clock):
    order = start({"new": accepts(Expire=step(to="gone", hours=1))})
    until = clock.now() + timedelta(hours=5)

    postponed = runtime.postpone_timeout(order.uuid, until, actor="ana", reason="Customer called")

    [audit] = runtime.store.get_audit(order.uuid, 10)
    assert (audit.action, audit.actor, audit.reason) == ("postpone", "ana", "Customer called")
    assert (postponed, postponed.expires_at, order.get_history()) == (order.get_instance(), until, [])
    clock.advance(hours=4)
    assert runtime.process_expired_workflows() == NOTHING
    clock.advance(hours=1)
    assert runtime.process_expired_workflows().processed == 1


def test_postponing_needs_a_timeout_and_a_real_time_with_a_zone(runtime, start, clock):
    order = start({"new": accepts(Pay=step(to="paid"))})
    past_the_calendar = datetime.fromisoformat("9999-12-31T23:00-05:00")

    for until, words in [
        (clock.now(), "no timeout to postpone"),
        (clock.now().replace(tzinfo=None), "time zone"),
        (past_the_calendar, "out of range"),
    ]:
        with pytest.raises(InvalidArgumentError, match=words):
            runtime.postpone_timeout(order.uuid, until)
