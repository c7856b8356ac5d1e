"""Calls as the runtime repeats them, and what it stores of them."""

import logging

import pytest
from sqlalchemy import inspect

from statedeck import HttpCallError
from statedeck.operations.schedules import start_due
from tests.http.support import SECRET, calling, reply
from tests.runtime.support import workflow

DOWN = reply(503)


@pytest.fixture
def runtime(database_url, open_runtime, settings):
    return open_runtime(database_url, **settings)


def pattern(keys):
    """Which of the keys are the same: ["x", "x", "y"] is "aab"."""
    assert all(keys)
    return "".join(chr(ord("a") + list(dict.fromkeys(keys)).index(key)) for key in keys)


def work(runtime, clock, polls):
    for _ in range(polls):
        clock.advance(minutes=1)
        runtime.process_pending_executions()


def test_a_queued_call_keeps_its_key_and_a_checkpointed_one_is_not_repeated(runtime, service, clock):
    service.answers = [DOWN, reply(), b"", DOWN, reply()]
    runtime.publish(calling({"url": service.url}, {"url": service.url}))

    for _ in range(2):
        uuid = runtime.create_instance("order").uuid
        runtime.enqueue_event(uuid, "Call", idempotency_key="same")
        work(runtime, clock, 6)
        assert runtime.get_instance(uuid).current_state == "done"

    assert pattern(service.keys()) == "aabbbcd"


def test_a_timeouts_call_keeps_its_key_until_it_has_fired(runtime, service, clock):
    service.answers = [reply(), DOWN, reply(), DOWN, reply()]
    runtime.publish(
        calling({"url": service.url}, {"url": service.url}, timeout={"afterHours": 1}, targetState="open")
    )
    uuid = runtime.create_instance("order").uuid

    for _ in range(4):
        clock.advance(hours=1)
        runtime.process_expired_workflows()

    assert len(runtime.get_history(uuid)) == 2
    assert pattern(service.keys()) == "abababcd"


def test_a_parked_timeouts_call_keeps_its_key_when_it_is_rearmed(
    open_runtime, sqlite_url, settings, service, clock
):
    runtime = open_runtime(sqlite_url, timeout_retry={"max_attempts": 1}, **settings)
    service.answers = [DOWN, reply()]
    runtime.publish(calling({"url": service.url}, timeout={"afterHours": 1}))
    uuid = runtime.create_instance("order").uuid
    clock.advance(hours=1)
    assert runtime.process_expired_workflows().parked

    clock.advance(hours=1)
    runtime.rearm_timeout(uuid)
    runtime.process_expired_workflows()

    assert pattern(service.keys()) == "aa"


def test_an_event_that_rolled_back_has_the_same_key_when_it_is_sent_again(runtime, service):
    service.answers = [DOWN, DOWN, reply()]
    runtime.publish(calling({"url": service.url, "json": "${subject}"}, targetState="open"))
    uuid = runtime.create_instance("order").uuid

    for amount in (1, 2):
        with pytest.raises(HttpCallError):
            runtime.trigger_event(uuid, "Call", {"amount": amount})
    for _ in range(2):
        runtime.trigger_event(uuid, "Call", {"amount": 2})

    assert pattern(service.keys()) == "abbc"


def test_an_event_that_rolled_back_keeps_its_call_under_any_idempotency_key(runtime, service):
    service.answers = [DOWN, DOWN, reply()]
    runtime.publish(calling({"url": service.url}, targetState="open"))
    uuid = runtime.create_instance("order").uuid

    for key in ("first", "second"):
        with pytest.raises(HttpCallError):
            runtime.trigger_event(uuid, "Call", idempotency_key=key)
    for key in ("second", "first"):
        runtime.trigger_event(uuid, "Call", idempotency_key=key)

    assert pattern(service.keys()) == "aaab"


def test_a_scheduled_instances_first_call_keeps_its_key(runtime, service, clock):
    service.answers = [DOWN, reply()]
    entering = {"commands": [{"name": "call", "http": {"url": service.url}}], "targetState": "done"}
    runtime.publish(workflow({"new": {"onEnter": entering}}, schedule={"cron": "@hourly"}))

    for _ in range(2):
        clock.advance(hours=1)
        start_due(runtime)
        work(runtime, clock, 3)

    assert pattern(service.keys()) == "aab"


def test_a_queued_call_off_the_list_reaches_nobody_and_says_why(runtime, stranger, clock):
    runtime.publish(calling({"url": stranger.url}))
    queued = runtime.enqueue_event(runtime.create_instance("order").uuid, "Call", idempotency_key="1")

    work(runtime, clock, 2)

    assert "is not on the allow-list" in runtime.get_execution(queued.uuid).last_error
    assert stranger.connections == 0


@pytest.mark.parametrize("status", [200, 401, 500])
def test_a_secret_that_is_echoed_is_in_no_table_and_no_log(runtime, service, clock, caplog, status):
    caplog.set_level(logging.DEBUG)
    service.answers = [reply(status, {"said": f"You sent {SECRET}"}, X_Echo=SECRET)]
    call = {"url": service.url, "headers": {"X-Key": "${secret.PAY}"}, "saveAs": "reply"}
    runtime.publish(calling(call, timeout={"afterHours": 1}))
    direct, queued, _timed = (runtime.create_instance("order").uuid for _ in range(3))

    try:
        shown = runtime.trigger_event(direct, "Call")
    except HttpCallError as error:
        shown = error
    runtime.enqueue_event(queued, "Call", idempotency_key="1")
    work(runtime, clock, 1)
    clock.advance(hours=1)
    runtime.process_expired_workflows()

    assert len(service.received) >= 3 and service.received[0].headers["X-Key"] == SECRET
    tables = inspect(runtime.store.engine).get_table_names()
    stored = repr([[tuple(row) for row in runtime.store.read(f"SELECT * FROM {table}")] for table in tables])
    assert stored.count("You sent ••••") >= 3
    assert SECRET[8:] not in stored + repr(shown) + caplog.text
