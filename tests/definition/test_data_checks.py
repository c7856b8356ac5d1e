"""Expressions are checked against an event's form, and against what can have been written before them."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statedeck import load_definition, validate
from statedeck.definition import known_at, read_file
from statedeck.examples import EXAMPLES
from tests.definition.test_extensions import GO, workflow

FIELDS = {
    "amount": {"type": "number"},
    "note": {"type": "string"},
    "kind": {"enum": ["gold", "silver"]},
    "urgent": {"type": "boolean"},
    "count": {"type": "integer"},
    "due date": {"type": "string"},
    "address": {"type": "object", "properties": {"city": {"type": "string"}}},
    "extra": {},
}
FORM = {"type": "object", "properties": FIELDS, "required": ["amount"]}
WHEN = (*GO, "guard", "when")
LATER = ("states", "b", "events", "Next", "guard", "when")


def guarded(when, **more):
    return {**({"guard": {"name": "g", "when": when}} if when else {}), "targetState": "z", **more}


def sets(**values):
    return [{"name": "write", "set": values}]


def two_steps(when=None, later=None, first=None, then=None, **event):
    """A form that leads to a second state. `when` guards the form, and `later` the event after it."""
    go = guarded(when, **{"input": FORM, "targetState": "b", **event})
    return workflow(
        {
            "a": {"events": {"Go": go}, **(first or {})},
            "b": {"events": {"Next": guarded(later)}, **(then or {})},
        }
    )


def findings_of(document):
    result = validate(document)
    return [("error", each) for each in result.errors] + [("warning", each) for each in result.warnings]


def check(document, severity, location, words, suggestion):
    ((found_severity, finding),) = findings_of(document)
    assert (found_severity, finding.location, finding.suggestion) == (severity, location, suggestion)
    assert words in finding.message


@pytest.mark.parametrize(
    ("when", "words", "suggestion"),
    [
        ("amount <= 100", "subject.amount", "subject.amount <= 100"),
        (
            "amout < 9 or note == 'amout' and urgent",
            "subject.amount",
            "subject.amount < 9 or subject.note == 'amout' and subject.urgent",
        ),
        ("count > 1", "subject.count", "subject.count > 1"),
        ("address.city == 'Å'", "subject.address", "subject.address.city == 'Å'"),
        ("limit > 1", "context.limit", "context.limit > 1"),
        ("kind == gold", "subject.kind", "subject.kind == gold"),
    ],
)
def test_a_bare_name_is_traced_to_the_form_or_the_context(when, words, suggestion):
    document = two_steps(when, first={"context": {"limit": 5}})

    check(document, "error", WHEN, words, suggestion)
    assert "context.amount" not in validate(document).errors[0].message


def test_a_bare_name_is_traced_in_a_template_and_in_a_later_state():
    call = {"url": "https://a.example", "json": {"to": ["$${amount} ${amount} of ${ amount * 2 }"]}}
    at = (*GO, "commands", 0, "http", "json", "to", 0)
    meant = "$${amount} ${subject.amount} of ${subject.amount * 2}"

    check(two_steps(commands=[{"name": "c", "http": call}]), "error", at, "subject.amount", meant)
    check(
        two_steps(later="amount > 1", saveAs="form"),
        "error",
        LATER,
        "context.form.amount",
        "context.form.amount > 1",
    )
    check(two_steps(later="amount > 1"), "error", LATER, '"saveAs"', None)


@pytest.mark.parametrize(
    ("when", "words", "suggestion"),
    [
        ("subject.amout > 1", 'no field "amout"', "subject.amount > 1"),
        ("subject.total > 1", '"amount", "note"', None),
        ("subject.dueDate > now", 'Did you mean "due date"', "subject['due date'] > now"),
        ("subject.address['City'] == 'x'", 'no field "City"', "subject.address.city == 'x'"),
        ("get(subject, 'Note', '') == ''", 'no field "Note"', "get(subject, 'note', '') == ''"),
        ("has(subject.notes)", 'no field "notes"', "has(subject.note)"),
        ("context.amount <= 100", "subject.amount", "subject.amount <= 100"),
        ("subject.amount == '100'", "never equal", "subject.amount == 100"),
        ("subject.note != 5", "never equal", "subject.note != '5'"),
        ("subject.urgent == 'true'", "never equal", "subject.urgent == true"),
        ("subject.kind == 'Gold'", '"gold", "silver"', "subject.kind == 'gold'"),
        ("subject.kind in ['gold', 'bronze']", '"bronze"', None),
    ],
)
def test_what_is_probably_a_mistake_is_a_warning(when, words, suggestion):
    check(two_steps(when), "warning", WHEN, words, suggestion)


@pytest.mark.parametrize(
    ("when", "words", "suggestion"),
    [
        ("subject.note > 100", "subject.note is text", None),
        ("subject.amount > '100'", "subject.amount is a number", "subject.amount > 100"),
        ("subject.note * 2 > 1", "needs a number", None),
        ("subject.note + 1 == 2", "two numbers, two texts or two lists", None),
        ("round(subject.note) > 1", "needs a number", None),
        ("lower(subject.count) == 'a'", "needs text", None),
        ("subject.amount", "true or false", None),
        ("not subject.note", "true or false", None),
        ("subject.amount.value > 1", "subject.amount is a number", None),
    ],
)
def test_what_fails_whenever_it_is_worked_out_is_not_published_but_still_loads(when, words, suggestion):
    check(two_steps(when), "error", WHEN, words, suggestion)
    assert load_definition(two_steps(when)).name == "w"


def test_a_field_that_a_closed_form_cannot_hold_is_an_error():
    closed = FORM | {"additionalProperties": False}

    check(two_steps("subject.total > 1", input=closed), "error", WHEN, 'no field "total"', None)
    check(two_steps("has(subject.total)", input=closed), "warning", WHEN, 'no field "total"', None)


@pytest.mark.parametrize(
    ("document", "location", "words", "suggestion"),
    [
        (
            two_steps("context.amount > 1", commands=sets(amount="subject.amount")),
            WHEN,
            "subject.amount",
            "subject.amount > 1",
        ),
        (two_steps("context.form.amount > 1", saveAs="form"), WHEN, "before", "subject.amount > 1"),
        (two_steps(later="context.amount > 1"), LATER, '"saveAs"', None),
        (
            two_steps(later="context.amount > 1", saveAs="form"),
            LATER,
            "context.form.amount",
            "context.form.amount > 1",
        ),
        (
            two_steps(later="context.form.amout > 1", saveAs="form"),
            LATER,
            'no field "amout"',
            "context.form.amount > 1",
        ),
        (two_steps(later="context.form.note > 1", saveAs="form"), LATER, "context.form.note is text", None),
        (
            two_steps(later="context.totl > 1", commands=sets(total="1")),
            LATER,
            '"total"',
            "context.total > 1",
        ),
        (
            two_steps(later="context.due_at > now", commands=sets(dueAt="now")),
            LATER,
            '"dueAt"',
            "context.dueAt > now",
        ),
        (two_steps(later="context.text > 1", commands=sets(text="subject.note")), LATER, "is text", None),
        (
            two_steps(then={"onEnter": {"commands": sets(n="subject.amout")}}),
            ("states", "b", "onEnter", "commands", 0, "set", "n"),
            'no field "amout"',
            "subject.amount",
        ),
    ],
)
def test_what_the_context_cannot_yet_hold_is_a_warning(document, location, words, suggestion):
    check(document, "warning", location, words, suggestion)


@pytest.mark.parametrize(
    "document",
    [
        two_steps("subject.amount <= context.amount", later="context.amount > 1"),
        two_steps("context.givenAtTheStart > 1 and metadata.owner == subject.note"),
        two_steps("get(context, 'amount', 0) > 1 or has(context.note) and context.note == ''"),
        two_steps("subject.extra.deep[0] > 1 and subject.note != null and subject.count == 1.0"),
        two_steps("subject.other > 1", input=FORM | {"allOf": [{"required": ["other"]}]}),
        two_steps("subject.other > 1", input=FORM | {"additionalProperties": {"type": "number"}}),
        two_steps("subject.other > 1", input={"type": "object"}),
        two_steps("subject.n > 1", input={"properties": {"n": {"type": ["string", "number"]}}}),
        two_steps("context.amount > 1", first={"context": {"amount": 0}}),
        two_steps(
            later="context.amount > 1", first={"onEnter": {"commands": sets(half="context.amount / 2")}}
        ),
        two_steps(later="context.amount > 1", commands=[{"name": "python"}]),
        two_steps(later="context.n > 1", first={"context": {"n": ""}}, commands=[{"name": "python"}]),
        two_steps(later="context.by == 'ana'", first={"context": {"by": None}}),
        two_steps(later="context.user.email == ''", first={"context": {"user": {"name": ""}}}),
        two_steps(later="context.approver == context.item2", commands=sets(approved="true", item1="1")),
        two_steps(later="len(context.orders) > 1", commands=sets(order="1")),
        two_steps(later="subject.anything > 1"),
        two_steps(commands=[*sets(amount="subject.amount"), *sets(twice="context.amount * 2")]),
        two_steps(saveAs="form", commands=sets(twice="context.form.amount * 2")),
        two_steps(timeout={"at": "subject.loadedForTheWait"}),
        two_steps(
            first={"onEnter": {"commands": sets(n="subject.loaded")}}, errorState="a", commands=sets(m="1")
        ),
    ],
)
def test_what_could_well_be_right_gives_no_finding(document):
    assert findings_of(document) == []


def test_the_examples_give_no_finding():
    assert [finding for path in EXAMPLES.values() for finding in findings_of(read_file(path))] == []


def test_public_samples_give_no_finding_about_their_data(samples):
    paths = sorted(Path(samples, "definitions").iterdir())
    codes = {finding.code for path in paths for _, finding in findings_of(read_file(path))}

    assert paths and not codes & {"unknown-field", "mixed-types", "crossed-bounds"}


@pytest.mark.parametrize(
    ("field", "key", "other"),
    [
        ({"minimum": 10, "maximum": 5}, "minimum", "maximum"),
        ({"exclusiveMinimum": 5, "maximum": 5}, "exclusiveMinimum", "maximum"),
        ({"minLength": 3, "maxLength": 2}, "minLength", "maxLength"),
        ({"minItems": 3, "maxItems": 2}, "minItems", "maxItems"),
    ],
)
def test_a_minimum_above_its_maximum_is_not_published_but_still_loads(field, key, other):
    document = two_steps(input={"properties": {"n": field, "fine": {"minimum": 5, "maximum": 5}}})

    check(document, "error", (*GO, "input", "properties", "n", key), "Nothing can", other)
    assert load_definition(document).name == "w"


def test_an_editor_is_told_what_can_be_read_at_a_place():
    form = {"type": "object", "properties": {"amount": {"type": "integer"}, "from": {"enum": ["web"]}}}
    document = two_steps(input=form, saveAs="form", commands=sets(n="1"), first={"context": {"by": None}})
    document["states"]["b"]["onEnter"] = {"commands": [{"name": "python"}]}

    def known(*location):
        return {each.path: set(each.types) for each in known_at(load_definition(document), location)}

    sent = {"subject.amount": {"number"}, "subject['from']": {"string"}}
    kept = {"context.form": {"object"}, "context.form.amount": {"number"}, "context.form['from']": {"string"}}
    assert known(*WHEN) == {**sent, "context.by": set()}
    assert known(*GO, "commands", 0, "set", "n") == {**sent, "context.by": set(), **kept}
    assert known(*GO, "branches", 0, "guard") == {
        **sent,
        "context.by": set(),
        **kept,
        "context.n": {"number"},
    }
    assert known(*LATER) == {"context.by": set(), **kept, "context.n": {"number"}}
    assert known("states", "b", "onEnter").keys() >= sent.keys()
    assert known("states", "gone", "events", "Go") == known("name") == {}


LEAVES = st.sampled_from(
    [
        f"{owner}.{field}"
        for owner in ("subject", "context", "context.form")
        for field in ("amount", "Note", "odd", "n")
    ]
    + [
        "subject",
        "context['fom']",
        "subject.kind",
        "amount",
        "count",
        "1",
        "'1'",
        "'Gold'",
        "null",
        "now",
        "[]",
    ]
)
SHAPES = [
    *(f"({{}} {symbol} {{}})" for symbol in ("+", "/", "<", "==", "in", "and", "if true else")),
    *("{}[{}]", "[-{}, {}]", "{{'n': {}}}.n.{:.0}n", "get({}, 'n', {})", "has({}, {})", "has(({}).n[{}])"),
    *("round({}, {})", "min({}, {})", "({} in ['é', 2] and not {})"),
]
EXPRESSIONS = st.recursive(
    LEAVES, lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner), max_leaves=4
)
ODD_FIELDS = st.sampled_from(
    [True, {"const": None}, {"enum": [1, "a", {}]}, {"type": ["null"]}, {"items": True}, {"required": ["n"]}]
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(EXPRESSIONS, EXPRESSIONS, EXPRESSIONS, ODD_FIELDS)
def test_any_suggestion_is_an_expression_that_no_longer_has_that_finding(when, later, value, odd):
    form = FORM | {"properties": FIELDS | {"odd": odd}}

    def found(when):
        document = two_steps(when, later, input=form, saveAs="form", commands=sets(n=value))
        return [finding for _, finding in findings_of(document) if finding.location == WHEN]

    for finding in found(when):
        if finding.suggestion is not None:
            assert finding not in found(finding.suggestion)
            assert not any("cannot be read" in each.message for each in found(finding.suggestion))
