"""Markup in every name and value stays text in a real browser, after the pages' own scripts have run."""

from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from e2e.pages import drawn_states, node, open_event
from statedeck import Runtime
from statedeck.testing import FakeClock
from tests.support.furnished import furnish, with_markup

APP = """
from statedeck import Runtime
from tests.support.furnished import add_handlers, with_markup

runtime = Runtime("sqlite:///statedeck.db")
add_handlers(runtime, with_markup)
"""
# An error in the console fails the test, even if a later refresh takes the element away again.
WATCH = """
new MutationObserver(() => {
  const live = document.querySelector("x-evil, [x-evil], a[href^='javascript:']");
  if (live) console.error(`Live markup at ${location}: ${live.outerHTML}`);
}).observe(document, {childList: true, subtree: true, attributes: true});
"""


@pytest.fixture
def known(tmp_path):
    clock = FakeClock(datetime.now(UTC) - timedelta(hours=2, minutes=5))
    runtime = Runtime(f"sqlite:///{tmp_path / 'statedeck.db'}", clock=clock)
    yield furnish(runtime, clock, with_markup)
    runtime.close()


@pytest.fixture
def server(known, open_server, tmp_path, monkeypatch, pytestconfig, context):
    (tmp_path / "marked.py").write_text(APP)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    context.add_init_script(WATCH)
    return open_server("--no-auth", "--no-worker", "--app", "marked:runtime")


def test_markup_stays_text_on_each_page_and_in_each_drawing(server, known, page, designer, snap):
    state, event = known["state"], known["event"]
    workflow, draft = f"/workflows/{quote(known['name'], safe='')}", f"/drafts/{known['draft']}"

    def shows(path, word):
        page.goto(server.url + path)
        expect(page.get_by_role("main")).to_contain_text(f"<x-evil>{word}'")

    for path in (
        "/",
        "/instances",
        "/expiring",
        "/attention",
        "/batches",
        "/batches/1",
        "/batches/2",
        "/audit",
    ):
        shows(path, "name" if path != "/batches" else "reason")
    for rest in ("/versions", "/transitions", "/start", "/migrate", ""):
        shows(workflow + rest, "name")
    assert state in drawn_states(page)
    node(page, state).click()
    snap("markup-1-monitor")

    shows(f"/instances/{known['uuid']}", "key")
    open_event(page, event).get_by_label("Reason").fill(with_markup("typed"))
    page.get_by_role("button", name=f"Send {event}").click()
    expect(page.get_by_role("region", name="History")).to_contain_text(with_markup("typed"))
    snap("markup-2-instance")

    shows(draft, "name")
    page.once("dialog", lambda dialog: dialog.accept())
    designer.press("Take over")
    expect(page.get_by_role("button", name="Take over")).to_have_count(0)
    node(page, state).click()
    expect(designer.field("Name")).to_have_value(state)
    designer.fill("Name", with_markup("renamed"))
    expect(node(page, with_markup("renamed"))).to_be_visible()
    snap("markup-3-designer")
    for tab in ("source", "table", "review", "simulate"):
        shows(f"{draft}?tab={tab}", "renamed")
    page.get_by_role("button", name=event).first.click()
    expect(page.get_by_role("main")).to_contain_text("<x-evil>command'")
    snap("markup-4-simulator")
    shows("/tokens", "name")

    svg = page.request.get(f"{server.url}{workflow}/export/svg").text()
    page.goto("about:blank")
    page.set_content(svg)  # As when it is pasted into a page that has no policy.
    expect(page.locator("svg")).to_contain_text("<x-evil>state'")
    expect(page.locator("x-evil, [x-evil], script")).to_have_count(0)
