"""What expressions mean, what they refuse, and that they stay inside their sandbox."""

import enum
import json
import math
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statedeck.data import snapshot
from statedeck.definition.expressions import FUNCTIONS, Budget, Fault, Scope, parse
from tests.data.strategies import json_objects

CONTEXT = {"total": 120, "items": [1, 2], "yes": True, "none": None, "µ": 1, "from": "a", "pin": "hunter2"}


def value_of(text, context=CONTEXT, subject=None):
    data = {"context": context, "subject": subject, "now": "2030-01-01T00:00:00+00:00"}
    return parse(text).value(Scope(data.get, Budget()))


def fault_of(text, **data):
    with pytest.raises(Fault) as refusal:
        value_of(text, **data)
    return str(refusal.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("context.items", [1, 2]),
        ("context.items[-1] + context.µ", 3),
        ("context['from'] + '#' + str(null)", "a#null"),
        ("  100 < context.total <= 120\n and not false ", True),
        ("[7 // 2, 7 % 2, 7 / 2, -7 * 2, 1e2]", [3, 1, 3.5, -14, 100.0]),
        ("{'n': context.items + [3]}", {"n": [1, 2, 3]}),
        ("[context.yes == 1, [true] == [1], {'a': 0} == {'a': false}, true in context.items]", [False] * 4),
        ("[1 == 1.0, 'total' in context, 'b' in 'abc', 3 not in context.items]", [True] * 4),
        ("[has(context.none), has(context.none.a), has(context.items[2])]", [True, False, False]),
        ("[has(subject.a), has(subject, 'a'), get(subject, 'a', 1)]", [False, False, 1]),
        ("has(context.gone) and context.gone > 1", False),
        ("'big' if context.total > 100 else context.gone", "big"),
        ("[round(2.5), round(-2.5), round(1.005, 2), round(7, 2)]", [3, -3, 1.01, 7]),
        ("now < add_seconds(now, 0.5) < add_seconds(now, 1)", True),
    ],
)
def test_an_expression_gives_its_value(text, expected):
    assert json.dumps(value_of(text)) == json.dumps(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("true && true", '"and"'),
        ("true || true", '"or"'),
        ("!context.yes", '"not"'),
        ("context.a === 1", 'Write "=="'),
        ("context.a !== 1", 'Write "!="'),
        ("context.a = '&&'", "to compare"),
        ("context.a ? 1 : 2", "if condition else"),
        ("${context.a}", "no braces"),
        ("context.from", "in brackets"),
        ("context.a is null", 'Write "=="'),
        ("True", "Write true"),
        ("contxt.a", 'Did you mean "context"?'),
        ("paid", "context.paid for a key or 'paid' for text"),
        ("lenn(context)", 'Did you mean "len"?'),
        ("len()", "len(value)"),
        ("context.a.lower()", "no methods"),
        ("true # note\n and false", "comment"),
        ("'\\d'", "backslash"),
        ("1if true else 2", "plain digits"),
        ("context.a >", "cannot be read"),
        (" ", "empty"),
        ("1" + " " * 2_000, "limit of 2,000"),
        ("-" * 1_999 + "1", "64 levels"),
        ("[" * 65 + "]" * 65, "64 levels"),
        ("9" * 101, "100 digits"),
        ("1e999", "100 digits"),
    ],
)
def test_a_mistake_is_explained_when_it_is_read(text, words):
    with pytest.raises(Fault) as refusal:
        parse(text)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        *["__import__('os')", "lambda: 1", "(a := 1)", "[x for x in context]", "f'{context:>999999999}'"],
        *["9 ** 9 ** 9", "1 << 99", "b'a'", "1j", "...", "context.items[::2]", "{**context}", "[*context]"],
        *["max(context, key=len)", "len(*context)", "'\\ud800'", "'\x00'", "await now", "(yield)", "len"],
    ],
)
def test_the_rest_of_python_is_refused(text):
    with pytest.raises(Fault):
        parse(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("context.totl > 1", 'context has no key "totl"'),
        ("context.keys", 'context has no key "keys"'),
        ("context.pin.__class__", 'context.pin is text, so it has no key "__class__"'),
        ("context[context.pin]", "has no key given by context.pin"),
        ("context.items[2]", "has no item 2"),
        ("context.items[true]", "not true"),
        ("context.yes + 1", "not true and a number"),
        ("sum([true])", "needs a number"),
        ("context.pin * 999999999", "needs a number, not text"),
        ("context.items * 999999999", "needs a number, not a list"),
        ("'%999999999d' % 1", "needs a number"),
        ("context.pin > 1", "not text and a number"),
        ("context.total and true", "context.total must be true or false"),
        ("1 / (context.total - 120)", "divides by zero"),
        ("1e99 * context.total", "100 digits"),
        ("1 / 1e-320", "100 digits"),
        ("int(context.pin)", "not a number"),
        ("float('nan')", "not a number"),
        ("round(1, 999999999)", "0 to 15"),
        ("min([])", "empty list"),
        ("add_days(context.pin, 1)", "ISO time with a zone"),
        ("add_days('2030-01-01T00:00:00', 1)", "ISO time with a zone"),
        ("add_days(now, 1e50)", "years 1 to 9999"),
    ],
)
def test_a_fault_gives_its_cause_and_not_the_data(text, words):
    assert words in fault_of(text)
    assert "hunter2" not in fault_of(text)


