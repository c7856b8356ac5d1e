"""Bad input is answered with its place and its cause, and changes nothing."""

import json
import re

import pytest

from statedeck import limits
from tests.web.support import Page, everything_stored, on_both_databases

DEEP = "[" * 70 + "]" * 70
NEW, EVENT, HISTORY = "/workflows", "/workflows/{uuid}/events/Pay", "/workflows/{uuid}/history"
SWEEP = "/workflows/timeouts/process"


def shop_with(fields):
    return f'{{"workflowName": "shop", {fields}}}'


def chain(length):
    return json.dumps({"name": "w", "initialState": "0", "states": {str(n): {} for n in range(length)}})


# The path, the body (None for a GET), the status, and a pattern for the message.
API_REFUSALS = [
    ("/workflows/123", None, 400, '"123" is not a UUID'),
    ("/workflows/123/events", None, 400, "not a UUID"),
    ("/workflows/123/history", None, 400, "not a UUID"),
    ("/workflows/123/events/Pay", "", 400, "not a UUID"),
    ("/workflows/{uuid}?x=1", None, 400, 'query has an unknown field "x"'),
    (NEW, "", 400, "missing required field .workflowName"),
    (NEW, "[]", 400, "must be a JSON object, not a list"),
    (NEW, '{"workflowName": "shop",\n}', 400, "line 2.*remove the comma"),
    (NEW, b'{"workflowName": "\xff"}', 400, "not UTF-8"),
    (NEW, '{"workflowName": 5}', 400, '"workflowName".*Expected'),
    (NEW, '{"workflowName": "\\u0000"}', 400, "workflow name.*control character"),
    (NEW, '{"workflowName": "\\ud800"}', 400, "workflowName.*not valid Unicode"),
    (NEW, '{"\\ud800": 1}', 400, "unknown field"),
    (NEW, shop_with('"contxt": {}'), 400, 'unknown field "contxt". Did you mean "context"'),
    (NEW, shop_with('"workflowName": "shop"'), 400, '"workflowName" is given twice'),
    (NEW, shop_with('"context": []'), 400, '"context".*Expected .object'),
    (NEW, shop_with('"metadata": "x"'), 400, '"metadata".*Expected .object'),
    (NEW, shop_with('"triggerMetadata": null'), 400, '"triggerMetadata".*Expected .object'),
    (NEW, shop_with('"context": {"a": [NaN]}'), 400, r"context.a\[0\] is nan"),
    (NEW, shop_with('"context": {"a": "\\udc00"}'), 400, "context.a is not valid Unicode"),
    (NEW, shop_with('"context": {"\\udc00": 1}'), 400, "context has a key that is not valid Unicode"),
    (NEW, shop_with(f'"context": {{"a": {DEEP}}}'), 400, "context.a.*limit of 64"),
    (NEW, shop_with(f'"context": {"[" * 100_000}'), 400, "limit of 64"),
    (NEW, shop_with(f'"context": {{"a": {"9" * 5000}}}'), 400, "too many digits"),
    (NEW, shop_with(f'"context": {{"a": "{"x" * limits.CONTEXT_BYTES}"}}'), 400, "context.*limit of 4 MB"),
    (NEW, shop_with(f'"key": "{"k" * 201}"'), 400, "key.*limit of 200"),
    (NEW, shop_with('"key": " "'), 400, "key must not be blank"),
    (NEW, " " * (limits.REQUEST_BYTES + 1), 413, "limit of 8 MB"),
    (EVENT, '{"idempotencyKey": null}', 400, '"idempotencyKey".*null'),
    (EVENT, '{"idempotencyKey": "k", "idempotencyFingerprint": null}', 400, '"idempotencyFingerprint".*null'),
    (EVENT, '{"idempotencyFingerprint": "f"}', 400, "needs an idempotency key"),
    (EVENT, '{"idempotencyKey": "\\u0000"}', 400, "idempotency key.*NUL"),
    (EVENT, f'{{"idempotencyKey": "{"k" * 257}"}}', 400, "limit of 256"),
    (EVENT, '{"expectedVersion": -1}', 400, '"expectedVersion".*>= 0'),
    (EVENT, '{"expectedVersion": "0"}', 400, '"expectedVersion"'),
    (EVENT, '{"actor": "boss"}', 400, 'unknown field "actor"'),
    (EVENT, '{"subject": {"a": 1e999}}', 400, "subject.a is inf"),
    (EVENT, '{"subject": "\\ud800"}', 400, "subject is not valid Unicode"),
    (EVENT, f'{{"subject": {DEEP}}}', 400, "subject.*limit of 64"),
    (EVENT, f'{{"reason": "{"r" * 2001}"}}', 400, "reason.*2,000"),
    ("/workflows/{uuid}/events/%00", "", 409, "does not accept"),
    *((f"{HISTORY}?limit={bad}", None, 400, '"limit"') for bad in (0, 501, 1.5, "ten")),
    *((f"{HISTORY}?offset={bad}", None, 400, '"offset"') for bad in (-1, 10**30)),
    (f"{HISTORY}?limit=1&limit=2", None, 400, '"limit" more than once'),
    *((f"{SWEEP}?limit={bad}", "", 400, '"limit"') for bad in (0, 1001)),
    (SWEEP, '{"limit": 5}', 400, 'body has an unknown field "limit"'),
    ("/instances?limit=501", None, 400, '"limit"'),
    ("/instances?cursor=abc", None, 400, '"abc" is not a cursor'),
    ("/instances?status=gone", None, 400, '"status".*"active", "finished"'),
    ("/instances?state=opne", None, 400, 'Did you mean "open"'),
    ("/instances?version=1", None, 400, "choose a workflow"),
    ("/instances?q=%00", None, 400, "search text.*control character"),
    ("/definitions", "", 400, "empty"),
    ("/definitions", "name: a\n  states: [", 400, "line 2"),
    ("/definitions", '{"name": "a"', 400, "line 1.*ends too early"),
    ("/definitions", "[1]", 422, "is an object with.*but this is a list"),
    ("/definitions", '{"name": "\\ud800", "initialState": "a", "states": {"a": {}}}', 422, "name"),
    (
        "/definitions",
        '{"name": "w", "initialState": "a", "states": {"a": {"evnts": {}}}}',
        422,
        "states.a.*events",
    ),
    ("/definitions", chain(2001), 422, "limit of 2,000"),
    ("/definitions", "#" * (limits.DEFINITION_BYTES + 1), 400, "limit of 2 MB"),
    (f"/definitions?note={'n' * 2001}", chain(1), 400, "note.*2,000"),
    ("/definitions/shop/export?format=gif", None, 400, '"format".*"svg"'),
    ("/nowhere", None, 404, 'nothing at "/api/nowhere"'),
    ("/instances", "", 405, "does not take POST"),
]


