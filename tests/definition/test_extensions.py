"""Branches, root events and built-ins as the validator, the model and an editor see them."""

import copy
import json

import pytest
from jsonschema import Draft202012Validator

from statedeck import load_definition, validate
from statedeck.definition import Source, format_schema, inspect_source
from statedeck.definition.moves import is_end, moves_of

GO = ("states", "a", "events", "Go")


def workflow(states, **root):
    return {"name": "w", "initialState": "a", "states": {**states, "z": {}}, **root}


def with_event(**event):
    return workflow({"a": {"events": {"Go": {"targetState": "z", **event}}}})


def branch(when, to="z"):
    return {"guard": {"name": "g", "when": when}, "targetState": to}


def warnings_of(document):
    return [(warning.code, warning.location) for warning in validate(document).warnings]


EVERYTHING = workflow(
    {
        "a": {
            "description": "First",
            "context": {},
            "metadata": {},
            "events": {
                "Go": {
                    "description": "Onward",
                    "input": {},
                    "guard": {"name": "ask", "metadata": {}},
                    "commands": [{"name": "count", "set": {"n": "context.n + 1"}, "transactional": True}],
                    "branches": [branch("context.n > 1", "b")],
                    "targetState": "z",
                    "errorState": "a",
                    "metadata": {},
                },
                "Late": {"timeout": {"at": "context.dueAt"}, "commands": [{"name": "remind"}]},
            },
        },
        "b": {"events": {"Cancel": {"timeout": {"afterDays": 1, "afterSeconds": 5}, "targetState": "c"}}},
        "c": {"onEnter": {"branches": [branch("context.n > 2")]}},
    },
    description="All of it",
    version=2,
    versionPolicy="latest",
    events={"Cancel": {"targetState": "z"}},
)


def test_the_model_holds_what_the_document_says():
    definition = load_definition(EVERYTHING, known_commands=["remind"], known_guards=["ask"])
    a, b, c, z = definition.states.values()
    go = a.events["Go"]

    assert (definition.description, a.description, go.description) == ("All of it", "First", "Onward")
    assert [(name, each.is_shared) for name, each in a.events.items()][1:] == [
        ("Late", False),
        ("Cancel", True),
    ]
    assert (b.events["Cancel"].is_shared, c.events, z.events) == (False, {}, {})
    assert (definition.command_names, definition.guard_names) == ({"remind"}, {"ask"})
    assert str(go.commands[0].config.assignments["n"]) == "context.n + 1"
    assert [is_end(state) for state in (a, c, z)] == [False, False, True]


def test_each_branch_is_a_move_that_knows_where_it_is_written():
    assert [(move.label(), move.target, move.location) for move in moves_of(load_definition(EVERYTHING))] == [
        ("Go [ask] [g]", "b", GO),
        ("Go [ask] [else]", "z", GO),
        ("Go fails", "a", GO),
        ("Late at context.dueAt", None, ("states", "a", "events", "Late")),
        ("Cancel", "z", ("events", "Cancel")),
        ("Cancel after 1d 5s", "c", ("states", "b", "events", "Cancel")),
        ("on enter [g]", "z", ("states", "c", "onEnter")),
    ]


@pytest.mark.parametrize(
    ("event", "place", "code", "suggestion"),
    [
        ({"branches": [branch("true", "Z")]}, ("branches", 0, "targetState"), "unknown-state", "z"),
        ({"branches": [{"targetState": "z"}]}, ("branches", 0, "guard"), "missing-key", None),
        ({"brnches": []}, ("brnches",), "unknown-key", "branches"),
        ({"guard": {"name": "aks"}}, ("guard",), "unknown-handler", "ask"),
        ({"guard": "ask"}, ("guard",), "bare-handler", None),
        ({"timeout": {"afterSeconds": "1.5"}}, ("timeout", "afterSeconds"), "quoted-number", None),
        ({"timeout": {"afterSeconds": "soon"}}, ("timeout", "afterSeconds"), "", None),
        ({"timeout": {"afterSeconds": 1, "at": "now"}}, ("timeout",), "", None),
        ({"timeout": {"at": "'2030-01-01'"}}, ("timeout", "at"), "", None),
        ({"guard": {"name": "g", "when": "1"}}, ("guard", "when"), "", None),
        ({"guard": {"name": "g", "when": "a &&"}}, ("guard", "when"), "", None),
        ({"commands": [{"name": "c", "set": {"n": 0}}]}, ("commands", 0, "set", "n"), "", None),
    ],
)
def test_a_mistake_has_one_error_with_its_code(event, place, code, suggestion):
    [error] = validate(with_event(**event), [], ["ask"]).errors

    assert (error.location, error.code, error.suggestion) == ((*GO, *place), code, suggestion)


def test_a_root_event_has_no_timeout_and_must_do_something():
    errors = validate(with_event() | {"events": {"Stop": {"timeout": {"afterDays": 1}}}}).errors

    assert [(each.path, each.code) for each in errors] == [
        ("events.Stop.timeout", ""),
        ("events.Stop", "does-nothing"),
    ]


