"""The batch that sends or queues an event."""

from collections.abc import Collection, Iterator

from statedeck import engine, limits
from statedeck.data import decode, encode
from statedeck.definition import Transition
from statedeck.errors import (
    ChildrenOpenError,
    IncompatibleDefinitionError,
    InstanceTerminatedError,
    InvalidArgumentError,
    InvalidEventError,
    InvalidInputError,
    StaleInstanceError,
    WorkflowInstanceBusyError,
    WorkflowInstanceNotFoundError,
)
from statedeck.operations.batches.actions import BUSY, GONE, WAS_TERMINATED, Action, changed_since, crashed
from statedeck.operations.batches.model import (
    Batch,
    Item,
    Send,
)
from statedeck.operations.reporting.documents import cause_in, history_documents
from statedeck.operations.reporting.failures import is_refusal
from statedeck.operations.reporting.rules import states_around
from statedeck.operations.reporting.steps import has_moved, states_after
from statedeck.records import Instance, TriggerResult
from statedeck.runtime import Runtime, events
from statedeck.runtime.executions import enqueue_event
from statedeck.runtime.joins import is_waiting
from statedeck.runtime.preview import guard_verdict
from statedeck.runtime.reach import reach_of
from statedeck.store import Locked, Waiting
from statedeck.store.durable import Internals
from statedeck.text import quote, quote_all, storable


class Sending(Action):
    """The event commits alone, outside any write lock. Its receipt or execution makes a repeat harmless."""

    def __init__(self, runtime: Runtime, batch: Batch, plan: Send) -> None:
        super().__init__(runtime, batch)
        self._plan, self._state = plan, plan.state or None
        self._input_faults: dict[int, str | None] = {}
        self.key_prefix = f"statedeck-batch:{batch.id}:"
        self.key_table = "statedeck_executions" if plan.queue else "statedeck_receipts"

    def _event(self, instance: Instance) -> Transition | None:
        """The declaration that is asked first."""
        offered = engine.offered_events(self.rules(instance), instance).get(self._plan.event, ())
        return next(
            (each for each in offered if self._state in (None, each.source or instance.current_state)), None
        )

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
            return item.previewed("cannot", self._not_accepted(instance))
        if (
            event.join
            and not self._plan.override
            and is_waiting(
                self.runtime.services, Locked(instance, self.rules(instance).version, internals), event
            )
        ):
            return item.previewed("cannot", "Its join still waits for children, and this is no override.")
        return item.previewed("cannot", fault) if (fault := self.input_fault(event)) else None

    def _not_accepted(self, instance: Instance) -> str:
        event, leaves = quote(self._plan.event), instance.active_states
        if self._state is not None:
            return f"It has no active state {quote(self._state)} that accepts {event}."
        if len(leaves) > 1:
            return f"It is in {quote_all(leaves)}, and none accepts {event}."
        return f"State {quote(leaves[0])} does not accept {event}."

    def needs_data(self, instance: Instance) -> bool:
        event = self._event(instance)
        return event is not None and event.guard is not None

    def preview(self, item: Item, instance: Instance) -> Item:
        event = self._event(instance)
        assert event is not None and event.guard is not None
        services, rules, subject = self.runtime.services, self.rules(instance), self._subject()
        answer, why = guard_verdict(
            services, rules, instance, event, subject, subject_is_final=True, is_alone=bool(self._state)
        )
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
                (transition.all_commands, handlers.commands),
                (transition.guards, handlers.guards),
            ):
                missing |= {ref.name for ref in refs if not ref.is_built_in and ref.name not in known}
        return sorted(missing)

    def _reachable(self, place: Waiting) -> Iterator[Transition]:
        name, version, current_state = place
        rules = self.runtime.catalog.rules_for(name, version, self._current_version(name) or 0)
        for state in states_around(rules, current_state):
            if (event := state.events.get(self._plan.event)) is not None:
                yield from reach_of(rules, state, event).steps

    def send(self, item: Item) -> Item:
        """The item stays pending if someone else held the instance throughout the wait."""
        return self._send(item, item.version)

    def _send(self, item: Item, version: int) -> Item:
        plan, key = self._plan, events.Idempotency(f"{self.key_prefix}{item.position}", None)
        sending = events.Sending(
            plan.event, self._subject(), self.cause, key, version, bool(plan.override), self._state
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
            case InstanceTerminatedError(workflow_instance_uuid=item.uuid):
                return item.ended("skipped", WAS_TERMINATED)
            case StaleInstanceError() | InvalidEventError():
                if (instance := self.runtime.get_instance(item.uuid)) is None:
                    return item.ended("skipped", GONE)
                if isinstance(error, InvalidEventError):
                    return item.ended("skipped", self._not_accepted(instance))
                if self.has_changed(item, instance):
                    return item.ended("skipped", changed_since(instance))
                return self._send(item, instance.version)
            case InvalidInputError() | ChildrenOpenError() | IncompatibleDefinitionError():
                return item.ended("skipped", str(error))
        return None

    def _described(self, item: Item, result: TriggerResult) -> Item:
        state = quote_all(states_after(result))
        if result.outcome == "guard-rejected":
            return item.ended("rejected", f"The guard {quote(result.rejected_by)} rejected it.")
        if result.outcome == "success":
            return item.ended("success", f"{'Moved to' if has_moved(result) else 'Stayed in'} {state}.")
        answers = history_documents(self.runtime, item.uuid, [result])[0]["commandResults"]
        failing = [answer for answer in answers if not answer["ok"]][-1]
        cause = cause_in(failing) or "A command failed"
        steps = self.runtime.store.get_history(item.uuid, 20)
        left_at = next(
            (s.details.instance_version for s in steps if s.uuid == result.history_uuid), item.version
        )
        detail = f"Went to {state}. {storable(cause)[: limits.ERROR_TEXT_LENGTH]}"
        return item._replace(version=left_at).ended("error-route", detail)
