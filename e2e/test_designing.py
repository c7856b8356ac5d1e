"""An author builds a working workflow with no JSON and no Python."""

import re

from playwright.sync_api import expect

from e2e.pages import Designer, Simulator, download, drawn_states, node, send

REFUND = {
    "name": "refund",
    "initialState": "requested",
    "states": {
        "requested": {"events": {"Submit": {"targetState": "in review"}}},
        "in review": {
            "events": {
                "Approve": {
                    "targetState": "paying",
                    "guard": {"name": "withinLimit", "when": "context.amount <= 500"},
                    "input": {
                        "type": "object",
                        "properties": {"approver": {"type": "string"}},
                        "required": ["approver"],
                    },
                },
                "Escalate": {"targetState": "escalated", "timeout": {"afterHours": 48}},
                "AddNote": {"commands": [{"name": "set", "set": {"note": "subject.note"}}]},
                "Reject": {"targetState": "rejected"},
            }
        },
        "paying": {},
        "escalated": {"events": {"Reject": {"targetState": "rejected"}}},
        "rejected": {},
        "cancelled": {},
    },
    "events": {"Cancel": {"targetState": "cancelled"}},
}


def test_a_refund_workflow_is_drawn_simulated_published_and_run(server, api, context, page, designer, snap):
    page.goto(server.url)
    page.get_by_role("link", name="New workflow").click()
    page.get_by_label("Name of the blank workflow").fill("refund")
    page.get_by_role("button", name="Create blank workflow").click()
    page.wait_for_url(f"{server.url}/workflows/refund/design")
    designer.select("start")
    designer.fill("Name", "requested")
    snap("design-01-blank")

    designer.add_event("Submit", "review")
    assert drawn_states(page) == ["requested", "review"]
    designer.press("Add state")
    designer.type_name("paying")

    designer.drag("review", "paying")
    snap("design-02-dragging")
    designer.drop()
    designer.type_name("Approve")
    designer.open_section("Guard")
    designer.fill("Only if", "context.amount <= 500")
    expect(page.locator("#canvas")).to_contain_text("Approve [context.amount <= 500]")
    designer.fill("Guard name for the diagram", "withinLimit")
    designer.open_section("Input form")
    designer.fill("New field", "approver")
    designer.field("approver is required").check()
    designer.settle()
    expect(designer.field("approver is required")).to_be_checked()
    snap("design-03-guard-and-input")

    designer.select("review")
    designer.add_event("Escalate", "escalated")
    designer.open_section("Timeout")
    designer.field("Fires by itself").select_option("After a wait")
    designer.fill("Wait", "48")
    expect(page.locator("#canvas")).to_contain_text("Escalate after 2d")
    snap("design-04-timeout")

    designer.select("review")
    designer.add_event("AddNote")
    designer.panel.get_by_text("Add command", exact=True).click()
    snap("design-05-command-picker")
    designer.panel.get_by_role("button", name="Set context values").click()
    expect(designer.field("New set key")).to_be_focused()
    page.keyboard.type("note")
    designer.fill("New set value", "subject.note")
    expect(node(page, "review")).to_contain_text("AddNote")
    snap("design-06-stays-put")

    designer.select("escalated")
    designer.add_event("Reject", "rejected")
    page.get_by_role("link", name="Workflow settings").click()
    expect(designer.panel.get_by_text("Events from any state")).to_be_visible()
    designer.add_event("Cancel", "cancelled")
    expect(page.locator('#canvas .edge[data-target="cancelled"]')).to_have_count(3)

    designer.select("review")
    designer.add_event("Reject", "rejectd")
    expect(designer.problems).to_contain_text('"rejectd" is not a state')
    snap("design-07-typo")
    designer.press('Use "rejected"')
    expect(designer.problems).to_contain_text("Valid")
    expect(designer.field("Goes to")).to_have_value("rejected")

    designer.select("review")
    page.keyboard.press("F2")
    designer.type_name("in review")
    designer.press("Undo")
    expect(node(page, "review")).to_be_visible()
    designer.press("Redo")
    expect(node(page, "in review")).to_be_visible()
    snap("design-08-renamed")

    address = page.url
    page.close()
    page = context.new_page()
    designer = Designer(page)
    page.goto(server.url)
    page.get_by_role("link", name="refund").click()
    expect(page).to_have_url(address.partition("?")[0])
    assert designer.document() == REFUND

    designer.tab("Simulate")
    simulator = Simulator(page)
    simulator.start_with({"amount": 900})
    simulator.click_arrow("Submit")
    simulator.expect_state("in review")
    simulator.event("Approve").get_by_label("approver").fill("Grace")
    simulator.click_arrow("Approve")
    expect(simulator.next).to_contain_text("Approve was rejected by withinLimit")
    simulator.press("Jump to the deadline")
    simulator.expect_state("escalated")
    expect(simulator.next).to_contain_text("2d after the start")
    simulator.save("A large refund is escalated")
    expect(simulator.scenarios).to_contain_text("1 passing")
    assert download(page, "Export", "PNG").startswith(b"\x89PNG")

    designer.publish("First version")
    assert api.get("/definitions/refund").json() == REFUND
    page.get_by_role("link", name="Start instance").click()
    page.get_by_label("Context").fill('{"amount": 120}')
    page.get_by_role("button", name="Start instance").click()
    send(page, "Submit")
    expect(node(page, "in review")).to_have_class(re.compile("current"))
    send(page, "Approve", approver="Grace")
    expect(node(page, "paying")).to_have_class(re.compile("current"))

    page.goto(f"{server.url}/workflows/refund/design?tab=simulate")
    expect(simulator.scenarios).to_contain_text("A large refund is escalated")


