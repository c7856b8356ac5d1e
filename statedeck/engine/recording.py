"""Writes down a run's steps as they end: for the history, for observers and for the Run."""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck.data import JsonObject
from statedeck.definition import Definition, Transition
from statedeck.engine.choices import Choice
from statedeck.engine.handling import Handling, Step
from statedeck.engine.position import timer_changes
from statedeck.engine.run import Entry, Run
from statedeck.records import HistoryRecord, Outcome, StepDetails, Taken

# Called as each step ends, for whoever must know which step a handler is asked in.
OnStep = Callable[[], None]


class Recording:
    def __init__(self, definition: Definition, handling: Handling, on_step: OnStep | None) -> None:
        instance = handling.instance
        self.definition, self.handling, self.on_step = definition, handling, on_step
        self.timers_before = handling.position.timers.copy()
        self.version, self.updated_at = instance.version, instance.updated_at
        self.last_transition_at = instance.last_transition_at
        self.history: list[HistoryRecord] = []
        self.entries: list[Entry] = []
        self.left: list[str] = []
        self.entered: list[str] = []
        # The step that took an error state, until one of the states that this led to is left.
        self.failure: tuple[HistoryRecord, set[str]] | None = None

    def run(self, taken: Sequence[Transition]) -> Run:
        handling = self.handling
        instance, position = handling.instance, handling.position
        if not self.entries:
            return Run(replace(instance, context=handling.stored_context), self.history)
        instance = position.put_in(
            instance,
            version=self.version,
            definition_version=self.definition.version,
            last_transition_at=self.last_transition_at,
            context=handling.stored_context,
            updated_at=self.updated_at,
        )
        before, after = self.timers_before, position.timers
        return Run(
            instance,
            self.history,
            self.entries,
            taken,
            self.left,
            self.entered,
            self.failure and self.failure[0],
            timer_changes(before, after) if before or after else [],
            handling.children,
        )

    def started(self, entered: tuple[str, ...]) -> None:
        self.timers_before = {}
        self._announce(None, None, self.handling.cause.metadata, (), entered)

    def rejected(self, step: Step) -> None:
        self._record(step, "guard-rejected", self.handling.now)

    def completed(
        self,
        step: Step,
        now: datetime,
        choices: Sequence[Choice] = (),
        left: tuple[str, ...] = (),
        entered: tuple[str, ...] = (),
    ) -> None:
        self.version, self.updated_at = self.version + 1, now
        outcome: Outcome = "success" if step.failing is None else "failure"
        if self.definition.is_flat and not self.definition.has_always:
            self._record(step, outcome, now)
        else:
            taken = tuple(map(_as_taken, choices))
            self._record(step, outcome, now, taken, left, entered, self.handling.position.leaves)
        if step.failing is not None:
            self.failure = self.history[-1], set(entered)
        elif self.failure is not None and not self.failure[1].isdisjoint(left):
            self.failure = None
        self._announce(step.origin, step.name, step.trigger_metadata, left, entered)

    def _announce(
        self,
        origin: str | None,
        event_name: str | None,
        trigger_metadata: JsonObject,
        left: tuple[str, ...],
        entered: tuple[str, ...],
    ) -> None:
        handling, position = self.handling, self.handling.position
        self.left += left
        self.entered += entered
        self.entries.append(
            Entry(
                origin,
                position.current_state,
                handling.transition_uuid,
                event_name,
                trigger_metadata,
                handling.encoded,
                self.updated_at,
                left,
                entered,
                position.leaves,
            )
        )

    def _record(
        self,
        step: Step,
        outcome: Outcome,
        at: datetime,
        taken: tuple[Taken, ...] = (),
        left: tuple[str, ...] = (),
        entered: tuple[str, ...] = (),
        leaves: tuple[str, ...] = (),
    ) -> None:
        handling, failing = self.handling, step.failing
        details = StepDetails(
            self.version,
            handling.now,
            step.guards,
            step.commands,
            step.entry_changes,
            subject_changes=step.subject_changes,
            decimal=bool(self.definition.calculations),
            taken=taken,
            left=left,
            entered=entered,
            active_states=leaves,
            offered_to=step.offered_to,
        )
        self.history.append(
            HistoryRecord(
                uuid=handling.effects.new_uuid(),
                transition_uuid=handling.transition_uuid,
                workflow_instance_uuid=handling.instance.uuid,
                workflow_name=handling.instance.workflow_name,
                from_state=step.origin,
                event_name=step.name,
                to_state=handling.position.current_state,
                outcome=outcome,
                command_results=step.results,
                trigger_metadata=step.trigger_metadata,
                definition_version=self.definition.version,
                created_at=at,
                details=details,
                error_message=(failing.message or failing.code or "Command failed") if failing else None,
                error_code=failing.code if failing else None,
                rejected_by=step.guards[0].name if outcome == "guard-rejected" else None,
                actor=handling.cause.actor,
                reason=None if self.history else handling.cause.reason,
            )
        )
        if self.on_step is not None:
            self.on_step()


def _as_taken(choice: Choice) -> Taken:
    return Taken(choice.source.name, choice.transition.name, choice.targets, choice.branch, choice.has_failed)
