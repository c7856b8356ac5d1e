"""What commands, guards and subject loaders are given, and what they may answer."""

import functools

import pytest

from statedeck import CommandResult, WorkflowError
from tests.runtime.support import accepts, on_enter, step, workflow

in_memory = pytest.mark.parametrize("database", ["memory"], indirect=True)


def test_later_commands_see_additions_changes_and_deletions(runtime, start, seen):
    @runtime.command("edit")
    def edit(subject, ctx):
        ctx.context["added"] = True
        ctx.context["lines"].append(2)
        del ctx.context["draft"]

    order = start({"new": accepts(Go=step("edit", "look"))}, context={"lines": [1], "draft": True})

    order.trigger_event("Go")

    assert seen[0].context == order.get_instance().context == {"lines": [1, 2], "added": True}


def test_ctx_describes_the_instance_the_trigger_and_each_step(runtime, start, seen, clock):
    runtime.command("dawdle")(lambda subject, ctx: clock.advance(seconds=9) and None)
    pay = {
        "guard": {"name": "look", "metadata": {"for": "guard"}},
        "commands": [{"name": "look", "metadata": {"for": "first"}}, {"name": "dawdle"}, {"name": "look"}],
        "targetState": "paid",
    }
    states = {"new": accepts(Pay=pay), "paid": on_enter("look", to="sent"), "sent": on_enter("look")}
    order = start(states, key="ORD-1", metadata={"shop": 7})
    began = clock.now()

    order.trigger_event("Pay", trigger_metadata={"via": "web"})

    assert [(ctx.from_state, ctx.to_state) for ctx in seen] == [("new", "paid")] * 4 + [("paid", "sent")]
    assert [ctx.command_metadata for ctx in seen] == [{"for": "guard"}, {"for": "first"}, {}, {}, {}]
    for ctx in seen:
        assert (ctx.instance_uuid, ctx.key, ctx.workflow_name) == (order.uuid, "ORD-1", "order")
        assert (ctx.metadata, ctx.trigger_metadata) == ({"shop": 7}, {"via": "web"})
        assert (ctx.now, ctx.durable) == (began, None)
    assert order.get_instance().last_transition_at == clock.now()


def test_ctx_has_no_origin_at_creation_and_stays_put_without_a_target(start, seen):
    order = start({"new": on_enter("look") | accepts(Note=step("look"))})

    order.trigger_event("Note")

    assert [(ctx.from_state, ctx.to_state) for ctx in seen] == [(None, "new"), ("new", "new")]
    assert seen[1].trigger_metadata == {}


def test_only_a_commands_context_can_be_changed(start, seen):
    look = {"name": "look", "metadata": {"tags": []}}
    trigger_metadata = {"tags": []}
    order = start(
        {"new": accepts(Go={"guard": look, "commands": [look]})}, context={"tags": []}, metadata={"tags": []}
    )

    order.trigger_event("Go", trigger_metadata=trigger_metadata)

    guard, command = seen
    for value in (guard.context, command.metadata, command.trigger_metadata, command.command_metadata):
        with pytest.raises(TypeError, match="read-only"):
            value["tags"].append("x")
    trigger_metadata["tags"].append("still the caller's")
    command.context["tags"].append("too late")
    assert order.get_history()[0].trigger_metadata == order.get_instance().context == {"tags": []}


@pytest.mark.parametrize("kind", ["command", "guard"])
def test_a_handlers_exception_reaches_the_caller_itself(runtime, start, kind):
    # StopIteration is the one that a generator-based context manager would rewrap.
    error = StopIteration("no more")

    @getattr(runtime, kind)("fail")
    def fail(subject, ctx):
        raise error

    event = step("fail", error="unpaid") if kind == "command" else step(guard="fail", error="unpaid")
    order = start({"new": accepts(Pay=event)})

    with pytest.raises(StopIteration) as raised:
        order.trigger_event("Pay")

    assert raised.value is error
    assert (order.get_instance().version, order.get_history()) == (0, [])


def test_best_effort_failures_are_recorded_and_change_no_outcome(runtime, start):
    runtime.command("shrug", best_effort=True)(lambda subject, ctx: CommandResult(ok=False, code="NOPE"))

    @runtime.command("mail", best_effort=True)
    def mail(subject, ctx):
        ctx.context["mailed"] = "half"
        raise TimeoutError("no answer")

    order = start({"new": accepts(Pay=step("shrug", "mail", "charge", to="paid", error="unpaid"))})

    result = order.trigger_event("Pay")

    assert (result.outcome, result.to_state) == ("success", "paid")
    assert [each.code for each in result.command_results] == ["NOPE", "BEST_EFFORT_THROWN", "CHARGED"]
    thrown = order.get_history()[0].command_results[1]
    assert (thrown.ok, thrown.message) == (False, "no answer")
    assert thrown.error == {"name": "TimeoutError", "message": "no answer", "stack": thrown.error["stack"]}
    assert "in mail" in thrown.error["stack"]
    assert order.get_instance().context == {"mailed": "half", "charge": 1}


