"""What the retry policy does to real jobs."""

from datetime import timedelta

import pytest

from statedeck import MemoryStore
from statedeck.errors import ExpressionError
from tests.http.support import Service, calling, reply
from tests.runtime.support import accepts, step, workflow


def queued(runtime, event="Go"):
    return runtime.enqueue_event(runtime.create_instance("order").uuid, event, idempotency_key="once").uuid


def test_a_queued_call_and_a_timeout_wait_as_long_as_the_service_asks(open_runtime, clock):
    with Service() as service:
        service.answers = [reply(429, Retry_After="300"), reply(503, Retry_After="300")]
        runtime = open_runtime(MemoryStore(), http_hosts=[service.host])
        runtime.register(calling({"url": service.url}, timeout={"afterMinutes": 1}))
        waiting, uuid = runtime.create_instance("order").uuid, queued(runtime, "Call")
        asked = clock.advance(minutes=1) + timedelta(seconds=300)

        assert runtime.process_pending_executions().retrying == [uuid]
        runtime.process_expired_workflows()

    assert runtime.get_execution(uuid).available_at == asked
    assert runtime.get_instance(waiting).timeout_retry.retry_at == asked


def test_jobs_that_fail_a_moment_apart_come_back_far_apart(open_runtime, clock):
    runtime = open_runtime(MemoryStore())
    runtime.command("fail")(lambda subject, ctx: 1 / 0)
    runtime.register(workflow({"new": accepts(Go=step("fail", to="done"))}))
    waits = []
    for _ in range(10):
        now, uuid = clock.advance(microseconds=1), queued(runtime)
        runtime.process_pending_executions()
        waits.append((runtime.get_execution(uuid).available_at - now).total_seconds())

    assert 0.5 < min(waits) < 0.6 and 0.9 < max(waits) <= 1


@pytest.mark.parametrize(
    "command",
    [{"set": {"total": "context.missing + 1"}}, {"http": {"url": "http://127.0.0.1:1/${context.missing}"}}],
    ids=["set", "http"],
)
def test_a_missing_key_parks_a_queued_event_at_once(open_runtime, command):
    runtime = open_runtime(MemoryStore())
    go = {"commands": [{"name": "work", **command}], "targetState": "done"}
    runtime.register(workflow({"new": accepts(Go=go)}))
    uuid = queued(runtime)

    assert runtime.process_pending_executions().parked == [uuid]
    assert runtime.get_execution(uuid).attempts == 1
    assert "missing" in runtime.get_execution(uuid).last_error


def test_the_same_error_from_a_handler_is_retried(open_runtime):
    def relay(subject, ctx):
        raise ExpressionError("another instance", "Guard", "isReady", "context.missing", "no such key")

    runtime = open_runtime(MemoryStore())
    runtime.command("relay")(relay)
    runtime.register(workflow({"new": accepts(Go=step("relay", to="done"))}))
    uuid = queued(runtime)

    assert runtime.process_pending_executions().retrying == [uuid]
