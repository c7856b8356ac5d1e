"""The engine by itself: given the same answers from outside, it gives the same run and changes nothing.

The transition rules are tested through the runtime, on every store.
"""

import copy
import itertools
from datetime import UTC, datetime, timedelta

import pytest

from statedeck import CommandFailureError, CommandResult, Instance, RetryPolicy, engine, load_definition
from tests.runtime.support import accepts, on_enter, step, workflow

NOW = datetime(2030, 1, 1, tzinfo=UTC)
ORDER = load_definition(
    workflow({"new": accepts(Pay=step("charge", to="paid", hours=1)), "paid": on_enter("ship", to="sent")})
)
PAY = ORDER.states["new"].events["Pay"]


class Script:
    """Answers the engine with no clock, store or application."""

    max_on_enter_depth = 10

    def __init__(self, failing=None):
        self._failing = failing
        self._numbers = itertools.count()

    def now(self):
        return NOW

    def stopwatch(self):
        return next(self._numbers)

    def new_uuid(self):
        return f"uuid-{next(self._numbers)}"

    def find_command(self, command):
        def call(ctx):
            ctx.context["done"].append(command.name)
            return CommandResult(ok=command.name != self._failing)

        return engine.Command(call, best_effort=False)


@pytest.fixture
def order():
    seed = Instance("uuid", None, "order", "new", 0, 1, None, None, NOW, {"done": []}, {}, NOW, NOW)
    return engine.begin(ORDER, seed)


def test_the_same_answers_give_the_same_run(order):
    first, second = (engine.trigger(ORDER, order, PAY, engine.Trigger({}), Script()) for _ in range(2))

    assert first == second
    assert (first.instance.current_state, first.instance.context) == ("sent", {"done": ["charge", "ship"]})


def test_the_instance_given_is_never_changed(order):
    before = copy.deepcopy(order)

    engine.expire(ORDER, order, Script())
    with pytest.raises(CommandFailureError):
        engine.expire(ORDER, order, Script(failing="ship"))

    assert order == before


def test_a_repeating_timeout_that_would_be_due_at_once_is_disarmed(order):
    instant = load_definition(workflow({"new": accepts(Remind=step("mail", hours=1e-15))}))

    assert engine.expire(instant, order, Script()).instance.expires_at is None


def test_the_retry_delay_stays_at_its_most_however_many_failures_there_were():
    policy = RetryPolicy(timedelta(microseconds=1), timedelta(days=36_500), max_attempts=10**9)

    assert policy.delay_after(11) == timedelta(microseconds=1_024)
    assert policy.delay_after(10**9) == policy.max_delay
