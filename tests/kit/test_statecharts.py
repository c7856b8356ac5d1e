"""Scenarios and the harness on a tree of states."""

import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from statedeck import InvalidArgumentError
from statedeck.cli.testing import run_scenarios
from statedeck.definition import load_definition
from statedeck.operations.authoring.live_start import live_start
from statedeck.operations.authoring.scenario_renames import follow_rename, has_rename
from statedeck.simulation.coverage import uncovered
from statedeck.testing import Harness, replay, simulate
from tests.kit.statechart import GUARDS, REVIEW
from tests.replay.support import renamed


def played(*steps, **scenario):
    return simulate(REVIEW, {"mocks": {"guards": GUARDS}, "steps": list(steps), **scenario})


def test_one_event_moves_both_regions_and_state_is_the_one_that_holds_them():
    expect = {
        "state": "open",
        "activeStates": ["testing", "drafting"],
        "active": "legal",
        "executed": {"log": 2},
    }
    assert played({"send": "Start"}, expect=expect).failures == []


@pytest.mark.parametrize(
    ("expect", "failure"),
    [
        (
            {"state": "reading"},
            'Expected state "reading", but it is "open", with "reading", "waiting" active. '
            'For a state that is only one of those active, use "active".',
        ),
        (
            {"activeStates": ["reading"]},
            'Expected the active states "reading", but they are "reading", "waiting".',
        ),
        (
            {"active": ["legal", "cleared"]},
            'Expected "cleared" to be active, but it is in "reading", "waiting".',
        ),
        ({"fired": ["Remind"]}, 'Expected "Remind" to fire, but no timeout fired.'),
        (
            {"timers": {"Remind": {"hours": 2}}},
            'Expected the timeout "Remind" to be due in 2h, but it is due in 10h.',
        ),
        ({"timers": {"Waive": False}}, 'Expected the timeout "Waive" to be off, but it is due in 4h.'),
        ({"timers": {"Waiv": False}}, 'There is no timeout "Waiv". Did you mean "Waive"?'),
    ],
)
def test_a_failure_shows_what_was_expected_beside_what_there_is(expect, failure):
    assert played(expect=expect).failures == [f"At the end: {failure}"]


def test_advancing_to_a_timer_fires_the_earlier_ones_in_order():
    first = {"fired": ["Waive", "Remind"], "timers": {"Escalate": "2030-01-02T01:00:00Z", "Waive": False}}
    second = {"fired": ["Remind", "Escalate"], "waited": [{"hours": 20}, {"hours": 25}], "state": "held"}
    steps = [({"timer": "Remind"}, first), ({"timer": "Escalate", "state": "open"}, second)]
    assert played(*({"advance": to, "expect": expect} for to, expect in steps)).failures == []


def test_a_timer_that_is_not_running_cannot_be_advanced_to():
    step = played({"send": "Start"}, {"advance": {"timer": "Waive"}}).steps[-1]
    assert step.error == 'No timeout "Waive" is running.'


def test_a_start_is_completed_and_keeps_the_timers_and_memory_that_it_gives():
    timers = [
        {"event": "Escalate", "expiresAt": "2030-01-01T00:30:00Z"},
        {"event": "Remind", "expiresAt": None},
    ]
    start = played(start={"state": "drafting", "timers": timers}).steps[0]
    assert start.active_states == ["drafting", "waiting"]
    left = {each.event: each.expires_at and each.expires_at - start.now for each in start.timers}
    assert left == {"Remind": None, "Escalate": timedelta(minutes=30), "Waive": timedelta(hours=4)}

    resumed = played({"send": "Resume"}, start={"state": "held", "history": {"back": ["agreed", "testing"]}})
    assert resumed.steps[-1].active_states == ["agreed", "testing"]


def test_a_run_that_was_started_inside_the_first_state_is_not_replayed_from_the_beginning():
    record = played({"send": "Agree"}, start={"state": "drafting"}).run.export_record()
    assert replay(record).verdict == "cannot-tell"


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"state": ["reading", "drafting"]}, '"reading", "drafting" cannot be active together'),
        ({"state": ["reading", "held"]}, "cannot be active together"),
        ({"state": "back"}, '"back" is a history state'),
        ({"state": []}, "Name at least one state"),
        ({"state": "held", "timers": [{"event": "Remind", "expiresAt": None}]}, 'has the timeout "Remind"'),
        ({"state": "open", "timers": [{"event": "Remind"}]}, '"expiresAt" is required'),
        ({"state": "held", "history": {"open": "agreed"}}, '"open" is not a history state'),
        ({"state": "held", "history": {"back": "signed"}}, '"signed" is not inside "open"'),
    ],
)
def test_a_start_that_is_no_configuration_is_refused(start, message):
    with pytest.raises(InvalidArgumentError, match=message):
        played(start=start)


