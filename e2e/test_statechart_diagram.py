"""Reading a statechart's diagram: what is lit, collapsing and expanding, and finding a state."""

import re

from playwright.sync_api import expect

from e2e.pages import node
from tests.diagram.trees import DEAL

# Built in, so that the server can run it.
PLAIN = DEAL | {
    "states": DEAL["states"]
    | {
        "review": DEAL["states"]["review"]
        | {
            "onEnter": {"commands": [{"name": "notify", "set": {"open": "true"}}]},
            "onExit": {"commands": [{"name": "closeTickets", "set": {"open": "false"}}]},
        }
    }
}


def test_a_parent_collapses_and_expands_on_every_diagram(server, api, page, snap):
    api.post("/definitions", json=PLAIN)
    uuid = api.post("/workflows", json={"workflowName": "deal"}).json()["uuid"]
    api.post(f"/workflows/{uuid}/events/Submit")

    for name, path in (
        ("instance", f"instances/{uuid}"),
        ("workflow", "workflows/deal"),
        ("designer", "workflows/deal/design"),
    ):
        page.goto(f"{server.url}/{path}")
        page.get_by_role("button", name="Fit").click()
        snap(f"tree-{name}-1-open")
        page.locator("#canvas").get_by_role("button", name="Collapse legal").click()
        expect(node(page, "legal")).to_contain_text("2 states inside")
        expect(page).to_have_url(re.compile("collapsed=legal"))

        page.locator("#canvas").get_by_role("button", name="Collapse review").press("Enter")
        expect(page.locator("#canvas").get_by_role("button", name="Expand review")).to_be_focused()
        expect(node(page, "scanning")).to_have_count(0)
        page.reload()
        snap(f"tree-{name}-2-collapsed")

        page.get_by_label("Find a state").fill("reading")
        page.keyboard.press("Enter")
        expect(node(page, "reading")).to_have_attribute("data-found", "")
        expect(node(page, "reading")).to_be_in_viewport()


def test_the_exports_say_what_they_leave_out(server, api, page, snap):
    api.post("/definitions", json=PLAIN)
    page.goto(f"{server.url}/workflows/deal")

    page.get_by_text("Export", exact=True).click()
    page.get_by_role("link", name="What each leaves out").click()

    expect(page.get_by_role("region", name="Mermaid")).to_contain_text('The diagram leaves out "set"')
    snap("tree-losses")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download SCXML").click()
    assert '<parallel id="review">' in download.value.path().read_text()
