"""A value is accepted only if it comes back exactly."""

import enum
import gc
import math
import uuid
from datetime import date
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given

from statedeck.data import NotJsonError, decode, snapshot, strict
from tests.data.strategies import json_values


@given(json_values)
def test_json_comes_back_with_its_types_and_key_order(value):
    assert repr(snapshot(value)[1]) == repr(value)


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        (math.nan, "is nan"),
        (-math.inf, "is -inf"),
        (date(2030, 1, 1), "is a Python date"),
        (Decimal("1.5"), "is a Python Decimal"),
        (uuid.UUID(int=1), "is a Python UUID"),
        ((1, 2), "is a Python tuple"),
        ({1}, "is a Python set"),
        (b"abc", "is a Python bytes"),
        (enum.Enum("Colour", "RED").RED, "is a Python Colour"),
        ({1: "one"}, "has a key that is a number"),
        ({None: 1}, "has a key that is null"),
        ({"\ud800": 1}, "has a key that is not valid Unicode"),
        ("\ud800", "is not valid Unicode"),
        pytest.param(10**5_000, "is a number of over 4,300 digits", id="long number"),
    ],
)
def test_what_would_be_changed_is_refused_with_its_path(value, fault):
    with pytest.raises(NotJsonError) as refusal:
        snapshot({"fine": 1, "lines": [None, {"price": value}]}, "context")

    assert str(refusal.value).startswith(f"context.lines[1].price {fault}")


def test_enums_of_text_and_numbers_count_as_their_values():
    colour, size = enum.StrEnum("Colour", "RED"), enum.IntEnum("Size", "SMALL")

    assert repr(snapshot({colour.RED: [colour.RED, size.SMALL]})[1]) == "{'red': ['red', 1]}"


def nested(levels, leaf):
    return leaf if levels == 0 else [nested(levels - 1, leaf)]


@pytest.mark.parametrize("leaf", [1, "[[[", '\\"]]]', "\\"])
def test_nesting_is_counted_without_the_brackets_inside_text(leaf):
    assert snapshot([leaf, nested(63, leaf)])[1] == [leaf, nested(63, leaf)]
    with pytest.raises(NotJsonError, match="limit of 64"):
        snapshot([leaf, nested(64, leaf)])


def test_a_value_that_contains_itself_is_refused():
    loop = {}
    loop["left"] = loop["right"] = loop

    with pytest.raises(NotJsonError, match="limit of 64"):
        snapshot(loop)


@pytest.mark.parametrize("is_enabled", [True, False])
def test_reading_a_large_value_spares_the_collector_and_leaves_it_as_it_was(monkeypatch, request, is_enabled):
    text, during, real = "[" + "[]," * 100_000 + "[]]", [], strict._decode
    monkeypatch.setattr(strict, "_decode", lambda text: during.append(gc.isenabled()) or real(text))
    request.addfinalizer(gc.enable)
    (gc.enable if is_enabled else gc.disable)()

    assert decode(text) == [[]] * 100_001
    with pytest.raises(msgspec.DecodeError):
        decode(text[:-1])

    assert (during, gc.isenabled()) == ([False, False], is_enabled)
