"""The routes that start, move and read instances."""

import json
import logging

import pytest
from flask import abort

from statedeck import WorkflowInstanceNotFoundError
from tests.web.support import NOBODY, SHOP, on_both_databases

FIXED_500 = {
    "statusCode": 500,
    "error": "Internal Server Error",
    "message": "Something went wrong on the server. The cause is in its log.",
}


def send(client, uuid, event, **body):
    return client.post(f"/api/workflows/{uuid}/events/{event}", json=body)


@on_both_databases
def test_a_new_instance_has_every_field_with_null_where_unset(client, clock):
    clock.advance(microseconds=123_456)

    created = client.post("/api/workflows", json={"workflowName": "shop", "metadata": {"by": 7}})

    assert created.status_code == 201
    assert created.json == {
        "uuid": created.json["uuid"],
        "key": None,
        "workflowName": "shop",
        "currentState": "open",
        "activeStates": ["open"],
        "timers": [
            {"state": "open", "event": "Expire", "expiresAt": "2030-01-01T01:00:00.123Z", "retry": None}
        ],
        "terminated": False,
        "version": 0,
        "definitionVersion": 1,
        "expiresAt": "2030-01-01T01:00:00.123Z",
        "timeoutRetry": None,
        "lastTransitionAt": "2030-01-01T00:00:00.123Z",
        "context": {},
        "metadata": {"by": 7},
        "createdAt": "2030-01-01T00:00:00.123Z",
        "updatedAt": "2030-01-01T00:00:00.123Z",
    }
    assert client.get(f"/api/workflows/{created.json['uuid'].upper()}").json == created.json


def test_a_key_that_is_taken_gives_the_instance_that_has_it(client, order):
    response = client.post("/api/workflows", json={"workflowName": "shop", "key": "ORD-1"})

    assert (response.status_code, response.json["error"], response.json["uuid"]) == (409, "Conflict", order)


def test_an_unknown_workflow_is_not_found_and_the_likely_one_is_offered(client):
    assert client.post("/api/workflows", json={"workflowName": "shpo"}).json == {
        "statusCode": 404,
        "error": "Not Found",
        "message": 'There is no workflow named "shpo". Did you mean "shop"?',
    }


@pytest.mark.parametrize(("method", "rest"), [("GET", ""), ("GET", "/events"), ("POST", "/events/Pay")])
def test_an_unknown_instance_is_not_found(client, method, rest):
    response = client.open(f"/api/workflows/{NOBODY}{rest}", method=method)

    assert (response.status_code, response.json["message"]) == (404, f'There is no instance "{NOBODY}".')


def test_an_unknown_instance_has_an_empty_history(client):
    response = client.get(f"/api/workflows/{NOBODY}/history")

    assert (response.status_code, response.json) == (200, [])


@pytest.mark.parametrize(
    ("event", "subject", "expected"),
    [
        (
            "Pay",
            1,
            {"outcome": "success", "toState": "paid", "commandResults": [{"ok": True, "code": "CHARGED"}]},
        ),
        (
            "Pay",
            "decline",
            {
                "outcome": "failure",
                "toState": "declined",
                "commandResults": [{"ok": False, "code": "DECLINED", "message": "No funds."}],
            },
        ),
        (
            "Hold",
            "refuse",
            {"outcome": "guard-rejected", "toState": "open", "commandResults": [], "rejectedBy": "isAllowed"},
        ),
    ],
)
def test_every_outcome_is_a_201_without_its_unset_fields(client, runtime, order, event, subject, expected):
    response = send(client, order, event, subject=subject)

    assert response.status_code == 201
    assert response.json == {
        "fromState": "open",
        "historyUuid": runtime.get_history(order)[0].uuid,
        **expected,
    }


def test_an_event_needs_no_body(client, order):
    assert client.post(f"/api/workflows/{order}/events/Pay").json["toState"] == "paid"


