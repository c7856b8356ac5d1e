"""Children that are joined by region, named by their parent, and ended with it."""

import pytest

from statedeck import Runtime
from statedeck.definition import load_definition
from statedeck.operations.authoring.live_start import live_start
from statedeck.store import MemoryStore
from statedeck.testing import FakeClock, Harness, replay, simulate
from tests.replay.support import renamed
from tests.replay.test_statecharts import changed, told

TASK = {
    "name": "task",
    "initialState": "open",
    "states": {
        "open": {
            "events": {
                "Finish": {"targetState": "done"},
                "Cancel": {"targetState": "cancelled"},
                "Lapse": {"timeout": {"afterHours": 9}, "targetState": "cancelled"},
            }
        },
        "done": {},
        "cancelled": {},
    },
}


def start(name, on_parent_end):
    config = {
        "workflow": "task",
        "key": f"'{name}-1'",
        "metadata": {"of": f"'{name}'"},
        "onParentEnd": on_parent_end,
    }
    return {"commands": [{"name": f"book {name}", "start": config}]}


def region(name, on_parent_end):
    join = {"join": "all", "targetState": f"has {name}", "saveAs": name}
    waiting = {"onEnter": start(name, on_parent_end), "events": {f"Got {name}": join}}
    return {"states": {f"needs {name}": waiting, f"has {name}": {"final": True}}}


TRIP = {
    "name": "trip",
    "initialState": "booking",
    "states": {
        "booking": {
            "parallel": True,
            "onDone": {"targetState": "booked"},
            "events": {"Abandon": {"targetState": "abandoned"}},
            "states": {"air": region("flight", "terminate"), "bed": region("hotel", {"send": "Cancel"})},
        },
        "booked": {},
        "abandoned": {},
    },
}


def test_each_join_awaits_its_own_region_s_stand_in_and_sees_that_it_was_terminated():
    steps = [{"terminate": True, "child": 1}]
    expect = {"activeStates": ["has flight", "needs hotel"], "terminatedChildren": 1}
    simulation = simulate(TRIP, {"steps": steps, "expect": expect})
    assert simulation.failures == []
    (child,) = simulation.steps[-1].context["flight"]
    assert (child["key"], child["terminated"]) == ("flight-1", True)


def test_when_the_parent_ends_a_stand_in_is_terminated_or_shows_what_it_was_sent():
    scenario = {"steps": [{"send": "Abandon"}], "expect": {"terminatedChildren": 0, "terminated": True}}
    simulation = simulate(TRIP, scenario)
    fates = [(each.terminated, each.was_sent, each.trouble) for each in simulation.steps[-1].children]
    assert fates == [(True, None, None), (False, "Cancel", None)]
    assert simulation.failures == [
        "At the end: Expected the instance to be terminated, but it is not.",
        "At the end: Expected 0 of the children to be terminated, but found 1.",
    ]


def test_a_real_child_takes_the_event_or_says_why_it_cannot():
    scenario = {"steps": [{"send": "Abandon"}]}
    assert simulate(TRIP, scenario, children=[TASK]).steps[-1].children[1].state == "cancelled"
    deaf = renamed(TASK, "Cancel", "Drop")
    assert (
        'could not be sent "Cancel"'
        in simulate(TRIP, scenario, children=[deaf]).steps[-1].children[1].trouble
    )


@pytest.mark.parametrize("children", [[TASK], []], ids=["real", "stand-ins"])
def test_a_copy_of_a_live_parent_keeps_the_region_and_fate_of_each_child(children):
    harness = Harness(TASK, TRIP)
    run = harness.start("trip")
    start = live_start(harness.runtime, run.instance, load_definition(TRIP))
    steps = [
        {"end": "done", "child": 2, "expect": {"activeStates": ["needs flight", "has hotel"]}},
        {"send": "Abandon", "expect": {"terminatedChildren": 1}},
    ]
    assert simulate(TRIP, {"start": start, "steps": steps}, children=children).failures == []


def test_a_terminated_instance_is_copied_as_one():
    runtime = Runtime(MemoryStore(), clock=FakeClock())
    runtime.publish(TASK)
    instance = runtime.terminate_instance(runtime.create_instance("task").uuid)
    start = live_start(runtime, instance, load_definition(TASK))
    scenario = {
        "start": start,
        "steps": [{"advance": {"days": 1}}],
        "expect": {"state": "open", "terminated": True},
    }
    assert simulate(TASK, scenario).failures == []


def test_a_replay_ends_where_the_instance_was_terminated():
    harness = Harness(TASK)
    run = harness.start()
    harness.advance(hours=2)
    run.terminate()
    harness.advance(days=2)
    record = run.export_record()

    assert replay(record).matched
    assert told(record, changed({"open.events.Lapse.timeout": {"afterHours": 3}}, TASK)) == []
    assert told(record, changed({"open.events.Lapse.timeout": {"afterHours": 1}}, TASK)) == [
        'The timeout of "open" would have fired before it was terminated.'
    ]


def test_a_replay_follows_the_joins_of_each_region_and_what_children_are_given():
    harness = Harness(TASK, TRIP)
    run = harness.start("trip")
    harness.advance(hours=1)
    run.children[1].send("Finish")
    harness.advance(hours=1)
    run.send("Abandon")
    harness.advance(hours=1)
    record = run.export_record()

    assert replay(record).matched and told(record, renamed(TRIP, "bed", "room")) == []
    assert told(record, changed({"needs hotel.events.Got hotel.join": "any"}, TRIP)) == []
    assert told(record, changed({"needs hotel.onEnter": start("hotel", "leave")}, TRIP)) == []
    assert told(record, changed({"needs flight.onEnter": start("flight", "leave")}, TRIP)) == [
        'The onParentEnd of "book flight" has changed, and a child may have been running at the end.'
    ]
    assert told(record, renamed(TRIP, "'hotel-1'", "'room-1'"))[0] == (
        'Command "book hotel" now gives its children other keys.'
    )
