"""An author who is quicker than the network, or loses it, still changes what they meant to."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from e2e.pages import drawn_states, node

ORDER = {
    "name": "order",
    "initialState": "new",
    "states": {
        "new": {
            "context": {"x": 1, "y": 2, "z": 3},
            "events": {
                "Pay": {
                    "targetState": "paid",
                    "commands": [{"name": name, "set": {"step": "1"}} for name in ("one", "two", "three")],
                }
            },
        },
        "paid": {"description": "Money is in", "events": {"Close": {"targetState": "closed"}}},
        "closed": {},
    },
}


@pytest.fixture(autouse=True)
def order(server, api, page):
    api.post("/definitions", json=ORDER)
    page.goto(f"{server.url}/workflows/order/design?state=new")


@pytest.fixture
def behind(page, designer):
    """Within this, the designer's requests get no answer."""

    @contextmanager
    def behind():
        held, is_open = [], False
        page.route("**/drafts/**", lambda route: route.continue_() if is_open else held.append(route))
        yield
        is_open = True
        for route in held:
            route.continue_()
        designer.settle()

    return behind


def states(designer):
    return designer.document()["states"]


def command_names(designer):
    return [command["name"] for command in states(designer)["new"]["events"]["Pay"]["commands"]]


def test_removing_a_row_does_not_turn_later_changes_onto_its_neighbours(designer, behind):
    with behind():
        designer.panel.get_by_label("Remove x").click()
        designer.field("Context: y").fill("20")
        designer.panel.get_by_label("Remove z").click()

    assert states(designer)["new"]["context"] == {"y": 20}


def test_changes_follow_a_command_that_is_moved_and_one_removal_removes_one(designer, behind):
    designer.select_event("Pay")

    with behind():
        designer.panel.get_by_label("Remove command 1").dblclick()
        designer.panel.get_by_label("Move command 3 up").click()
        designer.field("Name of command 2").fill("second")
        designer.field("Name of command 2").press("Enter")

    assert command_names(designer) == ["three", "second"]


@pytest.mark.parametrize(("row", "names"), [(2, ["typed", "three"]), (3, ["two", "typed"])])
def test_half_typed_text_moves_with_its_row(designer, behind, row, names):
    designer.select_event("Pay")

    with behind():
        designer.panel.get_by_label("Remove command 1").click()
        designer.field(f"Name of command {row}").fill("typed")

    expect(designer.field(f"Name of command {row - 1}")).to_be_focused()
    expect(designer.field(f"Name of command {row - 1}")).to_have_value("typed")
    assert command_names(designer) == names


def test_text_goes_to_the_state_that_the_panel_showed(page, designer, behind):
    with behind():
        node(page, "paid").click()
        designer.field("Description").fill("Just placed")

    assert [state.get("description") for state in states(designer).values()] == [
        "Just placed",
        "Money is in",
        None,
    ]


def test_keys_pressed_ahead_are_neither_lost_nor_taken_for_shortcuts(page, designer, behind):
    page.locator("#canvas").focus()

    with behind():
        for key in ["n", *"sendd", "Backspace", "Enter", "Escape", "e", *"End", "Tab", *"closed", "Enter"]:
            page.keyboard.press(key)

    expect(page.locator("#canvas text.selected")).to_have_text("End")
    assert drawn_states(page) == ["new", "paid", "closed", "send"]
    assert states(designer)["send"] == {"events": {"End": {"targetState": "closed"}}}


def test_a_drag_and_a_click_find_a_state_that_is_being_renamed(page, designer, behind):
    with behind():
        designer.field("Name").fill("placed")
        designer.drag("new", "closed")
        designer.drop()
        designer.panel.get_by_role("link", name="Pay").click()

    expect(designer.field("Name")).to_have_value("Pay")
    assert states(designer)["placed"]["events"]["NewEvent"] == {"targetState": "closed"}


def test_entries_typed_one_after_another_are_each_added_once(page, designer, behind):
    designer.field("New context key").focus()

    with behind():
        for key in ["a", "Tab", "4", "Enter", "Enter", "b", "Tab", "5", "Enter"]:
            page.keyboard.press(key)

    assert states(designer)["new"]["context"] == {"x": 1, "y": 2, "z": 3, "a": 4, "b": 5}


def test_a_double_click_on_delete_takes_the_event_and_not_its_state_too(page, designer):
    designer.select_event("Close")

    page.get_by_role("button", name="Delete", exact=True).dblclick()

    assert states(designer)["paid"] == {"description": "Money is in"}


def test_e_on_an_event_adds_another_to_its_state(page, designer):
    designer.select_event("Close")

    page.keyboard.press("e")

    expect(designer.field("New event")).to_be_focused()
    expect(designer.field("Name")).to_have_value("paid")


def test_every_change_made_while_the_server_was_away_reaches_its_own_state(page, designer, expected_errors):
    expected_errors.extend(["ERR_FAILED", "Failed to fetch"])
    page.route("**/edit?*", lambda route: route.abort())
    designer.field("Description").fill("Just placed")
    designer.add_event("Drop", "closed")
    expect(page.get_by_text("not saved", exact=True)).to_be_visible()
    page.unroute("**/edit?*")

    designer.press("Try again")
    designer.select("paid")

    saved = states(designer)
    assert (saved["new"]["description"], list(saved["new"]["events"])) == ("Just placed", ["Pay", "Drop"])
    assert saved["paid"] == ORDER["states"]["paid"]


def test_text_being_typed_is_saved_when_the_page_is_reloaded(api, page, designer):
    designer.field("Description").press_sequentially("Half a thou")
    page.on("dialog", lambda dialog: dialog.accept())

    page.reload()

    # The save and the reload race, so the page may be a step behind until it next asks.
    designer.select("paid")
    designer.select("new")
    expect(designer.field("Description")).to_have_value("Half a thou")
