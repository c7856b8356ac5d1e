"""The values that pass between the runtime and a store."""

from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from statedeck.records import (
    AuditEntry,
    Creation,
    FailedAttempt,
    HistoryRecord,
    Instance,
    Receipt,
    StoredDefinition,
    due_at,
)
from statedeck.store.durable import (
    NO_INTERNALS,
    Checkpoint,
    Fingerprints,
    Internals,
    ProgressUpdate,
    StoredExecution,
)
from statedeck.store.jobs import Job, JobDeletion, JobUpdate, LeaseRenewal


class NewInstance(NamedTuple):
    instance: Instance
    creation: Creation
    internals: Internals = NO_INTERNALS


class InstanceUpdate(NamedTuple):
    """Applies only if the stored version is still `read_version`. What creation fixed is never written."""

    instance: Instance
    read_version: int
    internals: Internals = NO_INTERNALS


Insert = (
    NewInstance
    | HistoryRecord
    | Receipt
    | FailedAttempt
    | AuditEntry
    | StoredDefinition
    | StoredExecution
    | Checkpoint
    | Fingerprints
    | Job
)
Write = Insert | InstanceUpdate | ProgressUpdate | JobUpdate | JobDeletion | LeaseRenewal


def swept_at(instance: Instance, internals: Internals) -> datetime | None:
    """When the sweep should next take the instance. A busy one's timeout waits for its execution."""
    return None if internals.execution else due_at(instance)


class Locked(NamedTuple):
    """An instance as read under its lock, with its workflow's highest stored version."""

    instance: Instance
    current_version: int
    internals: Internals = NO_INTERNALS

    def updated(self, instance: Instance) -> InstanceUpdate:
        return InstanceUpdate(instance, self.instance.version, self.internals)

    def with_internals(self, **changes: Any) -> InstanceUpdate:
        return InstanceUpdate(self.instance, self.instance.version, replace(self.internals, **changes))


class Waiting(NamedTuple):
    """Where instances wait. Those that share it run the same timeout.

    For a job with no instance, the version is 0 and its key stands for the state.
    """

    workflow_name: str
    definition_version: int
    state: str


class Due(NamedTuple):
    """A job that a scan found, with its key as `uuid`. It must be checked again under its lock."""

    due_at: datetime
    uuid: str
    waiting: Waiting
    current_version: int
    instance_uuid: str | None = None
    # That of a timer, if its instance has a configuration.
    event: str | None = None
