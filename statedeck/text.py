"""Rules for names, and the wording that error messages share."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta

from statedeck import limits

Location = tuple[str | int, ...]
"""The keys and list indexes that lead to a value inside a JSON document."""

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def name_fault(name: object) -> str | None:
    """Why `name` cannot name a workflow, state, event, handler or instance; None if it can."""
    if not isinstance(name, str):
        return "must be text"
    if not name.strip():
        return "must not be blank"
    if len(name) > limits.NAME_LENGTH:
        return f"has {len(name):,} characters, over the limit of {limits.NAME_LENGTH}"
    if _CONTROL.search(name):
        return "must not hold a control character"
    return None


def storable(text: str) -> str:
    """Error text with the characters that a database cannot hold replaced."""
    return _UNSTORABLE.sub("\ufffd", text)


def error_text(error: BaseException) -> str:
    """An application's exception as text. Its own `__str__` may be broken, which must not hide it."""
    try:
        return str(error)
    except Exception:
        return type(error).__name__


def printable(text: str) -> str:
    """Text that can neither drive a terminal nor break a line."""
    return _CONTROL.sub("\ufffd", text)


def shorten(text: str, length: int = limits.NAME_LENGTH) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(name: object) -> str:
    return f'"{printable(shorten(str(name)))}"'


def quote_all(names: Iterable[str], most: int = 12) -> str:
    quoted = [quote(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that `name` most likely misspells, ignoring letter case and stray spaces."""
    # difflib takes most of a second for one long name among 2,000 like it. Most runs never get here.
    from rapidfuzz import fuzz, process

    by_folded = {candidate.casefold(): candidate for candidate in known}
    folded = name.strip().casefold()[: limits.NAME_LENGTH]
    # Sorted, so that a tie goes the same way whatever the order of a set.
    match = process.extractOne(folded, sorted(by_folded), scorer=fuzz.ratio, score_cutoff=cutoff * 100)
    return by_folded[match[0]] if match else None


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    match = nearest(name, known, cutoff)
    return f" Did you mean {quote(match)}?" if match else ""


def format_path(location: Sequence[str | int]) -> str:
    """`("states", "a", "commands", 0)` as `states.a.commands[0]`."""
    parts = (f"[{step}]" if isinstance(step, int) else f".{printable(shorten(step))}" for step in location)
    return "".join(parts).removeprefix(".")


def describe_type(value: object) -> str:
    """What kind of value this is, in JSON's words where it has one."""
    match value:
        case None | bool():
            return json.dumps(value)
        case str():
            return "text"
        case int() | float():
            return "a number"
        case dict():
            return "an object"
        case list():
            return "a list"
    return f"a Python {type(value).__name__}"


def format_duration(duration: timedelta) -> str:
    """A duration as `1d 12h`, leaving out the units that are zero."""
    minutes, seconds = divmod(duration.seconds + duration.microseconds / 1e6, 60)
    hours, minutes = divmod(minutes, 60)
    amounts = {"d": duration.days, "h": hours, "m": minutes, "s": seconds}
    return " ".join(f"{amount:g}{unit}" for unit, amount in amounts.items() if amount) or "0s"
