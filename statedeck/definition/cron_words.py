"""Puts a cron expression in words.

They are made from the values that it matches, and not from how it is written, so they agree with its runs.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from statedeck.definition.cron import DAY, HOUR, MINUTE, MONTH, WEEKDAY, either_day_will_do

# Not the calendar module's, which follow the application's locale.
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_LAST_DAYS = {"LW": "last weekday", "L": "last day"}
_NTH = ("first", "second", "third", "fourth", "fifth")
_MINUTES_A_DAY = 24 * 60
_MOST_LISTED = 4
_MOST_SPANS = 2


def in_words(cron: str) -> str:
    minute, hour, day, month, weekday = cron.split()
    times, comes_round = _times(MINUTE.values(minute), HOUR.values(hour))
    days = _days(day, weekday)
    on = f" on {', '.join(days)}" if days else "" if comes_round else " every day"
    if MONTH.is_full(month):
        return times + on
    months = _listed_round([each - 1 for each in MONTH.values(month)], _MONTHS)
    return f"{times}{on}{',' if len(days) > 1 else ''} in {months}"


def _times(minutes: list[int], hours: list[int]) -> tuple[str, bool]:
    """The times of day, and whether their words already say that they come round all day long."""
    times = [hour * 60 + minute for hour in hours for minute in minutes]
    step = min((later - earlier for earlier, later in pairwise(times)), default=_MINUTES_A_DAY)
    amount, unit = (step // 60, "hour") if step % 60 == 0 else (step, "minute")
    every = f"Every {unit}" if amount == 1 else f"Every {amount} {unit}s"
    if len(times) * step == _MINUTES_A_DAY and times[0] == 0 and len(times) > 1:
        return every, True
    if len(times) <= _MOST_LISTED:
        return f"At {_joined([_clock(each) for each in times])}", False
    past = f"At {'minute' if len(minutes) == 1 else 'minutes'} {_listed(minutes)} of"
    if len(hours) == HOUR.length:
        return f"{past} every hour", True
    spans = _spans(times, step)
    if len(spans) <= _MOST_SPANS and all(len(span) > 1 for span in spans):
        return (
            f"{every} {_joined([f'from {_clock(each[0])} to {_clock(each[-1])}' for each in spans])}",
            False,
        )
    return f"{past} {'hour' if len(hours) == 1 else 'hours'} {_listed(hours)}", False


def _days(day: str, weekday: str) -> list[str]:
    """No clause for every day, and two where both fields have a say."""
    monthly = None if DAY.is_full(day) else _days_of_month(day)
    weekly = None if WEEKDAY.is_full(weekday) else _days_of_week(weekday)
    if either_day_will_do(day, weekday):
        return [monthly, f"and also on {weekly}"] if monthly and weekly else []
    if monthly and weekly:
        return [monthly, f"but only on {weekly}"]
    return [each for each in (monthly, weekly) if each]


def _days_of_month(day: str) -> str:
    written = {term.partition("/")[0] for term in day.split(",")}
    lasts = [words for term, words in _LAST_DAYS.items() if term in written]
    return f"the {_listed(DAY.values(day), _ordinal, lasts)} of the month"


def _days_of_week(weekday: str) -> str:
    def once_a_month(term: str) -> str:
        name, _, nth = term.removesuffix("L").partition("#")
        return f"the {_NTH[int(nth) - 1] if nth else 'last'} {_DAYS[WEEKDAY.values(name)[0] - 1]}"

    weekly = sorted((each - 1) % 7 for each in WEEKDAY.values(weekday))
    monthly = [once_a_month(term) for term in weekday.split(",") if WEEKDAY.term(term) is None]
    parts = [_listed_round(weekly, _DAYS)] if weekly else []
    return " and ".join([*parts, f"{_joined(monthly)} of the month"] if monthly else parts)


def _listed(values: list[int], label: Callable[[int], str] = str, more: Sequence[str] = ()) -> str:
    step = values[1] - values[0] if len(values) > _MOST_LISTED else 1
    if step > 1 and values == list(range(values[0], values[-1] + 1, step)):
        return _joined([f"{label(values[0])}, {label(values[1])}, … {label(values[-1])}", *more])
    return _joined([*_named(_spans(values), label), *more])


def _listed_round(values: list[int], names: Sequence[str]) -> str:
    """For days and months, where a span may go on past the end, as Friday to Monday does."""
    spans = _spans(values)
    if len(spans) > 1 and values[0] == 0 and values[-1] == len(names) - 1:
        spans = [*spans[1:-1], spans[-1] + spans[0]]
    return _joined(_named(spans, names.__getitem__))


def _spans(values: list[int], step: int = 1) -> list[list[int]]:
    spans: list[list[int]] = []
    for value in values:
        if spans and spans[-1][-1] + step == value:
            spans[-1].append(value)
        else:
            spans.append([value])
    return spans


def _named(spans: list[list[int]], label: Callable[[int], str]) -> list[str]:
    names: list[str] = []
    for span in spans:
        names += [f"{label(span[0])} to {label(span[-1])}"] if len(span) > 2 else map(label, span)
    return names


def _joined(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def _clock(minute_of_day: int) -> str:
    return f"{minute_of_day // 60:02}:{minute_of_day % 60:02}"


def _ordinal(day: int) -> str:
    return f"{day}{'th' if day // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
