import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.batching import check_usable, expect_status, expect_tallies, press
from statedeck import Runtime
from tests.batches.support import Shop

APP = """
from pathlib import Path
from statedeck import Runtime

runtime = Runtime("sqlite:///shop.db")
runtime.guard("isAllowed")(lambda subject, ctx: ctx.context["mood"] != "refuse")

@runtime.command("charge")
def charge(subject, ctx):
    if ctx.context["mood"] == "crash" and not Path("mended").exists():
        raise TimeoutError("The gateway did not answer.")
"""


@pytest.fixture
def shop(tmp_path, expected_errors):
    expected_errors.append("Content Security Policy")  # Which axe causes.
    (tmp_path / "shop_app.py").write_text(APP)
    runtime = Runtime(f"sqlite:///{tmp_path / 'shop.db'}")
    yield Shop(runtime)
    runtime.close()


@pytest.fixture
def server(shop, open_server):
    return open_server("--no-auth", "--app", "shop_app")


def test_a_batch_is_tried_run_across_a_restart_and_its_failures_retried(shop, server, page, snap, tmp_path):
    shop.start(4, "crash")
    shop.start(3, "refuse")
    moved = shop.start(113)[:2]
    page.goto(f"{server.url}/batches/new?workflow=order&state=open")
    expect(page.get_by_role("link", name="All 120 matching instances")).to_be_visible()
    page.get_by_label("Event", exact=True).select_option("Pay")
    page.get_by_label("Reason").fill("The gateway is back")
    check_usable(page)
    snap("batch-new")
    page.get_by_role("button", name="Preview").dblclick()
    expect_tallies(page, "Preview", "117 would apply", "3 would be rejected")
    check_usable(page)
    snap("batch-ready")

    shop.start(5)
    for uuid in moved:
        shop.runtime.trigger_event(uuid, "Hold")
    page.get_by_label("How many to try").fill("10")
    page.get_by_label("Rate limit").focus()
    with page.expect_response(page.url):  # A refresh leaves what was typed.
        pass
    press(page, "Try these first")
    expect_status(page, "Trial done")
    expect_tallies(page, "Results", "10 succeeded", "110 waiting")

    page.get_by_label("Rate limit").fill("5")
    press(page, "Run the remaining 110")
    expect_status(page, "Running")
    snap("batch-running")
    page.get_by_label("Note").fill("Checking the ledger")
    press(page, "Pause")
    expect_status(page, "Paused")
    page.get_by_label("Rate limit").fill("40")
    press(page, "Resume")
    expect_status(page, "Running")
    address = page.url
    page.goto("about:blank")
    server.stop()
    server.start()
    page.goto(address)
    expect_status(page, "Finished with failures")
    expect_tallies(page, "Results", "111 succeeded", "3 rejected", "4 crashed", "2 skipped", "0 waiting")
    expect(page.get_by_role("region", name="Who did what")).to_contain_text("Checking the ledger")

    page.get_by_role("link", name="4 crashed").click()
    expect(page.get_by_text("The gateway did not answer.")).to_have_count(4)
    check_usable(page)
    snap("batch-finished")
    with page.expect_download() as started:
        page.get_by_role("link", name="Download CSV").click()
    rows = csv.DictReader(Path(started.value.path()).read_text("utf-8-sig").splitlines())
    assert [row["result"] for row in rows] == ["crashed"] * 4

    (tmp_path / "mended").touch()
    press(page, "Retry the failures")
    press(page, "Run all 4")
    expect_status(page, "Finished")
    expect_tallies(page, "Results", "4 succeeded")
    page.goto(f"{server.url}/batches")
    expect(page.get_by_role("link", name="Send Pay")).to_have_count(2)
    check_usable(page)
    snap("batches")


def test_deleting_says_what_it_will_touch_and_asks_first(shop, server, page, snap):
    finished, active = shop.start(2)
    shop.runtime.trigger_event(finished, "Pay")
    page.goto(f"{server.url}/batches/new?uuid={finished}&uuid={active}")
    page.get_by_role("link", name="Delete", exact=True).click()
    page.get_by_label("Reason").fill("Past retention")
    press(page, "Preview")
    expect_tallies(page, "Preview", "1 would be deleted", "1 still needed, so kept")
    snap("batch-delete")

    press(page, "Run all 2")
    expect(page.get_by_label("for good")).to_be_focused()
    page.get_by_label("for good").check()
    press(page, "Run all 2")

    expect_status(page, "Finished")
    assert [shop.runtime.get_instance(uuid) is None for uuid in (finished, active)] == [True, False]


def test_choosing_another_event_by_keyboard_keeps_the_reason_and_previews_that_event(shop, server, page):
    shop.start(2)
    page.goto(f"{server.url}/batches/new?workflow=order&event=Pay")
    page.get_by_label("Reason").fill("Goodwill, ticket 7")

    page.get_by_label("Event", exact=True).press("h")

    expect(page).to_have_url(f"{server.url}/batches/new?workflow=order&event=Hold")
    expect(page.get_by_label("Event", exact=True)).to_be_focused()
    expect(page.get_by_label("Reason")).to_have_value("Goodwill, ticket 7")
    press(page, "Preview")
    expect(page.get_by_role("heading", name="Send Hold")).to_be_visible()


def test_the_first_choice_of_an_event_brings_its_form(shop, server, page):
    shop.start(2)
    page.goto(f"{server.url}/batches/new?workflow=order")

    page.get_by_label("Event", exact=True).select_option("Refund")

    expect(page.get_by_label("Amount")).to_be_visible()
