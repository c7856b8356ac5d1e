"""Joins on parents and in regions: each has its own children, and none disturbs another."""

import pytest

from statedeck import ChildrenOpenError, InvalidArgumentError
from statedeck.jobs.kinds.join import Join
from statedeck.jobs.queue import claim
from tests.durable.support import WAITS, settle, starts
from tests.runtime.support import race, workflow


def spawn(*labels):
    return {"commands": [starts(for_each=repr(list(labels)), name="spawn_" + "_".join(labels))]}


def region(name, *labels, join="all", **event):
    """Starts children, and is done when it has joined them. `Poke` enters another of its states."""
    joined = {"join": join, "commands": [{"name": "note"}], "targetState": f"{name}_done", **event}
    waiting = {"events": {f"Join_{name}": {key: each for key, each in joined.items() if each}}}
    return {
        "states": {
            f"{name}_waiting": waiting | ({"onEnter": spawn(*labels)} if labels else {}),
            f"{name}_done": {"final": True},
        }
    }


CLOCK = {
    "states": {
        "tick": {"events": {"Poke": {"targetState": "tock"}}},
        "tock": {"events": {"Poke": {"targetState": "tick"}}},
    }
}


def chart(regions, more=None, **keys):
    states = {"both": {"parallel": True, "states": regions, **keys}, "done": {}, **(more or {})}
    return {"name": "order", "initialState": "both", "states": states}


@pytest.fixture
def joined(runtime):
    """For each join that ran its command: its state, and the labels of its children."""
    joined = []
    runtime.command("note")(
        lambda subject, ctx: joined.append((ctx.from_state, [each["context"]["n"] for each in subject]))
    )
    return joined


@pytest.fixture
def begin(runtime, called, joined):
    def begin(definition):
        runtime.register(workflow(WAITS, name="item"))
        runtime.register(definition)
        return runtime.get_handle(runtime.create_instance("order").uuid)

    return begin


def finish(runtime, order, *labels):
    for child in runtime.get_children(order.uuid):
        if child.context["n"] in labels and child.current_state == "open":
            runtime.trigger_event(child.uuid, "Finish")
    settle(runtime)


def leaves(order):
    return order.get_instance().active_states


def incidents(runtime, order):
    return sorted(
        (each.cause.kind, each.cause.state) for each in runtime.store.get_internals(order.uuid).incidents
    )


def test_each_region_joins_only_its_own_children(runtime, begin, joined):
    regions = {"a": region("a", "a1", "a2"), "b": region("b", "b1")}
    order = begin(chart(regions, onDone={"targetState": "done"}))

    finish(runtime, order, "a1", "b1")
    assert (leaves(order), joined) == (["a_waiting", "b_done"], [("b_waiting", ["b1"])])

    finish(runtime, order, "a2")
    assert (leaves(order), joined[1:]) == (["done"], [("a_waiting", ["a1", "a2"])])


def test_children_started_outside_the_regions_are_awaited_in_each(runtime, begin, joined):
    regions = {"a": region("a", join="any"), "b": region("b", "b1")}
    order = begin(chart(regions, onEnter=spawn("x", "y")))

    finish(runtime, order, "x", "b1")
    assert joined == [("a_waiting", ["x"])]

    finish(runtime, order, "y")
    assert [(state, sorted(labels)) for state, labels in joined[1:]] == [("b_waiting", ["b1", "x", "y"])]


def test_a_parents_join_keeps_the_children_that_a_join_inside_it_has_had(runtime, begin, joined):
    everything = {"All": {"join": "all", "commands": [{"name": "note"}], "targetState": "done"}}
    order = begin(chart({"a": region("a", "a1", "a2", join="any"), "clock": CLOCK}, events=everything))

    finish(runtime, order, "a1")
    assert leaves(order) == ["a_done", "tick"]

    finish(runtime, order, "a2")
    assert joined == [("a_waiting", ["a1"]), ("both", ["a1", "a2"])]


