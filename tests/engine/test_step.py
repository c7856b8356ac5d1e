"""The engine by itself: given the same answers from outside, it gives the same run and changes nothing.

The transition rules are tested through the runtime, on every store.
"""

import copy
from datetime import timedelta

import pytest
from msgspec.structs import replace

from statedeck import (
    CommandFailureError,
    CommandResult,
    InvalidArgumentError,
    InvalidEventError,
    OnEnterDepthExceededError,
    RetryPolicy,
    engine,
    limits,
    load_definition,
)
from statedeck.data import encode
from statedeck.engine import migration
from statedeck.records import MIGRATED, TimeoutRetry
from tests.engine.support import HOUR, NOBODY, NOW, Script, go, new, send
from tests.runtime.support import accepts, on_enter, step, workflow

ORDER = load_definition(
    workflow({"new": accepts(Pay=step("charge", to="paid", hours=1)), "paid": on_enter("ship", to="sent")})
)
PAY = ORDER.states["new"].events["Pay"]


@pytest.fixture
def order():
    return new(ORDER, done=[])


def test_the_same_answers_give_the_same_run(order):
    first, second = (engine.trigger(ORDER, order, PAY, NOBODY, Script()) for _ in range(2))

    assert first == second
    assert (first.instance.current_state, first.instance.context) == ("sent", {"done": ["charge", "ship"]})


def test_the_instance_given_is_never_changed(order):
    before = copy.deepcopy(order)

    engine.expire(ORDER, order, Script())
    with pytest.raises(CommandFailureError):
        engine.expire(ORDER, order, Script(ship=lambda ctx: CommandResult(ok=False)))

    assert order == before


def test_a_repeating_timeout_that_would_be_due_at_once_is_disarmed(order):
    instant = load_definition(workflow({"new": accepts(Remind=step("mail", hours=1e-15))}))

    assert engine.expire(instant, order, Script()).instance.expires_at is None


def test_the_retry_delay_stays_at_its_most_however_many_failures_there_were():
    policy = RetryPolicy(timedelta(microseconds=1), timedelta(days=36_500), max_attempts=10**9)

    assert policy.delay_after(11) == timedelta(microseconds=1_024)
    assert policy.delay_after(10**9) == policy.max_delay


def test_a_repeating_timeout_that_succeeds_forgets_its_failures():
    rules = load_definition(workflow({"new": accepts(Remind=step("mail", hours=1))}))
    failing = replace(new(rules), timeout_retry=TimeoutRetry(2, "down", NOW, None))

    after = engine.expire(rules, failing, Script()).instance

    assert (after.expires_at, after.timeout_retry) == (NOW + HOUR, None)


def test_a_rejected_event_leaves_a_postponed_deadline_alone():
    fixed = {"timeout": {"at": "now"}, "targetState": "late"}
    rules = load_definition(workflow({"new": accepts(Go=step(guard="never", to="done"), Late=fixed)}))
    postponed = engine.postpone(
        rules, new(rules), engine.find_timer(rules, new(rules)), NOW + HOUR, NOW
    ).instance

    assert send(rules, postponed).instance == postponed


def test_screening_asks_the_guard_and_runs_nothing():
    def screen(guard):
        rules = load_definition(workflow({"new": accepts(Go=step("charge", guard=guard, to="done"))}))
        event, cause = rules.states["new"].events["Go"], engine.Trigger({"via": "mail"})
        return engine.screen(rules, new(rules), event, cause, Script(charge=pytest.fail)).rejection

    (rejection,) = screen("never").history

    assert (screen(None), screen("always")) == (None, None)
    assert (rejection.rejected_by, rejection.trigger_metadata) == ("never", {"via": "mail"})
    assert (rejection.created_at, rejection.to_state) == (NOW, "new")


class Journal:
    """Has run every command an hour ago."""

    started_at = NOW - HOUR

    def perform(self, ref, ctx):
        context = ctx.context | {ref.name: ctx.now.isoformat()}
        return engine.Performed(CommandResult(ok=True), encode(context), context, 0, False)


def test_a_queued_run_takes_its_commands_and_its_time_from_the_journal(order):
    eager = load_definition(workflow({"new": on_enter("ship", to="sent")}))
    script, then = Script(charge=pytest.fail, ship=pytest.fail), Journal.started_at.isoformat()

    paid = engine.trigger(ORDER, order, PAY, NOBODY, script, Journal())
    created = engine.create(eager, new(eager), NOBODY, script, Journal())

    assert paid.instance.context == {"done": [], "charge": then, "ship": then}
    assert created.instance.context == {"ship": NOW.isoformat()}


def test_a_refusal_names_its_instance(order):
    shallow = Script()
    shallow.max_on_enter_depth = 0

    with pytest.raises(InvalidEventError) as unknown:
        engine.find_event(ORDER, order, "Refund")
    with pytest.raises(OnEnterDepthExceededError) as too_deep:
        engine.trigger(ORDER, order, PAY, NOBODY, shallow)

    assert unknown.value.workflow_instance_uuid == too_deep.value.workflow_instance_uuid == order.uuid


@pytest.mark.parametrize("culprit", ["The starting data", 'Command "fill"', 'State "done"'])
def test_a_context_may_fill_its_limit_and_whoever_overfills_it_is_named(monkeypatch, culprit):
    def run(text):
        if culprit == 'Command "fill"':
            return go(step("fill"), Script(fill=lambda ctx: ctx.context.update(s=text)))
        if culprit == 'State "done"':
            rules = load_definition(
                workflow({"new": accepts(Go=step(to="done")), "done": {"context": {"s": text}}})
            )
            return send(rules, new(rules))
        return engine.create(ORDER, new(ORDER, s=text), NOBODY, Script())

    monkeypatch.setattr(limits, "CONTEXT_BYTES", len('{"s":"123"}'))

    assert run("123").instance.context == {"s": "123"}
    with pytest.raises(InvalidArgumentError, match=f"^{culprit} takes the context over the limit"):
        run("1234")


def test_observers_are_told_of_each_step_and_of_a_migration(order):
    paid = engine.trigger(ORDER, order, PAY, engine.Trigger({"via": "mail"}), Script())
    moved = migration.migrate(ORDER, ORDER, order, {"new": "sent"}, {"n": 1}, NOBODY, Script())

    def told(entry):
        return entry.from_state, entry.event_name, entry.to_state, entry.trigger_metadata, entry.occurred_at

    assert list(map(told, paid.entries + moved.entries)) == [
        ("new", "Pay", "paid", {"via": "mail"}, NOW),
        ("paid", "onEnter", "sent", {"source": "onEnter"}, NOW),
        ("new", MIGRATED, "sent", {"source": "migration", "fromVersion": 1, "toVersion": 1}, NOW),
    ]