@pytest.mark.parametrize("subject", [None, False, 0, "", [1, [2]], {"a": None}])
def test_a_subject_is_any_json_value(client, runtime, order, subject):
    send(client, order, "Note", subject=subject)

    assert json.dumps(runtime.get_instance(order).context["got"]) == json.dumps(subject)


def test_a_repeated_idempotency_key_replays_and_another_use_of_it_conflicts(client, runtime, order):
    first, again = (send(client, order, "Pay", idempotencyKey="k", idempotencyFingerprint="a") for _ in "12")
    other = send(client, order, "Pay", idempotencyKey="k", idempotencyFingerprint="b")

    assert (again.status_code, again.json) == (201, first.json)
    assert (other.status_code, "another fingerprint" in other.json["message"]) == (409, True)
    assert len(runtime.get_history(order)) == 1


def test_only_the_expected_version_is_accepted(client, order):
    assert send(client, order, "Note", expectedVersion=0).status_code == 201

    stale = send(client, order, "Note", expectedVersion=0)

    assert stale.status_code == 409
    assert "at version 1, not 0" in stale.json["message"]


def test_an_event_that_the_state_lacks_is_a_conflict(client, order):
    response = send(client, order, "pay")

    assert response.status_code == 409
    assert response.json["message"] == 'State "open" does not accept "pay". Did you mean "Pay"?'


def test_a_failed_command_with_no_error_state_gives_its_code_and_message(client, order):
    body = send(client, order, "Note", subject="decline").json

    assert (body["statusCode"], body["command"], body["code"]) == (422, "charge", "DECLINED")
    assert body["message"].endswith("DECLINED: No funds.")


def test_a_crash_gives_the_fixed_500_and_its_cause_goes_to_the_log(client, runtime, order, caplog):
    response = send(client, order, "Pay", subject="crash")

    assert (response.status_code, response.json) == (500, FIXED_500)
    (record,) = [each for each in caplog.records if each.levelno == logging.ERROR]
    assert "RuntimeError: The gateway is on fire." in record.getMessage()
    assert runtime.get_history(order) == []


def _raise_ours():
    raise WorkflowInstanceNotFoundError(NOBODY)


@pytest.mark.parametrize("fault", [_raise_ours, lambda: abort(404)])
def test_a_handlers_own_not_found_is_still_its_crash(client, runtime, fault):
    runtime.command("look")(lambda subject, ctx: fault())
    runtime.publish(
        {"name": "w", "initialState": "a", "states": {"a": {"onEnter": {"commands": [{"name": "look"}]}}}}
    )

    assert client.post("/api/workflows", json={"workflowName": "w"}).json == FIXED_500


def test_available_events_come_in_order_unmasked_and_without_unset_fields(client, order):
    plain = {"hasCommands": False, "hasTimeout": False}

    assert client.get(f"/api/workflows/{order}/events").json == [
        plain | {"eventName": "Pay", "hasCommands": True, "targetState": "paid", "errorState": "declined"},
        plain | {"eventName": "Note", "hasCommands": True},
        plain | {"eventName": "Hold", "targetState": "held", "metadata": {"token": "ui"}},
        plain | {"eventName": "Expire", "hasTimeout": True, "targetState": "expired"},
    ]


@on_both_databases
def test_history_is_newest_first_and_pages_by_limit_and_offset(client, order):
    send(client, order, "Hold", triggerMetadata={"via": "app"}, reason="Fraud check")
    send(client, order, "Release")
    send(client, order, "Pay")

    def history(query=""):
        return client.get(f"/api/workflows/{order}/history{query}").json

    paid, released, held = history()
    assert [each["eventName"] for each in (paid, released, held)] == ["Pay", "Release", "Hold"]
    assert history("?limit=1&offset=1") == [released]
    assert paid["commandResultsJson"] == [{"ok": True, "code": "CHARGED"}]
    assert (held["triggerMetadata"], held["reason"], held["actor"]) == (
        {"via": "app"},
        "Fraud check",
        "local",
    )
    assert held["createdAt"] == "2030-01-01T00:00:00.000Z"
    assert not {"reason", "rejectedBy", "errorMessage"} & released.keys()


