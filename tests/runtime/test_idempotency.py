"""An idempotency key makes an event safe to send again."""

import pytest

from statedeck import (
    CommandResult,
    IdempotencyConflictError,
    IdempotencyInProgressError,
    InvalidArgumentError,
    WorkflowError,
)
from tests.runtime.support import accepts, race, step


@pytest.mark.parametrize(
    ("pay", "outcome"),
    [
        (step("charge", to="new"), "success"),
        (step("decline", error="new"), "failure"),
        (step("charge", guard="never"), "guard-rejected"),
    ],
)
def test_a_repeat_gives_the_first_result_even_after_the_instance_moved(start, called, observed, pay, outcome):
    order = start({"new": accepts(Pay=pay, Close=step(to="closed"))})
    first = order.trigger_event("Pay", idempotency_key="k", expected_version=0)
    order.trigger_event("Close")

    def everything():
        return order.get_instance(), order.get_history(), len(called), len(observed)

    before = everything()

    again = order.trigger_event("Pay", {"other": "subject"}, {"try": 2}, "k", expected_version=0)

    assert (again, again.outcome) == (first, outcome)
    assert everything() == before


def test_a_key_belongs_to_one_instance_and_is_compared_exactly(runtime, start, called):
    order = start({"new": accepts(Pay=step("charge"))})
    keys = ["é", "É", "e\u0301", " é", "é\n", "é" * 128]

    for key in keys * 2:
        order.trigger_event("Pay", idempotency_key=key)
    runtime.trigger_event(runtime.create_instance("order").uuid, "Pay", idempotency_key="é")

    assert len(called) == len(keys) + 1


def test_a_key_cannot_be_reused_for_another_event_or_fingerprint(start, called):
    order = start({"new": accepts(Pay=step("charge"), Note=step("log"))})
    order.trigger_event("Pay", idempotency_key="with", idempotency_fingerprint="a")
    order.trigger_event("Pay", idempotency_key="without")

    for event, key, fingerprint in [
        ("Note", "with", "a"),
        ("Pay", "with", "b"),
        ("Pay", "with", None),
        ("Pay", "without", "a"),
    ]:
        with pytest.raises(IdempotencyConflictError, match="already used"):
            order.trigger_event(event, idempotency_key=key, idempotency_fingerprint=fingerprint)

    assert called == ["charge", "charge"]


def test_a_key_cannot_be_reused_inside_its_own_event(runtime, start):
    runtime.command("again")(lambda subject, ctx: order.trigger_event("Pay", idempotency_key="k"))
    order = start({"new": accepts(Pay=step("again"))})

    with pytest.raises(IdempotencyInProgressError):
        order.trigger_event("Pay", idempotency_key="k")


def test_an_exception_or_a_rollback_frees_the_key(runtime, start, called):
    order = start({"new": accepts(Crash=step("crash"), Note=step("log"), Pay=step("charge"))})
    with pytest.raises(ConnectionError):
        order.trigger_event("Crash", idempotency_key="k")
    with pytest.raises(ZeroDivisionError), runtime.transaction():
        order.trigger_event("Note", idempotency_key="k")
        order.trigger_event("Note", idempotency_key="k")
        raise ZeroDivisionError

    order.trigger_event("Pay", idempotency_key="k")

    assert called == ["crash", "log", "charge"]


def test_concurrent_duplicates_run_once_and_all_get_the_result(start, called):
    order = start({"new": accepts(Pay=step("charge", to="paid"))})

    results = race(*[lambda: order.trigger_event("Pay", idempotency_key="k")] * 4)

    assert results == [results[0]] * 4
    assert (results[0].to_state, called, len(order.get_history())) == ("paid", ["charge"], 1)


def test_each_caller_gets_its_own_copy_of_the_result(runtime, start):
    receipt = {"lines": [1]}
    runtime.command("bill")(lambda subject, ctx: CommandResult(ok=True, metadata=receipt))
    order = start({"new": accepts(Pay=step("bill"))})

    for _ in range(3):
        [result] = order.trigger_event("Pay", idempotency_key="k").command_results
        assert result.metadata == receipt == {"lines": [1]}
        result.metadata["lines"].append(2)


def test_a_result_that_cannot_be_stored_rolls_back(runtime, start):
    runtime.command("bill")(lambda subject, ctx: CommandResult(ok=True, metadata={"file": object()}))
    order = start({"new": accepts(Pay=step("bill"))})

    with pytest.raises(WorkflowError, match=r"result\.metadata\.file"):
        order.trigger_event("Pay", idempotency_key="k")

    assert order.get_instance().version == 0


@pytest.mark.parametrize("database", ["memory"], indirect=True)
@pytest.mark.parametrize("bad", ["", " \t", "a\x00", "\ud800", "é" * 128 + "a", 7])
def test_a_malformed_key_or_fingerprint_is_refused(start, called, bad):
    order = start({"new": accepts(Pay=step("charge"))})

    for key, fingerprint in [(bad, None), ("k", bad), (None, "a")]:
        with pytest.raises(InvalidArgumentError, match="idempotency"):
            order.trigger_event("Pay", idempotency_key=key, idempotency_fingerprint=fingerprint)

    assert called == []
