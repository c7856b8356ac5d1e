"""What the engine hands back: all that a run decided, for the runtime to write in one commit."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from statedeck.data import JsonObject
from statedeck.definition import Transition
from statedeck.records import Children, CommandResult, HistoryRecord, Instance, Outcome, Taken, TriggerResult


class Trigger(Struct, frozen=True):
    """Who or what set a run off."""

    metadata: JsonObject
    actor: str | None = None
    reason: str | None = None


class Entry(Struct, frozen=True, gc=False):
    """What observers are told of one step. `context` stays encoded, since there may be no observer."""

    from_state: str | None
    to_state: str
    transition_uuid: str
    event_name: str | None
    trigger_metadata: JsonObject
    context: bytes
    occurred_at: datetime
    left: tuple[str, ...] = ()
    entered: tuple[str, ...] = ()
    active_states: tuple[str, ...] = ()


class TimerChange(Struct, frozen=True, gc=False):
    """A timer is set afresh or, with no `due_at`, cleared. Its earlier attempts no longer count."""

    state: str
    event: str
    due_at: datetime | None


class Run(Struct, frozen=True, gc=False):
    """The instance as a run leaves it, the steps that led there, and their effects. All are oldest first."""

    instance: Instance
    history: Sequence[HistoryRecord] = ()
    entries: Sequence[Entry] = ()
    # The event, as each state that took it declares it. Empty for a creation, a rejection and a migration.
    taken: Sequence[Transition] = ()
    # A step that stays put leaves and enters nothing, and nor does a migration.
    left: Sequence[str] = ()
    entered: Sequence[str] = ()
    # The last step whose error route led to where the instance now rests.
    failure: HistoryRecord | None = None
    timers: Sequence[TimerChange] = ()
    children: Sequence[Children] = ()

    @property
    def outcome(self) -> Outcome:
        """A failure if any step took an error state."""
        for record in self.history:
            if record.outcome == "failure":
                return "failure"
        return self.history[0].outcome

    @property
    def rejection(self) -> HistoryRecord | None:
        return self.history[0] if self.history and self.history[0].outcome == "guard-rejected" else None

    def result(self) -> TriggerResult:
        first, last = self.history[0], self.history[-1]
        results: list[CommandResult] = []
        taken: tuple[Taken, ...] = ()
        for record in self.history:
            results += record.command_results
            taken += record.details.taken
        return TriggerResult(
            outcome=self.outcome,
            from_state=first.from_state,
            to_state=last.to_state,
            command_results=results,
            history_uuid=last.uuid,
            rejected_by=first.rejected_by,
            active_states=tuple(self.instance.configuration.leaves) if self.instance.configuration else (),
            taken=taken,
        )
