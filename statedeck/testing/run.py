"""One instance in a harness."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NoReturn

from statedeck.errors import InvalidArgumentError
from statedeck.records import TriggerResult
from statedeck.runtime.arguments import check_name, json_object, utc_time
from statedeck.simulation.expectations import describe_state, timeout_names, timer_mismatch
from statedeck.simulation.run import SandboxRun
from statedeck.simulation.stand_ins import end_child
from statedeck.testing.assertions import Assertions
from statedeck.text import did_you_mean, quote, quote_all


class TestRun(SandboxRun, Assertions):
    """One instance in a harness. It always shows the instance as it is now."""

    __test__ = False  # Or pytest would try to collect it.

    @property
    def children(self) -> list["TestRun"]:
        """In the order started."""
        return [TestRun(self.sandbox, child.uuid) for child in super().children]

    def send(self, event: str, subject: object = None, **options: Any) -> TriggerResult:
        """Takes the options of `Runtime.trigger_event`, and raises what it raises. Then it settles."""
        result = self.sandbox.trigger_event(self.uuid, event, subject, **options)
        self.sandbox.settle()
        return result

    def end(self, state: str, context: Mapping[str, Any] | None = None) -> None:
        """Has a child end in that state with these values in its context, running nothing of its own."""
        check_name(state, "The state")
        end_child(self.sandbox, self.uuid, state, json_object(context, "context"))
        self.sandbox.settle()

    def terminate(self) -> None:
        super().terminate()
        self.sandbox.settle()

    def assert_state(self, expected: str) -> None:
        """Of the innermost state that holds all active ones."""
        __tracebackhide__ = True
        if self.state != expected:
            self._fail_at(f"state {quote(expected)}")

    def assert_active(self, state: str, *others: str) -> None:
        """Each is active, as a leaf or as a parent. Other states may be too."""
        __tracebackhide__ = True
        if not self.instance.entered_at.keys() >= {state, *others}:
            self._fail_at(f"{quote_all([state, *others])} active")

    def assert_active_states(self, *leaves: str) -> None:
        """These are all the active states that have no children, in any order."""
        __tracebackhide__ = True
        if set(self.active_states) != set(leaves):
            self._fail_at(f"the active states {quote_all(leaves)}")

    def assert_timer(self, event: str, due: datetime | timedelta | bool = True) -> None:
        """The timeout of that event is due at that time or after that long; or is running, or is off."""
        __tracebackhide__ = True
        if event not in (known := timeout_names(self.sandbox.governing_definition(self.instance))):
            raise InvalidArgumentError(f"There is no timeout {quote(event)}.{did_you_mean(event, known)}")
        wanted = due if isinstance(due, timedelta | bool) else utc_time(due, "The time")
        if mismatch := timer_mismatch(self.timers, event, wanted, self.sandbox.now()):
            self._fail(f"the timeout {quote(event)} {mismatch[0]}", mismatch[1])

    def _fail_at(self, expected: str) -> NoReturn:
        __tracebackhide__ = True
        actual = f"state {describe_state(self.state, self.active_states)}"
        actual += ", terminated" * self.instance.terminated
        if recent := self.history()[-10:]:
            rejections = {"guard-rejected": " (rejected)", "failure": " (failed)", "success": ""}
            actual += ", after " + ", ".join(step.event_name + rejections[step.outcome] for step in recent)
        if trouble := self.trouble:
            actual += f"; {trouble}"
        if running := [child for child in self.children if not child.has_ended]:
            first = running[0]
            actual += f"; {len(running):,} of its children still running, the first in {quote(first.state)}"
            actual += f", where {first.trouble}" if first.trouble else ""
        self._fail(expected, actual)

    def _check_command_name(self, name: str) -> None:
        self.sandbox.check_name("command", name)
