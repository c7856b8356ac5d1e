"""Timeouts that share a commit, whose contexts are decoded only if something reads them."""

import pytest

from tests.runtime.support import workflow

TIMEOUT = {"timeout": {"afterMinutes": 1}, "targetState": "b"}
IS_EVEN = {"name": "isEven", "when": "context.n % 2 == 0"}
UNTIL_DUE = {"events": {"Due": {"timeout": {"at": "context.due"}, "targetState": "c"}}}


@pytest.mark.parametrize(
    ("event", "destination"),
    [
        pytest.param({}, {}, id="nothing reads it"),
        pytest.param({"guard": IS_EVEN}, {}, id="a guard"),
        pytest.param({"branches": [{"guard": IS_EVEN, "targetState": "c"}]}, {}, id="a branch"),
        pytest.param({"commands": [{"name": "double", "set": {"n": "context.n * 2"}}]}, {}, id="set"),
        pytest.param({}, {"context": {"late": True}}, id="a state's context"),
        pytest.param({}, UNTIL_DUE, id="the next deadline"),
    ],
)
def test_each_ends_as_it_would_alone(runtime, clock, observed, caplog, event, destination):
    runtime.register(workflow({"a": {"events": {"Expire": TIMEOUT | event}}, "b": destination, "c": {}}))
    contexts = [{"n": n, "due": f"2099-01-{n:02}T00:00:00Z", "note": 'Zoë "\\'} for n in range(1, 21)]

    def outcomes(fire):
        uuids = [runtime.create_instance("order", context).uuid for context in contexts]
        clock.advance(minutes=2)
        observed.clear()
        fire()
        ended = [runtime.get_instance(uuid) for uuid in uuids]
        told = {each.instance_uuid: each.context for each in observed}
        return [
            (each.current_state, each.version, each.context, each.expires_at, told.get(each.uuid))
            for each in ended
        ]

    alone = outcomes(lambda: [runtime.process_expired_workflows(1) for _ in contexts])
    together = outcomes(lambda: runtime.process_expired_workflows(100))

    assert together == alone
    assert {version for _, version, *_ in together} == {1}
    assert caplog.messages == []  # A shared commit that fails is logged, and each is then tried alone.
