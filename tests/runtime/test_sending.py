"""What reaches an event from its caller, and what a refusal tells, whether it is sent or queued."""

from datetime import timedelta

import pytest

from statedeck import (
    DefinitionConflictError,
    DuplicateKeyError,
    IdempotencyConflictError,
    IdempotencyInProgressError,
    InvalidArgumentError,
    InvalidInputError,
    StaleInstanceError,
    WorkflowError,
    WorkflowInstanceBusyError,
    WorkflowInstanceNotFoundError,
)
from tests.runtime.support import NO_SUCH_UUID, accepts, on_enter, step, workflow

pytestmark = pytest.mark.parametrize("database", ["memory"], indirect=True)


@pytest.fixture(params=["trigger_event", "enqueue_event"])
def send(request, runtime):
    def send(uuid, event="Go", subject=None, **options):
        return getattr(runtime, request.param)(uuid, event, subject, **{"idempotency_key": "k", **options})

    return send


def refusal(kind, call, *arguments, **options):
    with pytest.raises(kind) as raised:
        call(*arguments, **options)
    return raised.value


def test_the_subject_is_checked_and_reaches_the_guard_and_the_sender_reaches_history(start, send):
    guard, schema = {"name": "small", "when": "subject.n < 5"}, {"required": ["n"]}
    order = start({"new": accepts(Go={"guard": guard, "input": schema, "targetState": "done"})})
    before = order.get_instance()

    refusal(InvalidInputError, send, order.uuid, subject={})
    first, again = (send(order.uuid, subject={"n": 5}, actor="ada", reason="Why not") for _ in range(2))

    assert (first, first.rejected_by, order.get_instance()) == (again, "small", before)
    assert [(each.actor, each.reason) for each in order.get_history()] == [("ada", "Why not")]


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"actor": 7}, "actor"),
        ({"reason": 7}, "reason"),
        ({"expected_version": -1}, "expectedVersion"),
        ({"trigger_metadata": []}, "triggerMetadata"),
    ],
)
def test_a_bad_argument_is_named(send, options, name):
    with pytest.raises(InvalidArgumentError, match=rf"\b{name}\b"):
        send(NO_SUCH_UUID, **options)


@pytest.mark.parametrize("uuid", [NO_SUCH_UUID, "nonsense"])
def test_an_unknown_instance_is_named(send, uuid):
    assert refusal(WorkflowInstanceNotFoundError, send, uuid).workflow_instance_uuid == uuid


def test_a_stale_caller_and_a_reused_key_are_told_what_differs(start, send):
    order = start({"new": accepts(Go=step("log"), Other=step("log"))})

    stale = refusal(StaleInstanceError, send, order.uuid, expected_version=3)
    send(order.uuid)
    reused = refusal(IdempotencyConflictError, send, order.uuid, "Other")
    changed = refusal(IdempotencyConflictError, send, order.uuid, idempotency_fingerprint="new")

    assert "at version 0, not 3" in str(stale)
    assert 'with event "Go".' in str(reused)
    assert "with another fingerprint." in str(changed)
    assert {each.workflow_instance_uuid for each in (stale, reused, changed)} == {order.uuid}


def test_a_guard_cannot_reuse_its_own_key_and_that_is_a_failed_attempt(runtime, start, send):
    runtime.guard("again")(lambda subject, ctx: send(ctx.instance_uuid))
    order = start({"new": accepts(Go=step(guard="again", to="done"))})

    error = refusal(IdempotencyInProgressError, send, order.uuid)

    assert (error.workflow_instance_uuid, 'key "k" is still running' in str(error)) == (order.uuid, True)
    assert [(each.event_name, each.handler) for each in runtime.get_failed_attempts(order.uuid)] == [
        ("Go", "again")
    ]


def test_a_guard_runs_in_the_transaction_of_its_call(runtime, start, send):
    runtime.guard("reach")(lambda subject, ctx: ctx.connection)
    order = start({"new": accepts(Go=step(guard="reach", to="done"))})

    assert "This store has no SQL connection" in str(refusal(WorkflowError, send, order.uuid))


def test_a_busy_instance_says_whether_to_wait_or_to_act(runtime, start, send):
    order = start({"new": accepts(Go=step("decline"))})
    order.enqueue_event("Go", idempotency_key="first")

    waiting = refusal(WorkflowInstanceBusyError, send, order.uuid)
    runtime.process_pending_executions()
    parked = refusal(WorkflowInstanceBusyError, send, order.uuid)

    assert (waiting.workflow_instance_uuid, "Wait for it" in str(waiting)) == (order.uuid, True)
    assert "retry or cancel" in str(parked)


def test_a_taken_business_key_names_its_holder_even_while_that_is_being_created(runtime):
    refusals = []

    def create():
        return runtime.create_instance("order", key="A-1")

    runtime.command("again")(lambda subject, ctx: refusals.append(refusal(DuplicateKeyError, create)))
    runtime.register(workflow({"new": on_enter("again", to="done")}))

    holder = create()
    refusals.append(refusal(DuplicateKeyError, create))

    assert [(each.workflow_instance_uuid, each.workflow_name, each.key) for each in refusals] == [
        (holder.uuid, "order", "A-1")
    ] * 2


def test_creating_under_one_business_key_does_not_hold_up_another(database, open_runtime, background):
    runtime = open_runtime(database, lock_timeout=timedelta(milliseconds=50))
    runtime.publish(workflow({"new": {}}))

    with runtime.transaction():
        runtime.create_instance("order", key="A-1")

        assert background(runtime.create_instance, "order", key="A-2").result().key == "A-2"


def test_a_join_sent_by_hand_gets_the_ended_children_and_cannot_bring_a_subject(runtime, start):
    spawn = {"commands": [{"name": "spawn", "start": {"workflow": "item"}}]}
    join = {"join": "all", "commands": [{"name": "note", "set": {"got": "subject"}}]}
    runtime.register(workflow({"done": {}}, name="item"))
    order = start({"new": accepts(Spawn=spawn, Join=join)})
    order.trigger_event("Spawn")
    runtime.process_pending_executions()
    (child,) = runtime.get_children(order.uuid)

    order.trigger_event("Join")
    assert child.uuid in str(order.get_instance().context["got"])
    with pytest.raises(InvalidArgumentError, match="always the children"):
        order.trigger_event("Join", "mine")


def test_a_creation_is_kept_with_what_it_was_given_and_starts_its_children(runtime, start):
    runtime.register(workflow({"done": {}}, name="item"))
    spawn = {"commands": [{"name": "spawn", "start": {"workflow": "item"}}], "targetState": "waiting"}

    order = start({"new": {"onEnter": spawn}}, context={"n": 1})

    assert runtime.store.get_creation(order.uuid).context == {"n": 1}
    assert [child.workflow_name for child in runtime.get_children(order.uuid)] == ["item"]


def test_a_creations_commands_run_in_its_transaction(runtime, start):
    runtime.command("reach")(lambda subject, ctx: ctx.connection)

    error = refusal(WorkflowError, start, {"new": on_enter("reach", to="done")})

    assert "This store has no SQL connection" in str(error)


def test_a_workflow_that_clashes_with_its_stored_version_stops_no_other(runtime, database, open_runtime):
    runtime.publish(workflow({"new": {}}))
    runtime.publish(workflow({"new": {}}, name="item"))
    edited = open_runtime(database)
    edited.register(workflow({"other": {}}, version=1))

    refusal(DefinitionConflictError, edited.create_instance, "order")

    assert edited.create_instance("item").workflow_name == "item"
