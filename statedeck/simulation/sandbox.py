"""The real runtime on the memory store and a fake clock, with the trace and mocks as its interceptors."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial
from typing import NoReturn

from statedeck.commands.http_client import HttpSettings
from statedeck.commands.http_client.hosts import read_hosts
from statedeck.definition import Definition, DefinitionInput, load_definition
from statedeck.engine import JOIN_TRIGGER, TIMEOUT_TRIGGER, Trigger
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.jobs.outcomes import Result
from statedeck.jobs.queue import work
from statedeck.jobs.stepping import DueJob, next_jobs
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.catalog import Catalog
from statedeck.runtime.handlers import Handlers, SubjectLoader
from statedeck.runtime.interceptors import HandlerCall, InterceptedEffects, Interceptor, Proceed
from statedeck.runtime.observers import Observers
from statedeck.runtime.options import Options
from statedeck.runtime.runtime import standing_in
from statedeck.runtime.services import Services
from statedeck.simulation.clock import FakeClock
from statedeck.simulation.mocking import MockedHandlers, Mocks
from statedeck.simulation.mocks import Kind, handler_names, no_such_handler
from statedeck.simulation.trace import Tracer
from statedeck.store import MemoryStore, Store, Transaction
from statedeck.store.base import DEFAULT_LOCK_SECONDS
from statedeck.store.blocks import block
from statedeck.store.jobs import JOIN, PARENT_END, QUEUED, TIMER
from statedeck.text import quote

# A mock's failure is no news for the application's log.
_UNHEARD = logging.Logger("statedeck.simulation", logging.CRITICAL)

# What a call sets off by itself, as against what the clock does.
FOLLOW_UPS = (PARENT_END, QUEUED, JOIN)

# Deadlines in the past, or children that end at once, can keep an instance going with the clock stopped.
_MOST_AT_ONCE = 100
_LOOPS = {
    QUEUED: ("queued events ran", "Look for a handler that queues another each time."),
    JOIN: ("joins fired", "Look for a loop of joins with no children to wait for."),
    TIMER: ("timeouts fired", 'Look for a loop of timeouts whose "at" is in the past.'),
}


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
        options = dataclasses.replace(options, clock=self.clock, http=http, has_jitter=False)
        handlers, observers = MockedHandlers(self.mocks), Observers((), None, options.masker)
        catalog = Catalog(store, options, handlers, is_sandbox=True)
        effects = partial(_SandboxEffects, self)
        return Services(store, options, handlers, catalog, observers, effects, _UNHEARD)

    def register(self, definition: DefinitionInput) -> Definition:
        loaded = as_definition(definition)
        self.catalog.register(loaded)
        return loaded

    def handler_names(self, kind: Kind) -> set[str]:
        """Of its handlers, and of those that its registered workflows use."""
        names = set(self.handlers.commands if kind == "command" else self.handlers.guards)
        return names.union(*(handler_names(each, kind) for each in self.catalog.registered))

    def check_name(self, kind: Kind, name: str) -> None:
        if name not in (known := self.handler_names(kind)):
            raise InvalidArgumentError(no_such_handler(kind, name, known))

    # Jobs

    def settle(self) -> None:
        """Runs the queued events, children and joins that are due now. No time passes."""
        for _ in self.run_jobs(self.now(), FOLLOW_UPS):
            pass

    def run_jobs(self, until: datetime, kinds: Collection[str] | None = None) -> Iterator[Result]:
        """Moves the clock to `until`, and runs each job on the way at its own time, as a worker would."""
        at_once: Counter[tuple[str, str]] = Counter()
        scanning = dataclasses.replace(self.services, handlers=_NoneMissing())
        while due := next_jobs(scanning, until, kinds):
            if due[0].due_at > self.now():
                self.clock.set(due[0].due_at)
                at_once.clear()
            for owner, job in self._oldest_first(due):
                at_once[job.kind.name, owner] += 1
                if at_once[job.kind.name, owner] > _MOST_AT_ONCE:
                    raise self._endless(job)
                yield work(self, job.kind, job.key)
        self.clock.set(max(until, self.now()))

    def _oldest_first(self, due: list[DueJob]) -> list[tuple[str, DueJob]]:
        """One for each instance, whose UUID says nothing of its age on a clock that stands still."""
        owners = {job.instance_uuid or job.key: job for job in due}
        order = self._memory.birth_order() if len(owners) > 1 else {}
        return sorted(owners.items(), key=lambda each: order.get(each[0], 0))

    def _endless(self, job: DueJob) -> WorkflowError:
        what, advice = _LOOPS.get(job.kind.name, (f"{job.kind.what} ran", ""))
        instance = self.get_instance(job.instance_uuid or "")
        where = f" in state {quote(instance.current_state)}" if instance else ""
        return WorkflowError(
            f"An instance's {what} {_MOST_AT_ONCE} times with no time passing, "
            f"and it is due again{where}. {advice}".strip()
        )

    # A borrowed handler may call the runtime that it was written for, and must reach the sandbox.

    def standing_in(self) -> AbstractContextManager[None]:
        return nullcontext() if self._lender is None else standing_in(self.services, self._lender)

    def _stand_in(self, call: HandlerCall, proceed: Proceed) -> object:
        with self.standing_in():
            return proceed()

    def _load_subject(self, loader: SubjectLoader, instance: Instance) -> object:
        with self.standing_in():
            return loader(instance)


class _NoneMissing(Handlers):
    """A worker leaves a job whose handlers it lacks to another process. A test has no other, so it fails."""

    def missing_for(self, definition: Definition) -> list[str]:
        return []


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
