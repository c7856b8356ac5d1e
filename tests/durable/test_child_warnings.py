"""What validation says of a `start` and of the joins that await its children."""

import jsonschema
import pytest

from statedeck import validate
from statedeck.definition.editor_schema import format_schema
from statedeck.design.fixes import fixes_for
from tests.runtime.support import step, workflow

JOIN = {"join": "all", "targetState": "booked"}


def starting(**fields):
    return {"commands": [{"name": "each", "start": {"workflow": "seat", **fields}}]}


def booking(events=None, **fields):
    events = {"Gather": JOIN, "Cancel": step(to="cancelled")} if events is None else events
    return workflow({"reserving": {"onEnter": starting(**fields), "events": events}})


def regions(left, right, **keys):
    both = {"parallel": True, "states": {"left": {"states": left}, "right": {"states": right}}, **keys}
    return {"name": "order", "initialState": "both", "states": {"both": both, "booked": {}}}


def joining(name, **keys):
    waiting = {"events": {"Gather": {"join": "all", "targetState": f"{name}_done"}}, **keys}
    return {name: waiting, f"{name}_done": {"final": True}}


def warned(document, code="open-children"):
    result = validate(document)
    assert result.errors == []
    return [each.path for each in result.warnings if each.code == code]


def test_a_parent_that_can_end_while_it_awaits_children_is_warned_and_either_fix_mends_it():
    (warning,) = validate(booking()).warnings

    assert warning.path == "states.reserving.onEnter.commands[0].start"
    assert 'can end in "cancelled"' in warning.message
    fixed = [fix.edit.apply(booking()).document for fix in fixes_for(warning, booking())]
    assert fixed == [booking(onParentEnd="terminate"), booking(onParentEnd="leave")]
    assert [warned(each) for each in fixed] == [[], []]


@pytest.mark.parametrize(
    "events", [{"Gather": JOIN}, {"Cancel": step(to="cancelled")}], ids=["it always joins", "it never awaits"]
)
def test_no_warning_where_no_awaited_child_can_be_left(events):
    assert warned(booking(events)) == []


def test_a_tree_is_warned_only_if_it_can_end_without_the_join():
    left, right = joining("a", onEnter=starting()), joining("b", onEnter=starting(onParentEnd="leave"))
    place = "states.both.states.left.states.a.onEnter.commands[0].start"
    quitting = {"idle": {"events": {"Quit": step(to="booked")}}}

    assert warned(regions(left, right, onDone=step(to="booked"))) == []
    assert warned(regions(left, right, events={"Cancel": step(to="booked")})) == [place]
    assert warned(regions(left, quitting)) == [place]


def test_a_start_in_a_region_beside_a_join_does_not_feed_it():
    left, right = joining("a", onEnter=starting()), joining("b")

    assert warned(regions(left, right), "join-without-start") == [
        "states.both.states.right.states.b.events.Gather.join"
    ]
    assert warned(regions(left, right, onEnter=starting()), "join-without-start") == []


def test_a_start_in_a_branch_feeds_a_join():
    branch = {"guard": {"name": "big", "when": "context.big"}, "targetState": "waiting", **starting()}
    states = {"new": {"events": {"Go": {"branches": [branch]}, "Quit": step(to="booked")}}}
    document = workflow(states | {"waiting": {"events": {"Gather": JOIN, "Quit": step(to="booked")}}})

    assert warned(document, "join-without-start") == []
    assert warned(document) == ["states.new.events.Go.branches[0].commands[0].start"]


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("terminat", 'Did you mean "terminate"?'),
        ("send", 'Use "leave", "terminate" or {"send": a name}.'),
        ({"send": ""}, "blank"),
        ({}, '"send" is required'),
        (True, 'This must be "leave", "terminate" or {"send": a name}'),
    ],
)
def test_a_wrong_on_parent_end_is_refused_with_the_choices(written, words):
    (error,) = validate(booking(onParentEnd=written)).errors

    assert words in error.message
    assert not jsonschema.Draft202012Validator(format_schema()).is_valid(booking(onParentEnd=written))


@pytest.mark.parametrize("written", ["leave", "terminate", {"send": "Cancel"}])
def test_the_editors_schema_takes_each_choice(written):
    jsonschema.validate(booking(onParentEnd=written, key="context.id"), format_schema())
