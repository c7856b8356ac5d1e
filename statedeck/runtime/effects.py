"""Answers the engine with the application's real handlers, for the length of one run."""

import inspect
import time
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from msgspec.structs import replace

from statedeck.commands import Attempt, Invocation
from statedeck.commands.base import runnable
from statedeck.commands.http_client import HttpSettings
from statedeck.data import encode, freeze
from statedeck.definition import ON_ENTER, HandlerRef
from statedeck.definition.command_types import MissingType
from statedeck.engine import BuiltIns, Command, Context, Run, Trigger
from statedeck.errors import (
    CommandFailureError,
    ExpressionError,
    HttpCallError,
    InvalidInputError,
    OnEnterDepthExceededError,
    WorkflowError,
)
from statedeck.masking import Masker
from statedeck.records import MISSING_HANDLER, FailedAttempt, Instance, OutsideCall
from statedeck.runtime.catalog import Catalog
from statedeck.runtime.declaring import Offer
from statedeck.runtime.failures import Failure, attach_failure, conceal, describe_failure, failure_of
from statedeck.runtime.handlers import Handler, Handlers, Registry, call_handler
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.options import Options
from statedeck.runtime.run_secrets import RunSecrets
from statedeck.store import InstanceUpdate, Locked, Store, Transaction
from statedeck.store.durable import NO_INTERNALS, Checkpoint
from statedeck.text import quote

if TYPE_CHECKING:
    from sqlalchemy import Connection

T = TypeVar("T")

_in_handler: ContextVar["LiveEffects | None"] = ContextVar("statedeck_effects", default=None)


def running_effects() -> "LiveEffects | None":
    """Those of the run whose guard or command is being called in this thread."""
    return _in_handler.get()


class RuntimeParts(Protocol):
    """What a run needs of its runtime's `Services`."""

    @property
    def store(self) -> Store: ...

    @property
    def options(self) -> Options: ...

    @property
    def handlers(self) -> Handlers: ...

    @property
    def catalog(self) -> Catalog: ...


