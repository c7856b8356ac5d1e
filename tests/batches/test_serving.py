"""Batches and migration through the pages, the API and the command line."""

import json

import pytest
from click.testing import CliRunner

from statedeck.cli import main
from statedeck.jobs.control import cancel_job
from statedeck.operations import audit, batches
from statedeck.operations.batches import Delete, Migrate, Send
from statedeck.records import Heartbeat
from statedeck_web import create_app
from tests.batches.support import nonzero, second_version
from tests.support.principals import VIEWER, admin
from tests.web.support import Page, browser_on, signed_in


@pytest.fixture
def database(sqlite_url):
    return sqlite_url


@pytest.fixture
def client(shop):
    return browser_on(create_app(shop.runtime, open_to_hosts=[]))


def test_double_clicks_make_one_batch_and_one_trial(shop, client, runtime):
    shop.start(6)
    form = client.page("/batches/new?workflow=order&event=Refund")
    refused = client.press(form, "Preview", reason="Goodwill")
    assert (refused.status_code, "amount" in Page(refused).text("answer")) == (400, True)

    for _ in range(2):
        page = Page(client.press(form, "Preview", reason="Goodwill", **{"input.number.amount": "12"}))
    (batch,) = batches.list_batches(runtime).batches
    for _ in range(2):
        assert client.press(page, "Try these first", control="try", count="2").status_code == 200
        shop.work(batch)

    assert shop.subjects == [{"amount": 12}] * 2
    assert "local tried 2" in client.page("/batches/1").text("log")


def test_a_mistyped_filter_selects_nothing(shop, client):
    assert 'Did you mean "state"' in client.page("/batches/new?stat=held", 400).text()


def test_the_page_says_what_a_batch_is_waiting_for(shop, client, database, open_runtime):
    batch = shop.control(shop.freeze(Send("Note", {"password": "hunter22"}), shop.start(1)), "run")
    page = client.page("/batches/1")
    assert ("No worker is running" in page.text("waiting"), "hunter22" in page.text()) == (True, False)

    bare = open_runtime(database)
    bare.store.save_heartbeat(Heartbeat("bare", bare.now(), False), bare.now())
    batches.take_turn(bare, batch.id)

    assert "a worker that has charge" in client.page("/batches/1").text("waiting")


def test_the_page_says_why_a_batch_lost_its_job(shop, client, runtime):
    shop.control(shop.freeze(Send("Note"), shop.start(2)), "run")

    cancel_job(runtime, "batch", "1", "ana")

    page = client.page("/batches/1")
    assert page.text("fault") == "Its job was cancelled. Resume it when the cause is gone."
    assert "worker paused it with 2 left" in page.text("log")
    assert "worker paused it with 2 left" in client.page("/audit").text()


def test_a_preview_says_so_while_its_counts_are_partial(shop, client, runtime, monkeypatch):
    monkeypatch.setattr("statedeck.operations.batches.controls._PREPARE_SECONDS", -1)
    batch = batches.create_batch(
        runtime, Send("Pay"), batches.chosen(runtime, shop.start(2)), principal=admin("ana"), reason="Late"
    )
    assert "still counting" in client.page("/batches/1").text("preview")
    shop.work(batch)
    assert "nothing has run" in client.page("/batches/1").text("preview")


def test_deleting_needs_a_confirmation(shop, client, runtime):
    (uuid,) = shop.start(1)
    runtime.trigger_event(uuid, "Pay")
    batch, page = shop.freeze(Delete()), client.page("/batches/1")
    url, fields = page.form("Run all 1")
    del fields["confirm"]

    assert client.post(url, data=fields | {"control": "run"}).status_code == 400
    assert client.press(page, "Run all 1", control="run").status_code == 200
    assert shop.work(batch).results["success"] == 1


