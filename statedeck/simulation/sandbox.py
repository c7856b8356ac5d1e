"""The real runtime on the memory store, with mocks and a trace between the engine and the handlers."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from statedeck import engine, limits
from statedeck.data import freeze
from statedeck.definition import Definition, HandlerRef
from statedeck.engine import BuiltIns, Command, CommandOutput, Context, result_in
from statedeck.errors import WorkflowError
from statedeck.masking import Secrets
from statedeck.records import CommandResult, Instance
from statedeck.runtime import Runtime
from statedeck.runtime.catalog import REGISTERED_IN_CODE, Catalog
from statedeck.runtime.effects import LiveEffects
from statedeck.runtime.handlers import Handler, Handlers
from statedeck.runtime.http import HttpSettings
from statedeck.runtime.http.hosts import Hosts
from statedeck.runtime.observers import Observers
from statedeck.runtime.options import Options
from statedeck.runtime.runtime import standing_in
from statedeck.runtime.services import Services
from statedeck.simulation.http import FakeTransport, HttpResponse, request_of
from statedeck.simulation.mocks import Call, Kind, Mock, Spy
from statedeck.simulation.requests import MadeRequest
from statedeck.simulation.stand_ins import StandIns, stand_in_for
from statedeck.simulation.trace import TraceKind, TraceRecord
from statedeck.store import MemoryStore, Transaction
from statedeck.store.base import DEFAULT_LOCK_SECONDS
from statedeck.store.blocks import block
from statedeck.text import error_text, quote

if TYPE_CHECKING:
    import httpx
    from sqlalchemy import Connection

_UNHEARD = logging.Logger("statedeck.testing", logging.CRITICAL)  # Outside the tree of loggers.


class Sandbox(Runtime):
    """With a `lender` it has that runtime's handlers. With none, a handler that nobody gave succeeds.

    Only `hosts` can be called. The allow-list in `options` is a deployment's, and never counts.
    """

    def __init__(self, options: Options, lender: Runtime | None, hosts: Hosts) -> None:
        options = dataclasses.replace(options, http=HttpSettings(hosts, options.http.secrets))
        self.lender = lender
        self.mocks: dict[tuple[Kind, str], Mock] = {}
        self.spies: dict[tuple[Kind, str], Spy] = {}
        self.unmocked: set[str] = set()
        self.trace: list[TraceRecord] = []
        # The calls of each command since a timeout, a join or a queued command was first tried.
        self.attempts: dict[tuple[str, ...], Counter[str]] = {}
        # Below zero, every `start` raises. A simulation lowers it, to bound its work.
        self.room_for_children = limits.INTEGER
        # A simulation makes this a list, to be told what each mocked `http` command would send.
        self.requests: list[MadeRequest] | None = None
        # By instance, what a scenario gives in place of the children to the join that it has just sent.
        self.join_subjects: dict[str, object] = {}
        self._followers: dict[int, tuple[HandlerRef, tuple[HandlerRef, ...]]] = {}
        store = self._store = _SandboxStore(self)
        handlers = _SandboxHandlers(self)
        catalog = Catalog(store, options, handlers, is_sandbox=True)
        observers = Observers((), None, options.masker)
        self._services = Services(
            store, options, handlers, catalog, observers, partial(_WatchedCalls, self), _UNHEARD
        )
        if lender is not None:
            handlers.commands.update(lender.handlers.commands)
            handlers.guards.update(lender.handlers.guards)
            handlers.subject_loaders.update(lender.handlers.subject_loaders)

    def standing_in(self) -> AbstractContextManager[None]:
        """A borrowed handler may call the runtime that it was written for, and must reach the sandbox."""
        return nullcontext() if self.lender is None else standing_in(self.services, self.lender)

    def birth_order(self) -> dict[str, int]:
        return self._store.birth_order()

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


class _SandboxHandlers(Handlers):
    """Counts what a mock or a default will answer for as registered."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__()
        self._sandbox = sandbox

    def missing_commands(self, definition: Definition) -> frozenset[str]:
        return self._unanswered("command", super().missing_commands(definition))

    def missing_guards(self, definition: Definition) -> frozenset[str]:
        return self._unanswered("guard", super().missing_guards(definition))

    def _unanswered(self, kind: Kind, names: frozenset[str]) -> frozenset[str]:
        sandbox = self._sandbox
        return frozenset(name for name in names if sandbox.lender and (kind, name) not in sandbox.mocks)

    def is_best_effort(self, name: str) -> bool:
        mock = self._sandbox.mocks.get(("command", name))
        return super().is_best_effort(name) if mock is None or mock.best_effort is None else mock.best_effort


class _SandboxStore(MemoryStore):
    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__()
        self._sandbox = sandbox

    @block
    def transaction(self, lock_seconds: float = DEFAULT_LOCK_SECONDS) -> Iterator[Transaction]:
        """The after-commit callbacks of borrowed handlers run in here."""
        with self._sandbox.standing_in(), super().transaction(lock_seconds) as opened:
            yield opened

    def birth_order(self) -> dict[str, int]:
        return {instance.uuid: number for number, instance in enumerate(self._all(Instance))}


