"""Checkpoints, retries and parking."""

from datetime import timedelta

import pytest

from statedeck import CommandResult, WorkflowError
from statedeck.operations.reporting.documents import history_documents, to_json
from tests.durable.support import queue, settle
from tests.runtime.support import accepts, on_enter, step, steps_of


@pytest.fixture
def flaky(runtime):
    """The command "flaky", which raises while `failures` lasts. `contexts` has each ctx it was given."""

    def flaky(subject, ctx):
        flaky.contexts.append(ctx)
        ctx.context["tries"] = ctx.context.get("tries", 0) + 1
        if len(flaky.contexts) <= flaky.failures:
            raise ConnectionError("gateway down")

    flaky.contexts, flaky.failures = [], 2
    return runtime.command("flaky")(flaky)


def test_a_poll_runs_one_command_and_the_instance_changes_only_at_the_end(runtime, start, called, observed):
    order = start({"new": accepts(Go=step("charge", "log", to="paid")), "paid": on_enter("log", to="done")})
    before, uuid = order.get_instance(), queue(order).uuid
    observed.clear()

    for expected in (["charge"], ["charge", "log"]):
        polled = runtime.process_pending_executions()
        assert (polled.processed, polled.progressed, called) == (1, [uuid], expected)
        assert (order.get_instance(), order.get_history(), observed) == (before, [], [])
        assert runtime.get_execution(uuid).lease_token is None
    assert runtime.process_pending_executions().completed == [uuid]

    execution = runtime.get_execution(uuid)
    assert [(each.id, each.name, each.context) for each in execution.journal] == [
        ("0", "charge", {"charge": 1}),
        ("1", "log", {"charge": 1, "log": 1}),
        ("2", "log", {"charge": 1, "log": 2}),
    ]
    assert (execution.status, execution.result.to_state) == ("completed", "done")
    assert execution.result.history_uuid == order.get_history()[0].uuid
    assert [event.to_state for event in observed] == ["paid", "done"]


def test_an_event_with_no_commands_completes_in_one_poll(runtime, start):
    uuid = queue(start({"new": accepts(Go=step(to="done"))})).uuid

    assert runtime.process_pending_executions().completed == [uuid]


def test_a_poll_takes_the_earliest_first_and_refuses_a_transaction(runtime, start, clock):
    first = start({"new": accepts(Go=step(to="done"))})
    uuids = []
    for order in (first, *(runtime.get_handle(runtime.create_instance("order").uuid) for _ in range(4))):
        uuids.append(queue(order).uuid)
        clock.advance(seconds=1)

    with runtime.transaction(), pytest.raises(WorkflowError, match="inside a transaction"):
        runtime.process_pending_executions()
    assert runtime.process_pending_executions(limit=3).completed == uuids[:3]


def test_a_command_that_raises_backs_off_and_sees_the_same_ids_each_time(
    runtime, start, flaky, called, clock
):
    order = start({"new": accepts(Go=step("charge", "flaky", to="paid"))})
    uuid, queued_at = queue(order).uuid, clock.now()

    for attempts, wait in ((1, 1), (2, 2)):
        settle(runtime)
        execution = runtime.get_execution(uuid)
        assert (execution.status, execution.attempts) == ("pending", attempts)
        assert (execution.last_error, len(flaky.contexts)) == ("gateway down", attempts)
        assert execution.available_at == clock.now() + timedelta(seconds=wait)
        clock.advance(seconds=wait)
    settle(runtime)

    assert (order.get_instance().context, called) == ({"charge": 1, "tries": 1}, ["charge"])
    assert [ctx.durable.attempt for ctx in flaky.contexts] == [1, 2, 3]
    assert {(ctx.durable.idempotency_key, ctx.now, ctx.transition_uuid) for ctx in flaky.contexts} == {
        (f"{uuid}:1", queued_at, order.get_history()[0].transition_uuid)
    }
    execution = runtime.get_execution(uuid)
    assert ([each.attempts for each in execution.journal], execution.last_error) == ([1, 3], None)
    assert [each.handler for each in runtime.get_failed_attempts(order.uuid)] == ["flaky"] * 2
    assert order.get_instance().last_transition_at == clock.now()


def test_the_last_attempt_parks_and_a_retry_resumes_from_the_journal(runtime, start, flaky, called, clock):
    flaky.failures = 10
    order = start({"new": accepts(Go=step("charge", "flaky", to="paid"))})
    uuid = queue(order).uuid
    for _ in range(12):
        settle(runtime)
        clock.advance(hours=1)
    parked = runtime.get_execution(uuid)
    assert (parked.status, parked.attempts, len(flaky.contexts)) == ("parked", 10, 10)
    assert runtime.store.get_internals(order.uuid).incident_of("queued").cause.handler == "flaky"

    retried = runtime.retry_execution(uuid)
    assert (retried.status, retried.attempts, retried.journal) == ("pending", 0, parked.journal)
    assert runtime.store.get_internals(order.uuid).incident_of("queued") is None
    settle(runtime)

    assert (order.get_instance().current_state, called) == ("paid", ["charge"])


def test_a_failed_result_takes_the_error_state_and_is_not_retried(runtime, start, called):
    order = start({"new": accepts(Go=step("decline", "log", to="paid", error="unpaid"))})
    queue(order)

    settle(runtime)

    assert (steps_of(order), called) == ([("new", "Go", "unpaid", "failure")], ["decline"])


