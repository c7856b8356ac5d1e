"""A timeout or join whose command kills its process counts the attempt, backs off and parks."""

import json
import multiprocessing
import os
import signal
from datetime import timedelta

import pytest

from statedeck import Runtime
from statedeck.testing import FakeClock
from tests.http.support import reply
from tests.runtime.support import PATIENCE_SECONDS, accepts, step, workflow
from tests.runtime.trees import incidents_of, review

FIRED_BY = {"timeout": {"timeout": {"afterHours": 1}}, "join": {"join": "all"}}


def process(runtime):
    swept, joined = runtime.process_expired_workflows(), runtime.process_joins()
    return swept.failed + joined.failed


def _process_with_poison(database_url, now, options):
    runtime = Runtime(database_url, clock=FakeClock(now), **options)
    runtime.command("poison")(lambda subject, ctx: os.kill(os.getpid(), signal.SIGKILL))
    process(runtime)


@pytest.fixture
def options(service):
    return {"timeout_retry": {"max_attempts": 2}, "http_hosts": [service.host]}


@pytest.fixture
def runtime(database_url, open_runtime, options):
    runtime = open_runtime(database_url, **options)
    runtime.command("poison")(lambda subject, ctx: None)
    return runtime


@pytest.fixture
def die(database_url, clock, options):
    """Has another process die on what is due, and lets its lease run out."""

    def die():
        arguments = database_url, clock.now(), options
        child = multiprocessing.get_context("spawn").Process(target=_process_with_poison, args=arguments)
        child.start()
        child.join(PATIENCE_SECONDS)
        assert child.exitcode == -signal.SIGKILL
        clock.advance(seconds=30)

    return die


@pytest.fixture
def order(runtime, clock):
    def order(what, *commands):
        event = {"commands": [*commands, {"name": "poison"}], "targetState": "done", "errorState": "refused"}
        leave = step(to="other")
        states = {
            "new": accepts(Go=event | FIRED_BY[what], Leave=leave),
            "other": accepts(Go=step(to="done", hours=1)),
        }
        runtime.publish(workflow(states))
        handle = runtime.get_handle(runtime.create_instance("order").uuid)
        clock.advance(hours=1)
        return handle

    return order


@pytest.mark.parametrize("what", FIRED_BY)
def test_it_backs_off_and_parks_and_the_log_names_the_instance(runtime, order, die, clock, caplog, what):
    uuid = order(what).uuid

    die()
    [first] = process(runtime)
    assert (first.uuid, first.attempts, first.retry_at) == (uuid, 1, clock.now() + timedelta(minutes=1))
    assert process(runtime) == []
    clock.advance(minutes=1)
    die()
    [second] = process(runtime)
    clock.advance(days=1)

    assert (second.attempts, second.retry_at, process(runtime)) == (2, None, [])
    assert [(line.instance_uuid, line.message.split(". ")[0]) for line in caplog.records] == [
        (uuid, f"The {what} of {uuid} failed: The worker died or lost its lease on attempt {n}")
        for n in (1, 2)
    ]
    assert runtime.store.get_internals(uuid).incidents[0].message == second.error
    runtime.rearm_timeout(uuid)
    process(runtime)
    assert (runtime.get_instance(uuid).current_state, runtime.store.get_jobs(uuid)) == ("done", [])


def test_a_death_does_not_count_against_the_timeout_of_a_later_state(runtime, order, die, clock):
    handle = order("timeout")
    die()
    handle.trigger_event("Leave")

    process(runtime)

    assert (handle.get_instance().timeout_retry, runtime.store.get_jobs(handle.uuid)) == (None, [])


@pytest.mark.parametrize("what", FIRED_BY)
def test_the_next_attempt_repeats_its_calls_and_takes_them_to_be_in_doubt(
    runtime, order, die, service, clock, what
):
    """A 409 then means that the service is still at work on the first, and is no refusal."""
    service.answers = [reply(), reply(409)]
    handle = order(what, {"name": "call", "http": {"url": service.url, "json": {"at": "${now}"}}})
    die()
    process(runtime)
    clock.advance(minutes=1)

    [failure] = process(runtime)

    assert ("409" in failure.error, handle.get_instance().current_state) == (True, "new")
    first, again = (json.loads(each.body) for each in service.received)
    assert (len(set(service.keys())), again) == (1, first)


def test_a_death_is_charged_to_the_timer_that_was_claimed_and_no_other(runtime, die, clock):
    runtime.publish(
        workflow(review({"Remind": step("poison", hours=1)}, {"Nudge": step(to="scanned", hours=2)}))
    )
    order = runtime.get_handle(runtime.create_instance("order").uuid)
    clock.advance(hours=2)

    die()
    order.trigger_event("Scan")
    order.trigger_event("Rescan")

    assert [each.attempts for each in process(runtime)] == [1]
    assert incidents_of(runtime, order) == [("raised", "reading", "Remind")]
    assert [each.event for each in order.get_instance().configuration.timers if each.retry] == ["Remind"]
