"""An event that is sent again after a call, however it is sent, repeats that call and makes no new one."""

import json
import threading
import uuid as uuids

import pytest

from statedeck import CommandFailureError, HttpCallError, IdempotencyConflictError
from statedeck.operations import batches
from statedeck.operations.search import Filters
from statedeck_web import create_app
from tests.http.support import calling, reply
from tests.http.test_retries import DOWN, pattern, work
from tests.runtime.support import workflow
from tests.support.principals import admin
from tests.support.server import eventually
from tests.web.support import Page, browser_on

HANGS_UP = b""
STILL_RUNNING = reply(409)


@pytest.fixture
def runtime(database_url, open_runtime, settings):
    return open_runtime(database_url, **settings)


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def order(runtime, service):
    """Publishes a workflow whose "Call" sends `body`, and gives an instance of it."""

    def order(body=None, **event):
        definition = calling({"url": service.url, "json": body or {"at": "${now}"}}, **event)
        note = {"commands": [{"name": "note", "set": {"card": "subject"}}]}
        definition["states"]["open"]["events"] |= {"Note": note, "Again": {"targetState": "open"}}
        runtime.publish(definition)
        return runtime.create_instance("order", {"card": "old"}).uuid

    return order


def fails(runtime, uuid, *arguments, **options):
    with pytest.raises((HttpCallError, CommandFailureError)) as raised:
        runtime.trigger_event(uuid, "Call", *arguments, **options)
    return raised.value


def bodies(service):
    return [json.loads(each.body) for each in service.received]


def test_the_key_and_body_stay_through_every_way_of_sending(runtime, client, order, service, clock):
    service.answers = [HANGS_UP]
    uuid = order(timeout={"afterHours": 1})

    def from_a_batch():
        everyone = batches.matching(Filters())
        batch = batches.create_batch(
            runtime, batches.Send("Call"), everyone, principal=admin("ana"), reason="Again"
        )
        batches.control_batch(runtime, batch.id, "run", batches.Order(), principal=admin("ana"))
        batches.take_turn(runtime, batch.id)

    def queued_and_cancelled():
        execution = runtime.enqueue_event(uuid, "Call", idempotency_key="queued")
        runtime.process_pending_executions()
        runtime.cancel_execution(execution.uuid)

    ways = [
        lambda: client.press(client.page(f"/instances/{uuid}"), "Send Call"),
        lambda: client.press(client.page(f"/instances/{uuid}"), "Send Call"),
        from_a_batch,
        lambda: client.post(f"/api/workflows/{uuid}/events/Call", json={"idempotencyKey": "other"}),
        queued_and_cancelled,
        runtime.process_expired_workflows,
        lambda: client.press(client.page(f"/instances/{uuid}"), "Fire Call now"),
    ]
    for number, send in enumerate(ways):
        send()
        runtime.trigger_event(uuid, "Note", f"note {number}")
        clock.advance(hours=1)

    assert pattern(service.keys()) == "a" * 7
    assert len({each.body for each in service.received}) == 1
    assert uuids.UUID(service.keys()[0])


def test_a_subject_that_the_request_does_not_use_keeps_the_key(runtime, order, service):
    service.answers = [DOWN]
    part_paid = {"guard": {"name": "owes", "when": "subject.amount < 9"}, "targetState": "open"}
    uuid = order({"amount": "${subject.amount}"}, branches=[part_paid])

    for subject in ({"amount": 1, "note": "x"}, {"note": "y", "amount": 1}, {"amount": 2, "note": "x"}):
        fails(runtime, uuid, subject)

    assert pattern(service.keys()) == "aab"


def test_an_event_that_committed_or_a_new_visit_gives_a_new_key_and_time(runtime, service, clock):
    service.answers = [DOWN, reply(), DOWN, reply()]
    call = {"commands": [{"name": "call", "http": {"url": service.url, "json": {"at": "${now}"}}}]}
    runtime.publish(workflow({"open": {"events": {"Call": call, "Again": {"targetState": "open"}}}}))
    uuid = runtime.create_instance("order").uuid

    fails(runtime, uuid)
    clock.advance(minutes=1)
    runtime.trigger_event(uuid, "Call")
    fails(runtime, uuid)
    runtime.trigger_event(uuid, "Again")
    clock.advance(minutes=1)
    runtime.trigger_event(uuid, "Call")

    assert pattern(service.keys()) == "aabc"
    assert pattern([each["at"] for each in bodies(service)]) == "aabc"


