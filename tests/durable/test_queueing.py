"""Queueing an event, and what that does to its instance."""

from datetime import date

import pytest

from statedeck import (
    IdempotencyConflictError,
    InvalidArgumentError,
    InvalidEventError,
    StaleInstanceError,
    WorkflowError,
    WorkflowInstanceBusyError,
)
from tests.durable.support import queue, settle
from tests.runtime.support import NO_SUCH_UUID, accepts, race, step, steps_of, workflow

ORDER = {"new": accepts(Go=step("charge", "log", to="paid"), Expire=step(to="gone", hours=1))}


def test_queueing_runs_no_command_and_captures_what_the_run_needs(runtime, start, called, clock):
    runtime.command("extra", best_effort=True)(lambda subject, ctx: None)
    order = start(
        {"new": accepts(Go=step("charge", "extra", to="paid"))}, context={"a": 1}, metadata={"m": 2}
    )
    before = order.get_instance()

    execution = queue(order, subject={"amount": 5}, trigger_metadata={"by": "test"}, actor="ada")

    assert (called, order.get_instance(), order.get_history()) == ([], before, [])
    assert runtime.get_execution(execution.uuid) == execution
    assert runtime.list_executions(order.uuid) == [execution]
    assert (execution.status, execution.attempts, execution.journal) == ("pending", 0, [])
    assert (execution.initial_context, execution.metadata) == ({"a": 1}, {"m": 2})
    assert (execution.subject, execution.trigger_metadata) == ({"amount": 5}, {"by": "test"})
    assert (execution.from_state, execution.instance_version) == ("new", 0)
    assert execution.definition == runtime.get_definition("order").to_dict()
    assert execution.best_effort_commands == ["extra"]
    assert execution.policy == runtime.options.execution_retry
    assert execution.created_at == execution.available_at == clock.now()


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"key": None}, InvalidArgumentError, "needs an idempotency key"),
        ({"subject": {"at": date(2030, 1, 1)}}, InvalidArgumentError, "subject.at"),
        ({"subject": "x" * 5_000_000}, InvalidArgumentError, "limit of 4 MB"),
        ({"event": "Nope"}, InvalidEventError, "does not accept"),
        ({"expected_version": 3}, StaleInstanceError, "has changed"),
    ],
)
def test_a_refusal_leaves_the_instance_free(runtime, start, arguments, error, words):
    order = start(ORDER)

    with pytest.raises(error, match=words):
        queue(order, **arguments)

    assert runtime.list_executions(order.uuid) == []
    assert order.trigger_event("Go").to_state == "paid"


def test_every_command_of_the_definition_must_be_registered(start):
    order = start({"new": accepts(Go=step("log", to="next")), "next": accepts(On=step("absent", to="done"))})

    with pytest.raises(WorkflowError, match='not registered: "absent"'):
        queue(order)


def test_a_repeated_key_gives_the_same_execution_in_whatever_status(runtime, start, called):
    order = start(ORDER)
    first = queue(order, idempotency_fingerprint="f")
    assert queue(order, idempotency_fingerprint="f") == first

    settle(runtime)

    again = queue(order, idempotency_fingerprint="f")
    assert (again.uuid, again.status, called) == (first.uuid, "completed", ["charge", "log"])
    with pytest.raises(IdempotencyConflictError, match="another fingerprint"):
        queue(order)
    with pytest.raises(IdempotencyConflictError, match='event "Go"'):
        queue(order, "Expire", idempotency_fingerprint="f")


def test_the_keys_of_queued_and_immediate_events_are_separate(runtime, start, called):
    order = start({"new": accepts(Go=step("log"))})
    order.trigger_event("Go", idempotency_key="key-1")

    queue(order)
    settle(runtime)

    assert called == ["log", "log"]


def test_of_racing_callers_one_queues(runtime, start):
    order = start(ORDER)

    outcomes = race(*[lambda key=key: queue(order, key=key) for key in "abcd"])

    assert sum(isinstance(each, WorkflowInstanceBusyError) for each in outcomes) == 3
    assert len(runtime.list_executions(order.uuid)) == 1


def test_the_guard_is_asked_once_at_queueing(runtime, start, seen):
    order = start({"new": accepts(Go=step("charge", "log", to="paid", guard="look"))})

    queue(order)
    assert len(seen) == 1
    settle(runtime)

    assert len(seen) == 1
    assert [verdict.name for verdict in order.get_history()[0].details.guards] == ["look"]


