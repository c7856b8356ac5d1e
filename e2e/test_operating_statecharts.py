"""An operator follows a contract through its two reviews."""

import re

from playwright.sync_api import expect

from e2e.pages import node, open_event, send
from statedeck.examples import EXAMPLES


def test_from_a_regions_count_to_an_instance_its_timeouts_and_its_end(page, server, api, snap):
    api.post("/definitions", content=EXAMPLES["contract"].read_bytes())
    for key, events in {"C-1": ["RequestChanges", "Answer"], "C-2": ["Answer"], "C-3": ["Hold"]}.items():
        api.post("/workflows", json={"workflowName": "contract", "key": key})
        for event in events:
            api.post(f"/instances/by-key/contract/{key}/events/{event}")

    page.goto(f"{server.url}/workflows/contract")
    expect(page.locator("#active strong")).to_have_text("3")
    snap("statechart-workflow")
    page.locator('#canvas a[href$="state=security"]').click()
    expect(page.locator("#matching")).to_have_text("2 instances")
    snap("statechart-list")

    page.get_by_role("link", name="C-1").click()
    for state in ("review", "redrafting", "assessing"):
        expect(node(page, state)).to_have_class(re.compile("current"))
    send(page, "Revise")
    expect(page.locator("#history")).to_contain_text("redrafting → reading; assessing → questionnaire")

    form = open_event(page, "ApproveTerms")
    api.post("/instances/by-key/contract/C-1/events/Answer")
    expect(page.locator("#current-state")).to_have_text("reading assessing")
    form.get_by_role("button", name="Send ApproveTerms").click()
    expect(page.locator("#current-state")).to_have_text("terms approved assessing")
    snap("statechart-instance")

    page.get_by_role("link", name="Expiring").click()
    expect(page.locator("#upcoming li")).to_have_count(4)
    page.get_by_label("Act on C-1: Escalate").click()
    snap("statechart-expiring")
    page.get_by_role("button", name="Postpone by").click()
    expect(page.locator("#answer")).to_contain_text('C-1: "Escalate" is postponed by 1h')
    expect(page.locator("#upcoming li")).to_have_count(3)

    page.get_by_role("link", name="C-1").click()
    send(page, "Clear")
    expect(page.locator("#current-state")).to_have_text("signing")
    expect(page.locator("#history")).to_contain_text("On done review → signing")
