"""A running statechart, from the command line."""

import json

import pytest

from statedeck.examples import EXAMPLES


@pytest.fixture
def contract(statedeck):
    statedeck("publish", EXAMPLES["contract"])
    return statedeck("start", "contract", "--key", "C-1")


def test_start_send_show_and_list_name_every_region(statedeck, contract):
    for event in ("RequestChanges", "Answer"):
        statedeck("send", "C-1", event)

    sent, shown = statedeck("send", "C-1", "Revise").stdout, " ".join(statedeck("show", "C-1").stdout.split())

    assert 'It is in "reading", "questionnaire".' in contract.stderr
    assert (
        sent == "success: redrafting → reading; assessing → questionnaire\n  now in reading, questionnaire\n"
    )
    assert "Timeout Remind in review fires at" in shown
    assert "assessing questionnaire" in shown
    assert "reading, questionnaire" in statedeck("list", "--state", "legal").stdout


def test_each_timeout_is_listed_postponed_and_fired(statedeck, contract):
    def events():
        return [each["event"] for each in json.loads(statedeck("timeout", "list", "--json").stdout)["items"]]

    assert events() == ["Remind", "Escalate"]
    statedeck("timeout", "postpone", "C-1", "Remind", "--by", "2d")
    assert events() == ["Escalate", "Remind"]
    assert "nothing to rearm" in statedeck("timeout", "rearm", "C-1").stderr
    assert statedeck("timeout", "fire", "C-1").stdout.startswith("success: review → escalated")
    assert "No timeout" in statedeck("timeout", "list").stderr


@pytest.mark.parametrize(
    ("arguments", "exits", "message"),
    [
        ([], 2, "Give one of --by and --until."),
        (["--by", "soon"], 2, '"soon" is not a length of time'),
        (["Hold", "--by", "1h"], 1, 'No timeout "Hold" is running.'),
        (["--until", "2999-01-01", "--expected-version", "9"], 1, "version"),
    ],
)
def test_a_postponement_that_makes_no_sense_is_refused(statedeck, contract, arguments, exits, message):
    assert message in statedeck("timeout", "postpone", "C-1", *arguments, exits=exits).stderr
