"""`show` says when an instance is stuck, and why."""

import json
import re
from pathlib import Path

import pytest

APP = """
import sys
runtime = Runtime("sqlite:///app.db")

@runtime.command("charge")
def charge(subject, ctx):
    if subject == "exit":
        sys.exit()
    if subject == "decline":
        return CommandResult(ok=False, code="DECLINED", message="No funds")
    raise TimeoutError(f"The bank ignored {ctx.context['apiKey']}")

pay = {"commands": [{"name": "charge"}], "targetState": "paid", "errorState": "declined"}
states = {"new": {"events": {"Pay": pay}}, "declined": {"events": {"Pay": pay}}, "paid": {}}
runtime.register({"name": "order", "initialState": "new", "states": states})
"""


@pytest.fixture
def shop(statedeck, write_app):
    write_app(APP)

    def run(*arguments, **options):
        return statedeck(*arguments, "--app", "shop_app", **options).stdout

    run("start", "order", "--key", "A-1", "--context", '{"apiKey": "sk_live_1234567890"}')
    return run


def test_a_command_that_raised_is_shown_without_the_secret_that_it_quoted(shop):
    assert "Stuck" not in shop("show", "A-1")
    assert "incident" not in json.loads(shop("show", "A-1", "--json"))

    shop("send", "A-1", "Pay", exits=1)

    shown, incident = shop("show", "A-1"), json.loads(shop("show", "A-1", "--json"))["incident"]
    assert re.search(
        r"Stuck +charge raised TimeoutError on Pay, since 20.*\nBecause +The bank ignored", shown
    )
    assert "sk_live" not in shown + str(incident)
    assert "A-1" in shop("list", "--cause", incident["cause"])


def test_an_error_state_is_shown_with_the_result_that_led_there(shop):
    shop("send", "A-1", "Pay", "--subject", '"decline"')

    assert re.search(r"Stuck +charge failed: DECLINED.*\nBecause +No funds", shop("show", "A-1"))


def test_an_instance_whose_state_the_latest_version_dropped_can_still_be_shown(shop):
    latest = {"name": "order", "versionPolicy": "latest", "initialState": "draft", "states": {"draft": {}}}
    Path("order.json").write_text(json.dumps(latest))
    shop("publish", "order.json")

    assert re.search(r"Events +none: .*version 2", shop("show", "A-1"))


def test_a_command_that_exits_does_not_pass_for_success(shop, statedeck):
    sent = statedeck("send", "A-1", "Pay", "--subject", '"exit"', "--app", "shop_app", exits=1)

    assert "called sys.exit()" in sent.stderr
