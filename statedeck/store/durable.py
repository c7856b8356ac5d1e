"""What a store keeps of queued executions, children and joins. The JSON of each is the stored format."""

from datetime import datetime
from typing import Any, NamedTuple

from msgspec import field, json
from msgspec.structs import replace

from statedeck.data import Change, JsonObject
from statedeck.records import (
    Children,
    CommandResult,
    ExecutionStatus,
    OnParentEnd,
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


class ParentLink(Record, frozen=True):
    """What makes an instance a child. `round` is the parent's round that it was started in."""

    uuid: str
    round: int = 0
    generation: int = 1
    has_ended: bool = False
    on_parent_end: OnParentEnd = "leave"
    # Its parent ended while it was busy, so the event that it is to be sent waits for its execution.
    is_event_held: bool = False


class Round(Record, frozen=True):
    """The children that were started in one region, or outside all regions, between two joins."""

    number: int
    region: str | None = None
    # By the region of each join that has had them, or "" for none: the current round when it fired.
    joined: dict[str, int] = field(default_factory=dict)


class Wait(Record, frozen=True):
    """How the join of one active state stands."""

    # Release 0.1.0 stored none, since an instance had only one state.
    state: str | None
    # The current round when it began to wait. What other joins have had since then, it awaits too.
    since: int
    # Set when it fired and its state stayed, until that is entered again or it gets more children.
    is_spent: bool = False
    retry: TimeoutRetry | None = None
    # How many children had ended when its guard rejected it. It is asked again when more have.
    refused_at: int | None = None


class JoinState(Record, frozen=True):
    """What an instance keeps as a parent. `runtime/join_state.py` has the rules."""

    # The current round: that of children started outside all regions. Each join that fires begins the next.
    round: int = 0
    # Those of regions, and earlier ones that a join may still await. A flat workflow has none.
    other_rounds: tuple[Round, ...] = ()
    # Only those that differ from a join which has just begun to wait.
    waits: tuple[Wait, ...] = ()
    # How many joins in a row have fired with no children, and with no other event between them.
    idle_joins: int = 0

    def wait_in(self, state: str) -> Wait:
        found = next((each for each in self.waits if each.state in (state, None)), None)
        return Wait(state, self.round) if found is None else replace(found, state=state)


_NO_JOINS = JoinState()


class Internals(Record, frozen=True):
    """How an instance is bound to work outside its own row. Changing them does not change its `version`."""

    # The unfinished execution that makes it busy.
    execution: str | None = None
    # The most pressing first. SQL keeps them in a column of their own.
    incidents: tuple[Incident, ...] = ()
    parent_link: ParentLink | None = None
    join_state: JoinState = _NO_JOINS
    # From when it starts a child whose `onParentEnd` is not "leave", until it ends.
    has_bound_children: bool = False

    # As a caller of services. `call_rounds` counts, by event, how often its calls have been done with.
    open_calls: tuple[OpenCall, ...] = ()
    call_rounds: dict[str, int] = field(default_factory=dict)

    @property
    def parent(self) -> str | None:
        return None if self.parent_link is None else self.parent_link.uuid

    @property
    def has_ended(self) -> bool:
        """Whether it is a child that has ended."""
        return self.parent_link is not None and self.parent_link.has_ended

    @property
    def parent_round(self) -> int | None:
        return None if self.parent_link is None else self.parent_link.round

    @property
    def generation(self) -> int:
        """How many ancestors it has."""
        return 0 if self.parent_link is None else self.parent_link.generation

    @property
    def join_retry(self) -> TimeoutRetry | None:
        """Of its failing joins, that of the one which is tried next, or else of one that is parked."""
        retries = (each.retry for each in self.join_state.waits if each.retry)
        return min(retries, key=lambda each: (each.retry_at is None, each.retry_at or 0), default=None)

    @property
    def is_related(self) -> bool:
        """Whether it keeps anything as a child or as a parent."""
        return self.parent_link is not None or self.has_bound_children or self.join_state != _NO_JOINS

    def incident_of(self, job: JobKind, state: str | None = None) -> Incident | None:
        of_job = (each for each in self.incidents if each.job == job)
        return next((each for each in of_job if state in (None, each.cause.state)), None)


NO_INTERNALS = Internals()


class _FirstFormat(Record, frozen=True):
    """The keys in which release 0.1.0 stored the parent link and the join state, beside the others."""

    parent: str | None = None
    parent_round: int = 0
    generation: int = 0
    has_ended: bool = False
    round: int = 0
    is_join_spent: bool = False
    join_retry: TimeoutRetry | None = None
    join_refused_at: int | None = None
    idle_joins: int = 0


def decode_internals(text: str) -> Internals:
    internals = json.decode(text, type=Internals)
    if internals.is_related:
        return internals
    old = json.decode(text, type=_FirstFormat)
    wait = Wait(None, old.round, old.is_join_spent, old.join_retry, old.join_refused_at)
    waits = () if wait == Wait(None, old.round) else (wait,)
    link = ParentLink(old.parent, old.parent_round, old.generation, old.has_ended) if old.parent else None
    return replace(internals, parent_link=link, join_state=JoinState(old.round, (), waits, old.idle_joins))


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
    # The one active state that is offered the event.
    offered_to: str | None = None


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

    def cancelled(self, now: datetime) -> "ProgressUpdate":
        freed = replace(self, status="cancelled", lease_token=None, lease_until=None)
        return ProgressUpdate(replace(freed, revision=self.revision + 1, updated_at=now), self.revision)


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