def test_the_keyboard_alone_adds_duplicates_renames_and_deletes(server, page, designer):
    page.goto(f"{server.url}/workflows/keys/design")
    page.locator("#canvas").focus()

    page.keyboard.press("n")
    designer.type_name("second")
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    page.keyboard.type("Back")
    page.keyboard.press("Tab")
    page.keyboard.type("start\n")
    designer.settle()
    expect(page.locator("#canvas text.selected")).to_have_text("Back")
    page.keyboard.press("/")
    page.keyboard.type("SEC\n")
    expect(node(page, "second")).to_have_class(re.compile("selected"))
    page.locator("#canvas").focus()
    page.keyboard.press("d")
    designer.type_name("third")
    assert designer.document()["states"]["third"] == {"events": {"Back": {"targetState": "start"}}}

    page.locator("#canvas").focus()
    page.keyboard.press("Delete")
    expect(node(page, "third")).to_have_count(0)
    page.keyboard.press("ControlOrMeta+z")
    expect(node(page, "third")).to_be_visible()


def test_a_drag_onto_empty_canvas_adds_a_state_and_the_event_to_it(server, page, designer):
    page.goto(f"{server.url}/workflows/drag/design")
    box = page.locator("#canvas").bounding_box()

    designer.drag("start", (box["x"] + 80, box["y"] + box["height"] / 2))
    designer.drop()
    designer.type_name("next")

    assert designer.document()["states"] == {
        "start": {"events": {"NewEvent": {"targetState": "next"}}},
        "next": {},
    }


def test_zoom_selection_focus_and_half_typed_text_survive_a_redraw(server, page, designer):
    page.goto(f"{server.url}/design")
    designer.select("in review")
    page.get_by_role("button", name="Zoom in").click()
    before = node(page, "in review").bounding_box()

    designer.field("New event goes to").fill("Half typed")
    designer.field("Name").fill("in  review")
    page.keyboard.press("Tab")
    page.keyboard.type("Waits for a manager")
    designer.settle()

    after = node(page, "in  review").bounding_box()
    assert [round(after[side] - before[side]) for side in ("x", "y", "height")] == [0, 0, 0]
    expect(node(page, "in  review")).to_have_class(re.compile("selected"))
    expect(designer.field("Description")).to_be_focused()
    expect(designer.field("Description")).to_have_value("Waits for a manager")
    expect(designer.field("New event goes to")).to_have_value("Half typed")


def test_what_is_typed_is_applied_before_a_click_elsewhere_takes_effect(server, page, designer):
    page.goto(f"{server.url}/design")
    designer.select("draft")

    designer.field("Name").fill("written")
    page.get_by_role("button", name="Duplicate").click()
    designer.settle()
    designer.field("Description").fill("The copy")
    designer.tab("Source")

    states = designer.document()["states"]
    assert list(states)[:2] == ["written", "written copy"]
    assert states["written copy"]["description"] == "The copy"
    assert "description" not in states["written"]


def test_a_refused_edit_says_why_and_keeps_what_was_typed(server, page, designer, expected_errors):
    expected_errors.append("400")
    page.goto(f"{server.url}/design")
    designer.select("draft")

    designer.fill("Name", "approved")

    expect(page.get_by_role("alert")).to_contain_text('"approved" is already in use')
    expect(designer.field("Name")).to_have_value("approved")
    assert "draft" in drawn_states(page)


def test_the_selection_follows_a_rename_through_undo_and_redo(server, page, designer):
    page.goto(f"{server.url}/design")
    designer.select_event("Approve")
    designer.fill("Name", "Accept")

    designer.press("Undo")
    expect(designer.field("Name")).to_have_value("Approve")
    designer.press("Redo")
    expect(designer.field("Name")).to_have_value("Accept")


