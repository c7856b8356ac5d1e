"""Runs workflows in a test: in memory, on a clock that the test moves, with the handlers it chooses."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from statedeck.data import JsonObject
from statedeck.definition import Definition, DefinitionInput
from statedeck.errors import InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.jobs.kinds import schedule
from statedeck.records import TriggerResult
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import utc_time
from statedeck.runtime.options import Options
from statedeck.simulation.clock import FakeClock
from statedeck.simulation.mocks import Answer, Kind, Mock
from statedeck.simulation.sandbox import Sandbox
from statedeck.simulation.scenario import ScenarioError, read_scenario
from statedeck.simulation.starting import begin
from statedeck.simulation.trace import TraceRecord
from statedeck.testing.assertions import Assertions
from statedeck.testing.run import TestRun
from statedeck.testing.spies import RecordingObserver, Spies, Spy
from statedeck.text import did_you_mean, quote, quote_all


class Harness(Assertions):
    """Give it definitions, a Runtime, or a Runtime and then definitions.

    From a Runtime it borrows the handlers, interceptors, options and registered definitions. It never
    uses that runtime's database, clock or observers, even for a handler that calls the runtime.

    An `http` command reaches only the `http_hosts` given here, whatever the runtime or environment allows.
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
        self._spies = Spies(self.clock)
        self.runtime = Sandbox(self.clock, options, lender, http_hosts, [self._spies])
        self.store = self.runtime.store
        self.observer = RecordingObserver()
        self._definitions: dict[str, Definition] = {}
        self._latest: TestRun | None = None
        self._scheduled: dict[str, list[TestRun]] = {}
        self.runtime.observer("recording")(self.observer)
        for source in sources[1:] if lender else sources:
            if isinstance(source, Runtime):
                raise InvalidArgumentError("A harness borrows from one Runtime, which comes first.")
            self.register(source)
        for definition in lender.catalog.registered if lender else ():
            if definition.name not in self._definitions:
                self.register(definition)

    def register(self, definition: DefinitionInput) -> Definition:
        loaded = self.runtime.register(definition)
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
        state: str | Sequence[str] | None = None,
    ) -> TestRun:
        """Creates an instance. The workflow's name is needed only if the harness has several.

        With `state` it is put there, or in one state of each of several regions, and no onEnter runs.
        """
        name = self._workflow(workflow)
        if state is None:
            uuid = self.runtime.create_instance(name, context, metadata, key=key).uuid
        else:
            states = [state] if isinstance(state, str) else list(state)
            uuid = self._start_midway(
                name, {"state": states, "key": key, "context": context, "metadata": metadata}
            )
        run = self._latest = TestRun(self.runtime, uuid)
        self.settle()
        return run

    def _start_midway(self, workflow: str, start: JsonObject) -> str:
        given = {
            key: dict(each) if isinstance(each, Mapping) else each
            for key, each in start.items()
            if each is not None
        }
        try:
            return begin(
                self.runtime, self.runtime.get_definition(workflow), read_scenario({"start": given})["start"]
            )
        except ScenarioError as error:
            raise InvalidArgumentError(error.findings[0].message) from None

    def run(
        self, events: Iterable[str | tuple[str, object]], workflow: str | None = None, **start: Any
    ) -> TestRun:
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

    def find(self, key: str, workflow: str | None = None) -> TestRun:
        names = self._definitions if workflow is None else [workflow]
        found = [instance for name in names if (instance := self.runtime.find_by_key(name, key))]
        if not found:
            raise WorkflowInstanceNotFoundError("", f"No instance has the key {quote(key)}.")
        if len(found) > 1:
            owners = quote_all(instance.workflow_name for instance in found)
            raise InvalidArgumentError(f"The key {quote(key)} is used in {owners}. Name the workflow.")
        return TestRun(self.runtime, found[0].uuid)

    # Time

    def settle(self) -> None:
        """Runs the queued events, children and joins that are due now. No time passes."""
        self.runtime.settle()

    def advance(self, **duration: float) -> datetime:
        """Takes the arguments of `timedelta`. All that falls due on the way runs at its own time."""
        return self.advance_to(self.clock.now() + timedelta(**duration))

    def advance_to(self, moment: datetime) -> datetime:
        if utc_time(moment, "The time") < self.clock.now():
            raise InvalidArgumentError("Time only advances. To go back, use harness.clock.set().")
        for result in self.runtime.run_jobs(moment):
            if result.kind == schedule.KIND.name and result.run is not None:
                self._scheduled[result.key].append(TestRun(self.runtime, result.run.instance.uuid))
        return self.clock.now()

    def advance_to_timer(self, event: str, state: str | None = None) -> datetime:
        """To that timeout of the instance that was started last. Those that are due before it fire first."""
        return self.advance_to(max(self._last_run().timer_due_at(event, state), self.clock.now()))

    def follow_schedule(self, workflow: str | None = None) -> list[TestRun]:
        """From now on, advancing starts an instance at each occurrence, and adds it to the list returned."""
        definition = self.runtime.get_definition(self._workflow(workflow))
        if definition.schedule is None:
            raise InvalidArgumentError(f"{quote(definition.name)} has no schedule.")
        with schedule.editing(self.runtime, definition) as progress:
            progress.settle(definition.schedule, self.clock.now())
        return self._scheduled.setdefault(definition.name, [])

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
        kind = next((kind for kind in kinds if name in self.runtime.handler_names(kind)), None)
        if kind is None:
            hint = did_you_mean(
                name, self.runtime.handler_names("command") | self.runtime.handler_names("guard")
            )
            raise InvalidArgumentError(f"There is no command or guard named {quote(name)}.{hint}")
        return self._spies.on(kind, name)

    @property
    def unmocked(self) -> list[str]:
        """The handlers that were called, and succeeded only because there was neither code nor a mock."""
        return sorted(self.runtime.mocks.unmocked)

    @property
    def trace(self) -> list[TraceRecord]:
        return list(self.runtime.trace)

    def assert_state(self, expected: str) -> None:
        """Of the instance that was started last."""
        __tracebackhide__ = True
        self._last_run().assert_state(expected)

    def assert_active(self, state: str, *others: str) -> None:
        __tracebackhide__ = True
        self._last_run().assert_active(state, *others)

    def assert_active_states(self, *leaves: str) -> None:
        __tracebackhide__ = True
        self._last_run().assert_active_states(*leaves)

    def assert_timer(self, event: str, due: datetime | timedelta | bool = True) -> None:
        __tracebackhide__ = True
        self._last_run().assert_timer(event, due)

    def _mock(self, kind: Kind, name: str, mock: Mock) -> Spy:
        self.runtime.check_name(kind, name)
        self.runtime.mocks.given[kind, name] = mock
        return self._spies.on(kind, name)

    def _check_command_name(self, name: str) -> None:
        self.runtime.check_name("command", name)

    def _workflow(self, name: str | None) -> str:
        if not self._definitions and not self.store.list_versions():
            raise InvalidArgumentError(
                "The harness has no workflow, and does not read those published to a database. "
                "Give it one with harness.register(definition)."
            )
        if name is None and len(self._definitions) != 1:
            raise InvalidArgumentError(f"Name the workflow to start: {quote_all(self._definitions)}.")
        return next(iter(self._definitions)) if name is None else name

    def _last_run(self) -> TestRun:
        if self._latest is None:
            raise InvalidArgumentError("No instance has been started. Call harness.start() first.")
        return self._latest
