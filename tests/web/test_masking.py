"""A secret in instance data leaves the server by no way at all."""

import logging

import pytest

from statedeck.masking import MASK
from statedeck_web import create_app
from tests.support.vault import SECRET, VAULT, nested, open_vault, start_in_vault
from tests.web.support import Page, browser_on, on_both_databases


@pytest.fixture
def runtime(database, open_runtime):
    return open_vault(open_runtime(database))


@on_both_databases
def test_a_nested_api_key_is_in_no_page_reply_download_or_log(client, runtime, clock, caplog):
    caplog.set_level(logging.DEBUG, "statedeck")
    fields = {
        "context": nested("context"),
        "metadata": nested("metadata"),
        "triggerMetadata": nested("start"),
    }
    responses = [client.post("/api/workflows", json={"workflowName": "vault", "key": "V-1", **fields})]
    uuid = responses[0].json["uuid"]
    api, page = f"/api/workflows/{uuid}", f"/instances/{uuid}"
    for event in ("Rotate", "Rotate", "Crash", "Decline", "Divert", "Try", "Check", "Compute"):
        body = {"subject": nested("subject"), "triggerMetadata": nested("trigger"), "idempotencyKey": event}
        body["reason"] = f"Because of {SECRET}-subject"
        responses += [client.post(f"{api}/events/{event}", json=body) for _ in ("first", "replay")]
        responses.append(client.press(client.page(page), f"Send {event}"))
    clock.advance(hours=2)
    responses.append(client.post("/api/workflows/timeouts/process"))
    assert responses[-1].json["failed"]
    urls = [api, f"{api}/history", f"{api}/events", "/api/instances", "/api/instances/by-key/vault/V-1"]
    urls += [page, f"{page}/download", "/", "/instances", "/expiring", "/workflows/vault"]
    responses += [client.get(url) for url in urls]

    assert {response.status_code for response in responses} == {200, 201, 400, 422, 500}
    assert [response.request.url for response in responses if SECRET in response.text] == []
    assert f"Refused {MASK}" in caplog.text
    assert SECRET not in caplog.text
    assert SECRET in runtime.get_instance(uuid).context["gateway"]["apiKey"]


def test_only_the_secret_is_hidden(client, runtime):
    uuid = start_in_vault(runtime)
    runtime.trigger_event(uuid, "Rotate")

    context = client.get(f"/api/workflows/{uuid}").json["context"]
    (step,) = client.get(f"/api/workflows/{uuid}/history").json

    assert context["gateway"] == {"apiKey": MASK, "region": "eu"}
    assert {"path": ["gateway", "apiKey"], "value": MASK} in step["details"]["commands"][0]["changes"]
    assert f'gateway.apiKey = "{MASK}"' in Page(client.get(f"/instances/{uuid}")).text("history")


def test_search_does_not_match_a_secret(client, runtime):
    start_in_vault(runtime)

    assert client.get(f"/api/instances?q={SECRET}").json["items"] == []


def test_the_secret_words_are_the_runtimes_own(database, open_runtime):
    runtime = open_vault(open_runtime(database, secret_words=["iban"]))
    uuid = runtime.create_instance(VAULT["name"], {"payerIban": "DE89", "token": "plain"}).uuid

    reply = browser_on(create_app(runtime, open_to_hosts=[])).get(f"/api/workflows/{uuid}").json

    assert reply["context"] == {"payerIban": MASK, "token": "plain"}
