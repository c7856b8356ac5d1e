"""An instance that the engine takes through a record's moments."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import EMPTY, decode, encode
from statedeck.definition import Definition
from statedeck.engine import Run, Trigger, migration
from statedeck.engine.placement import NowhereToGo, StateMapping, destinations
from statedeck.errors import InvalidArgumentError
from statedeck.records import HistoryRecord, Instance, Timer
from statedeck.replay.correspondence import StateEvent
from statedeck.replay.effects import RecordedEffects, repeat_changes
from statedeck.replay.moments import Moment
from statedeck.replay.records import DeadlineChange, RunRecord
from statedeck.replay.timers import Timers


class Track:
    def __init__(self, record: RunRecord, rules: Definition) -> None:
        now, context = record.creation.created_at, record.creation.context
        self.instance: Instance = replace(
            record.instance,
            current_state=record.creation.state,
            version=0,
            definition_version=record.creation.definition_version,
            expires_at=None,
            timeout_retry=None,
            last_transition_at=now,
            updated_at=now,
            context=context,
            configuration=None,
            terminated=False,
        )
        # Those that it follows now, and their names for the states that the record calls otherwise.
        self.rules = rules
        self.names: Mapping[str, str] = EMPTY
        self._creation = record.creation
        self._has_begun = record.has_begun
        self._postponed_to: datetime | None = None
        self._restarted_at: datetime | None = None

    @property
    def timers(self) -> Timers:
        return {(timer.state, timer.event): timer for timer in engine.timers_of(self.rules, self.instance)}

    def take(
        self,
        moment: Moment,
        rules: Definition,
        names: Mapping[str, str],
        effects: RecordedEffects,
        trigger: StateEvent | None,
    ) -> Run:
        """`trigger` is the timer, join or event of one state, as these rules have it."""
        run = self._run(moment, rules, names, effects, trigger)
        if run.instance.last_transition_at != self.instance.last_transition_at:
            self._restarted_at = None
        elif run.timers and run.history and migration.restarts_timeout(run.history[0], rules):
            self._restarted_at = run.history[0].created_at
        self.rules, self.names = rules, names
        return run

    def _run(
        self,
        moment: Moment,
        rules: Definition,
        names: Mapping[str, str],
        effects: RecordedEffects,
        trigger: StateEvent | None,
    ) -> Run:
        instance, on_step = self.instance, effects.end_step
        if moment.kind == "start":
            cause = Trigger(self._creation.trigger_metadata, self._creation.actor)
            begun = engine.begin(rules, replace(instance, definition_version=rules.version))
            return (
                engine.create(rules, begun, cause, effects, on_step=on_step)
                if self._has_begun
                else Run(begun, [], [])
            )
        if moment.kind == "timeout" and trigger is not None:
            timer = self.timers.get(trigger) or Timer(*trigger, None)
            return engine.expire(rules, instance, effects, moment.at, timer=timer, on_step=on_step)
        row = moment.rows[0]
        cause = Trigger(row.trigger_metadata, row.actor, row.reason)
        if moment.kind != "migration":
            if trigger is None:
                event = engine.find_event(rules, instance, row.event_name)
            else:
                event = rules.states[trigger[0]].events[trigger[1]]
            if event.input is not None and moment.kind != "join":
                effects.built_ins.check_input(event)
            is_alone = trigger is not None
            return engine.trigger(
                rules, instance, event, cause, effects, None, moment.at, is_alone=is_alone, on_step=on_step
            )
        context, mapping = decode(encode(instance.context)), _renamed_mapping(row, instance, names)
        repeat_changes(context, row.details.entry_changes)
        try:
            return migration.migrate(
                self.rules, rules, instance, mapping, context, cause, effects, self._timers_in_full()
            )
        except NowhereToGo as why:
            raise InvalidArgumentError(str(why)) from None

    def _timers_in_full(self) -> list[Timer]:
        timers = list(self.timers.values())
        if self.instance.configuration is not None:
            return timers
        is_postponed = self._postponed_to is not None and self._postponed_to == self.instance.expires_at
        return [replace(each, restarted_at=self._restarted_at, is_postponed=is_postponed) for each in timers]

    def change_deadline(self, change: DeadlineChange, timer: Timer) -> None:
        if engine.event_of(self.rules, timer) is None:
            return
        # Rearming a timeout that keeps failing leaves its deadline.
        keeps = change.action == "rearm" and (change.was or timer.expires_at)
        if until := timer.expires_at if keeps else change.to:
            written = engine.written(self.instance, self.rules, change.created_at)
            is_postponed = timer.is_postponed or change.action == "postpone"
            moved = replace(timer, expires_at=until, is_postponed=is_postponed)
            self.instance = engine.with_timers(self.rules, written, moved)
        self._postponed_to = change.to if change.action == "postpone" else self._postponed_to


def _renamed_mapping(row: HistoryRecord, instance: Instance, names: Mapping[str, str]) -> StateMapping:
    """The recorded mapping, leading to the states that the given definition calls by these `names`."""
    recorded = migration.mapping_of(row)
    dropped = set(instance.active_states).difference(row.details.active_states)
    kept = {old: new for old, new in names.items() if old != new and old not in dropped}
    return {**kept, **{old: [names.get(new, new) for new in destinations(recorded, old)] for old in recorded}}
