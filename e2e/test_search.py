"""The instance list in a browser in Tokyo: dates, and a selection that polling leaves alone."""

import csv
from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from statedeck import Runtime
from statedeck.testing import FakeClock

TICKET = {
    "name": "ticket",
    "initialState": "open",
    "states": {"open": {"events": {"Close": {"targetState": "closed"}}}, "closed": {}},
}


@pytest.fixture
def runtime(server):
    """On the server's database, at 16:00 UTC on a 28 August."""
    clock = FakeClock(datetime(2025, 8, 28, 16, tzinfo=UTC))
    with closing(Runtime(f"sqlite:///{server.folder}/statedeck.db", clock=clock)) as runtime:
        runtime.publish(TICKET)
        yield runtime


def wait_for_a_poll(page):
    shown = page.locator("#page").get_attribute("data-now")
    expect(page.locator("#page")).not_to_have_attribute("data-now", shown)


def test_a_date_is_the_viewers_day_and_a_shared_link_means_the_same(page, browser, server, runtime, snap):
    runtime.create_instance("ticket", key="T-1")
    page.goto(f"{server.url}/instances")
    page.get_by_text("More filters").click()
    page.get_by_label("Started from").fill("2025-08-29")
    page.get_by_label("Started until").fill("2025-08-29")
    wait_for_a_poll(page)
    expect(page.get_by_text("Dates are in Asia/Tokyo")).to_be_visible()

    page.get_by_role("button", name="Filter").click()

    expect(page.get_by_text("Times are in Asia/Tokyo")).to_be_visible()
    expect(page.get_by_role("row", name="T-1")).to_contain_text("2025-08-29 01:00")
    snap("search-by-date")
    with browser.new_context(timezone_id="America/New_York") as elsewhere:
        theirs = elsewhere.new_page()
        theirs.goto(page.url)
        expect(theirs.get_by_text("Times are in Asia/Tokyo")).to_be_visible()
        expect(theirs.get_by_role("row", name="T-1")).to_contain_text("2025-08-29 01:00")


def test_a_selection_outlasts_polls_and_leads_to_a_batch(page, server, runtime, snap):
    uuids = [runtime.create_instance("ticket", key=f"T-{number}").uuid for number in range(6)]
    page.goto(f"{server.url}/instances?state=open&limit=4")
    everything = page.get_by_label("Select all on this page")
    expect(page.get_by_role("link", name="Act on all 6 matching")).to_be_visible()

    everything.check()
    page.get_by_label("Select T-4").uncheck()
    runtime.create_instance("ticket", key="T-6")  # Which would push T-2 off the page.
    runtime.trigger_event(uuids[5], "Close")
    wait_for_a_poll(page)
    wait_for_a_poll(page)

    expect(page.get_by_label("Select T-2")).to_be_checked()
    expect(page.get_by_label("Select T-4")).to_be_focused()
    expect(everything).to_have_js_property("indeterminate", True)
    snap("search-selection")
    page.get_by_role("button", name="Act on 3 selected").click()
    page.wait_for_url("**/batches/new?*")
    assert parse_qs(urlsplit(page.url).query) == {"uuid": [uuids[5], uuids[3], uuids[2]]}


def test_shift_selects_a_range_and_the_list_moves_again_once_it_is_cleared(page, server, runtime):
    for number in range(4):
        runtime.create_instance("ticket", key=f"T-{number}")
    page.goto(f"{server.url}/instances")

    page.get_by_label("Select T-3").click()
    page.get_by_label("Select T-0").click(modifiers=["Shift"])
    expect(page.get_by_role("button", name="Act on 4 selected")).to_be_visible()
    runtime.create_instance("ticket", key="T-4")
    page.get_by_label("Select all on this page").uncheck()

    expect(page.get_by_role("link", name="T-4")).to_be_visible()
    expect(page.get_by_role("button", name="selected")).to_be_hidden()


def test_the_top_bar_finds_metadata_and_the_matches_download(page, server, runtime):
    for number in (9007199254740992, 9007199254740993):
        runtime.create_instance("ticket", metadata={"id": number}, key=f"T-{number % 10}")
    page.goto(f"{server.url}/instances")

    page.locator("#find").fill("id:9007199254740993")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="1 instance")).to_be_visible()
    page.get_by_text("Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()

    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["key"], row["metadata"]) for row in rows] == [("T-3", '{"id":9007199254740993}')]
