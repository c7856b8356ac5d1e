"""Plays a scenario in a sandbox, and compares what happens with what it expects.

No application code runs and no file is read, so a scenario may come from anyone who can edit a draft.
"""

import copy
import dataclasses
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from statedeck import engine, limits
from statedeck.commands.http_client import HttpResponse
from statedeck.data import JsonObject, encode
from statedeck.definition import DefinitionInput, Finding
from statedeck.engine import Context
from statedeck.errors import WorkflowError
from statedeck.records import CommandResult, HistoryRecord, Instance, Outcome, due_at
from statedeck.runtime import describe_failure, failure_of
from statedeck.runtime.options import Options
from statedeck.simulation.clock import START, FakeClock
from statedeck.simulation.coverage import covered_by
from statedeck.simulation.expectations import timeout_names, unmet
from statedeck.simulation.mocks import Answer, Kind, Mock, handler_names, no_such_handler
from statedeck.simulation.requests import MadeRequest
from statedeck.simulation.run import SandboxRun
from statedeck.simulation.sandbox import FOLLOW_UPS, Sandbox, as_definition
from statedeck.simulation.scenario import ACTIONS, MOCK_KINDS, ScenarioError, read_scenario
from statedeck.simulation.simulated import SimulatedChild, SimulatedStep, Simulation
from statedeck.simulation.stand_ins import StandIns, end_child
from statedeck.simulation.starting import begin
from statedeck.simulation.trace import calls_in, executions, in_times
from statedeck.store.jobs import JOIN, QUEUED, TIMER
from statedeck.text import Location, did_you_mean, quote

MOST_TIMEOUTS = 1_000
MOST_CHILDREN = 1_000
MOST_QUEUED_TRIES = 5_000
MOST_SECONDS = 10
# Every step keeps its context, for stepping back.
MOST_CONTEXT_BYTES = 64 * limits.MEGABYTE


def simulate(
    definition: DefinitionInput,
    scenario: Mapping[str, Any],
    *,
    children: Iterable[DefinitionInput] = (),
    options: Options | None = None,
) -> Simulation:
    """A malformed scenario, or one past a limit, raises. Its own "definition" and "children" are ignored.

    `children` are the workflows that it starts. Those of any other workflow are stand-ins.
    `options` are a runtime's, for its retry policy, depth limit and secret words.
    """
    sound = read_scenario(dict(scenario) if isinstance(scenario, Mapping) else scenario)
    return _Player(definition, children, sound, options).play()


