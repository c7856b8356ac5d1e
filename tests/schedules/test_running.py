from datetime import timedelta

import pytest

from statedeck import MemoryStore, Worker
from statedeck.operations import audit
from statedeck.operations.batches.deleting import delete_instance
from statedeck.operations.schedules import NoScheduleError, pause, resume, retry, start_due, status_of
from tests.runtime.support import add_stock_handlers
from tests.schedules.support import report, runs, unstartable, utc
from tests.support.principals import VIEWER
from tests.support.server import eventually


def after(runtime, clock, **duration):
    """The times of day of the occurrences that a worker starts once that much time has passed."""
    clock.advance(**duration)
    return [instance.metadata["scheduledFor"][11:16] for instance in start_due(runtime)]


def test_each_occurrence_starts_one_instance_that_knows_its_time(runtime, clock):
    runtime.register(report())
    assert start_due(runtime) == []
    assert after(runtime, clock, minutes=59, seconds=59) == []

    clock.advance(seconds=1)
    (instance,) = start_due(runtime)

    assert instance.key == "scheduled-2030-01-01T01:00Z"
    assert instance.metadata == {"scheduledFor": "2030-01-01T01:00:00+00:00", "missedSince": None}
    runtime.process_pending_executions()
    assert [(step.to_state, step.actor) for step in runtime.get_history(instance.uuid)] == [
        ("ready", "schedule")
    ]
    assert start_due(runtime) == []
    assert after(runtime, clock, hours=1) == ["02:00"]


def test_years_of_downtime_end_in_one_catch_up(runtime, clock):
    runtime.publish(report("* * * * *"))
    clock.set(utc("2035-06-01T12:00:30"))
    assert status_of(runtime, "report").status == "late"

    (instance,) = start_due(runtime)

    assert instance.metadata == {
        "scheduledFor": "2035-06-01T12:00:00+00:00",
        "missedSince": "2030-01-01T00:01:00+00:00",
    }
    assert start_due(runtime) == []
    assert status_of(runtime, "report").status == "active"


def test_a_clock_that_is_set_back_repeats_nothing(runtime, clock):
    runtime.publish(report())
    assert after(runtime, clock, hours=3) == ["03:00"]
    assert after(runtime, clock, hours=-1) == []
    assert after(runtime, clock, hours=1) == []


def test_deleting_an_instance_does_not_start_it_again(runtime, clock):
    runtime.publish(report())
    clock.advance(hours=1)
    (instance,) = start_due(runtime)
    runtime.process_pending_executions()
    with runtime.transaction():
        delete_instance(runtime, instance.uuid)

    assert start_due(runtime) == runs(runtime) == []


def test_an_instance_that_already_has_the_key_counts_as_the_run(runtime, clock):
    runtime.publish(report())
    clock.advance(hours=1)
    left = runtime.create_instance("report", key="scheduled-2030-01-01T01:00Z")

    assert start_due(runtime) == []
    assert status_of(runtime, "report").last_run.uuid == left.uuid


def test_a_version_that_keeps_the_schedule_loses_no_occurrence(runtime, clock):
    runtime.publish(report())
    clock.advance(minutes=70)
    runtime.publish(report(description="Better."))

    (instance,) = start_due(runtime)

    assert (instance.key, instance.definition_version) == ("scheduled-2030-01-01T01:00Z", 2)


def test_a_changed_schedule_counts_from_its_publication(runtime, clock):
    runtime.publish(report())
    assert after(runtime, clock, hours=1) == ["01:00"]
    clock.advance(minutes=40)
    runtime.publish(report("30 * * * *"))

    assert start_due(runtime) == []
    assert after(runtime, clock, minutes=20) == []
    assert after(runtime, clock, minutes=30) == ["02:30"]


def test_a_dropped_schedule_stops_and_owes_nothing_when_it_comes_back(runtime, clock):
    runtime.publish(report())
    assert after(runtime, clock, hours=1) == ["01:00"]
    runtime.publish(report(None))
    assert after(runtime, clock, hours=5, minutes=10) == []
    with pytest.raises(NoScheduleError, match='Version 2 of "report" has no schedule'):
        pause(runtime, "report")

    runtime.publish(report())

    assert start_due(runtime) == []
    assert after(runtime, clock, minutes=50) == ["07:00"]
    assert status_of(runtime, "report").last_run.missed_since is None


