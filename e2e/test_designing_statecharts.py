"""An author builds a statechart on the diagram and in its forms, and reshapes it with the mouse."""

import re

import pytest
from playwright.sync_api import expect

from e2e.batching import check_usable
from e2e.pages import Designer, Simulator, drawn_states, node
from tests.design.documents import contract

DEADLINE = "at_time(add_business_days(now, 3, 'DE', 'Europe/Berlin'), '17:00', 'Europe/Berlin')"
TRUSTED = "has(context.trusted)"
SCAN = {
    "workflow": "scan",
    "key": "context.id",
    "metadata": {"team": "'security'"},
    "onParentEnd": "terminate",
}
LEGAL = {"reading": {"events": {"Agree": {"targetState": "agreed"}}}, "agreed": {"final": True}}
SECURITY = {
    "scanning": {
        "events": {"Clear": {"targetState": "cleared"}},
        "always": [
            {
                "guard": {"name": TRUSTED, "when": TRUSTED},
                "targetState": "cleared",
                "commands": [{"name": "set2", "set": {"skipped": "true"}}],
            }
        ],
    },
    "cleared": {"final": True},
}
STATES = {
    "draft": {
        "events": {"Submit": {"targetState": "review"}, "Rush": {"targetState": ["agreed", "scanning"]}}
    },
    "review": {
        "parallel": True,
        "states": {
            "legal": {"initialState": "reading", "states": LEGAL},
            "security": {"initialState": "scanning", "states": SECURITY},
            "back": {"history": "deep"},
        },
        "onDone": {"targetState": "signed"},
        "onExit": {"commands": [{"name": "start", "start": SCAN}]},
        "events": {
            "Hold": {"targetState": "held"},
            "Reread": {"targetState": "reading", "reenter": False},
            "Remind": {"timeout": {"afterDays": 1}, "commands": [{"name": "set", "set": {"nudged": "true"}}]},
            "Escalate": {"targetState": "escalated", "timeout": {"at": DEADLINE}},
        },
    },
    "held": {"events": {"Resume": {"targetState": "back"}}},
    "signed": {},
    "escalated": {},
}


def add_inside(designer, name, kind, row="New state inside"):
    designer.field("Kind of the new state").select_option(label=kind)
    designer.fill(row, name)


def add_command(designer, menu, title):
    picker = designer.panel.locator("details.picker:visible", has_text=menu)
    picker.locator("summary").click()
    picker.get_by_role("button", name=title).click()
    designer.settle()


def add_entry(designer, what, key, value):
    designer.field(f"New {what} key").fill(key)
    designer.fill(f"New {what} value", value)


def add_timer(designer, name, wait, unit, target=""):
    designer.open_section("Timers")
    designer.field("New timer").fill(name)
    designer.field("New timer fires after").fill(wait)
    designer.field("New timer's unit").select_option(label=unit)
    designer.fill("New timer goes to", target)


def build_regions(designer):
    designer.field("Kind").select_option("Parallel")
    expect(designer.field("New region")).to_be_visible()
    add_inside(designer, "back", "History", "New region")
    expect(designer.panel.locator("summary", has_text="Regions")).to_have_text("Regions 2")
    for region, name, first, event, last in [
        ("new region", "legal", "reading", "Agree", "agreed"),
        ("new region 2", "security", "scanning", "Clear", "cleared"),
    ]:
        designer.select(region)
        designer.fill("Name", name)
        add_inside(designer, first, "Plain")
        add_inside(designer, last, "Final")
        designer.drag(first, last)
        designer.drop()
        designer.type_name(event)


def build_ways_in_and_out(designer):
    designer.select("review")
    designer.add_event("Hold", "held")
    designer.select("held")
    designer.add_event("Resume", "back")
    designer.select("draft")
    designer.add_event("Rush", "agreed")
    designer.open_section("Also enter")
    designer.fill("Goes to also", "scanning")
    designer.select("review")
    designer.fill("When done, goes to", "signed")
    designer.press("Create it")
    designer.select("review")
    designer.add_event("Reread", "reading")
    designer.field("On the way").select_option(label="Stay inside review")
    designer.settle()


def build_timers(designer):
    designer.select("review")
    add_timer(designer, "Remind", "1", "days")
    add_command(designer, "Add command", "Set context values")
    add_entry(designer, "set", "nudged", "true")
    designer.select("review")
    add_timer(designer, "Escalate", "3", "business days", "escalated")
    designer.fill("Holidays of", "de")
    designer.fill("Time of day", "17")
    designer.fill("Time zone", "europe/berlin")


