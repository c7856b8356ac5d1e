import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statedeck import InvalidArgumentError, validate
from statedeck.definition import read_text
from statedeck.design import apply_edit, fixes_for, handler_skeleton, parse_edit
from statedeck.design.values import as_typed, read_typed
from tests.design.documents import claim

ASSESS = ["states", "open", "events", "Assess"]


def edited(document=None, **edit):
    return apply_edit(document or claim(), parse_edit(edit)).document


def assess(document):
    return document["states"]["open"]["events"]["Assess"]


def test_a_rename_follows_every_reference_and_leaves_look_alikes_in_metadata():
    renamed = edited(op="rename", path=["states", "open"], name=" filed ")

    expected = (
        json.dumps(claim())
        .replace('"open"', '"filed"')
        .replace('{"targetState": "filed", "z"', '{"targetState": "open", "z"')
    )
    assert json.dumps(renamed) == expected


@pytest.mark.parametrize(
    ("name", "cause"), [("closed", "already in use"), (" ", "blank"), ("x" * 201, "limit of 200")]
)
def test_a_rename_that_would_overwrite_or_break_a_name_is_refused(name, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        edited(op="rename", path=["states", "open"], name=name)


@pytest.mark.parametrize(("typed", "target"), [(" held ", " held "), (" closed ", "closed")])
def test_spaces_around_a_target_are_kept_only_if_the_state_has_them(typed, target):
    document = edited(op="addState", name=" held ")

    changed = edited(document, op="write", path=[*ASSESS, "targetState"], text=typed)

    assert assess(changed)["targetState"] == target


def test_an_edit_leaves_its_input_alone_and_changes_one_place_of_a_yaml_alias():
    text = "name: w\ninitialState: a\nstates:\n  a: &same {events: {Go: {targetState: a}}}\n  b: *same"
    document = read_text(text).data

    changed = edited(document, op="write", path=["states", "a", "events", "Go", "targetState"], text="b")

    assert [state["events"]["Go"]["targetState"] for state in changed["states"].values()] == ["b", "a"]
    assert document == read_text(text).data


@pytest.mark.parametrize(
    ("target", "is_created"),
    [("appealed", True), ("unpaying", True), ("closd", False), ("Closed", False), ("open 2", True)],
)
def test_an_event_creates_its_target_unless_that_looks_like_a_typo(target, is_created):
    document = edited(op="addEvent", source="open", name="Go", target=target)

    assert document["states"]["open"]["events"]["Go"] == {"targetState": target}
    assert (target in document["states"]) == is_created


def test_deleting_a_state_takes_plain_arrows_and_leaves_richer_ones_to_be_found():
    document = edited(op="deleteState", name="closed")

    assert "events" not in document
    assert [error.path for error in validate(document).errors] == [
        "states.open.events.Lapse.targetState",
        "states.paying.onEnter.targetState",
    ]


def test_a_duplicate_sits_beside_its_original_and_loops_to_itself():
    document = edited(op="duplicate", path=["states", "open"])

    assert list(document["states"]) == ["open", "open copy", "paying", "closed"]
    assert document["states"]["open copy"]["events"]["Assess"]["errorState"] == "open copy"
    assert validate(edited(op="duplicate", path=["states", "open", "events", "Lapse"])).valid


def test_an_emptied_container_goes_but_never_a_state_named_like_one():
    document = {"states": {"events": {"events": {"commands": {"commands": [{"name": "x"}]}}}}}

    document = edited(document, op="remove", path=["states", "events", "events", "commands", "commands", 0])
    assert document == {"states": {"events": {"events": {"commands": {}}}}}
    assert edited(document, op="remove", path=["states", "events", "events", "commands"]) == {
        "states": {"events": {}}
    }


def test_an_edit_of_a_deleted_state_does_not_bring_it_back():
    with pytest.raises(InvalidArgumentError, match=r"nothing at states\.gone"):
        edited(op="write", path=["states", "gone", "description"], text="Late")


def test_a_guard_is_named_by_its_condition_until_it_is_given_a_name():
    guard = ["states", "open", "events", "Lapse", "guard"]

    def after(document, **change):
        document = edited(document, op="setGuard", path=guard, **change)
        return document, document["states"]["open"]["events"]["Lapse"].get("guard")

    document, now = after(after(claim(), when="context.a")[0], when="context.b")
    assert now == {"name": "context.b", "when": "context.b"}
    assert after(document, when="")[1] is None
    assert after(after(document, name="isB")[0], when="context.c")[1] == {"name": "isB", "when": "context.c"}


def test_a_field_stays_required_through_a_rename_and_leaves_no_trace_when_removed():
    fields = [*ASSESS, "input", "properties"]

    document = edited(op="rename", path=[*fields, "amount"], name="total")
    assert assess(document)["input"]["required"] == ["by", "total"]
    for name in ("total", "by"):
        document = edited(document, op="removeField", path=[*fields, name])
    assert "input" not in assess(document)


def test_commands_and_events_are_reordered():
    commands = assess(edited(op="reorder", path=[*ASSESS, "commands", 1], by=-1))["commands"]
    events = edited(op="reorder", path=ASSESS, by=1)["states"]["open"]["events"]

    assert [command["name"] for command in commands] == ["example.charge", "count"]
    assert list(events) == ["Lapse", "Assess"]


def test_an_event_moves_between_a_state_and_every_state():
    document = edited(op="moveEvent", path=["events", "Cancel"], source="closed")

    assert "events" not in document
    assert document["states"]["closed"] == {"events": {"Cancel": {"targetState": "closed"}}}


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.sampled_from(["true", "12", " 1", "[", '"a"', "NaN", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@given(json_values)
def test_a_value_shown_in_a_field_reads_back_as_itself(value):
    assert json.dumps(read_typed(as_typed(value, "any"), "any")) == json.dumps(value)


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        ("{a: 1}", "any", "not valid JSON"),
        ("1,5", "number", "not a number"),
        ("inf", "number", "not a number"),
    ],
)
def test_a_slip_in_a_typed_value_is_refused_not_kept_as_text(text, kind, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        read_typed(text, kind)


@pytest.mark.parametrize(
    ("right", "wrong", "label"),
    [
        ('"targetState": "paying"', '"targetState": "payng"', 'Use "paying"'),
        ('"initialState": "open"', '"initialstate": "open"', 'Use "initialState"'),
        ('{"name": "example.ship"}', '{"name": "example.shp"}', 'Use "example.ship"'),
        ('{"name": "example.ship"}', '"example.ship"', "Rewrite it"),
        ('"afterDays": 2', '"afterDays": "2"', "Make it a number"),
        ('"closed": {}', '"closed": {}, "stray": {}', "Delete the state"),
        ('"Lapse": {', '"Idle": {}, "Lapse": {', "Delete the event"),
        (
            '"branches": [',
            '"branches": [{"guard": {"name": "no", "when": "false"}, "targetState": "open"}, ',
            "Remove the branch",
        ),
    ],
)
def test_one_click_mends_a_finding(right, wrong, label):
    broken = json.loads(json.dumps(claim()).replace(right, wrong))
    result = validate(broken, {"example.ship", "example.charge"}, ())

    fixes = {
        fix.label: fix.edit
        for finding in result.errors + result.warnings
        for fix in fixes_for(finding, broken)
    }

    assert json.dumps(apply_edit(broken, fixes[label]).document) == json.dumps(claim())


def test_the_skeleton_registers_every_name_as_it_is_written():
    commands, guards = (
        {"sendMail", "send-mail", "class", 'x")\nimport os #'.replace("\n", " "), "审批", "2fa"},
        {"runtime"},
    )
    namespace = {}

    exec(handler_skeleton(commands, guards).replace("sqlite:///statedeck.db", "sqlite://"), namespace)

    handlers = namespace["runtime"].handlers
    assert (set(handlers.commands), set(handlers.guards)) == (commands, guards)
