"""The API and Import hide nothing that `publish` and `show` say."""

import io
import json

import pytest

from statedeck_web import create_app
from tests.cli.test_publishing import DOUBTFUL
from tests.web.support import browser_on


@pytest.fixture
def runtime(database_url, open_runtime):
    return open_runtime(database_url)


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


def leading_to(target, **event):
    states = {"new": {"events": {"Go": {"targetState": target, **event}}}, target: {}}
    return {"name": "order", "initialState": "new", "states": states}


def test_publishing_validating_and_restoring_all_give_the_warnings(client):
    checked = client.post("/api/validations", data=DOUBTFUL).json["warnings"]
    published = client.post("/api/definitions", data=DOUBTFUL).json["warnings"]
    client.post("/api/definitions", json=leading_to("done"))
    restored = client.post("/api/definitions/order/restore", json={"version": 1}).json["warnings"]

    assert published == checked
    assert [each["message"] for each in restored] == [each["message"] for each in checked]
    assert all(words in str(checked) for words in ("forgotten", "No workflow named", "would be refused"))


def test_an_older_export_is_refused_by_the_api_and_pointed_out_by_import(client, runtime):
    older = leading_to("old") | {"version": 1}
    for definition in (older, leading_to("newer")):
        runtime.publish(definition)

    refusal = client.post("/api/definitions", json=older)
    upload = {
        "file": (io.BytesIO(json.dumps(older).encode()), "a.json"),
        "csrf_token": client.csrf_token("/import"),
    }
    designer = client.post("/import", data=upload, follow_redirects=True)

    assert refusal.status_code == 409
    for text in (refusal.json["message"], designer.text, client.post("/api/validations", json=older).text):
        assert "version 2 is the current one" in text


def test_a_stuck_instance_says_so_however_it_is_read(client, runtime):
    runtime.command("divide")(lambda subject, ctx: 1 / 0)
    runtime.publish(leading_to("done", commands=[{"name": "divide"}]))
    uuid = runtime.create_instance("order", key="A-1").uuid
    assert "incident" not in client.get(f"/api/workflows/{uuid}").json

    client.post(f"/api/workflows/{uuid}/events/Go")

    for path in (f"/api/workflows/{uuid}", "/api/instances/by-key/order/A-1"):
        incident = client.get(path).json["incident"]
        assert (incident["words"], incident["message"]) == (
            "divide raised ZeroDivisionError on Go",
            "division by zero",
        )
