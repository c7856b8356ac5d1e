"""In the designer and the simulator, a double click or a second try acts once, and typed text is kept."""

import pytest
from playwright.sync_api import expect

from e2e.pages import Designer, Simulator

FIELDS = {"reason": {"type": "string"}, "amount": {"type": "number"}, "note": {"type": "string"}}
EVENTS = {
    "Submit": {"input": {"properties": FIELDS}, "targetState": "review"},
    "Cancel": {"targetState": "done"},
}
STATES = {"new": {"events": EVENTS}, "review": {"events": {"Pay": {"targetState": "done"}}}, "done": {}}


@pytest.fixture
def visit(server, api, page):
    draft = api.post("/drafts", json={"name": "refund", "initialState": "new", "states": STATES}).json()
    return lambda query: page.goto(f"{server.url}/drafts/{draft['id']}?{query}")


def click_twice(person, button):
    """The page has been drawn again by the time of the second click."""
    button.hover()
    for clicks in (1, 2):
        person.page.mouse.down(click_count=clicks)
        person.page.mouse.up(click_count=clicks)
        person.settle()


def test_a_double_click_removes_one_field_and_makes_one_copy(visit, page):
    visit("state=new&event=Submit")
    designer = Designer(page)

    click_twice(designer, designer.field("Remove field reason"))
    click_twice(designer, page.get_by_role("button", name="Duplicate"))

    events = designer.document()["states"]["new"]["events"]
    assert (list(events["Submit"]["input"]["properties"]), len(events)) == (["amount", "note"], 3)


def test_a_double_click_advances_the_simulators_clock_once(visit, page):
    visit("tab=simulate")
    simulator = Simulator(page)

    click_twice(simulator, page.get_by_role("button", name="Advance by"))

    expect(simulator.steps).to_have_count(2)


def test_adding_a_row_again_after_a_lost_answer_adds_it_once_and_is_not_refused(visit, page, expected_errors):
    expected_errors.extend(["ERR_FAILED", "Failed to fetch"])
    visit("state=done")
    designer = Designer(page)
    page.route("**/drafts/*/*", lambda route: (route.fetch(), route.abort()), times=1)
    designer.add_event("Reopen", "new")
    expect(page.locator("#failure")).to_be_visible()

    designer.press("Add event")

    expect(designer.field("Name")).to_have_value("Reopen")
    expect(page.locator("#failure")).to_be_hidden()
    assert list(designer.document()["states"]["done"]["events"]) == ["Reopen"]


def test_text_in_one_events_form_stops_another_event_until_it_is_dropped(visit, page):
    visit("tab=simulate")
    simulator = Simulator(page)
    reason = simulator.event("Submit").get_by_label("reason")
    reason.fill("It came broken")
    page.get_by_label("Scenario name").fill("Kept all along")

    simulator.press("Send Cancel")

    expect(page.locator("#failure")).to_contain_text("has not been sent")
    expect(reason).to_have_value("It came broken")
    simulator.press("Drop it and go on")
    simulator.expect_state("done")
    expect(page.get_by_label("Scenario name")).to_have_value("Kept all along")
