"""What a simulation gives."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from statedeck.data import JsonObject
from statedeck.definition import Finding
from statedeck.records import HistoryRecord, Instance, Outcome, Timer
from statedeck.simulation.coverage import MoveKey
from statedeck.simulation.mocks import Kind
from statedeck.simulation.run import SandboxRun


@dataclass
class SimulatedChild:
    workflow: str
    state: str
    has_ended: bool
    trouble: str | None
    is_parked: bool
    active_states: list[str]
    key: str | None
    terminated: bool
    # The event that a stand-in was sent when its parent ended.
    was_sent: str | None


@dataclass
class SimulatedStep:
    """The instance after one step. If it could not be started, it has no `state`.

    `outcome` is that of the last event, timeout or join that ran, and `error` of the last that raised.
    """

    state: str | None
    context: JsonObject
    now: datetime
    due_at: datetime | None
    history: list[HistoryRecord]
    outcome: Outcome | None
    error: str | None
    failures: list[str] = field(default_factory=list)
    # What raised `error`, if not the step's own action: the kind of its job, or "child".
    error_in: str | None = None
    children: list[SimulatedChild] = field(default_factory=list)
    # The queued event that it is still busy with, or "onEnter" for its initial chain, and why that fails.
    queued: str | None = None
    queued_error: str | None = None
    # The commands of that run which have answered, and so will not be called again.
    answered: list[str] = field(default_factory=list)
    # Whether `due_at` is the time of its join's next try.
    is_join_retried: bool = False
    # How often each command was called in this step, the children's too.
    called: Counter[str] = field(default_factory=Counter)
    # Those of the instance's own `http` commands, with secrets masked. Each names its `command`.
    requests: list[JsonObject] = field(default_factory=list)
    # For each of its timeouts that fired, how long it had been in its state.
    waited: list[timedelta] = field(default_factory=list)
    # The events of those timeouts, in the order that they fired.
    fired: list[str] = field(default_factory=list)
    instance: Instance | None = None
    # Those of every active state, disarmed ones too.
    timers: list[Timer] = field(default_factory=list)

    @property
    def active_states(self) -> list[str]:
        """The active states that have no children."""
        return self.instance.active_states if self.instance else []

    @property
    def all_active(self) -> list[str]:
        """Parents too."""
        return list(self.instance.entered_at) if self.instance else []

    @property
    def waited_seconds(self) -> list[float]:
        return [each.total_seconds() for each in self.waited]


@dataclass
class Simulation:
    """`steps[0]` is the start. `findings` are the failures, each with its place in the scenario."""

    steps: list[SimulatedStep]
    findings: list[Finding]
    failures: list[str]
    unmocked: list[str]
    covered: set[MoveKey]
    run: SandboxRun | None
    # The mocks that fit no handler, each as its kind and name.
    stale_mocks: list[tuple[Kind, str]] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.failures
