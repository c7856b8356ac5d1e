"""Answers the engine with the application's real handlers, for the length of one run."""

import hashlib
import inspect
import os
import time
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from statedeck import limits
from statedeck.data import NotJsonError, encode, freeze, snapshot
from statedeck.definition import HandlerRef
from statedeck.engine import BuiltIns, Command, Context, Run, Trigger
from statedeck.errors import (
    CommandFailureError,
    ExpressionError,
    InvalidArgumentError,
    OnEnterDepthExceededError,
    WorkflowError,
)
from statedeck.masking import scrub
from statedeck.records import CommandResult, FailedAttempt, Instance
from statedeck.runtime.failures import Failure, attach_failure, describe_failure
from statedeck.runtime.handlers import Handler, Registry
from statedeck.runtime.http import HttpSettings
from statedeck.store import Transaction
from statedeck.store.durable import Brood, Checkpoint
from statedeck.store.troubles import MISSING_HANDLER
from statedeck.text import quote

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from statedeck.runtime.services import Services

T = TypeVar("T")


def new_uuid() -> str:
    """A random UUID. `str(uuid4())` gives the same at four times the cost, and a step takes two."""
    return format_uuid(os.urandom(16))


def new_instance_uuid() -> str:
    """Ordered by time, so that the newest rows of each index by instance lie together on a few pages."""
    return format_uuid((time.time_ns() // 1_000_000).to_bytes(6) + os.urandom(10), version=7)


def format_uuid(sixteen: bytes, version: int = 4) -> str:
    digits = sixteen.hex()
    variant = "89ab"[sixteen[8] & 3]
    return f"{digits[:8]}-{digits[8:12]}-{version}{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


class Calls:
    """A queued run has a `transaction` only for its guards and transactional commands."""

    stopwatch = staticmethod(time.perf_counter)
    new_uuid = staticmethod(new_uuid)

    def __init__(
        self,
        services: "Services",
        transaction: Transaction | None,
        instance: Instance,
        cause: Trigger,
        subject: object = None,
    ) -> None:
        self.max_on_enter_depth = services.options.max_on_enter_depth
        self.instance_uuid = instance.uuid
        self.transaction = transaction
        # The children to create when the run is saved.
        self.broods: list[Brood] = []
        self._services = services
        self._options = services.options
        self._handlers = handlers = services.handlers
        self._http_calls = 0
        self._instance = instance
        self._cause = cause
        self._subject = subject
        self._loader = handlers.subject_loaders.get(instance.workflow_name) if subject is None else None
        # Copied before any handler runs, since one may change it.
        self._subject_copy = self.sent_subject = _json_copy(subject)
        # What tells this run from the instance's others, and is the same when it is tried again.
        self.occasion: tuple[object, ...] = (instance.version,)
        self._handler: str | None = None
        self._raised: BaseException | None = None
        self._is_missing = False
        self._seen: list[Context] = []
        self._quoted_earlier: tuple[str, ...] = ()

    @cached_property
    def built_ins(self) -> BuiltIns:
        return BuiltIns(self._loaded_subject)

    def now(self) -> datetime:
        return self._options.now()

    def connection(self) -> "Connection":
        if self.transaction is None:
            raise WorkflowError(
                f"The queued command {quote(self._handler)} runs outside any transaction, so it has no "
                'ctx.connection. Give it "transactional": true in the definition.'
            )
        connection = self.transaction.connection()
        if connection is None:
            raise WorkflowError("This store has no SQL connection. Use SQLite or PostgreSQL.")
        return connection

    def ask_guard(self, guard: HandlerRef, ctx: Context) -> object:
        self._turn_to(guard)
        if guard.when is not None:
            return self.built_ins.ask(guard, ctx)
        answer = self._call(self._look_up(self._handlers.guards, guard.name), ctx)
        if inspect.isawaitable(answer):
            raise TypeError(
                f"Guard {quote(guard.name)} returned an awaitable, which would always read as true."
            )
        return answer

    def find_command(self, command: HandlerRef) -> Command:
        self._turn_to(command)
        if command.assignments is not None:
            return Command(lambda ctx: self._assign(command, ctx), best_effort=False)
        if command.http is not None:
            return Command(lambda ctx: self._send(command, ctx), best_effort=False)
        if command.start is not None:
            return Command(lambda ctx: self._start(command, ctx), best_effort=False)
        function, best_effort = self._look_up(self._handlers.commands, command.name)
        return Command(lambda ctx: self._call(function, ctx), best_effort)

    def _look_up(self, registry: Registry[T], name: str) -> T:
        self._is_missing = name not in registry
        return registry[name]

    def _check_usable(self) -> None:
        if self.transaction is not None:
            self.transaction.check_usable()

    def _turn_to(self, handler: HandlerRef) -> None:
        self._check_usable()  # While the blame still lies with the handler before.
        self._handler = handler.name
        if self._loader is not None and not handler.is_built_in:
            self._loaded_subject()

    def _assign(self, command: HandlerRef, ctx: Context) -> None:
        self._seen.append(ctx)  # It may put a value under a secret key, which later errors must not quote.
        self.built_ins.assign(command, ctx)

    def _send(self, command: HandlerRef, ctx: Context) -> CommandResult:
        return self._call_service(self._options.http, command, ctx)

    def _call_service(self, http: HttpSettings, command: HandlerRef, ctx: Context) -> CommandResult:
        self._seen.append(ctx)
        key = self._idempotency_key(command, ctx)
        return http.call(command, ctx, self.built_ins, key, self._options.masker)

    def _idempotency_key(self, command: HandlerRef, ctx: Context) -> str:
        self._http_calls += 1
        if ctx.durable is not None:
            return ctx.durable.idempotency_key
        call = [ctx.instance_uuid, *self.occasion, command.name, self._http_calls]
        return format_uuid(hashlib.blake2b(encode(call), digest_size=16).digest())

    def _start(self, command: HandlerRef, ctx: Context) -> CommandResult:
        assert command.start is not None
        name, catalog = command.start.workflow, self._services.catalog
        catalog.raise_clash(name)
        catalog.current(name)  # Raises for an unknown workflow while this command can still be blamed.
        contexts = self.built_ins.children(command, ctx)
        ties = self._services.store.get_ties(ctx.instance_uuid)
        if contexts and ties is not None and ties.generation >= limits.GENERATIONS:
            raise InvalidArgumentError(
                f"Command {quote(command.name)} would start children past the limit of {limits.GENERATIONS} "
                "generations. A workflow may be starting itself without end."
            )
        self.broods.append(Brood(name, contexts))
        return CommandResult(ok=True, code="STARTED", metadata={"workflow": name, "children": len(contexts)})

    def recall(self, ctx: Context, checkpoint: Checkpoint) -> None:
        """Takes note of a command that ran in an earlier turn of a queued run."""
        self._seen.append(ctx)
        self.broods += checkpoint.broods
        for context in (each for brood in checkpoint.broods for each in brood.contexts):
            self.built_ins.count_child(encode(context))
        self._quoted_earlier += checkpoint.quoted_secrets

    def _loaded_subject(self) -> object:
        if self._loader is not None:
            loader, self._loader = self._loader, None
            instance = self._instance
            try:
                self._subject = loader(
                    replace(instance, context=freeze(instance.context), metadata=freeze(instance.metadata))
                )
            except Exception as error:
                self._handler, self._raised = "subject loader", error
                raise
            self._subject_copy = _json_copy(self._subject)
        return self._subject

    def _call(self, function: Handler, ctx: Context) -> object:
        self._seen.append(ctx)
        try:
            return function(self._subject, ctx)
        except Exception as error:
            self._raised = error
            raise

    def completed(self, run: Run) -> Run:
        """The run with what only this side knows added to its history: the subject, and quoted secrets."""
        self._check_usable()
        history = run.history
        results = [result for record in history for result in record.command_results]
        if quoted := self.secrets_quoted_by(results, self._cause.reason):
            history = [replace(record, quoted_secrets=quoted) for record in history]
        if history and self._subject_copy is not None and self._options.record_subjects:
            details = replace(history[0].details, subject=self._options.masker.mask(self._subject_copy))
            history = [replace(history[0], details=details), *history[1:]]
        return run if history is run.history else replace(run, history=history)

    def failed(self, error: Exception, event_name: str | None, definition_version: int) -> FailedAttempt:
        """Marks `error` as this run's, and returns the record of the attempt."""
        result_data = error.result.metadata if isinstance(error, CommandFailureError) else None
        secrets = frozenset(self._secrets(result_data))
        raised_by_handler = error is self._raised
        blames_chain = isinstance(error, OnEnterDepthExceededError) and not raised_by_handler
        handler = None if blames_chain else self._handler
        if isinstance(error, ExpressionError) and not raised_by_handler:
            handler = error.name  # A timeout's expression belongs to no handler that was asked for.
        ids = self._instance.uuid, self._instance.workflow_name
        attach_failure(error, Failure(handler, raised_by_handler, secrets, *ids))
        instance, reason = self._instance, self._cause.reason
        return FailedAttempt(
            workflow_instance_uuid=instance.uuid,
            workflow_name=instance.workflow_name,
            definition_version=definition_version,
            instance_version=instance.version,
            state=instance.current_state,
            event_name=event_name,
            handler=handler,
            error_type=MISSING_HANDLER if self._is_missing else type(error).__name__,
            error=describe_failure(error),
            created_at=self.now(),
            actor=self._cause.actor,
            reason=reason and scrub(reason, secrets),
        )

    def secrets_quoted_by(self, results: list[CommandResult], reason: str | None = None) -> tuple[str, ...]:
        parts = [(each.message, each.error, each.metadata) for each in results]
        texts = [part for three in parts for part in three if part]
        texts += [each.code for each in results if each.code and not each.ok]
        if reason:
            texts.append(reason)
        if not texts:
            return ()
        text = " ".join(_strings(texts))
        return tuple(sorted(secret for secret in self._secrets(texts) if secret in text))

    def _secrets(self, more: object) -> set[str]:
        instance = self._instance
        return self._options.masker.secrets_in(
            instance.context,
            instance.metadata,
            self._cause.metadata,
            self._subject,
            self._subject_copy,
            more,
            *(ctx.context for ctx in self._seen),
        ).union(self._quoted_earlier)


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)
        ]
    return [value] if isinstance(value, str) else []


def _json_copy(subject: object) -> object:
    """A copy of a subject that is JSON and small enough to record; else None."""
    if subject is None or not isinstance(subject, dict | list | str | int | float):
        return None
    try:
        encoded, copy = snapshot(subject)
    except NotJsonError:
        return None
    return copy if len(encoded) < limits.RECORDED_SUBJECT_BYTES else None
