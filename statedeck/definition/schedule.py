"""A workflow's schedule: reads a cron expression and a time zone as people type them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Self
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError

from statedeck.data import JsonObject
from statedeck.definition.cron import FIELDS
from statedeck.definition.cron_words import in_words
from statedeck.text import nearest, quote, quote_all

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_LONGEST_CRON = 400
_LONG_NAME = re.compile(
    r"\b((?:SUN|MON|TUES|WEDNES|THURS|FRI|SATUR)DAY|TUES|THURS?|JANUARY|FEBRUARY|MARCH|APRIL|JUNE|JULY|AUGUST"
    r"|SEPT(?:EMBER)?|OCTOBER|NOVEMBER|DECEMBER)\b"
)
# Any moment will do for reading an expression. A fixed one keeps validation free of the clock.
_SOME_MOMENT = datetime(2000, 1, 1, tzinfo=UTC)


class ScheduleFault(Exception):
    """Why a cron expression or a zone cannot be used, and the text that was probably meant."""

    def __init__(self, message: str, suggestion: str | None = None) -> None:
        super().__init__(message)
        self.suggestion = suggestion


@dataclass(frozen=True, slots=True)
class Schedule:
    """`cron` is five plain fields and `timezone` a key of `zoneinfo`, however they were written."""

    cron: str
    timezone: str = "UTC"

    @classmethod
    def from_valid(cls, body: JsonObject) -> Self:
        return cls(read_cron(body["cron"]), read_zone(body.get("timezone", "UTC")))

    def __str__(self) -> str:
        """In words, such as "At 09:00 on Monday (Europe/Oslo)"."""
        return f"{in_words(self.cron)} ({self.timezone})"


def read_cron(text: str) -> str:
    if len(text) > _LONGEST_CRON:
        raise ScheduleFault(f"This has {len(text):,} characters, over the limit of {_LONGEST_CRON}.")
    if (word := text.strip().lower()).startswith("@") or f"@{word}" in _SHORTHANDS:
        if cron := _SHORTHANDS.get("@" + word.removeprefix("@")):
            return cron
        raise ScheduleFault(f"{quote(word)} is not known. Write five fields, or {quote_all(_SHORTHANDS)}.")
    plain = re.sub(r"\s*,\s*", ",", _LONG_NAME.sub(lambda name: name[0][:3], text.upper()))
    fields = ["*" if field == "?" else field for field in plain.split()]
    if len(fields) != len(FIELDS):
        advice = " There is no field for seconds or years." if len(fields) > len(FIELDS) else ""
        raise ScheduleFault(
            f"A cron expression has five fields, not {len(fields)}: minute, hour, day of month, month and "
            f'day of week, as in "0 9 * * MON-FRI".{advice}'
        )
    # A range that ends on Sunday counts it as 7.
    fields[-1] = re.sub(r"(?<!SUN)-SUN\b", "-7", fields[-1])
    cron = " ".join(field.unwrapped(written) for field, written in zip(FIELDS, fields, strict=True))
    try:
        next(CronSim(cron, _SOME_MOMENT))
    except CronSimError as error:
        index = [field.name for field in FIELDS].index(str(error).removeprefix("Bad ").replace("-", " "))
        field = FIELDS[index]
        raise ScheduleFault(
            f"The {field.name} cannot be {quote(fields[index])}. It takes {field.takes}, "
            'alone or as in "1,15", "1-5" and "*/2".'
        ) from None
    except StopIteration:
        raise ScheduleFault("No date matches this, so it would never start anything.") from None
    return cron


def read_zone(text: str) -> str:
    zones, wanted = zone_names(), "_".join(text.lower().split())
    if zone := zones.get("utc" if wanted == "z" else wanted):
        return zone
    if re.fullmatch(r"(utc|gmt)?_?[+-].*", wanted):
        raise ScheduleFault(
            'An offset does not follow daylight saving. Name a place, as in "Europe/Berlin", or write "UTC".'
        )
    city = next((zone for key, zone in zones.items() if key.endswith(f"/{wanted}")), None)
    meant = city or nearest(text, zones.values(), cutoff=0.8)
    advice = f"Did you mean {quote(meant)}?" if meant else 'Name a place, as in "America/New_York".'
    raise ScheduleFault(f"{quote(text)} is not a time zone. {advice}", meant)


@cache
def zone_names() -> dict[str, str]:
    """Each zone, by its name in lower case. "localtime" would mean something else on each machine."""
    return {zone.lower(): zone for zone in sorted(available_timezones() - {"localtime", "Factory"})}
