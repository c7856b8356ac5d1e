"""What an author types is applied, or leaving is stopped with the reason. The walks find every form."""

import json

import pytest
from playwright.sync_api import expect

from e2e.pages import node

GUARD = {"name": "small", "when": "context.total < 5", "metadata": {"owner": "risk"}}
CALL = {"url": "https://pay.example.com", "headers": {"Accept": "text/plain"}, "json": {"total": 1}}
COMMANDS = [
    {"name": "note", "set": {"total": "1"}},
    {"name": "charge", "http": CALL},
    {"name": "ship", "start": {"workflow": "order", "context": {"total": "1"}}},
]
PAY = {
    "targetState": "paid",
    "guard": GUARD,
    "timeout": {"afterHours": 2},
    "input": {"type": "object", "properties": {"tip": {"type": "number"}}},
    "commands": COMMANDS,
    "branches": [{"guard": GUARD, "targetState": "closed"}],
}
LATE = "add_business_days(now, 3, 'US', 'UTC')"
ORDER = {
    "name": "order",
    "initialState": "new",
    "schedule": {"cron": "0 9 * * *"},
    "states": {
        "new": {"context": {"total": 1}, "events": {"Pay": PAY}},
        "paid": {"context": {"total": 2}, "onEnter": {"commands": COMMANDS[:1], "targetState": "closed"}},
        "closed": {},
        "checking": {
            "parallel": True,
            "onDone": {"targetState": "closed"},
            "events": {"Late": {"timeout": {"at": LATE}, "targetState": "packing"}},
            "states": {"stock": {"states": {"packing": {}}}, "fraud": {}},
        },
    },
}
PANELS = {
    "workflow": "",
    "state": "state=paid",
    "event": "state=new&event=Pay",
    "parent": "state=checking",
    "timer": "state=checking&event=Late",
}
TEXT_FIELDS = ":is(input:not([type]), textarea)"
BROKEN = '{"amount": 12,, "to": "shop"}'


@pytest.fixture
def show(server, api, page, expected_errors):
    expected_errors.append("400")
    api.post("/definitions", json=ORDER)

    def show(query):
        page.goto(f"{server.url}/workflows/order/design?{query}")
        page.wait_for_load_state()

    return show


@pytest.fixture
def saved(api):
    def saved():
        drafts = api.get("/drafts").json()
        return api.get(f"/drafts/{drafts[0]['id']}").json()["text"] if drafts else ""

    return saved


def each(page, selector):
    """Every match in the panel, unfolded in its turn."""
    ids = page.locator(f"#inspector {selector}").evaluate_all("all => all.map(each => each.id)")
    assert ids
    for element_id in ids:
        page.locator("#inspector details:not(.menu)").evaluate_all(
            "all => all.forEach(fold => fold.open = true)"
        )
        yield page.locator(f"#{element_id}")


def ways_out(page):
    return [
        node(page, "closed").locator("text").first,
        page.get_by_role("link", name="Review & publish"),
        page.get_by_role("navigation", name="States").get_by_role("link", name="closed"),
        page.get_by_role("button", name="Add state"),
        page.get_by_role("link", name="Source", exact=True),
        page.get_by_role("link", name="Overview"),
    ]


