"""The real runtime on the memory store, with mocks and a trace between the engine and the handlers."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from statedeck import engine
from statedeck.data import freeze
from statedeck.definition import Definition, HandlerRef
from statedeck.engine import Command, Context
from statedeck.errors import WorkflowError
from statedeck.records import CommandResult, Instance
from statedeck.runtime import Runtime
from statedeck.runtime.calls import Calls
from statedeck.runtime.catalog import Catalog
from statedeck.runtime.handlers import Handler, Handlers
from statedeck.runtime.observers import Observers
from statedeck.runtime.options import Options
from statedeck.runtime.runtime import standing_in
from statedeck.runtime.services import Services
from statedeck.store import MemoryStore, Transaction
from statedeck.store.base import DEFAULT_LOCK_SECONDS
from statedeck.store.blocks import block
from statedeck.testing.mocks import Call, Kind, Mock, Spy
from statedeck.testing.trace import TraceKind, TraceRecord
from statedeck.text import error_text, quote

if TYPE_CHECKING:
    from sqlalchemy import Connection

_UNHEARD = logging.Logger("statedeck.testing", logging.CRITICAL)  # Outside the tree of loggers.
_SUCCESS: dict[Kind, Handler] = {"command": lambda subject, ctx: None, "guard": lambda subject, ctx: True}


class Sandbox(Runtime):
    """With a `lender` it has that runtime's handlers. With none, a handler that nobody gave succeeds."""

    def __init__(self, options: Options, lender: Runtime | None) -> None:
        store, handlers = MemoryStore() if lender is None else _StandInStore(self, lender), Handlers()
        catalog, observers = Catalog(store, options, handlers), Observers((), None, options.masker)
        self._services = Services(
            store, options, handlers, catalog, observers, partial(_WatchedCalls, self), _UNHEARD
        )
        self.lender = lender
        self.mocks: dict[tuple[Kind, str], Mock] = {}
        self.spies: dict[tuple[Kind, str], Spy] = {}
        self.unmocked: set[str] = set()
        self.trace: list[TraceRecord] = []
        # The calls of each command since its instance's timeout first fired.
        self.attempts: dict[str, Counter[str]] = {}
        self._followers: dict[int, tuple[HandlerRef, tuple[HandlerRef, ...]]] = {}
        if lender is not None:
            handlers.commands.update(lender.handlers.commands)
            handlers.guards.update(lender.handlers.guards)
            handlers.subject_loaders.update(lender.handlers.subject_loaders)

    def commands_after(self, ref: HandlerRef, instance: Instance) -> tuple[HandlerRef, ...]:
        """The commands that run only if `ref` lets them."""
        if id(ref) not in self._followers:
            self._index(self.governing_definition(instance))
        return self._followers.get(id(ref), (ref, ()))[1]

    def _index(self, definition: Definition) -> None:
        """By identity, since equal references stand in many places. Keeping each keeps its id its own."""
        for _, transition in definition.declared_transitions():
            commands = transition.commands
            self._followers |= {id(ref): (ref, ()) for ref in transition.guards}
            self._followers |= {id(ref): (ref, commands[n:]) for n, ref in enumerate(commands, 1)}
            if transition.guard is not None:
                self._followers[id(transition.guard)] = transition.guard, commands


class _StandInStore(MemoryStore):
    """A borrowed handler may call the runtime that it was written for, and must reach the sandbox.

    Every handler, subject loader and after-commit callback runs within `transaction`.
    """

    def __init__(self, sandbox: Sandbox, lender: Runtime) -> None:
        super().__init__()
        self._sandbox = sandbox
        self._lender = lender

    @block
    def transaction(self, lock_seconds: float = DEFAULT_LOCK_SECONDS) -> Iterator[Transaction]:
        with standing_in(self._sandbox.services, self._lender), super().transaction(lock_seconds) as opened:
            yield opened