def test_root_events_cannot_multiply_without_limit():
    states = {name: {"events": {"Go": {"targetState": "z"}}} for name in ["a", *map(str, range(1_000))]}
    shared = {f"E{n}": {"targetState": "z"} for n in range(100)}

    assert "limit of 100,000" in validate(workflow(states, events=shared)).errors[0].message


def test_the_sound_part_keeps_what_can_still_be_drawn():
    document = with_event(
        guard={"name": "broken", "when": "a &&"},
        commands=["bare", {"name": "half", "set": {"good": "1", "bad": "("}}],
        branches=[{"targetState": "a"}, {"targetState": "a"}],
    )

    result, sound_part = inspect_source(Source(document))

    go = sound_part.states["a"].events["Go"]
    assert (go.guard.name, go.commands[0].name, list(go.commands[1].config.assignments)) == (
        "broken",
        "bare",
        ["good"],
    )
    assert (go.destinations, result.warnings) == (["a", "a", "z"], [])


@pytest.mark.parametrize(("through", "otherwise"), [("a", "z"), ("z", "a")])
def test_an_on_enter_loop_that_a_branch_can_end_is_valid(through, otherwise):
    on_enter = {"branches": [branch("context.n > 1", through)], "targetState": otherwise}

    assert validate(workflow({"a": {"onEnter": on_enter}})).valid


def test_a_trap_is_a_warning_until_a_root_event_leads_out_of_it():
    states = {
        "a": {"events": {"Go": {"targetState": "z", "errorState": "trap"}}},
        "trap": {"events": {"Spin": {"targetState": "trap"}}},
    }

    assert warnings_of(workflow(states)) == [("no-end", ("states", "trap"))]
    assert warnings_of(workflow(states, events={"Cancel": {"targetState": "z"}})) == []


def test_an_end_that_is_not_connected_yet_gives_one_warning():
    assert warnings_of(with_event(targetState="a")) == [("unreachable", ("states", "z"))]


def test_a_guarded_timeout_is_a_warning_and_a_branching_one_is_not():
    timeout = {"afterDays": 1}

    assert warnings_of(with_event(timeout=timeout, guard={"name": "g"})) == [
        ("guarded-timeout", (*GO, "guard"))
    ]
    assert warnings_of(with_event(timeout=timeout, branches=[branch("context.a")])) == []


@pytest.mark.parametrize(
    ("conditions", "dead"),
    [
        (["1 > 2", "context.a"], [0]),
        (["true", "context.a", "context.b"], [1, 2]),
        (["context.a == 'x'", 'context.a=="x"'], [1]),
        (["context.n > 100", "context.n > 500", "context.n == 101"], [1, 2]),
        (["context.n > 500", "context.n > 100", "context.n >= 100", "context.m > 900"], []),
    ],
)
def test_a_branch_that_can_never_be_taken_is_a_warning(conditions, dead):
    document = with_event(branches=[branch(when) for when in conditions])

    assert warnings_of(document) == [("dead-branch", (*GO, "branches", index)) for index in dead]


def test_a_registered_guard_is_a_repeat_only_with_the_same_metadata():
    branches = [{"guard": {"name": "over", "metadata": {"n": n}}, "targetState": "z"} for n in (1, 2, 1)]

    assert warnings_of(with_event(branches=branches)) == [("dead-branch", (*GO, "branches", 2))]


def test_the_samples_fit_the_editor_schema_and_warn_only_of_unreachable_states(samples):
    Draft202012Validator.check_schema(format_schema())
    for path in (samples / "definitions").glob("*.json"):
        Draft202012Validator(format_schema()).validate(json.loads(path.read_bytes()))
        assert {warning.code for warning in validate(path).warnings} <= {"unreachable"}


def variants_of(value):
    """The value with one part replaced, removed or added."""
    yield from (None, True, 0, -1, 1.5, 10**12, " ", [], {})
    if isinstance(value, dict):
        yield value | {"extra": None}
        for key, item in value.items():
            yield {other: value[other] for other in value if other != key}
            yield {(f"${key}" if other == key else other): value[other] for other in value}
            yield from (value | {key: variant} for variant in variants_of(item))
    elif isinstance(value, list):
        yield from ([variant] for variant in variants_of(value[0]))


def test_the_editor_schema_and_the_validator_agree_on_shape():
    schema = Draft202012Validator(format_schema())

    for document in [EVERYTHING, *variants_of(copy.deepcopy(EVERYTHING))]:
        errors = validate(document).errors
        if not errors or any(error.code != "unknown-state" for error in errors):
            assert schema.is_valid(document) == (not errors), (errors, document)


def test_every_key_in_the_editor_schema_is_described():
    schema = format_schema()

    for part in (schema, *schema["$defs"].values()):
        assert all(key["description"] for key in part.get("properties", {}).values())
