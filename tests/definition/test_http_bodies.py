"""The three kinds of body that an `http` command can have."""

import pytest
from jsonschema import Draft202012Validator

from statedeck import load_definition, validate
from statedeck.definition import format_schema
from tests.definition.test_durable_keys import COMMAND, URL, command_of, only_error, with_command
from tests.definition.test_extensions import warnings_of


def calling(**keys):
    return with_command(http={"url": URL, **keys})


def test_a_form_is_pairs_of_a_name_and_a_template_and_a_list_repeats_its_name():
    form = {"to": "${context.phone}", "tag[]": ["a", 2, True], "price": 19.99, "note": None, "none": []}

    call = command_of(http={"url": URL, "form": form}).config

    assert [(name, str(value)) for name, value in call.form.fields] == [
        ("to", "${context.phone}"),
        ("tag[]", "a"),
        ("tag[]", "2"),
        ("tag[]", "true"),
        ("price", "19.99"),
        ("note", ""),
    ]
    assert (call.verb, call.text, call.json) == ("POST", None, None)


@pytest.mark.parametrize("body", [{"form": {"a": "${context.a}"}}, {"text": "<a>${context.a}</a>"}])
def test_the_expressions_of_a_body_are_among_its_commands(body):
    command = command_of(http={"url": URL, **body})

    assert [str(each) for each in command.expressions] == ["context.a"]
    assert command.config.verb == "POST"


@pytest.mark.parametrize(
    ("keys", "place", "words", "fits_schema"),
    [
        ({"json": None, "text": ""}, (), "one body", False),
        ({"form": {}, "text": ""}, (), "one body", False),
        ({"form": {}, "method": "GET"}, ("form",), "A GET has no body", True),
        ({"text": "", "method": "head"}, ("text",), "A HEAD has no body", True),
        ({"form": "a=1"}, ("form",), "must be an object", False),
        ({"form": {"card": {"number": 1}}}, ("form", "card"), '"card[key]"', False),
        ({"form": {"a": [[1]]}}, ("form", "a", 0), "text, a number", False),
        ({"form": {"${context.a}": 1}}, ("form", "${context.a}"), "cannot hold an expression", True),
        ({"form": {"a": ["${context.}"]}}, ("form", "a", 0), "cannot be read", True),
        ({"form": {"a": "${secret.KEY}"}}, ("form", "a"), "only in a header", True),
        ({"text": "${secret.KEY}"}, ("text",), "only in a header", True),
        ({"text": {"a": 1}}, ("text",), "must be text", False),
    ],
)
def test_a_faulty_body_is_refused_at_its_place(keys, place, words, fits_schema):
    error = only_error(calling(**keys))

    assert error.location == (*COMMAND, "http", *place)
    assert words in error.message
    assert Draft202012Validator(format_schema()).is_valid(calling(**keys)) == fits_schema


@pytest.mark.parametrize("body", [{"form": {"a": ["x", 1, None], "b": False}}, {"text": "x"}])
def test_the_editor_schema_accepts_each_body(body):
    assert validate(calling(**body)).valid
    assert Draft202012Validator(format_schema()).is_valid(calling(**body))


@pytest.mark.parametrize("body", [{"form": {"a": "{{context.a}}"}}, {"text": "{{context.a}}"}])
def test_a_placeholder_without_its_dollar_is_a_warning_in_any_body(body):
    assert [code for code, _ in warnings_of(calling(**body))] == ["plain-placeholder"]


@pytest.mark.parametrize(
    ("media_type", "advice"),
    [(" Application/X-WWW-Form-Urlencoded; charset=utf-8", 'Use "form"'), ("text/xml", 'Use "text"')],
)
def test_json_under_another_content_type_cannot_be_published_but_still_loads(media_type, advice):
    document = calling(headers={"content-Type": media_type}, json={"a": 1})

    error = only_error(document)

    assert error.location == (*COMMAND, "http", "json")
    assert advice in error.message
    assert load_definition(document).states["a"].events["Go"].commands[0].config.json


@pytest.mark.parametrize(
    "media_type",
    [
        "application/JSON; charset=utf-8",
        "application/vnd.api+json",
        "application/x-amz-json-1.1",
        "${context.t}",
    ],
)
def test_json_may_go_under_any_content_type_that_is_json(media_type):
    assert validate(calling(headers={"Content-Type": media_type}, json={})).valid


def test_a_form_cannot_go_under_another_content_type():
    error = only_error(calling(headers={"Content-Type": "multipart/form-data"}, form={"a": 1}))

    assert "URL-encoded" in error.message
