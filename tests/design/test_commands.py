"""New commands have names of their own, and a call's body can be JSON, a form or text."""

import pytest

from statedeck import InvalidArgumentError, validate
from statedeck.design import apply_edit, edits, fixes_for
from statedeck.design.document import commands_in, value_at
from statedeck.design.values import read_typed

SEND = ("states", "new", "events", "Send")
CALL = (*SEND, "commands", 0, "http")


def sms(*changes, **call):
    commands = [{"name": "call", "http": {"url": "https://sms.example.com", **call}}, {"name": "notify"}]
    states = {"new": {"events": {"Send": {"commands": commands, "targetState": "sent"}}}, "sent": {}}
    document = {"name": "sms", "initialState": "new", "states": states}
    for change in changes:
        document = apply_edit(document, change).document
    return document


def test_no_new_or_copied_call_has_the_name_of_another_and_a_python_command_keeps_its_own():
    document = sms(
        edits.AddCommand(("states", "sent", "onEnter", "commands"), {"name": "call", "http": {}}),
        edits.Duplicate(SEND),
        edits.Duplicate(("states", "sent")),
    )

    names = [value_at(document, (*at, "name")) for at in commands_in(document)]
    assert names == ["call", "notify", "call3", "notify", "call2", "call4"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"json": {"to": "${context.to}"}}, {"form": {"to": "${context.to}"}}),
        ({"form": {"to": ["a", "b"]}}, {"json": {"to": ["a", "b"]}}),
        ({"form": {"to": ["a", "b"], "n": 1}}, {"text": "to=a&to=b&n=1"}),
        ({"text": "to=a&to=b&n="}, {"form": {"to": ["a", "b"], "n": ""}}),
        ({"json": {"n": 1}}, {"text": '{\n  "n": 1\n}'}),
        ({"text": '{"n": ${context.n}}'}, {"json": {"n": "${context.n}"}}),
        ({"json": "<a b='c'/>"}, {"text": "<a b='c'/>"}),
        ({"text": "<a b='c'/>"}, {"json": "<a b='c'/>"}),
        ({"text": ""}, {"form": {}}),
        ({}, {"text": ""}),
    ],
)
def test_a_body_of_another_kind_says_what_the_old_one_did(old, new):
    assert sms(edits.ChangeBody(CALL, *new), **old) == sms(**new)


def test_a_body_that_cannot_be_a_form_is_not_lost():
    with pytest.raises(InvalidArgumentError, match="Clear it first"):
        sms(edits.ChangeBody(CALL, "form"), text="On its way")


def test_a_text_body_keeps_its_white_space():
    assert sms(edits.Write((*CALL, "text"), " a\n", "verbatim", optional=False)) == sms(text=" a\n")


def test_a_placeholder_in_a_json_body_needs_no_quotes():
    typed = r"""{"a": ${context["a}"]}, "b": "\" ${now}", "c": [${ get(context, 'c', 0) }]}"""

    assert read_typed(typed, "body") == {
        "a": '${context["a}"]}',
        "b": '" ${now}',
        "c": ["${ get(context, 'c', 0) }"],
    }


@pytest.mark.parametrize(
    ("media_type", "body", "labels"),
    [
        (
            "application/x-www-form-urlencoded",
            {"json": {"to": "1"}},
            ["Send it as a form", "Remove the header"],
        ),
        ("text/xml", {"json": "<a/>"}, ["Send it as text", "Remove the header"]),
        ("text/xml", {"form": {"to": "1"}}, ["Remove the header"]),
    ],
)
def test_each_fix_of_a_mislabelled_body_makes_the_call_valid(media_type, body, labels):
    document = sms(headers={"content-type": media_type}, **body)

    fixes = fixes_for(validate(document).errors[0], document)

    assert [fix.label for fix in fixes] == labels
    assert all(validate(apply_edit(document, fix.edit).document).valid for fix in fixes)