class _Player:
    def __init__(
        self,
        definition: DefinitionInput,
        children: Iterable[DefinitionInput],
        scenario: JsonObject,
        options: Options | None,
    ) -> None:
        self.scenario = scenario
        self.start: JsonObject = scenario.get("start", {})
        self.clock = FakeClock(self.start.get("at", START))
        self.sandbox = Sandbox(self.clock, options)
        self.sandbox.observer("limit")(lambda entry: self._count(entry.context))
        self.definition = self.sandbox.register(definition)
        self.sandbox.mocks.room_for_children = MOST_CHILDREN
        # Children's too, until the instance's own are taken out.
        self.all_requests: list[MadeRequest] = []
        self.sandbox.mocks.requests = self.all_requests
        workflows = {each.name: each for each in map(as_definition, children)}
        workflows[self.definition.name] = self.definition
        for each in workflows.values():
            if each is not self.definition:
                self.sandbox.register(each)
        self.names = {
            kind: {name for each in workflows.values() for name in handler_names(each, kind)}
            for kind in MOCK_KINDS.values()
        }
        self.commands = [ref for each in workflows.values() for ref in each.commands]
        self.timeouts = timeout_names(self.definition)
        self.run: SandboxRun | None = None
        self.result = Simulation([], [], [], [], set(), None)
        # What the step being played has come to so far.
        self.outcome: Outcome | None = None
        self.error: str | None = None
        self.error_in: str | None = None
        self.requests: list[MadeRequest] = []
        self.waited: list[timedelta] = []
        self.fired: list[str] = []
        self.done: Counter[str] = Counter()
        self.context_bytes = 0
        self.give_up_at = time.monotonic() + MOST_SECONDS

    def play(self) -> Simulation:
        mocks = self._mocks(self.scenario, ())
        steps: list[tuple[Location, JsonObject]] = [(("start",), self.start)]
        steps += [(("steps", index), step) for index, step in enumerate(self.scenario.get("steps", ()))]
        final: JsonObject = self.scenario.get("expect", {})
        for number, (at, step) in enumerate(steps):
            self.sandbox.mocks.given = mocks | self._mocks(step, at)
            played = self._play(step, at)
            expect = step.get("expect", {})
            is_last = number == len(steps) - 1
            wrong = list(self._unmet(expect, played, (*at, "expect")))
            if played.error is not None and "error" not in expect and not (is_last and "error" in final):
                wrong.insert(0, Finding(at, f"Expected no error, but got: {played.error}"))
            elif self.run is None and not is_last:
                wrong.append(Finding(at, "The instance was not started, so no step could run."))
            played.failures = [finding.message for finding in wrong]
            self._fail(_title(number, step), wrong)
            if self.run is None:
                break
        self._fail("At the end", list(self._unmet(final, self.result.steps[-1], ("expect",))))
        history = [record for step in self.result.steps for record in step.history]
        covered = covered_by(self.definition, history)
        return dataclasses.replace(
            self.result, unmocked=sorted(self.sandbox.mocks.unmocked), covered=covered, run=self.run
        )

    def _fail(self, title: str, findings: list[Finding]) -> None:
        self.result.findings += findings
        self.result.failures += [f"{title}: {finding.message}" for finding in findings]

    def _mocks(self, owner: JsonObject, at: Location) -> dict[tuple[Kind, str], Mock]:
        """A mock of nothing is a failure and not a refusal, since the definition may be what has changed."""
        mocks = {}
        for key, kind in MOCK_KINDS.items():
            for name, answers in owner.get("mocks", {}).get(key, {}).items():
                if fault := self._mock_fault(kind, name, answers):
                    self._fail("Mocks", [Finding((*at, "mocks", key, name), fault)])
                    self.result.stale_mocks.append((kind, name))
                best_effort = kind == "command" and any(each.get("bestEffort") for each in answers)
                mocks[kind, name] = Mock(kind, name, [_as_answer(each) for each in answers], best_effort)
        return mocks

    def _mock_fault(self, kind: Kind, name: str, answers: list[Any]) -> str | None:
        if name not in self.names[kind]:
            return self._no_such(kind, name)
        return self._misfit(name, answers) if kind == "command" else None

    def _misfit(self, name: str, answers: list[JsonObject]) -> str | None:
        self._check_limits(())
        keys, refs = {key for each in answers for key in each}, [r for r in self.commands if r.name == name]
        if keys & {"status", "body"} and not any(ref.calls_out for ref in refs):
            return f'{quote(name)} makes no HTTP call, so it has no "status" or "body".'
        if "standIns" in keys and not any(ref.child_workflow for ref in refs):
            return f'{quote(name)} starts no children, so it has no "standIns".'
        return None

    def _no_such(self, kind: Kind, name: str) -> str:
        # A suggestion compares against every name, so a scenario full of mistakes gets only the first few.
        self._check_limits(())
        return no_such_handler(kind, name, self.names[kind] if len(self.result.findings) < 20 else ())

    # Acting

    def _play(self, step: JsonObject, at: Location) -> SimulatedStep:
        self.outcome = self.error = self.error_in = None
        self.waited, self.fired, self.requests = [], [], []
        has_acted, traced = False, len(self.sandbox.trace)
        try:
            if self.run is None:
                self.run = SandboxRun(self.sandbox, begin(self.sandbox, self.definition, self.start))
            else:
                self._act(self.run, step, at)
            has_acted = True
            self._work(self.run, self.clock.now(), FOLLOW_UPS, at)
        except ScenarioError:
            raise
        except OverflowError:
            raise ScenarioError([Finding(at, "This takes the clock past the year 9999.")]) from None
        except Exception as error:
            if not isinstance(error, WorkflowError) and failure_of(error) is None:
                raise  # Neither a refusal nor a mock's doing.
            self.error, self.error_in = describe_failure(error), JOIN if has_acted else None
        now, run = self.clock.now(), self.run
        if run is None:
            played = SimulatedStep(None, self.start.get("context", {}), now, None, [], None, self.error)
        else:
            instance, history = run.instance, self._new_history(run.uuid)
            if not self.result.steps and run.unfinished is None and self.outcome is None:
                self.outcome = "failure" if any(each.outcome == "failure" for each in history) else "success"
            state, context = instance.current_state, instance.context
            played = SimulatedStep(state, context, now, run.due_at, history, self.outcome, self.error)
            played.error_in, played.children = self.error_in, self._children_of(run)
            played.instance, played.timers, played.fired = instance, run.timers, self.fired
            played.is_join_retried = played.due_at not in (None, due_at(instance))
            if run.unfinished is not None and (execution := run.execution) is not None:
                played.queued, played.queued_error = execution.event_name, execution.last_error
                played.answered = [entry.name for entry in execution.journal]
        self._check_limits(at, played.context)
        played.requests = [{"command": each.command, **each.masked} for each in self.requests]
        played.waited, played.called = self.waited, calls_in(self.sandbox.trace[traced:])
        self.result.steps.append(played)
        return played

    def _act(self, parent: SandboxRun, step: JsonObject, at: Location) -> None:
        run, runtime = self._child(parent, step["child"]) if "child" in step else parent, self.sandbox
        if "send" in step:
            subject = self._subject_to_send(run, step["send"], step.get("subject"))
            self.outcome = runtime.trigger_event(run.uuid, step["send"], subject, override=True).outcome
        elif "queue" in step:
            subject = self._subject_to_send(run, step["queue"], step.get("subject"))
            rejection = run.queue(step["queue"], subject, override=True).result
            self.outcome = rejection.outcome if rejection else None
        elif "end" in step:
            running = [run] if "child" in step else [each for each in parent.children if not each.has_ended]
            if not running:
                raise WorkflowError("There is no running child to end.")
            for child in running:
                end_child(runtime, child.uuid, step["end"], step.get("set", {}))
                self._check_limits(at, step.get("set"))
        elif "terminate" in step:
            run.terminate()
        elif "parked" in step:
            if not run.is_parked or (execution := run.execution) is None:
                raise WorkflowError(f"There is no parked run to {step['parked']}.")
            remedy = runtime.retry_execution if step["parked"] == "retry" else runtime.cancel_execution
            remedy(execution.uuid)
        else:
            self._work(parent, self._time_after(run, step["advance"]), None, at)

    def _subject_to_send(self, run: SandboxRun, event_name: str, subject: object) -> object:
        """The runtime takes none for a join, so one that a step gives it is a mock of the children."""
        sandbox, instance = self.sandbox, run.instance
        offered = engine.offered_events(sandbox.governing_definition(instance), instance)
        is_join = event_name in offered and offered[event_name][0].join is not None
        if run.unfinished is None:
            sandbox.join_subjects[run.uuid] = subject if is_join else None
        return None if is_join else subject

    def _child(self, parent: SandboxRun, number: int) -> SandboxRun:
        if number > len(children := parent.children):
            raise WorkflowError(f"There is no child {number:,}: the instance has started {len(children):,}.")
        return children[number - 1]

    def _time_after(self, run: SandboxRun, advance: timedelta | JsonObject | str) -> datetime:
        now = self.clock.now()
        if isinstance(advance, timedelta):
            return now + advance
        if isinstance(advance, dict):
            return max(run.timer_due_at(advance["timer"], advance.get("state")), now)
        if (due := run.due_at) is None:
            raise WorkflowError(f"There is no deadline to advance to in state {quote(run.state)}.")
        return max(due, now)

    def _work(self, run: SandboxRun, until: datetime, kinds: Collection[str] | None, at: Location) -> None:
        waiting = run.instance
        for done in self.sandbox.run_jobs(until, kinds):
            if done.run is None and done.error is None and done.kind != QUEUED:
                continue  # A look at a join that is not due.
            self.done[done.kind] += 1
            self._check_limits(at)
            if is_own := done.instance_uuid == run.uuid:
                if done.kind == TIMER:
                    self._note_timeout(waiting, done.run)
                waiting = run.instance
            if done.error is not None:
                self.error, self.error_in = done.error, done.kind if is_own else "child"
            elif is_own and done.run is not None and done.run.history:
                self.outcome = done.run.outcome

    def _note_timeout(self, waiting: Instance, taken: engine.Run | None) -> None:
        timer = engine.next_timer(self.definition, waiting)
        # How long a retry waits is a setting of the runtime, and none of the definition.
        if timer is not None and timer.retry is None:
            self.waited.append(self.clock.now() - waiting.entered_at[timer.state])
        if taken is not None and taken.history:
            self.fired.append(taken.history[0].event_name)

    def _children_of(self, run: SandboxRun) -> list[SimulatedChild]:
        return [
            SimulatedChild(
                instance.workflow_name,
                instance.current_state,
                child.has_ended,
                child.trouble,
                child.is_parked,
                instance.active_states,
                instance.key,
                instance.terminated,
                child.was_sent,
            )
            for instance in self.sandbox.store.list_children(run.uuid, MOST_CHILDREN)
            for child in [SandboxRun(self.sandbox, instance.uuid)]
        ]

    def _new_history(self, uuid: str) -> list[HistoryRecord]:
        """The store gives the newest first, so this reads back only as far as the last step."""
        last = next((step.history[-1] for step in reversed(self.result.steps) if step.history), None)
        records: list[HistoryRecord] = []
        while (page := self.sandbox.store.get_history(uuid, 1, len(records))) and page[0] != last:
            records += page
        return records[::-1]

    def _keep_own_requests(self) -> None:
        """Until there is a run there is no child either, so every request is its own."""
        own = [each for each in self.all_requests if self.run is None or each.instance_uuid == self.run.uuid]
        self.all_requests.clear()
        self.requests += own
        self.context_bytes += sum(len(encode(each.unmasked)) for each in own)

    def _count(self, kept: JsonObject | None) -> None:
        self.context_bytes += len(encode(kept))

    def _check_limits(self, at: Location, kept: JsonObject | None = None) -> None:
        self._count(kept)
        self._keep_own_requests()
        if self.done[TIMER] > MOST_TIMEOUTS:
            message = f"This takes the scenario over the limit of {MOST_TIMEOUTS:,} timeouts. Advance less."
        elif self.sandbox.mocks.room_for_children < 0:
            message = f"This takes the scenario over the limit of {MOST_CHILDREN:,} children. Start fewer."
        elif self.done[QUEUED] + self.done[JOIN] > MOST_QUEUED_TRIES:
            message = (
                f"This takes the scenario over the limit of {MOST_QUEUED_TRIES:,} queued runs and joins."
            )
        elif self.context_bytes > MOST_CONTEXT_BYTES:
            most = limits.in_megabytes(MOST_CONTEXT_BYTES)
            message = f"The steps' contexts and requests add up to over the limit of {most}."
        elif time.monotonic() > self.give_up_at:
            message = f"The scenario has run for longer than the limit of {MOST_SECONDS} seconds. Split it."
        else:
            return
        raise ScenarioError([Finding(at, message)])

    # Comparing

    def _unmet(self, expect: JsonObject, step: SimulatedStep, at: Location) -> Iterator[Finding]:
        yield from unmet(expect, step, self.requests, at)
        for name in expect.get("timers", {}).keys() - self.timeouts:  # Misspelt, it would pass as off.
            yield Finding(
                (*at, "timers", name),
                f"There is no timeout {quote(name)}.{did_you_mean(name, self.timeouts)}",
            )
        for name, times in expect.get("executed", {}).items():
            if name not in self.names["command"]:
                yield Finding((*at, "executed", name), self._no_such("command", name))
            elif (count := executions(self.sandbox.trace, name)) != times:
                message = (
                    f"Expected {quote(name)} to have run {in_times(times)}, but it ran {in_times(count)}."
                )
                yield Finding((*at, "executed", name), message)


def _title(number: int, step: JsonObject) -> str:
    if number == 0:
        return "At the start"
    action = next(action for action in ACTIONS if action in step)
    named = "" if action in ("advance", "terminate") else f" {quote(step[action])}"
    return f"Step {number} ({action}{named})"


def _as_answer(answer: JsonObject | bool) -> Answer:
    if isinstance(answer, bool):
        return answer

    def handler(subject: object, ctx: Context) -> CommandResult | HttpResponse | StandIns:
        if "set" in answer:
            ctx.context.update(copy.deepcopy(answer["set"]))
        if "raises" in answer:
            raise RuntimeError(answer["raises"])
        if answer.keys() & {"status", "body"}:
            return HttpResponse(answer.get("status", 200), answer.get("body"))
        if answer.get("standIns"):
            return StandIns()
        return CommandResult(answer.get("ok", True), *map(answer.get, ("code", "message", "metadata")))

    return handler
