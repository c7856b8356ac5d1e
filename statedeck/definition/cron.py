"""The fields of a cron expression, and the values that each stands for."""

import re
from typing import NamedTuple

_TERM = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>[0-9]+))?", re.ASCII)


class Term(NamedTuple):
    """Such as "5", "*/2" or "9-17". It `is_open` if it names no end. `last` may come before `first`."""

    first: int
    last: int
    step: int
    is_open: bool


class Field(NamedTuple):
    """Its values come round again after `length` of its `units`, which is once each `cycle`."""

    name: str
    takes: str
    lowest: int
    highest: int
    length: int
    units: str
    cycle: str
    names: tuple[str, ...] = ()

    def term(self, text: str) -> Term | None:
        """None for what is no number or range, such as "L", "MON#2" or a mistake."""
        if not (match := _TERM.fullmatch(text)) or (step := int(match["step"] or 1)) == 0:
            return None
        if match["first"] is None:
            return Term(self.lowest, self.highest, step, is_open=True)
        is_open = bool(match["step"]) and not match["last"]
        first = self.value(match["first"])
        last = self.highest if is_open else self.value(match["last"] or match["first"])
        return None if first is None or last is None else Term(first, last, step, is_open)

    def value(self, text: str) -> int | None:
        if text in self.names:
            return self.lowest + self.names.index(text)
        return int(text) if text.isdigit() and self.lowest <= int(text) <= self.highest else None

    def terms(self, text: str) -> list[Term]:
        return [term for each in text.split(",") if (term := self.term(each))]

    def values_of(self, term: Term) -> list[int]:
        """Sunday is 0, though it may be written as 7."""
        last = term.last if term.first <= term.last else term.last + self.length
        steps = range(term.first, last + 1, term.step)
        return [(value - self.lowest) % self.length + self.lowest for value in steps]

    def values(self, text: str) -> list[int]:
        return sorted({value for term in self.terms(text) for value in self.values_of(term)})

    def is_full(self, text: str) -> bool:
        return len(self.values(text)) == self.length

    def unwrapped(self, text: str) -> str:
        """With each range that runs past the end, such as "22-4", spelt out, since cron has no such range."""

        def spelt(written: str) -> str:
            term = self.term(written)
            return ",".join(map(str, self.values_of(term))) if term and term.first > term.last else written

        return ",".join(map(spelt, text.split(",")))


_MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_DAY_NAMES = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")

MINUTE = Field("minute", "0 to 59", 0, 59, 60, "minutes", "hour")
HOUR = Field("hour", "0 to 23", 0, 23, 24, "hours", "day")
DAY = Field("day of month", "1 to 31 or L, and a day that the month has", 1, 31, 31, "days", "month")
MONTH = Field("month", "1 to 12 or JAN to DEC", 1, 12, 12, "months", "year", _MONTH_NAMES)
WEEKDAY = Field("day of week", "0 to 7 or SUN to SAT", 0, 7, 7, "days", "week", _DAY_NAMES)
FIELDS = (MINUTE, HOUR, DAY, MONTH, WEEKDAY)


def either_day_will_do(day: str, weekday: str) -> bool:
    """Cron's rule: a date must match both fields only if one of them starts with a star."""
    return not day.startswith("*") and not weekday.startswith("*")
