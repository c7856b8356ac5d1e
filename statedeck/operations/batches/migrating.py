"""The batch that moves instances to another version."""

from datetime import datetime

from statedeck import engine
from statedeck.operations.batches.actions import Change, crashed
from statedeck.operations.batches.model import (
    Batch,
    Item,
    Migrate,
)
from statedeck.records import Instance
from statedeck.runtime import Runtime, migration
from statedeck.store import Locked, Transaction
from statedeck.store.durable import Internals
from statedeck.text import quote_all


class Migrating(Change):
    def __init__(self, runtime: Runtime, batch: Batch, plan: Migrate) -> None:
        super().__init__(runtime, batch)
        self._migration = migration.prepare(
            runtime.services,
            plan.workflow,
            plan.from_version,
            plan.to_version,
            plan.state_mapping,
            exclude_states=plan.exclude_states,
        )
        # Its history says "migration", as for any other, and names the batch as well.
        self.cause = engine.Trigger({"batchId": str(batch.id)}, batch.runner, batch.reason)

    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if why := self._migration.exclusion(instance):
            return item.previewed("skipped", why)
        return item.previewed("cannot", why) if (why := self._migration.obstacle(instance)) else None

    def needs_data(self, instance: Instance) -> bool:
        states = self._migration.placement(instance).active.states
        return any(state.timeout_events for state in states) or bool(self._migration.new_needs(instance))

    def refusal(self, instance: Instance) -> str | None:
        return self._migration.lack(instance)

    def preview(self, item: Item, instance: Instance) -> Item:
        if why := self.refusal(instance):
            return item.previewed("cannot", why)
        try:
            with self.runtime.services.transaction() as transaction:
                moved = self._migration.plan(transaction, instance, self.cause).instance
        except Exception as error:
            return item.previewed("unknown", crashed(item, error).detail)
        timers = engine.timers_of(self._migration.target, moved)
        if due := dict.fromkeys(timer.event for timer in timers if self._has_passed(timer.expires_at)):
            return item.previewed("due", f"{quote_all(due)} would fire at once.")
        self.next_deadline = min(filter(None, (self.next_deadline, moved.expires_at)), default=None)
        return item.previewed("applies")

    def _has_passed(self, deadline: datetime | None) -> bool:
        return deadline is not None and deadline <= self.runtime.now()

    def change(self, transaction: Transaction, locked: Locked) -> str:
        moved = self._migration.move(transaction, locked, self.cause).instance
        due = ", and due at once" if self._has_passed(moved.expires_at) else ""
        return f"Moved to {quote_all(moved.active_states)} on version {moved.definition_version}{due}."
