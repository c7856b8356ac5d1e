"""The SQL runtime, `simulate` and `replay` agree on every state, context and history row."""

import copy
from collections import Counter
from datetime import timedelta
from itertools import chain, count, repeat

import msgspec
import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings

from statedeck import CommandResult, WorkflowError, engine
from statedeck.definition import validate
from statedeck.records import due_at
from statedeck.testing import export_record, replay, simulate
from tests.kit import generated


class Live:
    """Plays scenarios as an application would: with registered handlers, and a sweep at each due time."""

    def __init__(self, runtime, clock):
        self.runtime, self.clock = runtime, clock
        for name in generated.COMMANDS:
            runtime.command(name, best_effort=name == generated.BEST_EFFORT)(self._handler(name))
        for name in generated.GUARDS:
            runtime.guard(name)(self._handler(name))

    def _handler(self, name):
        def handler(subject, ctx):
            answer = next(self.answers[name])
            if isinstance(answer, bool):
                return answer
            if "set" in answer:
                ctx.context.update(copy.deepcopy(answer["set"]))
            if "raises" in answer:
                raise RuntimeError(answer["raises"])
            return CommandResult(answer.get("ok", True), *map(answer.get, ("code", "message", "metadata")))

        return handler

    def play(self, definition, scenario):
        """What each step left; nothing, if the instance could not be started."""
        self.clock.reset()
        mocks = scenario["mocks"]["commands"] | scenario["mocks"]["guards"]
        self.answers = {name: chain(answers, repeat(answers[-1])) for name, answers in mocks.items()}
        self.runtime.publish(definition)
        try:
            self.uuid = self.runtime.create_instance(definition["name"], **scenario["start"]).uuid
        except (RuntimeError, WorkflowError):
            return []
        return [self._standing(None), *(self._standing(self._take(step)) for step in scenario["steps"])]

    def _take(self, step):
        """Returns the last error, if there was one."""
        if "advance" in step:
            return self._advance(step["advance"])
        try:
            self.runtime.trigger_event(self.uuid, step["send"], step.get("subject"))
        except (RuntimeError, WorkflowError) as error:
            return str(error)
        return None

    def _advance(self, how_far):
        now, error = self.clock.now(), None
        if how_far == "deadline" and self._due() is None:
            return f'There is no deadline to advance to in state "{self.instance.current_state}".'
        until = max(self._due(), now) if how_far == "deadline" else now + timedelta(**how_far)
        for sweeps in count():
            if (due := self._due()) is None or due > until:
                break
            if sweeps == 40:  # Deadlines in the past can chase each other for ever.
                self.set_aside()
                assume(False)
            self.clock.set(max(due, self.clock.now()))
            failed = self.runtime.process_expired_workflows().failed
            error = failed[-1].error if failed else error
        self.clock.set(until)
        return error

    @property
    def instance(self):
        return self.runtime.get_instance(self.uuid)

    def history(self):
        return self.runtime.get_history(self.uuid, 10_000)[::-1]

    def _due(self):
        return due_at(self.instance)

    def _standing(self, error):
        instance = self.instance
        timers = engine.timers_of(self.runtime.governing_definition(instance), instance)
        return instance.active_states, instance.context, self.clock.now(), due_at(instance), timers, error

    def set_aside(self):
        """So that the next example's sweeps do not find this instance."""
        never = self.clock.now() + timedelta(days=3650)
        while (self.instance.expires_at or never) < never:
            self.runtime.postpone_timeout(self.uuid, never)


def rows(history, replayed=False):
    """Whole rows as JSON text, but for what is random: ids, which are numbered, durations and stacks.

    A replay makes no ids, and takes the subject as an input.
    """
    numbers, found = {}, msgspec.to_builtins(history)
    for row in found:
        for key in ("uuid", "transitionUuid", "workflowInstanceUuid"):
            row[key] = None if replayed else numbers.setdefault(row[key], len(numbers))
        if replayed:
            row["details"].pop("subject", None)
        for command in row["details"].get("commands", ()):
            del command["durationMs"]
        for result in row["commandResultsJson"]:
            result.get("error", {}).pop("stack", None)
    return [msgspec.json.encode(row).decode() for row in found]


def in_one_parent(definition):
    group = {"initialState": definition["initialState"], "states": definition["states"]}
    return definition | {"initialState": "group", "states": {"group": group}}


def reached_in(history):
    for row in history:
        yield from (row.outcome, row.trigger_metadata.get("source"))
        yield from ["several regions"] * (len(row.details.taken) > 1)
        yield from ("onExit" for run in row.details.commands if run.is_on_exit)
        yield from ("history" for each in row.details.taken for name in each.targets if name.endswith("h"))
        passed_on = {each.state for each in row.details.guards if not each.passed}
        yield from ("outwards" for each in row.details.taken if passed_on - {each.state})


ANY = ("success", "failure", "guard-rejected", "timeout", "onEnter", "branch", "error", "retry")
OF_TREES = ("several regions", "onExit", "history", "outwards", "always", "onDone")


@pytest.mark.parametrize("is_tree", [False, True], ids=["flat", "trees"])
def test_the_sql_runtime_simulate_and_replay_agree(database_url, open_runtime, clock, caplog, is_tree):
    caplog.set_level("ERROR", "statedeck")
    live, names, seen = Live(open_runtime(database_url), clock), count(), Counter()

    # Shrinking would take over a minute of database writes.
    @settings(max_examples=160, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(generated.statecharts() if is_tree else generated.definitions(), generated.scenarios(is_tree))
    def agree(definition, scenario):
        definition = {"name": f"w{next(names)}", **definition}
        assume(not validate(definition).errors)
        standings = live.play(definition, scenario)
        if not standings:
            assert simulate(definition, scenario).steps[0].state is None
            return
        history, record = live.history(), export_record(live.runtime, live.uuid)
        live.set_aside()

        simulated = simulate(definition, scenario)
        steps = [(s.active_states, s.context, s.now, s.due_at, s.timers, s.error) for s in simulated.steps]
        assert steps == standings
        assert rows([row for step in simulated.steps for row in step.history]) == rows(history)
        for each in (record, simulated.run.export_record()):
            replayed, recorded = replay(each, definition), rows(history, replayed=True)
            derived = rows(replayed.actual.history, replayed=True)
            # A record cannot tell no subject from one that was not kept.
            assert all("reads the subject" in doubt.message for doubt in replayed.discrepancies)
            assert replayed.verdict != "differs"
            assert (replayed.actual.active_states, replayed.actual.context) == standings[-1][:2]
            assert derived == recorded
        # Any change makes the replay follow the recorded rules too, on a second track.
        assert replay(record, definition | {"name": "other"}).verdict == replayed.verdict
        assert replay(record, in_one_parent(definition)).verdict == replayed.verdict
        seen[replayed.verdict] += 1

        seen.update(reached_in(history))
        seen.update(way.split()[0] for _, _, way in simulated.covered)
        seen.update(entry.kind for entry in simulated.run.trace)

    agree()

    for kind in (*ANY, *OF_TREES) if is_tree else ANY:
        assert seen[kind] >= 5, f"The examples hardly reach {kind}: {seen}"
    assert seen["matched"] > (1 if is_tree else 2) * seen["cannot-tell"]