def test_a_later_join_gets_only_the_children_that_no_join_has_had(runtime, begin, joined):
    forgets = {"states": {"b_done": {"final": True, "onEnter": spawn("b1")}}}
    last = {
        "last": {"events": {"Rest": {"join": "all", "commands": [{"name": "note"}], "targetState": "done"}}}
    }
    order = begin(chart({"a": region("a", "a1"), "b": forgets}, last, onDone={"targetState": "last"}))

    finish(runtime, order, "a1", "b1")

    assert joined == [("a_waiting", ["a1"]), ("last", ["b1"])]
    assert runtime.store.get_internals(order.uuid).join_state.other_rounds == ()


def test_a_join_that_has_fired_and_stayed_is_not_fired_again_by_another_region(runtime, begin, joined):
    order = begin(chart({"a": region("a", "a1", targetState=None), "b": region("b", "b1"), "clock": CLOCK}))
    finish(runtime, order, "a1")

    order.trigger_event("Poke")
    finish(runtime, order, "b1")

    assert joined == [("a_waiting", ["a1"]), ("b_waiting", ["b1"])]


def test_each_join_has_its_own_failure_and_rejection_whatever_other_regions_do(
    runtime, begin, called, joined, clock
):
    regions = {
        "a": region("a", "a1", commands=[{"name": "crash"}]),
        "b": region("b", "b1", guard={"name": "never"}),
        "c": region("c", "c1"),
        "clock": CLOCK,
    }
    order = begin(chart(regions))

    finish(runtime, order, "a1", "b1", "c1")
    order.trigger_event("Poke")
    settle(runtime)

    assert (called.count("crash"), joined) == (1, [("c_waiting", ["c1"])])
    assert [each.outcome for each in order.get_history()].count("guard-rejected") == 1
    assert incidents(runtime, order) == [("failing_join", "a_waiting"), ("refused_join", "b_waiting")]
    clock.advance(minutes=1)
    settle(runtime)
    assert runtime.store.get_internals(order.uuid).join_state.wait_in("a_waiting").retry.attempts == 2


def test_leaving_a_joins_state_resolves_its_incident_and_no_other(runtime, begin):
    regions = {name: region(name, f"{name}1", guard={"name": "never"}) for name in "ab"}
    regions["a"]["states"]["a_waiting"]["events"]["Skip"] = {"targetState": "a_done"}
    order = begin(chart(regions))
    finish(runtime, order, "a1", "b1")

    order.trigger_event("Skip")

    assert incidents(runtime, order) == [("refused_join", "b_waiting")]


def test_a_join_sent_by_hand_gets_only_its_own_ended_children(runtime, begin, joined):
    order = begin(chart({"a": region("a", "a1", "a2"), "b": region("b", "b1", "b2")}))
    finish(runtime, order, "a1", "b1")

    with pytest.raises(ChildrenOpenError, match="1 child"):
        order.trigger_event("Join_a")
    with pytest.raises(InvalidArgumentError, match="always the children"):
        order.trigger_event("Join_a", [], override=True)
    order.trigger_event("Join_a", override=True)
    finish(runtime, order, "b2")

    assert joined == [("a_waiting", ["a1"]), ("b_waiting", ["b1", "b2"])]


def test_an_event_that_passes_outwards_never_reaches_a_join_of_its_name(runtime, begin, joined):
    inner = {"states": {"idle": {"events": {"All": {"guard": {"name": "never"}, "targetState": "idle"}}}}}
    everything = {"All": {"join": "all", "commands": [{"name": "note"}], "targetState": "done"}}
    order = begin(chart({"a": inner, "clock": CLOCK}, events=everything, onEnter=spawn("x")))

    assert order.trigger_event("All", [{"context": {"n": "forged"}}]).outcome == "guard-rejected"
    finish(runtime, order, "x")

    assert joined == [("both", ["x"])]


