"""Running what needs no Python: expressions, branches, root events, input and fixed times."""

from datetime import timedelta

import pytest

from statedeck import ExpressionError, InvalidArgumentError, InvalidEventError, OnEnterDepthExceededError
from statedeck.jobs import queue
from statedeck.records import GuardVerdict
from tests.runtime.support import accepts, step, steps_of


def when(text):
    return {"name": text, "when": text}


def branch(text, to):
    return {"guard": when(text), "targetState": to}


def sets(**assignments):
    return {"name": "assign", "set": assignments}


def test_expressions_read_all_five_names(start, clock):
    command = sets(seen="[context.n, metadata.owner, subject.by, trigger.via, now]")
    event = {"guard": when("subject.by != metadata.owner"), "commands": [command]}
    order = start({"new": accepts(Sign=event)}, context={"n": 1}, metadata={"owner": "ana"})

    assert order.trigger_event("Sign", {"by": "ana"}).rejected_by == "subject.by != metadata.owner"
    order.trigger_event("Sign", {"by": "bo"}, {"via": "mail"})

    assert order.get_instance().context["seen"] == [1, "ana", "bo", "mail", clock.now().isoformat()]


def test_one_set_reads_the_old_values_and_the_next_command_the_new(start):
    commands = [sets(a="context.b", b="context.a"), sets(c="context.a")]
    order = start({"new": accepts(Swap={"commands": commands})}, context={"a": 1, "b": 2})

    order.trigger_event("Swap")

    assert order.get_instance().context == {"a": 2, "b": 1, "c": 2}


def test_a_fault_rolls_back_and_is_a_failed_attempt(runtime, start):
    event = {"commands": [{"name": "charge"}, sets(n="context.gone + 1")], "errorState": "failed"}
    order = start({"new": accepts(Go=event)})
    before = order.get_instance()

    with pytest.raises(ExpressionError) as refusal:
        order.trigger_event("Go")

    message = 'Command "assign" cannot work out `context.gone + 1`: context has no key "gone".'
    assert (str(refusal.value), order.get_instance(), order.get_history()) == (message, before, [])
    assert [(each.handler, each.error) for each in runtime.get_failed_attempts(order.uuid)] == [
        ("assign", message)
    ]


def test_a_when_must_give_true_or_false(start):
    order = start({"new": accepts(Go={"guard": when("context.n"), "targetState": "done"})}, context={"n": 1})

    with pytest.raises(ExpressionError, match="must be true or false, not a number"):
        order.trigger_event("Go")


def test_doubling_stops_at_the_context_limit(start):
    order = start(
        {"new": accepts(Go={"commands": [sets(s="context.s + context.s")] * 60})}, context={"s": "x"}
    )

    with pytest.raises(InvalidArgumentError, match="limit of 4 MB"):
        order.trigger_event("Go")


def test_the_expressions_of_one_event_share_one_budget(start):
    commands = [sets(n="len(context.s + context.s)")] * 100
    order = start({"new": accepts(Go={"commands": commands})}, context={"s": "x" * 1_000_000})

    with pytest.raises(ExpressionError, match="1,000,000 steps"):
        order.trigger_event("Go")


def test_the_subject_is_loaded_only_for_an_expression_that_reads_it(runtime, start):
    loads = []
    runtime.subject("order")(lambda instance: loads.append(1) or {"n": 5})
    order = start({"new": accepts(A={"commands": [sets(n="1")]}, B={"commands": [sets(n="subject.n")] * 2})})

    order.trigger_event("A")
    assert loads == []
    order.trigger_event("B")
    assert (loads, order.get_instance().context) == ([1], {"n": 5})


@pytest.mark.parametrize(
    ("amount", "state", "verdicts"),
    [(900, "large", [True]), (200, "medium", [False, True]), (5, "small", [False, False])],
)
def test_the_first_branch_that_passes_wins_and_verdicts_are_kept(start, amount, state, verdicts):
    branches = [branch("context.n > 500", "large"), branch("context.n > 100", "medium")]
    event = {"commands": [sets(n="subject")], "branches": branches, "targetState": "small"}
    order = start({"new": accepts(Go=event), "large": {}, "medium": {}})

    assert order.trigger_event("Go", amount).to_state == state
    assert [each.passed for each in order.get_history()[0].details.guards] == verdicts


def test_branches_are_not_tried_after_a_failure_and_no_match_is_internal(start):
    branches = [{"guard": {"name": "never"}, "targetState": "new"}]
    events = accepts(
        Try={"branches": branches}, Fail=step("decline", error="failed") | {"branches": branches}
    )
    order = start({"new": events | {"context": {"n": 0}}}, context={"n": 1})

    order.trigger_event("Try")
    order.trigger_event("Fail")

    assert order.get_instance().context["n"] == 1
    assert [each.details.guards for each in order.get_history()] == [[], [GuardVerdict("never", False)]]


