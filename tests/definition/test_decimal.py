"""Expressions calculate with the digits that people write, and still give JSON numbers."""

import json
import re
from decimal import Context, Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statedeck.definition.expressions import Budget, Fault, Scope, parse
from tests.definition.test_expressions import fault_of, value_of
from tests.test_docs import page


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10.10 + 10.10 + 10.10", "30.3"),
        ("0.1 + 0.2 == 0.3", "true"),
        ("[1.1 - 1, 0.3 / 0.1, -(0.1 * 3), 19.99 * 100]", "[0.1, 3.0, -0.3, 1999.0]"),
        ("int(19.99 * 100)", "1999"),
        ("round(1.15 * 3, 1)", "3.5"),
        ("[sum([0.1, 0.2]), sum([1.1, 2.2, 3]), sum([1, 2]), sum([])]", "[0.3, 6.3, 3, 0]"),
        ("sum([1e90, 0.1, -1e90])", "0.1"),
        ("[0.3 // 0.1, 0.3 % 0.1, 1 // 0.1, 1 % 0.1]", "[3.0, 0.0, 10.0, 0.0]"),
        ("[-7 // 2, -7 % 2, -7.5 // 2, -7.5 % 2, 7.5 % -2, -0.7 % 0.2]", "[-4, 1, -4.0, 0.5, -0.5, 0.1]"),
        ("[100 / 3 * 3, int(1 / 49 * 49), 1 / 3 * 3 // 1, -(1 / 49) * 49]", "[100.0, 1, 1.0, -1.0]"),
        ("[1 / 3, 6 / 3, 2 * 3, 2.0 * 3]", "[0.3333333333333333, 2.0, 6, 6.0]"),
        ("str(1.1 * 1.1) + ' ' + str(0.1 + 0.7)", '"1.21 0.8"'),
        ("int(1e23)", "1" + "0" * 23),
        ("[1e23 == 100000000000000000000000, 1e23 > 99999999999999999999999]", "[true, true]"),
        ("max(99999999999999999999999, 1e23)", "1e+23"),
        ("0.1 + 0.2 in [0.3]", "true"),
    ],
)
def test_a_result_is_the_one_worked_out_by_hand(text, expected):
    assert json.dumps(value_of(text)) == expected


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.decimals(-99_999, 99_999, places=2), min_size=3, max_size=3))
def test_amounts_of_money_come_out_to_the_cent(amounts):
    a, b, c = amounts
    context = {"a": float(a), "b": float(b), "c": float(c), "all": [float(each) for each in amounts]}
    exactly = Context(prec=50)

    assert Decimal(repr(value_of("context.a + context.b - context.c", context))) == a + b - c
    assert Decimal(repr(value_of("context.a * context.b", context))) == exactly.multiply(a, b)
    assert Decimal(repr(value_of("sum(context.all)", context))) == a + b + c
    assert value_of("int(context.a * 100)", context) == a * 100


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1.5 / 0", "divides by zero"),
        ("1.5 % (0.3 - 0.1 * 3)", "divides by zero"),
        ("1e99 * 10.0", "100 digits"),
        ("1 / 1e-300", "100 digits"),
        ("sum([9e99, 9e99])", "100 digits"),
        ("1 / 3 + 'a'", "not a number and text"),
        ("'a' * (1 / 3)", "needs a number"),
    ],
)
def test_what_cannot_be_worked_out_is_a_fault(text, words):
    assert words in fault_of(text)


def test_long_fractions_are_paid_for():
    def product(factor):
        text = " + ".join(["(" + " * ".join(["context"] * 30) + ")"] * 5)
        return parse(text).value(Scope(lambda name: factor, Budget(1_000)))

    assert product(1.5) == 5 * 1.5**30
    with pytest.raises(Fault, match="over the limit"):
        product(1.2345678901234567e-300)


def test_the_manuals_examples_are_true():
    rows = re.findall(r"^\| `(-?[0-9][^`]*)` \| `([^`]*)` \|", page("expressions.md"), re.MULTILINE)

    assert rows and [(text, json.dumps(value_of(text))) for text, _ in rows] == rows
