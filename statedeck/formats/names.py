"""Makes a source's names fit for a definition, changing as few as it can."""

from collections import Counter
from collections.abc import Hashable

from statedeck import limits
from statedeck.definition.json_positions import Position
from statedeck.formats.chart import Chart
from statedeck.text import name_fault, printable, quote, shorten

_ROOM_FOR_A_NUMBER = 8


class Names:
    """The names of one kind of thing. Different things never end up with the same name."""

    def __init__(self, chart: Chart, kind: str) -> None:
        self._chart = chart
        self._kind = kind
        self._given: dict[Hashable, str] = {}
        self._taken: set[str] = set()
        self._clashes: Counter[str] = Counter()

    def get(self, written: str, at: Position | None, owner: Hashable = None) -> str:
        """The name for `written`. `owner` tells apart things that the source spells alike."""
        key = owner or written
        if key not in self._given:
            name = base = self._usable(written)
            while name in self._taken:
                self._clashes[base] += 1
                name = f"{shorten(base, limits.NAME_LENGTH - _ROOM_FOR_A_NUMBER)} {self._clashes[base] + 1}"
            if name != written:
                why = "is not allowed as a name" if base != written else "has a name that is already in use"
                self._chart.note(at, f"The {self._kind} {quote(written)} {why}, so it became {quote(name)}.")
            self._given[key] = name
            self._taken.add(name)
        return self._given[key]

    def _usable(self, name: str) -> str:
        if self._kind == "event":
            name = name.lstrip("$")
        if name_fault(name):
            name = shorten(printable(" ".join(name.split()))) or "unnamed"
        return name
