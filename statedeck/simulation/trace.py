"""What each command did, and the assertions about it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NoReturn

import re2

from statedeck.text import quote

TraceKind = Literal["start", "retry", "complete", "fail", "skip"]

_MOST_SHOWN = 40


@dataclass(frozen=True)
class TraceRecord:
    """A call opens with "start", or "retry" if its timeout, join or queued run is being tried again, and
    ends with "complete" or "fail". A command that a rejection or a failure kept from running has one "skip".
    """

    kind: TraceKind
    name: str
    time: datetime
    instance_uuid: str
    attempt: int = 1
    # The result's code and message, the exception, or why it was skipped.
    detail: str = ""

    def __str__(self) -> str:
        attempt = f", attempt {self.attempt}" if self.kind == "retry" else ""
        detail = f": {self.detail}" if self.detail else ""
        return f"{self.time:%Y-%m-%d %H:%M:%S}  {self.kind:<8}  {self.name}{attempt}{detail}"


def calls_in(trace: Iterable[TraceRecord]) -> Counter[str]:
    return Counter(record.name for record in trace if record.kind in ("start", "retry"))


def executions(trace: Iterable[TraceRecord], name: str) -> int:
    return calls_in(trace)[name]


def in_times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def matches(pattern: str, text: str) -> bool:
    """Whether `text` holds `pattern`, as it is written or as a regular expression.

    RE2 takes linear time, and a scenario's pattern may come from anyone who can edit a draft.
    """
    options = re2.Options()
    options.log_errors = False
    try:
        return pattern in text or re2.search(pattern, text, options) is not None
    except re2.error:
        return False


class Assertions(ABC):
    """What can be asserted of a harness as a whole and of one run alike."""

    @property
    @abstractmethod
    def trace(self) -> list[TraceRecord]: ...

    @abstractmethod
    def _check_command_name(self, name: str) -> None:
        """Refuses a misspelt name, which would otherwise pass as never executed."""

    def _records_of(self, name: str) -> list[TraceRecord]:
        self._check_command_name(name)
        return [record for record in self.trace if record.name == name]

    def assert_executed(self, name: str, times: int | None = None) -> None:
        """The command was called that many times, by default at least once, whatever came of it."""
        __tracebackhide__ = True
        count = executions(self._records_of(name), name)
        if count == 0 if times is None else count != times:
            wanted = "at least once" if times is None else in_times(times)
            self._fail(f"{quote(name)} executed {wanted}", f"executed {in_times(count)}")

    def assert_retried(self, name: str, min_attempts: int = 2) -> None:
        """The command was retried, and took at least `min_attempts` calls, the first included."""
        __tracebackhide__ = True
        attempts = max((each.attempt for each in self._records_of(name) if each.kind == "retry"), default=0)
        if attempts == 0 or attempts < min_attempts:
            actual = f"{attempts} attempts" if attempts else "never retried"
            self._fail(f"{quote(name)} retried, with at least {min_attempts} attempts", actual)

    def assert_failed(self, name: str, pattern: str = "") -> None:
        """The command raised or was not ok at least once, with `pattern` in its code or message."""
        __tracebackhide__ = True
        failures = [record.detail for record in self._records_of(name) if record.kind == "fail"]
        if not any(matches(pattern, failure) for failure in failures):
            wanted = f"{quote(name)} failed" + (f" with {quote(pattern)}" if pattern else "")
            self._fail(wanted, f"failed with {quote(failures[-1])}" if failures else "never failed")

    def _fail(self, expected: str, actual: str) -> NoReturn:
        __tracebackhide__ = True
        trace = self.trace
        lines = [f"  {record}" for record in trace[-_MOST_SHOWN:]] or ["  No command has run."]
        if len(trace) > _MOST_SHOWN:
            lines.insert(0, f"  ({len(trace) - _MOST_SHOWN:,} earlier records)")
        raise AssertionError("\n".join([f"Expected: {expected}", f"Actual:   {actual}", "Trace:", *lines]))