def test_coverage_counts_each_region_and_what_states_do_by_themselves():
    trusted = {"send": "Start", "mocks": {"guards": {"isTrusted": True}}}
    covered = played(trusted, {"send": "Agree"}).covered
    left = [f"{move.source}: {move.label()}" for move in uncovered(load_definition(REVIEW), covered)]
    assert [each for each in left if "always" in each or "done" in each or "Start" in each] == [
        "open: on done [isLarge]"
    ]
    assert "testing: Clear" in left


def test_the_command_line_reports_a_tree_in_junit(tmp_path):
    file, report = tmp_path / "review.json", tmp_path / "junit.xml"
    file.write_text(json.dumps({"definition": REVIEW, "expect": {"activeStates": ["agreed", "waiting"]}}))
    result = CliRunner().invoke(run_scenarios, [str(file), "--junit", str(report)])
    assert result.exit_code == 1 and "reading -> agreed: Approve [isLawyer]" in result.output
    assert 'but they are "reading", "waiting"' in report.read_text()


def test_the_harness_starts_in_a_configuration_and_asserts_on_it():
    harness = Harness(REVIEW)
    run = harness.start(state=["drafting", "waiting"])
    harness.assert_timer("Escalate", timedelta(hours=25))
    harness.advance_to_timer("Remind")

    harness.assert_active("open", "cleared")
    harness.assert_active_states("cleared", "drafting")
    harness.assert_executed("remind", 1)
    run.assert_timer("Waive", False)
    with pytest.raises(AssertionError, match='"agreed" active\nActual:   state "open", with "drafting", "cl'):
        run.assert_active("agreed")
    with pytest.raises(AssertionError, match='"Remind" due in 1h\nActual:   due in 10h'):
        run.assert_timer("Remind", timedelta(hours=1))
    with pytest.raises(InvalidArgumentError, match=r'^"draftin" is not a state\. Did you mean'):
        harness.start(state="draftin")


@pytest.mark.parametrize(
    "name", ["waiting", "back", "open", "Waive", "Remind", "Agree", "isTrusted", "brief"]
)
def test_a_scenario_follows_a_rename_anywhere_in_the_tree(name):
    scenario = {
        "mocks": {"guards": {"isTrusted": False}, "commands": {"brief": {}}},
        "start": {
            "state": ["drafting", "waiting"],
            "timers": [{"state": "waiting", "event": "Waive", "expiresAt": None}],
            "history": {"back": ["reading", "waiting"]},
        },
        "steps": [
            {
                "advance": {"timer": "Remind", "state": "open"},
                "expect": {
                    "activeStates": ["drafting", "waiting"],
                    "fired": ["Remind"],
                    "timers": {"Waive": False},
                },
            },
            {"send": "Agree", "expect": {"state": "open", "active": "waiting"}},
        ],
    }
    after = renamed(REVIEW, name, "other")
    assert has_rename(REVIEW, after)
    assert follow_rename(scenario, REVIEW, after) == renamed(scenario, name, "other")


def test_a_flat_workflow_with_always_and_two_timers_is_covered_and_replayed():
    ready = [{"guard": {"name": "isReady"}, "targetState": "done"}]
    events = {
        name: {"timeout": {"afterHours": hours}, "commands": [{"name": "poke"}]}
        for name, hours in [("A", 2), ("B", 3)]
    }
    waiting = {"onEnter": {"commands": [{"name": "greet"}]}, "always": ready, "events": events}
    flat = {"name": "flat", "initialState": "waiting", "states": {"waiting": waiting, "done": {}}}
    scenario = {
        "mocks": {"guards": {"isReady": [False, False, True]}},
        "steps": [{"advance": {"timer": "B"}}],
        "expect": {"fired": ["A", "B"], "state": "done"},
    }
    simulation = simulate(flat, scenario)
    assert simulation.failures == [] == uncovered(load_definition(flat), simulation.covered)
    assert replay(simulation.run.export_record(), renamed(flat, "done", "over")).matched


def test_a_copy_of_a_busy_instance_goes_on_with_the_region_that_has_not_answered():
    harness = Harness(REVIEW)
    harness.mock_guard("isTrusted", False)
    harness.mock_command("log", [None, TimeoutError("No answer")])
    run = harness.start()
    run.queue("Start")
    harness.settle()

    start = live_start(harness.runtime, run.instance, load_definition(REVIEW))
    expect = {"activeStates": ["drafting", "testing"], "executed": {"log": 1}}
    assert played({"advance": "deadline"}, start=start, expect=expect).failures == []
