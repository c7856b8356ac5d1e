"""What a handler is given, and what the engine asks of whoever runs it."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Protocol

from statedeck.data import JsonObject
from statedeck.definition import HandlerRef, Transition
from statedeck.definition.expressions import Expression

if TYPE_CHECKING:
    from sqlalchemy import Connection


@dataclass(frozen=True, slots=True)
class Durable:
    """What a queued command knows of its execution. Only `attempt` differs between its retries."""

    execution_uuid: str
    command_id: str
    attempt: int
    # Renews the lease, or raises ExecutionLeaseLostError.
    heartbeat: Callable[[], None] = field(repr=False)

    @property
    def idempotency_key(self) -> str:
        return f"{self.execution_uuid}:{self.command_id}"


@dataclass(slots=True)
class Context:
    """The `ctx` of a command or guard. Only a command's `context` can be changed."""

    context: JsonObject
    metadata: JsonObject
    trigger_metadata: JsonObject
    command_metadata: JsonObject
    now: datetime
    from_state: str | None
    to_state: str
    transition_uuid: str
    instance_uuid: str
    key: str | None
    workflow_name: str
    _effects: "Effects" = field(repr=False)
    durable: Durable | None = None
    _active: Container[str] = field(default=(), repr=False)

    def is_active(self, state: str) -> bool:
        """A step's states change after its onExit and its own commands, and before its onEnter."""
        return state in self._active

    @property
    def connection(self) -> "Connection":
        """The connection that this event commits on. On SQLite, other writers wait from here on."""
        return self._effects.connection()


class Command(NamedTuple):
    """A command with its subject already bound."""

    call: Callable[[Context], object]
    best_effort: bool


class Evaluator(Protocol):
    """What the engine itself asks of a run's `BuiltIns`."""

    def check_input(self, event: Transition) -> None: ...

    def subject_to_keep(self, event: Transition) -> object: ...

    def deadline(self, event_name: str, at: Expression, ctx: Context) -> datetime: ...


class Effects(Protocol):
    """The world outside the engine. A live run, a simulation and a replay differ only in this."""

    max_on_enter_depth: int

    @property
    def built_ins(self) -> Evaluator: ...

    def now(self) -> datetime: ...

    def stopwatch(self) -> float:
        """Seconds from any fixed point, for timing commands."""

    def new_uuid(self) -> str: ...

    def ask_guard(self, guard: HandlerRef, ctx: Context) -> object: ...

    def find_command(self, command: HandlerRef) -> Command:
        """What this raises ends the run even for a best-effort command."""

    def connection(self) -> "Connection": ...
