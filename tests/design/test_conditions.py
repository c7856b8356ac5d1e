"""A condition is built from a field, a comparison and a value, and a click mends a plain mistake."""

import pytest

from statedeck import InvalidArgumentError, MemoryStore, Runtime, validate
from statedeck.design import apply_edit, edits, fixes_for

SUBMIT = ("states", "new", "events", "Submit")
GUARD = (*SUBMIT, "guard")
FIELDS = {
    "amount": {"type": "number"},
    "zip": {"type": "string"},
    "size": {"type": "string", "enum": ["Small", "Large"]},
    "is urgent": {"type": "boolean"},
    "tags": {"type": "array", "items": {"type": "string"}},
    "tip": {"type": "number"},
}
SENT = {"amount": 100, "zip": "0150", "size": "Small", "is urgent": True, "tags": ["7"]}


def expense(*changes):
    submit = {"input": {"type": "object", "properties": FIELDS, "required": [*SENT]}, "targetState": "open"}
    states = {"new": {"events": {"Submit": submit}}, "open": {"events": {"Pay": {"targetState": "new"}}}}
    document = {"name": "expense", "initialState": "new", "states": states}
    for change in changes:
        document = apply_edit(document, change).document
    return document


def submit_of(document):
    return document["states"]["new"]["events"]["Submit"]


@pytest.mark.parametrize(
    ("words", "when", "passes"),
    [
        (("amount", "is at most", "100"), "subject.amount <= 100", True),
        ((" Amount ", "is less than", " 99.5 "), "subject.amount < 99.5", False),
        (("subject.amount", "is more than", "context.limit"), "subject.amount > context.limit", True),
        (("zip", "is", "0150"), "subject.zip == '0150'", True),
        (("zip", "is", "150"), "subject.zip == '150'", False),
        (("zip", "is not", "it's"), 'subject.zip != "it\'s"', True),
        (("zip", "contains", "15"), "'15' in subject.zip", True),
        (("size", "is one of", "small, Large,"), "subject.size in ['Small', 'Large']", True),
        (("is urgent", "is", "No"), "subject['is urgent'] == false", False),
        (("tags", "contains", "7"), "'7' in subject.tags", True),
        (("tip", "is at least", "1"), "has(subject.tip) and subject.tip >= 1", False),
        (("tip", "is not", "1"), "not has(subject.tip) or subject.tip != 1", True),
        (("tip", "is not given", ""), "not has(subject.tip)", True),
        (("limit", "is", "50"), "context.limit == 50", True),
    ],
)
def test_a_built_condition_says_what_its_words_do_and_runs(words, when, passes):
    document = expense(edits.AddComparison(GUARD, *words))

    assert submit_of(document)["guard"] == {"name": when, "when": when}
    runtime = Runtime(MemoryStore())
    runtime.register(document)
    result = runtime.trigger_event(runtime.create_instance("expense", {"limit": 50}).uuid, "Submit", SENT)
    assert result.outcome == ("success" if passes else "guard-rejected")


def test_a_further_comparison_must_hold_as_well():
    document = expense(
        edits.SetGuard(GUARD, "context.a or context.b", "allowed"),
        edits.AddComparison(GUARD, "amount", "is", "1"),
    )

    assert submit_of(document)["guard"] == {
        "name": "allowed",
        "when": "(context.a or context.b) and subject.amount == 1",
    }


def test_a_later_branch_finds_a_field_in_the_form_that_was_kept():
    pay = ("states", "open", "events", "Pay")

    document = expense(edits.KeepForm(SUBMIT, True), edits.AddComparisonBranch(pay, "zip", "is", "far", "9"))

    [branch] = document["states"]["open"]["events"]["Pay"]["branches"]
    assert (branch["guard"]["when"], branch["targetState"]) == ("context.submit.zip == '9'", "far")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("amount", "is", "ten"), '"ten" is not a number'),
        (("is urgent", "is", "maybe"), "Write yes or no"),
        (("amount", "is", " "), "Give a value"),
        ((" ", "is", "1"), "Choose a field"),
        (("amount", "<", "1"), "is no comparison"),
    ],
)
def test_words_that_make_no_condition_are_refused(words, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        expense(edits.AddComparison(GUARD, *words))


def mended(document):
    result = validate(document)
    [fix] = [fix for each in result.errors + result.warnings for fix in fixes_for(each, document)]
    return fix.label, apply_edit(document, fix.edit).document


@pytest.mark.parametrize(
    "mistake", ["amount <= 100", "subject.amuont <= 100", "context.amount <= 100", "subject.amount <= '100'"]
)
def test_a_plain_mistake_in_a_condition_has_a_fix(mistake):
    right = "subject.amount <= 100"

    assert mended(expense(edits.SetGuard(GUARD, mistake))) == (
        f"Write {right}",
        expense(edits.SetGuard(GUARD, right)),
    )


def test_a_minimum_above_its_maximum_can_be_swapped():
    def limited(least, most):
        limits = {"type": "number", "minimum": least, "maximum": most}
        return expense(edits.Set((*SUBMIT, "input", "properties", "amount"), limits))

    assert mended(limited(9, 1)) == ("Swap them", limited(1, 9))
