"""An author tries a draft out, and keeps the runs as scenarios."""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.batching import check_usable
from e2e.pages import Simulator, node
from tests.simulator.support import BILL, LOAN
from tests.support.server import STATEDECK


@pytest.fixture
def simulator(server, api, page):
    """On a draft whose commands and guards the server does not have."""
    draft = api.post("/drafts", json=LOAN).json()
    page.goto(f"{server.url}/drafts/{draft['id']}?tab=simulate")
    return Simulator(page)


def test_a_run_is_steered_mended_stepped_through_and_outlives_its_page(page, designer, simulator, snap):
    snap("simulate-01-new")
    expect(page.locator("#canvas text.available")).to_have_text(["Submit", "Withdraw"])
    simulator.click_arrow("Submit")
    expect(simulator.event("Submit").get_by_label("applicant")).to_be_focused()
    page.keyboard.type("Ada\n")
    simulator.expect_state("review")
    expect(simulator.context).to_contain_text('+ applicant: "Ada"')

    simulator.click_arrow("Approve [isSmall]")
    expect(simulator.next).to_contain_text(re.compile("cannot work out.*amount"))
    snap("simulate-02-missing-key")
    page.get_by_role("button", name="Edit the starting data").click()
    page.keyboard.type('{"amount": 900}')
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(simulator.next).to_contain_text("Approve was rejected by isSmall")

    simulator.press("Step back")
    expect(page.get_by_role("button", name="Save up to here")).to_be_visible()
    assert page.get_by_label("Scenario name").bounding_box()["width"] >= 130
    approve = simulator.event("Approve")
    approve.get_by_label("guard isSmall").select_option("passes")
    approve.get_by_text("what follows (2)").click()
    approve.get_by_label("command transfer").select_option("fails")
    snap("simulate-03-outcomes")
    approve.get_by_role("button", name="Send Approve").click()
    simulator.expect_state("stuck")
    expect(simulator.steps).to_have_count(3)
    snap("simulate-04-failed")

    page.reload()
    simulator.expect_state("stuck")
    designer.tab("Design")
    designer.select("stuck")
    designer.fill("Name", "unpaid")
    designer.select_event("Approve")
    designer.fill("Name", "Grant")
    designer.tab("Simulate")
    simulator.expect_state("unpaid")
    expect(simulator.steps.last).to_contain_text("Grant → unpaid")
    designer.press("Undo")
    designer.press("Undo")
    simulator.expect_state("stuck")

    simulator.click_arrow("Retry fails")
    expect(simulator.steps.last).to_contain_text("notify fails")
    page.keyboard.press(",")
    page.keyboard.press(",")
    simulator.expect_state("review")
    page.keyboard.press(".")
    simulator.expect_state("stuck")
    simulator.steps.nth(1).click()
    simulator.expect_state("review")
    page.get_by_label("Amount of time").fill("47")
    simulator.press("Advance by")
    expect(simulator.next).to_contain_text("Lapse in 1h")
    simulator.click_arrow("Lapse after 2d")
    simulator.expect_state("lapsed")
    expect(node(page, "review")).to_have_class(re.compile("visited"))


def test_saved_runs_are_checked_against_the_draft_and_run_in_ci(
    page, designer, simulator, snap, tmp_path, expected_errors
):
    expected_errors.append("Content Security Policy")  # Axe causes it.
    page.on("dialog", lambda dialog: dialog.accept())
    simulator.click_arrow("Withdraw")
    simulator.expect_state("withdrawn")
    simulator.save("Gives up")
    simulator.press("Restart")
    simulator.event("Submit").get_by_label("applicant").fill("Ada")
    simulator.press("Send Submit")
    simulator.press("Jump to the deadline")
    page.get_by_label("Scenario name").fill("Gives up")
    simulator.press("Save scenario")
    expect(page.get_by_role("alert")).to_contain_text('There is a scenario "Gives up"')
    simulator.save("Nobody looks")
    expect(simulator.scenarios).to_contain_text("2 passing")
    page.get_by_text("that no scenario covers").click()
    expect(page.locator("#canvas text.uncovered", has_text="Approve")).to_be_visible()
    expect(page.locator("#canvas text.uncovered", has_text="Lapse")).to_have_count(0)
    snap("simulate-05-uncovered")

    with page.expect_download() as started:
        page.get_by_role("link", name="Download for CI").click()
    started.value.save_as(file := Path(tmp_path, started.value.suggested_filename))
    tested = subprocess.run([*STATEDECK, "test", file], capture_output=True, text=True, check=False)
    assert tested.returncode == 0, tested.stdout + tested.stderr

    designer.tab("Design")
    designer.select_event("Lapse")
    designer.fill("Goes to", "withdrawn")
    designer.tab("Simulate")
    expect(simulator.scenarios).to_contain_text("1 of 2 failing")
    expect(simulator.steps.last).to_contain_text('Expected state "lapsed", but it is "withdrawn"')
    simulator.steps.nth(1).click()
    simulator.expect_state("review")
    snap("simulate-06-failing")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        check_usable(page)
    simulator.press("Accept the new result")
    expect(simulator.scenarios).to_contain_text("2 passing")

    simulator.press("Gives up")
    expect(page.get_by_label("Scenario name")).to_have_value("Gives up")
    page.get_by_label("More for Nobody looks").click()
    simulator.press("Replace with this run…")
    expect(page.locator("#canvas text.uncovered", has_text="Lapse")).to_have_count(1)
    page.get_by_label("More for Gives up").click()
    simulator.press("Delete…")
    expect(simulator.scenarios).to_contain_text("1 passing")


