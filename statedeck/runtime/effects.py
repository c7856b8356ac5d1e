"""Answers the engine with the application's real handlers, for the length of one run."""

import inspect
import time
from contextlib import suppress
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from statedeck import limits
from statedeck.data import NotJsonError, encode, freeze, snapshot
from statedeck.definition import ON_ENTER, HandlerRef
from statedeck.engine import BuiltIns, Command, CommandOutput, Context, Run, Trigger
from statedeck.errors import (
    CommandFailureError,
    ExpressionError,
    HttpCallError,
    InvalidArgumentError,
    OnEnterDepthExceededError,
    WorkflowError,
)
from statedeck.masking import NO_SECRETS, Secrets
from statedeck.records import (
    MISSING_HANDLER,
    Children,
    CommandResult,
    FailedAttempt,
    HistoryRecord,
    Instance,
    OutsideCall,
)
from statedeck.runtime.failures import Failure, attach_failure, conceal, describe_failure
from statedeck.runtime.handlers import Handler, Registry, call_handler
from statedeck.runtime.http import HttpSettings
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.secrets import data_of_steps
from statedeck.store import InstanceUpdate, Locked, Transaction
from statedeck.store.durable import NO_TIES, Checkpoint
from statedeck.text import quote

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from statedeck.runtime.services import Services

T = TypeVar("T")

_in_handler: ContextVar["LiveEffects | None"] = ContextVar("statedeck_calls", default=None)


def running_effects() -> "LiveEffects | None":
    """Those of the run whose guard or command is being called in this thread."""
    return _in_handler.get()


class LiveEffects:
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
        # What the instance is to keep the fingerprints of, beside what `save` finds in the run's steps.
        self.secrets_to_keep = NO_SECRETS
        self._services = services
        self._options = services.options
        self._handlers = handlers = services.handlers
        self._instance = instance
        self._cause = cause
        self._subject = subject
        self._loader = handlers.subject_loaders.get(instance.workflow_name) if subject is None else None
        # Copied before any handler runs, since one may change it.
        self._subject_copy = _json_copy(subject)
        self._handler: str | None = None
        self._raised: BaseException | None = None
        self._is_missing = False
        self._seen: list[Context] = []

    @cached_property
    def built_ins(self) -> BuiltIns:
        return BuiltIns(self._loaded_subject)

    @cached_property
    def scope(self) -> IdempotencyScope:
        """Whoever runs an event that can be tried again gives its own."""
        return IdempotencyScope([self.instance_uuid], NO_TIES, ON_ENTER)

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
        return http.call(command, ctx, self.built_ins, self.scope, self._options.masker)

    def _start(self, command: HandlerRef, ctx: Context) -> CommandOutput:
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
        result = CommandResult(
            ok=True, code="STARTED", metadata={"workflow": name, "children": len(contexts)}
        )
        return CommandOutput(result, (Children(name, contexts),))

    def recall(self, command: HandlerRef, ctx: Context, checkpoint: Checkpoint) -> None:
        """Takes note of a command that ran in an earlier turn of a queued run."""
        self._seen.append(ctx)
        if command.http is not None:
            self.scope.recall(command.name, ctx)
        for context in (each for children in checkpoint.children for each in children.contexts):
            self.built_ins.count_child(encode(context))

    def _loaded_subject(self) -> object:
        if self._loader is not None:
            loader, self._loader = self._loader, None
            instance = self._instance
            try:
                self._subject = call_handler(
                    loader,
                    replace(instance, context=freeze(instance.context), metadata=freeze(instance.metadata)),
                )
            except Exception as error:
                self._handler, self._raised = "subject loader", error
                raise
            self._subject_copy = _json_copy(self._subject)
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
        """The run with its history fit to store: its free text scrubbed, and its subject added, masked."""
        self._check_usable()
        history = run.history
        if self._cause.reason or any(step.error_message for step in history):
            secrets = self.all_secrets(data_of_steps(self._options.masker, history, self._instance.context))
            history = [_scrubbed(step, secrets) for step in history]
        if history and self._subject is not None:
            secrets = self.keep_subjects_secrets(
                run.children, [(step.details.changes, step.command_results) for step in history]
            )
            if self._subject_copy is not None and self._options.record_subjects:
                subject = self._options.masker.mask_knowing(self._subject_copy, secrets)
                history = [
                    replace(history[0], details=replace(history[0].details, subject=subject)),
                    *history[1:],
                ]
        return run if history is run.history else replace(run, history=history)

    def keep_subjects_secrets(self, *stored: object) -> Secrets:
        """Gives them all. One that its fingerprint would give away is kept only if `stored` quotes it."""
        masker, subject = self._options.masker, self._subject_copy or self._subject
        if secrets := masker.secrets_in(subject):
            self.secrets_to_keep |= (safe := masker.unguessable_in(subject))
            self.secrets_to_keep |= Secrets(secrets.fingerprints - safe.fingerprints).quoted_in(stored)
        return secrets | self.secrets_to_keep

    def secrets_given(self) -> Secrets:
        """What to keep of a run that stores nothing else."""
        given = self._subject_copy or self._subject, self._cause.metadata
        return self.secrets_to_keep | self._options.masker.unguessable_in(*given)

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
            state=instance.current_state,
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
        return InstanceUpdate(locked.instance, locked.instance.version, self.scope.left_open(locked.ties))

    def _rolled_back_calls(self, error: Exception) -> tuple[OutsideCall, ...]:
        made = self.scope.made
        if (
            self._seen and self._seen[-1].durable is not None
        ):  # Those before the failing one are in its journal.
            made = [
                each
                for each in made[-1:]
                if isinstance(error, HttpCallError) and each.command == self._handler
            ]
        return tuple(made)

    def secrets_at_hand(self, *more: object) -> Secrets:
        """Those in the data of this run, for which the store need not be asked."""
        instance, contexts = self._instance, (ctx.context for ctx in self._seen)
        given = self._cause.metadata, self._subject, self._subject_copy
        held = self._options.masker.secrets_in(instance.context, instance.metadata, *given, *contexts, *more)
        return held | self.secrets_to_keep

    def all_secrets(self, *more: object) -> Secrets:
        kept: set[str] = set()
        # A failure may have left the transaction unusable. Its text is masked again when it is shown.
        with suppress(WorkflowError):
            kept = self._services.store.get_fingerprints([self.instance_uuid]).get(self.instance_uuid, kept)
        return self.secrets_at_hand(*more) | Secrets(kept)


def _scrubbed(step: HistoryRecord, secrets: Secrets) -> HistoryRecord:
    texts = {"reason": step.reason, "error_message": step.error_message, "error_code": step.error_code}
    return replace(step, **{name: secrets.scrub(text) for name, text in texts.items() if text})


def _json_copy(subject: object) -> object:
    """A copy of a subject that is JSON and small enough to record; else None."""
    if subject is None or not isinstance(subject, dict | list | str | int | float):
        return None
    try:
        encoded, copy = snapshot(subject)
    except NotJsonError:
        return None
    return copy if len(encoded) < limits.RECORDED_SUBJECT_BYTES else None
