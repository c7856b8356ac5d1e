"""Takes the engine through a record's moments, and compares each run with the recorded one.

The given definition takes the place of the rules that the instance followed since its last migration.
What came before that migration is history: it is taken as recorded, under its own versions.
"""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any, NamedTuple

from statedeck import engine
from statedeck.data import EMPTY, JsonObject, decode, encode
from statedeck.definition import Definition, DefinitionInput, load_definition
from statedeck.engine import Run
from statedeck.engine.routes import first_route
from statedeck.errors import CommandFailureError, InvalidArgumentError, WorkflowError
from statedeck.records import MIGRATED, CommandResult, HistoryRecord, Instance
from statedeck.replay import comparing
from statedeck.replay.answers import Answers
from statedeck.replay.comparing import Seen
from statedeck.replay.correspondence import StateEvent, counterparts, new_names
from statedeck.replay.effects import Halt, RecordedEffects, Substitutes, repeat_changes
from statedeck.replay.expressions import has_mask
from statedeck.replay.joins import Joins, has_children
from statedeck.replay.moments import Moment, leaves_after, moments_of, no_such_step, state_of, versions_in
from statedeck.replay.records import STARTED_MIDWAY, DeadlineChange, RunRecord, not_a_record, read_record
from statedeck.replay.results import Discrepancy, Finding, Replay, RunResult, overall_verdict
from statedeck.replay.timers import compare_timers
from statedeck.replay.track import Track
from statedeck.text import Location, did_you_mean, quote, quote_all

_AS_RECORDED = Substitutes(EMPTY, EMPTY)
_MOST_DISCREPANCIES = 100


def replay(
    record: Mapping[str, Any],
    definition: DefinitionInput | None = None,
    *,
    commands: Mapping[str, CommandResult | Exception] = EMPTY,
    guards: Mapping[str, bool] = EMPTY,
    renamed: Mapping[str, str] = EMPTY,
    seconds: float | None = None,
) -> Replay:
    """Replays on `definition`, or else on the versions in the record.

    `commands` and `guards` substitute outcomes by name. `renamed` gives states their new names, where the
    comparison of the two definitions cannot tell. A replay that takes over `seconds` cannot tell the rest.
    """
    given = definition if isinstance(definition, Definition | None) else load_definition(definition)
    replayer = _Replayer(read_record(record), given, Substitutes(commands, guards), renamed)
    return replayer.run(None if seconds is None else time.monotonic() + seconds)


class _StopError(Exception):
    """The replay has left the recorded path, or cannot follow it any further."""


class _AsRecorded(NamedTuple):
    """One moment under the recorded rules."""

    run: Run
    seen: Seen
    halt: Halt | None