def test_only_the_json_parts_of_a_subject_get_through():
    class Order:
        total = 5

        def __eq__(self, other):
            raise AssertionError

    colour = enum.StrEnum("Colour", ["red"])
    subject = defaultdict(list, n=1, orders=[Order()], at=datetime.now(UTC), rate=math.nan, colour=colour.red)

    assert "a Python Order" in fault_of("subject.total", subject=Order())
    assert value_of("subject.n", subject=subject) == 1
    assert type(value_of("subject.colour", subject=subject)) is str
    for text in ("subject", "subject.at", "subject.rate", "subject.orders == [1]", "1 in subject.orders"):
        fault_of(text, subject=subject)
    assert "no key" in fault_of("subject.gone", subject=subject)
    assert "gone" not in subject


def test_a_subject_that_holds_itself_is_refused():
    subject = []
    subject.append(subject)

    assert "64 levels" in fault_of("subject", subject=subject)
    assert "64 levels" in fault_of("subject == subject", subject=subject)


@pytest.mark.parametrize(
    "part", ["subject", "subject + subject", "subject == subject", "len(max([subject]))"]
)
def test_repeating_a_large_value_runs_out_of_steps(part):
    text = "[" + ", ".join([part] * 90) + "]"
    subject = "x" * 2_000_000

    assert "1,000,000 steps" in fault_of(text, subject=subject)


def _grow(inner):
    operators = ["+", "-", "*", "/", "//", "%", "==", "<", "in", "and", "or"]
    calls = st.tuples(st.sampled_from(sorted(FUNCTIONS)), st.lists(inner, min_size=1, max_size=3))
    return st.one_of(
        st.tuples(inner, st.sampled_from(operators), inner).map(lambda parts: "({} {} {})".format(*parts)),
        calls.map(lambda call: f"{call[0]}({', '.join(call[1])})"),
        st.tuples(
            st.sampled_from(["({})[{}]", "[{}, {}]", "{{{}: {}}}", "(-{})", "(not {})", "({}).__class__"]),
            inner,
            inner,
        ).map(lambda parts: parts[0].format(*parts[1:])),
    )


LEAVES = [
    "context",
    "context.a",
    "context.b",
    "subject",
    "now",
    "null",
    "true",
    "0",
    "2",
    "1e99",
    "'a'",
    "[]",
]
expressions = st.recursive(st.sampled_from(LEAVES), _grow, max_leaves=5)


@settings(max_examples=400, derandomize=True)
@given(expressions, json_objects)
def test_any_expression_gives_json_or_a_fault_and_changes_nothing(text, context):
    before = json.dumps(context)

    with suppress(Fault):
        snapshot(value_of(text, context, subject={"a": object()}))

    assert json.dumps(context) == before


@pytest.mark.filterwarnings("error")
@settings(max_examples=300, derandomize=True)
@given(st.text(max_size=12) | st.text("now.1e_x[](){}'\"\\:,*-=!#if \n", max_size=12))
def test_any_text_is_an_expression_or_a_fault(text):
    with suppress(Fault):
        snapshot(value_of(text))


CHILDREN = [
    {"state": "done", "context": {"total": 2, "ok": True}},
    {"state": "failed", "context": {"ok": 1}},
    {"state": "done", "context": {"total": 3, "ok": False}},
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("count(subject, 'state', 'done')", 2),
        ("count(subject, 'context.ok', true)", 1),
        ("'failed' in pluck(subject, 'state')", True),
        ("sum(pluck(where(subject, 'state', 'done'), 'context.total'))", 5),
        ("pluck(subject, 'context.total', null)", [2, None, 3]),
        ("count([], 'state', 'done')", 0),
    ],
)
def test_a_list_of_children_can_be_counted_filtered_and_gathered(text, expected):
    assert value_of(text, subject=CHILDREN) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pluck(subject, 'context.total')", 'Item 1 of the list given to pluck has no key "context.total"'),
        ("count(context, 'state', 1)", "count needs a list"),
        ("where(subject, context.pin, 1)", "with the key in quotes"),
    ],
)
def test_a_list_function_names_what_it_lacks(text, words):
    assert words in fault_of(text, subject=CHILDREN)


def test_the_most_children_fit_the_budget_many_times_but_not_without_end():
    children = CHILDREN[:1] * 10_000
    counts = ["count(subject, 'state', 'done')"]

    assert value_of(" + ".join(counts * 20), subject=children) == 200_000
    assert "over the limit" in fault_of(" + ".join(counts * 55), subject=children)
