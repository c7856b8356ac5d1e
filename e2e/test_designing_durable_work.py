"""An author adds an HTTP call, children, a join and a schedule, with no JSON but a request's body."""

from playwright.sync_api import expect

from e2e.pages import node

PARCEL = {"name": "parcel", "initialState": "sent", "states": {"sent": {}}}
DISPATCH = {
    "name": "dispatch",
    "initialState": "fetching",
    "states": {
        "fetching": {"onEnter": {"targetState": "sending"}},
        "sending": {"events": {"Gather": {"targetState": "done"}}},
        "done": {},
    },
}


def open_dispatch(server, api, page):
    for document in (PARCEL, DISPATCH):
        api.post("/definitions", json=document)
    page.goto(f"{server.url}/workflows/dispatch/design")


def add_command(designer, kind):
    designer.panel.get_by_text("Add command", exact=True).click()
    designer.panel.get_by_role("button", name=kind).click()
    designer.settle()


def choose(designer, label, option):
    designer.field(label).select_option(label=option)
    designer.settle()


def test_a_call_children_and_a_join_are_built_from_controls(server, api, page, designer, snap):
    open_dispatch(server, api, page)
    designer.select("fetching")
    add_command(designer, "Call a service")
    url = "URL with ${expression} after the host"
    expect(designer.field(url)).to_be_focused()
    snap("durable-01-new-call")
    designer.fill(url, "https://${context.host}/due")
    expect(designer.panel).to_contain_text("The host and port cannot come from an expression")
    designer.fill(url, "https://shop.example.com/due")
    designer.field("Body JSON").fill('{"key": "${secret.SHOP}"}')
    designer.fill("Save the response as a context key", "orders")
    expect(designer.panel).to_contain_text("A secret is allowed only in a header")
    designer.field("Body JSON").fill('{"day": "${now}"}')
    designer.open_section("Headers")
    designer.field("New header key").fill("Authorization")
    designer.fill("New header value", "Bearer ${secret.SHOP}")
    expect(node(page, "fetching")).to_contain_text("POST shop.example.com")
    expect(designer.panel).to_contain_text("https://shop.example.com is not on the allow-list")
    snap("durable-02-call")

    designer.select_event("Gather")
    designer.open_section("Join")
    choose(designer, "Waits for children", "Until all have ended")
    expect(page.locator("#canvas")).to_contain_text("Gather when all children end")
    expect(designer.problems).to_contain_text('No child is started on the way to "sending"')
    snap("durable-03-join")

    designer.select("sending")
    designer.open_section("On enter")
    add_command(designer, "Start child workflows")
    expect(designer.field("Workflow to start")).to_be_focused()
    expect(designer.panel.locator('#workflows option[value="parcel"]')).to_be_attached()
    designer.fill("Workflow to start", "parcels")
    designer.field("New child context key").fill("order")
    designer.fill("New child context value", "item.id")
    expect(designer.panel).to_contain_text("There is no item here")
    snap("durable-04-start-mistakes")
    designer.fill("One child for each item of", "context.orders")
    designer.press('Use "parcel"')
    expect(node(page, "sending")).to_contain_text("starts one parcel per item")
    expect(designer.problems).to_contain_text("Valid")
    expect(designer.problems).not_to_contain_text("No child is started")
    snap("durable-05-start")

    states = designer.document()["states"]
    assert states["fetching"]["onEnter"]["commands"][0]["http"] == {
        "method": "POST",
        "url": "https://shop.example.com/due",
        "json": {"day": "${now}"},
        "saveAs": "orders",
        "headers": {"Authorization": "Bearer ${secret.SHOP}"},
    }
    start = {"workflow": "parcel", "context": {"order": "item.id"}, "forEach": "context.orders"}
    start["onParentEnd"] = "terminate"
    assert states["sending"] == {
        "events": {"Gather": {"targetState": "done", "join": "all"}},
        "onEnter": {"commands": [{"name": "start", "start": start}]},
    }


def test_a_schedule_is_picked_put_in_words_and_removed(server, api, page, designer, snap):
    open_dispatch(server, api, page)
    page.wait_for_load_state()
    designer.open_section("Schedule")
    choose(designer, "Starts by itself", "Every weekday")
    expect(designer.panel.get_by_role("list", name="Next runs").get_by_role("listitem")).to_have_count(3)

    cron = "Cron minute, hour, day, month, weekday"
    designer.fill(cron, "30 25 * * *")
    expect(designer.panel).to_contain_text('The hour cannot be "25"')
    designer.fill(cron, "30 6 * * monday")
    designer.fill("Time zone", "oslo")
    designer.press('Use "Europe/Oslo"')
    expect(designer.panel).to_contain_text("At 06:30 on Monday (Europe/Oslo)")
    expect(page.locator("#canvas")).to_contain_text("At 06:30 on Monday")
    snap("durable-06-schedule")
    assert designer.document()["schedule"] == {"cron": "30 6 * * monday", "timezone": "Europe/Oslo"}

    choose(designer, "Starts by itself", "No")
    assert designer.document() == DISPATCH


def test_a_python_command_is_made_transactional(server, api, page, designer):
    open_dispatch(server, api, page)
    designer.select("fetching")
    add_command(designer, "example.charge")
    designer.open_section("Metadata of command 1")
    designer.field("Transactional, when its event is queued").check()
    designer.settle()

    commands = designer.document()["states"]["fetching"]["onEnter"]["commands"]
    assert commands == [{"name": "example.charge", "transactional": True}]
