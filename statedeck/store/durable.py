"""What a store keeps of queued executions, children and joins. The JSON of each is the stored format."""

from datetime import datetime
from typing import Any, NamedTuple

from msgspec import field

from statedeck.data import Change, JsonObject
from statedeck.records import (
    Children,
    CommandResult,
    ExecutionStatus,
    Record,
    RetryPolicy,
    TimeoutRetry,
    TriggerResult,
)
from statedeck.store.incidents import Incident, JobKind


class OpenCall(Record, frozen=True):
    """An `http` call of an event that has not committed. `subject` and `request` are digests."""

    event: str
    command: str
    number: int
    key: str
    subject: str
    request: str
    first_tried_at: datetime
    is_refused: bool = False
    # The state that declares the event. Unset in a flat workflow.
    state: str | None = None


class Internals(Record, frozen=True):
    """How an instance is bound to work outside its own row. Changing them does not change its `version`."""

    # The unfinished execution that makes it busy.
    execution: str | None = None
    # The most pressing first. SQL keeps them in a column of their own.
    incidents: tuple[Incident, ...] = ()

    # As a child. `parent_round` is the parent's `round` when it started this one.
    parent: str | None = None
    parent_round: int = 0
    generation: int = 0
    has_ended: bool = False

    # As a parent. A join waits for the children of the current round, and firing begins the next.
    round: int = 0
    # Set when a join fired and the instance stayed, until it enters a state or starts more children.
    is_join_spent: bool = False
    join_retry: TimeoutRetry | None = None
    # How many children had ended when the join's guard rejected it. It is asked again when more have.
    join_refused_at: int | None = None
    # How many joins in a row have fired with no children, and with no other event between them.
    idle_joins: int = 0

    # As a caller of services. `call_rounds` counts, by event, how often its calls have been done with.
    open_calls: tuple[OpenCall, ...] = ()
    call_rounds: dict[str, int] = field(default_factory=dict)

    def incident_of(self, job: JobKind, state: str | None = None) -> Incident | None:
        of_job = (each for each in self.incidents if each.job == job)
        return next((each for each in of_job if state in (None, each.cause.state)), None)


NO_INTERNALS = Internals()


class Queued(Record, frozen=True):
    """What an execution captured when it was queued. `event_name` is None for a child's initial chain."""

    uuid: str
    workflow_instance_uuid: str
    workflow_name: str
    definition_version: int
    event_name: str | None
    best_effort_commands: list[str]
    policy: RetryPolicy
    max_on_enter_depth: int
    instance_version: int
    from_state: str
    initial_context: JsonObject
    trigger_metadata: JsonObject
    created_at: datetime
    subject: Any = None
    idempotency_key: str | None = None
    idempotency_fingerprint: str | None = None
    actor: str | None = None
    reason: str | None = None
    # Set if it repeats an event that made calls and rolled back. Its handlers see this as the time.
    first_tried_at: datetime | None = None
    # One that release 0.1.0 queued goes on sending `ctx.durable.idempotency_key` as its calls' key.
    has_uuid_keys: bool = False


class Progress(Record, frozen=True):
    """The part of an execution that changes. `checkpoints` counts them; `verdicts` are its guards' so far.

    Until it has finished, a store reads its status, attempts, error and lease from its job.
    """

    execution_uuid: str
    workflow_instance_uuid: str
    status: ExecutionStatus
    revision: int
    available_at: datetime
    updated_at: datetime
    checkpoints: int = 0
    verdicts: tuple[bool, ...] = ()
    attempts: int = 0
    last_error: str | None = None
    lease_token: str | None = None
    lease_until: datetime | None = None
    result: TriggerResult | None = None

    @property
    def is_finished(self) -> bool:
        return self.status in ("completed", "cancelled")

    @property
    def is_runnable(self) -> bool:
        return self.status in ("pending", "running")

    def is_leased(self, now: datetime) -> bool:
        return self.lease_until is not None and now < self.lease_until


class StoredExecution(NamedTuple):
    """Written once for each idempotency key, and only while the instance has no other unfinished one."""

    queued: Queued
    progress: Progress


class ProgressUpdate(NamedTuple):
    """Applies only if the stored revision is still `read_revision`."""

    progress: Progress
    read_revision: int


class Checkpoint(Record, frozen=True):
    """A command that has run. `changes` lead from the context of the checkpoint before."""

    execution_uuid: str
    workflow_instance_uuid: str
    name: str
    result: CommandResult
    duration_ms: float
    attempts: int
    completed_at: datetime
    changes: list[Change]
    # Whole, in place of changes, when the command reordered keys, which a change cannot express.
    context: JsonObject | None = None
    children: tuple[Children, ...] = field(default=(), name="broods")  # The key that 0.1.0 stored.
    best_effort: bool = False


class Fingerprints(Record, frozen=True):
    """Secrets that passed through an instance, in the form by which masking knows them again."""

    workflow_instance_uuid: str
    fingerprints: list[str]
