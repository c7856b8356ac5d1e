"""Queued events, children and joins over the API."""

import jsonschema
import pytest

from statedeck.masking import MASK
from tests.support.depot import API_KEY, CARD, LABEL_TOKEN, PARCEL, TWO_TRIES
from tests.web.support import NOBODY, on_both_databases, signed_in

pytestmark = on_both_databases
SECRETS = (API_KEY, LABEL_TOKEN, CARD)


@pytest.fixture
def runtime(database, open_runtime):
    return open_runtime(database, execution_retry=TWO_TRIES)


def test_an_event_is_queued_once_polled_and_read_as_described(client, depot):
    uuid = depot.parcel()
    url = f"/api/workflows/{uuid}/executions/Ship"

    queued, again = (client.post(url, json={"idempotencyKey": "k"}) for _ in range(2))

    assert (queued.status_code, queued.json["status"], again.json) == (201, "pending", queued.json)
    assert queued.json["policy"] == {"initialDelayMs": 1000, "maxDelayMs": 30_000, "maxAttempts": 2}
    assert queued.json["definition"]["states"] == PARCEL["states"]
    assert client.post(f"/api/workflows/{uuid}/events/Ship").status_code == 409
    polls = [client.post("/api/workflows/executions/process") for _ in range(2)]
    assert [each.status_code for each in polls] == [201, 201]
    assert polls[0].json["progressed"] == polls[1].json["completed"] == [queued.json["uuid"]]
    done = client.get(f"/api/workflows/executions/{queued.json['uuid']}").json
    assert ([each["name"] for each in done["journal"]], done["result"]["toState"]) == (
        ["reserve", "book"],
        "shipped",
    )
    described = client.get("/api/openapi.json").json
    jsonschema.validate(done, described | {"$ref": "#/components/schemas/ExecutionReport"})


def test_bad_requests_are_refused_by_name(client, depot):
    uuid = depot.queued()
    pending = f"/api/workflows/executions/{depot.execution(uuid).uuid}"
    refusals = [
        (client.post(f"/api/workflows/{uuid}/executions/Ship"), 400, "idempotencyKey"),
        (client.post(f"/api/workflows/{uuid}/executions/Ship", json={"idempotencyKey": "b"}), 409, "busy"),
        (client.get("/api/workflows/executions/nonsense"), 400, "not a UUID"),
        (client.get(f"/api/workflows/executions/{NOBODY}"), 404, "no execution"),
        (client.post(f"/api/workflows/executions/{NOBODY}/cancel"), 400, "no execution"),
        (client.post(f"{pending}/retry"), 400, "Only a parked"),
        (client.get(f"/api/workflows/{uuid}/parent"), 404, "no parent"),
        (client.get(f"/api/workflows/{NOBODY}/children"), 404, "no instance"),
        (client.get("/api/instances?parent=ORD-1"), 400, "not a UUID"),
    ]
    for response, status, words in refusals:
        assert (response.status_code, words in response.json["message"]) == (status, True), response.text


def test_retry_and_cancel_are_audited_and_executions_are_paged(client, depot, runtime):
    uuid = depot.parked()
    first = depot.execution(uuid).uuid

    retried = client.post(f"/api/workflows/executions/{first}/retry", json={"reason": "It is back"})
    cancelled = client.post(f"/api/workflows/executions/{first}/cancel")
    client.post(f"/api/workflows/{uuid}/executions/Lose", json={"idempotencyKey": "b", "reason": "Gone"})

    assert [(each.status_code, each.json["status"]) for each in (retried, cancelled)] == [
        (201, "pending"),
        (201, "cancelled"),
    ]
    log = [(each["action"], each.get("reason")) for each in client.get("/api/audit").json["items"]]
    assert log[:3] == [("send", "Gone"), ("cancel", None), ("retry", "It is back")]
    newest = client.get(f"/api/workflows/{uuid}/executions?limit=1").json
    older = client.get(f"/api/workflows/{uuid}/executions?limit=1&cursor={newest['nextCursor']}").json
    assert [each["eventName"] for each in newest["items"] + older["items"]] == ["Lose", "Ship"]
    assert (older["items"][0]["commands"], older["nextCursor"]) == (1, None)


