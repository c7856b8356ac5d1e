"""Joins while their rules change, by a migration or by a new version under the policy "latest"."""

import pytest

from tests.durable.support import RUNS, WAITS, parent, queue, settle, state_of
from tests.runtime.support import accepts, step, workflow

NO_JOIN = parent() | {"waiting": accepts(Joined=step(to="done"), Go=step("log"))}


def publish_latest(runtime, states, name="order"):
    runtime.publish(workflow(states, name=name, versionPolicy="latest"))


@pytest.mark.parametrize("first", [NO_JOIN, parent("all")], ids=["it had none", "it was all"])
def test_a_join_that_a_latest_version_brings_fires_for_children_that_have_ended(runtime, family, first):
    order, (child, _) = family(first, WAITS)
    child.trigger_event("Finish")
    settle(runtime)

    publish_latest(runtime, parent("any"))
    settle(runtime)

    assert state_of(order) == "done"


def test_a_join_outlasts_a_latest_version_that_lacked_its_state(runtime, family):
    order, _ = family(parent(), RUNS)
    publish_latest(runtime, {"new": accepts(Go=step(to="done"))})
    settle(runtime)

    runtime.publish(workflow(parent()))
    settle(runtime)

    assert state_of(order) == "done"


def test_an_execution_under_older_rules_wakes_the_join_of_the_latest(runtime, family):
    order, _ = family(NO_JOIN, WAITS, items=[])
    queue(order)
    publish_latest(runtime, parent())
    runtime.process_joins()

    settle(runtime)

    assert state_of(order) == "done"


def test_a_child_ends_when_a_latest_version_makes_its_state_terminal(runtime, family):
    order, _ = family(parent(), WAITS)
    settle(runtime)

    publish_latest(runtime, {"open": {}}, name="item")
    runtime.process_joins()
    settle(runtime)

    assert state_of(order) == "done"


def test_a_version_that_changes_no_join_wakes_nobody(runtime, family):
    family(parent(), WAITS)
    settle(runtime)

    runtime.publish(workflow(parent("any")))
    publish_latest(runtime, parent("all", "log"))

    assert runtime.store.find_woken(runtime.now(), 1) == []


def test_renaming_the_state_of_a_join_that_has_fired_does_not_fire_it_again(runtime, family, subjects):
    states = parent("all", "collect", to=None, waiting={"End": step(to="done")})
    family(states, RUNS)
    settle(runtime)
    runtime.publish(workflow({"new": accepts(Go=step(to="renamed")), "renamed": states["waiting"]}))

    assert runtime.migrate_instances("order", 1, 2, state_mapping={"waiting": "renamed"}).migrated
    settle(runtime)

    assert [len(subject) for subject in subjects] == [2]


@pytest.mark.parametrize("broken", [parent("all", "crash"), parent(guard="never")], ids=["raises", "rejects"])
def test_a_migration_tries_a_stuck_join_again(runtime, family, broken):
    order, _ = family(broken, RUNS)
    settle(runtime)
    runtime.publish(workflow(parent()))

    runtime.migrate_instances("order", 1, 2)
    settle(runtime)

    assert state_of(order) == "done"
