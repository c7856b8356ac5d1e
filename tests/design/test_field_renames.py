"""Renaming a form's field, or the key that keeps the form, changes what reads it and nothing else."""

import json

import pytest

from statedeck import validate
from statedeck.design import apply_edit, edits

SUBMIT = ("states", "new", "events", "Submit")
AMOUNT = (*SUBMIT, "input", "properties", "amount")


def form(*names):
    return {
        "type": "object",
        "properties": {name: {"type": "number"} for name in names},
        "required": [*names],
    }


def guard(when):
    return {"name": when, "when": when}


def expense(field="amount", key="claim"):
    """Every place that can read the field, and look-alikes that do not."""
    call = {
        "url": f"https://pay.example.com/amount/${{subject.{field}}}?as=$${{subject.amount}}",
        "headers": {"X-Amount": f"subject.amount is ${{subject.{field}}}", "X-Other": "${ subject.tip }"},
        "json": {"amount": [f"${{subject.{field} + subject.tip}}"]},
    }
    submit = {
        "input": form(field, "tip"),
        "saveAs": key,
        "guard": guard(f"subject.{field} <= context.amount"),
        "metadata": {"guard": {"when": "subject.amount"}},
        "commands": [
            {"name": "note", "set": {"amount": f"get(subject, '{field}', 0)", "é": "'é subject.amount'"}},
            {"name": "pay", "http": call},
            {"name": "each", "start": {"workflow": "expense", "context": {"n": f"'{field}' in subject"}}},
        ],
        "branches": [{"guard": {"name": "big", "when": f"has(subject.{field})"}, "targetState": "done"}],
        "targetState": "checking",
    }
    approve = {
        "input": form("amount"),
        "guard": guard(f"subject.amount <= context.{key}.{field}"),
        "targetState": "done",
    }
    lapse = {"timeout": {"at": f"add_days(now, subject.{field})"}, "targetState": "done"}
    entry = {"commands": [{"name": "copy", "set": {"sum": f"subject.{field}"}}], "targetState": "open"}
    return {
        "name": "expense",
        "initialState": "new",
        "states": {
            "new": {"events": {"Submit": submit}},
            "checking": {"onEnter": entry},
            "open": {"events": {"Approve": approve, "Lapse": lapse}},
            # Either event may have brought this subject.
            "done": {"onEnter": {"commands": [{"name": "log", "set": {"last": "subject.amount"}}]}},
        },
    }


def test_everything_that_reads_a_renamed_field_follows_it():
    renamed = apply_edit(expense(), edits.Rename(AMOUNT, "total")).document

    assert json.dumps(renamed, indent=1) == json.dumps(expense("total"), indent=1)
    assert validate(renamed).valid


def test_everything_that_reads_a_kept_form_follows_its_key():
    assert apply_edit(expense(), edits.Write((*SUBMIT, "saveAs"), "bill")).document == expense(key="bill")


@pytest.mark.parametrize(
    ("when", "name", "expected"),
    [
        ("subject.amount > 1", "net sum", "subject['net sum'] > 1"),
        ("subject.amount > 1", "from", "subject['from'] > 1"),
        ("subject.amount > 1", "it's", """subject["it's"] > 1"""),
        ("'é' != subject['amount'].amount", "sum", "'é' != subject.sum.amount"),
        ("subject.amount > limit", "sum", "subject.sum > limit"),
        ("subject.amount >", "sum", "subject.amount >"),
        ("subject.amounts > 1", "sum", "subject.amounts > 1"),
    ],
)
def test_the_new_name_is_written_as_an_expression_needs_it(when, name, expected):
    document = apply_edit(expense(), edits.SetGuard((*SUBMIT, "guard"), when)).document

    renamed = apply_edit(document, edits.Rename(AMOUNT, name)).document

    assert renamed["states"]["new"]["events"]["Submit"]["guard"] == guard(expected)


@pytest.mark.parametrize(
    ("event", "key"),
    [("Submit", "submit"), ("Ask for more!", "askForMore"), ("OK", "ok"), ("Claim", "claim2")],
)
def test_a_form_is_kept_under_a_free_key_that_is_named_after_its_event(event, key):
    document = apply_edit(expense(), edits.AddEvent("open", event)).document
    place = ("states", "open", "events", event)

    kept = apply_edit(document, edits.KeepForm(place, True)).document

    assert kept["states"]["open"]["events"][event] == {"saveAs": key}
    assert apply_edit(kept, edits.KeepForm(place, False)).document == document


def test_readers_of_a_key_that_something_else_writes_stay_with_it():
    document = apply_edit(expense(), edits.Set(("states", "new", "context"), {"claim": {}})).document

    renamed = apply_edit(document, edits.Write((*SUBMIT, "saveAs"), "bill")).document

    assert renamed["states"]["open"] == expense()["states"]["open"]
