"""One instance in a harness."""

from collections.abc import Mapping
from typing import Any

from statedeck.records import TriggerResult
from statedeck.runtime.arguments import check_name, json_object
from statedeck.simulation.run import SandboxRun
from statedeck.simulation.stand_ins import end_child
from statedeck.testing.assertions import Assertions
from statedeck.text import quote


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

    def assert_state(self, expected: str) -> None:
        __tracebackhide__ = True
        instance = self.instance
        if instance.current_state == expected:
            return
        actual = f"state {quote(instance.current_state)}"
        if recent := self.history()[-10:]:
            rejections = {"guard-rejected": " (rejected)", "failure": " (failed)", "success": ""}
            actual += ", after " + ", ".join(step.event_name + rejections[step.outcome] for step in recent)
        if trouble := self.trouble:
            actual += f"; {trouble}"
        if running := [child for child in self.children if not child.has_ended]:
            first = running[0]
            actual += f"; {len(running):,} of its children still running, the first in {quote(first.state)}"
            actual += f", where {first.trouble}" if first.trouble else ""
        self._fail(f"state {quote(expected)}", actual)

    def _check_command_name(self, name: str) -> None:
        self.sandbox.check_name("command", name)
