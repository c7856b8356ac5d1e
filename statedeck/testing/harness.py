"""Runs workflows in a test: in memory, on a clock that the test moves, with the handlers it chooses."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import Definition, DefinitionInput, load_definition
from statedeck.errors import InvalidArgumentError, WorkflowError, WorkflowInstanceNotFoundError
from statedeck.records import HistoryRecord, Instance, ObserverEvent, TriggerResult, due_at
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import utc_time
from statedeck.runtime.firing import Fired
from statedeck.runtime.http.hosts import read_hosts
from statedeck.runtime.options import Options
from statedeck.runtime.sweep import fire
from statedeck.store import MemoryStore
from statedeck.testing.clock import FakeClock
from statedeck.testing.mocks import Answer, Kind, Mock, RecordingObserver, Spy
from statedeck.testing.sandbox import Sandbox
from statedeck.testing.trace import Assertions, TraceRecord
from statedeck.text import did_you_mean, quote, quote_all

# Deadlines that lie in the past can hand an instance back and forth without the clock ever moving.
_MOST_TIMEOUTS_AT_ONCE = 100


class Harness(Assertions):
    """Give it definitions, a Runtime, or a Runtime and then definitions.

    From a Runtime it borrows the handlers, subject loaders, options and registered definitions. It never
    uses that runtime's database, clock or observers, even for a handler that calls the runtime.
    """

    def __init__(
        self,
        *sources: Runtime | DefinitionInput,
        clock: FakeClock | None = None,
        options: Options | None = None,
        http_hosts: Iterable[str] = (),
    ) -> None:
        lender = sources[0] if sources and isinstance(sources[0], Runtime) else None
        self.clock = clock or FakeClock()
        options = options or (lender or Runtime(MemoryStore())).options
        hosts = read_hosts(http_hosts, "http_hosts")
        self.runtime = Sandbox(dataclasses.replace(options, clock=self.clock), lender, hosts)
        self.store = self.runtime.store
        self.observer = RecordingObserver()
        self._definitions: dict[str, Definition] = {}
        self._latest: TestRun | None = None
        self._birth_order: dict[str, int] = {}
        self.runtime.observer("recording")(self.observer)
        self.runtime.observer("births")(self._note_birth)
        for source in sources[1:] if lender else sources:
            if isinstance(source, Runtime):
                raise InvalidArgumentError("A harness borrows from one Runtime, which comes first.")
            self.register(source)
        for definition in lender.catalog.registered if lender else ():
            if definition.name not in self._definitions:
                self.register(definition)

    def register(self, definition: DefinitionInput) -> Definition:
        loaded = definition if isinstance(definition, Definition) else load_definition(definition)
        self.runtime.catalog.register(loaded)
        self._definitions[loaded.name] = loaded
        return loaded

    # Running

    def start(
        self,
        workflow: str | None = None,
        *,
        key: str | None = None,
        context: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> "TestRun":
        """Creates an instance. The workflow's name is needed only if the harness has several."""
        instance = self.runtime.create_instance(self._workflow(workflow), context, metadata, key=key)
        self._latest = TestRun(self, instance.uuid)
        return self._latest

    def run(
        self, events: Iterable[str | tuple[str, object]], workflow: str | None = None, **start: Any
    ) -> "TestRun":
        """Starts an instance and sends it each event: a name, or a name and a subject."""
        if isinstance(events, str):
            raise InvalidArgumentError(f"run takes a list of events. Write [{quote(events)}].")
        run = self.start(workflow, **start)
        for event in events:
            name, subject = (event, None) if isinstance(event, str) else event
            run.send(name, subject)
        return run

    def send(self, event: str, subject: object = None, **options: Any) -> TriggerResult:
        """Sends an event to the instance that was started last."""
        return self._last_run().send(event, subject, **options)

    def inject_event(
        self, event: str, key: str, payload: object = None, *, workflow: str | None = None
    ) -> TriggerResult:
        """Sends an event to the instance with that business key. `payload` is its subject."""
        return self.find(key, workflow).send(event, payload)

    def find(self, key: str, workflow: str | None = None) -> "TestRun":
        names = self._definitions if workflow is None else [workflow]
        found = [instance for name in names if (instance := self.runtime.find_by_key(name, key))]
        if not found:
            raise WorkflowInstanceNotFoundError("", f"No instance has the key {quote(key)}.")
        if len(found) > 1:
            owners = quote_all(instance.workflow_name for instance in found)
            raise InvalidArgumentError(f"The key {quote(key)} is used in {owners}. Name the workflow.")
        return TestRun(self, found[0].uuid)

    # Time

    def advance(self, **duration: float) -> datetime:
        """Takes the arguments of `timedelta`. Each timeout and retry on the way fires at its own time."""
        return self.advance_to(self.clock.now() + timedelta(**duration))

    def advance_to(self, moment: datetime) -> datetime:
        for _ in self.timeouts_until(moment):
            pass
        return self.clock.now()

    def timeouts_until(self, moment: datetime) -> Iterator[Fired]:
        """Advances one timeout at a time. Of those due together, the oldest instance's comes first."""
        if utc_time(moment, "The time") < self.clock.now():
            raise InvalidArgumentError("Time only advances. To go back, use harness.clock.set().")
        at_once: Counter[str] = Counter()
        while waiting := self.store.find_due(moment, limits.INTEGER):
            earliest = waiting[0].due_at
            if earliest > self.clock.now():
                self.clock.set(earliest)
                at_once.clear()
            uuids = [due.uuid for due in waiting if due.due_at == earliest]
            for uuid in sorted(uuids, key=lambda uuid: self._birth_order.get(uuid, 0)):
                at_once[uuid] += 1
                if at_once[uuid] > _MOST_TIMEOUTS_AT_ONCE:
                    raise WorkflowError(
                        f"An instance's timeouts fired {_MOST_TIMEOUTS_AT_ONCE} times with no time passing, "
                        f"and it is due again in state {quote(TestRun(self, uuid).state)}. "
                        'Look for a loop of timeouts whose "at" is in the past.'
                    )
                yield from fire(self.runtime.services, uuid)
        self.clock.set(max(moment, self.clock.now()))

    # Handlers

    def mock_command(
        self, name: str, answer: Answer | Sequence[Answer] = None, *, best_effort: bool | None = None
    ) -> Spy:
        """Answers for a command, built in or not. It stays best-effort if the real one is."""
        return self._mock("command", name, Mock("command", name, answer, best_effort))

    def mock_guard(self, name: str, answer: Answer | Sequence[Answer]) -> Spy:
        return self._mock("guard", name, Mock("guard", name, answer))

    def spy(self, name: str) -> Spy:
        """Records a command's or guard's calls from now on, and changes nothing about it."""
        kinds: list[Kind] = ["command", "guard"]
        kind = next((kind for kind in kinds if name in self._names(kind)), None)
        if kind is None:
            hint = did_you_mean(name, self._names("command") | self._names("guard"))
            raise InvalidArgumentError(f"There is no command or guard named {quote(name)}.{hint}")
        return self.runtime.spies.setdefault((kind, name), Spy(name))

    @property
    def unmocked(self) -> list[str]:
        """The handlers that were called, and succeeded only because there was neither code nor a mock."""
        return sorted(self.runtime.unmocked)

    @property
    def trace(self) -> list[TraceRecord]:
        return list(self.runtime.trace)

    def assert_state(self, expected: str) -> None:
        """Of the instance that was started last."""
        __tracebackhide__ = True
        self._last_run().assert_state(expected)

    def _mock(self, kind: Kind, name: str, mock: Mock) -> Spy:
        self._check_name(kind, name)
        self.runtime.mocks[kind, name] = mock
        return self.runtime.spies.setdefault((kind, name), Spy(name))

    def _names(self, kind: Kind) -> set[str]:
        handlers = self.runtime.handlers
        names = set(handlers.commands if kind == "command" else handlers.guards)
        return names.union(*(handler_names(each, kind) for each in self._definitions.values()))

    def _check_name(self, kind: Kind, name: str) -> None:
        if name not in (known := self._names(kind)):
            raise InvalidArgumentError(no_such_handler(kind, name, known))

    def _check_command_name(self, name: str) -> None:
        self._check_name("command", name)

    def _workflow(self, name: str | None) -> str:
        if not self._definitions and not self.store.list_versions():
            raise InvalidArgumentError(
                "The harness has no workflow, and does not read those published to a database. "
                "Give it one with harness.register(definition)."
            )
        if name is None and len(self._definitions) != 1:
            raise InvalidArgumentError(f"Name the workflow to start: {quote_all(self._definitions)}.")
        return next(iter(self._definitions)) if name is None else name

    def _last_run(self) -> "TestRun":
        if self._latest is None:
            raise InvalidArgumentError("No instance has been started. Call harness.start() first.")
        return self._latest

    def _note_birth(self, event: ObserverEvent) -> None:
        self._birth_order.setdefault(event.instance_uuid, len(self._birth_order))