def test_a_pause_outlasts_a_new_version_is_not_made_up_for_and_is_audited(runtime, clock):
    runtime.publish(report())
    pause(runtime, "report", actor="ana", reason="Year end")
    paused = pause(runtime, "report", actor="ben")
    assert (paused.status, paused.pause.actor, paused.next_runs) == ("paused", "ana", [])
    runtime.publish(report("30 * * * *"))
    assert after(runtime, clock, hours=3) == []

    assert resume(runtime, "report", actor="ben").next_runs[0] == utc("2030-01-01T03:30")

    assert start_due(runtime) == []
    assert after(runtime, clock, minutes=30) == ["03:30"]
    entries = audit.find_entries(runtime, audit.Filter(workflow="report"), VIEWER).entries
    assert [(each.action, each.actor, each.reason) for each in entries if each.action != "publish"] == [
        ("resume_schedule", "ben", None),
        ("pause_schedule", "ana", "Year end"),
    ]


def test_resuming_what_is_not_paused_drops_no_occurrence(runtime, clock):
    runtime.publish(report())
    clock.advance(minutes=61)
    resume(runtime, "report")
    assert after(runtime, clock, seconds=1) == ["01:00"]


def test_a_first_command_that_raises_is_retried_on_the_same_instance(runtime, clock):
    called = add_stock_handlers(runtime)
    runtime.publish(report("0 * * * *", "UTC", "charge", "crash"))
    clock.advance(hours=1)
    (instance,) = start_due(runtime)

    for _ in range(3):
        runtime.process_pending_executions()
        assert after(runtime, clock, minutes=1) == []

    assert called == ["charge", "crash", "crash"]
    assert "gateway down" in runtime.list_executions(instance.uuid)[0].last_error
    assert status_of(runtime, "report").status == "active"


def test_a_start_that_fails_is_shown_backs_off_and_stops_no_other(runtime, clock, caplog):
    runtime.publish(unstartable())
    runtime.publish(report(name="with no fault"))

    assert after(runtime, clock, hours=1) == ["01:00"]

    status = status_of(runtime, "report")
    assert (status.status, status.due_at) == ("failing", clock.now() + timedelta(minutes=1))
    assert "dueAt" in status.failure.error and status.failure.error in caplog.text
    attempts = []
    for _ in range(8):
        after(runtime, clock, seconds=30)
        attempts.append(status_of(runtime, "report").failure.attempts)
    assert attempts == [1, 2, 2, 2, 2, 3, 3, 3]

    runtime.publish(report())
    assert after(runtime, clock, seconds=1) == ["01:00"]
    assert status_of(runtime, "report").failure is None


def test_a_start_that_keeps_failing_waits_for_a_person_or_the_next_occurrence(database, open_runtime, clock):
    runtime = open_runtime(database, timeout_retry={"max_attempts": 2})
    runtime.publish(unstartable())
    for minutes in (60, 1, 30):
        after(runtime, clock, minutes=minutes)
    status = status_of(runtime, "report")
    assert (status.failure.attempts, status.failure.retry_at, status.due_at) == (
        2,
        None,
        utc("2030-01-01T02:00"),
    )

    retry(runtime, "report")
    assert start_due(runtime) == start_due(runtime) == []
    assert status_of(runtime, "report").failure.attempts == 3

    after(runtime, clock, minutes=29)
    failure = status_of(runtime, "report").failure
    assert (failure.scheduled_for, failure.attempts) == (utc("2030-01-01T02:00"), 1)


def test_a_process_whose_definition_clashes_with_the_stored_one_starts_nothing(
    runtime, database, open_runtime, clock
):
    runtime.publish(report())
    clashing = open_runtime(database)
    clashing.register(report("30 * * * *"))

    assert after(clashing, clock, hours=1) == []
    assert "with other rules" in status_of(runtime, "report").failure.error
    assert after(runtime, clock, minutes=1) == ["01:00"]


def test_a_schedule_waits_for_a_worker_that_has_its_handlers(runtime, database, open_runtime, clock):
    add_stock_handlers(runtime)
    runtime.publish(report("0 * * * *", "UTC", "charge"))

    assert after(open_runtime(database), clock, minutes=62) == []
    assert status_of(runtime, "report").status == "late"
    assert after(runtime, clock, seconds=1) == ["01:00"]


def test_a_schedule_runs_and_retries_on_a_memory_store(open_runtime, clock):
    runtime = open_runtime(MemoryStore())
    runtime.publish(unstartable())
    assert after(runtime, clock, hours=1) == after(runtime, clock, minutes=1) == []
    assert status_of(runtime, "report").failure.attempts == 2

    runtime.publish(report())

    assert after(runtime, clock, seconds=1) == ["01:00"]


def test_the_exported_worker_runs_schedules(runtime, clock):
    runtime.publish(report())
    worker = Worker(runtime)
    worker.start()
    try:
        clock.advance(hours=1)
        eventually(lambda: runs(runtime))
    finally:
        worker.stop()

    assert runs(runtime) == ["2030-01-01T01:00"]
