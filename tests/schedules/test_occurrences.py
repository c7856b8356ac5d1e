from datetime import timedelta
from itertools import islice, takewhile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statedeck.definition import Schedule
from statedeck.definition.occurrences import first_after, last_between, occurrences
from statedeck.operations.schedules import start_due
from tests.schedules.support import report, runs, utc

# Berlin skips 02:00 to 03:00 on 31 March 2030 (01:00 UTC), and repeats it on 27 October (00:00 to 02:00 UTC).
SPRING, AUTUMN = "2030-03-31", "2030-10-27"


@pytest.mark.parametrize(
    ("cron", "day", "expected"),
    [
        ("30 2 * * *", SPRING, ["01:00"]),
        ("0,30 2,3 * * *", SPRING, ["01:00", "01:30"]),
        ("30 * * * *", SPRING, ["00:30", "01:30", "02:30"]),
        ("30 2 * * *", AUTUMN, ["00:30"]),
        ("30 * * * *", AUTUMN, ["00:30", "01:30", "02:30"]),
        ("*/30 2 * * *", AUTUMN, ["00:00", "00:30", "01:00", "01:30"]),
    ],
)
def test_a_worker_that_runs_through_a_change_of_the_clocks_starts_each_occurrence_once(
    open_runtime, sqlite_url, clock, cron, day, expected
):
    clock.set(utc(f"{day}T00:00") - timedelta(minutes=5))
    runtime = open_runtime(sqlite_url)
    runtime.publish(report(cron, "Europe/Berlin"))

    while clock.advance(minutes=5) < utc(f"{day}T03:00"):
        start_due(runtime)

    assert runs(runtime) == [f"{day}T{time}" for time in expected]


def test_a_daily_time_stays_the_same_on_the_wall_clock():
    coming = occurrences(Schedule("0 9 * * *", "Europe/Berlin"), utc("2030-03-30T00:00"))
    assert list(islice(coming, 2)) == [utc("2030-03-30T08:00"), utc("2030-03-31T07:00")]


def test_in_the_second_pass_of_a_repeated_hour_its_time_has_already_been():
    schedule = Schedule("30 2 * * *", "Europe/Berlin")
    assert first_after(schedule, utc(f"{AUTUMN}T01:10")) == utc("2030-10-28T01:30")
    assert last_between(schedule, utc("2030-10-20T00:00"), utc(f"{AUTUMN}T01:10")) == utc(f"{AUTUMN}T00:30")


def test_a_schedule_that_only_ever_falls_in_the_skipped_hour_has_no_occurrence():
    assert first_after(Schedule("* 2 * 3 0L", "Europe/Berlin"), utc("2030-01-01T00:00")) is None


def test_a_shift_of_half_an_hour_loses_no_run():
    coming = occurrences(Schedule("*/20 0 * * *", "Australia/Lord_Howe"), utc("2030-04-06T14:00"))
    assert [f"{moment:%d %H:%M}" for moment in islice(coming, 3)] == ["07 13:30", "07 13:50", "07 14:10"]


CHANGES = [
    ("Europe/Berlin", f"{SPRING}T01:00"),
    ("Europe/Berlin", f"{AUTUMN}T01:00"),
    ("America/Havana", "2030-03-10T05:00"),  # At midnight.
    ("America/Havana", "2030-11-03T05:00"),
    ("Australia/Lord_Howe", "2030-04-06T15:00"),  # By half an hour.
    ("Australia/Lord_Howe", "2030-10-05T15:30"),
]


@given(
    st.sampled_from(CHANGES),
    st.sampled_from(["0", "30", "15,45", "*/20"]),
    st.sampled_from(["*", "0", "2", "1-3", "23,0"]),
    st.integers(-4 * 3600, 4 * 3600),
)
def test_the_occurrences_are_the_same_whenever_a_worker_looks(change, minute, hour, seconds):
    schedule, around = Schedule(f"{minute} {hour} * * *", change[0]), utc(change[1])
    start, now = around - timedelta(days=2), around + timedelta(seconds=seconds)
    every = list(takewhile(lambda at: at < around + timedelta(days=3), occurrences(schedule, start)))

    assert every == sorted(set(every))
    assert last_between(schedule, start, now) == max(at for at in every if at <= now)
    assert first_after(schedule, now) == min(at for at in every if at > now)
