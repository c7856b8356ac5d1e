"""What each kind of batch foresees for one instance, and does to it."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cache

from statedeck import engine
from statedeck.definition import Definition
from statedeck.errors import (
    DatabaseUnavailableError,
    IncompatibleDefinitionError,
)
from statedeck.operations import audit
from statedeck.operations.batches.deleting import delete_instance
from statedeck.operations.batches.model import (
    Batch,
    Item,
    RetryParked,
)
from statedeck.operations.batches.staleness import has_changed
from statedeck.operations.instances.executions import Remedy, apply_remedy
from statedeck.operations.reporting.failures import explain, is_refusal
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.joins import is_awaited
from statedeck.store import Locked, Transaction, Waiting
from statedeck.store.durable import Internals
from statedeck.text import quote, quote_all

GONE = "It no longer exists."
BUSY = "It is busy with a queued event."
WAS_TERMINATED = "It has been terminated."


def changed_since(instance: Instance) -> str:
    return f"It changed after the selection was frozen, and is in {quote_all(instance.active_states)}."


def crashed(item: Item, error: BaseException) -> Item:
    """An outage says nothing about the instance, so it is raised on, and the item waits."""
    if isinstance(error, DatabaseUnavailableError) and is_refusal(error):
        raise error
    return item.ended("crashed", explain(error) or f"It ended with {type(error).__name__}.")


class Action(ABC):
    is_for_busy = is_for_terminated = False

    def __init__(self, runtime: Runtime, batch: Batch) -> None:
        self.runtime = runtime
        self.batch = batch
        self.cause = engine.Trigger({"source": "batch", "batchId": str(batch.id)}, batch.runner, batch.reason)
        self.next_deadline = batch.next_deadline
        self._current_version = cache(runtime.store.current_version)

    def rules(self, instance: Instance) -> Definition:
        name = instance.workflow_name
        return self.runtime.catalog.governing(instance, self._current_version(name) or 0)

    def has_changed(self, item: Item, instance: Instance) -> bool:
        return has_changed(self.runtime, self.batch.plan, instance, item.version)

    @abstractmethod
    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        """The item with the forecast that rules it out, if there is one. It reads no context or metadata."""

    def quick_preview(self, item: Item, instance: Instance, internals: Internals) -> Item:
        """A forecast that needs no data and no application code. It stays pending if those are needed."""
        if internals.execution is not None and not self.is_for_busy:
            return item.previewed("skipped", BUSY)
        if instance.terminated and not self.is_for_terminated:
            return item.previewed("cannot", WAS_TERMINATED)
        try:
            if skip_reason := self.skip_reason(item, instance, internals):
                return skip_reason
        except IncompatibleDefinitionError as error:
            return item.previewed("cannot", str(error))
        return item.previewed("pending" if self.needs_data(instance) else "applies")

    def needs_data(self, instance: Instance) -> bool:
        return False

    def preview(self, item: Item, instance: Instance) -> Item:
        """The forecast for a whole instance that passed the quick_preview."""
        return item.previewed("applies")

    def missing_handlers(self, places: Collection[Waiting]) -> list[str]:
        return []


class Change(Action):
    """Runs no command, so many share a transaction with their results."""

    def apply(self, transaction: Transaction, item: Item) -> Item:
        """The item stays pending if someone else holds the instance."""
        if (locked := transaction.lock_instance(item.uuid, wait=False)) is None:
            return item if self.runtime.get_instance(item.uuid) else item.ended("skipped", GONE)
        instance = locked.instance
        if self.has_changed(item, instance):
            return item.ended("skipped", changed_since(instance))
        if (seen := self.quick_preview(item, instance, locked.internals)).forecast in ("cannot", "skipped"):
            return item.ended("skipped", seen.detail)
        if why := self.refusal(instance):
            return item.ended("skipped", why)
        return item.ended("success", self.change(transaction, locked))

    def refusal(self, instance: Instance) -> str | None:
        """What in a whole instance's data rules it out."""
        return None

    @abstractmethod
    def change(self, transaction: Transaction, locked: Locked) -> str:
        """Returns what it did, in words."""


class Unparking(Change):
    """Retries or cancels. An instance's `version` does not tell its executions apart, so their ages do."""

    is_for_busy = True

    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if (parked := internals.incident_of("queued")) is None:
            why = "Its queued event is not parked." if internals.execution else "It has no queued event."
            return item.previewed("cannot", why)
        if self.batch.log and parked.since > self.batch.log[0].at:
            return item.previewed("skipped", "It was parked after the selection was frozen.")
        return None

    def change(self, transaction: Transaction, locked: Locked) -> str:
        assert locked.internals.execution is not None
        is_retry = isinstance(self.batch.plan, RetryParked)
        remedy: Remedy = "retry" if is_retry else "cancel"
        event = apply_remedy(
            self.runtime, remedy, locked.internals.execution, self.cause, str(self.batch.id)
        ).event_name
        return f"{quote(event)} was {'queued again' if is_retry else 'cancelled'}."


class Deleting(Change):
    is_for_terminated = True

    def __init__(self, runtime: Runtime, batch: Batch) -> None:
        super().__init__(runtime, batch)
        # Siblings share the answer, which takes reading their parent.
        self._is_awaited = cache(lambda parent, round_: is_awaited(runtime.services, parent, round_))

    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if not (instance.terminated or self.rules(instance).states[instance.current_state].is_terminal):
            return item.previewed("cannot", "Its state still accepts events.")
        if (link := internals.parent_link) and self._is_awaited(link.uuid, link.round):
            return item.previewed("cannot", "Its parent's join has yet to fire, and needs it.")
        return None

    def change(self, transaction: Transaction, locked: Locked) -> str:
        instance = locked.instance
        delete_instance(self.runtime, instance.uuid)
        audit.record(
            self.runtime,
            "delete",
            {"state": instance.current_state},
            actor=self.cause.actor,
            reason=self.cause.reason,
            instance=instance,
            batch_id=str(self.batch.id),
        )
        return "Deleted."
