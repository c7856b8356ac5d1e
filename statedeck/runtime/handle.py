"""One instance's share of the runtime's methods."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from statedeck.records import AvailableEvent, Execution, HistoryRecord, Instance, TriggerResult


class _Runtime(Protocol):
    def get_instance(self, uuid: str) -> Instance | None: ...

    def trigger_event(self, *arguments: Any, **options: Any) -> TriggerResult: ...

    def enqueue_event(self, *arguments: Any, **options: Any) -> Execution: ...

    def get_available_events(self, uuid: str) -> list[AvailableEvent]: ...

    def get_history(self, uuid: str, limit: int, offset: int) -> list[HistoryRecord]: ...


@dataclass(frozen=True)
class Handle:
    """Holds only the UUID: every call reads the store afresh."""

    _runtime: _Runtime = field(repr=False)
    uuid: str

    def get_instance(self) -> Instance | None:
        return self._runtime.get_instance(self.uuid)

    def trigger_event(self, event_name: str, *arguments: Any, **options: Any) -> TriggerResult:
        return self._runtime.trigger_event(self.uuid, event_name, *arguments, **options)

    def enqueue_event(self, event_name: str, *arguments: Any, **options: Any) -> Execution:
        return self._runtime.enqueue_event(self.uuid, event_name, *arguments, **options)

    def get_available_events(self) -> list[AvailableEvent]:
        return self._runtime.get_available_events(self.uuid)

    def get_history(self, limit: int = 50, offset: int = 0) -> list[HistoryRecord]:
        return self._runtime.get_history(self.uuid, limit, offset)
