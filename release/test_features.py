"""One short check for each feature, through HTTP and the command line only. `make gate` runs them."""

import importlib.util
import json
import re
from datetime import UTC, datetime, timedelta

GO = {"events": {"Go": {"targetState": "done"}}}


def going(**event):
    return {"events": {"Go": {"targetState": "done", **event}}}


def test_the_checks_cannot_import_what_they_check():
    assert importlib.util.find_spec("statedeck") is None


def test_probes_and_metrics(product):
    product.until(lambda: "statedeck_workers_running 1" in product.program.get("/metrics").text)

    assert (
        product.stranger.get("/healthz").json() == product.stranger.get("/readyz").json() == {"status": "ok"}
    )
    assert product.cli("health", "--worker") == "ok"


def test_roles_and_revoked_tokens(product):
    viewer = {"Authorization": f"Bearer {product.cli('token', 'create', 'look', '--role', 'viewer')}"}
    assert product.stranger.get("/api/instances").status_code == 401
    assert product.stranger.get("/api/instances", headers=viewer).status_code == 200
    assert product.stranger.post("/api/workflows", headers=viewer).status_code == 403
    product.cli("token", "revoke", "look")
    assert product.stranger.get("/api/instances", headers=viewer).status_code == 401


def test_users(product):
    product.cli("user", "add", "vic", "--role", "viewer", input="another password\n")
    assert [user["name"] for user in json.loads(product.cli("user", "list", "--json"))] == ["ada", "vic"]


def test_the_apis_description(product):
    assert "/api/definitions" in product.stranger.get("/api/openapi.json").json()["paths"]


def test_validating_and_converting_files(product):
    product.cli("validate", product.file("bad.json", product.definition("bad", new=GO)), exits=1)
    good = product.file("good.json", product.definition("good", new=GO, done={}))
    assert "initialState: new" in product.cli("convert", good, "--to", "yaml")
    assert "new --> done" in product.cli("convert", good, "--to", "mermaid")


def test_publishing_warns(product):
    (warning,) = product.publish("doubtful", new=GO, done={}, forgotten={})["warnings"]
    assert "forgotten" in warning["path"]


