"""Reading instances, their available events and their history."""

import uuid

import pytest

from statedeck import AvailableEvent, CommandResult, InvalidArgumentError, WorkflowInstanceNotFoundError
from tests.runtime.support import NO_SUCH_UUID, accepts, step, workflow


def test_an_unknown_instance_reads_as_nothing(runtime):
    for unknown in (NO_SUCH_UUID, "not\x00one"):
        assert runtime.get_instance(unknown) is None
        assert runtime.get_history(unknown) == runtime.get_failed_attempts(unknown) == []
        with pytest.raises(WorkflowInstanceNotFoundError):
            runtime.get_handle(unknown).get_available_events()


def test_a_uuid_is_found_in_any_spelling(runtime, start):
    order = start({"new": {}})

    assert runtime.get_instance(order.uuid.upper()).uuid == order.uuid
    assert runtime.get_instance(uuid.UUID(order.uuid)).uuid == order.uuid
    assert uuid.UUID(order.uuid).version == 7


def test_reading_stores_no_definition(runtime):
    runtime.register(workflow({"new": {}}))

    runtime.get_instance(NO_SUCH_UUID)
    runtime.get_history(NO_SUCH_UUID)

    assert runtime.list_definition_versions("order") == []


def test_available_events_come_in_declared_order_without_asking_guards(start, seen):
    pay = step("charge", to="paid", error="unpaid", guard="look") | {"metadata": {"label": "Pay now"}}
    order = start({"new": accepts(Pay=pay, Expire=step(to="gone", hours=1))})

    assert order.get_available_events() == [
        AvailableEvent("Pay", True, False, "paid", "unpaid", {"label": "Pay now"}),
        AvailableEvent("Expire", False, True, "gone"),
    ]
    assert seen == []
    order.trigger_event("Expire")
    assert order.get_available_events() == []


def test_history_pages_in_exactly_the_reverse_of_writing_whatever_the_clock_did(start, clock):
    order = start({"new": accepts(Note=step("log"))})
    for number in range(52):
        clock.advance(seconds=-(number % 2))
        order.trigger_event("Note", trigger_metadata={"n": number})

    def numbers(**page):
        return [record.trigger_metadata["n"] for record in order.get_history(**page)]

    assert numbers() == list(range(51, 1, -1))
    assert numbers(limit=2, offset=3) == [48, 47]
    assert numbers(limit=2**53 - 1, offset=50) == [1, 0]
    assert numbers(limit=2**53 - 1, offset=2**53 - 1) == []


def test_a_failure_row_gives_the_message_or_else_the_code(runtime, start):
    runtime.command("echo")(lambda subject, ctx: CommandResult(**subject))
    order = start({"new": accepts(Try=step("echo", error="new"))})

    for result in ({"code": "C", "message": "M"}, {"code": "C"}, {}):
        order.trigger_event("Try", {"ok": False, **result})
    order.trigger_event("Try", {"ok": True, "message": "Fine"})

    assert [record.error_message for record in order.get_history()] == [None, "Command failed", "C", "M"]


@pytest.mark.parametrize("database", ["memory"], indirect=True)
@pytest.mark.parametrize("bad", [-1, 1.5, True, "1", None, 2**53])
def test_limits_and_offsets_must_be_whole_numbers(runtime, bad):
    for call in (
        lambda limit: runtime.get_history(NO_SUCH_UUID, limit),
        lambda limit: runtime.get_failed_attempts(NO_SUCH_UUID, limit),
        runtime.find_parked_timeouts,
        runtime.process_expired_workflows,
    ):
        for limit in (bad, 0):
            with pytest.raises(InvalidArgumentError, match="limit must be"):
                call(limit)
    with pytest.raises(InvalidArgumentError, match="offset must be"):
        runtime.get_history(NO_SUCH_UUID, offset=bad)