@in_memory
@pytest.mark.parametrize("answer", [True, False, {"ok": True}, CommandResult(ok=1), CommandResult(True, 402)])
def test_an_answer_that_is_not_a_result_counts_as_a_type_error(runtime, start, answer):
    runtime.command("odd")(lambda subject, ctx: answer)
    runtime.command("optional", best_effort=True)(lambda subject, ctx: answer)
    order = start({"new": accepts(Must=step("odd", error="failed"), May=step("optional"))})

    with pytest.raises(TypeError, match='Command "odd" returned'):
        order.trigger_event("Must")

    assert order.trigger_event("May").command_results[0].error["name"] == "TypeError"


@pytest.mark.parametrize("event", [step("log", "chrage", error="failed"), step("log", guard="nevr")])
def test_an_unregistered_handler_is_an_error_at_first_use(start, event):
    order = start({"new": accepts(Go=event)})

    with pytest.raises(WorkflowError, match=r"is registered\. Did you mean"):
        order.trigger_event("Go")

    assert order.get_instance().version == 0


@in_memory
@pytest.mark.parametrize(
    ("answer", "outcome"), [(None, "guard-rejected"), ([], "guard-rejected"), ("y", "success")]
)
def test_a_guard_is_judged_by_the_truth_of_its_answer(runtime, start, answer, outcome):
    runtime.guard("ask")(lambda subject, ctx: answer)

    assert start({"new": accepts(Go=step(to="done", guard="ask"))}).trigger_event("Go").outcome == outcome


async def later(subject, ctx):
    return False


@in_memory
@pytest.mark.parametrize("kind", ["command", "guard", "subject", "observer"])
def test_an_async_function_cannot_be_registered(runtime, kind):
    for function in (later, functools.partial(later)):
        with pytest.raises(WorkflowError, match="async def"):
            getattr(runtime, kind)("later")(function)


@in_memory
def test_a_guard_that_hides_a_coroutine_does_not_pass(runtime, start):
    coroutine = later(None, None)
    runtime.guard("wrapped")(lambda subject, ctx: coroutine)
    order = start({"new": accepts(Go=step(to="done", guard="wrapped"))})

    with pytest.raises(TypeError, match="awaitable"):
        order.trigger_event("Go")

    coroutine.close()


@in_memory
@pytest.mark.parametrize("kind", ["command", "guard", "subject"])
def test_a_name_is_registered_once(runtime, kind):
    getattr(runtime, kind)("order")(print)

    with pytest.raises(WorkflowError, match="already registered"):
        getattr(runtime, kind)("order")(print)


@pytest.fixture
def subjects(runtime):
    given = []
    runtime.command("take")(lambda subject, ctx: given.append(subject))
    runtime.guard("take")(lambda subject, ctx: given.append(subject) or True)
    return given


TAKING = {
    "new": on_enter("take") | accepts(Pay=step("take", to="paid", guard="take")),
    "paid": on_enter("take") | accepts(Expire=step("take", to="gone", hours=1)),
}


def test_the_subject_goes_uncopied_to_the_guard_the_commands_and_the_chain(runtime, start, subjects, clock):
    basket = {"total": 5}

    start(TAKING).trigger_event("Pay", subject=basket)
    clock.advance(hours=1)
    runtime.process_expired_workflows()

    assert [each and each is basket for each in subjects] == [None, True, True, True, None]


def test_a_loader_gives_the_subject_once_to_each_run_that_has_none(runtime, start, subjects, clock):
    loads = []
    runtime.subject("order")(
        lambda instance: loads.append(1) or f"{instance.key} in {instance.current_state}"
    )

    start(TAKING, key="A").trigger_event("Pay")
    clock.advance(hours=1)
    runtime.process_expired_workflows()

    assert subjects == ["A in new"] * 4 + ["A in paid"]
    assert len(loads) == 3


def test_a_loader_yields_to_any_given_subject_and_serves_only_its_workflow(runtime, start, subjects):
    runtime.subject("order")(lambda instance: "loaded")
    runtime.register(workflow({"new": on_enter("take")}, "refund"))

    start({"new": accepts(Go=step("take"))}).trigger_event("Go", subject={})
    runtime.create_instance("refund")

    assert subjects == [{}, None]


def test_a_loaders_exception_fails_the_event_even_before_a_best_effort_command(runtime, start):
    runtime.subject("order")(lambda instance: {}["ORD-1"])
    runtime.command("mail", best_effort=True)(lambda subject, ctx: None)
    order = start({"new": accepts(Go=step("mail", to="done"))})

    with pytest.raises(KeyError):
        order.trigger_event("Go")

    assert runtime.get_failed_attempts(order.uuid)[0].handler == "subject loader"
