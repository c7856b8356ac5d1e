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
from statedeck.definition import ON_DONE, ON_ENTER, Definition, HandlerRef
from statedeck.engine import Command, Context
from statedeck.errors import WorkflowError
from statedeck.records import CommandResult
from statedeck.replay.answers import Answers, Asked, Outcome, Verdict
from statedeck.replay.changed_commands import compare_command
from statedeck.replay.comparing import Seen, name_of_step, subject_of
from statedeck.replay.expressions import AskedByEngine, UnknownError
from statedeck.replay.moments import Moment, is_automatic, state_of
from statedeck.replay.results import Finding
from statedeck.text import quote

_PLAIN_SUCCESS = CommandResult(ok=True)


class Substitutes(NamedTuple):
    """Outcomes by handler name, which take the place of the recorded or worked out ones."""

    commands: Mapping[str, CommandResult | Exception]
    guards: Mapping[str, bool]


class Halt(NamedTuple):
    """`steps` of the run were complete when it arose."""

    steps: int
    finding: Finding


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
    handlers is given, by step and name. The first run that is given `answers` must be on the recorded rules,
    and leaves in them what it learns.
    """

    def __init__(
        self,
        moment: Moment,
        answers: Answers,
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
        self._answers = answers
        self._is_first = not answers.has_run
        # Each holds only once.
        self._verdicts, self._outcomes = answers.verdicts.copy(), answers.outcomes.copy()
        answers.has_run = True

    @cached_property
    def built_ins(self) -> AskedByEngine:
        return AskedByEngine(self._moment, self._answers.inputs, self._is_first, self._note, self._halt)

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
        take = self._next_verdict if self._is_first else self._verdict_of
        verdict, why = take(Asked(guard, ctx, guards_event)), "has no recorded outcome here"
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
        if verdict is not None:
            return verdict
        return self._was_taken(ctx) if guards_event else self._leads_as_recorded(guard, ctx)

    def _was_taken(self, ctx: Context) -> bool:
        """Whether the state that is asked took the event in the record, or one inside it did."""
        row, states = self._moment.rows[0], self._rules.states
        takers = [states.get(self._names.get(each.state, each.state)) for each in row.details.taken]
        if not takers:
            return row.outcome != "guard-rejected"
        return any(each and states[ctx.from_state or ""].holds(each) for each in takers)

    def _next_verdict(self, asked: Asked) -> bool | None:
        step, name = self._steps_ended, asked.ref.name
        if self._left_no_trace(asked.ref):
            self._answers.verdicts.append(Verdict(step, name, False, asked))
            return False
        for verdict in self._verdicts:
            if verdict.step == step and verdict.name == name:
                self._verdicts.remove(verdict)
                verdict.asked = asked
                return verdict.passed
        return None

    def _left_no_trace(self, guard: HandlerRef) -> bool:
        """A round in which no guard passes is no step. Such rounds end a run, or come before an onDone."""
        rows = self._moment.rows
        if self._steps_ended >= len(rows):
            return True
        row = rows[self._steps_ended]
        if row.event_name != ON_DONE or not is_automatic(row):
            return False
        parent = self._rules.states.get(state_of(row))
        return not (parent and parent.on_done and any(each is guard for each in parent.on_done.guards))

    def _verdict_of(self, asked: Asked) -> bool | None:
        """A verdict holds only for the same guard with the same metadata, in the same step."""
        alike = [
            each
            for each in self._verdicts
            if each.step == self._steps_ended
            and each.asked is not None
            and (each.asked.ref, each.asked.guards_event) == (asked.ref, asked.guards_event)
        ]
        if not alike:
            return None
        found = min(alike, key=lambda each: self._distance(each.asked, asked.ctx)) if alike[1:] else alike[0]
        self._verdicts.remove(found)
        return found.passed

    def _distance(self, then: Asked | None, ctx: Context) -> int:
        """Several regions may call one handler in a step, and each is to get its own answer."""
        if then is None:
            return 0
        pairs = (then.ctx.from_state or "", ctx.from_state or ""), (then.ctx.to_state, ctx.to_state)
        return sum(self._names.get(was, was) != now for was, now in pairs)

    def _leads_as_recorded(self, guard: HandlerRef, ctx: Context) -> bool:
        """Whether this guard's branch goes where the recorded step went."""
        entries, states = self._answers.entries[self._steps_ended :], self._rules.states
        entered = {self._names.get(name, name) for name in entries[0].entered} if entries else set()
        return any(
            branch.guard is guard and branch.targets and entered.issuperset(branch.targets)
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
        candidates = self._outcomes_for(command)

        def call(ctx: Context) -> CommandResult | None:
            recorded = self._take_outcome(candidates, command, ctx)
            if self._seen is not None and not command.is_pure:
                self._note_seen((recorded.run if recorded else command).name, ctx)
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

        return Command(call, bool(candidates) and candidates[0].run.best_effort)

    def _assign(self, command: HandlerRef, ctx: Context) -> None:
        recorded = self._take_outcome(self._outcomes_for(command), command, ctx)
        try:
            self.built_ins.assign(command, ctx)
        except UnknownError as unknown:
            self._note(Finding("cannot-tell", f"Command {quote(command.name)} {unknown}."))
            if recorded and recorded.asked and recorded.asked.ref == command:
                self._repeat_writes(recorded, command, ctx)
            else:
                self.built_ins.assign_what_is_known(command, ctx)

    def _outcomes_for(self, command: HandlerRef) -> list[Outcome]:
        """The name of a call or a start is only a label, so it may have changed."""
        step = self._steps_ended
        named = [each for each in self._outcomes if each.run.name == command.name]
        if named or command.effect is None:
            return named if len(named) < 2 else [each for each in named if each.step == step] or named[:1]
        return [
            each
            for each in self._outcomes
            if each.step == step and each.asked and _type_of(each.asked.ref) == _type_of(command)
        ]

    def _take_outcome(self, candidates: list[Outcome], command: HandlerRef, ctx: Context) -> Outcome | None:
        if not candidates:
            return None
        found = candidates[0]
        if self._is_first:
            found.asked = Asked(command, ctx)
        elif len(candidates) > 1:
            found = min(candidates, key=lambda each: self._distance(each.asked, ctx))
        if found.run.name != command.name:
            self.former_names[found.step, command.name] = found.run.name
        self._outcomes.remove(found)
        return found

    def _still_holds(self, recorded: Outcome, command: HandlerRef, ctx: Context) -> bool:
        if recorded.asked is None or recorded.asked.ref is command or command.is_pure:
            return True
        finding = compare_command(recorded.asked, command, ctx, self._moment)
        if finding:
            self._note(finding)
        return finding is None or finding.kind == "cannot-tell"

    def _repeat_writes(self, recorded: Outcome, command: HandlerRef, ctx: Context) -> None:
        was, now = recorded.asked and recorded.asked.ref.effect, command.effect
        if was and now and was.answer_key != now.answer_key and recorded.result.ok:
            how = "saves its answer under another key" if now.answer_key else "drops its answer"
            message = f"The command {quote(command.name)} now {how}."
            self._halt(Finding("context", message, was.answer_key, now.answer_key))
        elif not repeat_changes(ctx.context, recorded.run.changes):
            message = f"What command {quote(command.name)} wrote does not fit this context."
            self._halt(Finding("cannot-tell", message))

    def _unanswered(self, command: HandlerRef, recorded: Outcome | None, ctx: Context) -> Finding:
        name, rows = quote(command.name), self._moment.rows
        if recorded is not None:
            return Finding("cannot-tell", f"What command {name} would answer now is not known.")
        if self._steps_ended or self._moment.kind == "start":
            step = self._automatic_step(command, ctx)
        else:
            step = subject_of(rows[0])
            if rows[0].outcome == "guard-rejected":
                then = f"in the record it is rejected by {quote(rows[0].rejected_by)}"
                return Finding("outcome", f"{step} now goes ahead and runs {name}; {then}.", "guard-rejected")
        return Finding("commands", f"{step} now runs {name}; in the record it does not.", None, command.name)

    def _automatic_step(self, command: HandlerRef, ctx: Context) -> str:
        source = self._rules.states.get(ctx.from_state or "")
        for hook in (source.always, source.on_done, source.on_exit) if source else ():
            if hook is not None and any(each is command for each in hook.all_commands):
                return name_of_step(hook.name, hook.source or "")
        return name_of_step(ON_ENTER, ctx.to_state)

    def _note_seen(self, name: str, ctx: Context) -> None:
        if self._seen is not None:
            self._seen.setdefault((self._steps_ended, name), []).append(encode(ctx.context))

    def _note(self, finding: Finding) -> None:
        self.findings.append((self._steps_ended, finding))

    def _halt(self, finding: Finding) -> None:
        self.halt = self.halt or Halt(self._steps_ended, finding)
