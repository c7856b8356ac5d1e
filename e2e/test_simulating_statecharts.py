"""An author takes a contract through both of its regions, its timers and a hold."""

from playwright.sync_api import expect

from e2e.batching import check_usable
from e2e.pages import Simulator
from tests.kit.statechart import REVIEW


def test_a_statechart_is_simulated_and_saved(server, api, page, snap):
    draft = api.post("/drafts", json=REVIEW).json()
    page.goto(f"{server.url}/drafts/{draft['id']}?tab=simulate")
    simulator = Simulator(page)
    for state in ("open", "reading", "waiting"):
        simulator.expect_state(state)
    expect(page.get_by_role("group", name="legal › reading")).to_contain_text("if passed on, open → signed")
    snap("statechart-simulator-01-start")
    check_usable(page)

    simulator.click_arrow("Approve [isBoss]")
    simulator.expect_state("signed")
    simulator.press("Step back")

    start = simulator.event("Start")
    start.get_by_text("what follows").click()
    start.get_by_label("guard isTrusted").select_option("rejects")
    simulator.press("Send Start")
    expect(simulator.steps.last).to_contain_text("waiting → testing")
    simulator.press("Send Clear")
    simulator.press("Send now: Remind")
    simulator.press("Jump to Remind")
    expect(simulator.steps.last).to_contain_text("Wait 10h")
    simulator.click_arrow("Escalate")
    simulator.expect_state("held")
    simulator.click_arrow("Resume")
    for state in ("drafting", "cleared"):
        simulator.expect_state(state)
    simulator.save("Escalated and resumed")
    expect(simulator.scenarios).to_contain_text("passes")
    snap("statechart-simulator-02-resumed")

    page.locator("summary", has_text="Starting data").click()
    page.get_by_label("Start in").select_option("state:agreed")
    page.get_by_role("combobox", name="In security").select_option("state:testing")
    for state in ("agreed", "testing"):
        simulator.expect_state(state)
    snap("statechart-simulator-03-midway")
    simulator.press("Send Clear")
    simulator.expect_state("board")
