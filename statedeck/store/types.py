"""The values that pass between the runtime and a store."""

from datetime import datetime
from typing import NamedTuple

from statedeck.records import (
    AuditEntry,
    Creation,
    FailedAttempt,
    HistoryRecord,
    Instance,
    Receipt,
    StoredDefinition,
)


class NewInstance(NamedTuple):
    instance: Instance
    creation: Creation


class InstanceUpdate(NamedTuple):
    """Applies only if the stored version is still `read_version`. What creation fixed is never written."""

    instance: Instance
    read_version: int


Write = NewInstance | InstanceUpdate | HistoryRecord | Receipt | FailedAttempt | AuditEntry | StoredDefinition


class Locked(NamedTuple):
    """An instance as read under its lock, with its workflow's highest stored version."""

    instance: Instance
    current_version: int


class Waiting(NamedTuple):
    """Where instances wait. Those that share it run the same timeout."""

    workflow_name: str
    definition_version: int
    state: str


class Due(NamedTuple):
    """A timeout that a scan found. It must be checked again under the instance's lock."""

    due_at: datetime
    uuid: str
    waiting: Waiting
    current_version: int
