"""An author raises a limit, and the review says what that would have done."""

import csv
import json

from playwright.sync_api import expect

from e2e.batching import check_usable

APPROVE = {
    "input": {"properties": {"reason": {"enum": ["damaged", "late"]}}, "required": ["reason"]},
    "guard": {"name": "withinLimit", "when": "context.amount <= 500"},
    "commands": [{"name": "pay", "http": {"url": "https://pay.example.com", "json": "${context.amount}"}}],
    "targetState": "paid",
}
EVENTS = {"Approve": APPROVE, "Drop": {"targetState": "dropped"}}
REFUND = {
    "name": "refund",
    "initialState": "review",
    "states": {"review": {"events": EVENTS}, "paid": {}, "dropped": {}},
}


def test_every_run_that_would_now_be_paid_is_listed_and_downloaded(server, api, page, snap, expected_errors):
    expected_errors.append("Content Security Policy")  # Axe causes it.
    api.post("/definitions", json=REFUND)
    for number in range(17):
        start = {"workflowName": "refund", "key": f"R-{number}", "context": {"amount": 650}}
        uuid, event = api.post("/workflows", json=start).json()["uuid"], "Approve" if number < 15 else "Drop"
        api.post(f"/workflows/{uuid}/events/{event}", json={"subject": {"reason": "late"}})
    edited = json.loads(json.dumps(REFUND).replace("500", "800").replace('["damaged"', '["lost", "damaged"'))
    edited["states"]["review"]["events"]["Drop"]["guard"] = {"name": "isOld"}

    page.goto(f"{server.url}/drafts/{api.post('/drafts', json=edited).json()['id']}?tab=review")

    expect(page.locator("#impact-warning")).to_contain_text(
        "15 of 17 recent runs would differ. 2 of 17 recent runs cannot be judged, and may differ."
    )
    expect(page.get_by_role("list", name="Changes").get_by_role("listitem")).to_contain_text(
        ['gains the choice "lost"', "context.amount <= 800", 'The guard is now "isOld"']
    )
    snap("review-01-changes")
    replays = page.get_by_role("region", name="Recent runs")
    replays.get_by_text("List all 15").click()
    expect(replays.get_by_role("link", name="R-0", exact=True)).to_be_visible()
    with page.expect_download() as started:
        replays.get_by_role("link", name="Download these runs").click()
    snap("review-02-runs")
    check_usable(page)
    rows = csv.DictReader(started.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [row["verdict"] for row in rows] == ["cannot-tell"] * 2 + ["differs"] * 15
