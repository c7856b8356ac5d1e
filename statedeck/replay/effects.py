"""Answers the engine from a record.

What the record cannot answer is noted, and taken to go as it did in the record. If it went otherwise the run
would differ anyway, so a difference that is found after such a doubt is still certain.

Where nothing can be assumed, as for a command that never ran, the replay halts. The handlers after that get
harmless answers, so that the engine can end its run, of which the steps before the halt still count.
"""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

from statedeck.data import Change, apply_changes, encode
from statedeck.definition import Definition, HandlerRef
from statedeck.engine import Command, Context
from statedeck.errors import WorkflowError
from statedeck.records import CommandResult, CommandRun
from statedeck.replay.changed_commands import compare_command
from statedeck.replay.expressions import AskedByEngine, UnknownError
from statedeck.replay.moments import Moment
from statedeck.replay.results import Finding
from statedeck.text import quote

Seen = dict[tuple[int, str], list[bytes]]

_PLAIN_SUCCESS = CommandResult(ok=True)


class Substitutes(NamedTuple):
    """Outcomes by handler name, which take the place of the recorded or worked out ones."""

    commands: Mapping[str, CommandResult | Exception]
    guards: Mapping[str, bool]


class Halt(NamedTuple):
    """`steps` of the run were complete when it arose."""

    steps: int
    finding: Finding


class _Outcome(NamedTuple):
    """What a command did in one step of the record."""

    step: int
    command: HandlerRef
    run: CommandRun
    result: CommandResult


def _type_of(command: HandlerRef) -> str | None:
    return None if command.config is None else command.config.about.key


def repeat_changes(context: dict[str, Any], changes: list[Change]) -> bool:
    """False if they do not fit the context."""
    try:
        apply_changes(context, changes)
    except (LookupError, TypeError, ValueError):
        return False
    return True


