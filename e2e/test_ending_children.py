"""An operator cancels a parent, sees its children terminated, and terminates another instance by hand."""

from playwright.sync_api import expect

from e2e.pages import send

SEAT = {
    "name": "seat",
    "initialState": "held",
    "states": {
        "held": {"events": {"Pay": {"targetState": "paid", "timeout": {"afterHours": 2}}}},
        "paid": {},
    },
}


def region(name, seats):
    start = {"workflow": "seat", "forEach": seats, "key": "item", "onParentEnd": "terminate"}
    waiting = {
        "onEnter": {"commands": [{"name": f"hold_{name}", "start": start}]},
        "events": {f"{name.title()}Paid": {"join": "all", "targetState": f"{name}_paid"}},
    }
    return {"states": {f"{name}_held": waiting, f"{name}_paid": {"final": True}}}


TRIP = {
    "name": "trip",
    "initialState": "reserving",
    "states": {
        "reserving": {
            "parallel": True,
            "states": {"out": region("out", "context.out"), "back": region("back", "context.back")},
            "onDone": {"targetState": "booked"},
            "events": {"Cancel": {"targetState": "cancelled"}},
        },
        "booked": {},
        "cancelled": {},
    },
}


def open_trip(api, server, page):
    for definition in (SEAT, TRIP):
        api.post("/definitions", json=definition)
    context = {"out": ["12A", "12B"], "back": ["30C"]}
    trip = api.post("/workflows", json={"workflowName": "trip", "key": "T-1", "context": context}).json()
    page.goto(f"{server.url}/instances/{trip['uuid']}")


def test_the_children_of_a_cancelled_parent_are_terminated(api, server, page, snap):
    open_trip(api, server, page)
    expect(page.locator("#children-joins li")).to_contain_text(["0 of 2", "0 of 1"])
    snap("parent-waiting")

    send(page, "Cancel")

    expect(page.locator("#children-states")).to_contain_text("3 terminated in held", timeout=20_000)
    expect(page.locator("#children-progress")).to_contain_text("3 of 3 ended")
    page.locator("#children").scroll_into_view_if_needed()
    snap("parent-cancelled")
    page.locator("#children").get_by_role("link", name="12A").click()
    expect(page.locator("#past")).to_contain_text("Its parent ended.")
    expect(page.locator("#terminate")).to_have_count(0)
    snap("child-terminated")


def test_an_operator_terminates_a_child_and_its_join_goes_on(api, server, page, snap):
    open_trip(api, server, page)
    page.locator("#children").get_by_role("link", name="30C").click()

    page.locator("#terminate summary").click()
    page.locator("#terminate").get_by_label("Reason").fill("The flight is off")
    snap("terminating")
    page.get_by_role("button", name="Terminate the instance").click()

    expect(page.locator("#past")).to_contain_text("The flight is off")
    page.locator("#parent").get_by_role("link").click()
    expect(page.locator("#current-state")).to_contain_text("back_paid", timeout=20_000)


def test_an_author_is_warned_of_children_left_running_and_chooses_an_event(api, server, page, designer, snap):
    waiting = {
        "onEnter": {"commands": [{"name": "hold", "start": {"workflow": "seat"}}]},
        "events": {
            "Gather": {"join": "all", "targetState": "booked"},
            "Cancel": {"targetState": "cancelled"},
        },
    }
    states = {"reserving": waiting, "booked": {}, "cancelled": {}}
    for definition in (SEAT, {"name": "booking", "initialState": "reserving", "states": states}):
        api.post("/definitions", json=definition)
    page.goto(f"{server.url}/workflows/booking/design")
    designer.select("reserving")
    expect(designer.problems).to_contain_text('can end in "cancelled"')
    snap("children-left-running")

    def start():
        return designer.document()["states"]["reserving"]["onEnter"]["commands"][0]["start"]

    designer.press("Terminate them")
    assert start()["onParentEnd"] == "terminate"
    designer.select("reserving")
    designer.field("If this instance ends before a child").select_option(label="send…")
    designer.settle()
    designer.fill("Event to send", "Release")
    snap("children-sent-an-event")
    assert start()["onParentEnd"] == {"send": "Release"}
