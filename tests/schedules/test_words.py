"""What a schedule is called agrees with when it runs, and a cron expression that misleads is pointed out."""

import calendar
import re
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from statedeck import load_definition, validate
from statedeck.definition import Schedule
from statedeck.definition.occurrences import first_after, occurrences
from statedeck.definition.schedule import ScheduleFault
from tests.schedules.support import report
from tests.test_docs import page

DAYS, MONTHS = list(calendar.day_name), list(calendar.month_name)[1:]
NTH = ["first", "second", "third", "fourth", "fifth"]


def words_of(cron):
    return str(Schedule.from_valid({"cron": cron})).removesuffix(" (UTC)")


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("* * * * *", "Every minute"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("*/45 * * * *", "At minutes 0 and 45 of every hour"),
        ("*/7 9 * * *", "Every 7 minutes from 09:00 to 09:56 every day"),
        ("30 * * * *", "At minute 30 of every hour"),
        ("0 */2 * * *", "Every 2 hours"),
        ("0 */5 * * *", "Every 5 hours from 00:00 to 20:00 every day"),
        ("0 */36 * * *", "At 00:00 every day"),
        ("0 7 1-31 * TUE", "At 07:00 every day"),
        ("*/30 9-17 * * MON-FRI", "Every 30 minutes from 09:00 to 17:30 on Monday to Friday"),
        ("5,10 9-17 * * *", "At minutes 5 and 10 of hours 9 to 17 every day"),
        ("0 22-4 * * *", "Every hour from 00:00 to 04:00 and from 22:00 to 23:00 every day"),
        ("0 22-4/2 * * *", "At 00:00, 02:00, 04:00 and 22:00 every day"),
        ("0 9 * * FRI-MON", "At 09:00 on Friday to Monday"),
        ("0 9 * * 6-0", "At 09:00 on Saturday and Sunday"),
        ("0 9 * * 7-2", "At 09:00 on Sunday to Tuesday"),
        ("0 9 * nov-feb *", "At 09:00 every day in November to February"),
        ("0 9 30-2 * *", "At 09:00 on the 1st, 2nd, 30th and 31st of the month"),
        ("0 9 */2 * *", "At 09:00 on the 1st, 3rd, … 31st of the month"),
        ("0 9 1,L * *", "At 09:00 on the 1st and last day of the month"),
        ("0 9 * * MON#2,5L", "At 09:00 on the second Monday and the last Friday of the month"),
        ("0 9 13 * FRI", "At 09:00 on the 13th of the month, and also on Friday"),
        (
            "0 9 */10 1 FRI",
            "At 09:00 on the 1st, 11th, 21st and 31st of the month, but only on Friday, in January",
        ),
    ],
)
def test_a_schedule_is_put_in_words(cron, words):
    assert validate(report(cron)).valid or "36" in cron or "1-31" in cron
    assert words_of(cron) == words


# A reader of the words, who has not seen the cron expression.


def read_list(text, value, cycle=None):
    items, values = re.split(", | and ", text), []
    for item in items:
        if item.startswith("… "):
            values += range(values[-1], value(item[2:]) + 1, values[-1] - values[-2])
            assert values[-1] == value(item[2:])
        elif " to " in item:
            first, last = map(value, item.split(" to "))
            values += range(first, last + 1) if first < last else [*range(first, cycle), *range(last + 1)]
        else:
            values.append(value(item))
    return set(values)


def minute_of_day(time):
    return int(time[:2]) * 60 + int(time[3:])


def read_times(text):
    if every := re.fullmatch(r"Every (\d* ?)(minute|hour)s?( from .*)?", text):
        step = int(every[1] or 1) * (60 if every[2] == "hour" else 1)
        if not every[3]:  # It must keep its pace across midnight.
            assert 1440 % step == 0
        spans = re.findall(r"from (\S+) to (\S+)", every[3] or "from 00:00 to 23:59")
        return {each for a, b in spans for each in range(minute_of_day(a), minute_of_day(b) + 1, step)}
    if past := re.fullmatch(r"At minutes? (.*) of (?:every hour|hours? (.*))", text):
        hours = read_list(past[2], int) if past[2] else range(24)
        return {hour * 60 + minute for hour in hours for minute in read_list(past[1], int)}
    return read_list(text.removeprefix("At "), minute_of_day)


