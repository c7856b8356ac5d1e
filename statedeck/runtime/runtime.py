"""The public face of the runtime. It checks arguments; the work is in the modules beside it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from statedeck.commands.http_client import HttpHosts, HttpSecrets, http_settings
from statedeck.definition import Definition, DefinitionInput, ValidationResult, load_definition, validate
from statedeck.engine import RetryPolicy, Trigger
from statedeck.errors import WorkflowError, WorkflowInstanceNotFoundError
from statedeck.masking import NO_SECRETS, SECRET_WORDS
from statedeck.records import (
    AvailableEvent,
    DefinitionVersion,
    FailedAttempt,
    HistoryRecord,
    Instance,
    MigrationResult,
    TriggerResult,
)
from statedeck.runtime import events, migration
from statedeck.runtime.arguments import (
    as_uuid,
    check_attribution,
    check_idempotency,
    check_name,
    check_remark,
    json_object,
    non_negative_integer,
    positive_integer,
    utc_time,
)
from statedeck.runtime.catalog import REGISTERED_IN_CODE, Catalog, Published
from statedeck.runtime.deadlines import change_deadline
from statedeck.runtime.durable_methods import DurableMethods
from statedeck.runtime.effects import LiveEffects, running_effects
from statedeck.runtime.failures import conceal
from statedeck.runtime.handle import Handle
from statedeck.runtime.handlers import (
    Handler,
    Handlers,
    RegisteredCommand,
    SubjectLoader,
    call_handler,
    check_plain_function,
)
from statedeck.runtime.interceptors import InterceptedEffects, Interceptor, check_interceptors
from statedeck.runtime.observers import ErrorHandler, ObserverFunction, ObserverList, Observers
from statedeck.runtime.options import Clock, Options, SystemClock, masker_for, retry_policy
from statedeck.runtime.preview import available_events
from statedeck.runtime.services import Services, known_uuid
from statedeck.store import Store, open_store
from statedeck.store.blocks import block
from statedeck.text import name_fault

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection, Engine
    from sqlalchemy.orm import Session, scoped_session

H = TypeVar("H", bound=Handler)
L = TypeVar("L", bound=SubjectLoader)
F = TypeVar("F", bound=ObserverFunction)

_stand_in: ContextVar["tuple[Runtime, Services] | None"] = ContextVar("statedeck_stand_in", default=None)


class Runtime(DurableMethods):
    """Runs workflows on one database. It is safe to share between threads, and starts none of its own."""

    def __init__(
        self,
        database: "str | URL | Engine | Store",
        *,
        clock: Clock | None = None,
        observers: ObserverList = (),
        on_observer_error: ErrorHandler | None = None,
        max_on_enter_depth: int = 10,
        timeout_retry: RetryPolicy | Mapping[str, Any] | None = None,
        execution_retry: RetryPolicy | Mapping[str, Any] | None = None,
        lease: timedelta = timedelta(seconds=30),
        lock_timeout: timedelta = timedelta(seconds=30),
        record_subjects: bool = True,
        secret_words: Iterable[str] = SECRET_WORDS,
        http_hosts: HttpHosts | None = None,
        http_secrets: HttpSecrets | None = None,
        interceptors: Iterable[Interceptor] = (),
    ) -> None:
        options = Options(
            clock=SystemClock() if clock is None else clock,
            max_on_enter_depth=max_on_enter_depth,
            timeout_retry=retry_policy(timeout_retry, RetryPolicy(), "timeout_retry"),
            execution_retry=retry_policy(
                execution_retry, RetryPolicy(timedelta(seconds=1)), "execution_retry"
            ),
            lease=lease,
            lock_timeout=lock_timeout,
            record_subjects=record_subjects,
            masker=masker_for(secret_words),
            http=http_settings(http_hosts, http_secrets),
        )
        listeners = Observers(observers, on_observer_error, options.masker)
        self.interceptors = check_interceptors(interceptors)
        self._services = self.make_services(open_store(database), options, listeners)

    def make_services(self, store: Store, options: Options, observers: Observers) -> Services:
        """Puts the runtime's parts together, once. A subclass may choose other parts."""
        handlers = Handlers()
        effects = partial(InterceptedEffects, self.interceptors) if self.interceptors else LiveEffects
        return Services(store, options, handlers, Catalog(store, options, handlers), observers, effects)

    @property
    def services(self) -> Services:
        stand_in = _stand_in.get()
        return stand_in[1] if stand_in and stand_in[0] is self else self._services

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def options(self) -> Options:
        return self.services.options

    @property
    def handlers(self) -> Handlers:
        return self.services.handlers

    @property
    def catalog(self) -> Catalog:
        return self.services.catalog

    def now(self) -> datetime:
        return self.options.now()

    def close(self) -> None:
        """Closes the connections that this runtime opened. An application's own engine is left alone."""
        self.options.http.connections.close()
        self.store.close()

    # Handlers

    def command(self, name: str, *, best_effort: bool = False) -> Callable[[H], H]:
        """Registers `function(subject, ctx)`. A best-effort command's failure never changes the outcome."""
        check_name(name, "A command's name")
        return _decorator(lambda f: self.handlers.commands.add(name, f, RegisteredCommand(f, best_effort)))

    def guard(self, name: str) -> Callable[[H], H]:
        """Registers `function(subject, ctx)`. It may be asked more than once, so it must change nothing."""
        check_name(name, "A guard's name")
        return _decorator(lambda f: self.handlers.guards.add(name, f, f))

    def subject(self, workflow_name: str) -> Callable[[L], L]:
        """Registers `function(instance)`, which loads the subject for a run that was given none."""
        check_name(workflow_name, "The workflow name")
        return _decorator(lambda f: self.handlers.subject_loaders.add(workflow_name, f, f))

    def observer(self, name: str) -> Callable[[F], F]:
        """Registers `function(event)`, which is told of each entry after its commit, at most once."""
        check_name(name, "An observer's name")
        return _decorator(lambda f: self.services.observers.add(name, f))

    # Definitions

    def register(self, definition: DefinitionInput) -> Definition:
        """Checks a definition now. It is stored at initialization, so this touches no database."""
        loaded = load_definition(definition)
        self.catalog.register(loaded)
        return loaded

    def initialize(self) -> None:
        """Stores the registered definitions, and raises if one differs from its stored version."""
        self.catalog.ensure_initialized()
        self.catalog.raise_clash()

    def validate(self, definition: DefinitionInput) -> ValidationResult:
        """Validates against this runtime's commands and guards."""
        return validate(definition, self.handlers.commands, self.handlers.guards)

    def publish(
        self, definition: DefinitionInput, *, actor: str = REGISTERED_IN_CODE, note: str | None = None
    ) -> Published:
        """Stores a version now. With no `version` it takes the next, unless it equals the current one."""
        check_name(actor, "actor")
        check_remark(note, "note")
        loaded = load_definition(definition, self.handlers.commands, self.handlers.guards)
        self.catalog.ensure_initialized()
        return self.catalog.publish(loaded, actor, note)

    def get_definition(self, name: str, version: int | None = None) -> Definition:
        """A stored version, by default the current one."""
        self.catalog.ensure_initialized()
        if version is None:
            return self.catalog.current(name)
        return self.catalog.version(name, positive_integer(version, "version"))

    def governing_definition(self, instance: Instance) -> Definition:
        """The definition whose rules the instance's next event will follow."""
        return self.catalog.governing(instance, self.store.current_version(instance.workflow_name) or 0)

    def list_definition_versions(self, name: str) -> list[DefinitionVersion]:
        return self.catalog.list_versions(name)

    # Running

    def create_instance(
        self,
        workflow_name: str,
        context: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        trigger_metadata: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        actor: str | None = None,
        idempotency_key: str | None = None,
    ) -> Instance:
        """Starts an instance of the current definition, and returns it as its onEnter chain leaves it.

        Repeating an `idempotency_key` returns the instance that it first started, as that is now.
        """
        check_name(workflow_name, "The workflow name")
        if key is not None:
            check_name(key, "The key")
        check_idempotency(idempotency_key, None)
        data = json_object(context, "context"), json_object(metadata, "metadata")
        cause = events.check_cause(trigger_metadata, actor, None)
        self.catalog.ensure_initialized()
        return events.create_instance(self.services, workflow_name, key, *data, cause, idempotency_key)

    def trigger_event(
        self,
        uuid: str,
        event_name: str,
        subject: object = None,
        trigger_metadata: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        idempotency_fingerprint: str | None = None,
        expected_version: int | None = None,
        *,
        actor: str | None = None,
        reason: str | None = None,
        override: bool = False,
        state: str | None = None,
    ) -> TriggerResult:
        """Runs an event and its chain, all or nothing. Repeating a key returns the first call's result.

        With `override`, a join gives up on the children that have not ended. With `state`, no other active
        state is offered the event, as when that state's timer fires.
        """
        cause = events.check_cause(trigger_metadata, actor, reason)
        sending = events.check_sending(
            event_name, subject, cause, idempotency_key, idempotency_fingerprint, expected_version, override
        )
        if state is not None:
            check_name(state, "state")
            sending = sending._replace(state=state)
        self.catalog.ensure_initialized()
        return events.trigger_event(self.services, known_uuid(uuid), sending)

    def rearm_timeout(
        self,
        uuid: str,
        *,
        event: str | None = None,
        state: str | None = None,
        actor: str | None = None,
        reason: str | None = None,
    ) -> Instance:
        """Makes each retrying, parked or rejected timeout or join due again, or only those that are named."""
        check_attribution(actor, reason)
        self.catalog.ensure_initialized()
        return change_deadline(self.services, known_uuid(uuid), None, actor, reason, event=event, state=state)

    def postpone_timeout(
        self,
        uuid: str,
        until: datetime,
        *,
        event: str | None = None,
        state: str | None = None,
        actor: str | None = None,
        reason: str | None = None,
    ) -> Instance:
        """Moves one deadline, by default the earliest. `state` tells apart two timers of one `event`."""
        until = utc_time(until, "until")
        check_attribution(actor, reason)
        self.catalog.ensure_initialized()
        return change_deadline(
            self.services, known_uuid(uuid), until, actor, reason, event=event, state=state
        )

    def migrate_instances(
        self,
        workflow_name: str,
        from_version: int,
        to_version: int,
        *,
        state_mapping: Mapping[str, str | Sequence[str]] | None = None,
        transform_context: migration.Transform | None = None,
        instance_uuids: Sequence[str] | None = None,
        states: Sequence[str] | None = None,
        exclude_states: Sequence[str] | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        dry_run: bool = False,
        actor: str | None = None,
        reason: str | None = None,
    ) -> MigrationResult:
        """Relabels instances for another version, each in its own transaction. No guard or command runs."""
        check_attribution(actor, reason)
        rules = state_mapping, states, exclude_states, transform_context
        prepared = migration.prepare(self.services, workflow_name, from_version, to_version, *rules)
        cause = Trigger({}, actor, reason)
        return migration.migrate_instances(prepared, cause, instance_uuids, limit, cursor, dry_run)

    # Reading

    def get_instance(self, uuid: str) -> Instance | None:
        known = as_uuid(uuid)
        return self.store.get_instance(known) if known else None

    def find_by_key(self, workflow_name: str, key: str) -> Instance | None:
        return (
            None
            if name_fault(workflow_name) or name_fault(key)
            else self.store.find_by_key(workflow_name, key)
        )

    def get_handle(self, uuid: str) -> Handle:
        return Handle(self, uuid)

    def get_available_events(self, uuid: str) -> list[AvailableEvent]:
        """The events of the active states, innermost first and then in declared order. No guard is asked."""
        instance = self.get_instance(uuid)
        if instance is None:
            raise WorkflowInstanceNotFoundError(uuid)
        return [] if instance.terminated else available_events(self.governing_definition(instance), instance)

    def get_history(self, uuid: str, limit: int = 50, offset: int = 0) -> list[HistoryRecord]:
        """Newest first."""
        page = positive_integer(limit, "limit"), non_negative_integer(offset, "offset")
        known = as_uuid(uuid)
        return self.store.get_history(known, *page) if known else []

    def get_failed_attempts(self, uuid: str, limit: int = 50) -> list[FailedAttempt]:
        """Events that rolled back because of a handler, newest first. They are not part of history."""
        limit = positive_integer(limit, "limit")
        known = as_uuid(uuid)
        return self.store.get_failed_attempts(known, limit) if known else []

    def find_parked_timeouts(self, limit: int = 100, workflow_name: str | None = None) -> list[Instance]:
        limit = positive_integer(limit, "limit")
        if workflow_name is not None and name_fault(workflow_name):
            return []
        return self.store.find_parked(limit, workflow_name)

    # Transactions

    @block
    def transaction(self) -> Iterator["Connection | None"]:
        """Commits the calls inside it together, with whatever is written on the connection it gives."""
        with self.services.transaction() as transaction:
            yield transaction.connection()

    @block
    def joining(self, host: "Connection | Session | scoped_session[Any]") -> Iterator[None]:
        """Has the calls inside it commit or roll back with the application's own transaction.

        The application ends that transaction. Locks last until then, and observers are told after its commit.
        """
        from statedeck.store.host_joining import joining

        with joining(self.store, host, self.options.lock_seconds):
            yield

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Runs `callback` after the outermost commit, outside the transaction, and never after a rollback."""
        check_plain_function(callback, "The after_commit callback")
        transaction = self.store.current_transaction()
        if transaction is None:
            raise WorkflowError(
                "after_commit needs an open transaction. Call it in a command or transaction()."
            )
        effects = running_effects()

        def call() -> None:
            try:
                call_handler(callback)
            except Exception as error:  # It is logged, and may quote what its command was given.
                conceal(error, self.options.masker, effects.all_secrets() if effects else NO_SECRETS)
                raise

        transaction.after_commit(call)


@block
def standing_in(services: Services, runtime: Runtime) -> Iterator[None]:
    """Has `runtime` work on `services` in this thread, so that a handler under test may call it."""
    token = _stand_in.set((runtime, services))
    try:
        yield
    finally:
        _stand_in.reset(token)


def _decorator(register: Callable[[Any], None]) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        register(function)
        return function

    return decorate