class _WatchedCalls(LiveEffects):
    def __init__(self, sandbox: Sandbox, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._sandbox = sandbox
        self._request: httpx.Request | None = None
        self._earlier_attempts: Counter[str] = Counter()
        self._attempts: Counter[str] = Counter()
        if self._cause is engine.TIMEOUT_TRIGGER:
            self._count_attempts("timeout", is_retry=self._instance.timeout_retry is not None)
        elif self._cause is engine.JOIN_TRIGGER:
            ties = sandbox.store.get_ties(self.instance_uuid)
            self._count_attempts("join", is_retry=ties is not None and ties.join_retry is not None)
        elif (made_up := sandbox.join_subjects.get(self.instance_uuid)) is not None:
            self._subject = self._subject_copy = made_up

    def _count_attempts(self, occasion: str, is_retry: bool) -> None:
        key, attempts = (self.instance_uuid, occasion), self._sandbox.attempts
        if is_retry:
            self._earlier_attempts = attempts.get(key, Counter())
        self._attempts = attempts[key] = self._earlier_attempts.copy()

    # A queued command runs outside any transaction, so the store alone would not stand in for it.

    def _call(self, function: Handler, ctx: Context) -> object:
        with self._sandbox.standing_in():
            return super()._call(function, ctx)

    def _loaded_subject(self) -> object:
        with self._sandbox.standing_in():
            return super()._loaded_subject()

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
            best_effort = self._handlers.is_best_effort(command.name)
            if command.is_built_in:  # It is no relation of a registered command that shares its name.
                best_effort = isinstance(stand_in, Mock) and bool(stand_in.best_effort)
            found = Command(partial(self._answer, command, stand_in), best_effort)
        return found._replace(call=partial(self._traced, command, found))

    def _stand_in(self, kind: Kind, ref: HandlerRef) -> Handler | None:
        stand_in: Handler | None = self._sandbox.mocks.get((kind, ref.name))
        if stand_in is None:
            if self._sandbox.lender is not None or self._is_real(kind, ref):
                return None
            self._sandbox.unmocked.add(ref.name)
            default = HttpResponse() if ref.http else StandIns() if ref.start else None
            stand_in = Mock(kind, ref.name, True if kind == "guard" else default)
        # As a Python handler, so that it is given the loaded subject.
        self._turn_to(HandlerRef(ref.name, ref.metadata))
        return stand_in

    def _is_real(self, kind: Kind, ref: HandlerRef) -> bool:
        if ref.http is not None:
            return bool(self._options.http.hosts)
        if ref.start is not None:
            return self._services.store.current_version(ref.start.workflow) is not None
        registered = self._handlers.commands if kind == "command" else self._handlers.guards
        return ref.is_pure or ref.name in registered

    def _answer(self, command: HandlerRef, stand_in: Handler, ctx: Context) -> object:
        if command.http is not None and self._sandbox.requests is not None:
            with suppress(WorkflowError):  # If its answer needs the request, that raises this again.
                self._sandbox.requests.append(self._made_request(command, ctx))
        answer = self._call(stand_in, ctx)
        if isinstance(answer, HttpResponse) and command.http is not None:
            transport = FakeTransport.of(answer)
            try:
                return self._call_service(transport, command, ctx)
            finally:
                self._request = next(iter(transport.requests), None)
        if isinstance(answer, StandIns) and command.start is not None:
            definition = stand_in_for(command.start.workflow)
            self._services.catalog.publish(definition, REGISTERED_IN_CODE, note=None)
            start = dataclasses.replace(command.start, workflow=definition.name)
            return self._start(dataclasses.replace(command, start=start), ctx)
        return answer

    def _made_request(self, command: HandlerRef, ctx: Context) -> MadeRequest:
        request = request_of(command, ctx, BuiltIns(self._loaded_subject))
        masker = self._options.masker
        # Children's ids are new in each run, so a scenario cannot expect them.
        children = self._services.store.list_children(ctx.instance_uuid, limits.CHILDREN)
        hidden = masker.secrets_in(ctx.context, ctx.metadata, self._subject)
        hidden |= Secrets.of(child.uuid for child in children)
        return MadeRequest(ctx.instance_uuid, command.name, request, masker.mask(request, hidden))

    def _send(self, command: HandlerRef, ctx: Context) -> CommandResult:
        assert command.http is not None
        if not self._options.http.hosts:
            raise WorkflowError(
                f"A test does not let {quote(command.name)} call {command.http.host}. "
                "Mock it with an HttpResponse, or give the harness http_hosts."
            )
        return super()._send(command, ctx)

    def _start(self, command: HandlerRef, ctx: Context) -> CommandOutput:
        result = super()._start(command, ctx)
        self._sandbox.room_for_children -= sum(len(each.contexts) for each in result.children)
        if self._sandbox.room_for_children < 0:
            raise WorkflowError("There is no room for more children.")
        return result

    def _spied(self, kind: Kind, name: str, handler: Command, ctx: Context) -> object:
        if (spy := self._sandbox.spies.get((kind, name))) is None:
            return handler.call(ctx)
        context, output, error, self._request = freeze(ctx.context), None, None, None
        try:
            output = handler.call(ctx)
        except Exception as raised:
            error = raised
            raise
        finally:
            subject = self._subject if self._subject_copy is None else self._subject_copy
            spy.calls.append(
                Call(subject, context, result_in(output), error, self.now(), ctx.instance_uuid, self._request)
            )
        return output

    def _traced(self, ref: HandlerRef, command: Command, ctx: Context) -> object:
        if ctx.durable is not None:  # Its own `attempt` starts again when an operator retries.
            self._count_attempts(ctx.durable.idempotency_key, is_retry=True)
        attempt = self._attempts[ref.name] = self._earlier_attempts[ref.name] + 1
        self._note("start" if attempt == 1 else "retry", ref, attempt)
        try:
            answer = result_in(output := self._spied("command", ref.name, command, ctx))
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
        return output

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
