import json

import pytest

from statedeck import load_definition
from statedeck.design import compare
from tests.design.documents import claim


def comparison(*replacements):
    text = json.dumps(claim())
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return compare(load_definition(claim()), load_definition(json.loads(text)))


def told(*replacements):
    return [f"{each.place}: {each.text}" for each in comparison(*replacements).differences]


def test_a_new_number_and_another_key_order_are_no_difference():
    assert (
        told(
            ('"name": "claim"', '"version": 7, "name": "claim"'),
            ('"b": 1, "a": [true, 1.0]', '"a": [true, 1.0], "b": 1'),
        )
        == []
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            '"afterDays": 2',
            '"afterHours": 1.5',
            "open › Lapse: The timeout changes from 2 days to 1.5 hours.",
        ),
        (
            "context.tries == 0",
            "context.tries < 3",
            'open › Assess: The guard changes from "isFirst" (context.tries == 0) '
            'to "isFirst" (context.tries < 3).',
        ),
        (
            "context.tries + 1",
            "context.tries + 2",
            'open › Assess: Command "count" now sets tries to `context.tries + 2`, not `context.tries + 1`.',
        ),
        (
            ', {"name": "example.charge"}',
            "",
            'open › Assess: Command "example.charge" is removed.',
        ),
        ('"tries": 0', '"tries": false', "open: The context.tries changes from 0 to false."),
        (
            '"closed", "errorState": "open"',
            '"closed"',
            'paying › on enter: The error state, "open", is removed.',
        ),
        (
            '"initialState"',
            '"versionPolicy": "latest", "initialState"',
            'workflow: The version policy is now "latest".',
        ),
        (
            '"Cancel": {',
            '"Reopen": {"targetState": "open"}, "Cancel": {',
            'any state › Reopen: Event added: target "open".',
        ),
    ],
)
def test_each_change_is_told_in_words(old, new, words):
    assert told((old, new)) == [words]


def test_renamed_states_are_one_change_each_and_not_a_removal_and_an_addition():
    assert told(('"paying"', '"settling"'), ('"closed"', '"done"')) == [
        'settling: Renamed from "paying".',
        'done: Renamed from "closed".',
    ]


def test_a_state_that_is_renamed_and_edited_is_still_known():
    assert told(('"open"', '"filed"'), ('"Lapse": {', '"Drop": {"targetState": "closed"}, "Lapse": {')) == [
        'filed: Renamed from "open".',
        'filed: The metadata.targetState changes from "open" to "filed".',
        'filed › Drop: Event added: target "closed".',
    ]


def test_the_diagram_marks_what_came_what_left_and_what_changed():
    changes = comparison(
        ('"afterDays": 2}, "targetState": "closed"', '"afterDays": 2}, "targetState": "lapsed"'),
        ('"closed": {}', '"closed": {}, "lapsed": {}'),
    )

    assert changes.states == {"open": "changed", "lapsed": "added"}
    assert changes.arrows == {("open", "lapsed"): "added", ("open", "closed"): "changed"}