def build_steps(designer):
    designer.select("scanning")
    designer.open_section("Always")
    designer.field("New always branch condition").fill(TRUSTED)
    designer.fill("New always branch goes to", "cleared")
    designer.open_section("Run if it is taken")
    add_command(designer, "Add command (always branch 1)", "Set context values")
    add_entry(designer, "set", "skipped", "true")
    designer.select("review")
    designer.open_section("On exit")
    add_command(designer, "Add command (on exit)", "Start child workflows")
    designer.fill("Workflow to start", "scan")
    designer.fill("Child's key", "context.id")
    designer.open_section("Child's metadata")
    add_entry(designer, "child metadata", "team", "'security'")


def test_a_contract_review_is_built_simulated_and_published_with_no_source(
    server, page, designer, snap, expected_errors
):
    expected_errors.append("Content Security Policy")  # Which axe causes.
    page.goto(server.url)
    page.get_by_role("link", name="New workflow").click()
    page.get_by_label("Name of the blank workflow").fill("contract")
    page.get_by_role("button", name="Create blank workflow").click()
    page.wait_for_url("**/design")
    designer.select("start")
    designer.fill("Name", "draft")
    designer.add_event("Submit", "review")
    designer.select("review")

    for build in (build_regions, build_ways_in_and_out, build_timers, build_steps):
        build(designer)

    assert designer.document()["states"] == STATES
    snap("statechart-design-01-built")
    check_usable(page)

    designer.tab("Simulate")
    simulator = Simulator(page)
    simulator.start_with({"id": "C-7"})
    for button in ("Send Submit", "Send Agree", "Jump to Remind"):
        simulator.press(button)
    # A timer's time and destination have a line of their own, and are not squeezed beside its button.
    about_timer = simulator.next.locator(".timer .ways", has_text="escalated")
    assert about_timer.bounding_box()["height"] < 25
    snap("statechart-design-02-timers")
    simulator.press("Jump to Escalate")
    simulator.expect_state("escalated")
    simulator.save("Too slow")
    designer.tab("Design")
    designer.select("scanning")
    designer.fill("Name", "testing")
    designer.select_event("Escalate")
    designer.fill("Name", "Give up")
    designer.tab("Simulate")
    expect(simulator.scenarios).to_contain_text("1 passing")
    designer.publish()


@pytest.fixture
def drafted(server, api, page):
    page.goto(f"{server.url}/drafts/{api.post('/drafts', json=contract()).json()['id']}")
    return Designer(page)


def move_by_grip(designer, state, point):
    node(designer.page, state).locator("text").first.hover()
    designer.page.locator(".grip").hover()
    designer.page.mouse.down()
    designer.page.mouse.move(*point, steps=8)
    designer.drop()


def test_states_are_dragged_grouped_collapsed_and_deleted(drafted, page):
    drafted.select("held")
    title, canvas = (
        node(page, "legal").locator("text").first.bounding_box(),
        page.locator("#canvas").bounding_box(),
    )

    move_by_grip(drafted, "held", (title["x"] + 5, title["y"] + 5))
    expect(node(page, "held")).to_have_attribute("data-parent", "legal")
    move_by_grip(drafted, "held", (canvas["x"] + 10, canvas["y"] + canvas["height"] / 2))
    expect(drafted.field("Inside")).to_have_value("")

    drafted.select("draft")
    node(page, "held").locator("text").first.click(modifiers=["Shift"])
    drafted.press("Group 2 states")
    drafted.type_name('with "us" <b>')
    assert list(drafted.document()["states"]['with "us" <b>']["states"]) == ["draft", "held"]

    drafted.press("Collapse")
    expect(node(page, "draft")).to_have_count(0)
    drafted.press("Expand")
    expect(node(page, "draft")).to_be_visible()

    drafted.press("Delete all 3")
    assert "held" not in drawn_states(page)
    drafted.press("Undo")
    assert "held" in drawn_states(page)


def test_work_inside_a_region_that_another_tab_deleted_can_be_kept_with_its_region(
    drafted, page, expected_errors
):
    expected_errors.append("409")
    other = Designer(page.context.new_page())
    other.page.goto(page.url)
    other.select("reading")
    drafted.select("legal")
    drafted.press("Delete all 3")

    other.field("Description").fill("Closely")
    other.field("Description").blur()
    other.page.get_by_role("radio", name=re.compile("Closely")).check()
    other.press("Save these choices")

    legal = other.document()["states"]["review"]["states"]["legal"]["states"]
    assert (list(legal), legal["reading"]["description"]) == (["reading", "agreed"], "Closely")


def test_regions_can_be_reordered_where_nothing_hovers(drafted, page, browser):
    with browser.new_context(has_touch=True, is_mobile=True, viewport={"width": 390, "height": 800}) as phone:
        on_phone = phone.new_page()
        on_phone.goto(f"{page.url}?state=review")

        expect(on_phone.get_by_role("button", name="Move security up")).to_have_css("opacity", "1")
