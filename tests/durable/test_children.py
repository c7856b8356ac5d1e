"""Child workflows and their joins, each driven from the parent's creation."""

import pytest

from statedeck import CommandResult, ExpressionError, InvalidArgumentError, UnknownWorkflowError, limits
from statedeck.runtime.joins import is_awaited
from tests.durable.support import RUNS, WAITS, parent, queue, settle, starts, state_of
from tests.runtime.support import accepts, on_enter, race, step, steps_of, wait_until, workflow


@pytest.mark.parametrize("join", ["all", "any"])
@pytest.mark.parametrize(
    ("child", "items", "ended_in"),
    [
        (RUNS, [1], ["done"]),
        (RUNS, [], []),
        ({"working": on_enter("decline", to="done", error="failed")}, [1], ["failed"]),
        ({"done": on_enter("log")}, [1], ["done"]),
        ({"done": {}}, [1], ["done"]),
    ],
    ids=["ends in its chain", "no child", "ends in an error state", "terminal with a chain", "born ended"],
)
def test_no_join_waits_forever(runtime, family, subjects, join, child, items, ended_in):
    order, _ = family(parent(join, "collect"), child, items)

    settle(runtime)

    assert state_of(order) == "done"
    assert [[each["state"] for each in subject] for subject in subjects] == [ended_in]
    assert order.get_history()[0].trigger_metadata == {"source": "join"}


def test_a_loop_with_nothing_after_it_finishes(runtime, family):
    count = {"name": "count", "set": {"laps": "context.laps + 1"}}
    again = [{"guard": {"name": "more", "when": "context.laps < 3"}, "targetState": "new"}]
    states = parent()
    states["waiting"]["events"]["Joined"] |= {"commands": [count], "branches": again}
    order, _ = family(states, RUNS, laps=0)

    settle(runtime)

    assert (state_of(order), len(runtime.get_children(order.uuid))) == ("done", 6)
    joins = [each for each in order.get_history() if each.event_name == "Joined"]
    assert len({child["uuid"] for join in joins for child in join.details.subject}) == 6
    assert [len(join.details.subject) for join in joins] == [2, 2, 2]


def test_children_are_created_with_the_parents_commit_and_run_nothing_yet(runtime, family, called):
    order, children = family(parent(), RUNS, items=["x", "y"])

    assert [child.get_instance().context for child in children] == [{"n": "x"}, {"n": "y"}]
    assert called == []
    assert [each.event_name for each in runtime.list_executions(children[0].uuid)] == ["onEnter"]
    assert (runtime.get_parent(children[0].uuid).uuid, runtime.get_parent(order.uuid)) == (order.uuid, None)


def test_a_step_that_rolls_back_starts_no_child(runtime, family):
    order, _ = family({"new": accepts(Go={"commands": [starts(), {"name": "crash"}]})}, RUNS)

    with pytest.raises(ConnectionError):
        order.trigger_event("Go")

    assert runtime.store.count_instances("item") == {}


def test_a_queued_start_creates_its_children_once_at_the_end(runtime, family):
    go = {"commands": [starts(), {"name": "log"}, {"name": "log"}], "targetState": "waiting"}
    order, _ = family(parent() | {"new": accepts(Go=go)}, RUNS)
    queue(order)

    runtime.process_pending_executions()
    assert runtime.get_children(order.uuid) == []
    settle(runtime)

    assert (state_of(order), len(runtime.get_children(order.uuid))) == ("done", 2)


def test_a_childs_command_does_not_hold_its_parent(runtime, family, gate, background):
    order, _ = family(parent(waiting={"Note": step("log")}), {"working": on_enter("wait", to="done")}, [1])
    background(runtime.process_pending_executions)
    gate.wait_for()

    assert order.trigger_event("Note").outcome == "success"


def test_all_waits_for_the_last_child_and_lists_them_in_the_order_started(runtime, family, subjects):
    order, (first, second) = family(parent("all", "collect"), WAITS)

    second.trigger_event("Fail")
    settle(runtime)
    assert state_of(order) == "waiting"
    first.trigger_event("Finish")
    settle(runtime)

    assert subjects == [
        [
            {"uuid": first.uuid, "key": None, "state": "done", "context": {"n": 1}},
            {"uuid": second.uuid, "key": None, "state": "failed", "context": {"n": 2, "decline": 1}},
        ]
    ]


def test_any_fires_once_for_the_first_even_if_the_parent_stays(runtime, family, subjects):
    order, (first, second) = family(parent("any", "collect", to=None, waiting={"Note": step("log")}), WAITS)
    settle(runtime)
    assert subjects == []

    for act in (second, first):
        act.trigger_event("Finish")
        order.trigger_event("Note")
        settle(runtime)

    assert [[child["uuid"] for child in subject] for subject in subjects] == [[second.uuid]]


