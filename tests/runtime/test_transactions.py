"""Several calls in one transaction, and calls made from inside a command."""

import pytest

from statedeck import MemoryStore, WorkflowError
from tests.runtime.support import accepts, step, workflow

PAYING = {
    "new": accepts(Pay=step("charge", to="paid"), Crash=step("log", "crash"), Nest=step("nest", to="paid"))
}


def test_calls_in_a_transaction_commit_together_and_are_then_told(runtime, start, observed, background):
    order = start(PAYING)
    observed.clear()

    with runtime.transaction():
        order.trigger_event("Pay")
        other = runtime.create_instance("order")
        runtime.trigger_event(other.uuid, "Pay")
        assert order.get_instance().current_state == "paid"
        assert background(order.get_instance).result().current_state == "new"
        assert observed == []

    assert runtime.get_instance(other.uuid).current_state == "paid"
    assert [event.state for event in observed] == ["paid", "new", "paid"]


def test_an_outer_rollback_undoes_an_event_that_succeeded(runtime, start, observed):
    order = start(PAYING)
    before = order.get_instance()
    observed.clear()

    with pytest.raises(ZeroDivisionError), runtime.transaction():
        assert order.trigger_event("Pay").to_state == "paid"
        raise ZeroDivisionError

    assert (order.get_instance(), order.get_history(), observed) == (before, [], [])


def test_a_failed_call_drops_only_its_own_work(runtime, start, observed):
    order = start(PAYING)
    observed.clear()

    with runtime.transaction():
        kept = runtime.create_instance("order")
        with pytest.raises(ConnectionError), runtime.transaction():
            dropped = runtime.create_instance("order")
            order.trigger_event("Crash")
        order.trigger_event("Pay")

    assert (runtime.get_instance(kept.uuid), runtime.get_instance(dropped.uuid)) == (kept, None)
    assert order.get_instance().context == {"charge": 1}
    assert [event.instance_uuid for event in observed] == [kept.uuid, order.uuid]


def test_a_failed_attempt_outlives_the_outer_rollback(runtime, start):
    order = start(PAYING)

    with pytest.raises(ConnectionError), runtime.transaction():
        order.trigger_event("Crash")

    assert [attempt.handler for attempt in runtime.get_failed_attempts(order.uuid)] == ["crash"]


def test_what_a_command_does_to_other_instances_shares_its_fate(runtime, start):
    @runtime.command("nest")
    def nest(subject, ctx):
        runtime.trigger_event(other.uuid, "Pay")
        ctx.context["share"] = 1 / subject

    order = start(PAYING)
    other = runtime.create_instance("order")

    with pytest.raises(ZeroDivisionError):
        order.trigger_event("Nest", subject=0)
    assert runtime.get_instance(other.uuid) == other

    order.trigger_event("Nest", subject=1)
    assert runtime.get_instance(other.uuid).current_state == "paid"


def test_a_failed_timeout_undoes_its_nested_calls_but_is_still_noted(runtime, start, clock, observed):
    runtime.register(workflow({"new": {}}, "refund"))
    runtime.command("nest")(lambda subject, ctx: runtime.create_instance("refund", key="R-1") and None)
    order = start({"new": accepts(Expire=step("nest", "crash", hours=1))})
    observed.clear()
    clock.advance(hours=1)

    runtime.process_expired_workflows()

    assert (runtime.find_by_key("refund", "R-1"), observed) == (None, [])
    assert order.get_instance().timeout_retry.attempts == 1


def test_a_command_that_triggers_its_own_instance_is_refused_at_once(runtime, start, database, open_runtime):
    runtime.command("nest")(lambda through, ctx: through.trigger_event(ctx.instance_uuid, "Pay"))
    order = start(PAYING)

    for through in (runtime, open_runtime(database)):
        with pytest.raises(WorkflowError, match="one event at a time"):
            order.trigger_event("Nest", subject=through)


def test_a_runtime_on_another_database_does_not_join(runtime, open_runtime):
    elsewhere = open_runtime(MemoryStore())
    elsewhere.register(workflow({"new": {}}))

    with pytest.raises(ZeroDivisionError), runtime.transaction():
        order = elsewhere.create_instance("order")
        raise ZeroDivisionError

    assert elsewhere.get_instance(order.uuid) == order


def test_callbacks_run_in_order_after_the_outermost_commit_even_if_one_raises(runtime, start, caplog):
    order = start(PAYING)
    ran = []

    with runtime.transaction():
        with runtime.transaction():
            runtime.after_commit(lambda: ran.append("first"))
        runtime.after_commit(lambda: 1 / 0)
        runtime.after_commit(lambda: ran.append(order.trigger_event("Pay").to_state))
        assert ran == []

    assert (ran, order.get_instance().current_state) == (["first", "paid"], "paid")
    assert "ZeroDivisionError" in caplog.text


def test_a_callback_never_runs_after_a_rollback_and_needs_a_transaction(runtime, start):
    ran = []
    runtime.command("later")(lambda subject, ctx: runtime.after_commit(lambda: ran.append(1)))
    order = start({"new": accepts(Go=step("later", "crash"))})

    with pytest.raises(ConnectionError):
        order.trigger_event("Go")
    with pytest.raises(WorkflowError, match="needs an open transaction"):
        runtime.after_commit(lambda: ran.append(2))

    assert ran == []


@pytest.mark.parametrize("database", ["memory"], indirect=True)
def test_a_callback_that_would_never_run_is_refused(runtime):
    async def notify():
        pass

    with runtime.transaction():
        for callback, words in [(notify, "async def"), (None, "must be callable")]:
            with pytest.raises(WorkflowError, match=words):
                runtime.after_commit(callback)


@pytest.mark.parametrize("database", ["memory"], indirect=True)
def test_a_store_without_sql_says_that_it_has_no_connection(runtime, start):
    runtime.command("nest")(lambda subject, ctx: ctx.connection)

    with pytest.raises(WorkflowError, match="no SQL connection"):
        start(PAYING).trigger_event("Nest")
