"""Queued events, calls and children in scenarios."""

import json

import pytest

from statedeck import InvalidArgumentError
from statedeck.simulation.scenario_files import run_file
from statedeck.testing import simulate
from tests.kit.durable import DELIVERY, PARCEL, SPLIT
from tests.runtime.support import workflow

SEND = {"send": "Send"}


def mocking(**commands):
    return {"mocks": {"commands": commands}}


def test_a_queued_call_is_retried_until_it_is_answered():
    steps = [{"queue": "Quote"}, {"advance": "deadline"}]

    result = simulate(DELIVERY, {"steps": steps} | mocking(quote=[{"status": 503}, {"body": [9]}]))

    _, failed, answered = result.steps
    assert (failed.queued, failed.error_in, "503" in failed.error) == ("Quote", "queued", True)
    assert (answered.queued, answered.outcome, answered.context["quote"]) == (None, "success", [9])


def test_a_parent_is_taken_through_its_join_with_real_children_or_stand_ins():
    real = [SEND, {"send": "Arrive", "child": 1}, {"advance": "deadline", "child": 2}]
    stated = [SEND, {"end": "arrived", "child": 1}, {"end": "lost"}]
    expect = {"state": "done", "context": {"lost": ["desk"]}, "children": {"arrived": 1, "lost": 1}}

    for steps, children in ((real, [PARCEL]), (stated, [PARCEL]), (stated, [])):
        assert simulate(DELIVERY, {"steps": steps, "expect": expect}, children=children).failures == []


@pytest.mark.parametrize(
    ("scenario", "failure"),
    [
        ({"steps": [SEND], "expect": {"children": {"lost": 2}}}, '2 of the children in "lost", but found 0'),
        ({"steps": [SEND | mocking(book={"raises": "No van"})]}, "Expected no error, but got: "),
        ({"steps": [SEND, {"end": "lost", "child": 3}]}, "no child 3: the instance has started 2"),
        (
            {"steps": [{"end": "lost"}]},
            'Step 1 (end "lost"): Expected no error, but got: There is no running',
        ),
        (mocking(charge={"status": 404}), '"charge" makes no HTTP call'),
        (mocking(charge={"standIns": True}), '"charge" starts no children'),
    ],
)
def test_what_does_not_hold_fails_the_scenario(scenario, failure):
    assert failure in simulate(DELIVERY, scenario, children=[PARCEL]).failures[0]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (mocking(quote={"status": "404"}), "quote.status: This must be an HTTP status"),
        (mocking(quote={"status": 404, "ok": False}), '"ok" and "status" are different answers'),
        ({"steps": [{"end": "lost", "child": 0}]}, "numbered from 1"),
        ({"steps": [SEND | {"set": {}}]}, 'Only a step with "end"'),
        ({"steps": [{"advance": {"days": 1}, "child": 1}]}, "all children alike"),
        ({"start": {"context": {"items": [0] * 1001}}, "steps": [SEND]}, "limit of 1,000 children"),
    ],
)
def test_a_malformed_or_oversized_scenario_is_refused(scenario, message):
    with pytest.raises(InvalidArgumentError, match=message):
        simulate(DELIVERY, scenario)


def test_a_workflow_that_starts_itself_without_end_is_refused():
    split = SPLIT | {"start": {"workflow": "order", "forEach": "[1] + [2] + [3] + [4] + [5] + [6]"}}
    endless = workflow({"new": {"onEnter": {"commands": [split], "targetState": "done"}}})

    with pytest.raises(InvalidArgumentError, match="limit of"):
        simulate(endless, {})


def test_a_file_names_its_children_and_a_missing_one_is_placed(tmp_path):
    (tmp_path / "parcel.json").write_text(json.dumps(PARCEL))
    played = {"steps": [SEND], "expect": {"children": {"travelling": 2}}}
    scenarios = [played, played | {"children": []}, played | {"children": ["gone.json"]}]
    file = tmp_path / "scenarios.json"
    file.write_text(json.dumps({"definition": DELIVERY, "children": ["parcel.json"], "scenarios": scenarios}))

    results = run_file(str(file))

    assert [each.status for each in results] == ["passed", "failed", "error"]
    assert results[2].errors[0].finding.path == "scenarios[2].children[0]"


@pytest.mark.parametrize("action", ["send", "queue"])
@pytest.mark.parametrize(
    ("given", "lost"), [({}, []), ({"subject": [{"state": "lost", "context": {"item": "vase"}}]}, ["vase"])]
)
def test_a_join_that_is_sent_gives_up_on_the_children_or_takes_those_that_the_step_makes_up(
    action, given, lost
):
    steps = [{"send": "Send"}, {action: "Finish", **given}]

    result = simulate(DELIVERY, {"steps": steps, "expect": {"state": "done", "context": {"lost": lost}}})

    assert result.failures == []