def test_joins_of_one_name_each_take_only_their_own_states_transition(runtime, begin, joined):
    regions = {name: region(name, f"{name}1") for name in "ab"}
    for name, body in regions.items():
        events = body["states"][f"{name}_waiting"]["events"]
        events["Done"] = events.pop(f"Join_{name}")
    order = begin(chart(regions))

    finish(runtime, order, "b1")
    assert leaves(order) == ["a_waiting", "b_done"]

    other = runtime.get_handle(runtime.create_instance("order").uuid)
    other.trigger_event("Done", override=True, state="b_waiting")
    assert leaves(other) == ["a_waiting", "b_done"]


def test_a_worker_that_dies_in_one_join_is_not_counted_against_another(runtime, begin, joined, clock):
    order = begin(chart({"a": region("a", "a1"), "b": region("b", "b1")}))
    first, second = runtime.get_children(order.uuid)
    runtime.trigger_event(second.uuid, "Finish")
    claim(Join(runtime, order.uuid))
    runtime.trigger_event(first.uuid, "Finish")

    clock.advance(hours=1)
    settle(runtime)
    assert (joined, incidents(runtime, order)) == ([("a_waiting", ["a1"])], [("failing_join", "b_waiting")])

    clock.advance(hours=1)
    settle(runtime)
    assert (joined[1:], incidents(runtime, order)) == ([("b_waiting", ["b1"])], [])


def test_racing_children_joiners_and_events_fire_each_join_once(runtime, begin, joined):
    begin(chart({"a": region("a", "a1"), "b": region("b", "b1"), "clock": CLOCK}, onEnter=spawn("x")))
    for _ in range(8):
        joined.clear()
        order = runtime.create_instance("order")
        ending = [
            lambda child=child: (runtime.trigger_event(child.uuid, "Finish"), runtime.process_joins())
            for child in runtime.get_children(order.uuid)
        ]

        outcomes = race(
            *ending, runtime.process_joins, lambda order=order: runtime.trigger_event(order.uuid, "Poke")
        )
        settle(runtime)

        assert [each for each in outcomes if isinstance(each, Exception)] == []
        assert sorted((state, sorted(labels)) for state, labels in joined) == [
            ("a_waiting", ["a1", "x"]),
            ("b_waiting", ["b1", "x"]),
        ]


def test_a_migration_that_renames_regions_keeps_each_joins_children_and_repeats_none(runtime, begin, joined):
    def regions(a, b, c):
        named = {a: region(a, "a1", targetState=None), b: region(b, "b1"), c: region(c, "c1")}
        return chart(named)

    order = begin(regions("a", "b", "c"))
    finish(runtime, order, "a1")
    renamed = regions("p", "q", "r") | {"version": 2}
    for name, body in renamed["states"]["both"]["states"].items():
        del body["states"][f"{name}_waiting"]["onEnter"]
    runtime.publish(renamed)

    mapping = {"a_waiting": "p_waiting", "b_waiting": "r_waiting", "c_waiting": "q_waiting"}
    assert len(runtime.migrate_instances("order", 1, 2, state_mapping=mapping).migrated) == 1
    finish(runtime, order, "c1")

    assert joined == [("a_waiting", ["a1"]), ("q_waiting", ["c1"])]


def test_under_latest_a_join_that_is_added_to_a_parent_applies_at_once(runtime, begin, joined):
    def version(number, **keys):
        return chart({"clock": CLOCK}, onEnter=spawn("x"), **keys) | {
            "version": number,
            "versionPolicy": "latest",
        }

    order = begin(version(1))
    finish(runtime, order, "x")

    runtime.publish(
        version(2, events={"All": {"join": "all", "commands": [{"name": "note"}], "targetState": "done"}})
    )
    settle(runtime)

    assert (leaves(order), joined) == (["done"], [("both", ["x"])])