class LiveEffects(RunSecrets):
    """A queued run has a `transaction` only for its guards and transactional commands."""

    stopwatch = staticmethod(time.perf_counter)
    new_uuid = staticmethod(new_uuid)
    # Set for an event, if the instance has a configuration.
    offer: Offer | None = None
    _ref: HandlerRef | None = None

    def __init__(
        self,
        services: RuntimeParts,
        transaction: Transaction | None,
        instance: Instance,
        cause: Trigger,
        subject: object = None,
    ) -> None:
        super().__init__(services.store, services.options, instance, cause, subject)
        self.max_on_enter_depth = services.options.max_on_enter_depth
        self.instance_uuid = instance.uuid
        self.transaction = transaction
        self._catalog = services.catalog
        self._handlers = handlers = services.handlers
        self._loader = handlers.subject_loaders.get(instance.workflow_name) if subject is None else None
        self._handler: str | None = None
        self._raised: BaseException | None = None
        self._is_missing = False

    @cached_property
    def built_ins(self) -> BuiltIns:
        return BuiltIns(self._loaded_subject)

    @cached_property
    def scope(self) -> IdempotencyScope:
        """Whoever runs an event that can be tried again gives its own."""
        return IdempotencyScope({None: [self.instance_uuid]}, NO_INTERNALS, ON_ENTER)

    @property
    def _declaring_state(self) -> str | None:
        """That of the event, on whose behalf the latest handler was asked for."""
        return self.offer and self.offer.state_behind(self._ref)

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
        if command.config is not None:
            return Command(partial(self._run_built_in, command), best_effort=False)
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
        self._handler, self._ref = handler.name, handler
        if self._loader is not None and not handler.is_built_in:
            self._loaded_subject()

    def invocation(self, command: HandlerRef, ctx: Context) -> Invocation:
        self._seen.append(ctx)  # It may put a value under a secret key, which later errors must not quote.
        self._is_missing = isinstance(command.config, MissingType)
        return Invocation(command, ctx, self.built_ins, self)

    def _run_built_in(self, command: HandlerRef, ctx: Context) -> object:
        call, token = self.invocation(command, ctx), _in_handler.set(self)
        try:
            answer = call_handler(runnable(command).run, call)
        except Exception as error:
            if not isinstance(error, WorkflowError):
                self._raised = error
            raise
        finally:
            _in_handler.reset(token)
        if command.calls_out and not call.has_attempted:
            self.attempt(command.name, "", ctx)  # Calls are numbered, and `recall` will count this one.
        return answer

    # What a built-in command asks of its host.

    @property
    def http(self) -> HttpSettings:
        return self._options.http

    @property
    def masker(self) -> Masker:
        return self._options.masker

    def attempt(self, command_name: str, request_digest: str, ctx: Context) -> Attempt:
        return self.scope.attempt(command_name, request_digest, ctx, self._declaring_state)

    def require_workflow(self, name: str) -> None:
        self._catalog.raise_clash(name)
        self._catalog.current(name)

    def generation(self) -> int:
        internals = self._store.get_internals(self.instance_uuid)
        return 0 if internals is None else internals.generation

    def recall(self, command: HandlerRef, ctx: Context, checkpoint: Checkpoint) -> None:
        """Takes note of a command that ran in an earlier turn of a queued run."""
        self._seen.append(ctx)
        self._ref = command
        if command.calls_out:
            self.scope.recall(command.name, ctx, self._declaring_state)
        for context in (each for children in checkpoint.children for each in children.contexts):
            self.built_ins.count_child(encode(context))

    def _loaded_subject(self) -> object:
        if self._loader is not None:
            loader, self._loader = self._loader, None
            instance = self._instance
            try:
                subject = call_handler(
                    loader,
                    replace(instance, context=freeze(instance.context), metadata=freeze(instance.metadata)),
                )
            except Exception as error:
                self._handler, self._raised = "subject loader", error
                raise
            self._take_subject(subject)
        return self._subject

    def _call(self, function: Handler, ctx: Context) -> object:
        self._seen.append(ctx)
        token = _in_handler.set(self)
        try:
            return call_handler(function, self._subject, ctx)
        except Exception as error:
            self._raised = error
            raise
        finally:
            _in_handler.reset(token)

    def completed(self, run: Run) -> Run:
        self._check_usable()
        return self.masked(run)

    def release(self) -> None:
        super().release()
        vars(self).pop("built_ins", None)  # It points back here too, for the subject.

    def is_refusal(self, error: Exception) -> bool:
        """Whether the event was passed outwards to a declaration whose `input` its subject does not fit."""
        return isinstance(error, InvalidInputError) and error is not self._raised and not failure_of(error)

    def failed(self, error: Exception, event_name: str | None, definition_version: int) -> FailedAttempt:
        """Marks `error` as this run's, and returns the record of the attempt."""
        secrets = self.all_secrets(error.result.metadata if isinstance(error, CommandFailureError) else None)
        raised_by_handler = error is self._raised
        blames_chain = isinstance(error, OnEnterDepthExceededError) and not raised_by_handler
        handler = None if blames_chain else self._handler
        if isinstance(error, ExpressionError) and not raised_by_handler:
            handler = error.name  # A timeout's expression belongs to no handler that was asked for.
        elif isinstance(error, CommandFailureError) and not raised_by_handler:
            handler = error.command_name  # A retried run has its result from the journal, and asks for none.
        instance, reason = self._instance, self._cause.reason
        if isinstance(error, WorkflowError):
            conceal(error, self._options.masker, secrets)
        calls, ids = self._rolled_back_calls(error), (instance.uuid, instance.workflow_name)
        attach_failure(error, Failure(handler, raised_by_handler, secrets, *ids, calls))
        return FailedAttempt(
            workflow_instance_uuid=instance.uuid,
            workflow_name=instance.workflow_name,
            definition_version=definition_version,
            instance_version=instance.version,
            state=self._declaring_state or instance.current_state,
            event_name=event_name,
            handler=handler,
            error_type=MISSING_HANDLER if self._is_missing else type(error).__name__,
            error=describe_failure(error),
            created_at=self.now(),
            actor=self._cause.actor,
            reason=reason and secrets.scrub(reason),
            calls=calls,
            first_tried_at=self._seen[0].now if calls else None,
        )

    def left_open(self, locked: Locked) -> InstanceUpdate:
        """The write by which a run that rolled back lets the next try repeat its calls."""
        return InstanceUpdate(
            locked.instance, locked.instance.version, self.scope.left_open(locked.internals)
        )

    def _rolled_back_calls(self, error: Exception) -> tuple[OutsideCall, ...]:
        made = self.scope.made
        # In a queued run, those before the failing one are in its journal.
        if self._seen and self._seen[-1].durable is not None:
            is_of_call = isinstance(error, HttpCallError) or error is self._raised
            made = [each for each in made[-1:] if is_of_call and each.command == self._handler]
        return tuple(made)
