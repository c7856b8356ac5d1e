"""XState machines, and through them the building of a definition that all foreign formats share."""

import json

import pytest

from statedeck import validate
from statedeck.formats import import_definition
from tests.formats.support import branch, changes, imported, named, refusal, walk


def config(states, **root):
    return {"id": "m", "initial": next(iter(states)), **root, "states": states}


def machine(states, **root):
    return imported(config(states, **root))


def test_a_nested_machine_keeps_its_tree_and_the_order_of_its_actions():
    inner = {
        "pick": {"entry": "inPick", "exit": "outPick", "on": {"NEXT": "pack"}},
        "pack": {"on": {"STOP": "sent"}},
        "sent": {"type": "final"},
        "back": {"type": "history"},
    }
    work = {"initial": "pick", "entry": "inWork", "exit": "outWork", "onDone": "done", "states": inner}
    work["on"] = {"HOLD": {"target": "idle", "actions": "hold"}}

    document, report = machine({"idle": {"on": {"GO": "work.back"}}, "work": work, "done": {"type": "final"}})

    states, ran = walk(document, "GO", "NEXT", "HOLD", "GO", "STOP")
    assert list(document["states"]["work"]["states"]) == ["work.pick", "work.pack", "work.sent", "work.back"]
    assert states == ["work.pick", "work.pack", "idle", "work.pack", "done"]
    assert ran == ["inWork", "inPick", "outPick", "outWork", "hold", "inWork", "outWork"]
    assert report == ""


def test_a_machine_that_is_parallel_at_its_root_gets_a_wrapper_that_names_leave_out():
    region = {"initial": "off", "states": {"off": {}, "on": {}}}
    regions = {"m": region, "fan": region}

    document, report = machine(regions, type="parallel", on={"ALL": {"target": [".m.on", ".fan.on"]}})

    assert list(document["states"]) == ["m 2"]
    assert walk(document, "ALL")[0] == ["m.on + fan.on"]
    assert '"m 2" was added' in report


@pytest.mark.parametrize(("passing", "state", "ran"), [(["x"], "b", ["first"]), ([], "c", ["second"])])
def test_each_guarded_alternative_runs_only_its_own_actions(passing, state, ran):
    go = [{"guard": "x", "target": "b", "actions": "first"}, {"target": "c", "actions": "second"}]

    document, report = machine({"a": {"on": {"GO": go}}, "b": {}, "c": {}})

    assert walk(document, "GO", passing=passing) == ([state], ran)
    assert report == ""


@pytest.mark.parametrize("nothing", [None, {}, {"actions": []}])
def test_a_forbidden_transition_keeps_an_event_from_the_parent(nothing):
    inner = {"locked": {"on": {"STOP": nothing, "FREE": "free"}}, "free": {}}

    document, _ = machine({"p": {"initial": "locked", "on": {"STOP": "b"}, "states": inner}, "b": {}})

    assert walk(document, "STOP", "FREE", "STOP")[0] == ["p.locked", "p.free", "b"]


@pytest.mark.parametrize(
    ("transition", "root", "entries"),
    [
        ("a", {}, 1),
        ({"target": "a", "reenter": True}, {}, 2),
        ("a", {"predictableActionArguments": True}, 2),
        ({"target": "a", "cond": "ok"}, {}, 2),
        ({"target": "a", "internal": True}, {}, 1),
    ],
)
def test_a_state_is_entered_again_as_the_machines_version_has_it(transition, root, entries):
    document, _ = machine({"a": {"entry": "hi", "on": {"GO": transition}}}, **root)

    assert walk(document, "GO", passing=["ok"])[1] == ["hi"] * entries


def test_a_machines_event_is_offered_wherever_xstate_offers_it():
    picky = {"on": {"GO": "bare", "RESET": {"guard": "never", "target": "end"}}}

    document, _ = machine({"a": picky, "bare": {}, "end": {"type": "final"}}, on={"RESET": ".a"})

    assert document["events"] == {"RESET": {"targetState": "a"}}
    assert walk(document, "GO", "RESET")[0] == ["bare", "a"]
    assert document["states"]["a"]["events"]["RESET"] == {
        "branches": [branch("never", "end")],
        "targetState": "a",
    }
    assert document["states"]["end"] == {}


