"""What validation finds in a definition, and where it says the fault is."""

import copy
import math

import pytest

from statedeck import WorkflowDefinitionError, load_definition, validate


def with_state(state):
    return {"name": "order", "initialState": "new", "states": {"new": state, "done": {}}}


def with_event(**event):
    return with_state({"events": {"Pay": {"targetState": "done", **event}}})


def with_root(**root):
    return {**with_event(), **root}


def errors_in(definition, **known):
    return {error.path: error.message for error in validate(definition, **known).errors}


PAY = "states.new.events.Pay"


@pytest.mark.parametrize(
    ("definition", "path", "words"),
    [
        (with_root(name=""), "name", "must not be blank"),
        (with_root(name=" \t"), "name", "must not be blank"),
        (with_root(name="a\x00b"), "name", "control character"),
        (with_root(name=7), "name", "must be text"),
        ({"initialState": "a", "states": {"a": {}}}, "name", "is required"),
        (with_root(initialState="New"), "initialState", 'Did you mean "new"?'),
        (with_root(initialState="__class__"), "initialState", "is not a state"),
        (with_root(version=0), "version", "from 1 up"),
        (with_root(version=True), "version", "from 1 up"),
        (with_root(version=1.5), "version", "from 1 up"),
        (with_root(version="2"), "version", "without quotes"),
        (with_root(version=2**53), "version", "whole number"),
        (with_root(versionPolicy="newest"), "versionPolicy", '"pinned" or "latest"'),
        (with_event(targetState="dome"), f"{PAY}.targetState", 'Did you mean "done"?'),
        (with_event(errorState="nowhere"), f"{PAY}.errorState", "is not a state"),
        (with_event(targetState=404), f"{PAY}.targetState", "Put it in quotes"),
        (with_event(targetstate="done"), f"{PAY}.targetstate", 'Did you mean "targetState"?'),
        (with_event(commands={"name": "charge"}), f"{PAY}.commands", "must be a list"),
        (with_event(commands=["charge"]), f"{PAY}.commands[0]", 'Write {"name": "charge"}'),
        (with_event(commands=[{"name": "a"}, {}]), f"{PAY}.commands[1].name", "is required"),
        (
            with_event(commands=[{"name": "a", "transactional": 1}]),
            f"{PAY}.commands[0].transactional",
            "true or false",
        ),
        (with_event(guard={"name": "a", "transactional": True}), f"{PAY}.guard.transactional", "Unknown key"),
        (with_event(metadata=[]), f"{PAY}.metadata", "must be an object"),
        (with_event(metadata={"rate": math.nan}), f"{PAY}.metadata.rate", "not a JSON number"),
        (with_event(timeout={}), f"{PAY}.timeout", "at least one of"),
        *[
            (with_event(timeout={"afterHours": bad}), f"{PAY}.timeout.afterHours", "above zero")
            for bad in (0, -1, math.inf, math.nan, True, "1", None)
        ],
        (with_event(timeout={"afterDays": 36_526}), f"{PAY}.timeout.afterDays", "100 years"),
        (with_event(timeout={"afterDays": 10**400}), f"{PAY}.timeout.afterDays", "100 years"),
        (with_event(timeout={"afterDays": 36_525, "afterHours": 1}), f"{PAY}.timeout", "100 years"),
        (with_state({"events": {"Pay": {}}}), PAY, "does nothing"),
        (with_state({"events": {"Pay": {"commands": [], "guard": {"name": "a"}}}}), PAY, "does nothing"),
        (with_state({"events": {"Pay": {"timeout": {"afterDays": 1}}}}), PAY, "does nothing"),
        (with_state({"events": {"$pay": {"targetState": "done"}}}), "states.new.events.$pay", "reserved"),
        (with_state({"events": {" ": {"targetState": "done"}}}), "states.new.events. ", "blank"),
        (with_state({"onEnter": {"targetState": "gone"}}), "states.new.onEnter.targetState", "not a state"),
        (with_state({"onEnter": {"errorState": "gone"}}), "states.new.onEnter.errorState", "not a state"),
        (with_state({"onEnter": {"guard": {"name": "a"}}}), "states.new.onEnter.guard", "Unknown key"),
        (with_state({"onEnter": {"errorState": "new"}}), "states", "new -> new"),
        (with_state(None), "states.new", "Write {} for an empty one"),
        ([], "", "but this is a list"),
    ],
)
def test_a_mistake_is_reported_once_at_its_own_path(definition, path, words):
    result = validate(definition)

    assert not result.valid
    assert [error.path for error in result.errors] == [path]
    assert words in result.errors[0].message


