"""What stands in for a handler, and what watches it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from statedeck.data import JsonObject
from statedeck.engine import Context
from statedeck.errors import InvalidArgumentError
from statedeck.records import CommandResult, ObserverEvent
from statedeck.runtime.handlers import check_plain_function
from statedeck.simulation.http import HttpResponse
from statedeck.simulation.stand_ins import StandIns
from statedeck.text import describe_type, quote

if TYPE_CHECKING:
    import httpx

Kind = Literal["command", "guard"]
_Result = CommandResult | HttpResponse | StandIns | None
Answer = _Result | bool | Exception | type[Exception] | Callable[[Any, Context], object]


class Mock:
    """Gives its answers in turn, and then the last one for good."""

    def __init__(
        self, kind: Kind, name: str, answers: Answer | Sequence[Answer], best_effort: bool | None = None
    ) -> None:
        self.best_effort = best_effort
        self._answers: list[Any] = list(answers) if isinstance(answers, list | tuple) else [answers]
        self._next = 0
        what = f"The mock of {kind} {quote(name)}"
        if not self._answers:
            raise InvalidArgumentError(f"{what} needs at least one answer.")
        plain, wanted = (bool, "True, False") if kind == "guard" else (_Result, "a CommandResult")
        for answer in self._answers:
            if callable(answer):
                check_plain_function(answer, what)
            elif not isinstance(answer, plain | Exception):
                raise InvalidArgumentError(
                    f"{what} is {describe_type(answer)}. Give {wanted}, an exception, "
                    "a function of (subject, ctx), or a list of those."
                )

    def __call__(self, subject: object, ctx: Context) -> object:
        answer = self._answers[min(self._next, len(self._answers) - 1)]
        self._next += 1
        if isinstance(answer, Exception):
            raise answer.with_traceback(None)
        if isinstance(answer, type) and issubclass(answer, Exception):
            raise answer
        return answer(subject, ctx) if callable(answer) else answer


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


@dataclass
class RecordingObserver:
    """An observer that keeps what it is told."""

    events: list[ObserverEvent] = field(default_factory=list)

    def __call__(self, event: ObserverEvent) -> None:
        self.events.append(event)

    @property
    def states(self) -> list[str]:
        return [event.state for event in self.events]
