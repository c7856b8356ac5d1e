"""A clock that is wrong for a while neither silences a schedule nor has it repeat a run."""

from datetime import timedelta

import pytest

from statedeck.data import decode, encode
from statedeck.jobs.kinds.schedule import Occurrence
from statedeck.jobs.queue import work
from statedeck.operations.batches.deleting import delete_instance
from statedeck.operations.schedules import pause, resume, start_due, status_of, troubled_schedules
from statedeck.store.schema.schedules import schedules
from statedeck.testing import FakeClock
from tests.schedules.support import report, runs, unstartable, utc

YEAR = timedelta(days=365)


def at(runtime, clock, time):
    """The occurrences that a worker starts with its clock at that time."""
    clock.set(utc(time))
    return [instance.metadata["scheduledFor"][:16] for instance in start_due(runtime)]


@pytest.mark.parametrize(
    "passes", [["2031-01-01T01:10"], ["2031-01-01T01:10", "2031-01-01T02:00", "2040-01-01T00:00"]]
)
def test_a_schedule_goes_on_once_a_clock_that_was_ahead_is_right_again(runtime, clock, passes):
    runtime.publish(report())
    assert at(runtime, clock, "2030-01-01T01:00") == ["2030-01-01T01:00"]
    for time in passes:
        at(runtime, clock, time)

    clock.set(utc("2030-01-01T01:20"))
    status = status_of(runtime, "report")

    assert (
        (status.status, status.due_at)
        == ("active", utc("2030-01-01T02:00"))
        == ("active", status.next_runs[0])
    )
    assert at(runtime, clock, "2030-01-01T02:00:05") == ["2030-01-01T02:00"]
    assert at(runtime, clock, "2030-01-01T02:30") == []
    assert at(runtime, clock, "2030-01-01T03:00") == ["2030-01-01T03:00"]


def test_the_occurrence_that_ran_early_does_not_run_again_and_its_neighbours_do(runtime, clock):
    runtime.publish(report())
    at(runtime, clock, "2030-01-01T05:00")

    started = [at(runtime, clock, f"2030-01-01T0{hour}:00") for hour in range(1, 7)]

    assert [len(each) for each in started] == [1, 1, 1, 1, 0, 1]


def test_a_workflow_that_was_published_while_the_clock_was_ahead_runs(runtime, clock):
    clock.set(utc("2031-01-01T00:00"))
    runtime.publish(report())

    assert at(runtime, clock, "2030-01-01T00:30") == []
    assert at(runtime, clock, "2030-01-01T01:00") == ["2030-01-01T01:00"]


def test_a_schedule_that_was_resumed_while_the_clock_was_ahead_runs_but_makes_nothing_up(runtime, clock):
    runtime.publish(report())
    pause(runtime, "report")
    clock.advance(days=365)
    resume(runtime, "report")

    assert at(runtime, clock, "2030-01-01T05:30") == []
    assert at(runtime, clock, "2030-01-01T06:00") == ["2030-01-01T06:00"]


def test_a_pause_and_a_new_schedule_after_a_jump_make_nothing_up(runtime, clock):
    runtime.publish(report())
    at(runtime, clock, "2031-01-01T00:00")
    at(runtime, clock, "2030-01-01T01:00")
    pause(runtime, "report")
    clock.set(utc("2030-01-01T05:30"))
    resume(runtime, "report")
    assert at(runtime, clock, "2030-01-01T05:50") == []

    runtime.publish(report("40 * * * *"))

    assert at(runtime, clock, "2030-01-01T05:55") == []
    assert at(runtime, clock, "2030-01-01T06:40") == ["2030-01-01T06:40"]


def test_a_start_that_failed_while_the_clock_was_ahead_is_not_waited_for(runtime, clock):
    runtime.publish(unstartable())
    at(runtime, clock, "2031-01-01T00:00")

    at(runtime, clock, "2030-01-01T01:00")

    assert status_of(runtime, "report").failure.scheduled_for == utc("2030-01-01T01:00")


def test_one_worker_whose_clock_stays_ahead_does_not_silence_the_others(
    runtime, database, open_runtime, clock
):
    runtime.publish(report())
    ahead = FakeClock()
    wrong = open_runtime(database, clock=ahead)

    for _ in range(3):
        ahead.set(clock.advance(hours=1) + YEAR)
        start_due(wrong)
        start_due(runtime)

    assert runs(runtime)[:3] == [f"2030-01-01T0{hour}:00" for hour in (1, 2, 3)]


def test_a_worker_that_saw_the_jump_does_not_sleep_through_the_year(runtime, clock):
    runtime.publish(report())

    for time in ("2031-01-01T00:10", "2030-01-01T00:20", "2030-01-01T01:00"):
        clock.set(utc(time))
        Occurrence.prepare(runtime)
        work(runtime, Occurrence, "report")

    assert runs(runtime) == ["2030-01-01T01:00", "2031-01-01T00:00"]


def test_a_schedule_that_an_earlier_release_left_silent_runs_again(runtime, clock):
    runtime.publish(report())
    at(runtime, clock, "2031-01-01T00:00")
    with runtime.store.writing() as connection:
        record = decode(connection.execute(schedules.select()).one().record)
        earlier = {key: record[key] for key in ("version", "settled", "pause", "lastRun", "failure")}
        connection.execute(schedules.update().values(record=encode(earlier).decode()))

    at(runtime, clock, "2030-01-01T00:30")

    assert at(runtime, clock, "2030-01-01T01:00") == ["2030-01-01T01:00"]


def test_a_clock_that_is_far_behind_for_a_moment_repeats_nothing(runtime, clock):
    runtime.publish(report())
    clock.advance(hours=1)
    (instance,) = start_due(runtime)
    runtime.process_pending_executions()
    with runtime.transaction():
        delete_instance(runtime, instance.uuid)

    assert at(runtime, clock, "1970-01-01T00:00:10") == []
    assert at(runtime, clock, "2030-01-01T01:10") == []
    assert at(runtime, clock, "2030-01-01T02:00") == ["2030-01-01T02:00"]


def test_a_schedule_that_has_already_run_past_the_clock_does_not_call_itself_active(runtime, clock):
    runtime.publish(report())
    for hour in (1, 2, 3):
        at(runtime, clock, f"2030-01-01T0{hour}:00")

    assert at(runtime, clock, "2030-01-01T02:59:58") == []
    assert status_of(runtime, "report").status == "active"  # Clocks always differ a little.
    assert at(runtime, clock, "2030-01-01T01:30") == []
    (status,) = troubled_schedules(runtime)
    assert (status.status, status.due_at) == ("ahead", utc("2030-01-01T04:00"))


def test_a_second_shorter_jump_is_undone_too(runtime, clock):
    runtime.publish(report())
    for time in ("2031-01-01T00:00", "2030-01-01T01:00", "2030-06-01T00:00"):
        assert at(runtime, clock, time) == [time]

    assert at(runtime, clock, "2030-01-01T02:00") == ["2030-01-01T02:00"]
