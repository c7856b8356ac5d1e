"""onEnter chains."""

import pytest

from statedeck import CommandFailureError, OnEnterDepthExceededError
from tests.runtime.support import accepts, on_enter, step, steps_of, workflow


def test_each_hop_is_a_step_of_its_own_and_the_result_covers_them_all(start):
    order = start(
        {
            "new": accepts(Pay=step("charge", to="paid")),
            "paid": on_enter("decline", to="sent", error="refunding"),
            "refunding": on_enter("log", to="refunded"),
        }
    )

    result = order.trigger_event("Pay", trigger_metadata={"via": "web"})

    history = order.get_history()
    assert steps_of(order) == [
        ("refunding", "onEnter", "refunded", "success"),
        ("paid", "onEnter", "refunding", "failure"),
        ("new", "Pay", "paid", "success"),
    ]
    assert [each.trigger_metadata for each in history] == [{"source": "onEnter"}] * 2 + [{"via": "web"}]
    assert [len(each.command_results) for each in history] == [1, 1, 1]
    assert (result.outcome, result.from_state, result.to_state) == ("failure", "new", "refunded")
    assert [each.code for each in result.command_results] == ["CHARGED", "DECLINED", None]
    assert (result.history_uuid, order.get_instance().version) == (history[0].uuid, 3)


def test_an_error_state_runs_its_own_on_enter(start):
    order = start({"new": accepts(Pay=step("decline", error="unpaid")), "unpaid": on_enter(to="closed")})

    result = order.trigger_event("Pay")

    assert (result.outcome, result.to_state) == ("failure", "closed")


def test_the_events_error_state_does_not_catch_a_failure_in_the_chain(start):
    order = start({"new": accepts(Pay=step(to="paid", error="unpaid")), "paid": on_enter("decline")})

    with pytest.raises(CommandFailureError) as refusal:
        order.trigger_event("Pay")

    assert (refusal.value.event_name, order.get_instance().current_state) == ("onEnter", "new")


def test_commands_without_a_target_make_a_stationary_hop_in_which_they_win(start, observed):
    order = start({"new": accepts(Pay=step(to="paid")), "paid": {"context": {"log": 10}} | on_enter("log")})

    order.trigger_event("Pay")

    assert steps_of(order) == [("paid", "onEnter", "paid", "success"), ("new", "Pay", "paid", "success")]
    assert (order.get_instance().context, order.get_instance().version) == ({"log": 11}, 2)
    assert [event.state for event in observed] == ["new", "paid", "paid"]


def test_a_hop_to_another_state_lays_that_states_context_on_top(start):
    order = start({"new": on_enter("log", "charge", to="paid"), "paid": {"context": {"log": "reset"}}})

    assert order.get_instance().context == {"log": "reset", "charge": 1}


def test_an_empty_on_enter_makes_no_hop(start):
    order = start({"new": on_enter()})

    assert (order.get_history(), order.get_instance().version) == ([], 0)


@pytest.mark.parametrize("third", [on_enter("charge"), on_enter()])
def test_the_depth_limit_counts_states_with_an_on_enter(database, open_runtime, third):
    runtime = open_runtime(database, max_on_enter_depth=2)
    for name in ("log", "charge"):
        runtime.command(name)(lambda subject, ctx: None)
    states = {
        "new": accepts(Two=step(to="b"), Three=step(to="a")),
        "a": on_enter("log", to="b"),
        "b": on_enter("log", to="c"),
        "c": third,
    }
    runtime.register(workflow(states))
    order = runtime.get_handle(runtime.create_instance("order").uuid)

    with pytest.raises(OnEnterDepthExceededError) as refusal:
        order.trigger_event("Three")

    assert (refusal.value.state_name, refusal.value.depth) == ("c", 2)
    assert order.trigger_event("Two").to_state == "c"


def test_one_transition_uuid_names_each_entry_into_a_state(start, seen, observed):
    order = start(
        {
            "new": on_enter("look") | accepts(Pay=step("look", to="paid", guard="look")),
            "paid": on_enter("look", to="sent"),
            "sent": on_enter("look"),
        }
    )

    order.trigger_event("Pay")

    new, paid, sent = dict.fromkeys(ctx.transition_uuid for ctx in seen)
    assert [ctx.transition_uuid for ctx in seen] == [new, paid, paid, paid, sent]
    assert [event.transition_uuid for event in observed] == [new, new, paid, sent, sent]
    assert [record.transition_uuid for record in order.get_history()] == [sent, sent, paid, new]
