"""Secrets that stand elsewhere than under a key of their own, or that belong to no instance."""

import json

import pytest

from statedeck.masking import MASK, Masker
from statedeck.testing import export_record, replay
from statedeck_web import create_app
from tests.runtime.support import workflow
from tests.web.support import browser_on

VISA, MASTERCARD = "4012888888881881", "5555555555554444"
KEEP = {"commands": [{"name": "keep", "set": {"last": "subject"}}]}


@pytest.fixture
def runtime(sqlite_url, open_runtime):
    runtime = open_runtime(sqlite_url)
    runtime.publish(workflow({"open": {"events": {"Keep": KEEP}}}))
    return runtime


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def cards_came_and_went(runtime):
    uuid = runtime.create_instance("order").uuid
    for subject in ({VISA: 1, MASTERCARD: 2}, {}):
        runtime.trigger_event(uuid, "Keep", subject)
    return uuid


@pytest.mark.parametrize(
    "text",
    [
        "https://pay.example/charges?api_key={}&amount=5",
        "access_token={}&expires_in=3600",
        'Refused {{"apiKey": "{}", "amount": 5}}',
        json.dumps('{{"error": {{"client_secret":"{}"}}}}'),
        "KeyError in {{'password': '{}', 'user': 'ada'}}",
    ],
)
def test_text_that_holds_keys_and_values_is_masked_by_its_keys(text):
    assert Masker().mask(text.format("sk-Hush_1")) == text.format(MASK)


@pytest.mark.parametrize("text", ["?tokenizer=words&page=2", "The token: it expired", "token == other"])
def test_other_text_about_keys_is_left_alone(text):
    assert Masker().mask(text) == text


def test_a_card_number_that_was_a_key_stays_hidden_when_it_is_removed(client, cards_came_and_went):
    uuid = cards_came_and_went

    for path in (f"/instances/{uuid}", f"/api/workflows/{uuid}/history", f"/api/workflows/{uuid}/record"):
        answer = client.get(path)
        assert (answer.status_code, VISA in answer.text, MASTERCARD in answer.text) == (200, False, False)


def test_a_run_whose_keys_are_masked_is_a_doubt_and_no_broken_record(runtime, cards_came_and_went):
    changed = workflow({"open": {"events": {"Keep": {"commands": [{"name": "keep", "set": {"n": "1"}}]}}}})
    record = export_record(runtime, cards_came_and_went)

    assert replay(record).verdict == "cannot-tell"
    assert replay(record, changed).verdict != "matched"


def test_the_reason_for_a_pause_is_scrubbed(runtime, client):
    runtime.publish(workflow({"open": {}}, name="night") | {"schedule": {"cron": "@daily"}})

    paused = client.post("/api/schedules/night/pause", json={"reason": f"{VISA} bounces"})

    assert paused.json["pause"]["reason"] == f"{MASK} bounces"


def test_the_note_of_a_version_is_scrubbed(runtime, client):
    runtime.publish(workflow({"open": {}}), note=f"{VISA} bounces")

    for path in ("/api/definitions/order/versions", "/api/audit"):
        assert f"{MASK} bounces" in json.dumps(client.get(path).json, ensure_ascii=False)


@pytest.mark.parametrize(("name", "value"), [("name", "value"), ("Name", "Value"), ("key", "value")])
def test_a_pair_is_masked_by_its_name(name, value):
    secret, plain = {name: "Authorization", value: "sk-Hush_1"}, {name: "Accept", value: "text/html"}

    masked = Masker().mask({"headers": [secret, plain], "error": "Refused sk-Hush_1"})

    assert masked == {"headers": [secret | {value: MASK}, plain], "error": f"Refused {MASK}"}


def test_a_pair_stays_hidden_after_its_value_has_changed_and_gone(runtime, client):
    uuid = runtime.create_instance("order").uuid
    for token in ("sk-Hush_1", "sk-Hush_2", "sk-Hush_3"):
        runtime.trigger_event(uuid, "Keep", {"name": "Authorization", "value": token})
    runtime.trigger_event(uuid, "Keep", {})

    for path in (f"/instances/{uuid}", f"/api/workflows/{uuid}/history", f"/api/workflows/{uuid}/record"):
        answer = client.get(path)
        assert (answer.status_code, "Hush" in answer.text) == (200, False)


def test_a_value_that_a_command_gave_a_pair_stays_hidden(runtime, client):
    tokens = iter(["sk-Hush_1", "sk-Hush_2", "sk-Hush_3"])
    runtime.command("renew")(lambda _subject, ctx: ctx.context["header"].update(value=next(tokens)))
    runtime.publish(workflow({"open": {"events": {"Renew": {"commands": [{"name": "renew"}]}}}}))
    uuid = runtime.create_instance("order", {"header": {"name": "Authorization", "value": None}}).uuid
    for _ in range(3):
        runtime.trigger_event(uuid, "Renew")

    assert "Hush" not in client.get(f"/api/workflows/{uuid}/history").text


def test_a_search_cannot_confirm_the_value_of_a_secret_pair(runtime, client):
    pairs = [{"name": "Authorization", "value": "sk-Hush_1"}, {"name": "Accept", "value": "html"}]
    uuid = runtime.create_instance("order", {}, {"headers": pairs}).uuid

    assert uuid in client.get("/api/instances?metadata=headers.value:html").text
    assert uuid not in client.get("/api/instances?metadata=headers.value:sk-Hush_1").text
