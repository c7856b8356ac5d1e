"""One instance in a sandbox."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from statedeck import engine, limits
from statedeck.data import JsonObject
from statedeck.errors import InvalidArgumentError
from statedeck.records import Execution, FailedAttempt, HistoryRecord, Instance, Timer, due_at
from statedeck.replay.records import export_record
from statedeck.runtime.ids import new_uuid
from statedeck.simulation.sandbox import Sandbox
from statedeck.simulation.stand_ins import is_stand_in
from statedeck.simulation.trace import TraceRecord
from statedeck.store.durable import NO_INTERNALS, Progress
from statedeck.text import did_you_mean, quote


class SandboxRun:
    """It always shows the instance as it is now."""

    def __init__(self, sandbox: Sandbox, uuid: str) -> None:
        self.sandbox = sandbox
        self.uuid = uuid

    @property
    def instance(self) -> Instance:
        instance = self.sandbox.get_instance(self.uuid)
        assert instance is not None
        return instance

    @property
    def state(self) -> str:
        return self.instance.current_state

    @property
    def active_states(self) -> list[str]:
        """The active states that have no children."""
        return self.instance.active_states

    @property
    def timers(self) -> list[Timer]:
        """Those of every active state, disarmed ones too."""
        instance = self.instance
        rules = self.sandbox.governing_definition(instance)
        return [] if instance.terminated else engine.timers_of(rules, instance)

    def timer_due_at(self, event: str, state: str | None = None) -> datetime:
        """When the timeout of that event fires or is tried again. Of several, the first."""
        timers = [each for each in self.timers if each.due_at]
        times = [each.due_at for each in timers if each.event == event and state in (None, each.state)]
        if not times:
            owner = f" of {quote(state)}" if state else ""
            hint = did_you_mean(event, {each.event for each in timers} - {event})
            raise InvalidArgumentError(f"No timeout {quote(event)}{owner} is running.{hint}")
        return min(filter(None, times))

    @property
    def context(self) -> JsonObject:
        return self.instance.context

    @property
    def due_at(self) -> datetime | None:
        """When its next timeout fires, or that, its join or its queued command is tried again."""
        if (progress := self.unfinished) is not None:
            return progress.available_at if progress.is_runnable else None
        join_retry = (self.sandbox.store.get_internals(self.uuid) or NO_INTERNALS).join_retry
        times = [due_at(self.instance), join_retry.retry_at if join_retry else None]
        return min((time for time in times if time is not None), default=None)

    @property
    def unfinished(self) -> Progress | None:
        """How far the execution has got that keeps it busy."""
        store = self.sandbox.store
        stored = store.get_execution((store.get_internals(self.uuid) or NO_INTERNALS).execution or "")
        return None if stored is None else stored.progress

    @property
    def is_parked(self) -> bool:
        """Whether that execution waits for an operator."""
        return (progress := self.unfinished) is not None and progress.status == "parked"

    @property
    def execution(self) -> Execution | None:
        """Its latest queued event, or a child's initial chain."""
        return next(iter(self.sandbox.list_executions(self.uuid, 1)), None)

    @property
    def children(self) -> Sequence["SandboxRun"]:
        """In the order started."""
        children = self.sandbox.get_children(self.uuid, limits.INTEGER)
        return [SandboxRun(self.sandbox, child.uuid) for child in children]

    @property
    def has_ended(self) -> bool:
        """Whether it is a child that its parent need not wait for."""
        return (self.sandbox.store.get_internals(self.uuid) or NO_INTERNALS).has_ended

    @property
    def trouble(self) -> str | None:
        """Why work that nobody is waiting on does not get done."""
        internals, retry = (
            self.sandbox.store.get_internals(self.uuid) or NO_INTERNALS,
            self.instance.timeout_retry,
        )
        if (progress := self.unfinished) is not None and progress.last_error:
            return (
                f"its queued run is {'failing' if progress.is_runnable else 'parked'}: {progress.last_error}"
            )
        if internals.join_retry is not None:
            return f"its join is failing: {internals.join_retry.last_error}"
        if not is_stand_in(self.instance.workflow_name) and (refusal := self._refusal_of_parent) is not None:
            return refusal.error[:1].lower() + refusal.error[1:]
        return None if retry is None else f"its timeout is failing: {retry.last_error}"

    @property
    def was_sent(self) -> str | None:
        """The event that a stand-in was sent when its parent ended. It goes on waiting to be ended."""
        refusal = self._refusal_of_parent if is_stand_in(self.instance.workflow_name) else None
        return refusal.event_name if refusal else None

    @property
    def _refusal_of_parent(self) -> FailedAttempt | None:
        """No handler's doing: the child had no such event to be sent."""
        latest = [] if self.has_ended else self.sandbox.store.get_failed_attempts(self.uuid, 1)
        return next((each for each in latest if each.error.startswith("Its parent ended")), None)

    @property
    def trace(self) -> list[TraceRecord]:
        return [record for record in self.sandbox.trace if record.instance_uuid == self.uuid]

    def history(self) -> list[HistoryRecord]:
        """Oldest first."""
        return self.sandbox.get_history(self.uuid, limits.INTEGER)[::-1]

    def queue(self, event: str, subject: object = None, **options: Any) -> Execution:
        """Takes the options of `Runtime.enqueue_event`. Nothing runs before `settle` or `advance`."""
        options.setdefault("idempotency_key", new_uuid())
        return self.sandbox.enqueue_event(self.uuid, event, subject, **options)

    def terminate(self) -> None:
        """Ends it where it is, as an operator can."""
        self.sandbox.terminate_instance(self.uuid)

    def export_record(self) -> JsonObject:
        """The run as JSON with its secrets redacted, for `replay`."""
        return export_record(self.sandbox, self.uuid)
