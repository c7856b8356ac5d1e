"""Joins while their rules change, by a migration or by a new version under the policy "latest"."""

import pytest

from tests.durable.support import RUNS, WAITS, parent, queue, settle, state_of
from tests.runtime.support import PATIENCE_SECONDS, accepts, step, wait_until, workflow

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

    assert runtime.store.find_jobs("join", runtime.now(), 1) == []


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


ARRIVES = {"new": accepts(Go=step("wait", to="waiting")), "waiting": accepts(Joined=step(to="done"))}
JOINS = ARRIVES | {"waiting": parent()["waiting"]}


@pytest.fixture
def overtaken(runtime, gate, background):
    """Publishes a version, and lets a worker act on it, while a call under the old rules is running."""

    def overtaken(call, states, name="order"):
        running = background(call)
        gate.wait_for()
        publish_latest(runtime, states, name)
        settle(runtime)
        gate.open()
        return running.result(PATIENCE_SECONDS)

    return overtaken


def test_an_event_that_outlasts_the_publishing_of_a_join_still_reaches_it(runtime, start, overtaken):
    order = start(ARRIVES)

    assert overtaken(lambda: order.trigger_event("Go"), JOINS).to_state == "waiting"
    settle(runtime)

    assert state_of(order) == "done"


def test_a_worker_finds_an_instance_that_was_being_created_as_its_join_was_published(
    runtime, overtaken, run_worker, monkeypatch
):
    monkeypatch.setattr("statedeck.jobs.kinds.join.Join.prepare_seconds", 0)
    begins = {"new": {"onEnter": step("wait", to="waiting")}}
    runtime.publish(workflow(ARRIVES | begins))
    run_worker(runtime)

    order = overtaken(lambda: runtime.create_instance("order"), JOINS | begins)

    wait_until(lambda: runtime.get_instance(order.uuid).current_state == "done")


def test_a_child_ends_that_was_on_its_way_to_a_state_as_that_became_terminal(runtime, family, overtaken):
    order, (child,) = family(parent(), ARRIVES, items=[1])

    overtaken(lambda: child.trigger_event("Go"), ARRIVES | {"waiting": {}}, name="item")
    runtime.process_joins()
    settle(runtime)

    assert state_of(order) == "done"


def test_a_wakeup_is_not_judged_by_rules_older_than_itself(runtime, family, background, monkeypatch):
    order, _ = family(NO_JOIN, RUNS)
    while runtime.process_pending_executions().processed:
        pass

    def publish_first(uuid):
        monkeypatch.undo()
        background(publish_latest, runtime, parent()).result(PATIENCE_SECONDS)
        return runtime.store.get_jobs(uuid)

    monkeypatch.setattr(runtime.store, "get_jobs", publish_first)
    runtime.process_joins()

    assert state_of(order) == "done"


def test_a_parent_that_waits_under_a_new_join_is_woken_again_only_once_an_hour(runtime, family, clock):
    order, _ = family(NO_JOIN, WAITS)
    publish_latest(runtime, parent())
    settle(runtime)

    def woken():
        runtime.catalog.join_rechecks.recheck_joins()
        return [due.instance_uuid for due in runtime.store.find_jobs("join", runtime.now(), 5)]

    assert woken() == []
    clock.advance(hours=1)
    assert woken() == [order.uuid]


def test_an_instance_with_no_parent_is_not_woken_when_its_state_becomes_terminal(runtime, start):
    start(WAITS)

    publish_latest(runtime, {"open": {}})
    runtime.catalog.join_rechecks.recheck_joins()

    assert runtime.store.find_jobs("join", runtime.now(), 1) == []


def test_a_join_that_a_pinned_version_gives_back_is_found_though_publishing_missed_it(
    runtime, family, monkeypatch
):
    order, _ = family(parent(), RUNS)
    publish_latest(runtime, NO_JOIN)
    settle(runtime)
    assert state_of(order) == "waiting"
    monkeypatch.setattr(runtime.catalog.join_rechecks, "wakeups_for", lambda new, now: [])

    runtime.publish(workflow(NO_JOIN))
    settle(runtime)

    assert state_of(order) == "done"
