"""Edits of timeouts, for an author who knows no expressions."""

import re
from typing import Literal

from statedeck.data import JsonObject
from statedeck.definition.deadlines import Deadline, read_deadline
from statedeck.definition.schedule import zone_names
from statedeck.design import document as doc
from statedeck.design.edits.base import Edit, Edited, Path, changed
from statedeck.design.edits.states import AddEvent
from statedeck.design.values import read_number
from statedeck.errors import InvalidArgumentError
from statedeck.text import quote

_CLOCK = re.compile(r"(?P<hour>[01]?[0-9]|2[0-3])(?:[:.](?P<minute>[0-5][0-9]))?")


class AddTimer(Edit, frozen=True):
    """Adds an event that fires by itself. With no `target` it stays put, and so repeats."""

    source: str
    name: str
    wait: str
    unit: Literal["afterSeconds", "afterMinutes", "afterHours", "afterDays", "businessDays"] = "afterDays"
    target: str = ""
    selects: bool = True

    def apply(self, document: JsonObject) -> Edited:
        event = AddEvent(self.source, self.name, self.target).apply(document).selects
        assert event is not None
        if self.unit == "businessDays":
            SetDeadline((*event, "timeout"), days=self.wait).apply(document)
        else:
            doc.put(document, (*event, "timeout"), {self.unit: read_number(self.wait)})
        return Edited(document, f"add timer {quote(event[-1])}", event if self.selects else None)


class SetDeadline(Edit, frozen=True):
    """Makes the timeout at `path` some business `days`, a `time` of day, or both. Blank takes either away.

    What is not given stays as it is. A new deadline has the country and the zone of the workflow's others.
    """

    path: Path
    days: str | None = None
    country: str | None = None
    time: str | None = None
    zone: str | None = None

    def apply(self, document: JsonObject) -> Edited:
        was = read_deadline(doc.value_at(document, (*self.path, "at"))) or _usual_in(document)
        deadline = Deadline(
            was.days if self.days is None else _days(self.days),
            was.country if self.country is None else _country(self.country),
            was.time if self.time is None else _time(self.time),
            was.zone if self.zone is None else _zone(self.zone),
        )
        if deadline.days is None and not deadline.time:
            raise InvalidArgumentError("Give a number of business days, or a time of day.")
        doc.put(document, self.path, {"at": deadline.expression})
        return changed(document, "change", self.path)


def _usual_in(document: JsonObject) -> Deadline:
    written = (doc.value_at(document, (*at, "timeout", "at")) for at in doc.transitions_in(document))
    if other := next(filter(None, map(read_deadline, written)), None):
        return Deadline(country=other.country, zone=other.zone)
    zone = str(doc.value_at(document, ("schedule", "timezone")))
    return Deadline(zone=zone_names().get(zone.lower(), "UTC"))


def _days(typed: str) -> int | None:
    if typed.strip() and not (re.fullmatch(r"[0-9]{1,4}", typed.strip()) and int(typed)):
        raise InvalidArgumentError(f"{quote(typed)} is not a number of business days. Write one such as 3.")
    return int(typed) if typed.strip() else None


def _country(typed: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2}(-[A-Za-z0-9]{1,8})?", typed.strip()):
        raise InvalidArgumentError(f"{quote(typed)} is not a country's code. Write one such as US or DE.")
    return typed.strip().upper()


def _time(typed: str) -> str:
    if not typed.strip():
        return ""
    if not (clock := _CLOCK.fullmatch(typed.strip())):
        raise InvalidArgumentError(f"{quote(typed)} is not a time of day. Write one such as 17:00.")
    return f"{clock['hour']:0>2}:{clock['minute'] or '00'}"


def _zone(typed: str) -> str:
    if (zone := zone_names().get(typed.strip().lower() or "utc")) is None:
        raise InvalidArgumentError(f"{quote(typed)} is not a time zone. Write one such as Europe/Berlin.")
    return zone
