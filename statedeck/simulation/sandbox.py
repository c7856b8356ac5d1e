"""The real runtime on the memory store and a fake clock, with the trace and mocks as its interceptors."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NoReturn

from statedeck.commands.http_client import HttpSettings
from statedeck.commands.http_client.hosts import read_hosts
from statedeck.definition import Definition, DefinitionInput, load_definition
from statedeck.engine import JOIN_TRIGGER, TIMEOUT_TRIGGER, Trigger
from statedeck.errors import WorkflowError
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.catalog import Catalog
from statedeck.runtime.handlers import SubjectLoader
from statedeck.runtime.interceptors import HandlerCall, InterceptedEffects, Interceptor, Proceed
from statedeck.runtime.observers import Observers
from statedeck.runtime.options import Options
from statedeck.runtime.runtime import standing_in
from statedeck.runtime.services import Services
from statedeck.simulation.clock import FakeClock
from statedeck.simulation.mocking import MockedHandlers, Mocks
from statedeck.simulation.trace import Tracer
from statedeck.store import MemoryStore, Store, Transaction
from statedeck.store.base import DEFAULT_LOCK_SECONDS
from statedeck.store.blocks import block
from statedeck.text import quote

# A mock's failure is no news for the application's log.
_UNHEARD = logging.Logger("statedeck.simulation", logging.CRITICAL)


class Sandbox(Runtime):
    """With a `lender` it has that runtime's handlers. With none, a handler that nobody gave succeeds.

    Only `http_hosts` can be called. The allow-list in `options` is a deployment's, and never counts.
    `watchers` are interceptors that see the mocks' answers too, as the lender's do not.
    """

    def __init__(
        self,
        clock: FakeClock,
        options: Options | None = None,
        lender: Runtime | None = None,
        http_hosts: Iterable[str] = (),
        watchers: Iterable[Interceptor] = (),
    ) -> None:
        self.clock = clock
        self.mocks = Mocks(self, is_strict=lender is not None)
        # By instance, what a scenario gives in place of the children to the join that it has just sent.
        self.join_subjects: dict[str, object] = {}
        self._lender = lender
        self._borrowed_options = options or (lender and lender.options)
        self._hosts = read_hosts(http_hosts, "http_hosts")
        self._memory = _SandboxStore(self)
        tracer, borrowed = Tracer(self), lender.interceptors if lender else ()
        self.trace = tracer.records
        super().__init__(
            self._memory, interceptors=[self._stand_in, tracer, *watchers, self.mocks, *borrowed]
        )
        if lender is not None:
            self.handlers.commands.update(lender.handlers.commands)
            self.handlers.guards.update(lender.handlers.guards)
            for name, loader in lender.handlers.subject_loaders.items():
                self.handlers.subject_loaders[name] = partial(self._load_subject, loader)

    def make_services(self, store: Store, options: Options, observers: Observers) -> Services:
        options = self._borrowed_options or options
        http = HttpSettings(self._hosts, options.http.secrets)
        options = dataclasses.replace(options, clock=self.clock, http=http)
        handlers, observers = MockedHandlers(self.mocks), Observers((), None, options.masker)
        catalog = Catalog(store, options, handlers, is_sandbox=True)
        effects = partial(_SandboxEffects, self)
        return Services(store, options, handlers, catalog, observers, effects, _UNHEARD)

    def register(self, definition: DefinitionInput) -> Definition:
        loaded = as_definition(definition)
        self.catalog.register(loaded)
        return loaded

    def birth_order(self) -> dict[str, int]:
        return self._memory.birth_order()

    # A borrowed handler may call the runtime that it was written for, and must reach the sandbox.

    def standing_in(self) -> AbstractContextManager[None]:
        return nullcontext() if self._lender is None else standing_in(self.services, self._lender)

    def _stand_in(self, call: HandlerCall, proceed: Proceed) -> object:
        with self.standing_in():
            return proceed()

    def _load_subject(self, loader: SubjectLoader, instance: Instance) -> object:
        with self.standing_in():
            return loader(instance)


class _SandboxEffects(InterceptedEffects):
    def __init__(
        self,
        sandbox: Sandbox,
        services: Services,
        transaction: Transaction | None,
        instance: Instance,
        cause: Trigger,
        subject: object = None,
    ) -> None:
        made_up = sandbox.join_subjects.get(instance.uuid)
        if made_up is not None and cause not in (TIMEOUT_TRIGGER, JOIN_TRIGGER):
            subject = made_up
        super().__init__(sandbox.interceptors, services, transaction, instance, cause, subject)

    def connection(self) -> NoReturn:
        raise WorkflowError(f"A test has no SQL connection to give {quote(self._handler)}. Mock it.")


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


def as_definition(definition: DefinitionInput) -> Definition:
    return definition if isinstance(definition, Definition) else load_definition(definition)
