"""What a real server writes to standard error."""

import json

import httpx
import pytest

from tests.support.server import Server, eventually

APP = """
import logging
from statedeck import Runtime

runtime = Runtime("sqlite:///app.db", secret_words=["iban"])

@runtime.command("pay")
def pay(subject, ctx):
    account = {"iban": ctx.context["iban"], "bank": object()}
    logging.getLogger("shop").warning("Paying", extra={"account": account})
    raise ValueError(f"No such account:\\n{ctx.context['iban']}")

go = {"commands": [{"name": "pay"}], "targetState": "done", "timeout": {"afterSeconds": 0.01}}
runtime.register({"name": "w", "initialState": "new", "states": {"new": {"events": {"Go": go}}, "done": {}}})
"""
IBAN = "DE89370400440532013000"


@pytest.fixture
def crash(tmp_path):
    """Has a timeout and then a request fail, and gives the instance and the log."""

    def crash(*options):
        (tmp_path / "shop.py").write_text(APP)
        with (
            Server(tmp_path, "--no-auth", "--app", "shop", *options) as server,
            httpx.Client(base_url=f"{server.url}/api", trust_env=False, timeout=30) as api,
        ):
            order = api.post("/workflows", json={"workflowName": "w", "key": "K", "context": {"iban": IBAN}})
            uuid = order.json()["uuid"]
            eventually(lambda: api.get(f"/workflows/{uuid}/attempts").json())
            assert api.post("/instances/by-key/w/K/events/Go").status_code == 500
            server.stop()
            return uuid, server.log()

    return crash


def test_json_records_are_one_line_each_and_name_the_instance_and_hide_its_secrets(crash):
    uuid, log = crash("--log-format", "json", "--log-level", "info")

    records = [json.loads(line) for line in log.splitlines()]
    about_it = {each["level"]: each for each in records if each.get("instance_uuid") == uuid}
    assert about_it["INFO"]["to_state"] == "new"
    for level in ("WARNING", "ERROR"):
        assert about_it[level]["message"].endswith("No such account:\n••••")
    assert {each["account"]["iban"] for each in records if each["logger"] == "shop"} == {"••••"}
    assert all(each["time"].endswith("+00:00") for each in records)
    assert IBAN not in log


def test_text_is_the_default_and_names_the_instance_too(crash):
    uuid, log = crash()

    assert f"ERROR [{uuid}] POST /api/instances/by-key/w/K/events/Go failed" in log
    assert (IBAN in log, " INFO " in log) == (False, False)