def expect_to_be_stopped(page, way_out, reason):
    selection = page.locator("#designer").get_attribute("data-selection")
    way_out.click()
    expect(page.get_by_role("button", name="Drop it and go on")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(reason)
    expect(page.locator("#designer")).to_have_attribute("data-selection", selection)
    page.get_by_role("button", name="Dismiss", exact=True).click()


@pytest.mark.parametrize("panel", PANELS)
def test_every_filled_row_is_added_by_a_click_elsewhere(page, designer, show, saved, panel):
    show(PANELS[panel])
    selection = page.locator("#designer").get_attribute("data-selection")

    for number, row in enumerate(each(page, "form")):
        for field in row.locator(TEXT_FIELDS).all():
            field.fill("3" if field.get_attribute("inputmode") else f"typed{number}x")
        page.get_by_role("heading", level=1).click()
        expect(row.locator(TEXT_FIELDS).first).to_have_value("")
        designer.settle()

        assert f"typed{number}x" in saved(), row
    expect(page.locator("#designer")).to_have_attribute("data-selection", selection)


@pytest.mark.parametrize("panel", PANELS)
def test_every_half_filled_row_stops_leaving_and_says_what_it_lacks(page, show, panel):
    show(PANELS[panel])

    for number, row in enumerate(each(page, "form:has(input ~ input)")):
        first, last = row.locator(TEXT_FIELDS).first, row.locator(TEXT_FIELDS).last
        last.fill("half")

        ways = ways_out(page)
        expect_to_be_stopped(
            page, ways[number % len(ways)], f"“{first.get_attribute('aria-label')}” is empty"
        )
        expect(last).to_have_value("half")
        last.press("Escape")


@pytest.mark.parametrize("panel", PANELS)
def test_every_field_is_applied_or_stops_leaving(page, designer, show, saved, panel):
    show(PANELS[panel])

    for field in each(page, f"{TEXT_FIELDS}[data-edit]"):
        field.fill("{typed")
        page.get_by_role("heading", level=1).click()
        designer.settle()

        if "{typed" in saved():
            designer.press("Undo")
        else:
            expect_to_be_stopped(page, page.get_by_role("link", name="Review & publish"), "was not saved")
            expect(field).to_have_value("{typed")
            field.press("Escape")
    designer.tab("Table")


def test_a_refused_body_stops_every_way_out_until_it_is_mended(api, page, designer, show, snap):
    show(PANELS["event"])
    body = designer.panel.get_by_role("textbox", name="Body")
    body.fill(BROKEN)
    designer.fill("Description", "A later change that is saved")

    expect(page.get_by_text("not saved", exact=True)).to_be_visible()
    expect(designer.panel).to_contain_text("This is not valid JSON")
    for way_out in ways_out(page):
        expect_to_be_stopped(page, way_out, "This is not valid JSON")
    expect(body).to_have_value(BROKEN)
    page.get_by_role("link", name="Review & publish").click()
    expect(body).to_be_focused()
    snap("typed-1-refused-body")

    body.fill('{"amount": ${context.total}}')
    designer.field("New header key").first.fill("X-Shop")
    designer.field("New header value").first.fill("7")
    designer.publish()

    published = api.get("/definitions/order").json()["states"]["new"]["events"]["Pay"]["commands"][1]["http"]
    assert published["json"] == {"amount": "${context.total}"}
    assert published["headers"] == {"Accept": "text/plain", "X-Shop": "7"}


def test_a_new_event_is_added_on_the_way_to_another_state(page, designer, show, saved):
    show("state=new")
    designer.field("New event").fill("Drop")
    designer.field("New event goes to").fill("closed")

    designer.select("paid")

    assert json.loads(saved())["states"]["new"]["events"]["Drop"] == {"targetState": "closed"}


def test_a_refused_row_stops_leaving_and_can_be_dropped_on_the_way(page, designer, show, snap):
    show("state=new")
    designer.field("New event").fill("Pay")
    designer.field("New context key").fill("due")

    node(page, "paid").click()
    expect(page.get_by_role("alert")).to_contain_text('"Pay" is already in use')
    expect(page.get_by_role("alert")).to_contain_text("“New context value” is empty")
    snap("typed-2-rows")
    designer.press("Drop them and go on")

    expect(designer.field("Name")).to_have_value("paid")
    expect(designer.field("New event")).to_have_value("")
    expect(page.get_by_text("not saved", exact=True)).to_be_hidden()


def test_back_is_stopped_too_and_works_afterwards(page, designer, show):
    show("state=paid")
    designer.select("new")
    designer.field("New context key").fill("due")

    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("“New context value” is empty")
    assert "state=new" in page.url
    designer.press("Drop it and go on")

    expect(designer.field("Name")).to_have_value("paid")


def test_closing_the_tab_adds_a_filled_row_and_asks_about_a_half_filled_one(page, designer, show, saved):
    show("state=new")
    for label, text in (("New event", "Drop"), ("New context key", "due")):
        designer.field(label).click()
        page.keyboard.type(text)

        with page.expect_event("dialog") as asked:
            page.close(run_before_unload=True)
        asked.value.dismiss()
        designer.settle()

        assert '"Drop"' in saved()
    expect(designer.field("New context key")).to_have_value("due")


def test_input_whose_field_is_undone_away_is_quoted(page, designer, show):
    show("state=closed")
    designer.open_section("On enter")
    designer.panel.get_by_text("Add command", exact=True).click()
    designer.panel.get_by_role("button", name="Call a service").click()
    designer.panel.get_by_role("textbox", name="Body").fill(BROKEN)

    designer.press("Undo")

    expect(page.get_by_role("alert")).to_contain_text(BROKEN)


@pytest.mark.parametrize("tab", ["simulate", "review", "example"])
def test_text_in_the_other_views_forms_stops_leaving(server, page, designer, show, tab):
    show("state=new")
    designer.fill("Name", "placed")
    page.goto(f"{server.url}/design" if tab == "example" else page.url.split("?")[0] + f"?tab={tab}")
    page.wait_for_load_state()
    page.locator("#designer details:not(.menu)").evaluate_all("all => all.forEach(fold => fold.open = true)")
    fields = page.locator(f"#designer form:not([data-edit]) {TEXT_FIELDS}:visible").all()
    assert fields

    for field in fields:
        drawn = field.input_value()
        field.fill("typed")
        expect_to_be_stopped(page, page.get_by_role("link", name="Table", exact=True), "has not been sent")
        field.fill(drawn)
    designer.tab("Table")


def test_source_that_the_server_refuses_stops_leaving(page, designer, show):
    show("tab=source")

    designer.paste("name: " + "x" * 2_200_000)

    expect_to_be_stopped(page, page.get_by_role("link", name="Design", exact=True), "over the limit")


def test_a_fix_that_would_select_something_else_is_stopped(page, designer, show):
    show("state=new")
    designer.press("Add state")
    designer.select("new")
    designer.field("New context key").fill("due")

    expect_to_be_stopped(
        page, page.locator("[data-edit*='new state']", has_text="Delete the state"), "is empty"
    )


def test_enter_sends_a_refused_value_again(designer, show, saved):
    show("state=paid")
    designer.field("New context key").fill("due")
    designer.fill("New context value", "1")
    designer.fill("Context key 2", "total")
    designer.fill("Context key 1", "sum")

    designer.field("Context key 2").press("Enter")
    designer.settle()

    assert json.loads(saved())["states"]["paid"]["context"] == {"sum": 2, "total": 1}