def handler_names(definition: Definition, kind: Kind) -> set[str]:
    """Built-in ones too, since a mock can stand in for those."""
    transitions = [transition for _, transition in definition.declared_transitions()]
    return {ref.name for each in transitions for ref in (each.commands if kind == "command" else each.guards)}


def no_such_handler(kind: Kind, name: str, known: Iterable[str]) -> str:
    return f"There is no {kind} named {quote(name)}.{did_you_mean(name, known)}"


class TestRun(Assertions):
    """One instance in a harness. It always shows the instance as it is now."""

    __test__ = False  # Or pytest would try to collect it.

    def __init__(self, harness: Harness, uuid: str) -> None:
        self.harness = harness
        self.uuid = uuid

    @property
    def instance(self) -> Instance:
        instance = self.harness.runtime.get_instance(self.uuid)
        assert instance is not None
        return instance

    @property
    def state(self) -> str:
        return self.instance.current_state

    @property
    def context(self) -> JsonObject:
        return self.instance.context

    @property
    def due_at(self) -> datetime | None:
        """When its timeout fires or is tried again."""
        return due_at(self.instance)

    @property
    def trace(self) -> list[TraceRecord]:
        return [record for record in self.harness.trace if record.instance_uuid == self.uuid]

    def history(self) -> list[HistoryRecord]:
        """Oldest first."""
        return self.harness.runtime.get_history(self.uuid, limits.INTEGER)[::-1]

    def send(self, event: str, subject: object = None, **options: Any) -> TriggerResult:
        """Takes the options of `Runtime.trigger_event`, and raises what it raises."""
        return self.harness.runtime.trigger_event(self.uuid, event, subject, **options)

    def export_record(self) -> JsonObject:
        """The run as JSON with its secrets redacted, for `replay`."""
        from statedeck.testing.records import export_record

        return export_record(self.harness.runtime, self.uuid)

    def assert_state(self, expected: str) -> None:
        __tracebackhide__ = True
        instance = self.instance
        if instance.current_state == expected:
            return
        actual = f"state {quote(instance.current_state)}"
        if recent := self.history()[-10:]:
            rejections = {"guard-rejected": " (rejected)", "failure": " (failed)", "success": ""}
            actual += ", after " + ", ".join(step.event_name + rejections[step.outcome] for step in recent)
        if instance.timeout_retry is not None:
            actual += f"; its timeout is failing: {instance.timeout_retry.last_error}"
        self._fail(f"state {quote(expected)}", actual)

    def _check_command_name(self, name: str) -> None:
        self.harness._check_command_name(name)
