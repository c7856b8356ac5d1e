"""XState machines, and through them the flattening that all foreign formats share."""

import json

import pytest

from statedeck import MemoryStore, Runtime, validate
from statedeck.formats import import_definition
from tests.formats.support import imported, named, refusal


def machine(states, **root):
    return imported({"id": "m", "initial": next(iter(states)), **root, "states": states})


def test_a_nested_machine_runs_its_actions_in_the_same_order():
    inner = {
        "pick": {"entry": "inPick", "exit": "outPick", "on": {"NEXT": "pack"}},
        "pack": {"on": {"STOP": "sent"}},
        "sent": {"type": "final"},
    }
    work = {"initial": "pick", "entry": "inWork", "exit": "outWork", "onDone": "done", "states": inner}
    work["on"] = {"STOP": {"target": "idle", "actions": "stop"}}
    document, _ = machine({"idle": {"on": {"GO": "work"}}, "work": work, "done": {"type": "final"}})
    runtime, ran = Runtime(MemoryStore()), []
    for name in ("inWork", "inPick", "outPick", "outWork", "stop"):
        runtime.command(name)(lambda subject, ctx, name=name: ran.append(name))
    runtime.register(document)
    uuid = runtime.create_instance("m").uuid

    states = [runtime.trigger_event(uuid, event).to_state for event in ("GO", "STOP", "GO", "NEXT", "STOP")]

    assert states == ["work.pick", "idle", "work.pick", "work.pack", "done"]
    first_visit = ["inWork", "inPick", "outPick", "outWork"]
    assert ran == [*first_visit, "stop", *first_visit]


def test_a_guarded_transition_falls_back_to_its_parents():
    child = {"on": {"GO": {"target": "#end", "cond": {"type": "big", "params": {"over": 5}}}}}

    document, _ = machine(
        {"p": {"initial": "c", "on": {"GO": "b"}, "states": {"c": child}}, "b": {}, "z": {"id": "end"}}
    )

    guard = {"name": "big", "metadata": {"over": 5}}
    assert document["states"]["p.c"]["events"]["GO"] == {
        "branches": [{"guard": guard, "targetState": "z"}],
        "targetState": "b",
    }


def test_a_branchs_own_actions_move_to_its_target_or_are_reported():
    go = [{"guard": "x", "target": "b", "actions": "kept"}, {"target": "c", "actions": "lost"}]

    document, report = machine({"a": {"on": {"GO": go, "SKIP": "c"}}, "b": {}, "c": {}})

    assert document["states"]["b"] == {"onEnter": {"commands": named("kept")}}
    assert document["states"]["c"] == {}
    assert 'of its own: "lost"' in report


def test_machine_events_become_root_events_only_where_that_means_the_same():
    root = {"on": {"RESET": ".a"}}

    shared, _ = machine({"a": {"on": {"GO": "b"}}, "b": {"type": "final"}}, **root)
    repeated, _ = machine({"a": {"on": {"GO": "b"}}, "b": {}}, **root)

    assert shared["events"] == repeated["states"]["b"]["events"] == {"RESET": {"targetState": "a"}}
    assert "events" not in repeated
    assert shared["states"]["b"] == {}


def test_the_shortest_delay_becomes_the_timeout():
    document, report = machine({"a": {"after": {"120000": "b", "1500": "b", "SLOW": "b"}}, "b": {}})

    timeouts = {name: event.get("timeout") for name, event in document["states"]["a"]["events"].items()}
    assert timeouts == {"after 120000ms": None, "after 1500ms": {"afterSeconds": 1.5}, "after SLOW": None}
    assert '"after 120000ms" is an ordinary event' in report
    assert 'delay "SLOW" is not in the file' in report


def test_an_invocation_is_a_command_unless_its_state_also_waits_for_events():
    invoke = {"src": "charge", "onDone": "b", "onError": "c"}

    alone, _ = machine({"a": {"invoke": invoke}, "b": {}, "c": {}})
    waiting, _ = machine({"a": {"invoke": invoke, "on": {"CANCEL": "c"}}, "b": {}, "c": {}})

    assert alone["states"]["a"]["onEnter"] == {
        "commands": named("charge"),
        "targetState": "b",
        "errorState": "c",
    }
    assert list(waiting["states"]["a"]["events"]) == ["CANCEL", "done.invoke.charge", "error.platform.charge"]


def test_an_endless_eventless_loop_is_broken_by_an_event():
    document, report = machine({"a": {"always": "b"}, "b": {"on": {"": "a"}}})

    assert document["states"]["b"] == {"events": {"to a": {"targetState": "a"}}}
    assert "endless loop" in report


def test_starting_data_is_never_reset_by_a_return_to_the_first_state():
    once, _ = machine({"a": {"on": {"GO": "b"}}, "b": {}}, context={"n": 0})
    again, report = machine({"a": {"on": {"GO": "a"}}}, context={"n": 0})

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
    ("state", "note"),
    [
        ({"activities": ["beep"]}, '"states.a.activities" was left out'),
        ({"on": {"GO": ["b", "a"]}}, 'to "a" can never be taken'),
        ({"on": {"GO": {}}}, '"GO" does nothing'),
        ({"on": {"*": "b"}}, "no wildcards"),
        ({"on": {"$go\n": "b"}}, 'became "go"'),
        ({"exit": "bye"}, 'Left out: "bye"'),
        ({"entry": "hi", "on": {"GO": "a"}}, 'enters "a" again'),
        ({"on": {"GO": ".h"}, "states": {"x": {}, "h": {"type": "history"}}}, "History is not kept"),
    ],
)
def test_nothing_is_dropped_or_changed_silently(state, note):
    assert note in machine({"a": state, "b": {}})[1]


def test_states_that_flatten_to_one_name_stay_apart():
    document, _ = machine({"a": {"initial": "b", "states": {"b": {}}}, "a.b": {}})

    assert list(document["states"]) == ["a.b", "a.b 2"]


def test_a_target_that_does_not_exist_is_kept_for_the_author_to_fix():
    document, _, report = import_definition(
        json.dumps({"initial": "a", "states": {"a": {"on": {"GO": "b"}}}})
    )

    assert [error.path for error in validate(document).errors] == ["states.a.events.GO.targetState"]
    assert 'No state "b"' in report[0].message


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"states": {"both": {"type": "parallel"}}}, '"a.both" is a parallel state'),
        ({"on": {"GO": {"target": ["a", "b"]}}}, "parallel targets"),
        ({"on": {"GO": 5}}, "states.a.on.GO must be an object, not a number"),
    ],
)
def test_what_cannot_be_flattened_is_refused_by_name(state, cause):
    assert cause in refusal({"initial": "a", "states": {"a": state}})
