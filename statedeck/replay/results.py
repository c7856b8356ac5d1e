"""What a replay gives."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from statedeck.data import JsonObject
from statedeck.records import HistoryRecord, Record

Verdict = Literal["matched", "differs", "cannot-tell"]
Kind = Literal[
    "state", "outcome", "commands", "request", "context", "timeout", "join", "refused", "error", "cannot-tell"
]


def overall_verdict(verdicts: Iterable[str]) -> Verdict:
    """One difference outweighs any doubt, and one doubt any number of matches."""
    found = set(verdicts) - {"matched"}
    return "differs" if "differs" in found else "cannot-tell" if found else "matched"


class Finding(NamedTuple):
    """`message` quotes no instance data, so runs that differ in the same way have the same one."""

    kind: Kind
    message: str
    expected: Any = None
    actual: Any = None


class Discrepancy(Record, frozen=True):
    """`step` counts the record's history from 1; 0 is the start. `state` is named as in the record."""

    kind: Kind
    step: int
    state: str
    event: str | None
    message: str
    expected: Any = None
    actual: Any = None

    def __str__(self) -> str:
        return f"Step {self.step}: {self.message}" if self.step else f"At the start: {self.message}"


class RunResult(Record, frozen=True):
    """`history` is oldest first."""

    state: str
    context: JsonObject
    history: list[HistoryRecord]
    active_states: list[str]


class Replay(Record, frozen=True):
    """`actual` is as far as the replay got: it stops where it leaves the recorded path, or cannot tell."""

    verdict: Verdict
    expected: RunResult
    actual: RunResult
    discrepancies: list[Discrepancy]

    @property
    def matched(self) -> bool:
        return self.verdict == "matched"

    def __repr__(self) -> str:
        """A failed `assert replay(...).matched` shows this."""
        return f"<Replay {' '.join([self.verdict, *map(str, self.discrepancies)])}>"
