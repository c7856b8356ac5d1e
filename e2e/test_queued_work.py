"""An operator queues an event that fails, finds it under Attention and retries it; and follows a family."""

import re

import pytest
from playwright.sync_api import expect

from e2e.batching import check_usable, expect_status, expect_tallies, press
from e2e.pages import open_event, send
from tests.support.depot import API_KEY, DELIVERY, NOTICE, PARCEL

APP = """
from datetime import timedelta
from pathlib import Path
from statedeck import CommandResult, RetryPolicy, Runtime

FOLDER = Path(__file__).parent
twice = RetryPolicy(timedelta(seconds=1), max_attempts=2)
runtime = Runtime(f"sqlite:///{FOLDER}/depot.db", execution_retry=twice)
runtime.guard("mayShip")(lambda subject, ctx: True)


@runtime.command("reserve")
def reserve(subject, ctx):
    ctx.context["shelf"] = "B7"
    return CommandResult(ok=True, code="RESERVED")


@runtime.command("book")
def book(subject, ctx):
    if (FOLDER / "the carrier is down").exists() and ctx.context.get("item", 0) % 4 == 0:
        raise ConnectionError(f"The carrier did not answer for {ctx.context.get('apiKey', 'this parcel')}.")
"""


@pytest.fixture
def outage(tmp_path):
    (path := tmp_path / "the carrier is down").touch()
    return path


@pytest.fixture
def server(open_server, tmp_path, outage):
    (tmp_path / "depot.py").write_text(APP)
    return open_server("--no-auth", "--app", "depot")


@pytest.fixture
def open_new(api, server, page):
    for definition in (PARCEL, NOTICE, DELIVERY):
        api.post("/definitions", json=definition)

    def open_new(workflow, key, **context):
        instance = api.post("/workflows", json={"workflowName": workflow, "key": key, "context": context})
        page.goto(f"{server.url}/instances/{instance.json()['uuid']}")

    return open_new


def test_a_queued_event_fails_parks_and_is_retried(open_new, outage, page, snap):
    open_new("parcel", "P-1", apiKey=API_KEY)
    open_event(page, "Ship").get_by_label("Run in the background, with retries").check()
    snap("queued-1-send")
    press(page, "Send Ship")

    journal = page.get_by_role("list", name="Journal")
    expect(journal).to_contain_text("The carrier did not answer for ••••.")
    expect(page.get_by_role("button", name="Ship", exact=True)).to_be_disabled()
    reason = page.locator("#remedy-reason input")
    reason.fill("Typed while it retries")
    expect(page.locator("#execution-status")).to_have_text("parked")
    expect(reason).to_have_value("Typed while it retries")
    expect(page.get_by_text("You can close this page.")).to_be_hidden()
    snap("queued-2-parked")
    check_usable(page)

    page.once("dialog", lambda question: question.accept())  # Whether to leave that reason unsent.
    page.get_by_role("link", name=re.compile("^Attention")).click()
    expect(page.get_by_text("queued Ship parked: book raised ConnectionError")).to_be_visible()
    snap("queued-3-attention")
    page.get_by_role("link", name=re.compile("^Review")).click()
    page.get_by_role("link", name="P-1").click()
    outage.unlink()
    press(page, "Retry")

    expect(page.locator("#current-state")).to_have_text("shipped")
    page.get_by_role("region", name="Queued events").get_by_role("link", name="Ship").click()
    expect(journal.get_by_role("listitem")).to_contain_text(["reserve ok", "book ok"])
    snap("queued-4-done")


def test_a_parent_waits_for_its_children_until_a_batch_retries_the_parked_ones(open_new, outage, page, snap):
    open_new("delivery", "D-1", items=list(range(12)))
    send(page, "Notify")

    children = page.get_by_role("region", name="Children")
    expect(children).to_contain_text("9 of 12 ended")
    expect(children.get_by_role("link", name="3 stuck")).to_be_visible()
    snap("family-1-parent")
    check_usable(page)
    children.get_by_role("link", name="3 stuck").click()
    snap("family-2-list")
    page.get_by_role("table").get_by_role("link").first.click()
    expect(page.locator("#parent")).to_contain_text("Child of D-1")
    snap("family-3-child")
    parent = page.get_by_role("link", name="D-1").get_attribute("href")

    outage.unlink()
    page.get_by_role("link", name=re.compile("^Attention")).click()
    page.get_by_role("link", name=re.compile("^Retry")).click()
    page.get_by_label("Reason").fill("The carrier is back")
    snap("family-4-batch")
    check_usable(page)
    press(page, "Preview")
    expect_tallies(page, "Preview", "3 would be retried")
    press(page, "Run all 3")
    expect_status(page, "Finished")
    snap("family-5-retried")

    page.goto(page.url.split("/batches")[0] + parent)
    expect(page.locator("#current-state")).to_have_text("done")
    expect(children).to_contain_text("12 of 12 ended")
    snap("family-6-joined")
