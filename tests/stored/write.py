"""Writes this release's databases into `releases/`, through the runtime: python -m tests.stored.write"""

import json
import logging
import re
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

from statedeck import WorkflowError
from statedeck.operations import batches, schedules
from statedeck.operations.access.accounts import Accounts
from statedeck.operations.access.answers import KeyedRequest
from statedeck.operations.access.sessions import Sessions, Visitor
from statedeck.operations.authoring import publishing, scenarios
from statedeck.operations.monitor import counts
from statedeck.operations.search import Filters, metadata_index
from statedeck.records import Heartbeat
from statedeck.testing import FakeClock
from tests.monitor.support import catch_up
from tests.stored import shop
from tests.stored.readings import NAMES, read_everything
from tests.support.postgres import PostgresServer, fresh_database
from tests.support.principals import ADMIN, admin

RELEASES = Path(__file__).parent / "releases"
# Not the installed version, which is that of the last `pip install` and may be an earlier release's.
VERSION = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"][
    "version"
]
IS_RELEASE = re.fullmatch(r"[\d.]+", VERSION) is not None
BY = {"actor": "ada", "reason": "For the record"}


def leave_work_in_every_condition(runtime, clock):
    def start(key, mood=None):
        context = {"mood": mood, "items": [1, 2], "awkward": shop.AWKWARD}
        return runtime.create_instance("order", context, {"region": "eu"}, key=key, actor="ada").uuid

    def split(key, mood=None):
        runtime.trigger_event(uuid := start(key, mood), "Split")
        runtime.process_pending_executions()
        return [child.uuid for child in runtime.get_children(uuid)]

    start("parked timeout", "broken")
    runtime.enqueue_event(start("parked execution", "broken"), "Pay", {"card": 1}, idempotency_key="pay")
    for child in split("parked join", "broken"):
        runtime.trigger_event(child, "Arrive")
    for _ in range(3):
        clock.advance(hours=24)
        runtime.process_expired_workflows()
        runtime.process_pending_executions()
        runtime.process_joins()
        schedules.start_due(runtime)

    runtime.trigger_event(start("paid"), "Pay", {"card": 2}, {"via": "shop"}, "pay", "print", **BY)
    runtime.trigger_event(start("declined", "poor"), "Pay", {"apiKey": "sk_test_4f9a1c07d2b8e635"})
    runtime.trigger_event(start("barred", "barred"), "Pay")
    runtime.postpone_timeout(start("waiting"), clock.now().replace(year=2031), **BY)
    runtime.cancel_execution(
        runtime.enqueue_event(start("cancelled"), "Pay", idempotency_key="pay").uuid, **BY
    )
    runtime.trigger_event(split("half shipped")[0], "Arrive")
    for child in split("woken"):
        runtime.trigger_event(child, "Arrive")
    runtime.enqueue_event(start("leased", "fatal"), "Pay", idempotency_key="pay")
    runtime.process_pending_executions()
    with suppress(SystemExit):
        runtime.process_pending_executions()
    runtime.create_instance("review", key="in two regions")
    runtime.enqueue_event(start("pending"), "Pay", idempotency_key="pay")


def use_the_app(runtime):
    runtime.publish(shop.order(2), actor="ada", note="The second")
    runtime.migrate_instances("order", 1, 2, states=["declined"], **BY)
    noting = batches.Send("Note", {"text": "In a batch"})
    batch = batches.create_batch(
        runtime,
        noting,
        batches.matching(Filters(workflow="order")),
        principal=admin("ada"),
        reason=BY["reason"],
    )
    batches.take_turn(runtime, batch.id)
    batches.control_batch(
        runtime, batch.id, "try", batches.Order(2, reason=BY["reason"]), principal=admin("ada")
    )
    batches.take_turn(runtime, batch.id)
    schedules.pause(runtime, "report", **BY)

    draft = publishing.import_draft(runtime, json.dumps(shop.order(3)).encode(), None, admin("ada"))
    scenario = {"steps": [{"send": "Pay"}], "expect": {"state": "paid"}}
    scenarios.save_scenario(runtime, draft, "It is paid", scenario, admin("ada"))

    accounts, sessions, visitor = Accounts(runtime), Sessions(runtime), Visitor("127.0.0.1")
    accounts.session_key()
    accounts.add_user("ada", shop.PASSWORD, "admin", principal=ADMIN)
    with suppress(WorkflowError):
        sessions.sign_in("nobody", "wrong", visitor)
    secrets = {
        "session": sessions.sign_in("ada", shop.PASSWORD, visitor).secret,
        "token": accounts.create_token("fixture", "admin", owner="ada", principal=ADMIN),
    }
    KeyedRequest(runtime, b"key", b"request").claim()

    catch_up(runtime)
    with patch.object(counts, "SMALL_DATABASE", 0):  # Or a database this small would keep no count.
        counts.renew_counts(runtime)
    while metadata_index.index_more(runtime):
        pass
    runtime.store.save_heartbeat(Heartbeat("worker", runtime.now(), True), runtime.now())
    return secrets | {"draft": draft.id}


def fill(url):
    clock = FakeClock()
    with closing(shop.open_shop(url, clock, is_mended=False)) as runtime:
        for definition in (shop.order(1), shop.PARCEL, shop.REPORT, shop.REVIEW):
            runtime.publish(definition)
        leave_work_in_every_condition(runtime, clock)
        known = use_the_app(runtime)
        store = runtime.store
        uuids = [
            uuid
            for name in (*NAMES, "review")
            for n in (1, 2)
            for uuid in store.find_instance_uuids(name, n, 100)
        ]
        readings = read_everything(runtime, known["token"], uuids, known["draft"])
    return known | {"now": clock.now().isoformat(), "uuids": uuids, "readings": readings}


def save(kind, dump, known):
    folder = RELEASES / VERSION
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{kind}.sql").write_text("\n".join(dump) + "\n", encoding="utf-8")
    (folder / f"{kind}.json").write_text(json.dumps(known) + "\n", encoding="utf-8")


def main():
    if not IS_RELEASE:
        sys.exit(f"{VERSION} is not a release. Set the version in pyproject.toml first.")
    if (RELEASES / VERSION).exists():
        sys.exit(f"{VERSION} has its databases already. If it is not yet released, delete them first.")
    logging.disable()  # Its failures are on purpose.
    with tempfile.TemporaryDirectory() as folder:
        known = fill(f"sqlite:///{folder}/shop.db")
        with closing(sqlite3.connect(f"{folder}/shop.db")) as connection:
            save("sqlite", connection.iterdump(), known)
    with PostgresServer() as server, fresh_database(server.url) as url:
        known = fill(url)
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], encoding="utf-8")
        # Comments and psql's own commands are left out, so that any driver can load it.
        save(
            "postgres",
            (line for line in dump.split("\n") if line and not line.startswith(("--", "\\"))),
            known,
        )


if __name__ == "__main__":
    main()