def test_an_operator_can_run_any_batch_but_a_migration(shop, runtime):
    shop.start(1)
    runtime.publish(second_version())
    shop.freeze(Migrate("order", 1, 2))
    shop.freeze(Send("Note"))
    operator = signed_in(create_app(runtime), runtime, "olu", "operator")
    headers = {"X-CSRFToken": operator.csrf_token()}
    plan = {"action": "migrate", "workflow": "order", "fromVersion": 1, "toVersion": 2}

    statuses = [
        operator.post("/api/batches", json={"plan": plan, "search": {}, "reason": "x"}, headers=headers),
        operator.post("/api/batches/1/run", headers=headers),
        operator.post("/batches/1", data={"control": "run", "revision": 1}, headers=headers),
        operator.get("/workflows/order/migrate"),
        operator.post("/api/batches/2/run", headers=headers),
    ]

    assert [response.status_code for response in statuses] == [403, 403, 403, 403, 200]


def test_the_api_takes_a_batch_from_its_preview_to_its_retry(shop, client, runtime):
    shop.start(3)
    runtime.create_instance("order", {"mood": "crash"}, key="=1+1")
    body = {"plan": {"action": "send", "event": "Pay"}, "search": {"state": "open"}, "reason": "Back up"}

    made, again = (client.post("/api/batches", json=body | {"idempotencyKey": "k"}).json for _ in range(2))
    client.post("/api/batches/1/run", json={"rate": 500, "stopAfter": None})
    batches.take_turn(runtime, 1)

    assert (made["id"], again["id"], made["forecasts"]["applies"]) == (1, 1, 4)
    (listed,) = client.get("/api/batches").json["items"]
    assert (nonzero(listed["results"]), listed["stopAfter"]) == ({"success": 3, "crashed": 1}, None)
    first = client.get("/api/batches/1/items?result=success&limit=2").json
    rest = client.get(f"/api/batches/1/items?result=success&cursor={first['nextCursor']}").json
    assert (len(first["items"]), len(rest["items"]), rest["nextCursor"]) == (2, 1, None)
    assert len(client.get("/api/batches/1/download?format=json").json) == 4
    assert '"\'=1+1"' in client.get("/api/batches/1/download?result=crashed").text
    assert client.post("/api/batches/1/retry").json["total"] == 1
    assert client.post("/api/batches/1/pause").status_code == 409
    assert client.get("/api/batches/9").status_code == 404


def test_the_migration_page_can_leave_a_state_behind(shop, client, runtime):
    runtime.trigger_event(shop.start(3)[0], "Hold")
    runtime.publish(second_version())
    page = client.page("/workflows/order/migrate")

    client.press(page, "Dry run", reason="Ship it", **{"map.open": "", "map.held": "waiting"})

    assert nonzero(batches.get_batch(runtime, 1).forecasts) == {"applies": 1, "skipped": 2}


def test_the_api_migrates_a_page_at_a_time(shop, client, runtime):
    shop.start(3)
    runtime.publish(second_version())
    body = {"fromVersion": 1, "toVersion": 2, "reason": "Ship it"}

    planned = client.post("/api/definitions/order/migrate", json=body | {"dryRun": True}).json
    moved = client.post("/api/definitions/order/migrate", json=body | {"limit": 2}).json

    assert (len(planned["migrated"]), planned["nextCursor"]) == (3, None)
    assert (moved["migrated"], moved["nextCursor"]) == (
        planned["migrated"][:2],
        planned["migrated"][1]["uuid"],
    )
    (entry,) = audit.find_entries(runtime, audit.Filter(action="migrate"), VIEWER).entries
    assert (entry.actor, entry.reason, entry.detail["migrated"]) == ("local", "Ship it", 2)


def test_the_command_line_migrates_after_a_dry_run(shop, runtime, database):
    runtime.trigger_event(shop.start(3)[0], "Hold")
    runtime.publish(second_version())

    def migrate(*options):
        arguments = ["migrate", "order", "--from", "1", "--to", "2", "--db", database, *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    planned = migrate("--dry-run").stdout
    assert ("Would migrate 2" in planned, '1  skipped: Version 2 has no state "held"' in planned) == (
        True,
        True,
    )
    assert migrate("--map", "held", "nowhere").exit_code == 1
    assert len(json.loads(migrate("--map", "held", "waiting", "--json").stdout)["migrated"]) == 3
