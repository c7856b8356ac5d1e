"""Interceptors stand round every guard and command, however it comes to run."""

import pytest

from statedeck import CommandResult, Runtime, WorkflowError
from statedeck.testing import Harness

ORDER = {
    "name": "order",
    "initialState": "new",
    "states": {
        "new": {
            "events": {
                "Pay": {
                    "guard": {"name": "hasTotal", "when": "context.total > 0"},
                    "commands": [{"name": "charge"}, {"name": "note", "set": {"paid": "true"}}],
                    "targetState": "paid",
                    "errorState": "unpaid",
                }
            }
        },
        "paid": {
            "events": {
                "Ship": {
                    "timeout": {"afterHours": 1},
                    "commands": [{"name": "split", "start": {"workflow": "parcel"}}],
                    "targetState": "shipped",
                }
            }
        },
        "unpaid": {},
        "shipped": {},
    },
}
PARCEL = {"name": "parcel", "initialState": "sent", "states": {"sent": {}}}


@pytest.fixture
def intercepted(database_url, clock):
    opened = []

    def make(*interceptors, charge=lambda subject, ctx: None):
        runtime = Runtime(database_url, clock=clock, interceptors=interceptors)
        opened.append(runtime)
        runtime.command("charge")(charge)
        runtime.register(PARCEL)
        runtime.register(ORDER)
        return runtime, runtime.create_instance("order", {"total": 5}).uuid

    yield make
    for runtime in opened:
        runtime.close()


def test_they_see_sent_and_timed_calls_in_order_and_change_nothing(intercepted, clock):
    seen = []

    def outer(call, proceed):
        seen.append((call.kind, call.name, call.subject))
        return proceed()

    def inner(call, proceed):
        answer = proceed()
        seen.append(answer.code if isinstance(answer, CommandResult) else answer)
        return answer

    runtime, uuid = intercepted(outer, inner)
    runtime.trigger_event(uuid, "Pay", {"card": "visa"})
    clock.advance(hours=1)
    runtime.process_expired_workflows()

    card = {"card": "visa"}
    assert seen[::2] == [
        ("guard", "hasTotal", card),
        ("command", "charge", card),
        ("command", "note", card),
        ("command", "split", None),
    ]
    assert seen[1::2] == [True, None, None, "STARTED"]
    assert runtime.get_instance(uuid).context == {"total": 5, "paid": True}
    assert len(runtime.get_children(uuid)) == 1


def test_a_queued_command_is_intercepted_at_each_attempt_and_not_once_it_has_answered(intercepted, clock):
    seen = []

    def flaky(call, proceed):
        if call.kind == "command":
            seen.append((call.name, call.ctx.durable.attempt))
        if seen == [("charge", 1)]:
            raise TimeoutError
        return proceed()

    runtime, uuid = intercepted(flaky)
    runtime.enqueue_event(uuid, "Pay", idempotency_key="once")
    for _ in range(3):
        runtime.process_pending_executions()
        clock.advance(seconds=1)

    assert seen == [("charge", 1), ("charge", 2), ("note", 1)]
    assert runtime.get_instance(uuid).current_state == "paid"


def test_one_can_answer_in_a_handlers_place(intercepted):
    def decline(call, proceed):
        return CommandResult(ok=False, code="CLOSED") if call.name == "charge" else proceed()

    runtime, uuid = intercepted(decline, charge=lambda subject, ctx: pytest.fail("It ran."))

    assert runtime.trigger_event(uuid, "Pay").to_state == "unpaid"


def test_a_forgotten_return_does_not_turn_a_failure_into_a_success(intercepted):
    def forgetful(call, proceed):
        answer = proceed()
        return answer if call.kind == "guard" else None

    runtime, uuid = intercepted(forgetful, charge=lambda subject, ctx: CommandResult(ok=False))

    with pytest.raises(TypeError, match='returned None for command "charge"'):
        runtime.trigger_event(uuid, "Pay")
    assert runtime.get_instance(uuid).current_state == "new"


def test_what_cannot_intercept_is_refused():
    async def awaited(call, proceed): ...

    with pytest.raises(WorkflowError, match="An interceptor is an async def"):
        Runtime("sqlite://", interceptors=[awaited])
    with pytest.raises(WorkflowError, match="must be a list"):
        Runtime("sqlite://", interceptors=print)


def test_a_harness_borrows_them_for_the_handlers_that_it_does_not_mock(intercepted):
    seen = []
    runtime, _ = intercepted(lambda call, proceed: seen.append(call.name) or proceed())
    harness = Harness(runtime)
    harness.mock_command("charge")

    harness.run(["Pay"], "order", context={"total": 5}).assert_state("paid")
    assert seen == ["hasTotal", "note"]