@pytest.mark.parametrize("mood", ["down", "decline", None])
def test_no_secret_of_an_execution_shows_until_an_admin_reveals_it(app, runtime, depot, mood):
    uuid = depot.parked(mood=mood)
    execution, admin = depot.execution(uuid).uuid, signed_in(app, runtime, "ada", "admin")
    urls = [f"/api/workflows/executions/{execution}", f"/instances/{uuid}?execution={execution}"]

    shown = [admin.get(url).text for url in (*urls, "/attention", "/api/attention")]

    assert [secret for secret in SECRETS for text in shown if secret in text] == []
    assert all(f"Signed in with {MASK}" in text and f"label {MASK}" in text for text in shown[:2])
    assert "quotedSecrets" not in shown[0]
    for url in (f"{urls[0]}?reveal=true", f"{urls[1]}&reveal=true"):
        assert f"Signed in with {API_KEY}" in admin.get(url).text
    assert [each.detail["what"] for each in runtime.store.get_audit(uuid, 9)] == ["page", "execution"]
    viewer = signed_in(app, runtime, "vi", "viewer")
    assert viewer.get(f"{urls[0]}?reveal=true").status_code == 403


def test_a_lease_token_is_never_shown(client, depot):
    url, seen = f"/api/workflows/executions/{depot.execution(depot.queued()).uuid}", []
    depot.while_booking = lambda ctx: seen.extend(client.get(url + q).json for q in ("", "?reveal=true"))

    depot.work()

    assert [(each["status"], each["leaseToken"]) for each in seen] == [("running", MASK)] * 2


def test_a_family_is_read_in_pages_and_joined(client, depot, runtime):
    parent, children = depot.family(5)
    depot.family(2)
    for child in children[:2]:
        runtime.trigger_event(child, "Ship")

    first = client.get(f"/api/workflows/{parent}/children?limit=3").json
    rest = client.get(f"/api/workflows/{parent}/children?limit=3&cursor={first['nextCursor']}").json

    assert [each["uuid"] for each in first["items"] + rest["items"]] == children[::-1]
    assert first["progress"] == {
        **{"total": 5, "started": 5, "ended": 2, "isAwaited": True},
        "joins": [{"state": "waiting", "event": "Close", "join": "all", "started": 5, "ended": 2}],
        "states": [
            {"workflow": "parcel", "state": "packed", "instances": 3, "stuck": 0},
            {"workflow": "parcel", "state": "shipped", "instances": 2, "stuck": 0},
        ],
    }
    assert client.get(f"/api/workflows/{children[0]}/parent").json["uuid"] == parent
    for filters in ("workflow=parcel&state=packed", "expiresFrom=2000-01-01"):
        found = client.get(f"/api/instances?parent={parent.upper()}&{filters}").json["items"]
        assert {each["uuid"] for each in found} == set(children[2:])

    for child in children[2:]:
        runtime.trigger_event(child, "Ship")
    assert client.post("/api/workflows/joins/process").status_code == 201
    assert depot.state(parent) == "done"
    assert client.get(f"/api/workflows/{parent}/children").json["progress"]["isAwaited"] is False


def test_metrics_count_unfinished_executions_and_their_wait(client, depot, clock):
    depot.parked(), depot.queued(), depot.queued()
    clock.advance(seconds=30)

    lines = client.get("/metrics").text.splitlines()

    assert 'statedeck_executions{status="parked",workflow="parcel"} 1.0' in lines
    assert 'statedeck_executions{status="pending",workflow="parcel"} 2.0' in lines
    assert 'statedeck_backlog_age_seconds{work="queued event",workflow="parcel"} 30.0' in lines
