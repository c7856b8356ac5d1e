"""A failure is recorded after its transaction, so it marks the instance as stuck only if it still stands."""

from contextlib import suppress
from datetime import timedelta

import pytest

from statedeck import DatabaseUnavailableError
from statedeck.operations.monitor.attention import cause_of, count_stuck
from tests.runtime.support import accepts, step
from tests.support.sqlite import prepared_sqlite

STATES = {
    "new": accepts(
        Pay=step("flaky", guard="asked"), Note=step("log"), Leave=step(to="away"), Again=step(to="new")
    ),
    "away": accepts(Back=step(to="new")),
}


@pytest.fixture
def sqlite_url(tmp_path):
    return prepared_sqlite(tmp_path)


@pytest.fixture
def database(database_url):
    return database_url


@pytest.fixture(autouse=True)
def handlers(runtime):
    runtime.command("flaky")(lambda subject, ctx: 1 / (subject != "crash") and None)
    runtime.guard("asked")(lambda subject, ctx: subject != "refuse")


def fail(order):
    with pytest.raises(ZeroDivisionError):
        order.trigger_event("Pay", "crash")


@pytest.mark.parametrize(
    ("before", "after", "is_stuck"),
    [
        ([], [], True),
        ([], ["Note"], True),
        (["Pay"], ["Note"], True),
        (["Leave", "Back"], ["Note"], True),
        ([], ["Note", "refused"], True),
        ([], ["Pay"], False),
        (["Note"], ["Pay", "refused", "refused", "Note"], False),
        ([], ["Leave"], False),
        ([], ["Leave", "Back"], False),
        ([], ["later", "Again"], False),
    ],
    ids=str,
)
def test_a_failure_stands_until_its_event_succeeds_or_a_state_is_entered(
    runtime, start, clock, before, after, is_stuck
):
    def send(events):
        for event in events:
            if event == "later":
                clock.advance(seconds=1)
            else:
                order.trigger_event(*(("Pay", "refuse") if event == "refused" else (event,)))

    order = start(STATES)
    send(before)

    with runtime.transaction():
        fail(order)
        send(after)

    assert (count_stuck(runtime), len(runtime.get_failed_attempts(order.uuid))) == (is_stuck, 1)


def test_a_rejection_leaves_the_mark_of_an_earlier_failure(runtime, start):
    order = start(STATES)
    fail(order)
    cause = cause_of(runtime, order.get_instance())

    order.trigger_event("Pay", "refuse")

    assert cause_of(runtime, order.get_instance()) == cause is not None


def test_the_mark_lasts_until_the_event_succeeds_whatever_else_that_locks(runtime, start):
    runtime.command("nudge")(lambda subject, ctx: runtime.trigger_event(other, "Note") and None)
    order = start({"new": accepts(Pay=step("flaky", "nudge"), Nudge=step("nudge"), Note=step("log"))})
    other = runtime.create_instance("order").uuid
    fail(order)

    order.trigger_event("Nudge")
    assert count_stuck(runtime) == 1
    order.trigger_event("Pay")
    assert count_stuck(runtime) == 0


def test_a_failure_is_recorded_without_the_mark_if_the_instance_stays_locked(
    runtime, start, open_runtime, database
):
    order, impatient = start(STATES), open_runtime(database, lock_timeout=timedelta(milliseconds=10))
    impatient.guard("asked")(lambda subject, ctx: 1 / 0)
    holder = runtime.store.begin(1)

    with suppress(ZeroDivisionError), impatient.transaction():
        impatient.store.current_transaction().after_end(lambda: holder.lock_instance(order.uuid))
        impatient.trigger_event(order.uuid, "Pay")
    holder.end()

    assert (count_stuck(runtime), len(runtime.get_failed_attempts(order.uuid))) == (0, 1)


def test_a_failure_that_cannot_be_recorded_is_logged_and_the_caller_still_gets_it(
    runtime, start, monkeypatch, caplog
):
    def down(lock_seconds):
        raise DatabaseUnavailableError("It is down.")

    order = start(STATES)

    with runtime.transaction():
        fail(order)
        monkeypatch.setattr(runtime.store, "begin", down)

    (line,) = caplog.records
    assert (line.message, line.instance_uuid) == (
        "A failed attempt was not recorded: It is down.",
        order.uuid,
    )
