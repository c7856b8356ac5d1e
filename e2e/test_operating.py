"""The live pages: they keep up, and never get in the way."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from e2e.pages import node, open_event, send

LOOP = {
    "name": "eu/refund #2",
    "initialState": "A",
    "states": {
        "A": {
            "events": {
                "approve/reject?": {"targetState": "B"},
                "Expire": {"timeout": {"afterHours": 1}, "targetState": "end"},
            }
        },
        "B": {"events": {"Back": {"targetState": "A"}}},
        "end": {},
    },
}


@pytest.fixture
def instance_url(server, api):
    api.post("/definitions", json=LOOP)
    started = api.post("/workflows", json={"workflowName": LOOP["name"], "key": "a%2Fb +1"})
    return f"{server.url}/instances/{started.json()['uuid']}"


def wait_for_polls(page, polls):
    for _ in range(polls):
        page.wait_for_event("requestfinished", lambda request: "hx-request" in request.headers)


def test_odd_names_work_in_every_link_and_button(server, page, instance_url):
    page.goto(server.url)
    page.get_by_role("link", name="eu/refund #2", exact=True).click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("link", name="v1").click()
    page.get_by_role("link", name="1 in A").click()
    page.get_by_role("link", name="a%2Fb +1").click()
    send(page, "approve/reject?")
    expect(node(page, "B")).to_have_class(re.compile("current"))

    page.goto(f"{server.url}/expiring")
    page.get_by_label("Find a key or id").fill("a%2Fb +1")
    page.keyboard.press("Enter")
    expect(page).to_have_url(instance_url)


def test_a_form_opened_before_a_round_trip_is_refused_and_keeps_its_text(
    context, page, instance_url, expected_errors, snap
):
    expected_errors.append("409")
    page.goto(instance_url)
    open_event(page, "approve/reject?").get_by_label("Reason").fill("From the stale tab")
    other = context.new_page()
    other.goto(instance_url)
    send(other, "approve/reject?")
    send(other, "Back")
    expect(page.get_by_role("region", name="History")).to_contain_text("Back")

    page.get_by_role("button", name="Send approve/reject?").click()

    expect(page.locator("#answer")).to_contain_text('local sent "Back", and it is now in "A"')
    expect(open_event(page, "approve/reject?").get_by_label("Reason")).to_have_value("From the stale tab")
    snap("operate-1-stale")
    page.get_by_role("button", name="Send approve/reject?").click()
    expect(node(page, "B")).to_have_class(re.compile("current"))


def test_polling_disturbs_no_typing_focus_fold_or_zoom(page, instance_url):
    page.goto(instance_url)
    page.get_by_text("Started").click()
    page.get_by_role("button", name="Zoom out").click()
    zoomed = node(page, "A").bounding_box()
    subject = open_event(page, "Expire").get_by_label("Subject")
    subject.fill('{"half": ')

    wait_for_polls(page, 2)

    expect(subject).to_be_focused()
    expect(subject).to_have_value('{"half": ')
    expect(page.locator("#history details")).to_have_attribute("open", "")
    assert node(page, "A").bounding_box() == zoomed


def test_typed_text_survives_the_end_of_a_session(open_server, context, page, expected_errors):
    expected_errors += ["401", "403"]
    server = open_server()
    page.goto(server.link)
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Password").fill("correct horse")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add example approval").click()
    page.get_by_role("link", name="Start instance").click()
    page.get_by_role("button", name="Start instance").click()
    subject = open_event(page, "AddNote").get_by_label("Subject")
    subject.fill('{"note": "Worth keeping"}')

    context.clear_cookies()
    page.get_by_role("button", name="Send AddNote").click()

    expect(page.locator("#failure")).to_contain_text("You are not signed in")
    expect(page.get_by_label("Password")).to_have_count(0)
    with context.expect_page() as opened:
        page.locator("#failure").get_by_role("button", name="Sign in").click()
    opened.value.get_by_label("Name").fill("ada")
    opened.value.get_by_label("Password").fill("correct horse")
    opened.value.keyboard.press("Enter")
    expect(opened.value.get_by_text("Send an event")).to_be_visible()
    wait_for_polls(page, 2)
    page.get_by_role("button", name="Send AddNote").click()
    expect(page.get_by_role("region", name="Context")).to_contain_text("Worth keeping")


def demo_pages(page, url):
    page.goto(f"{url}/instances?workflow=order&state=shipped")
    instance = page.locator("#list a.strong").first.get_attribute("href")
    return [
        "/",
        "/workflows/order",
        "/workflows/order/versions",
        "/instances?workflow=order",
        instance,
        "/expiring",
        "/attention",
        "/audit",
        "/batches",
    ]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_page_has_a_serious_accessibility_finding(open_server, page, scheme, expected_errors):
    expected_errors.append(
        "Content Security Policy"
    )  # axe fetches and restyles; the pages themselves do not.
    url = open_server("--demo").url
    page.emulate_media(color_scheme=scheme)
    design = "/workflows/order/design"
    designer_pages = [
        f"{design}?{query}"
        for query in ("", "state=paid", "state=paid&event=Ship", "tab=source", "tab=review")
    ]
    findings = []
    for path in [*demo_pages(page, url), "/workflows/order/start", "/import", *designer_pages]:
        page.goto(url + path)
        page.evaluate("document.querySelectorAll('details:not(.menu)').forEach(fold => fold.open = true)")
        violations = Axe().run(page).response["violations"]
        serious = (each for each in violations if each["impact"] in ("serious", "critical"))
        findings += [(path, each["id"], each["nodes"][0]["html"][:200]) for each in serious]
    assert findings == []


def test_the_monitor_pages_fit_a_phone(open_server, page, snap):
    url = open_server("--demo").url
    page.set_viewport_size({"width": 375, "height": 740})
    for number, path in enumerate(demo_pages(page, url)):
        page.goto(url + path)
        snap(f"phone-{number}")
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