class RecordedEffects:
    """For one run under `rules`. With `trusts_record`, built-ins too give their recorded outcomes.

    `names` gives renamed states their new names. `seen` gets the context that each of the application's
    handlers is given, by step and name.
    """

    def __init__(
        self,
        moment: Moment,
        rules: Definition,
        names: Mapping[str, str],
        depth: int,
        substitutes: Substitutes,
        trusts_record: bool,
        seen: Seen | None = None,
    ) -> None:
        self.max_on_enter_depth = depth
        self.halt: Halt | None = None
        # The doubts and differences that did not halt the run, each with its step.
        self.findings: list[tuple[int, Finding]] = []
        # By step and name, what the record calls a command that was only renamed.
        self.former_names: dict[tuple[int, str], str] = {}
        self._names = names
        self._moment = moment
        self._rules = rules
        self._substitutes = substitutes
        self._trusts_record = trusts_record
        self._seen = seen
        self._steps_ended = 0
        self._outcomes = [
            _Outcome(step, *each)
            for step, row in enumerate(moment.rows)
            if row.details.commands
            for each in zip(
                moment.transition(row).commands, row.details.commands, row.command_results, strict=False
            )
        ]

    @cached_property
    def _verdicts(self) -> dict[tuple[int, bool], list[tuple[HandlerRef, bool]]]:
        """By step, and by whether it guards the event: after a command it may answer otherwise."""
        moment = self._moment
        verdicts = {(len(moment.rows), False): [(guard, False) for guard in moment.unrecorded_branches()]}
        for index, row in enumerate(moment.rows):
            if row.details.guards:
                transition = moment.transition(row)
                for guard, verdict in zip(transition.guards, row.details.guards, strict=False):
                    place = (index, guard is transition.guard)
                    verdicts.setdefault(place, []).append((guard, verdict.passed))
        return verdicts

    @cached_property
    def built_ins(self) -> AskedByEngine:
        return AskedByEngine(self._moment, self._note, self._halt)

    def end_step(self) -> None:
        self._steps_ended += 1

    def now(self) -> datetime:
        """When the step being taken ended."""
        rows = self._moment.rows
        return rows[min(self._steps_ended, len(rows) - 1)].created_at if rows else self._moment.at

    def stopwatch(self) -> float:
        return 0.0

    def new_uuid(self) -> str:
        return ""

    def connection(self) -> NoReturn:
        raise WorkflowError("A replay has no database.")

    def ask_guard(self, guard: HandlerRef, ctx: Context) -> object:
        if self.halt:
            return False
        if guard.name in self._substitutes.guards:
            return self._substitutes.guards[guard.name]
        state = self._rules.states.get(ctx.from_state or "")
        guards_event = state is not None and any(event.guard is guard for event in state.events.values())
        verdict, why = self._take_verdict(guard, guards_event), "has no recorded outcome here"
        if guard.when is not None and not self._trusts_record:
            try:
                return self.built_ins.ask(guard, ctx)
            except UnknownError as unknown:
                why = str(unknown)
        elif verdict is not None:
            if guard.when is None:
                self._note_seen(guard.name, ctx)
            return verdict
        self._note(Finding("cannot-tell", f"Guard {quote(guard.name)} {why}."))
        if guards_event:
            return self._moment.rows[0].outcome != "guard-rejected"
        return self._leads_as_recorded(guard, ctx) if verdict is None else verdict

    def _take_verdict(self, guard: HandlerRef, guards_event: bool) -> bool | None:
        """A verdict holds only for the same guard with the same metadata, and only once."""
        recorded = self._verdicts.get((self._steps_ended, guards_event), [])
        for index, (known, _) in enumerate(recorded):
            if known is guard or known == guard:
                return recorded.pop(index)[1]
        return None

    def _leads_as_recorded(self, guard: HandlerRef, ctx: Context) -> bool:
        """Whether this guard's branch goes where the recorded step went."""
        rows, states = self._moment.rows, self._rules.states
        if self._steps_ended >= len(rows) or not self._moment.has_entered(row := rows[self._steps_ended]):
            return False
        return any(
            branch.guard is guard and branch.target_state == self._names.get(row.to_state, row.to_state)
            for name in (ctx.from_state, ctx.to_state)
            if name is not None and name in states
            for transition in states[name].transitions
            for branch in transition.branches
        )

    def find_command(self, command: HandlerRef) -> Command:
        if self.halt:
            return Command(lambda ctx: None, False)
        substitute = self._substitutes.commands.get(command.name)
        if substitute is None and command.is_pure and not self._trusts_record:
            return Command(lambda ctx: self._assign(command, ctx), False)
        recorded = self._take_outcome(command)

        def call(ctx: Context) -> CommandResult | None:
            if not command.is_pure:
                self._note_seen((recorded.command if recorded else command).name, ctx)
            holds = recorded is not None and self._still_holds(recorded, command, ctx)
            answer = substitute or (recorded.result if recorded and holds else None)
            if isinstance(answer, Exception):
                raise answer
            if answer is None:
                self._halt(self._unanswered(command, recorded, ctx))
            # What a command wrote as it succeeded says nothing of what it writes as it fails.
            elif recorded and recorded.result.ok == answer.ok:
                self._repeat_writes(recorded, command, ctx)
            return None if answer == _PLAIN_SUCCESS else answer

        return Command(call, recorded is not None and recorded.run.best_effort)

    def _assign(self, command: HandlerRef, ctx: Context) -> None:
        try:
            self.built_ins.assign(command, ctx)
        except UnknownError as unknown:
            self._note(Finding("cannot-tell", f"Command {quote(command.name)} {unknown}."))
            if (recorded := self._take_outcome(command)) and recorded.command == command:
                self._repeat_writes(recorded, command, ctx)
            else:
                self.built_ins.assign_what_is_known(command, ctx)

    def _take_outcome(self, command: HandlerRef) -> _Outcome | None:
        """Each holds only once. The name of a call or a start is only a label, so it may have changed."""
        outcomes = self._outcomes
        named = [each for each in outcomes if each.command.name == command.name]
        found = min(named, key=lambda each: each.step != self._steps_ended, default=None)
        if found is None and command.effect is not None:
            alike = (each for each in outcomes if _type_of(each.command) == _type_of(command))
            if found := next((each for each in alike if each.step == self._steps_ended), None):
                self.former_names[found.step, command.name] = found.command.name
        if found:
            outcomes.remove(found)
        return found

    def _still_holds(self, recorded: _Outcome, command: HandlerRef, ctx: Context) -> bool:
        old = recorded.command
        if old is command or command.is_pure:
            return True
        finding = compare_command(old, command, ctx, self._moment)
        if finding:
            self._note(finding)
        return finding is None or finding.kind == "cannot-tell"

    def _repeat_writes(self, recorded: _Outcome, command: HandlerRef, ctx: Context) -> None:
        what, was, now = f"command {quote(command.name)}", recorded.command.effect, command.effect
        if was and now and was.answer_key != now.answer_key and recorded.result.ok:
            how = "saves its answer under another key" if now.answer_key else "drops its answer"
            self._halt(Finding("context", f"The {what} now {how}.", was.answer_key, now.answer_key))
        elif not repeat_changes(ctx.context, recorded.run.changes):
            self._halt(Finding("cannot-tell", f"What {what} wrote does not fit this context."))

    def _unanswered(self, command: HandlerRef, recorded: _Outcome | None, ctx: Context) -> Finding:
        name, rows = quote(command.name), self._moment.rows
        if recorded is not None:
            return Finding("cannot-tell", f"What command {name} would answer now is not known.")
        if self._steps_ended or self._moment.kind == "start":
            step = f"Entering {quote(ctx.to_state)}"
        else:
            step = f"{quote(rows[0].event_name)} in {quote(rows[0].from_state)}"
            if rows[0].outcome == "guard-rejected":
                then = f"in the record it is rejected by {quote(rows[0].rejected_by)}"
                return Finding("outcome", f"{step} now goes ahead and runs {name}; {then}.", "guard-rejected")
        return Finding("commands", f"{step} now runs {name}; in the record it does not.", None, command.name)

    def _note_seen(self, name: str, ctx: Context) -> None:
        if self._seen is not None:
            self._seen.setdefault((self._steps_ended, name), []).append(encode(ctx.context))

    def _note(self, finding: Finding) -> None:
        self.findings.append((self._steps_ended, finding))

    def _halt(self, finding: Finding) -> None:
        self.halt = self.halt or Halt(self._steps_ended, finding)
