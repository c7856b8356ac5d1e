"""Finds the line and column of each value in JSON text, which the parser does not keep."""

import json
import re
from typing import NamedTuple

from statedeck import limits
from statedeck.text import Location

Position = tuple[int, int]
# More than a real definition has values. Past it, a finding gets the position of a value around its own.
MOST_POSITIONS = 250_000

_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}\[\]]|[^\s,{}\[\]"]+')


class Scan(NamedTuple):
    positions: dict[Location, Position]
    repeats: list[tuple[Location, Position]]


def scan_json(text: str) -> Scan:
    """Scans text that is known to parse. A member's position is that of its key."""
    scan = Scan({}, [])
    path: list[str | int] = []
    keys_seen: list[set[str] | None] = []  # For each open bracket; None for a list.
    line, line_start, scanned = 1, 0, 0
    for token in _TOKEN.finditer(text):
        start, first = token.start(), token[0][0]
        if first in "}]":
            path.pop()
            keys_seen.pop()
            continue
        if newlines := text.count("\n", scanned, start):
            line, line_start = line + newlines, text.rfind("\n", scanned, start) + 1
        scanned, position = start, (line, start - line_start + 1)

        keys = keys_seen[-1] if keys_seen else None
        if keys is not None and token[2]:
            path[-1] = key = json.loads(token[1]) if "\\" in token[1] else token[1][1:-1]
            if key in keys and len(scan.repeats) < limits.ERRORS:
                scan.repeats.append((tuple(path), position))
            keys.add(key)
        elif keys is None and path:
            path[-1] = int(path[-1]) + 1
        is_kept = len(path) <= limits.NESTING and len(scan.positions) < MOST_POSITIONS
        if is_kept and (keys is None or token[2]):
            scan.positions[tuple(path)] = position
        if first in "{[":
            path.append(-1)
            keys_seen.append(set() if first == "{" else None)
    return scan
