"""The steps that several journeys share, in a user's words."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect


def node(page, state):
    return page.locator(f"#canvas .node[data-state={json.dumps(state, ensure_ascii=False)}]")


def drawn_states(page):
    return page.locator("#canvas .node").evaluate_all("nodes => nodes.map(node => node.dataset.state)")


def open_event(page, event):
    form = page.locator("#send details").filter(has=page.get_by_text(event, exact=True))
    if form.get_attribute("open") is None:
        form.locator("summary").click()
    return form


def send(page, event, **fields):
    form = open_event(page, event)
    for label, text in fields.items():
        form.get_by_label(label).fill(text)
    form.get_by_role("button", name=f"Send {event}").click()


def download(page, menu, entry):
    page.get_by_text(menu, exact=True).click()
    with page.expect_download() as started:
        page.get_by_role("link", name=entry, exact=True).click()
    return Path(started.value.path()).read_bytes()


class Designer:
    def __init__(self, page):
        self.page = page
        self.panel = page.get_by_role("complementary", name="Selection")
        self.problems = page.get_by_role("region", name="Problems")
        self.editor = page.get_by_role("textbox", name="Definition")

    def settle(self):
        expect(self.page.locator("body[data-saving=busy]")).to_have_count(0)

    def field(self, label):
        return self.panel.get_by_label(label, exact=True)

    def fill(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")
        self.settle()

    def type_name(self, name):
        """After adding something, its name is selected and ready to be typed over."""
        self.settle()
        expect(self.field("Name")).to_be_focused()
        self.page.keyboard.type(f"{name}\n")
        self.settle()

    def _click_on_diagram(self, shape):
        """A new page draws its diagram a moment before its scripts listen to it."""
        shape.wait_for()
        self.page.wait_for_load_state()
        shape.click()

    def select(self, state):
        self._click_on_diagram(node(self.page, state).locator("text").first)
        expect(node(self.page, state)).to_have_class(re.compile("selected"))

    def select_event(self, label):
        self._click_on_diagram(self.page.locator("#canvas text[data-at]", has_text=label).first)
        expect(self.page.locator("#canvas text.selected", has_text=label).first).to_be_visible()

    def open_section(self, title):
        summary = self.panel.locator("summary", has_text=re.compile(rf"^\s*{title}")).first
        if summary.locator("..").get_attribute("open") is None:
            summary.click()

    def add_event(self, name, target=""):
        self.field("New event").fill(name)
        self.fill("New event goes to", target)

    def drag(self, source, target):
        """With the real mouse. `target` is a state, or a point on the page."""

        def middle(state):
            box = node(self.page, state).bounding_box()
            return box["x"] + box["width"] / 2, box["y"] + box["height"] / 3

        mouse = self.page.mouse
        mouse.move(*middle(source))
        mouse.down()
        mouse.move(*(middle(target) if isinstance(target, str) else target), steps=8)

    def drop(self):
        self.page.mouse.up()

    def press(self, button):
        self.page.wait_for_load_state()  # A button shows a moment before its script has run.
        self.page.get_by_role("button", name=button, exact=True).click()
        self.settle()

    def tab(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()
        self.page.wait_for_url(re.compile("tab=") if name != "Design" else lambda url: "tab=" not in url)
        self.page.wait_for_load_state()

    def paste(self, text):
        self.editor.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)
        self.settle()

    def document(self):
        return json.loads(download(self.page, "Export", "JSON"))

    def publish(self, note=""):
        if "tab=review" not in self.page.url:
            self.tab("Review & publish")
        self.page.get_by_label("Note").fill(note)
        self.page.get_by_role("button", name="Publish", exact=True).click()
        expect(self.page.get_by_text(re.compile("Published .* as version"))).to_be_visible()


class Simulator:
    def __init__(self, page):
        self.page = page
        self.next = page.get_by_role("complementary", name="Next step")
        self.context = page.get_by_role("region", name="Context")
        self.scenarios = page.get_by_role("region", name="Scenarios")
        self.steps = page.get_by_role("list", name="Steps").get_by_role("button")

    def settle(self):
        expect(self.page.locator("body[data-selecting]")).to_have_count(0)

    def event(self, name):
        return self.page.get_by_role("form", name=name, exact=True)

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()
        self.settle()

    def click_arrow(self, label):
        self.page.locator("#canvas text.available", has_text=label).first.click()
        self.settle()

    def start_with(self, context):
        self.page.locator("summary", has_text="Starting data").click()
        self.page.get_by_role("textbox", name="Context").fill(json.dumps(context))
        self.press("Apply")

    def save(self, name):
        self.page.get_by_label("Scenario name").fill(name)
        self.press("Save scenario")

    def expect_state(self, state):
        self.settle()
        expect(node(self.page, state)).to_have_class(re.compile("current"))
