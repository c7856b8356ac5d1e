"""Takes the engine through a record's moments, and compares each run with the recorded one.

The given definition takes the place of the rules that the instance followed since its last migration.
What came before that migration is history: it is taken as recorded, under its own versions.
"""

import time
from collections import deque
from collections.abc import Mapping
from datetime import datetime
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import EMPTY, JsonObject, decode, encode
from statedeck.definition import Definition, DefinitionInput, State, load_definition
from statedeck.engine import Run
from statedeck.errors import CommandFailureError, InvalidArgumentError, InvalidInputError, WorkflowError
from statedeck.records import MIGRATED, CommandResult, HistoryRecord
from statedeck.replay import comparing
from statedeck.replay.correspondence import new_names
from statedeck.replay.effects import Halt, RecordedEffects, Seen, Substitutes, repeat_changes
from statedeck.replay.expressions import has_mask
from statedeck.replay.moments import Moment, moments_of, versions_in
from statedeck.replay.records import DeadlineChange, RunRecord, not_a_record, read_record
from statedeck.replay.results import Discrepancy, Finding, Replay, RunResult, overall_verdict
from statedeck.replay.track import Track
from statedeck.text import Location, did_you_mean, quote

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
        self.track = Track(record)
        # Deadlines, and the contexts that handlers were given, are not in the history. Where they may differ,
        # a second track derives them.
        is_changed = given and any(each.content_hash != given.content_hash for each in versions.values())
        self.shadow = Track(record) if is_changed else None
        self.history: list[HistoryRecord] = []
        self.discrepancies: list[Discrepancy] = []
        self.doubts: set[str] = set()
        self.differing: set[Location] = set()
        # Where the record has got to.
        self.step, self.state, self.since = 0, record.creation.state, record.creation.created_at
        self.event: str | None = None
        self.context: JsonObject = {}
        # Its state under the recorded and the given rules, and how many children it may wait for.
        self.resting: tuple[State, State] | None = None
        self.rested_at = self.since
        self.children = self.round = 0

    def run(self, stop_at: float | None) -> Replay:
        record = self.record
        migrations = [n for n, row in enumerate(record.history) if row.event_name == MIGRATED]
        rules = recorded_rules = None
        try:
            for moment in self.moments:
                if stop_at is not None and time.monotonic() > stop_at:
                    raise self._stop(Finding("cannot-tell", "The replay ran out of time."))
                if isinstance(moment, DeadlineChange):
                    assert rules is not None and recorded_rules is not None
                    self._change_deadline(moment, rules, recorded_rules)
                    continue
                is_history = bool(migrations) and (moment.kind == "start" or moment.done < migrations[-1])
                recorded_rules = moment.rules
                rules = self.given if self.given and not is_history else recorded_rules
                self._follow(moment, rules, is_history)
            self.event = None
            # No timeout or join fires while a queued run is unfinished.
            self._check_deadline(record.busy_since or record.exported_at, "by now")
            if record.has_begun or record.history:
                self._check_join(record.busy_since or record.exported_at, fired=None)
            self._check_end()
        except _StopError:
            pass
        except OverflowError:
            raise not_a_record("a deadline falls after the year 9999") from None
        found, reached = self.discrepancies, self.track.instance
        verdict = overall_verdict(each.kind if each.kind == "cannot-tell" else "differs" for each in found)
        expected = RunResult(record.instance.current_state, record.instance.context, record.history)
        return Replay(
            verdict, expected, RunResult(reached.current_state, reached.context, self.history), found
        )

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

    def _change_deadline(self, change: DeadlineChange, rules: Definition, recorded_rules: Definition) -> None:
        self.event = None
        self._check_deadline(change.created_at, f"before it was {change.action.removesuffix('e')}ed")
        self.track.change_deadline(change, rules)
        if self.shadow:
            self.shadow.change_deadline(change, recorded_rules)
        self.since = change.created_at

    def _check_deadline(self, then: datetime, ending: str | None) -> None:
        if self.shadow is None:
            return
        # A deadline that had passed when it was set is due from that moment.
        old, new = (
            at and max(at, self.since) for at in (t.instance.expires_at for t in (self.shadow, self.track))
        )
        if ending is None and (old is None or old > then):
            return  # Someone sent the event by hand, with a timeout's trigger metadata.
        self._stop_if_certain(comparing.compare_deadlines(self.state, old, new, then, ending))

    def _check_join(self, until: datetime, fired: HistoryRecord | None) -> None:
        endings = self.record.rounds[self.round] if self.round < len(self.record.rounds) else None
        wait = comparing.Wait(self.rested_at, until, self.children, endings, fired)
        if self.resting:
            self._stop_if_certain(comparing.compare_joins(*self.resting, wait))

    def _note_rest(self, moment: Moment, rules: Definition) -> None:
        if self.shadow is None:
            return
        old, new = moment.rules.states.get(self.state), rules.states.get(self.track.instance.current_state)
        self.resting, self.rested_at = (old, new) if old and new else None, self.since
        for row in moment.rows if moment.kind != "migration" else ():
            transition = moment.transition(row)
            if transition.join and row.outcome != "guard-rejected":
                self.children, self.round = 0, self.round + 1
            for command, result in zip(transition.commands, row.command_results, strict=False):
                started = (result.metadata or {}).get("children") if command.child_workflow else None
                self.children += started if isinstance(started, int) else 0

    def _follow(self, moment: Moment, rules: Definition, is_history: bool) -> None:
        names = EMPTY if rules is moment.rules else new_names(moment.rules, rules, self.renamed)
        if moment.kind == "start":
            self._check_start(moment, rules, names)
        else:
            self.step, self.event = moment.done + 1, moment.rows[0].event_name
            self._check_arrival(moment, rules)
        depth, substitutes = self.record.max_on_enter_depth, _AS_RECORDED if is_history else self.substitutes
        seen: Seen = {}
        effects = RecordedEffects(
            moment, rules, names, depth, substitutes, is_history, seen if self.shadow else None
        )
        try:
            run = self.track.take(moment, rules, names, effects)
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
        if halt:
            self._note(halt.finding)
        if halt is None or halt.steps >= len(moment.rows):
            self._advance_record(moment)
            self._note_once(comparing.compare_contexts(self.context, self.track.instance.context))
        if self.shadow:
            self._note_once(comparing.compare_seen(self._advance_shadow(self.shadow, moment), seen))
        if halt:
            raise _StopError
        self._note_rest(moment, rules)

    def _check_start(self, moment: Moment, rules: Definition, names: Mapping[str, str]) -> None:
        if self.state != moment.rules.initial_state:
            raise self._stop(Finding("cannot-tell", "The run is a simulation that was started midway."))
        if rules.initial_state != names.get(self.state, self.state):
            message = f"It now starts in {quote(rules.initial_state)}, not {quote(self.state)}."
            self.track.instance = replace(self.track.instance, current_state=rules.initial_state)
            raise self._stop(Finding("state", message, self.state, rules.initial_state))
        self.context = engine.begin(moment.rules, self.track.instance).context

    def _check_arrival(self, moment: Moment, rules: Definition) -> None:
        """Whether the instance would still be waiting for this event, and would take it."""
        row, here = moment.rows[0], self.track.instance.current_state
        if self.shadow:
            endings = {"timeout": None, "migration": "before the migration"}
            self._check_deadline(moment.at, endings.get(moment.kind, f"before {quote(row.event_name)} came"))
            self._check_join(moment.at, row if moment.kind == "join" else None)
        if moment.kind == "migration":
            return
        if here not in rules.states:
            raise self._stop(Finding("state", f"There is no state {quote(here)} any more.", here))
        if moment.kind == "timeout":
            if rules.states[here].timeout_event is None:
                raise self._stop(Finding("timeout", f"{quote(self.state)} no longer has a timeout."))
            return
        if (event := rules.states[here].events.get(row.event_name)) is None:
            message = f"{quote(self.state)} no longer accepts {quote(row.event_name)}."
            raise self._stop(Finding("refused", message))
        if moment.kind == "join" or event.input is None or event.input == moment.transition(row).input:
            return
        subject, changed = row.details.subject, f"The input of {quote(row.event_name)} has changed"
        if subject is None or has_mask(subject):
            why = "was not recorded" if subject is None else "is partly redacted"
            self._note(Finding("cannot-tell", f"{changed}, and the subject {why}."))
            return
        try:
            engine.check_input(event, subject)
        except InvalidInputError as error:
            message = f"{changed}, and refuses the subject."
            raise self._stop(Finding("refused", message, actual=str(error))) from None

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
            state, context = known[-1].to_state, decode(known[-1].context)
            self.track.instance = replace(self.track.instance, current_state=state, context=context)
            self.history += run.history[: halt.steps]

    def _compare_steps(
        self, moment: Moment, run: Run, rules: Definition, names: Mapping[str, str], effects: RecordedEffects
    ) -> None:
        findings = deque(effects.findings)
        for index, (old, new) in enumerate(zip_longest(moment.rows, run.history)):
            if old is not None:
                self.step, self.state, self.event = moment.done + index + 1, old.from_state, old.event_name
            while findings and findings[0][0] == index:
                self._note(findings.popleft()[1])
            if effects.halt and index >= effects.halt.steps:
                return
            if finding := comparing.compare_paths(old, new, names):
                raise self._stop(finding)
            former = {now: was for (step, now), was in effects.former_names.items() if step == index}
            if finding := comparing.compare_commands(old, new, moment.rules, rules, former):
                self._note(finding)
        for _, finding in findings:  # Those of an onEnter that stayed, which is no step.
            self._note(finding)

    def _advance_record(self, moment: Moment) -> None:
        for row in moment.rows:
            details = row.details
            if not repeat_changes(self.context, details.changes):
                if has_mask([change.path for change in details.changes]):  # Masked keys are all one key.
                    raise self._stop(Finding("cannot-tell", "The context has keys that are redacted."))
                raise not_a_record(f"the changes of step {row.uuid} do not fit its context")
            if details.entry_changes and moment.kind != "migration" and row.to_state in moment.rules.states:
                # A definition is never masked, so what a state wrote is known even under a secret key.
                self.context.update(decode(encode(moment.rules.states[row.to_state].context)))
            self.state, self.since = row.to_state, row.created_at

    def _advance_shadow(self, shadow: Track, moment: Moment) -> Seen:
        seen: Seen = {}
        depth = self.record.max_on_enter_depth
        effects = RecordedEffects(moment, moment.rules, EMPTY, depth, _AS_RECORDED, True, seen)
        shadow.instance = shadow.take(moment, moment.rules, EMPTY, effects).instance
        if effects.halt:
            raise self._stop(Finding("cannot-tell", effects.halt.finding.message))
        return seen

    def _note_once(self, findings: Mapping[Location, Finding]) -> None:
        """Each place in the context is reported once, and the replay goes on: the path may be the same."""
        for path, finding in findings.items():
            if path not in self.differing:
                if finding.kind != "cannot-tell":
                    self.differing.add(path)
                self._note(finding)

    def _check_end(self) -> None:
        """The steps must also add up to the instance as it was stored."""
        stored = self.record.instance
        if stored.current_state != self.state:
            message = (
                f"The steps end in {quote(self.state)}, but the instance is in {quote(stored.current_state)}."
            )
            self._note(Finding("state", message, stored.current_state, self.state))
        for finding in comparing.compare_contexts(stored.context, self.context).values():
            if finding.kind != "cannot-tell":
                self._note(finding)


def _check_names(substitutes: Substitutes, renamed: Mapping[str, str], rules: list[Definition]) -> None:
    """A misspelt name would change nothing, and so pass for a match."""
    steps = [step for each in rules for _, step in each.declared_transitions()]
    for kind, names, known in (
        ("command", substitutes.commands, {ref.name for step in steps for ref in step.commands}),
        ("guard", substitutes.guards, {ref.name for step in steps for ref in step.guards}),
        ("state", renamed.values(), set(rules[0].states)),
    ):
        for name in set(names) - known:
            raise InvalidArgumentError(f"There is no {kind} {quote(name)}.{did_you_mean(name, known)}")
    if not all(isinstance(each, CommandResult | Exception) for each in substitutes.commands.values()):
        raise InvalidArgumentError("A command's substitute must be a CommandResult or an exception.")
