"""Cron expressions that run, but not when they seem to say."""

from collections.abc import Iterator

from statedeck.definition.cron import DAY, FIELDS, WEEKDAY, either_day_will_do
from statedeck.definition.cron_words import in_words
from statedeck.definition.schedule import Schedule
from statedeck.findings import Finding
from statedeck.text import quote

_WEEKS_OF_A_MONTH = [list(range(first, first + 7)) for first in (1, 8, 15, 22)]


def cron_errors(schedule: Schedule) -> Iterator[Finding]:
    """Those that nobody can have meant."""
    fields = schedule.cron.split()
    for field, text in zip(FIELDS, fields, strict=True):
        if any(term.step > field.length for term in field.terms(text)):
            yield _finding(
                f"A step starts again each {field.cycle}, so {quote(text)} cannot count past {field.length} "
                f"{field.units}. {_meaning(schedule)} For a longer wait, use a timeout that repeats."
            )
    minute, hour, day, month, weekday = fields
    if either_day_will_do(day, weekday) and DAY.is_full(day) != WEEKDAY.is_full(weekday):
        full, days = (day, f"* {month} {weekday}") if DAY.is_full(day) else (weekday, f"{day} {month} *")
        meant = f"{minute} {hour} {days}"
        yield _finding(
            f"This runs every day, since a date need match only one of the two day fields, and {quote(full)} "
            f"matches all. Did you mean {quote(meant)}?",
            meant,
        )


def cron_warnings(schedule: Schedule) -> Iterator[Finding]:
    fields = schedule.cron.split()
    for field, text in zip(FIELDS, fields, strict=True):
        steps = [term.step for term in field.terms(text) if term.is_open and 1 < term.step <= field.length]
        if step := next((each for each in steps if field.length % each), None):
            yield _finding(
                f"A step starts again each {field.cycle}, so the runs are not always {step} "
                f"{field.units} apart. {_meaning(schedule)} If that is right, list the values or give the "
                "range an end."
            )
    minute, hour, day, month, weekday = fields
    is_one_weekday = WEEKDAY.value(weekday) is not None
    if either_day_will_do(day, weekday) and is_one_weekday and DAY.values(day) in _WEEKS_OF_A_MONTH:
        meant = f"{minute} {hour} * {month} {weekday}#{_WEEKS_OF_A_MONTH.index(DAY.values(day)) + 1}"
        yield _finding(
            f"A date need match only one of the two day fields. {_meaning(schedule)} "
            f"Did you mean {quote(meant)}?",
            meant,
        )


def _meaning(schedule: Schedule) -> str:
    words = in_words(schedule.cron)
    return f"This runs {words[0].lower()}{words[1:]}."


def _finding(message: str, meant: str | None = None) -> Finding:
    return Finding(("schedule", "cron"), message, code="unknown-value", suggestion=meant)
