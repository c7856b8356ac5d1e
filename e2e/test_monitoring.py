"""The monitor tells the truth in the viewer's zone, after Back and while it holds still, and fits a phone."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.runtime.support import accepts, step, workflow
from tests.support.server import eventually


def start(api, name, seconds, key):
    states = {
        "open": accepts(
            Close=step(to="closed"), Lapse=step(to="closed") | {"timeout": {"afterSeconds": seconds}}
        )
    }
    api.post("/definitions", json=workflow(states, name=name))
    return api.post("/workflows", json={"workflowName": name, "key": key}).json()


def test_those_that_expire_within_the_hour_count_down_in_the_viewers_zone(server, api, page, snap):
    start(api, "quote", 1800, "Q-1"), start(api, "lease", 90_000, "L-1")
    page.goto(server.url)

    page.get_by_role("link", name="1 expires within the hour").click()

    row = page.get_by_role("row", name="Q-1")
    expect(row).to_contain_text(re.compile(r"in 29 min \d+ s"))
    expect(page.get_by_text("Dates are in Asia/Tokyo")).to_be_visible()
    since = datetime.fromisoformat(page.get_by_label("Expires from").input_value())
    assert abs(datetime.now(ZoneInfo("Asia/Tokyo")).replace(tzinfo=None) - since).total_seconds() < 600
    assert "UTC" not in page.locator("main").inner_text()
    snap("expire-within-the-hour")

    page.get_by_role("link", name="Act on the 1 matching").click()
    expect(page.get_by_text("expires from")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text(re.compile(r"UTC|\+00:00"))
    page.go_back()

    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_text("Times are in Asia/Tokyo")).to_be_visible()
    expect(row).to_contain_text(re.compile(r"in 2\d min \d+ s"))
    expect(page.get_by_role("heading", name="1 instance")).to_be_visible()


def test_after_back_each_filter_form_agrees_with_its_list(server, api, page):
    start(api, "quote", 1800, "Q-1"), start(api, "lease", 1800, "L-1")

    for path in ("/instances", "/expiring", "/attention", "/audit"):
        page.goto(f"{server.url}{path}?workflow=quote")
        page.get_by_label("Workflow").select_option("lease")
        page.wait_for_url(re.compile("workflow=lease"))

        page.go_back()

        page.wait_for_timeout(200)  # The browser restores the fields just after it has shown the page.
        assert (path, page.get_by_label("Workflow").input_value()) == (path, "quote")


def test_a_timeout_that_fires_while_a_menu_is_open_is_not_called_late(server, api, page, snap):
    start(api, "lease", 1800, "L-1")
    page.goto(f"{server.url}/expiring")
    quote = start(api, "quote", 6, "Q-1")
    countdown = page.get_by_role("listitem").filter(has_text="Q-1").locator("time")
    expect(countdown).to_be_visible()

    page.get_by_label("Act on L-1").click()
    eventually(lambda: api.get(f"/workflows/{quote['uuid']}").json()["currentState"] == "closed")

    expect(countdown).to_have_text(re.compile("late|ago"))
    assert re.fullmatch(r"due \d+ s ago", countdown.inner_text())
    snap("expiring-held")
    page.keyboard.press("Escape")
    expect(countdown).to_have_count(0)


def test_a_timeout_that_no_worker_fires_is_called_late(open_server, page):
    url = open_server("--no-auth", "--no-worker").url
    lapsing = workflow({"open": accepts(Lapse=step(to="closed") | {"timeout": {"afterSeconds": 1}})})
    page.request.post(f"{url}/api/definitions", data=lapsing)
    uuid = page.request.post(f"{url}/api/workflows", data={"workflowName": "order"}).json()["uuid"]

    page.goto(f"{url}/instances/{uuid}")

    expect(page.locator("#deadline time.overdue")).to_have_text(re.compile(r"\d+ s late"))


def test_on_a_phone_the_actions_come_first_and_one_finger_scrolls_past_the_diagram(server, api, browser):
    uuid = start(api, "quote", 1800, "Q-1")["uuid"]
    with browser.new_context(viewport={"width": 390, "height": 664}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(f"{server.url}/instances/{uuid}")
        screen = phone.new_cdp_session(page)

        def swipe_up(*fingers):
            box = page.locator("#canvas").bounding_box()
            low = box["y"] + box["height"] / 2 + 60
            for kind, y in [("touchStart", low), *(("touchMove", low - 15 * n) for n in range(1, 9))]:
                points = [{"x": x, "y": y} for x in fingers]
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        def where():
            return page.evaluate("scrollY"), page.locator("#stage").get_attribute("style")

        expect(page.locator("#send").get_by_text("Close", exact=True)).to_be_in_viewport(timeout=2000)
        page.locator("#canvas").evaluate("canvas => canvas.scrollIntoView({block: 'end'})")
        scrolled, framing = where()

        swipe_up(150, 250)
        assert where()[0] == scrolled and where()[1] != framing

        framing = where()[1]
        swipe_up(200)
        eventually(lambda: where()[0] > scrolled)
        assert where()[1] == framing


def test_the_demo_says_what_it_is_and_opens_on_no_alarm(open_server, page, snap):
    page.goto(open_server("--demo").url)

    expect(page.locator("main .notice")).to_have_text(
        [re.compile("This is a demo, and its faults are staged")], timeout=3000
    )
    snap("demo")
    page.get_by_role("link", name="Expiring").click()
    expect(page.get_by_role("banner")).to_contain_text("Demo")


def test_a_migrations_mapping_outlives_a_change_of_its_scope(server, api, page):
    start(api, "quote", 1800, "Q-1"), start(api, "quote", 900, "Q-2")
    page.goto(f"{server.url}/workflows/quote/migrate")
    page.get_by_label("open goes to").select_option("closed")
    page.get_by_label("Reason").fill("They are void")

    page.get_by_role("combobox", name="Instances").select_option("All")

    expect(page.get_by_label("closed goes to")).to_be_visible()
    assert page.get_by_label("open goes to").input_value() == "closed"
    page.get_by_role("button", name="Dry run").click()
    plan = page.get_by_role("region", name="Plan")
    expect(plan).to_contain_text(re.compile(r"They are void.*open → closed", re.S))
    expect(plan).not_to_contain_text("status active")