def test_a_refused_call_gets_a_new_key_once_its_request_has_changed(runtime, service):
    service.answers = [reply(402), reply(402), reply()]
    call = {"commands": [{"name": "call", "http": {"url": service.url, "json": "${context.card}"}}]}
    note = {"commands": [{"name": "note", "set": {"card": "subject"}}]}
    runtime.publish(workflow({"open": {"events": {"Call": call, "Note": note}}}))
    uuid = runtime.create_instance("order", {"card": "old"}).uuid

    fails(runtime, uuid)
    fails(runtime, uuid)
    runtime.trigger_event(uuid, "Note", "new")
    runtime.trigger_event(uuid, "Call")

    assert pattern(service.keys()) == "aab"


def test_a_call_in_doubt_keeps_its_key_even_if_its_request_has_changed(runtime, order, service):
    service.answers = [HANGS_UP]
    uuid = order({"card": "${context.card}"})

    fails(runtime, uuid)
    runtime.trigger_event(uuid, "Note", "new")
    fails(runtime, uuid)

    assert pattern(service.keys()) == "aa"


def test_a_repeat_is_guarded_at_the_real_time(runtime, order, service, clock):
    service.answers = [DOWN]
    uuid = order(guard={"name": "inTime", "when": f"now <= '{clock.now():%Y-%m-%dT%H:%M:%S.000Z}'"})
    fails(runtime, uuid)

    clock.advance(days=1)

    assert runtime.trigger_event(uuid, "Call").rejected_by == "inTime"


def test_a_rollback_says_and_records_which_calls_were_made(runtime, client, service):
    service.answers = [reply(201), HANGS_UP]
    definition = calling({"url": service.url, "json": {}}, {"url": service.url})
    definition["states"]["open"]["events"]["Call"]["commands"][0]["name"] = "charge"
    runtime.publish(definition)
    uuid = runtime.create_instance("order").uuid
    made = f'The call "charge" to {service.url} was made, and answered 201.'
    doubted = f'The call "call" to {service.url} may have been made.'

    page = Page(client.press(client.page(f"/instances/{uuid}"), "Send Call"))
    service.answers = [reply(201), HANGS_UP]
    answer = client.post(f"/api/workflows/{uuid}/events/Call", json={}).json
    service.answers = [reply(201), HANGS_UP]
    error = fails(runtime, uuid)

    assert "nothing changed" not in page.text("answer") and "was rolled back" in page.text("answer")
    for text in (page.text("answer"), page.text("history"), answer["message"], error.__notes__[0]):
        assert f"{made} {doubted}" in text
    assert doubted in client.page("/attention").text("groups")
    recorded = [
        {"command": "charge", "server": service.url, "status": 201},
        {"command": "call", "server": service.url},
    ]
    assert answer["calls"] == client.get(f"/api/workflows/{uuid}/attempts").json[0]["calls"] == recorded


def test_a_call_that_could_not_connect_is_not_said_to_be_made(runtime, order, service):
    uuid = order()
    service.__exit__()

    fails(runtime, uuid)

    assert runtime.get_failed_attempts(uuid)[0].calls == ()


def test_a_first_409_takes_the_error_state(runtime, order, service):
    service.answers = [STILL_RUNNING]

    assert runtime.trigger_event(order(), "Call").to_state == "refused"


@pytest.mark.parametrize("way", ["directly", "queued", "timeout"])
def test_a_409_after_an_earlier_attempt_is_tried_again(runtime, order, service, clock, way):
    service.answers = [HANGS_UP, STILL_RUNNING, reply()]
    uuid = order(timeout={"afterHours": 1})

    if way == "directly":
        fails(runtime, uuid)
        assert "still working" in str(fails(runtime, uuid))
        runtime.trigger_event(uuid, "Call")
    elif way == "queued":
        runtime.enqueue_event(uuid, "Call", idempotency_key="1")
        work(runtime, clock, 3)
    else:
        for _ in range(3):
            clock.advance(hours=1)
            runtime.process_expired_workflows()

    assert runtime.get_instance(uuid).current_state == "done"
    assert pattern(service.keys()) == pattern([each.body for each in service.received]) == "aaa"


