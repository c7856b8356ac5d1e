"""One instance's share of the runtime's methods."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from statedeck.records import AvailableEvent, Execution, HistoryRecord, Instance, TriggerResult

if TYPE_CHECKING:
    from statedeck.runtime.runtime import Runtime


@dataclass(frozen=True)
class Handle:
    """Holds only the UUID: every call reads the store afresh."""

    _runtime: "Runtime" = field(repr=False)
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