@pytest.mark.parametrize(
    "definition",
    [
        with_event(targetState="new"),
        with_event(errorState="done"),
        with_event(timeout={"afterDays": 36_525}),
        with_state({"events": {"Pay": {"errorState": "done"}}}),
        with_state({"events": {"Note": {"commands": [{"name": "a", "transactional": False}]}}}),
        with_state({"onEnter": {}}),
        with_root(version=2**53 - 1, versionPolicy="latest"),
    ],
)
def test_unusual_but_meaningful_definitions_are_valid(definition):
    assert validate(definition).errors == []


def test_a_workflow_needs_a_state():
    assert "at least one state" in errors_in(with_root(states={}))["states"]


def test_every_mistake_is_reported_together():
    definition = with_event(targetState="dome", timeout={}) | {"name": "", "colour": "red"}

    with pytest.raises(WorkflowDefinitionError) as refusal:
        load_definition(definition)

    paths = ["name", f"{PAY}.targetState", f"{PAY}.timeout", "colour"]
    assert [finding.path for finding in refusal.value.findings] == paths
    assert all(f"- {path}: " in str(refusal.value) for path in paths)


def test_a_value_that_is_not_json_hides_no_other_finding():
    looping = {"context": {"rate": math.nan, "tags": {"a"}}, "onEnter": {"targetState": "new"}}

    result = validate(with_state(looping))

    assert {error.path for error in result.errors} == {
        "states.new.context.rate",
        "states.new.context.tags",
        "states",
    }
    assert [warning.path for warning in result.warnings] == ["states.done"]


def test_handler_names_are_checked_only_against_the_sets_given():
    definition = with_event(guard={"name": "isVerifed"}, commands=[{"name": "log"}, {"name": "chrage"}])

    assert errors_in(definition) == {}
    assert errors_in(definition, known_commands=["log", "charge"]) == {
        f"{PAY}.commands[1]": 'No command named "chrage" is registered. Did you mean "charge"?'
    }
    assert list(errors_in(definition, known_guards=[])) == [f"{PAY}.guard"]


def test_only_the_first_on_enter_loop_is_reported_and_it_is_spelled_in_order():
    hops = {"A": "B", "B": "C", "C": "A", "X": "X"}
    states = {name: {"onEnter": {"targetState": target}} for name, target in hops.items()}

    [error] = validate({"name": "loops", "initialState": "A", "states": states}).errors

    assert (error.path, "A -> B -> C -> A" in error.message) == ("states", True)


def test_an_unreachable_state_is_only_a_warning():
    definition = with_state({"onEnter": {"errorState": "done"}})
    definition["states"]["island"] = {"events": {"Leave": {"targetState": "new"}}}

    result = validate(definition)

    assert result.valid
    assert [warning.path for warning in result.warnings] == ["states.island"]


def test_reachability_is_not_judged_without_an_initial_state():
    assert validate(with_root(initialState="gone")).warnings == []


def test_a_loaded_definition_is_independent_of_the_object_it_came_from():
    document = with_state({"context": {"tags": ["a"]}})
    original = copy.deepcopy(document)
    definition = load_definition(document)

    document["states"]["new"]["context"]["tags"].append("b")
    definition.to_dict()["states"].clear()

    assert definition.to_dict() == original
    assert definition.states["new"].context == {"tags": ["a"]}
    assert (definition.version, definition.version_policy) == (1, "pinned")


def test_a_state_without_events_is_terminal_even_with_an_on_enter():
    definition = with_event()
    definition["states"]["done"] = {"events": {}, "onEnter": {"commands": [{"name": "thank"}]}}

    assert load_definition(definition).unfinished_states == {"new"}


def chain_of(length):
    states = {f"s{n}": {"onEnter": {"targetState": f"s{n + 1}"}} for n in range(length - 1)}
    return {"name": "long", "initialState": "s0", "states": {**states, f"s{length - 1}": {}}}


def test_two_thousand_states_are_the_most():
    assert validate(chain_of(2_000)).valid
    assert "limit of 2,000" in errors_in(chain_of(2_001))["states"]


def test_a_name_has_at_most_two_hundred_characters():
    assert validate(with_root(name="é" * 200)).valid
    assert "limit of 200" in errors_in(with_root(name="é" * 201))["name"]


def test_a_definition_has_at_most_two_megabytes():
    spare = 2 * 1024 * 1024 - len(load_definition(with_event(metadata={"pad": ""})).source)

    assert validate(with_event(metadata={"pad": "x" * spare})).valid
    assert "limit of 2 MB" in errors_in(with_event(metadata={"pad": "x" * (spare + 1)}))[""]
