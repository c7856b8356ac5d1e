"""One instance in a harness."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.records import Execution, HistoryRecord, Instance, TriggerResult, due_at
from statedeck.replay.records import export_record
from statedeck.runtime.arguments import check_name, json_object
from statedeck.runtime.ids import new_uuid
from statedeck.simulation.stand_ins import end_child
from statedeck.simulation.trace import Assertions, TraceRecord
from statedeck.store.durable import NO_TIES, Progress
from statedeck.text import quote

if TYPE_CHECKING:
    from statedeck.simulation.harness import Harness


class TestRun(Assertions):
    """One instance in a harness. It always shows the instance as it is now."""

    __test__ = False  # Or pytest would try to collect it.

    def __init__(self, harness: "Harness", uuid: str) -> None:
        self.harness = harness
        self.uuid = uuid

    @property
    def instance(self) -> Instance:
        instance = self.harness.runtime.get_instance(self.uuid)
        assert instance is not None
        return instance

    @property
    def state(self) -> str:
        return self.instance.current_state

    @property
    def context(self) -> JsonObject:
        return self.instance.context

    @property
    def due_at(self) -> datetime | None:
        """When its timeout fires, or that, its join or its queued command is tried again."""
        if (progress := self.unfinished) is not None:
            return progress.available_at if progress.is_runnable else None
        join_retry = (self.harness.store.get_ties(self.uuid) or NO_TIES).join_retry
        times = [due_at(self.instance), join_retry.retry_at if join_retry else None]
        return min((time for time in times if time is not None), default=None)

    @property
    def unfinished(self) -> Progress | None:
        """How far the execution has got that keeps it busy."""
        store = self.harness.store
        stored = store.get_execution((store.get_ties(self.uuid) or NO_TIES).execution or "")
        return None if stored is None else stored.progress

    @property
    def is_parked(self) -> bool:
        """Whether that execution waits for an operator."""
        return (progress := self.unfinished) is not None and progress.status == "parked"

    @property
    def execution(self) -> Execution | None:
        """Its latest queued event, or a child's initial chain."""
        return next(iter(self.harness.runtime.list_executions(self.uuid, 1)), None)

    @property
    def children(self) -> list["TestRun"]:
        """In the order started."""
        children = self.harness.runtime.get_children(self.uuid, limits.INTEGER)
        return [TestRun(self.harness, child.uuid) for child in children]

    @property
    def has_ended(self) -> bool:
        """Whether it is a child that its parent need not wait for."""
        return (self.harness.store.get_ties(self.uuid) or NO_TIES).has_ended

    @property
    def trouble(self) -> str | None:
        """Why work that nobody is waiting on does not get done."""
        ties, retry = self.harness.store.get_ties(self.uuid) or NO_TIES, self.instance.timeout_retry
        if (progress := self.unfinished) is not None and progress.last_error:
            return (
                f"its queued run is {'failing' if progress.is_runnable else 'parked'}: {progress.last_error}"
            )
        if ties.join_retry is not None:
            return f"its join is failing: {ties.join_retry.last_error}"
        return None if retry is None else f"its timeout is failing: {retry.last_error}"

    @property
    def trace(self) -> list[TraceRecord]:
        return [record for record in self.harness.trace if record.instance_uuid == self.uuid]

    def history(self) -> list[HistoryRecord]:
        """Oldest first."""
        return self.harness.runtime.get_history(self.uuid, limits.INTEGER)[::-1]

    def send(self, event: str, subject: object = None, **options: Any) -> TriggerResult:
        """Takes the options of `Runtime.trigger_event`, and raises what it raises. Then it settles."""
        result = self.harness.runtime.trigger_event(self.uuid, event, subject, **options)
        self.harness.settle()
        return result

    def queue(self, event: str, subject: object = None, **options: Any) -> Execution:
        """Takes the options of `Runtime.enqueue_event`. Nothing runs before `settle` or `advance`."""
        options.setdefault("idempotency_key", new_uuid())
        return self.harness.runtime.enqueue_event(self.uuid, event, subject, **options)

    def end(self, state: str, context: Mapping[str, Any] | None = None) -> None:
        """Has a child end in that state with these values in its context, running nothing of its own."""
        check_name(state, "The state")
        end_child(self.harness.runtime, self.uuid, state, json_object(context, "context"))
        self.harness.settle()

    def export_record(self) -> JsonObject:
        """The run as JSON with its secrets redacted, for `replay`."""
        return export_record(self.harness.runtime, self.uuid)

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
        self.harness._check_command_name(name)