def test_a_machines_own_actions_run_once_and_its_timer_spans_its_states():
    states = {"a": {"on": {"GO": "b"}}, "b": {"on": {"GO": "a", "END": "z"}}, "z": {"type": "final"}}

    document, _ = machine(states, entry="hi", exit="bye", after={"60000": ".z"})

    assert list(document["states"]) == ["m", "z"]
    assert document["states"]["m"]["events"]["after 60000ms"]["timeout"] == {"afterMinutes": 1}
    assert walk(document, "GO", "GO", "GO", "END") == (["b", "a", "b", "z"], ["hi", "bye"])


def test_a_machine_with_only_events_gets_one_state():
    document, _ = imported({"id": "m", "on": {"PING": {"actions": "pong"}}})

    assert walk(document, "PING") == (["m"], ["pong"])


def test_each_delay_becomes_a_timeout():
    after = {"120000": "b", "1500": {"guard": "x", "target": "b"}, "0": "b", "SLOW": "b"}

    document, report = machine({"a": {"after": after}, "b": {}})

    assert {name: event.get("timeout") for name, event in document["states"]["a"]["events"].items()} == {
        "after 120000ms": {"afterMinutes": 2},
        "after 1500ms": {"afterSeconds": 1.5},
        "after 0ms": {"afterSeconds": 0.001},
        "after SLOW": None,
    }
    assert 'delay "SLOW" is not in the file' in report


def test_an_instance_waits_in_a_state_until_what_it_invoked_has_ended():
    invoke = {"src": "charge", "onDone": "b", "onError": {"target": "c", "actions": "sorry"}}

    document, _ = machine({"z": {"on": {"GO": "a"}}, "a": {"invoke": invoke}, "b": {}, "c": {}})

    assert walk(document, "GO", "done.invoke.charge") == (["a", "b"], ["charge"])
    assert walk(document, "GO", "error.platform.charge") == (["a", "c"], ["charge", "sorry"])


def test_a_wildcard_takes_the_events_that_the_machine_names():
    on = {"*": "other", "pay.*": "paying", "pay.cash": "paid"}
    states = {"a": {"on": on}, "other": {"on": {"pay.card": "a", "X": "a"}}, "paying": {}, "paid": {}}

    document, _ = machine(states)

    assert [walk(document, event)[0] for event in ("pay.cash", "pay.card", "X")] == [
        ["paid"],
        ["paying"],
        ["other"],
    ]


IN_B = {"type": "xstate.stateIn", "stateValue": "#m.p.b"}


@pytest.mark.parametrize(
    ("keys", "when"),
    [
        ({"guard": IN_B}, "active('p.b')"),
        ({"guard": {"type": "stateIn", "stateValue": {"p": "b"}}}, "active('p.b')"),
        ({"in": "p.b"}, "active('p.b')"),
        (
            {"guard": {"type": "not", "guards": [{"type": "or", "guards": [IN_B, IN_B]}]}},
            "not (active('p.b') or active('p.b'))",
        ),
        ({"guard": {"type": "and", "guards": ["isBig", IN_B]}}, None),
    ],
)
def test_a_guard_that_only_asks_for_states_needs_no_code(keys, when):
    parent = {"initial": "b", "on": {"GO": {"target": "z", **keys}}, "states": {"b": {}}}

    document, report = machine({"p": parent, "z": {}})

    assert document["states"]["p"]["events"]["GO"]["guard"].get("when") == when
    assert ("needs code" in report) == (when is None)


def test_an_endless_eventless_loop_is_kept_for_validation_to_refuse():
    document = import_definition(json.dumps(config({"a": {"always": "b"}, "b": {"on": {"": "a"}}}))).document

    assert "would loop forever" in validate(document).errors[0].message


def test_a_chain_past_the_depth_limit_is_reported():
    states = {f"s{n}": {"always": f"s{n + 1}"} for n in range(11)} | {"s11": {}}

    assert "up to 11 states in a row" in changes(config(states))
    assert changes(config(states, initial="s1") | {"states": states | {"s0": {}}}) == ""


