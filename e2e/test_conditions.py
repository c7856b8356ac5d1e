"""An author who knows no syntax gives an event a form, conditions on it, and a call that sends it."""

import pytest
from playwright.sync_api import expect

from e2e.pages import node, send

EXPENSE = {
    "name": "expense",
    "initialState": "new",
    "states": {
        "new": {
            "context": {"allowance": 500},
            "events": {
                "Submit": {
                    "input": {
                        "type": "object",
                        "properties": {"amount": {"type": "number"}, "kind": {"enum": ["Meal", "Taxi"]}},
                        "required": ["amount"],
                    },
                    "targetState": "open",
                }
            },
        },
        "open": {"events": {"Decide": {"targetState": "waiting"}}},
        "waiting": {},
    },
}


@pytest.fixture(autouse=True)
def expense(server, api, page):
    api.post("/definitions", json=EXPENSE)
    page.goto(f"{server.url}/workflows/expense/design?state=new&event=Submit")
    page.wait_for_load_state()


def submit_of(designer):
    return designer.document()["states"]["new"]["events"]["Submit"]


def test_conditions_are_built_from_words_follow_a_rename_and_run(page, designer, snap):
    designer.open_section("Guard")
    designer.field("Condition's field").fill("amount")
    designer.field("Condition's comparison").select_option("is at most")
    designer.fill("Condition's value", "1000")
    expect(designer.field("Only if")).to_have_value("subject.amount <= 1000")
    designer.field("Condition's field").fill("kind")
    designer.field("Condition's value").focus()
    expect(page.locator("#choices option")).to_have_text(["Meal", "Taxi"])
    designer.field("Condition's comparison").select_option("is given")
    designer.field("Keep these values on the instance").check()
    expect(designer.field("Only if")).to_have_value("subject.amount <= 1000 and has(subject.kind)")
    expect(designer.field("Keep them as a context key")).to_have_value("submit")
    snap("conditions-1-guard")

    designer.select_event("Decide")
    designer.open_section("Branches")
    designer.field("Built branch's field").fill("amount")
    designer.field("Built branch's comparison").select_option("is less than")
    designer.field("Built branch's value").fill("100")
    designer.fill("Built branch's goes to", "paid")
    expect(designer.field("Branch 1 condition")).to_have_value("context.submit.amount < 100")
    snap("conditions-2-branch")

    designer.select_event("Submit")
    designer.fill("Name of field 1", "total")
    expect(page.locator("#canvas")).to_contain_text("context.submit.total < 100")
    expect(designer.problems).not_to_contain_text("Warning")
    designer.publish()
    page.get_by_role("link", name="Start instance").click()
    page.get_by_role("button", name="Start instance").click()
    page.locator("#send summary", has_text="Submit").wait_for()
    page.locator("#send details").evaluate_all("all => all.forEach(fold => fold.open = true)")
    page.get_by_label("kind").select_option("Taxi")
    send(page, "Submit", total="40")
    expect(node(page, "open")).to_contain_class("current")
    send(page, "Decide")
    expect(node(page, "paid")).to_contain_class("current")


def test_field_names_are_completed_in_the_middle_of_an_expression(page, designer, snap):
    offered = page.get_by_role("listbox", name="Fields").get_by_role("option")
    designer.open_section("Guard")
    designer.field("Only if").click()

    page.keyboard.type("a")
    expect(offered).to_have_text(["subject.amount number", "context.allowance number"])
    snap("conditions-3-completion")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type(" <= context.")
    offered.click()
    page.keyboard.type(" or 'a")
    expect(offered).to_have_count(0)
    page.keyboard.type("' == subject.k")
    page.keyboard.press("Escape")
    expect(offered).to_have_count(0)
    page.keyboard.type("ind\n")

    when = "subject.amount <= context.allowance or 'a' == subject.kind"
    assert submit_of(designer)["guard"]["when"] == when


def test_a_bare_field_name_is_mended_by_a_click(designer):
    designer.open_section("Guard")
    designer.fill("Only if", "amount <= 100")

    designer.press("Write subject.amount <= 100")

    expect(designer.problems).to_contain_text("Valid")
    expect(designer.field("Only if")).to_have_value("subject.amount <= 100")


def test_two_new_calls_are_named_apart_and_send_a_form_and_text(page, designer, snap):
    designer.open_section("Commands")
    for number, kind in enumerate(["Form fields, URL-encoded", "Text, just as it is"]):
        designer.panel.get_by_text("Add command", exact=True).click()
        designer.panel.get_by_role("button", name="Call a service").click()
        expect(designer.panel.get_by_role("textbox", name="URL").nth(number)).to_be_focused()
        page.keyboard.type("https://sms.example.com")
        designer.field("Sends").nth(number).select_option(kind)
        designer.settle()

    designer.field("New form field key").fill("sum")
    designer.field("New form field value").press_sequentially("EUR ${am")
    page.get_by_role("option", name="subject.amount").click()
    page.keyboard.type("}")
    designer.field("Body text").fill("Paid\n")
    designer.field("Name of command 2").click()
    designer.settle()
    snap("conditions-4-bodies")

    call = {"method": "POST", "url": "https://sms.example.com"}
    assert submit_of(designer)["commands"] == [
        {"name": "call", "http": call | {"form": {"sum": "EUR ${subject.amount}"}}},
        {"name": "call2", "http": call | {"text": "Paid\n"}},
    ]