def test_an_on_enter_loop_runs_until_its_branch_ends_it_or_the_depth_limit_does(runtime, start):
    loop = {"commands": [sets(n="context.n - 1")], "branches": [branch("context.n > 0", "count")]}
    order = start({"count": {"onEnter": loop | {"targetState": "done"}}}, context={"n": 3})

    assert [to for _, _, to, _ in steps_of(order)] == ["done", "count", "count"]
    with pytest.raises(OnEnterDepthExceededError):
        runtime.create_instance("order", {"n": 11})


def test_a_root_event_is_offered_where_it_is_not_replaced_until_the_end(runtime):
    states = {"a": accepts(Go=step(to="b")), "b": accepts(Cancel=step(to="a")), "gone": {}}
    shared = {"Cancel": {"targetState": "gone", "description": "Stop it"}}
    runtime.publish({"name": "order", "initialState": "a", "states": states, "events": shared})
    order = runtime.get_handle(runtime.create_instance("order").uuid)

    offered = [(each.event_name, each.description) for each in order.get_available_events()]
    assert offered == [("Go", None), ("Cancel", "Stop it")]
    assert [order.trigger_event(name).to_state for name in ("Go", "Cancel", "Cancel")] == ["b", "a", "gone"]
    with pytest.raises(InvalidEventError):
        order.trigger_event("Cancel")


PIN = {"type": "object", "properties": {"pin": {"type": "integer"}}, "required": ["pin"]}


@pytest.mark.parametrize(
    ("subject", "words"),
    [
        ({"pin": "hunter2"}, "subject.pin must be a whole number, not text"),
        (None, "subject.pin is required"),
        (object(), "subject is a Python object, which is not JSON"),
    ],
)
def test_a_subject_that_fails_its_input_is_refused_before_anything_runs(runtime, start, seen, subject, words):
    order = start({"new": accepts(Pay=step("look", guard="look") | {"input": PIN})})

    with pytest.raises(InvalidArgumentError) as refusal:
        order.trigger_event("Pay", subject, idempotency_key="once")

    assert str(refusal.value) == f'Event "Pay" was not sent: {words}.'
    assert (seen, order.get_history(), runtime.get_failed_attempts(order.uuid)) == ([], [], [])
    assert order.trigger_event("Pay", {"pin": 1}, idempotency_key="once").outcome == "success"


def test_a_timeout_fires_without_the_input_that_a_sender_needs(runtime, start, clock):
    start({"new": accepts(Close={"input": PIN, "timeout": {"afterSeconds": 30}, "targetState": "done"})})
    clock.advance(seconds=30)

    assert runtime.process_expired_workflows().processed == 1


def test_at_sees_what_the_states_on_enter_wrote(start, clock):
    waiting = accepts(Late={"timeout": {"at": "context.dueAt"}, "targetState": "done"})
    waiting |= {"context": {"days": 2}, "onEnter": {"commands": [sets(dueAt="add_days(now, context.days)")]}}
    order = start({"new": accepts(Go=step(to="waiting")), "waiting": waiting})

    order.trigger_event("Go")

    assert order.get_instance().expires_at == clock.now() + timedelta(days=2)


def test_a_reminder_at_a_fixed_time_fires_once_and_a_note_does_not_move_it(runtime, start, clock):
    due = clock.now() + timedelta(hours=1)
    events = accepts(
        Remind=step("log") | {"timeout": {"at": "context.at"}}, Note={"commands": [sets(at="now")]}
    )
    order = start({"new": events}, context={"at": due.isoformat()})

    order.trigger_event("Note")
    assert order.get_instance().expires_at == due
    clock.advance(hours=1)

    assert [runtime.process_expired_workflows().processed for _ in range(2)] == [1, 0]
    assert order.get_instance().expires_at is None


@pytest.mark.parametrize(
    "at", [None, "2030-01-01T00:00:00", "9999-01-01T00:00:00Z", "0001-01-01T00:00+01:00"]
)
def test_a_time_that_cannot_be_used_refuses_the_event_that_leads_to_it(runtime, start, at):
    waiting = accepts(Late={"timeout": {"at": "context.at"}, "targetState": "done"})
    order = start({"new": accepts(Go=step("log", to="waiting")), "waiting": waiting}, context={"at": at})

    with pytest.raises(ExpressionError, match='Timeout "Late"'):
        order.trigger_event("Go")

    assert [each.handler for each in runtime.get_failed_attempts(order.uuid)] == ["Late"]


def test_built_in_timeouts_share_a_commit_and_a_faulty_one_backs_off_alone(
    runtime, start, clock, monkeypatch
):
    split = {"commands": [sets(share="6 / context.people")], "targetState": "done"}
    broken = start({"new": accepts(Go=step(to="split", hours=1)), "split": {"onEnter": split}})
    for people in (2, 3):
        runtime.create_instance("order", {"people": people})
    clock.advance(hours=1)
    alone, work = [], queue.work
    monkeypatch.setattr(queue, "work", lambda *job, **rest: alone.append(job[2]) or work(*job, **rest))

    result = runtime.process_expired_workflows()

    assert (result.processed, alone) == (2, [broken.uuid])
    assert 'no key "people"' in broken.get_instance().timeout_retry.last_error
