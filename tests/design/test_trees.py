"""Edits, fixes, comparisons and merges of a definition whose states are a tree."""

import json
import random
import re
from contextlib import suppress
from datetime import datetime

import msgspec
import pytest

from statedeck import InvalidArgumentError, load_definition, validate
from statedeck.definition.tree import walk_states
from statedeck.design import apply_edit, compare, edits, fixes_for, parse_edit
from statedeck.design import document as doc
from statedeck.design.merge import merge
from statedeck.formats import rewrite_yaml
from statedeck.testing import FakeClock, Harness
from tests.design.documents import CONTRACT, contract


def after(*changes, start=None):
    document = start or contract()
    for change in changes:
        document = apply_edit(document, change).document
    return document


def state(document, name):
    return doc.value_at(document, doc.require_state(document, name))


def parents(document):
    return {name: each.parent for name, each in load_definition(document).states.items()}


def told(*changes):
    differences = compare(load_definition(contract()), load_definition(after(*changes))).differences
    return [f"{each.place}: {each.text}" for each in differences]


def rename(old, new):
    return edits.Rename(("states", old), new)


@pytest.mark.parametrize("name", ["scanning", "reading", "legal", "review", "back"])
def test_a_rename_follows_lists_initial_states_history_targets_and_expressions(name):
    expected = re.sub(rf"\b{name}\b", "other", json.dumps(contract()))

    assert json.dumps(after(rename(name, "other"))) == expected
    assert told(rename(name, "other")) == [f'other: Renamed from "{name}".']


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (rename("draft", "cleared"), "already in use"),
        (edits.AddState("cleared", "legal"), "already in use"),
        (edits.AddState("x", "agreed"), "is a final state"),
        (edits.MoveState("review", "legal"), "inside itself"),
        (edits.MoveState("back"), "needs a parent"),
        (edits.MoveState("nowhere", "legal"), "There is nothing at"),
        (edits.SetKind("reading", "deep"), 'Remove the "events"'),
        (edits.SetKind("legal", "final"), "no states inside"),
        (edits.Ungroup("review"), 'would lose its "onDone"'),
        (edits.AddEvent("back", "Go"), "no events"),
        (edits.AddTimer("review", "Late", "1.5", "businessDays"), "not a number of business days"),
        (edits.AddComparison(("states", "held", "events", "Resume", "guard"), "x", "is active"), "no state"),
    ],
)
def test_an_edit_that_would_lose_or_break_something_is_refused(change, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        after(change)


def test_initial_states_and_history_targets_follow_a_state_that_leaves():
    moved = after(edits.MoveState("reading", "held"), edits.MoveState("cleared"))

    assert state(moved, "legal")["initialState"] == "agreed"
    assert state(moved, "held")["initialState"] == "reading"
    assert moved["states"]["cleared"] == {}
    assert state(after(edits.MoveState("scanning")), "back") == {"history": "deep"}
    assert validate(moved).valid


def test_a_new_order_leaves_a_parent_starting_where_it_did():
    changed = load_definition(after(edits.Reorder(("states", "cleared"), -1)))

    assert changed.states["security"].children == ("cleared", "scanning")
    assert changed.states["security"].initial == ("scanning",)


def test_grouping_and_ungrouping_leaves_the_document_as_it_was():
    grouped = after(edits.Group(["review", "draft", "reading"], "open"))

    assert list(grouped["states"]) == ["open", "held", "signed"]
    assert (grouped["initialState"], state(grouped, "open")["initialState"]) == ("open", "draft")
    assert json.dumps(after(edits.Ungroup("open"), start=grouped)) == json.dumps(contract())


def test_ungrouping_gives_each_child_the_parents_events():
    changes = edits.Group(["draft", "held"], "idle"), edits.AddEvent("idle", "Drop", "signed")

    document = after(*changes, edits.Ungroup("idle"))

    assert [name for name, body in document["states"].items() if "Drop" in body.get("events", ())] == [
        "draft",
        "held",
    ]


def test_a_region_goes_beside_what_a_parent_already_holds():
    document = after(edits.AddRegion("legal", "tax"))

    assert load_definition(document).states["legal"].initial == ("legal main", "tax")
    assert state(document, "legal main")["initialState"] == "reading"


def test_deleting_a_parent_says_what_goes_with_it_and_mends_lists():
    document, label, selects = apply_edit(contract(), edits.DeleteState("security"))

    assert (label, selects) == ('delete state "security" and the 2 inside it', ("states", "review"))
    assert state(document, "draft")["events"]["Rush"] == {"targetState": "agreed"}
    assert state(document, "back") == {"history": "deep"}


def test_a_duplicated_parent_has_states_of_its_own():
    document = after(edits.Duplicate(("states", "legal")))

    assert parents(document)["reading copy"] == "legal copy"
    assert state(document, "reading copy")["events"]["Agree"] == {"targetState": "agreed copy"}


def test_a_new_target_is_made_beside_its_source_but_never_as_a_region():
    found = parents(
        after(edits.AddEvent("reading", "Ask", "asking"), edits.AddEvent("legal", "Stop", "void"))
    )

    assert (found["asking"], found["void"]) == ("legal", None)


def test_a_deadline_is_changed_a_part_at_a_time():
    at = ("states", "review", "events", "Late", "timeout")
    document = after(
        edits.AddTimer("review", "Late", "3", "businessDays", "held"),
        edits.SetDeadline(at, country="de"),
        edits.SetDeadline(at, time="9.30", zone="europe/berlin"),
    )

    assert doc.value_at(document, at) == {
        "at": "at_time(add_business_days(now, 3, 'DE', 'Europe/Berlin'), '09:30', 'Europe/Berlin')"
    }


@pytest.mark.parametrize(
    ("hour", "due"),
    [("15:59", "2027-03-27T16:00"), ("16:00", "2027-03-28T15:00"), ("22:30", "2027-03-28T15:00")],
)
def test_a_time_of_day_is_the_next_one_even_when_the_clocks_change(hour, due):
    at = ("states", "draft", "events", "Submit", "timeout")
    document = after(edits.SetDeadline(at, time="17", zone="Europe/Berlin"))

    run = Harness(document, clock=FakeClock(datetime.fromisoformat(f"2027-03-27T{hour}Z"))).start("contract")

    assert run.instance.expires_at == datetime.fromisoformat(f"{due}Z")


@pytest.mark.parametrize(
    "change",
    [
        edits.MoveState("reading", "security"),
        edits.MoveState("held", "legal"),
        edits.MoveState("legal"),
        edits.Group(["draft", "held"]),
        edits.Group(["review"]),
        edits.AddRegion("legal"),
        edits.Ungroup("security"),
        rename("legal", "law"),
    ],
    ids=repr,
)
def test_comments_stay_with_a_state_that_moves(change):
    def by_comment(text):
        lines = [line.strip().replace("law:", "legal:") for line in text.splitlines()]
        pairs = zip(lines, [*lines[1:], ""], strict=True)
        return {
            line.partition("#")[2]: (line.partition("#")[0] or below).partition(":")[0]
            for line, below in pairs
            if "#" in line
        }

    assert by_comment(rewrite_yaml(CONTRACT, after(change))) == by_comment(CONTRACT)


@pytest.mark.parametrize(
    ("path", "value", "label"),
    [
        (("security", "states"), {"scanning": {}, "agreed": {}}, 'Rename it to "security.agreed"'),
        (("legal", "initialState"), "held", 'Move "held" inside'),
        (("held", "parallel"), True, "Remove it"),
        (("draft", "events", "Rush", "targetState"), ["agreed", "reading"], "Remove it"),
        (("reading", "events", "Agree", "targetState"), "asking", "Create it"),
        (("legal", "states", "spare"), {}, "Delete the state"),
        (("cleared",), {}, 'Add a final state to "security"'),
    ],
)
def test_a_fix_mends_a_finding_inside_a_parent(path, value, label):
    def findings(document):
        result = validate(document)
        return [*result.errors, *result.warnings]

    broken = after(edits.Set(("states", *path), value))
    finding, fix = next(
        (each, fix) for each in findings(broken) for fix in fixes_for(each, broken) if fix.label == label
    )

    mended = after(parse_edit(json.loads(msgspec.json.encode(fix.edit))), start=broken)

    assert finding.message not in [each.message for each in findings(mended)]


def test_a_comparison_tells_a_move_as_one_and_names_the_new_keys():
    assert told(edits.MoveState("held", "legal")) == ['held: Moved into "legal".']
    assert told(edits.Reorder(("states", "security"), -1)) == [
        'review: The states inside it are now in the order "security", "legal", "back".'
    ]
    assert told(
        edits.AddState("waived", "legal", "final"),
        edits.Set(("states", "review", "onDone", "targetState"), "held"),
        edits.AddCommand(("states", "reading", "onExit", "commands"), {"name": "log"}),
        edits.Remove(("states", "reading", "always", 0, "commands")),
        edits.AddTimer("review", "Late", "3", "businessDays", "held"),
    ) == [
        'review › when done: The target changes from "signed" to "held".',
        'review › Late: Event added: target "held"; timeout after 3 business days (US).',
        "reading › always: Command \"note\" (sets early to `active('scanning')`) is removed.",
        'reading › on exit: Step added: commands "log".',
        'waived: Final state added inside "legal".',
    ]


def test_a_parent_that_is_renamed_with_its_children_is_still_told_as_renamed():
    names = {"review": "checking", "security": "safety", "scanning": "testing", "cleared": "safe"}

    differences = told(*(rename(old, new) for old, new in names.items()))

    assert sorted(differences) == sorted(f'{new}: Renamed from "{old}".' for old, new in names.items())


def test_a_new_parent_or_history_state_is_told_as_one_change():
    assert told(edits.Group(["held"], "waiting"), edits.AddState("last", "legal", "shallow")) == [
        'last: Shallow history state added inside "legal".',
        'waiting: State added, starting in "held".',
        'held: Moved into "waiting".',
    ]


def test_an_end_that_is_put_inside_a_parent_is_said_to_be_no_end():
    grouped = after(edits.Group(["signed"], "closed"))

    (warning,) = validate(grouped).warnings
    (fix,) = fixes_for(warning, grouped)

    assert warning.path == "states.closed.states.signed"
    assert "Only a state at the top level is an end" in warning.message
    assert parents(after(fix.edit, start=grouped))["signed"] is None


def test_a_renamed_field_is_followed_into_every_step_that_its_event_sets_off():
    def reading(field):
        return {"commands": [{"name": "keep", "set": {"by": f"subject.{field}"}}]}

    def document(field):
        form = {"type": "object", "properties": {field: {"type": "string"}}}
        return after(
            edits.Set(("states", "reading", "events", "Agree", "input"), form),
            *(edits.Set(("states", name, "onExit"), reading(field)) for name in ("reading", "cleared")),
            edits.Set(("states", "legal", "onDone"), reading(field)),
            edits.Set(("states", "review", "always"), [{"targetState": "held"} | reading(field)]),
            edits.Set(("states", "signed", "onEnter"), reading(field)),
            edits.Set(("states", "draft", "onExit"), reading("who")),
        )

    who = ("states", "reading", "events", "Agree", "input", "properties", "who")

    assert after(edits.Rename(who, "lawyer"), start=document("who")) == document("lawyer")


INDEPENDENT = [
    edits.MoveState("held", "legal"),
    edits.Group(["draft", "signed"], "outside"),
    rename("scanning", "testing"),
    rename("review", "checking"),
    edits.Set(("states", "held", "description"), "Paused"),
    edits.AddEvent("reading", "Ask", "asking"),
    edits.AddState("waived", "security", "final"),
    edits.Set(("states", "cleared", "description"), "Safe"),
]


def test_a_merge_follows_a_state_into_its_new_parent():
    chance = random.Random(15)
    for _ in range(60):
        chosen = sorted(chance.sample(INDEPENDENT, 4), key=INDEPENDENT.index)
        mine, theirs = after(*chosen[::2]), after(*chosen[1::2])

        merged, conflicts = merge(contract(), mine, theirs)

        assert (merged, conflicts) == (after(*chosen), []), chosen


def test_two_moves_of_one_state_are_a_conflict():
    mine, theirs = after(edits.MoveState("held", "legal")), after(edits.MoveState("held", "security"))

    merged, (conflict,) = merge(contract(), mine, theirs, ["theirs"])

    assert conflict == (doc.require_state(mine, "held"), "parent", "legal", "security")
    assert merged == theirs


def test_keeping_a_state_that_was_deleted_with_its_parent_keeps_that_parent_whole():
    deleted = after(edits.DeleteState("legal"))
    described = after(edits.Set(("states", "reading", "description"), "Closely"))

    kept, (conflict,) = merge(contract(), deleted, described, ["theirs"])

    assert conflict.location[-1] == "reading"
    assert state(kept, "review") == state(described, "review")
    assert state(merge(contract(), described, deleted, ["mine"]).document, "review") == state(kept, "review")
    assert merge(contract(), deleted, described, ["mine"]).document == deleted
    rescued = merge(contract(), deleted, after(edits.MoveState("agreed", "security")), ["theirs"]).document
    assert (parents(rescued)["agreed"], "legal" in parents(rescued)) == ("security", False)


def test_a_merge_loses_no_state_whose_parent_is_gone_or_inside_it():
    crossed = merge(
        contract(), after(edits.MoveState("held", "draft")), after(edits.MoveState("draft", "held"))
    )
    orphaned = merge(
        contract(), after(edits.Ungroup("security")), after(edits.AddState("waived", "security"))
    )

    assert doc.state_places(crossed.document).keys() == doc.state_places(contract()).keys()
    assert [each.location[-1] for each in orphaned.conflicts] == ["security"]
    assert parents(orphaned.document)["waived"] == "review"


def random_edit(chance, document):
    names = [*doc.state_places(document), "nowhere"]
    one, other = chance.choice(names), chance.choice(names)
    return chance.choice(
        [
            edits.AddState(None, one, chance.choice(["plain", "final", "deep"])),
            edits.AddRegion(one),
            edits.SetKind(one, chance.choice(["plain", "parallel", "final", "shallow"])),
            edits.MakeInitial(one),
            edits.MoveState(one, chance.choice([other, ""])),
            edits.Group([one, other]),
            edits.Ungroup(one),
            edits.DeleteState(one),
            edits.Duplicate(("states", one)),
            edits.Reorder(("states", one), chance.choice([-1, 1])),
            edits.AddEvent(one, None, other),
            rename(one, f"{one}!"),
        ]
    )


def random_walk(chance, steps):
    document = contract()
    for _ in range(steps):
        with suppress(InvalidArgumentError):
            document = after(random_edit(chance, document), start=document)
    return document


def test_after_any_edits_names_are_unique_and_each_parent_starts_inside_itself():
    chance = random.Random(15)
    for _ in range(300):
        document = random_walk(chance, 6)

        assert {"duplicate-state", "outside-parent"}.isdisjoint(
            each.code for each in validate(document).errors
        )


def test_a_merge_of_any_edits_keeps_each_state_once_and_an_idle_side_changes_nothing():
    chance = random.Random(15)
    for _ in range(200):
        mine, theirs = random_walk(chance, 3), random_walk(chance, 3)

        names = [at[-1] for at, _ in walk_states(merge(contract(), mine, theirs).document)]

        assert len(names) == len(set(names))
        assert doc.state_places(mine).keys() & doc.state_places(theirs).keys() <= set(names)
        assert json.dumps(merge(contract(), contract(), mine).document) == json.dumps(mine)
        assert json.dumps(merge(contract(), mine, contract()).document) == json.dumps(mine)
