"""The routes about definitions, and the OpenAPI document."""

import re

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from tests.web.support import SHOP, on_both_databases

DOOR = {
    "states": {
        "shut": {"context": {"password": "swordfish"}, "events": {"on": {"targetState": "no"}}},
        "no": {},
    },
    "name": "door",
    "initialState": "shut",
}
CHANGED_DOOR = DOOR | {"initialState": "no"}


def publish(client, document, query=""):
    response = client.post(f"/api/definitions{query}", json=document)
    return response.status_code, response.json.get("version")


@on_both_databases
def test_publishing_takes_the_next_number_unless_nothing_changed(client):
    assert publish(client, DOOR) == (201, 1)
    assert publish(client, DOOR) == (200, 1)
    assert publish(client, CHANGED_DOOR) == (201, 2)
    assert publish(client, CHANGED_DOOR | {"version": 2}) == (200, 2)
    assert publish(client, DOOR | {"version": 1}) == (409, None)
    assert publish(client, DOOR | {"version": 2}) == (409, None)
    assert client.get("/api/definitions").json == [
        {"name": "door", "version": 2},
        {"name": "shop", "version": 1},
    ]


def test_a_definition_comes_back_as_published_and_is_never_masked(client):
    text = '{"states":{"z":{"context":{"token":"swordfish","n":9007199254740993}}},'
    text += '"name":"d","initialState":"z"}'
    client.post("/api/definitions", data=text)
    publish(client, DOOR | {"name": "d"})

    assert client.get("/api/definitions/d?version=1").text == text
    assert client.get("/api/definitions/d").json["version"] == 2
    assert "swordfish" in client.get("/api/definitions/d/export?format=yaml").text
    assert "swordfish" in client.get("/workflows/d/export/json").text


def test_yaml_is_published_with_its_words_as_words(client):
    text = "name: door\ninitialState: no\nstates:\n  no:\n    events: {on: {targetState: off}}\n  off: {}\n"

    assert client.post("/api/definitions", data=text, content_type="application/yaml").status_code == 201
    assert client.get("/api/definitions/door").json["states"]["no"] == {
        "events": {"on": {"targetState": "off"}}
    }


@pytest.mark.parametrize(
    "path", ["zzz", "zzz/versions", "zzz/export", "shop?version=2", "shop/export?version=2"]
)
def test_an_unknown_workflow_or_version_is_not_found(client, path):
    response = client.get(f"/api/definitions/{path}")

    assert response.status_code == 404
    assert re.search('no workflow named "zzz"|no version 2', response.json["message"])


def test_an_invalid_definition_is_refused_with_each_finding_and_its_line(client):
    text = "name: door\ninitialState: shut\nstates:\n  shut:\n    events:\n      Open: {targetState: shutt}\n"

    refused, checked = client.post("/api/definitions", data=text), client.post("/api/validations", data=text)

    assert refused.status_code == 422
    (finding,) = refused.json["findings"]
    assert (finding["path"], finding["line"]) == ("states.shut.events.Open.targetState", 6)
    assert (checked.status_code, checked.json["valid"], checked.json["errors"]) == (200, False, [finding])
    assert client.get("/api/definitions/door").status_code == 404


def test_validating_stores_nothing(client):
    assert client.post("/api/validations", json=DOOR).json == {"valid": True, "errors": [], "warnings": []}
    assert client.get("/api/definitions/door").status_code == 404


def test_versions_say_who_published_each_and_why(client, runtime):
    publish(client, DOOR, "?note=First+try")
    runtime.create_instance("door")

    (version,) = client.get("/api/definitions/door/versions").json

    assert (version["registeredBy"], version["note"], version["activeInstances"]) == ("local", "First try", 1)


@pytest.mark.parametrize(
    ("file_format", "start", "suffix"),
    [
        ("svg", b"<?xml", "svg"),
        ("png", b"\x89PNG", "png"),
        ("pdf", b"%PDF", "pdf"),
        ("dot", b"digraph", "dot"),
        ("mermaid", b"stateDiagram-v2", "mmd"),
    ],
)
def test_each_export_is_a_named_download_from_the_api_and_the_page(client, file_format, start, suffix):
    for url in (
        f"/api/definitions/shop/export?format={file_format}",
        f"/workflows/shop/export/{file_format}",
    ):
        response = client.get(url)

        assert response.data.startswith(start)
        assert response.headers["Content-Disposition"] == f"attachment; filename=shop-v1.{suffix}"


def test_the_openapi_document_is_public_valid_and_lists_every_route(app):
    document = app.test_client().get("/api/openapi.json").json

    validate(document)
    assert {(method.upper(), path) for path, item in document["paths"].items() for method in item} == {
        (method, re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }


def test_real_replies_match_the_openapi_schemas_field_for_field(client, runtime, order, clock):
    document = client.get("/api/openapi.json").json
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False  # So that a field it does not mention fails too.
    runtime.publish(
        {
            "name": "flaky",
            "initialState": "a",
            "states": {
                "a": {"events": {"T": {"timeout": {"afterMinutes": 1}, "commands": [{"name": "charge"}]}}}
            },
        }
    )
    runtime.subject("flaky")(lambda instance: "crash")
    runtime.create_instance("flaky")
    clock.advance(minutes=2)
    event, by_key = "/workflows/{uuid}/events/{event}", "/instances/by-key/{workflow}/{key}"
    calls = [
        ("post", "/definitions", DOOR, 201),
        ("post", "/definitions", DOOR, 200),
        ("post", "/definitions", DOOR | {"initialState": "x"}, 422),
        ("post", "/validations", SHOP | {"initialState": "x"}, 200),
        ("post", "/workflows", {"workflowName": "shop"}, 201),
        ("post", "/workflows", {"workflowName": "shop", "key": "ORD-1"}, 409),
        ("post", event, {"subject": {"a": 1}, "reason": "Why not"}, 201),
        ("post", event, {"subject": "decline"}, 422),
        ("post", event, {"subject": "crash"}, 500),
        ("post", by_key + "/events/{event}", {}, 201),
        ("post", "/workflows/timeouts/process", None, 201),
        *(
            ("get", path, None, 200)
            for path in (
                *(
                    "/definitions",
                    "/definitions/{name}",
                    "/definitions/{name}/versions",
                    "/instances",
                    by_key,
                ),
                *("/workflows/{uuid}", "/workflows/{uuid}/events", "/workflows/{uuid}/history"),
            )
        ),
    ]
    for method, path, body, status in calls:
        url = path.format(uuid=order, event="Note", name="shop", workflow="shop", key="ORD-1")
        response = client.open(f"/api{url}", method=method, json=body)

        assert response.status_code == status, response.text
        replies = document["paths"][f"/api{path}"][method]["responses"]
        schema = replies["default" if status >= 400 else str(status)]["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": document["components"]}).validate(response.json)
