"""The steps of the batch pages, in a user's words."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def expect_status(page, status):
    expect(page.locator("#status")).to_have_text(status, timeout=60_000)


def expect_tallies(page, card, *tallies):
    """Each is a link such as "118 succeeded", in the card named Preview, Dry run or Results."""
    region = page.get_by_role("region", name=re.compile(f"^{card}"))
    for tally in tallies:
        expect(region.get_by_role("link", name=tally, exact=True)).to_be_visible()


def check_usable(page):
    """It has no serious accessibility finding, and fits a phone."""
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.set_viewport_size(size)
