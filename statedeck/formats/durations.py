"""Reads a length of time as other formats write it."""

import re

_SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        0.001: "ms millisecond milliseconds",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3_600: "h hr hrs hour hours",
        86_400: "d day days",
        604_800: "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_NUMBER = r"(?:[0-9]{1,15}(?:\.[0-9]{1,15})?|\.[0-9]{1,15})(?:e-[0-9]{1,2})?"
_AMOUNT = re.compile(rf"({_NUMBER}) ?([a-z]+)")
_AMOUNTS = re.compile(rf"(?:{_NUMBER} ?[a-z]+ ?){{1,6}}")
# Before the T, an M would be months, which have no fixed length.
_ISO = re.compile(r"p([0-9.wd]*)(?:t([0-9.hms]+))?")


def parse_seconds(text: str) -> float | None:
    """`500ms`, `1d 12h`, `2 minutes` or ISO 8601's `P7D` in seconds. None for anything else."""
    text = text.strip().lower()
    if iso := _ISO.fullmatch(text):
        text = iso[1] + (iso[2] or "")
    amounts = _AMOUNT.findall(text) if _AMOUNTS.fullmatch(text) else []
    if not amounts or any(unit not in _SECONDS for _, unit in amounts):
        return None
    return round(sum(float(number) * _SECONDS[unit] for number, unit in amounts), 6)