def is_meant(text, day):
    if ", and also on " in text:
        return any(is_meant(part, day) for part in text.split(", and also on "))
    if ", but only on " in text:
        return all(is_meant(part, day) for part in text.split(", but only on "))
    month = [day.replace(day=n) for n in range(1, calendar.monthrange(day.year, day.month)[1] + 1)]

    def day_of_month(item):
        match item.removeprefix("the ").split():
            case ["last", "day"]:
                return month[-1].day
            case ["last", "weekday"]:
                return [each.day for each in month if each.weekday() < 5][-1]
            case [nth, name]:
                same = [each.day for each in month if DAYS[each.weekday()] == name]
                return same[-1] if nth == "last" else [*same, 0][NTH.index(nth)]
        return int(item.removeprefix("the ")[:-2])

    weekly, monthly = re.fullmatch(r"(.*?)(?:(?:^| and )(the .*) of the month)?", text).groups()
    return bool(
        (weekly and day.weekday() in read_list(weekly, DAYS.index, 7))
        or (monthly and day.day in read_list(monthly, day_of_month))
    )


def read_words(words, days):
    times, on, months = re.fullmatch(r"(.*?)(?: every day| on (.*?))?(?:,? in (.*))?", words).groups()
    months = read_list(months, MONTHS.index, 12) if months else range(12)
    return read_times(times), [
        day for day in days if day.month - 1 in months and (not on or is_meant(on, day))
    ]


def fields(low, high, *others):
    value = st.integers(low, high).map(str)
    span = st.one_of(st.just("*"), value, st.tuples(value, value).map("-".join))
    stepped = st.tuples(span, st.integers(1, high + 5).map(str)).map("/".join)
    terms = st.lists(st.one_of(span, stepped, *map(st.just, others)), min_size=1, max_size=3)
    return st.one_of(st.just("*"), value, terms.map(",".join))


CRONS = st.tuples(
    fields(0, 59),
    fields(0, 23),
    fields(1, 31, "L", "LW", "1-31"),
    fields(1, 12, "OCT-MAR"),
    fields(0, 7, "MON#2", "0#5", "5L", "FRI-MON", "SUN-SAT", "SAT-SUN"),
).map(" ".join)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(CRONS)
def test_whoever_reads_the_words_can_tell_every_run(cron):
    try:
        schedule = Schedule.from_valid({"cron": cron})
    except ScheduleFault as fault:
        assume("No date matches" not in str(fault) and "a day that the month has" not in str(fault))
        raise
    year = [date(2032, 1, 1) + timedelta(days) for days in range(366)]
    times, days = read_words(words_of(cron), year)

    def eve(day):
        return datetime(day.year, day.month, day.day, tzinfo=UTC) - timedelta(seconds=1)

    runs_on, run = [], first_after(schedule, eve(year[0]))
    first_day = list(takewhile(lambda each: each.date() == run.date(), occurrences(schedule, eve(run))))
    while run and run.year == 2032:
        runs_on.append(run.date())
        run = first_after(schedule, eve(run + timedelta(days=1)))

    assert runs_on == days
    assert {each.hour * 60 + each.minute for each in first_day} == times


@pytest.mark.parametrize(
    ("cron", "words", "suggestion"),
    [
        ("0 */36 * * *", "cannot count past 24 hours", None),
        ("*/90 * * * *", "cannot count past 60 minutes", None),
        ("0 0 1-31/45 * *", "cannot count past 31 days", None),
        ("0 0 1 */18 *", "cannot count past 12 months", None),
        ("0 0 * * MON/14", "cannot count past 7 days", None),
        ("0 7 1-31 * tue", "runs every day", "0 7 * * TUE"),
        ("0 7 15 * SUN-SAT", "runs every day", "0 7 15 * *"),
    ],
)
def test_a_cron_that_cannot_mean_what_it_says_is_not_published_but_still_loads(cron, words, suggestion):
    (error,) = validate(report(cron)).errors

    assert (error.location, error.suggestion) == (("schedule", "cron"), suggestion)
    assert words in error.message
    assert validate(report(cron)).warnings == []
    assert load_definition(report(cron)).schedule is not None


@pytest.mark.parametrize(
    ("cron", "words", "suggestion"),
    [
        ("*/45 * * * *", "starts again each hour", None),
        ("0 1/5 * * *", "starts again each day", None),
        ("0 0 */14 * *", "starts again each month", None),
        ("0 9 8-14 * TUE", "also on Tuesday", "0 9 * * TUE#2"),
    ],
)
def test_a_cron_that_may_not_mean_what_it_says_is_a_warning(cron, words, suggestion):
    result = validate(report(cron))

    (warning,) = result.warnings
    assert result.valid and words in warning.message and warning.suggestion == suggestion


@pytest.mark.parametrize(
    "cron", ["*/20 */24 * */3 *", "0 9-17/3 * * *", "0 9 1,15 * FRI", "0 9 1-31 * *", "0 9 1-31 * 0-6"]
)
def test_a_plain_cron_gives_no_finding(cron):
    result = validate(report(cron))

    assert result.errors + result.warnings == []


def test_the_manual_quotes_the_real_words():
    rows = re.findall(r"^\| `((?:\S+ ){4}\S+)` \| (.*) \|$", page("schedules.md"), re.MULTILINE)

    assert rows and [(cron, words_of(cron)) for cron, _ in rows] == rows
