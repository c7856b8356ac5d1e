"""An author takes a parent through a flaky call, its children and its join."""

from playwright.sync_api import expect

from e2e.batching import check_usable
from e2e.pages import Simulator
from tests.kit.durable import DELIVERY, PARCEL
from tests.replay.support import edited


def test_a_parent_is_taken_through_a_call_and_its_join(server, api, page, snap):
    parcel = edited({"booking.onEnter.commands": [{"name": "example.ship"}]}, PARCEL)
    api.post("/definitions", json=parcel).raise_for_status()
    draft = api.post("/drafts", json=DELIVERY).json()
    page.goto(f"{server.url}/drafts/{draft['id']}?tab=simulate")
    simulator = Simulator(page)

    quote = simulator.event("Quote")
    quote.get_by_label("Status that quote gets").fill("503")
    quote.get_by_text("queuing").click()
    quote.get_by_label("Run in the background").check()
    snap("children-01-call")
    simulator.press("Send Quote")
    expect(simulator.next).to_contain_text("Quote waits to be tried again")
    expect(page.locator("#canvas text.available")).to_have_count(0)
    simulator.event("Clock").get_by_label("Its body").fill('{"price": 9}')
    snap("children-02-retry")
    simulator.press("Jump to the retry")
    expect(simulator.context).to_contain_text('"price": 9')

    simulator.press("Send Send")
    children = page.get_by_role("region", name="Children")
    expect(children).to_contain_text("0 of 2 ended")
    simulator.press("Send it")
    expect(children).to_contain_text("1 of 2 ended")
    children.get_by_label("Final state").select_option("lost")
    snap("children-03-waiting")
    children.get_by_text("what follows").click()
    check_usable(page)
    simulator.press("End in")
    simulator.expect_state("done")
    expect(simulator.context).to_contain_text('+ lost: ["desk"]')
    simulator.save("One parcel is lost")
    expect(simulator.scenarios).to_contain_text("passes")
    snap("children-04-joined")


def test_a_parked_run_is_retried(server, api, page, snap):
    draft = api.post("/drafts", json=DELIVERY).json()
    page.goto(f"{server.url}/drafts/{draft['id']}?tab=simulate")
    simulator = Simulator(page)
    pay = simulator.event("Pay")
    pay.get_by_label("command charge").select_option("raises")
    pay.get_by_text("queuing").click()
    pay.get_by_label("Run in the background").check()
    simulator.press("Send Pay")
    expect(simulator.next).to_contain_text("Pay waits to be tried again")
    simulator.event("Clock").get_by_label("command charge").select_option("raises")
    simulator.press("Advance by")
    expect(simulator.next).to_contain_text("Pay is parked")
    snap("parked-run")

    simulator.press("Retry Pay")

    simulator.expect_state("paid")
