"""A call keeps its Idempotency-Key for as long as the visit to the state that declares its event."""

import pytest

from statedeck import HttpCallError
from tests.http.conftest import service  # noqa: F401
from tests.http.support import reply
from tests.runtime.trees import review, step


@pytest.fixture
def runtime(database, open_runtime, service):  # noqa: F811
    return open_runtime(database, http_hosts=[service.host])


@pytest.fixture
def calls(service):  # noqa: F811
    def calls(**event):
        return step(**event) | {
            "commands": [{"name": "call", "http": {"url": service.url, "json": {"at": "${now}"}}}]
        }

    return calls


@pytest.fixture
def answers(service):  # noqa: F811
    """Has the service answer with these statuses, and gives the requests that it has had so far."""

    def answers(*statuses):
        service.answers = list(map(reply, statuses)) or service.answers
        return [(request.headers["Idempotency-Key"], request.body) for request in service.received]

    return answers


def test_a_timer_repeats_its_call_whatever_another_region_does(runtime, start, clock, calls, answers):
    order = start(review({"Remind": calls(hours=1)}, {"Remind": calls(hours=1)}))
    answers(503, 200)
    clock.advance(hours=1)
    runtime.process_expired_workflows()
    order.trigger_event("Scan")

    for _ in range(2):
        clock.advance(hours=1)
        runtime.process_expired_workflows()

    failed, other_region, repeat, following = answers()
    assert repeat == failed
    assert len({failed[0], other_region[0], following[0]}) == 3


def test_an_event_repeats_one_regions_call_after_the_other_has_moved_on(start, clock, calls, answers):
    order = start(review({"Go": calls(to="read")}, {"Go": calls(to="scanned")}))
    answers(200, 503, 200)
    with pytest.raises(HttpCallError):
        order.trigger_event("Go")
    clock.advance(minutes=1)
    order.trigger_event("Read")

    order.trigger_event("Go")
    order.trigger_event("Reopen")
    order.trigger_event("Go")

    legal, security, repeat, next_visit = answers()
    assert repeat == security
    assert len({legal[0], security[0], next_visit[0]}) == 3


def test_a_key_survives_a_rollback_that_records_nothing(runtime, start, clock, calls, answers):
    order = start(review(None, {"Go": calls(to="scanned")}))
    with pytest.raises(KeyError), runtime.transaction():
        order.trigger_event("Go")
        raise KeyError
    clock.advance(minutes=1)
    order.trigger_event("Read")

    order.trigger_event("Go")

    first, second = answers()
    assert first[0] == second[0]