def test_starting_data_is_never_reset_by_a_return_to_the_first_state():
    once, _ = machine({"a": {"on": {"GO": "b"}}, "b": {}}, context={"n": 0})
    again, report = machine({"a": {"on": {"GO": "b"}}, "b": {"on": {"GO": "a"}}}, context={"n": 0})

    assert once["states"]["a"]["context"] == again["states"]["a"]["metadata"]["initialContext"] == {"n": 0}
    assert "context" not in again["states"]["a"]
    assert "pass it when you start" in report


def test_a_serialized_machine_loses_its_timer_bookkeeping():
    timer = "xstate.after(1000)#m.a"
    state = {
        "order": 1,
        "entry": [{"type": "hi"}, {"type": "xstate.send", "id": timer}],
        "exit": [{"type": "xstate.cancel", "sendId": timer}],
        "on": {timer: [{"target": ["#m.b"], "delay": 1000, "cond": {"type": "xstate.guard", "name": "ok"}}]},
    }

    document, _ = machine({"a": state, "b": {}})

    event = {"timeout": {"afterSeconds": 1}, "guard": {"name": "ok"}, "targetState": "b"}
    assert document["states"]["a"] == {
        "onEnter": {"commands": named("hi")},
        "events": {"after 1000ms": event},
    }


@pytest.mark.parametrize(
    ("state", "change"),
    [
        ({"activities": ["beep"]}, '"states.a.activities" was left out'),
        ({"on": {"*": "b"}}, '"*" is now an event with exactly that name'),
        ({"on": {"$go\n": "b"}}, 'became "go"'),
        ({"on": {"done.state.m.b": "b"}}, 'Nothing sends "done.state.m.b"'),
        ({"after": {"5": {"actions": "remind"}}}, "now repeats"),
        ({"always": {"guard": "x", "actions": "count"}}, "repeats for as long as"),
        ({"entry": {"type": "xstate.raise", "event": {"type": "GO"}}}, "needs code"),
        ({"invoke": {"src": "charge", "onDone": "b"}}, 'send "done.invoke.charge"'),
        ({"states": {"x": {}, "y": {}}}, 'no initial state, so it starts in "a.x"'),
        ({"initial": {"target": "x", "actions": "hi"}, "states": {"x": {}}}, "on every entry"),
        (
            {"type": "parallel", "entry": "hi", "states": {"x": {"on": {"GO": "y"}}, "y": {}}},
            'enters "a" again',
        ),
    ],
)
def test_no_behaviour_changes_silently(state, change):
    source = config({"a": state, "b": {}})

    assert change in changes(source)
    assert imported(source)


@pytest.mark.parametrize(
    ("state", "note"),
    [
        ({"on": {"GO": ["b", "a"]}}, "comes after one with no guard"),
        ({"type": "final", "on": {"GO": "b"}}, 'stops in "a"'),
        ({"type": "final", "states": {"x": {}}}, "states inside it were left out"),
        ({"onDone": "b"}, "never taken"),
    ],
)
def test_what_could_never_run_is_left_out_with_a_note(state, note):
    source = config({"a": state, "b": {}})

    assert note in imported(source)[1]
    assert changes(source) == ""


def test_states_whose_paths_read_alike_stay_apart():
    document, report = machine({"a": {"initial": "b", "states": {"b": {}}}, "a.b": {}})

    assert list(document["states"]) == ["a", "a.b 2"]
    assert "already in use" in report


def test_a_target_that_does_not_exist_is_kept_for_the_author_to_fix():
    document, _, report = import_definition(
        json.dumps({"initial": "a", "states": {"a": {"on": {"GO": "b"}}}})
    )

    assert [error.path for error in validate(document).errors] == ["states.a.events.GO.targetState"]
    assert 'No state "b"' in report[0].message


def test_a_value_of_the_wrong_type_is_refused_by_its_place():
    assert "states.a.on.GO must be an object, not a number" in refusal(config({"a": {"on": {"GO": 5}}}))


def test_an_initial_state_that_is_missing_keeps_its_name():
    assert import_definition(json.dumps(config({"a": {}}, initial="b"))).document["initialState"] == "b"