def test_a_run_starts_from_a_live_instance_and_takes_any_name(server, api, page, snap):
    odd = 'Go "on" <b> 50%'
    stay = {"commands": [{"name": "set", "set": {"n": "1"}}]}
    states = {
        "a #1": {"events": {odd: {"targetState": "b.c"}}},
        "b.c": {"events": {"Stay": stay, "End": {"targetState": "end"}}},
        "end": {},
    }
    api.post("/definitions", json={"name": "odd", "initialState": "a #1", "states": states})
    api.post("/workflows", json={"workflowName": "odd", "key": "K-1", "context": {"token": "hunter22"}})
    page.goto(f"{server.url}/workflows/odd/design?tab=simulate")
    simulator = Simulator(page)

    page.locator("summary", has_text="Starting data").click()
    page.get_by_label("start from a live instance").fill("K-1")
    page.keyboard.press("Enter")
    expect(simulator.context).to_contain_text('"token": "••••"')
    expect(page.get_by_role("button", name=f"Send {odd}")).to_be_focused()
    page.locator("#canvas text.available").dblclick()
    simulator.expect_state("b.c")
    simulator.click_arrow("Stay")
    expect(simulator.steps).to_have_count(3)
    snap("simulate-07-live")

    page.locator("summary", has_text="Starting data").click()
    expect(page.get_by_label("Key", exact=True)).to_have_value("K-1")
    simulator.press("New run")
    expect(simulator.context).to_contain_text("Empty")


def test_a_declined_call_is_seen_saved_and_kept_through_the_edits_that_follow(
    server, api, page, designer, snap, expected_errors
):
    expected_errors.append("Content Security Policy")  # Axe causes it.
    api.post("/definitions", json=BILL)
    page.goto(f"{server.url}/workflows/bill/design?tab=simulate")
    simulator = Simulator(page)

    def change(old, new):
        draft = api.get(f"/drafts/{api.get('/drafts').json()[0]['id']}").json()
        assert old in draft["text"]
        api.put(
            f"/drafts/{draft['id']}",
            json={"revision": draft["revision"], "text": draft["text"].replace(old, new)},
        )
        page.reload()

    simulator.event("Pay").get_by_label("amount").fill("120")
    simulator.event("Pay").get_by_label("Status that call gets").fill("402")
    snap("simulate-08-status")
    simulator.press("Send Pay")
    simulator.expect_state("declined")
    request = page.get_by_role("region", name="Requests")
    expect(request).to_contain_text(re.compile(r'POST https://pay.example.com/charges.*"amount": 120', re.S))
    simulator.save("Declined")
    simulator.press("Step back")
    simulator.press("Save up to here")
    expect(page.get_by_role("alert")).to_contain_text('There is a scenario "Declined"')
    snap("simulate-09-name-taken")
    simulator.press("Forward")

    designer.tab("Design")
    designer.select("declined")
    designer.fill("Name", "refused")
    designer.tab("Simulate")
    change("${subject.amount}", "${subject.amount * 100}")
    expect(simulator.scenarios).to_contain_text(
        'body.amount in the request of "call" to be 120, but it is 12000'
    )
    snap("simulate-10-another-amount")
    simulator.press("Accept the new result")
    expect(simulator.scenarios).to_contain_text("Kept with this draft until it is published")

    change('"name": "call",', '"name": "tried", "set": {"tried": "true"}}, {"name": "charge",')
    simulator.press("Accept the new result")
    choice = simulator.scenarios.get_by_label("The mock of command call")
    expect(choice).to_be_focused()
    snap("simulate-11-stale-mock")
    check_usable(page)
    choice.select_option("Give it to charge")
    simulator.press("Accept the new result")
    expect(simulator.scenarios).to_contain_text("1 passing")
    simulator.expect_state("refused")
