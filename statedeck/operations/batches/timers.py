"""The batches that rearm and postpone timeouts."""

from datetime import datetime, timedelta

from statedeck import engine
from statedeck.errors import InvalidArgumentError
from statedeck.operations.batches.actions import Change
from statedeck.operations.batches.model import (
    Batch,
    Item,
    Postpone,
    Rearm,
)
from statedeck.operations.instances.timers import ANY_TIMER, Which, check_span, postponed_by
from statedeck.operations.reporting.documents import format_time
from statedeck.operations.reporting.rules import InstanceTimer
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.deadlines import change_deadline
from statedeck.store import Locked, Transaction
from statedeck.store.durable import Internals
from statedeck.text import quote


class TimerChange(Change):
    def timers(self, instance: Instance, which: Which) -> list[InstanceTimer]:
        rules = self.rules(instance)
        return [
            InstanceTimer(instance, timer, event)
            for timer in engine.timers_of(rules, instance)
            if (event := engine.event_of(rules, timer)) and which.matches(timer)
        ]

    def change_deadline(self, instance: Instance, until: datetime | None, which: Which) -> None:
        who, why, batch_id = self.cause.actor, self.cause.reason, str(self.batch.id)
        change_deadline(self.runtime.services, instance.uuid, until, who, why, batch_id, **which._asdict())


class Rearming(TimerChange):
    def __init__(self, runtime: Runtime, batch: Batch, plan: Rearm) -> None:
        super().__init__(runtime, batch)
        self._which = Which(plan.event, plan.state)

    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if self._which == ANY_TIMER and internals.incident_of("join"):
            return None
        if not any(each.needs_rearming for each in self.timers(instance, self._which)):
            what = "timeout or join" if self._which == ANY_TIMER else "such timeout"
            return item.previewed("cannot", f"It has no {what} that is retrying, parked or disarmed.")
        return None

    def change(self, transaction: Transaction, locked: Locked) -> str:
        self.change_deadline(locked.instance, None, self._which)
        return "Rearmed."


class Postponing(TimerChange):
    def __init__(self, runtime: Runtime, batch: Batch, plan: Postpone) -> None:
        super().__init__(runtime, batch)
        self._which, self._span = Which(plan.event, plan.state), timedelta(seconds=plan.seconds)
        check_span(self._span)

    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if not self.timers(instance, self._which):
            return item.previewed("cannot", "It has no such timeout.")
        try:
            engine.find_timer(self.rules(instance), instance, *self._which)
        except InvalidArgumentError as error:
            return item.previewed("cannot", str(error))
        return None

    def change(self, transaction: Transaction, locked: Locked) -> str:
        instance = self.runtime.catalog.adopted(locked).instance
        timer = engine.find_timer(self.rules(instance), instance, *self._which)
        until = postponed_by(timer, self._span, self.runtime.now())
        self.change_deadline(instance, until, Which(timer.event, timer.state))
        return f"{quote(timer.event)} was postponed to {format_time(until)}."
