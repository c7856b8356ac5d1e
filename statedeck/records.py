"""The values that the engine produces, the stores keep and callers receive.

Their JSON form, in camelCase, is both the stored format and the HTTP body: renaming a field changes both.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct, field

from statedeck.data import Change, JsonObject
from statedeck.text import quote

Outcome = Literal["success", "failure", "guard-rejected"]
ExecutionStatus = Literal["pending", "running", "parked", "completed", "cancelled"]
# The event names of the history records of a migration and of a termination.
MIGRATED = "$migrated"
TERMINATED = "$terminated"
# The values of a trigger's "source" that only Statedeck gives, so that history can be believed.
OWN_SOURCES = (
    *("timeout", "join", "override", "parent", "schedule", "migration", "batch"),
    *("onEnter", "onDone", "always"),
)
# The `error_type` of an attempt that needed a command or guard which is not registered.
MISSING_HANDLER = "MissingHandler"


class Record(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A field left at its default is left out of the JSON.

    Those that every step makes have `gc=False`. They are in no cycle, so the collector need not look at them.
    """


class CommandResult(Record, frozen=True):
    """A command's answer. "Not ok" is a business failure, which takes the error state."""

    ok: bool
    code: str | None = None
    message: str | None = None
    metadata: JsonObject | None = None
    error: Any = None


class SendEvent(Record, frozen=True):
    send: str


OnParentEnd = Literal["leave", "terminate"] | SendEvent


class Children(Record, frozen=True):
    """The children that one command asked for, by their starting contexts."""

    workflow_name: str
    contexts: list[JsonObject]
    # The region of the state whose command it was, if that is in one.
    region: str | None = None
    # If set, these two have one item for each context.
    keys: list[str] | None = None
    metadata: list[JsonObject] | None = None
    on_parent_end: OnParentEnd = "leave"
    command: str = ""


@dataclass(frozen=True)
class RetryPolicy:
    """The wait doubles from `initial_delay` up to `max_delay`; failure number `max_attempts` parks."""

    initial_delay: timedelta = timedelta(minutes=1)
    max_delay: timedelta = timedelta(hours=1)
    max_attempts: int = 10

    def delay_after(self, failures: int) -> timedelta:
        factor: int = 2 ** min(failures - 1, 80)  # Past this, even a microsecond has outgrown any timedelta.
        return self.max_delay if factor > self.max_delay / self.initial_delay else self.initial_delay * factor


class TimeoutRetry(Record, frozen=True):
    """A timeout or join that keeps raising: tried again at `retry_at`, or given up on since `parked_at`."""

    attempts: int
    last_error: str
    retry_at: datetime | None
    parked_at: datetime | None


class Timer(Record, frozen=True, gc=False):
    """One timeout of an active state. With no `expires_at`, it is disarmed or has fired for good."""

    state: str
    event: str
    expires_at: datetime | None
    retry: TimeoutRetry | None = None
    # When its event last stayed in the state, and so started it again.
    restarted_at: datetime | None = None
    is_postponed: bool = False

    @property
    def due_at(self) -> datetime | None:
        return _due_at(self.expires_at, self.retry)


class Configuration(Record, frozen=True, gc=False):
    """Where an instance is in a statechart."""

    leaves: list[str]
    # Every active state, parents too, in the order of the definition.
    entered_at: dict[str, datetime]
    timers: list[Timer] = field(default_factory=list)
    # What each history state leads to.
    history: dict[str, list[str]] = field(default_factory=dict)


class Instance(Record, frozen=True, gc=False):
    """One run of a workflow. `version` counts its writes; `definition_version` names its rules.

    `current_state` is the innermost state that holds all active ones, and `expires_at` the earliest deadline.
    There is a `configuration` only where those cannot say it all: inside a parent state, in a state with
    several timeouts, or once a history state remembers something.
    """

    uuid: str
    key: str | None
    workflow_name: str
    current_state: str
    version: int
    definition_version: int
    expires_at: datetime | None
    timeout_retry: TimeoutRetry | None
    last_transition_at: datetime
    context: JsonObject
    metadata: JsonObject
    created_at: datetime
    updated_at: datetime
    configuration: Configuration | None = None
    # Ended by its parent or an operator. It keeps its state, and counts as finished.
    terminated: bool = False

    @property
    def active_states(self) -> list[str]:
        """The active states that have no children."""
        return [self.current_state] if self.configuration is None else list(self.configuration.leaves)

    @property
    def entered_at(self) -> dict[str, datetime]:
        """Since when each state has been active, parents too."""
        if self.configuration is None:
            return {self.current_state: self.last_transition_at}
        return dict(self.configuration.entered_at)


def due_at(instance: Instance) -> datetime | None:
    """When the sweep should next take the instance: never, if each deadline that it has is parked."""
    if instance.configuration is None:
        return _due_at(instance.expires_at, instance.timeout_retry)
    first = first_due(instance)
    return None if first is None else first.due_at


