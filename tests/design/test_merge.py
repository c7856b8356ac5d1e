"""The three-way merge keeps what each side changed, and asks only where both changed one thing."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statedeck import InvalidArgumentError
from statedeck.design import apply_edit, edits
from statedeck.design import document as doc
from statedeck.design.matching import canonical, moves_between
from statedeck.design.merge import ABSENT, UNKNOWN, merge
from tests.design.documents import any_edit, claim, paths_in

OPEN = ("states", "open")
ASSESS, LAPSE = (*OPEN, "events", "Assess"), (*OPEN, "events", "Lapse")
COMMANDS = (*ASSESS, "commands")


def edited(*changes, start=None):
    document = start or claim()
    for change in changes:
        document = apply_edit(document, change).document
    return document


@st.composite
def variants(draw):
    document = claim()
    for _ in range(draw(st.integers(1, 4))):
        with suppress(InvalidArgumentError):
            document = apply_edit(document, draw(any_edit(document))).document
    return document


@settings(max_examples=150)
@given(variants())
def test_what_only_one_side_did_or_both_did_alike_comes_through_exactly(changed):
    for sides in ((changed, claim()), (claim(), changed), (changed, changed)):
        document, conflicts = merge(claim(), *sides)

        assert (json.dumps(document), conflicts) == (json.dumps(changed), [])


@settings(max_examples=150)
@given(variants(), variants(), st.lists(st.sampled_from(["mine", "theirs"]), max_size=4))
def test_the_conflicts_depend_neither_on_who_merges_nor_on_the_choices(mine, theirs, choices):
    given_texts = json.dumps([mine, theirs])

    found = [merge(claim(), *each).conflicts for each in ((mine, theirs), (theirs, mine))]
    chosen = merge(claim(), mine, theirs, choices)

    assert len(found[0]) == len(found[1])
    assert [each.subject for each in chosen.conflicts] == [each.subject for each in found[0]]
    assert json.loads(json.dumps(chosen.document)) == chosen.document
    assert json.dumps([mine, theirs]) == given_texts


@settings(max_examples=150)
@given(st.data(), variants())
def test_a_value_that_was_written_is_in_the_result_or_in_a_conflict(data, theirs):
    leaves = [path for path in paths_in(claim()) if not isinstance(doc.value_at(claim(), path), dict | list)]
    mine = edited(edits.Set(data.draw(st.sampled_from(leaves)), "written by me"))

    as_mine = merge(claim(), mine, theirs)
    as_theirs = merge(claim(), theirs, mine)

    assert "written by me" in canonical(as_mine.document)
    assert "written by me" in canonical(as_theirs.document) + str(as_theirs.conflicts)


@settings(max_examples=60)
@given(variants(), variants())
def test_with_no_base_to_go_by_choosing_one_side_throughout_gives_that_side(mine, theirs):
    document, conflicts = merge(UNKNOWN, mine, theirs)
    other = merge(UNKNOWN, mine, theirs, ["theirs"] * len(conflicts)).document

    def values(whole):
        found = ((path, doc.value_at(whole, path)) for path in paths_in(whole))
        return {path: canonical(value) for path, value in found if not isinstance(value, dict | list)}

    assert (values(document), values(other)) == (values(mine), values(theirs))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (edits.Set((*OPEN, "description"), "Mine"), edits.Set((*LAPSE, "targetState"), "paying")),
        (edits.AddEvent("closed", "Reopen", "open"), edits.Rename(OPEN, "new claim")),
        (edits.Set((*LAPSE, "timeout", "afterDays"), 3), edits.Rename(LAPSE, "Expire")),
        (edits.Set((*COMMANDS, 1, "metadata"), {"a": 1}), edits.Remove((*COMMANDS, 0))),
        (edits.Set((*COMMANDS, 0, "set", "tries"), "7"), edits.Reorder((*COMMANDS, 0), 1)),
        (edits.AddEvent(None, "Note"), edits.Remove(("events", "Cancel"))),
        (edits.Append(COMMANDS, {"name": "a"}), edits.Remove((*COMMANDS, 1))),
        (edits.Rename(LAPSE, "Expire"), edits.Rename(OPEN, "new claim")),
        (edits.Set((*LAPSE, "description"), "Late"), edits.Reorder(LAPSE, -1)),
        (
            edits.RequireField((*ASSESS, "input", "properties", "by"), False),
            edits.RequireField((*ASSESS, "input", "properties", "amount"), False),
        ),
    ],
)
def test_changes_to_different_things_merge_as_if_made_one_after_the_other(first, second):
    for sides in ((edited(first), edited(second)), (edited(second), edited(first))):
        document, conflicts = merge(claim(), *sides)

        assert (json.dumps(document), conflicts) == (json.dumps(edited(first, second)), [])


def test_what_both_added_is_kept_with_the_published_part_first():
    mine, theirs = (edited(edits.AddState(name), edits.Append(COMMANDS, {"name": name})) for name in "mt")

    document, conflicts = merge(claim(), mine, theirs)

    assert (list(document["states"])[3:], conflicts) == (["t", "m"], [])
    assert [each["name"] for each in doc.items(document, COMMANDS)][2:] == ["t", "m"]


@pytest.mark.parametrize(
    ("mine", "theirs", "location", "subject"),
    [
        (edits.Set(("description",), 1), edits.Set(("description",), True), ("description",), "value"),
        (edits.Set((*LAPSE, "description"), "Late"), edits.Remove(LAPSE), LAPSE, "value"),
        (edits.Set((*COMMANDS, 1, "metadata"), {}), edits.Remove((*COMMANDS, 1)), (*COMMANDS, 1), "value"),
        (edits.Rename(OPEN, "a"), edits.Rename(OPEN, "b"), OPEN, "name"),
        (edits.Rename(LAPSE, "Expire"), edits.Remove(LAPSE), (*OPEN, "events", "Expire"), "value"),
        (edits.Reorder(OPEN, 1), edits.Reorder(OPEN, 2), ("states",), "order"),
        (
            edits.Set((*LAPSE, "timeout", "afterDays"), 3),
            edits.Set((*LAPSE, "timeout", "afterHours"), 1),
            (*LAPSE, "timeout"),
            "value",
        ),
        (edits.AddEvent(None, "Go", "open"), edits.AddEvent(None, "Go"), ("events", "Go"), "value"),
        (
            edits.AddEvent(None, "Pay", "paying"),
            edits.Remove(("states", "paying")),
            ("states", "paying"),
            "value",
        ),
    ],
)
def test_changes_to_one_thing_are_one_conflict_and_either_side_can_be_chosen(mine, theirs, location, subject):
    sides = {"mine": edited(mine), "theirs": edited(theirs)}

    for side, wanted in sides.items():
        document, conflicts = merge(claim(), *sides.values(), [side])

        assert [each[:2] for each in conflicts] == [(location, subject)]
        at = () if subject == "name" else location
        assert json.dumps(doc.value_at(document, at)) == json.dumps(doc.value_at(wanted, at))


def test_a_state_that_took_anothers_place_does_not_get_its_changes():
    mine = edited(edits.Set(("states", "closed", "description"), "Done"))
    theirs = edited(edits.DeleteState("closed"), edits.AddState("unrelated"))

    document, (conflict,) = merge(claim(), mine, theirs)

    assert (conflict.mine, conflict.theirs) == ({"description": "Done"}, ABSENT)
    assert document["states"]["unrelated"] == {}


def test_values_nested_past_the_limit_are_one_conflict():
    base, mine, theirs = (json.loads('{"a":' * 400 + leaf + "}" * 400) for leaf in "123")

    assert len(merge(base, mine, theirs).conflicts) == 1


def test_the_moves_between_two_documents_lead_to_the_same_parts():
    after = edited(edits.Remove((*COMMANDS, 0)), edits.Rename(OPEN, "new"))

    assert moves_between(claim(), after) == [
        {"op": "rename", "path": OPEN, "name": "new"},
        {"op": "rearrange", "path": ("states", "new", *COMMANDS[2:]), "indexes": [None, 0]},
    ]
