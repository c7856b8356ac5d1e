"""The checks that any document is made of: an object with fixed keys, a name, a value of one type."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from statedeck.data import JsonObject
from statedeck.findings import Finding
from statedeck.text import Location, describe_type, name_fault, nearest, quote, quote_all, storable

Check = Callable[[Any, Location], Any]
"""Returns the sound part of a value, or None if it has none."""

# Each suggestion compares against every known name, so a file full of mistakes gets only the first few.
_MOST_SUGGESTIONS = 20
_NUMBER = re.compile(r"\s*[0-9]{1,16}(\.[0-9]{1,16})?\s*")


def quoted_number_code(value: object) -> str:
    return "quoted-number" if isinstance(value, str) and _NUMBER.fullmatch(value) else ""


class CheckStopped(Exception):
    """The document is past a limit, and checking the rest of it would only cost time."""

    def __init__(self, message: str, location: Location = ()) -> None:
        super().__init__(message)
        self.location = location


class Checker:
    def __init__(self, is_json: bool) -> None:
        self.errors: list[Finding] = []
        self._is_json = is_json
        self._suggestions_left = _MOST_SUGGESTIONS

    def _name(self, name: Any, at: Location) -> str | None:
        if fault := name_fault(name):
            self._report(at, f"The name {fault}.")
            return None
        return str(name)

    def _text(self, value: Any, at: Location) -> str | None:
        return storable(value) if self._is(str, "text", value, at) else None

    def _boolean(self, value: Any, at: Location) -> bool | None:
        return bool(value) if self._is(bool, "true or false", value, at) else None

    def _free_form(self, value: Any, at: Location) -> Any:
        """Left out of the sound part if the document is not JSON, since the fault may lie in here."""
        return value if self._is(dict, "an object", value, at) and self._is_json else None

    def _list(self, items: Any, at: Location, check: Check) -> list[Any] | None:
        if not self._is(list, "a list", items, at):
            return None
        checked = (check(item, (*at, index)) for index, item in enumerate(items))
        return [item for item in checked if item is not None]

    def _named(self, members: Any, at: Location, check: Check) -> JsonObject | None:
        """An object whose keys are names that the author chose."""
        if not self._is(dict, "an object", members, at):
            return None
        sound = {}
        for name, member in members.items():
            is_named = self._name(name, (*at, str(name))) is not None
            value = check(member, (*at, str(name)))
            if is_named and value is not None:
                sound[name] = value
        return sound

    def _object(
        self, body: Any, at: Location, checks: Mapping[str, Check], required: Collection[str] = ()
    ) -> JsonObject | None:
        """An object whose keys the format fixes."""
        if not self._is(dict, "an object", body, at):
            return None
        for key in required:
            if key not in body:
                self._report((*at, key), f"{quote(key)} is required.", "missing-key")
        sound = {}
        for key, value in body.items():
            if key not in checks:
                message, otherwise = f"Unknown key {quote(key)}.", f" The keys here are {quote_all(checks)}."
                self._unknown((*at, str(key)), "unknown-key", message, str(key), checks, otherwise)
            elif (checked := checks[key](value, (*at, key))) is not None:
                sound[key] = checked
        return sound

    def _is(self, kind: type, expected: str, value: Any, at: Location) -> bool:
        if isinstance(value, kind):
            return True
        advice = " Write {} for an empty one." if value is None and kind is dict else ""
        if kind is str and isinstance(value, int | float):
            advice = " Put it in quotes."
        self._report(at, f"This must be {expected}, not {describe_type(value)}.{advice}")
        return False

    def _unknown(
        self, at: Location, code: str, message: str, name: str, known: Collection[str], otherwise: str = ""
    ) -> None:
        match, advice = self._nearest(name, known)
        self._add(Finding(at, message + (advice or otherwise), code=code, suggestion=match))

    def _nearest(self, name: str, known: Collection[str]) -> tuple[str | None, str]:
        """What was probably meant, and a sentence that says so."""
        self._suggestions_left -= 1
        match = nearest(name, known) if self._suggestions_left >= 0 else None
        return match, f" Did you mean {quote(match)}?" if match else ""

    def _report(self, at: Location, message: str, code: str = "") -> None:
        self._add(Finding(at, message, code=code))

    def _add(self, error: Finding) -> None:
        self.errors.append(error)
