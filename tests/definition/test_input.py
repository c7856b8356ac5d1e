"""Which `input` schemas are accepted, and how a subject is judged by one."""

import subprocess
import sys

import pytest

from statedeck import validate
from statedeck.definition.input_check import subject_faults


def errors_in(schema):
    states = {"a": {"events": {"Go": {"targetState": "a", "input": schema}}}}
    errors = validate({"name": "w", "initialState": "a", "states": states}).errors
    return {error.location[5:]: error.message for error in errors}


def faults_of(schema, subject):
    assert errors_in(schema) == {}
    return dict(subject_faults(schema, subject))


@pytest.mark.parametrize(
    ("schema", "location", "words"),
    [
        ([], (), "must be an object"),
        ({"properties": {"a": {"type": "strng"}}}, ("properties", "a", "type"), 'Did you mean "string"?'),
        ({"required": "a"}, ("required",), "not valid JSON Schema"),
        ({"$ref": "other.json"}, ("$ref",), "not followed"),
        ({"$ref": "#/default", "default": {"pattern": "("}}, ("$ref",), "leads to no schema"),
        ({"anyOf": [{"$ref": "#"}]}, (), "leads back to itself"),
        ({"pattern": "(?=a)"}, ("pattern",), "no lookahead"),
        ({"patternProperties": {"(": {}}}, ("patternProperties", "("), "cannot be used"),
        ({"unevaluatedProperties": False}, ("unevaluatedProperties",), "not supported"),
        ({"title": "x" * 70_000}, (), "64 KB"),
    ],
)
def test_a_schema_that_cannot_be_used_is_an_error_at_its_place(schema, location, words):
    errors = errors_in(schema)

    assert list(errors) == [location]
    assert words in errors[location]


def test_each_failing_field_is_named_without_its_value():
    fields = {
        "pin": {"pattern": "^\\u0031\\d$"},
        "lines": {"items": {"type": "integer"}},
        "kind": {"enum": ["a"]},
        "price": {"multipleOf": 0.01},
        "old": False,
    }
    schema = {"properties": fields, "required": ["who"], "additionalProperties": False}
    subject = {"pin": "12\n", "lines": [1, True], "kind": "hunter2", "price": 19.99, "old": 1, "extra": 1}

    assert faults_of(schema, subject) == {
        ("pin",): 'must match the pattern "^\\\\u0031\\\\d$"',
        ("lines", 1): "must be a whole number, not true",
        ("kind",): 'must be one of ["a"]',
        ("old",): "is not allowed",
        ("who",): "is required",
        ("extra",): "is not a known field",
    }


def test_a_schema_may_describe_a_tree():
    schema = {"properties": {"n": {"type": "number"}, "kids": {"items": {"$ref": "#"}}}}

    assert list(faults_of(schema, {"kids": [{"kids": [{"n": "1"}]}]})) == [("kids", 0, "kids", 0, "n")]


@pytest.mark.parametrize("draft", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
def test_a_pattern_that_would_backtrack_for_ever_is_answered(draft):
    pattern, text = "^(a+)+$", "a" * 5_000 + "!"
    keys = {"patternProperties": {pattern: {}}, "additionalProperties": False}
    schema = {"properties": {"text": {**draft, "pattern": pattern}, "keys": {**draft, **keys}}}

    assert list(faults_of(schema, {"text": text, "keys": {text: 1}})) == [("text",), ("keys", text)]


def test_references_that_multiply_run_out_of_steps():
    levels = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    schema = {"$ref": "#/$defs/d0", "$defs": {**levels, "d40": {}}}

    assert "1,000,000 steps" in faults_of(schema, {})[()]


def test_a_long_list_is_checked_for_repeats():
    items = [{"n": n} for n in range(20_000)]

    assert faults_of({"uniqueItems": True}, [*items, 1, True]) == {}
    assert faults_of({"uniqueItems": True}, [*items, {"n": 1.0}]) != {}


def test_the_schema_library_is_loaded_only_when_it_is_needed():
    code = "import statedeck, sys; assert not {'jsonschema', 're2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
