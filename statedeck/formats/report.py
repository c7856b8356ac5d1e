"""What an import left out, changed or guessed."""

from statedeck.definition import Finding
from statedeck.definition.json_positions import Position

BEHAVIOUR = "changed-behaviour"
"""The `code` of an entry after which the workflow may not do what its source does."""
_MOST_LISTED = 1_000


def changes_behaviour(entry: Finding) -> bool:
    return entry.code == BEHAVIOUR


class Report:
    def __init__(self) -> None:
        self._entries: dict[tuple[Position | None, str], str] = {}

    def change(self, at: Position | None, message: str) -> None:
        """For a guess, or a difference in how the workflow runs."""
        self._entries[at, message] = BEHAVIOUR

    def note(self, at: Position | None, message: str) -> None:
        """For what makes no difference to a run."""
        self._entries[at, message] = ""

    def report(self) -> list[Finding]:
        """Changes of behaviour first, and then in the order of the source."""
        entries = sorted(self._entries, key=lambda entry: (not self._entries[entry], entry[0] or (0, 0)))
        listed, rest = entries[:_MOST_LISTED], entries[_MOST_LISTED:]
        findings = [
            Finding((), text, at and at[0], at and at[1], self._entries[at, text]) for at, text in listed
        ]
        if rest:
            message = f"{len(rest):,} more entries are not listed, past the limit of {_MOST_LISTED:,}."
            findings.append(Finding((), message, code=self._entries[rest[0]]))
        return findings
