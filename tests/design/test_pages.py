"""The designer's pages and routes, without a browser."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from statedeck.design import document as doc
from statedeck.diagram import drawing
from statedeck.examples import register_handlers
from statedeck.operations.authoring.drafts import Drafts
from statedeck_web import create_app
from tests.design.documents import claim, dispatch, paths_in, values
from tests.support.principals import admin

PLACES = [
    "",
    "state=open",
    "state=paying",
    "state=open&event=Assess",
    "state=open&event=Lapse",
    "event=Cancel",
]
TABS = ["tab=source", "tab=simulate", "tab=table", "tab=review"]


@pytest.fixture
def runtime(sqlite_url, open_runtime):
    runtime = open_runtime(sqlite_url)
    register_handlers(runtime)
    runtime.publish(claim())
    return runtime


@pytest.fixture
def client(runtime):
    return create_app(runtime, open_to_hosts=[]).test_client()


def change(client, draft, **edit):
    reply = client.post(
        f"/api/drafts/{draft['id']}/edits", json={"revision": draft["revision"], "edit": edit}
    )
    assert reply.status_code == 200, reply.text
    return reply.json


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([(make, path) for make in (claim, dispatch) for path in paths_in(make())]),
    values,
    st.sampled_from(TABS),
)
def test_a_draft_of_any_shape_still_opens(runtime, client, spot, value, tab):
    make, path = spot
    document = make()
    doc.put(document, path, value)
    draft = Drafts(runtime).create(json.dumps(document), [], admin("ada"))
    owner = doc.owner_of(path)
    place = "&".join(f"{kind[:-1]}={name}" for kind, name in zip(owner[::2], owner[1::2], strict=True))

    assert [client.get(f"/drafts/{draft.id}?{query}").status_code for query in (place, tab)] == [200, 200]


@pytest.mark.parametrize(
    "text",
    ["", "[]", "null", "{}", "{", '{"states": {}}', '{"states": {"a": NaN}}', "a: [", "[" * 900 + "]" * 900],
)
def test_a_draft_that_is_no_definition_at_all_still_opens_and_says_so(runtime, client, text):
    drafts = Drafts(runtime)
    draft = drafts.save(drafts.of_workflow("claim", "ada"), text, admin("ada"))

    for query in ("state=open", *TABS):
        page = client.get(f"/drafts/{draft.id}?{query}")
        assert (page.status_code, 'data-severity="error"' in page.text) == (200, True)


def test_every_value_of_the_format_has_a_control(client):
    pages = "".join(client.get(f"/workflows/claim/design?{place}").text for place in PLACES).replace(
        "&#34;", '"'
    )
    controlled = {tuple(json.loads(path)) for path in re.findall(r'"path": (\[.*?\])', pages)}

    def has_control(path):
        # These are edited through what holds them: a guard, an input's fields, a free-form value.
        holders = (
            path[: index + extra]
            for index, key in enumerate(path)
            for held, extra in (("guard", 1), ("input", 1), ("metadata", 2))
            if key == held
        )
        return path in controlled or any(holder in controlled for holder in holders)

    leaves = [path for path in paths_in(claim()) if not isinstance(doc.value_at(claim(), path), dict | list)]
    assert [path for path in leaves if not has_control(path)] == []


def test_only_an_edit_that_changes_the_picture_runs_a_layout(client, monkeypatch):
    draft = client.post("/api/drafts", json=claim()).json
    client.get(f"/drafts/{draft['id']}")
    layouts, real = [], drawing.run_graphviz
    monkeypatch.setattr(drawing, "run_graphviz", lambda *job: layouts.append(job) or real(*job))

    draft = change(client, draft, op="write", path=["states", "open", "description"], text="Waiting")
    client.get(f"/drafts/{draft['id']}?state=open")
    assert len(layouts) == 0

    change(client, draft, op="addState", name="drawn for the first time")
    client.get(f"/drafts/{draft['id']}")
    assert len(layouts) == 1


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        (json.dumps(claim()), {"json", "yaml", "mermaid", "xstate", "scxml", "png"}),
        ("{name: w", {"json"}),
        ("name: w\nstates: {a: {}}", {"json", "yaml"}),
        ("name: w\ninitialState: a\nstates: {a: {events: {Go: {targetState: b}}}}", {"json", "yaml", "png"}),
    ],
    ids=["valid", "unreadable", "no initial state", "unknown target"],
)
def test_only_exports_that_work_and_misstate_nothing_are_offered(runtime, client, text, offered):
    url = f"/drafts/{Drafts(runtime).create(text, [], admin('ada')).id}"
    page, formats = client.get(url).text, {"json", "yaml", "mermaid", "xstate", "scxml", "png"}

    assert {each for each in formats if f"{url}/export/{each}" in page} == offered
    assert {each for each in formats if client.get(f"{url}/export/{each}").status_code == 200} == offered
    assert ("errors to export it as" in page) == (offered != formats)


def test_the_skeleton_can_be_had_before_the_draft_has_an_initial_state(runtime, client):
    draft = Drafts(runtime).create(
        "name: w\nstates: {a: {onEnter: {commands: [{name: ship}]}}}", [], admin("ada")
    )

    assert "def ship(" in client.get(f"/drafts/{draft.id}/handlers.py").text


def test_thousands_of_metadata_keys_do_not_each_get_a_row(client):
    document = claim()
    document["states"]["open"]["metadata"] = {f"key {n}": n for n in range(5000)}
    draft = client.post("/api/drafts", json=document).json

    page = client.get(f"/drafts/{draft['id']}?state=open").text

    assert len(page) < 300_000 and "And 4,900 more" in page


def test_a_draft_is_imported_edited_published_compared_and_undone_over_the_api(client):
    draft = client.post("/api/drafts", data=json.dumps(claim())).json  # `json=` would sort the keys.
    url = f"/api/drafts/{draft['id']}"
    broken = change(client, draft, op="deleteState", name="closed")
    assert not broken["validation"]["valid"]
    assert client.post(f"{url}/undo", json={"revision": draft["revision"]}).status_code == 409
    draft = client.post(f"{url}/undo", json={"revision": broken["revision"]}).json
    draft = change(client, draft, op="rename", path=["states", "closed"], name="done")

    assert client.post(f"{url}/publish", json={"revision": draft["revision"]}).json["version"] == 2

    assert client.get("/api/drafts").json == []
    assert client.get("/api/definitions/claim/diff?from=1").json == [
        {"kind": "renamed", "path": "states.done", "text": 'Renamed from "closed".'}
    ]
    assert client.post("/api/definitions/claim/restore", json={"version": 1}).json["version"] == 3
    assert client.get("/api/definitions/claim/diff?from=1&to=3").json == []


def test_every_sample_opens_in_the_designer_or_is_refused_as_parallel(client, samples):
    files = [path for path in samples.glob("*/*") if not path.name.endswith(".expected.json")]
    refused = {}
    for path in files:
        reply = client.post("/api/drafts", query_string={"filename": path.name}, data=path.read_bytes())
        if reply.status_code == 201:
            assert 'class="node' in client.get(f"/drafts/{reply.json['id']}").text
        else:
            refused[path.stem] = "parallel" in reply.json["message"]

    assert len(files) > len(refused) and all(refused.values())
