"""What watches a test's handlers and entries."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from statedeck.data import JsonObject, freeze
from statedeck.records import ObserverEvent
from statedeck.runtime.interceptors import HandlerCall, HandlerKind, Proceed
from statedeck.runtime.options import Clock
from statedeck.simulation.mocking import FAKED_REQUEST

if TYPE_CHECKING:
    import httpx


@dataclass(frozen=True)
class Call:
    """One call of a handler. `input` is the subject, and `context` is as the handler found it."""

    input: Any
    context: JsonObject
    output: Any
    error: Exception | None
    time: datetime
    instance_uuid: str
    # What an `http` command would have sent, if an HttpResponse answered it.
    request: "httpx.Request | None" = None


@dataclass
class Spy:
    """The calls of one command or guard, oldest first, those of events that rolled back included."""

    name: str
    calls: list[Call] = field(default_factory=list)

    @property
    def called(self) -> bool:
        return bool(self.calls)

    @property
    def call_count(self) -> int:
        return len(self.calls)

    @property
    def first_call(self) -> Call | None:
        return self.calls[0] if self.calls else None

    @property
    def last_call(self) -> Call | None:
        return self.calls[-1] if self.calls else None


class Spies:
    """The interceptor that tells each spy of its handler's calls."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._spies: dict[tuple[HandlerKind, str], Spy] = {}

    def on(self, kind: HandlerKind, name: str) -> Spy:
        return self._spies.setdefault((kind, name), Spy(name))

    def __call__(self, call: HandlerCall, proceed: Proceed) -> object:
        if (spy := self._spies.get((call.kind, call.name))) is None:
            return proceed()
        context, output, error = freeze(call.ctx.context), None, None
        call.shared.pop(FAKED_REQUEST, None)
        try:
            output = proceed()
        except Exception as raised:
            error = raised
            raise
        finally:
            now, request = self._clock.now(), call.shared.get(FAKED_REQUEST)
            spy.calls.append(Call(call.subject, context, output, error, now, call.instance.uuid, request))
        return output


@dataclass
class RecordingObserver:
    """An observer that keeps what it is told."""

    events: list[ObserverEvent] = field(default_factory=list)

    def __call__(self, event: ObserverEvent) -> None:
        self.events.append(event)

    @property
    def states(self) -> list[str]:
        return [event.state for event in self.events]