def first_due(instance: Instance) -> Timer | None:
    """The timer of a configuration that is due first. Of several, it is the one that was set first."""
    if instance.configuration is None:
        return None
    armed = (timer for timer in instance.configuration.timers if timer.due_at)
    return min(armed, key=attrgetter("due_at"), default=None)


def _due_at(expires_at: datetime | None, retry: TimeoutRetry | None) -> datetime | None:
    if retry is None or expires_at is None:
        return expires_at
    return None if retry.retry_at is None else max(retry.retry_at, expires_at)


class Creation(Record, frozen=True):
    """What an instance was started with. With its history, this is enough to rebuild every context."""

    workflow_instance_uuid: str
    definition_version: int
    state: str
    context: JsonObject
    trigger_metadata: JsonObject
    created_at: datetime
    actor: str | None = None


class GuardVerdict(Record, frozen=True, gc=False):
    name: str
    passed: bool
    # The state that declares it. Unset in a flat workflow.
    state: str | None = None


class CommandRun(Record, frozen=True, gc=False):
    name: str
    duration_ms: float
    changes: list[Change] = field(default_factory=list)
    best_effort: bool = False
    # The state that declares it. Unset in a flat workflow, where that is the state which the step is from.
    state: str | None = None
    is_on_exit: bool = False


class Taken(Record, frozen=True, gc=False):
    """A transition of a step. `branch` counts from 0, and `targets` are as written, or the error state."""

    state: str
    name: str
    targets: tuple[str, ...] = ()
    branch: int | None = None
    has_failed: bool = False


class StepDetails(Record, frozen=True, gc=False):
    """How a step went, for showing and replaying it. `commands` pairs up with the record's results."""

    instance_version: int
    started_at: datetime
    guards: list[GuardVerdict] = field(default_factory=list)
    commands: list[CommandRun] = field(default_factory=list)
    entry_changes: list[Change] = field(default_factory=list)
    subject: Any = None
    # What the event's `saveAs` wrote, before its commands ran.
    subject_changes: list[Change] = field(default_factory=list)
    # Set if the definition does arithmetic. Release 0.1.0 did it in binary floats, which a replay repeats.
    decimal: bool = False
    # These are unset in a flat workflow, where the record's two states say it all.
    taken: tuple[Taken, ...] = ()
    left: tuple[str, ...] = ()
    entered: tuple[str, ...] = ()
    active_states: tuple[str, ...] = ()
    # Set if this state alone was offered the event, of several that were active.
    offered_to: str | None = None

    @property
    def changes(self) -> list[Change]:
        """Everything that the step did to the context, in order."""
        changes = [*self.subject_changes]
        for run in self.commands:
            changes += run.changes
        return changes + self.entry_changes


class HistoryRecord(Record, frozen=True, gc=False):
    """One step: an event, or one round of what follows it by itself. It may move several regions.

    The two states are the instance's `current_state` before and after.
    """

    uuid: str
    transition_uuid: str
    workflow_instance_uuid: str
    workflow_name: str
    from_state: str
    event_name: str
    to_state: str
    outcome: Outcome
    command_results: list[CommandResult] = field(name="commandResultsJson")
    trigger_metadata: JsonObject
    definition_version: int
    created_at: datetime
    details: StepDetails
    error_message: str | None = None
    rejected_by: str | None = None
    actor: str | None = None
    reason: str | None = None
    # That of the result which took the error state.
    error_code: str | None = None


class TriggerResult(Record, frozen=True):
    """How an event and its whole chain ended."""

    outcome: Outcome
    from_state: str
    to_state: str
    command_results: list[CommandResult]
    history_uuid: str
    rejected_by: str | None = None
    # Unset in a flat workflow, where the two states say it all. `taken` is of all its steps.
    active_states: tuple[str, ...] = ()
    taken: tuple[Taken, ...] = ()


class Receipt(Record, frozen=True):
    """The result that an idempotency key gives again."""

    workflow_instance_uuid: str
    key: str
    fingerprint: str | None
    event_name: str
    result: TriggerResult


class JournalEntry(Record, frozen=True):
    """A queued command that has run, and will not again. `context` is as it left it."""

    id: str
    name: str
    result: CommandResult
    context: JsonObject
    attempts: int
    completed_at: datetime


class Execution(Record, frozen=True):
    """A queued event or, with the event name "onEnter" and no key, a child's initial chain."""

    uuid: str
    workflow_instance_uuid: str
    workflow_name: str
    event_name: str
    idempotency_key: str | None
    idempotency_fingerprint: str | None
    status: ExecutionStatus
    revision: int
    journal: list[JournalEntry]
    result: TriggerResult | None
    rejected_by: str | None
    attempts: int
    last_error: str | None
    available_at: datetime
    lease_token: str | None
    lease_until: datetime | None
    created_at: datetime
    updated_at: datetime
    # The rest is as it was when the event was queued.
    definition: JsonObject
    best_effort_commands: list[str]
    policy: RetryPolicy
    max_on_enter_depth: int
    instance_version: int
    from_state: str
    initial_context: JsonObject
    metadata: JsonObject
    subject: Any
    trigger_metadata: JsonObject
    actor: str | None = None
    reason: str | None = None