class _Replayer:
    def __init__(
        self,
        record: RunRecord,
        given: Definition | None,
        substitutes: Substitutes,
        renamed: Mapping[str, str],
    ) -> None:
        versions = versions_in(record)
        self.record, self.given, self.substitutes, self.renamed = record, given, substitutes, renamed
        self.moments = moments_of(record, versions)
        if any(substitutes) or renamed:
            _check_names(substitutes, renamed, [*([given] if given else []), *versions.values()])
        first = versions[str(record.creation.definition_version)]
        self.track = Track(record, first)
        # Deadlines, the contexts that handlers were given, and which handler gave which answer are not in the
        # history. Where they may differ, a second track derives them.
        is_changed = given and any(each.content_hash != given.content_hash for each in versions.values())
        self.shadow = Track(record, first) if is_changed or any(substitutes) else None
        self.joins: Joins | None = None
        if self.shadow and any(map(has_children, [*versions.values(), given or first])):
            self.joins = Joins(record.rounds, self.shadow, self.track)
        # The recorded rules have the same states, so there is no need to look for renamed ones.
        self.keeps_names = not (is_changed or renamed)
        self.history: list[HistoryRecord] = []
        self.discrepancies: list[Discrepancy] = []
        self.doubts: set[str] = set()
        self.differing: set[Location] = set()
        # Where the record has got to.
        self.step, self.state, self.since = 0, record.creation.state, record.creation.created_at
        self.event: str | None = None
        self.context: JsonObject = {}
        self.leaves: Sequence[str] = first_route(first).after.leaves
        self.rested_at = self.since
        # Where the replay has got to, if that is in the middle of a run.
        self.cut_short: RunResult | None = None

    def run(self, stop_at: float | None) -> Replay:
        record = self.record
        migrations = [n for n, row in enumerate(record.history) if row.event_name == MIGRATED]
        try:
            for moment in self.moments:
                if stop_at is not None and time.monotonic() > stop_at:
                    raise self._stop(Finding("cannot-tell", "The replay ran out of time."))
                if isinstance(moment, DeadlineChange):
                    self._change_deadline(moment)
                    continue
                if moment.kind == "termination":
                    self.history += moment.rows
                    continue
                is_history = bool(migrations) and (moment.kind == "start" or moment.done < migrations[-1])
                self._follow(
                    moment, self.given if self.given and not is_history else moment.rules, is_history
                )
            self._check_last_stay()
            self._check_end()
        except _StopError:
            pass
        except OverflowError:
            raise not_a_record("a deadline falls after the year 9999") from None
        found, reached = self.discrepancies, self.track.instance
        verdict = overall_verdict(each.kind if each.kind == "cannot-tell" else "differs" for each in found)
        actual = self.cut_short or _result(reached, self.history)
        return Replay(verdict, _result(record.instance, record.history), actual, found)

    def _note(self, finding: Finding) -> None:
        """Doubts have room of their own, so that they never crowd a difference out."""
        kind, message, *values = finding
        if kind == "cannot-tell":
            if message in self.doubts or len(self.doubts) >= _MOST_DISCREPANCIES:
                return
            self.doubts.add(message)
        elif len(self.discrepancies) - len(self.doubts) >= _MOST_DISCREPANCIES:
            return
        self.discrepancies.append(Discrepancy(kind, self.step, self.state, self.event, message, *values))

    def _stop(self, finding: Finding) -> _StopError:
        self._note(finding)
        return _StopError()

    def _stop_if_certain(self, finding: Finding | None) -> None:
        """After a doubt the run is taken to go on as recorded. If it did not, it would differ anyway."""
        if finding is not None:
            self._note(finding)
            if finding.kind != "cannot-tell":
                raise _StopError

    def _change_deadline(self, change: DeadlineChange) -> None:
        self.event = None
        self._check_timers(change.created_at, f"before it was {change.action.removesuffix('e')}ed")
        old, new = (self.shadow or self.track).timers, self.track.timers
        pairs = counterparts(list(old), list(new), self.track.names)
        if change.state is not None and change.event is not None:
            changed = change.state, change.event
        else:
            changed = next(iter(old), ("", ""))
        if changed in pairs:
            self.track.change_deadline(change, new[pairs[changed]])
        if self.shadow and changed in old:
            self.shadow.change_deadline(change, old[changed])
        self.since = change.created_at

    def _has_deadline(self) -> bool:
        """Whether there is any to compare."""
        return self.shadow is not None and bool(
            self.shadow.instance.expires_at or self.track.instance.expires_at
        )

    def _check_timers(self, then: datetime, ending: str, fired: StateEvent | None = None) -> None:
        shadow, track = self.shadow, self.track
        if shadow and self._has_deadline():
            stay = self.since, then
            for finding in compare_timers(shadow.timers, track.timers, track.names, stay, ending, fired):
                self._stop_if_certain(finding)

    def _check_joins(self, until: datetime, fired: Moment | None = None) -> None:
        if self.joins:
            for finding in self.joins.compare((self.rested_at, until), fired):
                self._stop_if_certain(finding)

    def _follow(self, moment: Moment, rules: Definition, is_history: bool) -> None:
        names = (
            EMPTY
            if self.keeps_names or rules is moment.rules
            else new_names(moment.rules, rules, self.renamed)
        )
        trigger = None
        if moment.kind == "start":
            self._check_start(moment, rules, names)
        else:
            self.step, self.event = moment.done + 1, moment.rows[0].event_name
            trigger = self._check_arrival(moment, rules, names)
        answers = Answers(moment.rows)
        recorded = self.shadow and self._as_recorded(self.shadow, moment, answers)
        depth, substitutes = self.record.max_on_enter_depth, _AS_RECORDED if is_history else self.substitutes
        seen: Seen = {}
        effects = RecordedEffects(
            moment, answers, rules, names, depth, substitutes, is_history, seen if recorded else None
        )
        try:
            run = self.track.take(moment, rules, names, effects, trigger)
        except Exception as error:
            for _, finding in effects.findings:
                self._note(finding)
            if effects.halt:
                raise self._stop(effects.halt.finding) from None
            if not isinstance(error, WorkflowError) and error not in self.substitutes.commands.values():
                raise
            raise self._stop(self._failure(error)) from None
        halt = effects.halt
        self._adopt(run, halt, moment)
        if moment.kind != "migration":
            self._compare_steps(moment, run, rules, names, effects)
        elif not halt:
            self._compare_migration(moment.rows[0], run, names)
        if halt:
            self._note(halt.finding)
        if halt is None or halt.steps >= len(moment.rows):
            self._advance_record(moment)
            reached = self.cut_short or self.track.instance
            self._note_once(comparing.compare_contexts(self.context, reached.context))
        if recorded:
            if recorded.halt:
                raise self._stop(Finding("cannot-tell", recorded.halt.finding.message))
            self._note_once(comparing.compare_seen(recorded.seen, seen))
            if self.joins:
                self.joins.note(moment, recorded.run, run)
        if halt:
            raise _StopError
        self.rested_at = self.since

    def _as_recorded(self, shadow: Track, moment: Moment, answers: Answers) -> _AsRecorded:
        seen: Seen = {}
        depth = self.record.max_on_enter_depth
        effects = RecordedEffects(moment, answers, moment.rules, EMPTY, depth, _AS_RECORDED, True, seen)
        trigger = moment.trigger if moment.is_for_one_state else None
        try:
            run = shadow.take(moment, moment.rules, EMPTY, effects, trigger)
        except WorkflowError as error:
            raise not_a_record(f"its own rules do not run from step {moment.done + 1}: {error}") from None
        shadow.instance, answers.entries = run.instance, run.entries[moment.kind == "start" :]
        return _AsRecorded(run, seen, effects.halt)

    def _check_start(self, moment: Moment, rules: Definition, names: Mapping[str, str]) -> None:
        was, now = first_route(moment.rules), first_route(rules).after
        if self.state != was.after.current_state or self.record.creation.trigger_metadata == STARTED_MIDWAY:
            raise self._stop(Finding("cannot-tell", "The run is a simulation that was started midway."))
        if set(now.leaves) != {names.get(name, name) for name in self.leaves}:
            message = f"It now starts in {quote_all(now.leaves)}, not {quote_all(self.leaves)}."
            self.cut_short = RunResult(now.current_state, self.track.instance.context, [], list(now.leaves))
            raise self._stop(Finding("state", message, *map(comparing.as_value, (self.leaves, now.leaves))))
        self.context = engine.begin(moment.rules, self.track.instance).context

    def _check_arrival(
        self, moment: Moment, rules: Definition, names: Mapping[str, str]
    ) -> StateEvent | None:
        """Whether the instance would still be waiting for this, and would take it. Gives any one taker."""
        track, shadow, event = self.track, self.shadow, moment.rows[0].event_name
        if moment.kind == "migration":
            self._check_timers(moment.at, "before the migration")
            self._check_joins(moment.at)
            return None
        if shadow:
            self._check_joins(moment.at, moment if moment.kind == "join" else None)
            if shadow.rules is not moment.rules and not engine.fits(moment.rules, shadow.instance):
                raise no_such_step(moment.rows[0], moment.rules)
            shadow.rules = moment.rules
        if track.rules is not rules and not engine.fits(rules, track.instance):
            raise self._stop(Finding("state", f"There is no state {quote(self.state)} any more.", self.state))
        track.rules, track.names = rules, names
        if moment.kind == "timeout":
            self._check_timers(moment.at, f"before {quote(event)} fired", moment.trigger)
            return self._timer_fired(moment)
        if self._has_deadline():
            self._check_timers(moment.at, f"before {quote(event)} came")
        if not moment.is_for_one_state and event in rules.states[track.instance.current_state].events:
            return None
        offering = [(name, event) for name in track.instance.entered_at if event in rules.states[name].events]
        taker = None
        if moment.is_for_one_state:
            taker = counterparts([moment.trigger], offering, names).get(moment.trigger)
        if not offering or (moment.is_for_one_state and taker is None):
            if rules is moment.rules:
                raise no_such_step(moment.rows[0], rules)
            message = f"{quote(state_of(moment.rows[0]))} no longer accepts {quote(event)}."
            raise self._stop(Finding("refused", message))
        return taker

    def _timer_fired(self, moment: Moment) -> StateEvent:
        track, fired = self.track, moment.trigger
        new = [key for key, timer in track.timers.items() if engine.event_of(track.rules, timer)]
        old = list(self.shadow.timers) if self.shadow else [fired]
        if (found := counterparts(old, new, track.names).get(fired)) is None:
            which = f"the timeout {quote(fired[1])}" if len(old) > 1 else "a timeout"
            raise self._stop(Finding("timeout", f"{quote(fired[0])} no longer has {which}."))
        return found

    def _failure(self, error: Exception) -> Finding:
        what = "Starting" if self.event is None else f"{quote(self.event)} in {quote(self.state)}"
        if isinstance(error, CommandFailureError):  # Its own text quotes the result.
            why = f"Command {quote(error.command_name)} fails where there is no error state."
        else:
            why = (
                str(error)
                if isinstance(error, WorkflowError)
                else f"A command raises {type(error).__name__}."
            )
        return Finding("error", f"{what} now rolls back. {why}", actual=str(error))

    def _adopt(self, run: Run, halt: Halt | None, moment: Moment) -> None:
        if halt is None:
            self.track.instance = run.instance
            self.history += run.history
        elif known := run.entries[: halt.steps + (moment.kind == "start")]:
            self.history += run.history[: halt.steps]
            last = known[-1]
            self.cut_short = RunResult(
                last.to_state, decode(last.context), self.history, [*last.active_states]
            )

    def _compare_steps(
        self, moment: Moment, run: Run, rules: Definition, names: Mapping[str, str], effects: RecordedEffects
    ) -> None:
        is_plain = self.shadow is None and not (effects.findings or effects.halt or names)
        if is_plain and comparing.are_alike(moment.rows, run.history):
            if moment.rows:
                self._stand_at(moment, len(moment.rows) - 1)
            return
        findings, leaves = deque(effects.findings), self.leaves
        for index, (old, new) in enumerate(zip_longest(moment.rows, run.history)):
            if old is not None:
                self._stand_at(moment, index)
            while findings and findings[0][0] == index:
                self._note(findings.popleft()[1])
            if effects.halt and index >= effects.halt.steps:
                return
            if finding := comparing.compare_paths(old, new, leaves, moment.rules, names):
                raise self._stop(finding)
            leaves = leaves_after(old, leaves)
            former = {now: was for (step, now), was in effects.former_names.items() if step == index}
            if finding := comparing.compare_commands(old, new, moment.rules, rules, former):
                self._note(finding)
        for _, finding in findings:  # Those of an onEnter that stayed, which is no step.
            self._note(finding)

    def _stand_at(self, moment: Moment, index: int) -> None:
        row = moment.rows[index]
        self.step, self.state, self.event = moment.done + index + 1, row.from_state, row.event_name

    def _compare_migration(self, row: HistoryRecord, run: Run, names: Mapping[str, str]) -> None:
        was, now = leaves_after(row, self.leaves), run.instance.active_states
        if {names.get(name, name) for name in was} != set(now):
            message = f"The migration now leads to {quote_all(now)}, not {quote_all(was)}."
            raise self._stop(Finding("state", message, *map(comparing.as_value, (was, now))))

    def _advance_record(self, moment: Moment) -> None:
        for row in moment.rows:
            details = row.details
            if not repeat_changes(self.context, details.changes):
                if has_mask([change.path for change in details.changes]):  # Masked keys are all one key.
                    raise self._stop(Finding("cannot-tell", "The context has keys that are redacted."))
                raise not_a_record(f"the changes of step {row.uuid} do not fit its context")
            if details.entry_changes and moment.kind != "migration":
                # A definition is never masked, so what a state wrote is known even under a secret key.
                for state in filter(None, map(moment.rules.states.get, details.entered or [row.to_state])):
                    self.context.update(decode(encode(state.context)))
            self.state, self.leaves, self.since = row.to_state, leaves_after(row, self.leaves), row.created_at

    def _note_once(self, findings: Mapping[Location, Finding]) -> None:
        """Each place in the context is reported once, and the replay goes on: the path may be the same."""
        for path, finding in findings.items():
            if path not in self.differing:
                if finding.kind != "cannot-tell":
                    self.differing.add(path)
                self._note(finding)

    def _check_last_stay(self) -> None:
        record, stored = self.record, self.record.instance
        self.event = None
        ended_at = record.history[-1].created_at if stored.terminated and record.history else None
        # No timeout or join fires while a queued run is unfinished.
        until = ended_at or record.busy_since or record.exported_at
        self._check_timers(until, "before it was terminated" if ended_at else "by now")
        if record.has_begun or len(record.history) > stored.terminated:
            self._check_joins(until)
        if self.joins and (
            ended_at or self.track.rules.states[self.track.instance.current_state].is_terminal
        ):
            for finding in dict.fromkeys(self.joins.compare_parent_ends(ended_at or self.since)):
                self._note(finding)

    def _check_end(self) -> None:
        """The steps must also add up to the instance as it was stored."""
        stored = self.record.instance
        if set(stored.active_states) != set(self.leaves):
            ends = stored.active_states, self.leaves
            message = f"The steps end in {quote_all(ends[1])}, but the instance is in {quote_all(ends[0])}."
            self._note(Finding("state", message, *map(comparing.as_value, ends)))
        for finding in comparing.compare_contexts(stored.context, self.context).values():
            if finding.kind != "cannot-tell":
                self._note(finding)


def _result(instance: Instance, history: list[HistoryRecord]) -> RunResult:
    return RunResult(instance.current_state, instance.context, history, instance.active_states)


def _check_names(substitutes: Substitutes, renamed: Mapping[str, str], rules: list[Definition]) -> None:
    """A misspelt name would change nothing, and so pass for a match."""
    steps = [step for each in rules for _, step in each.declared_transitions()]
    for kind, names, known in (
        ("command", substitutes.commands, {ref.name for step in steps for ref in step.all_commands}),
        ("guard", substitutes.guards, {ref.name for step in steps for ref in step.guards}),
        ("state", renamed.values(), set(rules[0].states)),
    ):
        for name in set(names) - known:
            raise InvalidArgumentError(f"There is no {kind} {quote(name)}.{did_you_mean(name, known)}")
    if not all(isinstance(each, CommandResult | Exception) for each in substitutes.commands.values()):
        raise InvalidArgumentError("A command's substitute must be a CommandResult or an exception.")
