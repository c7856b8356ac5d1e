"""On call, with 4,000 stuck orders."""

import contextlib
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from e2e.batching import expect_status, expect_tallies, press
from e2e.pages import node, send
from statedeck.testing import FakeClock

APP = """
from pathlib import Path
from statedeck import CommandResult, Runtime

FOLDER = Path({folder!r})


class GatewayTimeout(Exception):
    pass


def open_shop(**options):
    runtime = Runtime(f"sqlite:///{{FOLDER}}/shop.db", **options)

    @runtime.command("charge")
    def charge(subject, ctx):
        if ctx.context["card"] == "declined":
            return CommandResult(ok=False, code="DECLINED")
        if (FOLDER / f"{{ctx.context['card']}} is down").exists():
            raise GatewayTimeout(f"No answer for {{ctx.context['apiKey']}}")

    runtime.guard("ledgerIsOpen")(lambda subject, ctx: not (FOLDER / "ledger is down").exists())
    return runtime


runtime = open_shop()
"""
CHARGE = {"commands": [{"name": "charge"}], "targetState": "paid", "errorState": "failed"}
ORDER = {
    "name": "order",
    "initialState": "pending",
    "states": {
        "pending": {"events": {"Pay": CHARGE, "Hold": {"targetState": "held"}}},
        "failed": {"events": {"Retry": CHARGE}},
        "held": {
            "events": {
                "Cancel": {
                    "timeout": {"afterMinutes": 5},
                    "guard": {"name": "ledgerIsOpen"},
                    "targetState": "cancelled",
                }
            }
        },
        "paid": {},
        "cancelled": {},
    },
}


@pytest.fixture
def outage(tmp_path):
    """Forty calm minutes, and then two gateways and the ledger go down. Returns a way to mend each."""
    source, app = APP.format(folder=str(tmp_path)), {}
    (tmp_path / "shop.py").write_text(source)
    exec(source, app)
    clock = FakeClock(datetime.now(UTC) - timedelta(minutes=55))
    runtime = app["open_shop"](clock=clock)
    runtime.publish(ORDER)
    numbers = iter(range(1, 10_000))

    def orders(count, card, event, minutes):
        for _ in range(count):
            order = runtime.create_instance(
                "order", {"card": card, "apiKey": "sk-hidden"}, key=f"ORD-{next(numbers)}"
            )
            with contextlib.suppress(app["GatewayTimeout"]):
                runtime.trigger_event(order.uuid, event)
            clock.advance(minutes=minutes / count)

    orders(200, "visa", "Pay", 40)
    for part in ("visa", "amex", "ledger"):
        (tmp_path / f"{part} is down").touch()
    orders(40, "visa", "Hold", 0)
    orders(3_800, "visa", "Pay", 10)
    orders(10, "amex", "Pay", 1)
    orders(150, "declined", "Pay", 1)
    runtime.process_expired_workflows()
    runtime.close()
    return lambda part: (tmp_path / f"{part} is down").unlink()


