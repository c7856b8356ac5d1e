"""Promises about every form, checked by finding them all. A new form is walked with no change here."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from e2e.forms import Site, fill_in
from tests.support.server import eventually

# The designer's scripts post to these with no form, and the first account needs a database with no user.
NOT_WALKED = ("statedeck.api.", "statedeck.draft_changes.", "statedeck.simulator.", "statedeck.sign_in.setup")
UNDER_POINTER = """([x, y]) =>
  document.elementFromPoint(x, y).closest("a, button, summary, input, select, label")?.outerHTML"""


@pytest.fixture
def site(tmp_path):
    with closing(Site(tmp_path)) as site:
        yield site


def walk(page, site, check):
    """Calls `check` for each button, on the database in which it was found."""
    buttons = site.all_buttons()
    for button in buttons:
        site.open(button.database)
        page.context.clear_cookies()
        page.context.add_cookies([site.cookie])
        try:
            check(button, *fill_in(page, site, button))
        except Exception as error:
            error.add_note(f"{button.label} on {button.page}")
            raise
        shown = page.url.removeprefix(site.url)
        page.goto("about:blank")
        buttons += site.new_buttons(shown)

    routes = {rule.endpoint for rule in site.app.url_map.iter_rules() if "POST" in rule.methods}
    assert {each for each in routes if not each.startswith(NOT_WALKED)} <= {each.action for each in buttons}
    assert {"Postpone by", "Retry", "Cancel it", "Resume", "Publish"} <= {each.label for each in buttons}


def double_click_and_lose_the_answer(page, site, pressable):
    """Gives the place of the pointer."""
    pressable.hover()
    box = pressable.bounding_box()
    pointer = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    site.loses_answers = True
    site.may_answer.clear()
    page.mouse.dblclick(*pointer, delay=20)
    site.may_answer.set()
    expect(page.get_by_text("Bad gateway").or_(page.locator("#failure:visible"))).to_be_visible()
    site.loses_answers = False
    return pointer


def check_done_once(page, site, button):
    expect(page.locator(".click-shield")).to_be_attached()
    expect(page.locator("#failure:visible, #refusal, #answer .danger, .gate [role=alert]")).to_have_count(0)
    assert site.acted == [button.action]
    assert (len(site.statuses) > 1, max(site.statuses) < 400) == (True, True)


def test_without_scripts_a_double_click_and_a_lost_answer_act_once(new_context, site):
    page = new_context(java_script_enabled=False).new_page()

    def check(button, pressable, _fields):
        double_click_and_lose_the_answer(page, site, pressable)
        page.reload()
        check_done_once(page, site, button)

    walk(page, site, check)


def test_every_form_keeps_what_was_typed_acts_once_and_leaves_pointer_and_keyboard_safe(
    page, site, expected_errors
):
    expected_errors.append("502")
    reasons_to_stay, guarded, swapped = [], [], []

    def answer(dialog):
        if dialog.type == "beforeunload" or "has not been sent" in dialog.message:
            reasons_to_stay.append(dialog.type)
            dialog.dismiss()
        else:
            dialog.accept()

    def check_leaving_is_stopped(fields):
        typed = [field.input_value() for field in fields]
        page.get_by_role("navigation", name="Main").get_by_role("link", name="Audit").click()
        page.evaluate("setTimeout(() => location.reload())")
        eventually(lambda: page.wait_for_timeout(10) or len(reasons_to_stay) == 2, seconds=30)
        assert reasons_to_stay == ["confirm", "beforeunload"]
        assert [field.input_value() for field in fields] == typed
        reasons_to_stay.clear()

    def check(button, pressable, fields):
        # The designer has a walk of its own, and the sign-in page has nowhere to go and nothing to lose.
        if fields and page.locator("#top").count() and not page.locator("#designer").count():
            check_leaving_is_stopped(fields)
            guarded.append(button)
        page.evaluate("window.isSamePage = true")
        pointer = double_click_and_lose_the_answer(page, site, pressable)
        if page.evaluate("window.isSamePage"):
            expect(page.locator("#failure")).to_contain_text("may have been done")
            pressable.press("Enter")
        else:
            assert not fields or button.label == "Sign in", "What was typed has gone with the page"
            page.reload()

        check_done_once(page, site, button)
        assert page.evaluate(UNDER_POINTER, pointer) is None
        assert reasons_to_stay == []
        if page.evaluate("window.isSamePage"):
            expect(page.locator("#main :focus, #main:focus")).to_have_count(1)
            # Or a second Enter would press whatever has taken the button's place.
            assert page.locator("button:focus").all_inner_texts() in ([], [button.label])
            swapped.append(button)

    page.on("dialog", answer)
    # Stops animations, so that a page stays as a second click would find it.
    devtools = page.context.new_cdp_session(page)
    page.on("domcontentloaded", lambda _: devtools.send("Animation.setPlaybackRate", {"playbackRate": 0}))
    walk(page, site, check)
    assert (len(guarded) > 10, len(swapped) > 5) == (True, True)
