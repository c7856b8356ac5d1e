"""A state's work, a step at a time."""

import pytest

from statedeck import CommandFailureError, CommandResult, engine
from statedeck.definition import Definition
from statedeck.engine import WorkStart
from statedeck.records import CommandAnswer
from tests.engine.support import NOBODY, NOW, Script, new

OK = CommandAnswer(CommandResult(ok=True))
DECLINED = CommandAnswer(CommandResult(ok=False, code="DECLINED", message="No funds"))
DURABLE = engine.Durable("work", "0", 1, lambda: None)


def rules(work=None, **shipping):
    commands = [{"name": "label"}, {"name": "count", "set": {"n": "context.n + 1"}}]
    why = {"commands": [{"name": "why", "set": {"why": "trigger.error.code"}}]}
    work = (
        {"commands": commands, "targetState": "shipped", "errorState": "refunding"} if work is None else work
    )
    states = {
        "shipping": {"work": work, **shipping},
        "shipped": {},
        "refunding": {"onEnter": why, "work": {"commands": [{"name": "refund"}]}},
    }
    return Definition.from_valid({"name": "order", "initialState": "shipping", "states": states})


def advance(definition, instance, index, answer=None):
    work = definition.states["shipping"].work
    return engine.advance_work(definition, instance, work, index, answer, engine.work_trigger(), Script())


def test_entering_a_state_asks_for_its_work_and_runs_none_of_it():
    run = engine.create(rules(), new(rules()), NOBODY, Script(label=pytest.fail))

    assert (run.work, run.history) == ([WorkStart("shipping")], [])


def test_a_state_that_is_only_passed_through_starts_no_work():
    passing = rules(onEnter={"targetState": "shipped"})

    assert engine.create(passing, new(passing), NOBODY, Script()).work == []


def test_only_the_keys_that_a_command_changed_are_merged():
    def label(ctx):
        ctx.context["label"]["id"] = 7
        del ctx.context["draft"]

    definition, script = rules(), Script(label=label)
    command = definition.states["shipping"].work.commands[0]
    before = new(definition, label={"size": "A6"}, draft=True, note="old")
    ctx = engine.work_context(definition, before, "shipping", command, engine.work_trigger(), script, NOW)
    answer = engine.run_apart(command, ctx, script, DURABLE)

    run = advance(definition, new(definition, label={}, draft=True, note="new"), 0, answer)

    assert run.instance.context == {"label": {"size": "A6", "id": 7}, "note": "new"}
    assert (run.instance.version, run.instance.current_state, run.taken) == (1, "shipping", [])


def test_a_command_that_changes_nothing_is_recorded_and_is_no_write():
    before = new(rules())

    run = advance(rules(), before, 0, OK)

    assert (run.instance, run.entries) == (before, ())
    assert [(step.event_name, step.command_results) for step in run.history] == [("work", [OK.result])]


def test_the_last_step_works_out_a_set_and_takes_the_destination():
    run = advance(rules(), new(rules(), n=4), 1)

    assert (run.instance.current_state, run.instance.context, len(run.history)) == ("shipped", {"n": 5}, 1)


def test_a_failure_takes_the_error_state_whose_commands_and_work_are_told_why():
    run = advance(rules(), new(rules()), 0, DECLINED)

    assert (run.outcome, run.instance.context) == ("failure", {"why": "DECLINED"})
    assert run.work == [
        WorkStart("refunding", {"command": "label", "code": "DECLINED", "message": "No funds"})
    ]


def test_a_failure_with_no_error_state_raises():
    definition = rules({"commands": [{"name": "label"}], "targetState": "shipped"})

    with pytest.raises(CommandFailureError, match="label"):
        advance(definition, new(definition), 0, DECLINED)


def test_work_with_no_destination_ends_where_it_is():
    definition = rules({"commands": [{"name": "label"}]})

    run = advance(definition, new(definition), 0, OK)

    assert ([each.name for each in run.taken], run.instance.version) == (["work"], 0)


def test_always_is_asked_after_a_step_that_changed_the_context():
    definition = rules(
        always=[{"guard": {"name": "done", "when": "context.n > 0"}, "targetState": "shipped"}]
    )

    run = advance(definition, new(definition, n=0), 0, CommandAnswer(OK.result, {"n": 1}))

    assert (run.left, [step.event_name for step in run.history]) == (["shipping"], ["work", "always"])
