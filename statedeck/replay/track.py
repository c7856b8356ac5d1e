"""An instance that the engine takes through a record's moments."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import decode, encode
from statedeck.definition import Definition, State
from statedeck.engine import Run, Trigger, migration
from statedeck.errors import InvalidArgumentError
from statedeck.records import Instance
from statedeck.replay.effects import RecordedEffects, repeat_changes
from statedeck.replay.moments import Moment
from statedeck.replay.records import DeadlineChange, RunRecord


class Track:
    def __init__(self, record: RunRecord) -> None:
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
        )
        self._creation = record.creation
        self._has_begun = record.has_begun
        self._postponed_to: datetime | None = None
        self._restarted_at: datetime | None = None
        self._state: State | None = None

    def take(
        self, moment: Moment, rules: Definition, names: Mapping[str, str], effects: RecordedEffects
    ) -> Run:
        run = self._run(moment, rules, names, effects)
        self._state = rules.states[run.instance.current_state]
        if run.instance.last_transition_at != self.instance.last_transition_at:
            self._restarted_at = None
        elif run.history and migration.restarts_timeout(run.history[0], rules):
            self._restarted_at = run.history[0].created_at
        return run

    def _run(
        self, moment: Moment, rules: Definition, names: Mapping[str, str], effects: RecordedEffects
    ) -> Run:
        instance, on_step = self.instance, effects.end_step
        if moment.kind == "start":
            seed = replace(instance, current_state=rules.initial_state, definition_version=rules.version)
            cause = Trigger(self._creation.trigger_metadata, self._creation.actor)
            begun = engine.begin(rules, seed)
            return (
                engine.create(rules, begun, cause, effects, on_step=on_step)
                if self._has_begun
                else Run(begun, [], [])
            )
        if moment.kind == "timeout":
            return engine.expire(rules, instance, effects, moment.at, on_step=on_step)
        row = moment.rows[0]
        cause = Trigger(row.trigger_metadata, row.actor, row.reason)
        if moment.kind != "migration":
            event = engine.find_event(rules, instance, row.event_name)
            return engine.trigger(rules, instance, event, cause, effects, None, moment.at, on_step=on_step)
        state, context = names.get(row.to_state, row.to_state), decode(encode(instance.context))
        if obstacle := migration.obstacle(rules, state):
            raise InvalidArgumentError(obstacle)
        repeat_changes(context, row.details.entry_changes)
        if row.from_state == row.to_state:  # A rename by the given definition is no move.
            instance = replace(instance, current_state=state)
        is_postponed = self._postponed_to is not None and self._postponed_to == instance.expires_at
        assert self._state is not None  # The first moment is the start.
        timer = migration.Timer(self._state, self._restarted_at, is_postponed)
        return migration.migrate(rules, instance, state, context, cause, effects, timer)

    def change_deadline(self, change: DeadlineChange, rules: Definition) -> None:
        instance, now = self.instance, change.created_at
        if rules.states[instance.current_state].timeout_event is None:
            return
        # Rearming a timeout that keeps failing leaves its deadline.
        keeps = change.action == "rearm" and (change.was or instance.expires_at)
        if until := instance.expires_at if keeps else change.to:
            self.instance = engine.postpone(
                rules, instance, engine.find_timer(rules, instance), until, now
            ).instance
        self._postponed_to = change.to if change.action == "postpone" else self._postponed_to