@on_both_databases
def test_the_api_names_the_place_and_the_cause(client, runtime, order):
    before, wrong = everything_stored(runtime), []
    for path, body, status, pattern in API_REFUSALS:
        response = client.open(
            f"/api{path.format(uuid=order)}", method="GET" if body is None else "POST", data=body
        )

        reply = response.json
        if (response.status_code, reply.get("statusCode")) != (status, status) or not re.search(
            pattern, reply["message"], re.DOTALL
        ):
            wrong.append((path[:60], pattern, response.text[:200]))

    assert wrong == []
    assert everything_stored(runtime) == before


START_REFUSALS = [
    ({"context": "{'a': 1}"}, "Context: .*line 1.*double quotes"),
    ({"context": "[1]"}, "context must be an object"),
    ({"metadata": '{"a": NaN}'}, "metadata.a is nan"),
    ({"metadata": '{"a": "\\ud800"}'}, "metadata.a is not valid Unicode"),
    ({"context": f'{{"a": {DEEP}}}'}, "limit of 64"),
    ({"key": "a\0b"}, "key must not hold a control character"),
    ({"key": "ORD-1"}, 'already has an instance with key "ORD-1"'),
]


def test_the_start_form_explains_and_keeps_what_was_typed(client, runtime, order):
    page, before = client.page("/workflows/shop/start"), everything_stored(runtime)
    for typed, pattern in START_REFUSALS:
        response = client.press(page, "Start instance", **typed)

        assert response.status_code in (400, 409)
        assert re.search(pattern, Page(response).text("refusal"))
        assert typed.items() <= Page(response).form("Start instance")[1].items()
    assert everything_stored(runtime) == before


