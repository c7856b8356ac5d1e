"""What each kind of batch foresees for one instance, and does to it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache

from statedeck import engine, limits
from statedeck.data import decode, encode
from statedeck.definition import Definition, Transition
from statedeck.errors import (
    ChildrenOpenError,
    DatabaseUnavailableError,
    IncompatibleDefinitionError,
    InvalidArgumentError,
    InvalidEventError,
    InvalidInputError,
    StaleInstanceError,
    WorkflowInstanceBusyError,
    WorkflowInstanceNotFoundError,
)
from statedeck.operations import audit
from statedeck.operations.batches.deleting import delete_instance
from statedeck.operations.batches.model import (
    Batch,
    CancelParked,
    Delete,
    Item,
    Migrate,
    Rearm,
    RetryParked,
    Send,
)
from statedeck.operations.instances.executions import Remedy, apply_remedy
from statedeck.operations.reporting.documents import cause_in, history_documents
from statedeck.operations.reporting.failures import explain, is_refusal
from statedeck.records import Instance, TriggerResult
from statedeck.runtime import Runtime, events, migration
from statedeck.runtime.deadlines import change_deadline
from statedeck.runtime.executions import enqueue_event
from statedeck.runtime.joins import is_awaited, is_waiting
from statedeck.runtime.preview import guard_verdict
from statedeck.store import Locked, Transaction, Waiting
from statedeck.store.durable import Internals
from statedeck.text import quote, quote_all, storable

GONE = "It no longer exists."
BUSY = "It is busy with a queued event."


def changed_since(state: str) -> str:
    return f"It changed after the selection was frozen, and is in {quote(state)}."


def crashed(item: Item, error: BaseException) -> Item:
    """An outage says nothing about the instance, so it is raised on, and the item waits."""
    if isinstance(error, DatabaseUnavailableError) and is_refusal(error):
        raise error
    return item.ended("crashed", explain(error) or f"It ended with {type(error).__name__}.")


class Action(ABC):
    is_for_busy = False

    def __init__(self, runtime: Runtime, batch: Batch) -> None:
        self.runtime = runtime
        self.batch = batch
        self.cause = engine.Trigger({"source": "batch", "batchId": str(batch.id)}, batch.runner, batch.reason)
        self.next_deadline = batch.next_deadline
        self._current_version = cache(runtime.store.current_version)

    def rules(self, instance: Instance) -> Definition:
        name = instance.workflow_name
        return self.runtime.catalog.governing(instance, self._current_version(name) or 0)

    @abstractmethod
    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        """The item with the forecast that rules it out, if there is one. It reads no context or metadata."""

    def quick_preview(self, item: Item, instance: Instance, internals: Internals) -> Item:
        """A forecast that needs no data and no application code. It stays pending if those are needed."""
        if internals.execution is not None and not self.is_for_busy:
            return item.previewed("skipped", BUSY)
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


class Sending(Action):
    """The event commits alone, outside any write lock. Its receipt or execution makes a repeat harmless."""

    def __init__(self, runtime: Runtime, batch: Batch, plan: Send) -> None:
        super().__init__(runtime, batch)
        self._plan = plan
        self._input_faults: dict[int, str | None] = {}
        self.key_prefix = f"statedeck-batch:{batch.id}:"
        self.key_table = "statedeck_executions" if plan.queue else "statedeck_receipts"

    def _event(self, instance: Instance) -> Transition | None:
        return self.rules(instance).states[instance.current_state].events.get(self._plan.event)

    def input_fault(self, event: Transition) -> str | None:
        if id(event) not in self._input_faults:  # The catalog keeps each definition, and so each id.
            try:
                events.check_subject(self.runtime.services, event, self._plan.subject)
                self._input_faults[id(event)] = None
            except InvalidArgumentError as error:
                self._input_faults[id(event)] = str(error)
        return self._input_faults[id(event)]

    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if (event := self._event(instance)) is None:
            return item.previewed("cannot", self._not_accepted(instance.current_state))
        if (
            event.join
            and not self._plan.override
            and is_waiting(
                self.runtime.services, Locked(instance, self.rules(instance).version, internals), event
            )
        ):
            return item.previewed("cannot", "Its join still waits for children, and this is no override.")
        return item.previewed("cannot", fault) if (fault := self.input_fault(event)) else None

    def _not_accepted(self, state: str) -> str:
        return f"State {quote(state)} does not accept {quote(self._plan.event)}."

    def needs_data(self, instance: Instance) -> bool:
        event = self._event(instance)
        return event is not None and event.guard is not None

    def preview(self, item: Item, instance: Instance) -> Item:
        event = self._event(instance)
        assert event is not None and event.guard is not None
        services, rules, subject = self.runtime.services, self.rules(instance), self._subject()
        answer, why = guard_verdict(services, rules, instance, event, subject, subject_is_final=True)
        if answer == "rejects":
            return item.previewed("rejected", f"The guard {quote(event.guard.name)} would reject it.")
        return item.previewed("applies" if answer == "passes" else "unknown", why or "")

    def _subject(self) -> object:
        """Each call gets its own, since a handler may change it."""
        return decode(encode(self._plan.subject))

    def missing_handlers(self, places: Collection[Waiting]) -> list[str]:
        """Only what this event can reach counts, so a version that lacks others can still be cancelled."""
        handlers, missing = self.runtime.handlers, set[str]()
        if self._plan.queue:  # Queueing is refused unless every command of the version is registered.
            for name, version, _ in places:
                rules = self.runtime.catalog.rules_for(name, version, self._current_version(name) or 0)
                missing |= rules.command_names.difference(handlers.commands)
        for transition in (each for place in places for each in self._reachable(place)):
            for refs, known in (
                (transition.commands, handlers.commands),
                (transition.guards, handlers.guards),
            ):
                missing |= {ref.name for ref in refs if not ref.is_built_in and ref.name not in known}
        return sorted(missing)

    def _reachable(self, place: Waiting) -> Iterator[Transition]:
        name, version, state = place
        states = self.runtime.catalog.rules_for(name, version, self._current_version(name) or 0).states
        pending = [states[state].events.get(self._plan.event)] if state in states else []
        entered: set[str] = set()
        while pending:
            if (transition := pending.pop()) is not None:
                yield transition
                pending += [states[each].on_enter for each in set(transition.destinations) - entered]
                entered.update(transition.destinations)

    def send(self, item: Item) -> Item:
        """The item stays pending if someone else held the instance throughout the wait."""
        plan, key = self._plan, events.Idempotency(f"{self.key_prefix}{item.position}", None)
        sending = events.Sending(
            plan.event, self._subject(), self.cause, key, item.version, bool(plan.override)
        )
        try:
            self.runtime.catalog.ensure_initialized()
            result = (enqueue_event if plan.queue else events.trigger_event)(
                self.runtime.services, item.uuid, sending
            )
        except BaseException as error:  # Even sys.exit() in a handler is only this item's crash.
            return self._refused(item, error) or crashed(item, error)
        if isinstance(result, TriggerResult):
            return self._described(item, result)
        if result.rejected_by and result.result:
            return self._described(item, result.result)
        return item.ended("queued", "A worker runs it, with retries.")

    def _refused(self, item: Item, error: BaseException) -> Item | None:
        match error if is_refusal(error) else None:
            case WorkflowInstanceBusyError(workflow_instance_uuid=item.uuid):
                internals = self.runtime.store.get_internals(item.uuid)
                return item.ended("skipped", BUSY) if internals and internals.execution else item
            case WorkflowInstanceNotFoundError():
                return item.ended("skipped", GONE)
            case StaleInstanceError(current_state=state):
                return item.ended("skipped", changed_since(state))
            case InvalidEventError(current_state=state):
                return item.ended("skipped", self._not_accepted(state))
            case InvalidInputError() | ChildrenOpenError() | IncompatibleDefinitionError():
                return item.ended("skipped", str(error))
        return None

    def _described(self, item: Item, result: TriggerResult) -> Item:
        state = quote(result.to_state)
        if result.outcome == "guard-rejected":
            return item.ended("rejected", f"The guard {quote(result.rejected_by)} rejected it.")
        if result.outcome == "success":
            return item.ended(
                "success", f"{'Stayed in' if result.to_state == item.state else 'Moved to'} {state}."
            )
        answers = history_documents(self.runtime, item.uuid, [result])[0]["commandResults"]
        failing = [answer for answer in answers if not answer["ok"]][-1]
        cause = cause_in(failing) or "A command failed"
        steps = self.runtime.store.get_history(item.uuid, 20)
        left_at = next(
            (s.details.instance_version for s in steps if s.uuid == result.history_uuid), item.version
        )
        detail = f"Went to {state}. {storable(cause)[: limits.ERROR_TEXT_LENGTH]}"
        return item._replace(version=left_at).ended("error-route", detail)


class Change(Action):
    """Runs no command, so many share a transaction with their results."""

    def apply(self, transaction: Transaction, item: Item) -> Item:
        """The item stays pending if someone else holds the instance."""
        if (locked := transaction.lock_instance(item.uuid, wait=False)) is None:
            return item if self.runtime.get_instance(item.uuid) else item.ended("skipped", GONE)
        instance = locked.instance
        if instance.version != item.version:
            return item.ended("skipped", changed_since(instance.current_state))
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


class Rearming(Change):
    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if engine.rearm(
            self.rules(instance), instance, self.runtime.now()
        ) is None and not internals.incident_of("join"):
            return item.previewed("cannot", "It has no timeout or join that is retrying, parked or disarmed.")
        return None

    def change(self, transaction: Transaction, locked: Locked) -> str:
        who, why = self.cause.actor, self.cause.reason
        change_deadline(self.runtime.services, locked.instance.uuid, None, who, why, str(self.batch.id))
        return "Rearmed."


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
    def __init__(self, runtime: Runtime, batch: Batch) -> None:
        super().__init__(runtime, batch)
        # Siblings share the answer, which takes reading their parent.
        self._is_awaited = cache(lambda parent, round_: is_awaited(runtime.services, parent, round_))

    def skip_reason(self, item: Item, instance: Instance, internals: Internals) -> Item | None:
        if not self.rules(instance).states[instance.current_state].is_terminal:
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


def action_for(runtime: Runtime, batch: Batch) -> Sending | Change:
    """Raises if the plan cannot be carried out at all."""
    match batch.plan:
        case Send():
            return Sending(runtime, batch, batch.plan)
        case Rearm():
            return Rearming(runtime, batch)
        case Migrate():
            return Migrating(runtime, batch, batch.plan)
        case Delete():
            return Deleting(runtime, batch)
        case RetryParked() | CancelParked():
            return Unparking(runtime, batch)