def test_back_and_forward_step_through_selections_and_undo_no_edit(server, page, designer):
    page.goto(f"{server.url}/design")
    designer.select("draft")
    designer.select_event("Approve")
    designer.fill("Name", "Accept")

    for go, name in ((page.go_back, "draft"), (page.go_back, "request"), (page.go_forward, "draft")):
        go()
        expect(designer.field("Name")).to_have_value(name)
    page.go_forward()
    expect(designer.field("Name")).to_have_value("Accept")


def test_a_condition_on_two_lines_keeps_its_words_apart_and_text_choices_stay_text(
    server, api, page, designer
):
    event = {
        "targetState": "b",
        "guard": {"name": "both", "when": "context.a\nand context.b"},
        "input": {"type": "object", "properties": {"size": {"type": "string", "enum": ["XL"]}}},
    }
    states = {"a": {"events": {"Go": event}}, "b": {}}
    api.post("/definitions", json={"name": "sizes", "initialState": "a", "states": states})
    page.goto(f"{server.url}/workflows/sizes/design?state=a&event=Go")
    expect(designer.field("Only if")).to_have_value("context.a and context.b")

    designer.panel.get_by_label("Choices").fill("XL\n42")

    saved = designer.document()["states"]["a"]["events"]["Go"]
    assert saved["input"]["properties"]["size"]["enum"] == ["XL", "42"]


def test_a_finding_leads_to_its_field(server, page, designer):
    page.goto(f"{server.url}/design")
    designer.select_event("Approve")
    designer.open_section("Guard")
    designer.fill("Only if", "context.a && context.b")
    designer.select("draft")

    designer.problems.get_by_role("link", name="in review › Approve").click()

    expect(designer.field("Only if")).to_be_focused()
    expect(designer.field("Only if")).to_have_attribute("aria-invalid", "true")


def test_an_unknown_handler_blocks_publishing_and_offers_its_skeleton(server, page, designer, snap):
    page.goto(f"{server.url}/design")
    designer.select_event("Approve")
    designer.open_section("Commands")
    designer.panel.get_by_text("Add command", exact=True).click()
    designer.panel.get_by_role("button", name="A new Python command").click()
    expect(designer.field("Name of command 1")).to_be_focused()
    page.keyboard.type("sendLetter\n")

    designer.tab("Review & publish")
    snap("design-09-missing-handler")
    expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    with page.expect_download() as started:
        page.get_by_role("link", name="Download their Python skeleton").click()
    assert "def send_letter(subject, ctx)" in started.value.path().read_text()


def test_a_change_is_reviewed_published_and_restored(server, api, page, designer, snap):
    api.post("/definitions", json=REFUND)
    page.goto(f"{server.url}/workflows/refund/design")
    designer.select("paying")
    designer.fill("Name", "refunded")
    designer.select("escalated")
    designer.press("Delete")
    designer.select_event("Escalate")
    designer.fill("Wait", "24")
    designer.fill("Goes to", "with a manager")
    designer.press("Create it")

    designer.tab("Review & publish")
    changes = page.get_by_role("list", name="Changes")
    expect(changes).to_contain_text('Renamed from "paying"')
    expect(changes).to_contain_text("The timeout changes from 48 hours to 24 hours")
    expect(node(page, "escalated")).to_have_class(re.compile("removed"))
    expect(node(page, "with a manager")).to_have_class(re.compile("added"))
    snap("design-10-review")
    designer.publish("Escalate sooner")

    page.get_by_role("link", name="Compare and restore").click()
    expect(page.get_by_text("Escalate sooner")).to_be_visible()
    snap("design-11-versions")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Restore v1").click()
    expect(page.get_by_text("v1's rules are published as v3")).to_be_visible()
    assert api.get("/definitions/refund").json() == REFUND | {"version": 3}


def test_a_small_laptop_leaves_the_diagram_most_of_the_window(server, api, page, designer, snap):
    lines = [f"classDef c{n} fill:red\nopen --> s{n} : Go{n}\nlost{n} --> open : Back" for n in range(6)]
    text = "\n".join(["stateDiagram-v2", "[*] --> open", *lines])
    draft = api.post("/drafts?filename=purchase orders above the limit.mmd", content=text).json()
    page.set_viewport_size({"width": 1024, "height": 640})
    page.goto(f"{server.url}/drafts/{draft['id']}?state=open")
    expect(page.get_by_role("list", name="Import report")).to_be_visible()
    expect(designer.problems).to_contain_text("6 warnings")
    snap("design-12-small-window")

    toolbar, footer = (page.locator(f"#diagram .{part}").bounding_box() for part in ("toolbar", "footer"))
    assert footer["y"] - (toolbar["y"] + toolbar["height"]) >= 300
    expect(designer.problems.get_by_role("status")).to_be_in_viewport()