SEND_REFUSALS = [
    ({"subject": "{"}, 400, "Subject: .*line 1"),
    ({"subject": '"\\ud800"'}, 400, "Subject is not valid Unicode"),
    ({"event": "Refund"}, 409, 'does not accept "Refund"'),
    ({"event": "\0"}, 409, "does not accept"),
    ({"version": "x"}, 400, "which version"),
    ({"version": "9" * 30}, 400, "expectedVersion"),
    ({"reason": "r" * 2001}, 400, "reason.*2,000"),
    ({"event": None}, 400, 'form has no field "event"'),
    ({"subject": " " * limits.REQUEST_BYTES}, 413, "limit of 8 MB"),
]


def test_the_event_form_explains_a_refusal(client, runtime, order):
    page, before = client.page(f"/instances/{order}"), everything_stored(runtime)
    for typed, status, pattern in SEND_REFUSALS:
        response = client.press(page, "Send Pay", **typed)

        assert response.status_code == status
        assert re.search(pattern, Page(response).text())
    assert everything_stored(runtime) == before


ODD_TEXT = ["%00", "%ED%A0%80", "%FF", "%0A", "9" * 30, "x" * 300]
QUERY_FIELDS = [
    *("workflow", "version", "state", "status", "q", "limit", "cursor", "offset", "direction", "focus"),
    *("from", "to", "name", "of", "event", "tab", "format", "note", "next", "code", "_anchor", "endpoint"),
]


@on_both_databases
def test_no_odd_path_or_query_crashes_any_route(client, runtime, order):
    sound = {
        "name": "shop",
        "workflow": "shop",
        "uuid": order,
        "key": "ORD-1",
        "file_format": "dot",
        "version": 1,
    }
    headers, crashed = {"X-CSRFToken": client.csrf_token()}, []

    def fill(rule, **odd):
        return re.sub(r"<(?:[^>]+:)?(\w+)>", lambda found: str((sound | odd).get(found[1], "x")), rule.rule)

    for rule in client.application.url_map.iter_rules():
        calls = [
            (method, fill(rule, **{name: text}))
            for method in rule.methods - {"HEAD", "OPTIONS"}
            for name in rule.arguments
            for text in ODD_TEXT
        ]
        if "GET" in rule.methods:
            calls += [("GET", f"{fill(rule)}?{field}=%00%ED%A0%80") for field in QUERY_FIELDS]
        for method, url in calls:
            with client.open(url, method=method, headers=headers) as response:
                if response.status_code >= 500:
                    crashed.append((method, url))

    assert crashed == []


@pytest.mark.parametrize("path", ["/instances", "/api/instances"])
def test_a_query_that_is_not_utf8_is_refused(client, path):
    response = client.get(path, environ_overrides={"QUERY_STRING": "q=\xff"})

    assert (response.status_code, "not UTF-8" in response.text) == (400, True)


def test_a_path_that_looks_like_a_broken_address_is_not_found(client):
    assert client.get("/x", environ_overrides={"REQUEST_URI": "//[%2f"}).status_code == 404


@pytest.mark.parametrize(
    ("url", "status", "message"),
    [
        ("/instances?state=opne", 400, 'Did you mean "open"?'),
        ("/expiring?cursor=soon", 400, '"soon" is not a cursor'),
        ("/workflows/shpo", 404, 'Did you mean "shop"?'),
        ("/workflows/shop?direction=up", 400, '"TB", "LR"'),
        ("/instances/123", 404, 'There is no instance "123"'),
        ("/nowhere", 404, 'There is nothing at "/nowhere"'),
    ],
)
def test_a_bad_address_gets_a_page_that_explains(client, url, status, message):
    assert message in client.page(url, status).text()
