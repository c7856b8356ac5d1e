"""A step stores how the context changed, and that is enough to rebuild it."""

import copy
import json

import msgspec
import pytest
from hypothesis import given

from statedeck.data import Change, apply_changes, changes_between, encode
from tests.data.strategies import json_objects


def changes(before, after):
    return changes_between(encode(before), encode(after))


@given(json_objects, json_objects)
def test_stored_changes_turn_the_old_context_into_the_new(before, after):
    stored = msgspec.json.decode(encode(changes(before, after)), type=list[Change])
    rebuilt = copy.deepcopy(before)

    apply_changes(rebuilt, stored)

    assert json.dumps(rebuilt, sort_keys=True) == json.dumps(after, sort_keys=True)


def test_a_small_edit_to_a_large_context_is_a_small_change():
    lines = [{"sku": n, "sent": False} for n in range(100)]
    edited = [*lines[:7], {"sku": 7, "sent": True}, *lines[8:], "extra"]

    assert changes({"lines": lines}, {"lines": edited}) == [
        Change(("lines", 7, "sent"), True),
        Change(("lines", 100), "extra"),
    ]


@pytest.mark.parametrize("after", [True, 1.0])
def test_values_that_python_calls_equal_are_still_a_change(after):
    [change] = changes({"paid": 1}, {"paid": after})

    assert type(change.value) is type(after)


def test_removing_a_key_differs_from_setting_it_to_null():
    removed, nulled = changes({"a": 1, "b": 1}, {"b": None})

    assert (removed.path, removed.is_removal) == (("a",), True)
    assert (nulled.path, nulled.is_removal) == (("b",), False)