def test_children_that_ended_before_the_parent_began_to_wait_still_count(runtime, family):
    states = parent()
    states["new"]["onEnter"]["targetState"] = "elsewhere"
    order, _ = family(states | {"elsewhere": accepts(Wait=step(to="waiting"))}, RUNS)
    settle(runtime)

    order.trigger_event("Wait")
    settle(runtime)

    assert state_of(order) == "done"


def test_a_child_that_ends_by_timeout_wakes_its_parent(runtime, family, clock):
    order, _ = family(parent(), {"open": accepts(Expire=step(to="gone", hours=1))})
    settle(runtime)
    clock.advance(hours=1)

    runtime.process_expired_workflows()
    settle(runtime)

    assert state_of(order) == "done"


def test_the_last_two_children_racing_each_other_and_the_joiners_fire_it_once(runtime, family, subjects):
    family(parent("all", "collect"), WAITS, items=[])
    settle(runtime)
    for _ in range(10):
        subjects.clear()
        order = runtime.create_instance("order", {"items": [1, 2]})
        finish = [
            lambda child=child: (runtime.trigger_event(child.uuid, "Finish"), runtime.process_joins())
            for child in runtime.get_children(order.uuid)
        ]

        outcomes = race(*finish, runtime.process_joins, runtime.process_joins)
        settle(runtime)

        assert not any(isinstance(each, Exception) for each in outcomes)
        assert [len(subject) for subject in subjects] == [2]


@pytest.mark.parametrize("ending", ["completes", "is cancelled"])
def test_a_busy_parent_defers_its_join(runtime, family, ending):
    order, (child,) = family(parent(waiting={"Go": step("log")}), WAITS, [1])
    execution = queue(order)
    child.trigger_event("Finish")

    assert runtime.process_joins().processed == 0
    if ending == "is cancelled":
        runtime.cancel_execution(execution.uuid)
    settle(runtime)

    assert state_of(order) == "done"


def test_a_join_that_raises_backs_off_parks_and_can_be_rearmed(runtime, family, clock):
    divisors = []
    runtime.command("shaky")(lambda subject, ctx: 1 / len(divisors) and None)
    order, _ = family(parent("all", "shaky", waiting={"Note": step("log")}), RUNS)
    settle(runtime)

    order.trigger_event("Note")
    clock.advance(seconds=59)
    settle(runtime)
    assert len(runtime.get_failed_attempts(order.uuid)) == 1
    assert runtime.store.get_internals(order.uuid).incident_of("join").cause.kind == "failing_join"
    for _ in range(12):
        clock.advance(hours=1)
        settle(runtime)
    assert len(runtime.get_failed_attempts(order.uuid)) == 10
    assert runtime.store.get_internals(order.uuid).incident_of("join").cause.kind == "parked_join"

    divisors.append(1)
    runtime.rearm_timeout(order.uuid)
    settle(runtime)

    assert (state_of(order), runtime.store.get_internals(order.uuid).incident_of("join")) == ("done", None)


def test_a_rejected_join_is_asked_again_only_when_another_child_ends(runtime, family):
    runtime.guard("one is done")(lambda subject, ctx: any(child["state"] == "done" for child in subject))
    order, (first, second) = family(parent("any", guard="one is done", waiting={"Note": step("log")}), WAITS)
    first.trigger_event("Fail")
    settle(runtime)
    order.trigger_event("Note")
    settle(runtime)
    assert runtime.store.get_internals(order.uuid).incident_of("join").cause.handler == "one is done"

    second.trigger_event("Finish")
    settle(runtime)

    assert [outcome for _, event, _, outcome in steps_of(order) if event == "Joined"] == [
        "success",
        "guard-rejected",
    ]


def test_a_join_sent_by_hand_stops_the_waiting(runtime, family, subjects):
    order, (first, second) = family(
        parent("all", "collect", to=None, waiting={"End": step(to="done")}), WAITS
    )
    first.trigger_event("Finish")
    assert is_awaited(runtime.services, order.uuid, 0)

    order.trigger_event("Joined", override=True)
    second.trigger_event("Finish")
    settle(runtime)

    assert [[child["uuid"] for child in subject] for subject in subjects] == [[first.uuid]]
    assert not is_awaited(runtime.services, order.uuid, 0)