def test_a_rejection_completes_at_once(runtime, start, called):
    order = start({"new": accepts(Go=step("charge", to="paid", guard="never"), Note=step("log"))})

    execution = queue(order)

    assert (execution.status, execution.rejected_by) == ("completed", "never")
    assert execution.result.outcome == "guard-rejected"
    assert steps_of(order) == [("new", "Go", "new", "guard-rejected")]
    assert runtime.process_pending_executions().processed == 0
    assert order.trigger_event("Note").outcome == "success"


def test_a_busy_instance_refuses_everything_else(runtime, start, clock):
    order = start(ORDER)
    execution = queue(order)
    runtime.publish(workflow({"new": accepts(Go=step(to="paid"))}))

    for call in (
        lambda: order.trigger_event("Expire"),
        lambda: queue(order, key="another"),
        lambda: runtime.rearm_timeout(order.uuid),
        lambda: runtime.postpone_timeout(order.uuid, clock.now()),
    ):
        with pytest.raises(WorkflowInstanceBusyError, match=execution.uuid):
            call()
    for dry_run in (True, False):
        assert "busy" in runtime.migrate_instances("order", 1, 2, dry_run=dry_run).failed[0].error


def test_a_sweep_leaves_a_busy_instance_out_before_its_limit_and_takes_it_once_freed(runtime, start, clock):
    busy = start(ORDER)
    clock.advance(minutes=1)
    free = runtime.get_handle(runtime.create_instance("order").uuid)
    execution = queue(busy)
    clock.advance(hours=2)

    runtime.process_expired_workflows(limit=1)
    assert (busy.get_instance().current_state, free.get_instance().current_state) == ("new", "gone")

    runtime.cancel_execution(execution.uuid)
    runtime.process_expired_workflows()
    assert busy.get_instance().current_state == "gone"


def test_queueing_rolls_back_with_the_callers_transaction(runtime, start):
    order = start(ORDER)

    with pytest.raises(ZeroDivisionError), runtime.transaction():
        execution = queue(order)
        raise ZeroDivisionError

    assert runtime.get_execution(execution.uuid) is None
    assert order.trigger_event("Go").to_state == "paid"


def test_an_execution_keeps_the_rules_it_was_queued_under_and_counts_for_that_version(runtime, start):
    order = start(ORDER)
    runtime.publish(workflow({"new": accepts(Go=step("log", to="second"))}, versionPolicy="latest"))
    queue(order)
    runtime.publish(workflow({"new": accepts(Go=step("log", to="third"))}, versionPolicy="latest"))

    assert [each.active_instances for each in runtime.list_definition_versions("order")] == [1, 1, 0]
    settle(runtime)

    assert order.get_instance().current_state == "second"


def test_cancelling_frees_the_instance_unchanged_and_is_audited(runtime, start, called):
    order = start(ORDER)
    before, execution = order.get_instance(), queue(order)
    runtime.process_pending_executions()

    cancelled = runtime.cancel_execution(execution.uuid, actor="ada", reason="Wrong order")
    settle(runtime)

    assert (cancelled.status, len(cancelled.journal), called) == ("cancelled", 1, ["charge"])
    assert (order.get_instance(), order.get_history()) == (before, [])
    entry = runtime.store.get_audit(order.uuid, 1)[0]
    assert (entry.action, entry.actor, entry.reason) == ("cancel", "ada", "Wrong order")
    assert queue(order, key="again").status == "pending"


def test_retry_and_cancel_refuse_the_wrong_status_and_unknown_executions(runtime, start):
    execution = queue(start(ORDER))
    with pytest.raises(InvalidArgumentError, match="This one is pending"):
        runtime.retry_execution(execution.uuid)
    settle(runtime)
    with pytest.raises(InvalidArgumentError, match="already completed"):
        runtime.cancel_execution(execution.uuid)

    for unknown in (NO_SUCH_UUID, "nonsense"):
        assert runtime.get_execution(unknown) is None
        for call in (runtime.retry_execution, runtime.cancel_execution):
            with pytest.raises(InvalidArgumentError, match="no execution"):
                call(unknown)


def test_an_event_is_not_queued_to_wait_for_a_guard_that_is_missing(runtime, called):
    states = {"new": accepts(Go=step("log", to="next")), "next": accepts(On=step(guard="absent", to="done"))}
    runtime.register(workflow(states))

    with pytest.raises(WorkflowError, match='not registered: "absent"'):
        queue(runtime.get_handle(runtime.create_instance("order").uuid))