def test_the_cause_is_found_and_every_order_recovered(outage, open_server, page, snap):
    server = open_server("--no-auth", "--app", "shop")
    page.goto(server.url)
    expect(page.get_by_role("region", name="Workers")).to_contain_text("1 running")
    expect(page.get_by_text(re.compile("Failures began at"))).to_be_visible()
    expect(page.get_by_role("link", name="4,000 need attention")).to_be_visible()
    snap("call-1-overview")

    page.get_by_role("link", name="order", exact=True).first.click()
    expect(page.get_by_role("link", name="3,810 in pending")).to_be_visible()
    causes = page.get_by_role("region", name="Needs attention").get_by_role("listitem")
    expect(causes).to_contain_text(
        [
            re.compile(words)
            for words in (
                r"3,810\s+charge raised GatewayTimeout",
                r"150\s+charge failed: DECLINED",
                r"40\s+timeout Cancel disarmed",
            )
        ]
    )
    snap("call-2-workflow")

    page.get_by_label("Find a key or id").fill("ORD-1042")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="History")).to_contain_text("GatewayTimeout: No answer for ••••")
    snap("call-3-order")
    outage("visa")
    send(page, "Pay", Reason="The gateway says it is back")
    expect(node(page, "paid")).to_have_class(re.compile("current"))
    expect(page.get_by_text("Needs attention:")).to_have_count(0)

    page.get_by_role("link", name="Attention 3,999").click()
    page.get_by_role("link", name="Review: charge raised").click()
    page.get_by_role("link", name="Act on all 3,809 matching").click()
    page.wait_for_url("**/batches/new?*")  # And for its scripts, which act on the choice.
    page.get_by_label("Event", exact=True).select_option("Pay")
    page.get_by_label("Reason").fill("Gateway outage, ticket 88")
    press(page, "Preview")
    expect_tallies(page, "Preview", "3,809 would apply")
    snap("call-4-preview")
    page.get_by_label("How many to try").fill("20")
    press(page, "Try these first")
    expect_status(page, "Trial done")
    press(page, "Run the remaining 3,789")
    expect_status(page, "Running")

    batch = page.url
    page.goto("about:blank")
    server.stop()
    server.start()
    page.goto(batch)
    expect(page.get_by_text("Finished with failures")).to_be_visible(timeout=120_000)
    expect_tallies(page, "Results", "3,799 succeeded", "10 crashed", "0 waiting")
    snap("call-5-finished")
    outage("amex")
    press(page, "Retry the failures")
    press(page, "Run all 10")
    expect_tallies(page, "Results", "10 succeeded")

    outage("ledger")
    page.get_by_role("link", name="Attention 190").click()
    page.get_by_role("link", name="Rearm: timeout Cancel disarmed").click()
    page.get_by_label("Reason").fill("The ledger is open again")
    press(page, "Preview")
    press(page, "Run all 40")
    expect_tallies(page, "Results", "40 succeeded")
    page.goto(f"{server.url}/workflows/order")
    expect(page.get_by_role("link", name="40 in cancelled")).to_be_visible()
    expect(page.get_by_role("link", name="4,010 in paid")).to_be_visible()

    page.get_by_role("link", name="Audit log").click()
    log = page.get_by_role("region", name="Audit log")
    for reason in ("The gateway says it is back", "Gateway outage, ticket 88", "The ledger is open again"):
        expect(log.get_by_role("row").filter(has_text=reason).first).to_contain_text("local")
    assert log.get_by_role("row").count() < 25
    snap("call-6-audit")


def test_a_timeout_is_postponed_and_fired_from_the_expiring_list(server, api, page, snap):
    api.post(
        "/definitions",
        json={
            "name": "wait",
            "initialState": "a",
            "states": {
                "a": {"events": {"Lapse": {"timeout": {"afterMinutes": 9}, "targetState": "b"}}},
                "b": {},
            },
        },
    )
    for key in ("W-1", "W-2"):
        api.post("/workflows", json={"workflowName": "wait", "key": key})
    page.goto(f"{server.url}/expiring?ahead=24h")
    rows = page.get_by_role("region", name="Firing next").get_by_role("listitem")

    page.get_by_label("Act on W-1").click()
    rows.first.get_by_label("Reason").fill("Asked for more time")
    page.keyboard.press("Enter")
    rows.first.get_by_role("button", name="Postpone by").click()
    expect(rows).to_contain_text(
        [re.compile(r"in \d min.*W-2", re.S), re.compile(r"in 1 h \d min.*W-1", re.S)]
    )

    page.get_by_label("Act on W-2").click()
    rows.first.get_by_role("button", name="Fire Lapse now").click()
    expect(rows).to_have_count(1)
    assert [entry["action"] for entry in api.get("/audit").json()["items"]] == ["send", "postpone", "publish"]