def test_a_parked_child_is_waited_for_until_it_is_cancelled(runtime, family):
    runtime.command("refuse")(lambda subject, ctx: CommandResult(ok=False))
    order, (child,) = family(parent(), {"done": on_enter("refuse")}, [1])
    settle(runtime)
    assert state_of(order) == "waiting"

    runtime.cancel_execution(runtime.list_executions(child.uuid)[0].uuid)
    settle(runtime)

    assert state_of(order) == "done"


def test_a_migration_onto_a_join_fires_it(runtime, family):
    order, _ = family({"new": accepts(Go=step(to="done"))}, RUNS)
    runtime.publish(workflow(parent()))

    runtime.migrate_instances("order", 1, 2, state_mapping={"new": "waiting"})
    settle(runtime)

    assert state_of(order) == "done"


def test_the_worker_runs_three_generations_to_the_end(runtime, start, run_worker):
    middle = parent()
    middle["new"]["onEnter"]["commands"] = [starts("leaf", "[1, 2, 3]")]
    runtime.register(workflow(middle, name="item"))
    runtime.register(workflow(RUNS, name="leaf"))
    order = start(parent(), context={"items": [1, 2, 3]})

    run_worker(runtime)

    wait_until(lambda: state_of(order) == "done")
    assert {at.state: count for at, count in runtime.store.count_instances("leaf").items()} == {"done": 9}
    wait_until(lambda: not runtime.store.find_jobs("join", runtime.now(), 1))


def test_a_workflow_that_starts_itself_stops_at_the_limit_of_generations(runtime, start):
    order = start({"new": {"onEnter": {"commands": [starts("order", for_each=None)]}}})

    settle(runtime)

    line = [order.get_instance()]
    while children := runtime.get_children(line[-1].uuid):
        line += children
    assert len(line) == 1 + limits.GENERATIONS
    assert "limit of 20 generations" in runtime.list_executions(line[-1].uuid)[0].last_error


@pytest.mark.parametrize(
    ("command", "data", "error", "words"),
    [
        (starts(), {"items": list(range(10_001))}, ExpressionError, "limit of 10,000 children"),
        (starts(for_each="context.text"), {"text": "abc"}, ExpressionError, "needs a list"),
        (starts(n="item.missing"), {"items": [{}]}, ExpressionError, "missing"),
        (starts("iten"), {"items": []}, UnknownWorkflowError, 'Did you mean "item"'),
        (starts(n="context.big"), {"items": [0] * 99, "big": "x" * 10**6}, ExpressionError, "over the limit"),
        (starts(n="context.big"), {"items": [0] * 10**4, "big": "x" * 7000}, InvalidArgumentError, "64 MB"),
    ],
)
def test_a_start_that_cannot_be_done_names_the_cause(runtime, family, command, data, error, words):
    order, _ = family({"new": accepts(Go={"commands": [command]})}, RUNS, **data)

    with pytest.raises(error, match=words):
        order.trigger_event("Go")

    assert runtime.get_failed_attempts(order.uuid)[0].handler == "spawn"
    assert runtime.get_children(order.uuid) == []


def test_a_loop_of_joins_that_have_no_children_backs_off(runtime, family, monkeypatch):
    monkeypatch.setattr("statedeck.jobs.kinds.join.MOST_IDLE_JOINS", 3)
    order, _ = family(parent(to="new"), RUNS, items=[])

    for joins in (3, 6):
        settle(runtime)
        assert [event for _, event, _, _ in steps_of(order)].count("Joined") == joins
        assert (
            "3 times in a row with no children"
            in runtime.store.get_internals(order.uuid).incident_of("join").message
        )
        runtime.rearm_timeout(order.uuid)


def test_joins_with_no_children_are_not_a_loop_if_something_comes_between(runtime, family, monkeypatch):
    monkeypatch.setattr("statedeck.jobs.kinds.join.MOST_IDLE_JOINS", 1)
    order, _ = family(parent(to="resting") | {"resting": accepts(Again=step(to="new"))}, RUNS, items=[])

    for _ in range(3):
        settle(runtime)
        assert order.trigger_event("Again").to_state == "waiting"


def test_a_child_that_waits_for_a_missing_handler_is_reported(runtime, family, database, open_runtime):
    family(parent(), RUNS)

    (problem,) = open_runtime(database).catalog.problems()

    assert (problem.workflow_name, '"charge"' in problem.message) == ("item", True)


def test_the_limit_on_childrens_data_covers_every_turn_of_a_queued_event(runtime, family, monkeypatch):
    monkeypatch.setattr(limits, "CHILDREN_BYTES", 3 * 1024)
    order, _ = family({"new": accepts(Go={"commands": [starts(), starts(name="again")]})}, RUNS)
    execution = queue(order)

    settle(runtime)

    assert "over the limit" in runtime.get_execution(execution.uuid).last_error
