"""The runtime opens and resolves incidents, so every store has them."""

import pytest

from statedeck import CommandResult

LOOP = {"branches": [{"guard": {"name": "always", "when": "true"}, "targetState": "open"}]}
ORDER = {
    "name": "order",
    "initialState": "open",
    "states": {
        "open": {
            "events": {
                "Crash": {"commands": [{"name": "crash"}]},
                "Decline": {"commands": [{"name": "decline"}], "targetState": "paid", "errorState": "open"},
                "Note": {"commands": [{"name": "note", "set": {"seen": "true"}}]},
                "Loop": LOOP,
                "Lapse": {
                    "timeout": {"afterHours": 1},
                    "commands": [{"name": "crash"}],
                    "targetState": "paid",
                },
            }
        },
        "paid": {},
    },
}


@pytest.fixture
def uuid(runtime):
    runtime.command("crash")(lambda subject, ctx: 1 / 0)
    runtime.command("decline")(lambda subject, ctx: CommandResult(ok=False, code="NO"))
    runtime.publish(ORDER)
    return runtime.create_instance("order").uuid


def incidents(runtime, uuid):
    return [
        (each.cause.kind, each.cause.event, each.job) for each in runtime.store.get_internals(uuid).incidents
    ]


def test_incidents_outlast_a_note_and_are_resolved_by_a_branch_back_into_the_same_state(runtime, uuid):
    runtime.trigger_event(uuid, "Decline")
    with pytest.raises(ZeroDivisionError):
        runtime.trigger_event(uuid, "Crash")
    runtime.trigger_event(uuid, "Note")
    assert incidents(runtime, uuid) == [("raised", "Crash", None), ("failed", None, None)]

    runtime.trigger_event(uuid, "Loop")

    assert incidents(runtime, uuid) == []


def test_rearming_resolves_only_the_incident_of_the_timer(runtime, uuid, clock):
    runtime.trigger_event(uuid, "Decline")
    clock.advance(hours=1)
    runtime.process_expired_workflows()
    assert incidents(runtime, uuid) == [("raised", "Lapse", "timer"), ("failed", None, None)]

    runtime.rearm_timeout(uuid)

    assert incidents(runtime, uuid) == [("failed", None, None)]
