"""The contract of a store: only what running a workflow needs. `statedeck.testing` checks it."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from types import MappingProxyType

from statedeck.errors import DatabaseUnavailableError
from statedeck.records import (
    AuditEntry,
    Creation,
    FailedAttempt,
    Heartbeat,
    HistoryRecord,
    Instance,
    Receipt,
    StoredDefinition,
)
from statedeck.store.blocks import block
from statedeck.store.durable import Checkpoint, Internals, Queued, StoredExecution
from statedeck.store.jobs import QUEUED, Job
from statedeck.store.notifications import Notifier
from statedeck.store.transaction import Callback, Transaction
from statedeck.store.types import Due, Waiting

log = logging.getLogger("statedeck")

DEFAULT_LOCK_SECONDS = 30.0

_NONE_OPEN: Mapping[Hashable, Transaction] = MappingProxyType({})
# By database rather than by store: a second runtime on the same one must join, or it would wait for itself.
_open_transactions: ContextVar[Mapping[Hashable, Transaction]] = ContextVar("statedeck", default=_NONE_OPEN)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _open_transactions.set(_NONE_OPEN))


class SchemaChangedError(DatabaseUnavailableError):
    """An upgrade or a restore has changed the schema under this process."""


def run_callbacks(callbacks: list[Callback]) -> None:
    for callback in callbacks:
        try:
            callback()
        except Exception:
            log.exception("A callback raised after its transaction had ended")


class Store(ABC):
    """Reads take no lock, return independent copies, and see the caller's open transaction."""

    # Whether any transaction that writes holds up all others. Such a store overrides `renewing`.
    has_one_writer = False

    @cached_property
    def notifier(self) -> Notifier:
        return Notifier()

    @block
    def transaction(self, lock_seconds: float = DEFAULT_LOCK_SECONDS) -> Iterator[Transaction]:
        """Commits when the block ends and rolls back when it raises. Inside another, it is a savepoint."""
        if (outer := self.current_transaction()) is not None:
            with outer.savepoint(eager=True):
                yield outer
            return
        identity = self.identity()
        transaction = self.begin(lock_seconds)
        token = _open_transactions.set({**_open_transactions.get(), identity: transaction})
        try:
            yield transaction
            transaction.commit()
        finally:
            _open_transactions.reset(token)
            run_callbacks(transaction.end())

    def brief_transaction(self, lock_seconds: float) -> AbstractContextManager[Transaction]:
        """One in which no command runs, and which therefore never waits for those that hang."""
        return self.transaction(lock_seconds)

    @block
    def using(self, transaction: Transaction | None) -> Iterator[None]:
        """Has the block's calls join a transaction that someone else ends or, with None, join none."""
        identity = self.identity()
        others = {key: each for key, each in _open_transactions.get().items() if key != identity}
        token = _open_transactions.set(others if transaction is None else {**others, identity: transaction})
        try:
            yield
        finally:
            _open_transactions.reset(token)

    def current_transaction(self) -> Transaction | None:
        transactions = _open_transactions.get()
        transaction = transactions.get(self.identity()) if transactions else None
        # A task started inside a transaction inherits the variable, and may outlive it.
        return None if transaction is None or transaction.ended else transaction

    def renewing(self, lease_token: str) -> AbstractContextManager[bool]:
        """Tells other processes, without a write, that a renewal waits. Gives whether this block does."""
        return nullcontext(False)

    def is_being_renewed(self, lease_token: str) -> bool:
        return False

    def check_schema(self) -> None:  # noqa: B027
        """Raises SchemaChangedError if it is no longer the one that this release needs."""

    @abstractmethod
    def identity(self) -> Hashable:
        """Equal for two stores exactly when they use the same database."""

    @abstractmethod
    def begin(self, lock_seconds: float) -> Transaction:
        """A new outermost transaction. Callers use `transaction`."""

    @abstractmethod
    def close(self) -> None:
        """Lets go of connections. A later call opens new ones."""

    @abstractmethod
    def get_instance(self, uuid: str) -> Instance | None: ...

    @abstractmethod
    def find_by_key(self, workflow_name: str, key: str) -> Instance | None: ...

    @abstractmethod
    def get_creation(self, uuid: str) -> Creation | None: ...

    @abstractmethod
    def get_history(self, uuid: str, limit: int, offset: int = 0) -> list[HistoryRecord]:
        """In exactly the reverse of the order written."""

    @abstractmethod
    def get_failed_attempts(self, uuid: str, limit: int) -> list[FailedAttempt]:
        """Newest first."""

    @abstractmethod
    def get_audit(self, uuid: str, limit: int) -> list[AuditEntry]:
        """Newest first."""

    @abstractmethod
    def get_receipt(self, uuid: str, key: str) -> Receipt | None: ...

    @abstractmethod
    def get_fingerprints(self, uuids: Sequence[str]) -> dict[str, set[str]]:
        """All that were written for each of these instances. One that has none is left out."""

    @abstractmethod
    def find_due(
        self, now: datetime, limit: int, after: Due | None = None, skip: Collection[Waiting] = ()
    ) -> list[Due]:
        """Timeouts due at or before `now`, by time and then UUID, continuing from `after`.

        An instance with a configuration comes once, with the state and event of its first timer.
        """

    @abstractmethod
    def find_jobs(
        self, kind: str, now: datetime, limit: int, after: Due | None = None, skip: Collection[Waiting] = ()
    ) -> list[Due]:
        """As `find_due`, for the jobs of one kind. One with rules of its own has those as current."""

    @abstractmethod
    def next_due(self, kinds: Sequence[str]) -> dict[str, datetime]:
        """The earliest due time of each kind that has one, counting the timers that instances keep."""

    @abstractmethod
    def get_job(self, kind: str, key: str) -> Job | None: ...

    @abstractmethod
    def get_jobs(self, instance_uuid: str) -> list[Job]: ...

    @abstractmethod
    def find_running_jobs(self, started_before: datetime, limit: int) -> list[Job]:
        """Oldest first. They include those whose workers have died, until another finds that out."""

    @abstractmethod
    def get_internals(self, uuid: str) -> Internals | None: ...

    @abstractmethod
    def get_children(self, uuid: str, round_: int, has_ended: bool, limit: int) -> list[Instance]:
        """Those of one round that have ended, or have not, in the order started."""

    @abstractmethod
    def get_running_children(self, uuid: str) -> dict[str, Internals]:
        """Those of every round that have not ended, by UUID, in the order started."""

    @abstractmethod
    def list_children(self, uuid: str, limit: int) -> list[Instance]:
        """Those of every round, in the order started."""

    @abstractmethod
    def get_execution(self, uuid: str) -> StoredExecution | None: ...

    def get_job_and_execution(self, uuid: str) -> tuple[Job | None, StoredExecution | None]:
        return self.get_job(QUEUED, uuid), self.get_execution(uuid)

    @abstractmethod
    def find_execution(self, instance_uuid: str, key: str) -> StoredExecution | None: ...

    @abstractmethod
    def list_executions(self, instance_uuid: str, limit: int) -> list[StoredExecution]:
        """Newest first."""

    @abstractmethod
    def get_checkpoints(self, execution: Queued) -> list[Checkpoint]:
        """Oldest first."""

    @abstractmethod
    def count_busy(self, workflow_name: str) -> dict[tuple[int, Waiting], int]:
        """Unfinished executions, by the version they were queued under and where their instances wait."""

    @abstractmethod
    def find_parked(self, limit: int, workflow_name: str | None = None) -> list[Instance]:
        """By the time of parking, then UUID."""

    @abstractmethod
    def count_instances(self, workflow_name: str) -> dict[Waiting, int]:
        """How many instances each version has in each `current_state`, without those that were terminated."""

    @abstractmethod
    def find_instance_uuids(
        self,
        workflow_name: str,
        version: int,
        limit: int,
        *,
        states: Collection[str] | None = None,
        exclude_states: Collection[str] = (),
        only_running_children: bool = False,
        after: str = "",
    ) -> list[str]:
        """Ascending as text, starting after the UUID `after`, and without those that were terminated.

        An instance is in each of its active states. A child runs until its internals say not.
        """

    @abstractmethod
    def get_definition(self, name: str, version: int) -> StoredDefinition | None: ...

    @abstractmethod
    def current_version(self, name: str) -> int | None:
        """The workflow's highest stored version."""

    @abstractmethod
    def list_versions(self) -> dict[str, list[int]]:
        """Each workflow's stored versions, ascending."""

    @abstractmethod
    def get_schedule(self, workflow_name: str) -> str | None:
        """The record of how far its schedule has come."""

    @abstractmethod
    def save_schedule(self, workflow_name: str, record: str) -> None:
        """Replaces it, in the caller's transaction."""

    @abstractmethod
    def save_heartbeat(self, heartbeat: Heartbeat, forget_before: datetime) -> None:
        """Replaces that worker's heartbeat, and drops those of workers long gone."""

    @abstractmethod
    def list_heartbeats(self) -> list[Heartbeat]:
        """Newest first."""
