"""What a release stored opens whole, and its unfinished work goes on."""

import json

import pytest
from click.testing import CliRunner
from sqlalchemy import create_engine, text

from statedeck import IdempotencyConflictError
from statedeck.cli import main
from statedeck.operations import schedules
from statedeck.operations.access.sessions import Sessions, Visitor
from statedeck.testing import export_record, replay
from statedeck_web import create_app
from tests.durable.support import settle
from tests.stored import shop
from tests.stored.readings import read_everything, what_is_lost


def test_everything_reads_as_it_did(runtime, known):
    readings = read_everything(runtime, known["token"], known["uuids"], known["draft"])

    assert what_is_lost(known["readings"], readings) == []
    assert repr(runtime.find_by_key("order", "paid").context["awkward"]) == repr(shop.AWKWARD)


def test_a_loss_would_be_noticed():
    then = {"a": [1, {"b": True}], "c": 1}

    assert what_is_lost(then, then | {"new": 1}) == []
    assert what_is_lost(then, {"a": [1, {"b": 1}]}) == [".a[1].b: True is now 1", ".c"]


def test_people_stay_signed_in_and_every_instance_shows_and_replays(runtime, known):
    assert Sessions(runtime).holder(known["session"]).name == "ada"
    assert Sessions(runtime).sign_in("ada", shop.PASSWORD, Visitor("127.0.0.1"))
    client = create_app(runtime, open_to_hosts=[]).test_client()
    pages = ["/", "/attention", "/expiring", "/audit", "/batches/1", "/workflows/order", "/workflows/report"]

    for page in (*pages, *(f"/instances/{uuid}" for uuid in known["uuids"])):
        assert client.get(page).status_code == 200, page
    for instance in map(runtime.get_instance, known["uuids"]):
        assert replay(export_record(runtime, instance.uuid), runtime.governing_definition(instance)).matched


def test_unfinished_work_goes_on_and_nothing_is_repeated(runtime, clock):
    def find(key):
        return runtime.find_by_key("order", key)

    assert runtime.trigger_event(find("paid").uuid, "Pay", None, None, "pay", "print").to_state == "paid"
    with pytest.raises(IdempotencyConflictError):
        runtime.enqueue_event(find("cancelled").uuid, "Note", idempotency_key="pay")
    runtime.retry_execution(runtime.list_executions(find("parked execution").uuid)[0].uuid)
    runtime.rearm_timeout(find("parked timeout").uuid)
    runtime.rearm_timeout(find("parked join").uuid)
    settle(runtime)
    assert (find("leased").current_state, find("half shipped").current_state) == ("new", "shipping")
    runtime.trigger_event(runtime.get_children(find("half shipped").uuid)[1].uuid, "Arrive")
    schedules.resume(runtime, "report")
    clock.advance(hours=24)
    settle(runtime)
    runtime.process_expired_workflows()

    queued, joined = ("parked execution", "leased", "pending"), ("parked join", "half shipped", "woken")
    assert {find(key).current_state for key in (*queued, *joined)} == {"paid"}
    assert {find(key).context["reserved"] for key in queued} == {1}
    assert (find("parked timeout").current_state, find("waiting").current_state) == ("expired", "new")
    assert len(schedules.start_due(runtime)) == 1


def test_a_secret_that_a_step_of_the_first_release_listed_stays_masked(known, database_url, request):
    """The stored databases hold no such step, so one is given the fields that 0.1.0 wrote for it."""
    engine = create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        row = connection.execute(text("SELECT id, instance_uuid, record FROM statedeck_history")).first()
        result = {"ok": True, "message": "Used sk_live_hush"}
        step = json.loads(row.record) | {"commandResultsJson": [result], "quotedSecrets": ["sk_live_hush"]}
        rewrite = text("UPDATE statedeck_history SET record = :record WHERE id = :id")
        connection.execute(rewrite, {"record": json.dumps(step, separators=(",", ":")), "id": row.id})
    engine.dispose()

    client = create_app(request.getfixturevalue("runtime"), open_to_hosts=[]).test_client()

    shown = client.get(f"/api/workflows/{row.instance_uuid}/history").text
    assert "Used ••••" in shown and "hush" not in shown


READING = ["health", "list", "show paid", "record paid", "user list", "token list", "schedule list"]


def test_a_command_that_only_reads_leaves_the_database_as_it_was(known, database_url, caplog):
    def run(command):
        return CliRunner().invoke(main, [*command.split(), "--db", database_url])

    for command in READING:
        refused = run(command)
        assert (refused.exit_code, "statedeck upgrade" in refused.output) == (1, True), command
    assert "Upgrading" not in caplog.text

    assert run("upgrade").output.endswith("The database is up to date.\n")
    assert "Upgrading the database, step 1 of" in caplog.text
    assert run("list").exit_code == 0
