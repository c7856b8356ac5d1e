"""Makes a source's names fit for a definition, changing as few as it can."""

from collections import Counter
from collections.abc import Hashable

from statedeck import limits
from statedeck.definition.json_positions import Position
from statedeck.formats.report import Report
from statedeck.text import name_fault, printable, quote, shorten

_ROOM_FOR_A_NUMBER = 8


class Names:
    """The names of one kind of thing. Different things never end up with the same name."""

    def __init__(self, report: Report, kind: str) -> None:
        # An application sends events by name, so it has to follow when one is renamed.
        self._tell = report.change if kind == "event" else report.note
        self._kind = kind
        self._given: dict[Hashable, str] = {}
        self._taken: set[str] = set()
        self._clashes: Counter[str] = Counter()

    def get(self, written: str, at: Position | None, owner: Hashable = None) -> str:
        """The name for `written`. `owner` tells apart things that the source spells alike."""
        key = owner or written
        if key not in self._given:
            name = self._given[key] = self.spare(written)
            if name != written:
                is_usable = self._usable(written) == written
                why = "has a name that is already in use" if is_usable else "is not allowed as a name"
                self._tell(at, f"The {self._kind} {quote(written)} {why}, so it became {quote(name)}.")
        return self._given[key]

    def spare(self, wanted: str) -> str:
        """Takes the nearest name that is free."""
        name = base = self._usable(wanted)
        while name in self._taken:
            self._clashes[base] += 1
            name = f"{shorten(base, limits.NAME_LENGTH - _ROOM_FOR_A_NUMBER)} {self._clashes[base] + 1}"
        self._taken.add(name)
        return name

    def _usable(self, name: str) -> str:
        if self._kind == "event":
            name = name.lstrip("$")
        if name_fault(name):
            name = shorten(printable(" ".join(name.split()))) or "unnamed"
        return name
