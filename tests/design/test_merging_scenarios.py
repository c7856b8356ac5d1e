"""Scenarios come through a merge in the names of both authors, so that publishing breaks nobody's."""

import pytest

from statedeck.design import edits
from statedeck.operations.authoring import publishing, scenarios
from statedeck.operations.authoring.draft_merging import merge_current_version
from tests.support.principals import admin

SUBMIT = ("states", "new", "events", "Submit")
REFUND = {
    "name": "refund",
    "initialState": "new",
    "states": {
        "new": {
            "events": {
                "Submit": {
                    "input": {"properties": {"total": {"type": "number"}}, "required": ["total"]},
                    "targetState": "review",
                }
            }
        },
        "review": {"events": {"Approve": {"targetState": "paid"}}},
        "paid": {},
    },
}
SMALL = {
    "steps": [
        {"send": "Submit", "subject": {"total": 5}, "expect": {"state": "review"}},
        {"send": "Approve", "expect": {"state": "paid"}},
    ]
}
THEIR_RENAMES = [
    edits.Rename((*SUBMIT, "input", "properties", "total"), "amount"),
    edits.Rename(("states", "review"), "checking"),
]


@pytest.fixture(autouse=True)
def _published(runtime, drafts):
    runtime.publish(REFUND)
    scenarios.save_scenario(runtime, drafts.of_workflow("refund", "ada"), "Small", SMALL, admin("ada"))


def edited(runtime, draft, *changes):
    for change in changes:
        draft, _ = publishing.edit_draft(runtime, draft, change, admin(draft.owner))
    return draft


def publish(runtime, draft):
    publishing.publish_draft(runtime, draft, None, None, admin(draft.owner))


def failures(runtime, draft):
    return [verdict.failures for verdict in scenarios.check_scenarios(runtime, draft).verdicts]


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_scenario_follows_the_renames_of_both_sides(runtime, drafts, is_copy):
    mine = drafts.of_workflow("refund", "grace")
    mine = drafts.copy(mine, admin("grace")) if is_copy else mine
    mine = edited(runtime, mine, edits.Rename(("states", "paid"), "refunded"), edits.AddState("spare"))
    publish(runtime, edited(runtime, drafts.of_workflow("refund", "ada"), *THEIR_RENAMES))

    mine = merge_current_version(runtime, mine, admin("grace"))

    assert failures(runtime, mine) == [[]]
    publish(runtime, mine)
    assert failures(runtime, drafts.of_workflow("refund", "ada")) == [[]]


def test_one_that_the_other_author_saved_meanwhile_follows_my_renames(runtime, drafts, clock):
    renames = [edits.Rename(("states", "paid"), "refunded"), *THEIR_RENAMES]
    mine = edited(runtime, drafts.of_workflow("refund", "grace"), *renames)
    clock.advance(minutes=1)
    theirs = edited(runtime, drafts.of_workflow("refund", "ada"), edits.Set(("description",), "Refunds"))
    scenarios.save_scenario(runtime, theirs, "Another", SMALL, admin("ada"))
    publish(runtime, theirs)

    assert failures(runtime, merge_current_version(runtime, mine, admin("grace"))) == [[], []]


def test_a_copy_does_not_bring_back_a_scenario_that_was_deleted_since(runtime, drafts):
    copy = drafts.copy(drafts.of_workflow("refund", "grace"), admin("grace"))
    scenarios.delete_scenario(runtime, drafts.of_workflow("refund", "ada"), "Small", admin("ada"))

    publish(runtime, edited(runtime, copy, edits.Set(("description",), "Refunds")))

    assert scenarios.saved_scenarios(runtime, drafts.of_workflow("refund", "ada")) == []