class _WatchedCalls(Calls):
    def __init__(self, sandbox: Sandbox, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._sandbox = sandbox
        self._earlier_attempts: Counter[str] = Counter()
        self._attempts: Counter[str] = Counter()
        if self._cause is engine.TIMEOUT_TRIGGER:
            uuid = self._instance.uuid
            if self._instance.timeout_retry is not None:
                self._earlier_attempts = sandbox.attempts.get(uuid, Counter())
            self._attempts = sandbox.attempts[uuid] = self._earlier_attempts.copy()

    def connection(self) -> "Connection":
        raise WorkflowError(f"A test has no SQL connection to give {quote(self._handler)}. Mock it.")

    def ask_guard(self, guard: HandlerRef, ctx: Context) -> object:
        answer = None
        stand_in = self._stand_in("guard", guard)
        ask = partial(self._call, stand_in) if stand_in else partial(super().ask_guard, guard)
        try:
            answer = self._spied("guard", guard.name, Command(ask, best_effort=False), ctx)
        finally:
            if not answer:
                self._skip_after(guard, f"{guard.name} did not pass")
        return answer

    def find_command(self, command: HandlerRef) -> Command:
        if (stand_in := self._stand_in("command", command)) is None:
            found = super().find_command(command)
        else:
            best_effort = stand_in.best_effort if isinstance(stand_in, Mock) else None
            if best_effort is None:
                real = None if command.is_built_in else self._handlers.commands.get(command.name)
                best_effort = real is not None and real.best_effort
            found = Command(partial(self._call, stand_in), best_effort)
        return found._replace(call=partial(self._traced, command, found))

    def _stand_in(self, kind: Kind, ref: HandlerRef) -> Handler | None:
        stand_in: Handler | None = self._sandbox.mocks.get((kind, ref.name))
        registered = self._handlers.commands if kind == "command" else self._handlers.guards
        if stand_in is None:
            if ref.is_built_in or ref.name in registered or self._sandbox.lender is not None:
                return None
            self._sandbox.unmocked.add(ref.name)
            stand_in = _SUCCESS[kind]
        # As a Python handler, so that it is given the loaded subject.
        self._turn_to(dataclasses.replace(ref, when=None, assignments=None))
        return stand_in

    def _spied(self, kind: Kind, name: str, handler: Command, ctx: Context) -> object:
        if (spy := self._sandbox.spies.get((kind, name))) is None:
            return handler.call(ctx)
        context, output, error = freeze(ctx.context), None, None
        try:
            output = handler.call(ctx)
        except Exception as raised:
            error = raised
            raise
        finally:
            subject = self._subject if self._subject_copy is None else self._subject_copy
            spy.calls.append(Call(subject, context, output, error, ctx.now, ctx.instance_uuid))
        return output

    def _traced(self, ref: HandlerRef, command: Command, ctx: Context) -> object:
        attempt = self._attempts[ref.name] = self._earlier_attempts[ref.name] + 1
        self._note("start" if attempt == 1 else "retry", ref, attempt)
        try:
            answer = self._spied("command", ref.name, command, ctx)
        except Exception as error:
            self._note_failure(ref, command, attempt, f"{type(error).__name__}: {error_text(error)}")
            raise
        if isinstance(answer, CommandResult):
            detail = ": ".join(str(part) for part in (answer.code, answer.message) if part)
            if answer.ok:
                self._note("complete", ref, attempt, detail)
            else:
                self._note_failure(ref, command, attempt, detail)
        elif answer is None:
            self._note("complete", ref, attempt)
        else:
            self._note_failure(ref, command, attempt, f"It returned a {type(answer).__name__}")
        return answer

    def _note_failure(self, ref: HandlerRef, command: Command, attempt: int, detail: str) -> None:
        self._note("fail", ref, attempt, detail)
        if not command.best_effort:
            self._skip_after(ref, f"{ref.name} failed")

    def _skip_after(self, ref: HandlerRef, why: str) -> None:
        for skipped in self._sandbox.commands_after(ref, self._instance):
            self._note("skip", skipped, detail=why)

    def _note(self, kind: TraceKind, ref: HandlerRef, attempt: int = 1, detail: str = "") -> None:
        self._sandbox.trace.append(
            TraceRecord(kind, ref.name, self.now(), self._instance.uuid, attempt, detail)
        )
