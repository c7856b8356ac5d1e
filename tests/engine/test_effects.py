"""A run says all that it decided, so that nobody has to work that out from its history."""

import pytest

from statedeck import CommandResult, engine, load_definition
from statedeck.engine import TimerChange
from statedeck.records import Children
from tests.engine.support import HOUR, NOBODY, NOW, Script, new

LAPSE = {"timeout": {"afterHours": 1}, "guard": {"name": "never"}, "targetState": "done"}
DECLINE = {"commands": [{"name": "decline"}], "targetState": "done"}
RULES = load_definition(
    {
        "name": "order",
        "initialState": "open",
        "states": {
            "open": {
                "events": {
                    "Lapse": LAPSE,
                    "Note": {"commands": [{"name": "note"}]},
                    "Loop": {"branches": [{"guard": {"name": "always"}, "targetState": "open"}]},
                    "Pass": {"commands": [{"name": "split"}], "targetState": "passing"},
                    "Fail": DECLINE | {"errorState": "waiting"},
                    "Recover": DECLINE | {"errorState": "passing"},
                }
            },
            "passing": {"onEnter": {"commands": [{"name": "split"}], "targetState": "waiting"}},
            "waiting": {"onEnter": {"commands": [{"name": "note"}]}, "events": {"Lapse": LAPSE}},
            "done": {},
        },
    }
)
PARCELS = Children("parcel", [{"n": 1}, {"n": 2}])


def sent(name):
    script = Script(
        split=lambda ctx: engine.CommandOutput(CommandResult(ok=True, code="SPLIT"), (PARCELS,)),
        decline=lambda ctx: CommandResult(ok=False),
    )
    return engine.trigger(RULES, new(RULES), RULES.states["open"].events[name], NOBODY, script)


@pytest.mark.parametrize(
    ("event", "left", "entered", "timers"),
    [
        ("Note", [], [], []),
        ("Loop", ["open"], ["open"], [("open", "Lapse", NOW + HOUR)]),
        (
            "Pass",
            ["open", "passing"],
            ["passing", "waiting"],
            [("open", "Lapse", None), ("waiting", "Lapse", NOW + HOUR)],
        ),
    ],
)
def test_a_run_names_the_states_and_timers_that_it_changed(event, left, entered, timers):
    run = sent(event)

    assert ([each.name for each in run.taken], run.left, run.entered) == ([event], left, entered)
    assert run.timers == [TimerChange(*each) for each in timers]


def test_a_creation_enters_the_initial_state_and_sets_its_timer():
    run = engine.create(RULES, new(RULES), NOBODY, Script())

    assert (run.taken, run.left, run.entered) == ((), [], ["open"])
    assert run.timers == [TimerChange("open", "Lapse", NOW + HOUR)]


def test_a_rejected_timeout_only_clears_its_timer():
    run = engine.expire(RULES, new(RULES), Script())

    assert (run.taken, run.entered, run.rejection.rejected_by) == ((), (), "never")
    assert run.timers == [TimerChange("open", "Lapse", None)]


def test_the_children_of_every_step_come_with_the_run_and_stay_out_of_its_results():
    run = sent("Pass")

    assert run.children == [PARCELS, PARCELS]
    assert run.history[0].command_results == [CommandResult(ok=True, code="SPLIT")]


def test_a_failure_stands_only_if_the_run_rests_in_its_error_state():
    assert sent("Fail").failure.event_name == "Fail"
    assert sent("Recover").failure is None