def test_history_gives_fifty_records_unless_asked_for_more(client, runtime, order):
    for _ in range(51):
        runtime.trigger_event(order, "Note")

    assert len(client.get(f"/api/workflows/{order}/history").json) == 50
    assert len(client.get(f"/api/workflows/{order}/history?limit=500").json) == 51


def test_processing_timeouts_fires_those_due_up_to_the_limit(client, runtime, clock):
    for _ in range(3):
        runtime.create_instance("shop")
    clock.advance(hours=2)

    first = client.post("/api/workflows/timeouts/process?limit=2")

    assert first.status_code == 201
    assert first.json == {"processed": 2, "rejected": 0, "businessFailed": [], "failed": [], "parked": []}
    assert client.post("/api/workflows/timeouts/process").json["processed"] == 1


def test_a_key_addresses_the_instance_of_that_workflow_only(client, runtime, order):
    runtime.publish(SHOP | {"name": "other"})
    twin = runtime.create_instance("other", key="ORD-1").uuid

    sent = client.post("/api/instances/by-key/other/ORD-1/events/Pay", json={"subject": 5})

    assert (sent.status_code, sent.json["toState"]) == (201, "paid")
    assert client.get("/api/instances/by-key/other/ORD-1").json["uuid"] == twin
    assert client.get("/api/instances/by-key/shop/ORD-1").json["currentState"] == "open"


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("shop/ORD-2", '"shop" has no instance with key "ORD-2".'),
        ("zzz/ORD-1", 'There is no workflow named "zzz".'),
    ],
)
def test_a_miss_by_key_says_which_part_is_unknown(client, order, place, message):
    response = client.post(f"/api/instances/by-key/{place}/events/Pay")

    assert (response.status_code, response.json["message"]) == (404, message)


@on_both_databases
def test_big_integers_nul_and_key_order_survive(client):
    data = '{"z":9007199254740993,"a":"x\\u0000y","10":123456789012345678901234567890,"2":[1.0,"审批"]}'

    created = client.post(
        "/api/workflows", data=f'{{"workflowName":"shop","context":{data},"metadata":{data}}}'
    )
    path = f"/api/workflows/{created.json['uuid']}"
    client.post(f"{path}/events/Note", data=f'{{"subject":{data}}}')

    assert created.text.count(data) == 2
    assert f'"got":{data}' in client.get(path).text
    assert f'"subject":{data}' in client.get(f"{path}/history").text
    assert f'"metadata":{data}' in client.get("/api/instances").text
    assert "9007199254740993" in client.get(f"/instances/{created.json['uuid']}/download").text


def test_the_list_follows_its_cursor_to_the_end_with_every_filter_set(client, runtime):
    for number in range(7):
        uuid = runtime.create_instance("shop", {"n": number}, key=f"K-{number}").uuid
        if number in (1, 4):
            runtime.trigger_event(uuid, "Pay")
    query = {"workflow": "shop", "version": 1, "state": "open", "status": "active", "q": "K-", "limit": 2}

    pages = [client.get("/api/instances", query_string=query).json]
    while cursor := pages[-1]["nextCursor"]:
        pages.append(client.get("/api/instances", query_string=query | {"cursor": cursor}).json)

    assert [[item["context"]["n"] for item in page["items"]] for page in pages] == [[0, 2], [3, 5], [6]]


def test_empty_filters_are_no_filters(client, order):
    listed = client.get("/api/instances?workflow=&state=&q=&limit=&cursor=").json

    assert listed == {"items": [client.get(f"/api/workflows/{order}").json], "nextCursor": None}


def test_the_word_null_in_a_query_is_text(client, runtime, order):
    runtime.create_instance("shop", key="null")

    assert [item["key"] for item in client.get("/api/instances?q=null").json["items"]] == ["null"]
