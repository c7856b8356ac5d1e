"""What a test can assert about the trace."""

from abc import ABC, abstractmethod
from typing import NoReturn

from statedeck.simulation.trace import TraceRecord, executions, in_times, matches
from statedeck.text import quote

_MOST_SHOWN = 40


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