def test_a_failed_result_with_no_error_state_parks_and_a_retry_cannot_erase_it(runtime, start, called):
    uuid = queue(start({"new": accepts(Go=step("decline", to="paid"))})).uuid

    assert runtime.process_pending_executions().parked == [uuid]
    runtime.retry_execution(uuid)
    assert runtime.process_pending_executions().parked == [uuid]

    execution = runtime.get_execution(uuid)
    assert ([each.result.code for each in execution.journal], called) == (["DECLINED"], ["decline"])
    assert "no error state" in execution.last_error


def test_a_chain_past_the_depth_limit_parks(runtime, start):
    chain = {f"s{n}": on_enter("log", to=f"s{n + 1}") for n in range(11)}
    uuid = queue(start({"new": accepts(Go=step(to="s0")), **chain})).uuid

    settle(runtime)

    execution = runtime.get_execution(uuid)
    assert (execution.status, len(execution.journal)) == ("parked", 10)


def test_a_best_effort_exception_is_checkpointed_but_nonsense_is_retried(runtime, start):
    runtime.command("try", best_effort=True)(lambda subject, ctx: 1 / 0)
    runtime.command("babble", best_effort=True)(lambda subject, ctx: "fine")
    uuid = queue(start({"new": accepts(Go=step("try", "babble", to="done"))})).uuid

    settle(runtime)

    execution = runtime.get_execution(uuid)
    assert [each.result for each in execution.journal] == [
        CommandResult(ok=False, code="BEST_EFFORT_THROWN", message="division by zero")
    ]
    assert (execution.status, execution.attempts) == ("pending", 1)
    assert "returned a str" in execution.last_error


def test_the_subject_is_read_only_and_a_missing_one_is_loaded(runtime, start):
    subjects = []
    runtime.command("note")(lambda subject, ctx: subjects.append(subject))
    runtime.subject("order")(lambda instance: "loaded")
    order = start({"new": accepts(Go=step("note"))})
    for key, subject in (("a", {"items": [1]}), ("b", None)):
        queue(order, key=key, subject=subject)
        settle(runtime)

    assert subjects == [{"items": [1]}, "loaded"]
    with pytest.raises(TypeError, match="read-only"):
        subjects[0]["items"].append(2)


def test_a_branch_once_taken_is_kept_even_if_its_guard_changes_its_mind(runtime, start, flaky, clock):
    answers = [True]
    runtime.guard("fickle")(lambda subject, ctx: answers.pop() if answers else False)
    branches = [{"guard": {"name": "fickle"}, "targetState": "left"}]
    order = start({"new": accepts(Go=step(to="right") | {"branches": branches}), "left": on_enter("flaky")})
    queue(order)

    for _ in range(3):
        settle(runtime)
        clock.advance(minutes=1)

    assert order.get_instance().current_state == "left"


def test_a_guard_that_raises_after_a_command_does_not_repeat_it(runtime, start, called, clock):
    divisors = [1, 0]
    runtime.guard("shaky")(lambda subject, ctx: 1 / divisors.pop())
    branches = [{"guard": {"name": "shaky"}, "targetState": "left"}]
    order = start({"new": accepts(Go=step("charge", to="right") | {"branches": branches}), "left": {}})
    uuid = queue(order).uuid

    assert runtime.process_pending_executions().retrying == [uuid]
    clock.advance(seconds=1)
    settle(runtime)

    assert (order.get_instance().current_state, called) == ("left", ["charge"])


def test_the_order_of_keys_survives_a_checkpoint(runtime, start):
    runtime.command("reorder")(lambda subject, ctx: ctx.context.update(a=ctx.context.pop("a")))
    order = start({"new": accepts(Go=step("reorder", "log", "log"))}, context={"a": 1, "b": 2})
    queue(order)

    settle(runtime)

    assert list(order.get_instance().context.items()) == [("b", 2), ("a", 1), ("log", 2)]


def test_an_error_quotes_no_secret_that_an_earlier_turn_wrote(runtime, start, caplog):
    runtime.command("sign in")(lambda subject, ctx: ctx.context.update(token="s3cr3t-value"))
    runtime.command("forget")(lambda subject, ctx: ctx.context.clear())

    @runtime.command("leak")
    def leak(subject, ctx):
        raise ValueError("bad " + "s3cr3t" + "-value and " + subject["password"])

    order = start({"new": accepts(Go=step("sign in", "forget", "leak"))})
    uuid = queue(order, subject={"password": "hunter22"}).uuid

    settle(runtime)

    assert runtime.get_execution(uuid).last_error == "bad •••• and ••••"
    assert "bad •••• and ••••" in caplog.text
    assert "s3cr3t-value" not in caplog.text


def test_a_process_that_lacks_the_handlers_spends_no_attempts(start, database, open_runtime):
    uuid = queue(start({"new": accepts(Go=step("charge", to="paid"))})).uuid
    bare = open_runtime(database)

    assert bare.process_pending_executions().processed == 0
    assert bare.get_execution(uuid).attempts == 0


def test_a_loaded_subjects_secret_stays_masked_in_the_journal_and_in_history(runtime, start):
    runtime.subject("order")(lambda instance: {"password": "hunter22"})

    @runtime.command("notify", best_effort=True)
    def notify(subject, ctx):
        raise ValueError(f"bad {subject['password']}")

    go = {"commands": [{"name": "notify"}, {"name": "note", "set": {"noted": "true"}}]}
    order = start({"new": accepts(Go=go)})
    uuid = queue(order).uuid

    settle(runtime)

    (checkpoint, _) = runtime.store.get_checkpoints(runtime.store.get_execution(uuid).queued)
    for record in (checkpoint, runtime.get_execution(uuid), order.get_history()[0]):
        shown = to_json(history_documents(runtime, order.uuid, [record]))
        assert ("bad ••••" in shown, "hunter22" in shown) == (True, False), type(record)