def test_a_409_after_an_operators_retry_is_tried_again(open_runtime, sqlite_url, settings, service, clock):
    runtime = open_runtime(sqlite_url, execution_retry={"max_attempts": 1}, **settings)
    service.answers = [HANGS_UP, STILL_RUNNING]
    runtime.publish(calling({"url": service.url}))
    execution = runtime.enqueue_event(runtime.create_instance("order").uuid, "Call", idempotency_key="1")
    work(runtime, clock, 1)

    runtime.retry_execution(execution.uuid)
    work(runtime, clock, 1)

    assert "still working" in runtime.get_execution(execution.uuid).last_error


def test_a_sender_who_waited_behind_the_failure_knows_of_its_call(runtime, order, service):
    let_go = threading.Event()

    def slowly_hang_up():
        let_go.wait(30)
        yield b""

    service.answers = [slowly_hang_up(), STILL_RUNNING]
    uuid, errors = order(), []
    senders = [threading.Thread(target=lambda: errors.append(fails(runtime, uuid))) for _ in range(2)]

    for each in senders:
        each.start()
    eventually(lambda: service.received)
    let_go.set()
    for each in senders:
        each.join()

    assert len(errors) == 2 and runtime.get_instance(uuid).current_state == "open"


def test_a_queued_command_keeps_its_documented_key_and_the_header_is_a_uuid(runtime, service, clock):
    seen = []
    runtime.command("look")(lambda subject, ctx: seen.append(ctx.durable.idempotency_key))
    definition = calling({"url": service.url})
    definition["states"]["open"]["events"]["Call"]["commands"].append({"name": "look"})
    runtime.publish(definition)
    execution = runtime.enqueue_event(runtime.create_instance("order").uuid, "Call", idempotency_key="1")

    work(runtime, clock, 2)

    assert seen == [f"{execution.uuid}:1"]
    assert str(uuids.UUID(service.keys()[0])) == service.keys()[0]


def test_an_execution_that_the_first_release_queued_keeps_its_key(runtime, service, clock):
    runtime.publish(calling({"url": service.url}))
    execution = runtime.enqueue_event(runtime.create_instance("order").uuid, "Call", idempotency_key="1")
    with runtime.transaction() as connection:
        as_it_was = """replace(record, ',"hasUuidKeys":true', '')"""
        connection.exec_driver_sql(f"UPDATE statedeck_executions SET record = {as_it_was}")

    work(runtime, clock, 1)

    assert service.keys() == [f"{execution.uuid}:0"]


@pytest.fixture
def charging_on_start(runtime, service):
    call = {"name": "call", "http": {"url": service.url, "json": {"at": "${now}"}}}
    runtime.publish(workflow({"new": {"onEnter": {"commands": [call], "targetState": "done"}}}))


def test_a_start_with_a_key_repeats_its_call_and_then_gives_its_instance(
    runtime, service, clock, charging_on_start
):
    service.answers = [HANGS_UP, STILL_RUNNING, reply()]

    for _ in range(2):
        with pytest.raises(HttpCallError):
            runtime.create_instance("order", {"n": 1}, idempotency_key="start-1")
        clock.advance(minutes=1)
    first, again = (runtime.create_instance("order", {"n": 1}, idempotency_key="start-1") for _ in range(2))
    other = runtime.create_instance("order", {"n": 1}, idempotency_key="start-2")

    assert first == again != other
    assert pattern(service.keys()) == pattern([each.body for each in service.received]) == "aaab"
    with pytest.raises(IdempotencyConflictError, match="with other data"):
        runtime.create_instance("order", {"n": 2}, idempotency_key="start-1")


def test_the_start_form_repeats_its_call_when_it_is_tried_again(client, service, charging_on_start):
    service.answers = [HANGS_UP, reply()]

    refused = Page(client.press(client.page("/workflows/order/start"), "Start instance"))
    client.press(refused, "Start instance")

    assert "may have been made" in refused.text("refusal")
    assert pattern(service.keys()) == "aa"