class PollFailure(Record, frozen=True):
    uuid: str
    error: str


class PollResult(Record, frozen=True):
    """Executions by how their turn ended. `failed` has those whose error could not be recorded."""

    processed: int
    progressed: list[str]
    completed: list[str]
    retrying: list[str]
    parked: list[str]
    skipped: list[str]
    failed: list[PollFailure]


class OutsideCall(Record, frozen=True):
    """An `http` call of a run that then rolled back. With no `status`, it got no answer."""

    command: str
    server: str
    status: int | None = None

    def __str__(self) -> str:
        fate = "may have been made" if self.status is None else f"was made, and answered {self.status}"
        return f"The call {quote(self.command)} to {self.server} {fate}."


class FailedAttempt(Record, frozen=True):
    """An event that a handler or the chain made roll back. `event_name` is None for a creation.

    `state` is the active state that declares the event. Of several, it is the one whose handler failed.
    """

    workflow_instance_uuid: str
    workflow_name: str
    definition_version: int
    instance_version: int
    state: str
    event_name: str | None
    handler: str | None
    error_type: str
    error: str
    created_at: datetime
    actor: str | None = None
    reason: str | None = None
    # Set if the event was queued. Then only this command rolled back, and those before it stand.
    execution_uuid: str | None = None
    # What the rollback could not undo, and the time that those requests were made from.
    calls: tuple[OutsideCall, ...] = ()
    first_tried_at: datetime | None = None


class AuditEntry(Record, frozen=True):
    """Something that someone did. The UUID is empty if it was not done to one instance."""

    workflow_instance_uuid: str
    action: str
    detail: JsonObject
    created_at: datetime
    actor: str | None = None
    reason: str | None = None
    workflow_name: str | None = None
    key: str | None = None
    batch_id: str | None = None

    @property
    def is_listed(self) -> bool:
        """What a batch did to an instance shows on that instance's page only, unless it left no page."""
        return self.action == "delete" or not (self.batch_id and self.workflow_instance_uuid)


class StoredDefinition(Record, frozen=True):
    """A version as it was published; `source` is its JSON text, and `yaml_text` any YAML it came from."""

    name: str
    version: int
    content_hash: str
    source: str
    registered_at: datetime
    registered_by: str
    note: str | None = None
    yaml_text: str | None = None


class DefinitionVersion(Record, frozen=True):
    version: int
    content_hash: str
    registered_at: datetime
    active_instances: int
    registered_by: str
    note: str | None = None


class AvailableEvent(Record, frozen=True):
    """If several states declare it, the destinations and texts are those of the one that is asked first."""

    event_name: str
    has_commands: bool
    has_timeout: bool
    target_state: str | None = None
    error_state: str | None = None
    metadata: JsonObject | None = None
    description: str | None = None
    input: JsonObject | None = None
    # Where an instance has a configuration: the active states that declare it, in the order they are asked.
    states: tuple[str, ...] = ()


class ObserverEvent(Record, frozen=True):
    """One committed step. The three maps are read-only, and as of that step."""

    workflow_name: str
    instance_uuid: str
    from_state: str | None
    to_state: str
    transition_uuid: str
    trigger_event: str | None
    context: JsonObject
    metadata: JsonObject
    trigger_metadata: JsonObject
    occurred_at: datetime
    left: tuple[str, ...] = ()
    entered: tuple[str, ...] = ()
    active_states: tuple[str, ...] = ()

    @property
    def state(self) -> str:
        return self.to_state


class BusinessFailure(Record, frozen=True):
    uuid: str
    final_state: str


class TimeoutFailure(Record, frozen=True):
    uuid: str
    error: str
    attempts: int | None = None
    retry_at: datetime | None = None


class SweepResult(Record, frozen=True):
    processed: int
    rejected: int
    business_failed: list[BusinessFailure]
    failed: list[TimeoutFailure]
    parked: list[TimeoutFailure]


class Migrated(Record, frozen=True):
    """`expires_at` is the earliest new deadline, which may have passed."""

    uuid: str
    from_state: str
    to_state: str
    expires_at: datetime | None = None
    # Unset in a flat workflow, where `to_state` says it all.
    active_states: tuple[str, ...] = ()


class SkippedMigration(Record, frozen=True):
    uuid: str
    reason: str


class FailedMigration(Record, frozen=True):
    uuid: str
    error: str


class MigrationResult(Record, frozen=True):
    dry_run: bool
    migrated: list[Migrated]
    skipped: list[SkippedMigration]
    failed: list[FailedMigration]
    warnings: list[str]
    next_cursor: str | None


class Heartbeat(Record, frozen=True):
    worker: str
    seen_at: datetime
    stopped: bool