def test_diagrams(product):
    product.publish("drawn", new=GO, done={})
    for kind, mark in {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph"}.items():
        assert mark in product.program.get(f"/api/definitions/drawn/export?format={kind}").content[:400]


def test_an_instance_from_the_command_line(product):
    product.cli("publish", product.file("typed.json", product.definition("typed", new=GO, done={})))
    uuid = product.cli("start", "typed", "--key", "T-1")
    product.cli("send", "T-1", "Go")
    assert uuid in product.cli("list", "typed", "--state", "done")


def test_keys_and_idempotent_events(product):
    product.publish("once", new=GO, done={})
    uuid = product.start("once", key="O-1")
    assert product.api("POST /workflows", {"workflowName": "once", "key": "O-1"}, 409)["uuid"] == uuid
    assert product.send(uuid, "Go", idempotencyKey="k") == product.send(uuid, "Go", idempotencyKey="k")
    product.send(uuid, "Go", status=409)
    assert product.events(uuid) == ["Go"]


def test_guards_commands_and_input(product):
    guard, double = {"name": "small", "when": "subject.n < 9"}, {"name": "x2", "set": {"n": "subject.n * 2"}}
    product.publish("rules", new=going(guard=guard, commands=[double], input={"required": ["n"]}), done={})
    uuid = product.start("rules")
    product.send(uuid, "Go", status=400, subject={})
    assert product.send(uuid, "Go", subject={"n": 9})["outcome"] == "guard-rejected"
    product.send(uuid, "Go", subject={"n": 4})
    assert product.api(f"GET /workflows/{uuid}")["context"] == {"n": 8}


def test_a_crash_is_rolled_back_logged_and_shown(product):
    product.publish("crash", new=going(commands=[{"name": "example.charge"}]), done={})
    uuid = product.start("crash", context={"card": "timeout"})
    product.send(uuid, "Go", status=500)
    assert product.state(uuid) == "new"
    assert [line["level"] for line in product.log("serve") if line.get("instance_uuid") == uuid] == ["ERROR"]
    assert "example.charge" in product.person.get("/attention").text
    assert "example.charge raised" in product.cli("show", uuid)


def test_search_and_masking(product):
    product.publish("found", new=GO, done={})
    uuid = product.start("found", metadata={"customer": 42}, context={"apiKey": "sk-live-1"})
    product.start("found", metadata={"customer": 43})
    items = product.api("GET /instances?workflow=found&metadata=customer:42")["items"]
    assert [(each["uuid"], each["context"]) for each in items] == [(uuid, {"apiKey": "••••"})]


def test_a_draft_is_published_and_instances_migrate(product):
    product.publish("moved", new=GO, done={})
    uuid = product.start("moved")
    draft = product.api("POST /drafts", product.definition("moved", fresh=GO, done={}))
    product.api(f"POST /drafts/{draft['id']}/publish", {"revision": draft["revision"]})
    product.cli("migrate", "moved", "--from", 1, "--to", 2, "--map", "new", "fresh")
    assert product.state(uuid) == "fresh"


def test_a_draft_is_merged_with_a_version_that_was_published_meanwhile(product):
    product.publish("merged", new=GO, done={})
    draft = product.api("POST /drafts", product.definition("merged", new=GO, done={}, mine={}))
    product.publish("merged", new=GO, done={}, theirs={})
    product.api(f"POST /drafts/{draft['id']}/publish", {"revision": draft["revision"]})
    assert set(product.api("GET /definitions/merged")["states"]) == {"new", "done", "mine", "theirs"}


def test_the_worker_runs_a_batch(product):
    product.publish("many", new=GO, done={})
    uuids = [product.start("many") for _ in range(3)]
    batch = product.api(
        "POST /batches", {"plan": {"action": "send", "event": "Go"}, "uuids": uuids, "reason": "Gate"}
    )
    product.until(lambda: product.api(f"GET /batches/{batch['id']}")["status"] == "ready")
    product.api(f"POST /batches/{batch['id']}/run", {})
    product.until(lambda: {product.state(uuid) for uuid in uuids} == {"done"})


def test_scenarios(product):
    product.file("tried.json", product.definition("tried", new=GO, done={}))
    for state, code in {"done": 0, "new": 1}.items():
        scenario = {"name": "goes", "steps": [{"send": "Go", "expect": {"state": state}}]}
        file = product.file("tried.scenarios.json", {"definition": "tried.json", "scenarios": [scenario]})
        product.cli("test", file, exits=code)


def test_record_and_replay(product):
    product.publish("again", new=GO, done={})
    product.send(uuid := product.start("again"), "Go")
    product.cli("record", uuid, "-o", "run.json")
    product.cli("replay", "run.json")
    changed = product.file("changed.json", product.definition("again", new=going(targetState="new")))
    assert "differ" in product.cli("replay", "run.json", "--definition", changed, exits=1)


def test_an_applications_own_runtime(product):
    source = "import statedeck\nruntime = statedeck.Runtime('sqlite://')\nruntime.command('mine')(print)"
    (product.folder / "shop.py").write_text(source)
    for command, code in {"mine": 0, "nobodys": 1}.items():
        definition = product.definition("own", new=going(commands=[{"name": command}]), done={})
        product.cli("validate", product.file("own.json", definition), "--app", "shop", exits=code)


def test_a_schedule(product):
    product.api(
        "POST /definitions", product.definition("yearly", done={}) | {"schedule": {"cron": "0 0 1 1 *"}}
    )
    assert product.api("GET /schedules/yearly")["nextRuns"][0].endswith("-01-01T00:00:00.000Z")
    assert product.api("POST /schedules/yearly/pause", {})["nextRuns"] == []


def test_the_worker_starts_a_scheduled_instance(product):
    """It is published by a clock that is behind, so that an occurrence is due with no minute to wait for."""
    yesterday = datetime.now(UTC) - timedelta(days=1)
    (product.folder / "earlier.py").write_text(
        "import datetime, os, statedeck, statedeck.testing\n"
        f"clock = statedeck.testing.FakeClock({yesterday - timedelta(days=2)!r})\n"
        "runtime = statedeck.Runtime(os.environ['STATEDECK_DB'], clock=clock)"
    )
    definition = product.definition("due", new={"onEnter": {"targetState": "done"}}, done={})
    definition["schedule"] = {"cron": f"0 0 {yesterday.day} {yesterday.month} *"}
    product.cli("publish", product.file("due.json", definition), "--app", "earlier")

    product.until(lambda: product.api("GET /instances?workflow=due&state=done")["items"])

    keys = [each["key"] for each in product.api("GET /instances?workflow=due")["items"]]
    assert keys == [f"scheduled-{yesterday:%Y-%m-%d}T00:00Z"]


def test_an_http_call(product, echo):
    call = {"method": "POST", "url": f"http://{echo}/", "json": {"n": "${subject.n}"}, "saveAs": "reply"}
    product.publish("calls", new=going(commands=[{"name": "call", "http": call}]), done={})
    product.send(uuid := product.start("calls"), "Go", subject={"n": "seven"})
    assert "seven" in str(product.api(f"GET /workflows/{uuid}")["context"]["reply"])


def test_the_worker_runs_a_queued_event(product):
    product.publish("queued", new=going(commands=[{"name": "example.charge"}]), done={})
    uuid = product.start("queued")
    execution = product.api(f"POST /workflows/{uuid}/executions/Go", {"idempotencyKey": "k"})
    product.until(
        lambda: product.api(f"GET /workflows/executions/{execution['uuid']}")["status"] == "completed"
    )
    assert product.state(uuid) == "done"


def test_children_and_their_join(product):
    product.publish("child", new=going(timeout={"afterSeconds": 0.1}), done={})
    fan_out = {"commands": [{"name": "fan out", "start": {"workflow": "child", "forEach": "[1, 2]"}}]}
    product.publish("parent", new={"onEnter": fan_out, **going(join="all")}, done={})
    uuid = product.start("parent")
    product.until(lambda: product.state(uuid) == "done")
    assert len(product.api("GET /instances?workflow=child&state=done")["items"]) == 2


def test_a_statechart_is_found_by_each_active_state_and_each_timer_is_operated(product):
    def region(name):
        wait = {"Go": {"timeout": {"afterHours": 1}, "targetState": f"{name} done"}}
        return {"states": {f"{name} open": {"events": wait}, f"{name} done": {"final": True}}}

    both = {
        "parallel": True,
        "states": {"a": region("a"), "b": region("b")},
        "onDone": {"targetState": "done"},
    }
    product.publish("chart", new=both, done={})
    uuid = product.start("chart")
    product.cli("timeout", "postpone", uuid, "Go", "--state", "a open", "--by", "1d")
    assert [each["state"] for each in product.api("GET /timers?workflow=chart")["items"]] == [
        "b open",
        "a open",
    ]
    product.cli("timeout", "fire", uuid)
    (found,) = product.api("GET /instances?workflow=chart&state=a")["items"]
    assert found["activeStates"] == ["a open", "b done"]


def test_pages_and_their_files(product):
    product.publish("shown", new=GO, done={})
    paths = ["/", "/instances", "/expiring", "/attention", "/batches", "/audit", "/workflows/shown"]
    for path in [*paths, "/workflows/shown/design", f"/instances/{product.start('shown')}"]:
        page = product.person.get(path, follow_redirects=True).raise_for_status()
        files = re.findall(r'"(/assets/[^"#]+)', page.text)
        assert "Sign out" in page.text
        assert {product.stranger.get(file).status_code for file in files} == {200}, path


def test_the_worker_fires_a_timeout_once(product):
    product.publish("timed", new=going(timeout={"afterSeconds": 1}), done={})
    uuid = product.start("timed")
    product.until(lambda: any(line.get("instance_uuid") == uuid for line in product.log("worker")))
    assert (product.state(uuid), product.events(uuid)) == ("done", ["Go"])


def test_a_child_is_terminated_with_its_parent(product):
    product.publish("seat", new=GO, done={})
    hold = {"name": "hold", "start": {"workflow": "seat", "key": '"12A"', "onParentEnd": "terminate"}}
    product.publish("booking", new={"onEnter": {"commands": [hold]}, **GO}, done={})
    product.cli("terminate", product.start("booking"))
    product.until(lambda: product.api("GET /instances?workflow=seat&status=finished")["items"])
