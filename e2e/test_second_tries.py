"""What a person meets when a form's answer, session or place on the page is gone."""

import re

from playwright.sync_api import expect

from e2e.batching import check_usable, press

WAITS = {"Expire": {"timeout": {"afterHours": 1}, "targetState": "done"}}
ERRAND = {"name": "errand", "initialState": "open", "states": {"open": {"events": WAITS}, "done": {}}}


def enter(page, name, button="Sign in"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill("correct horse")
    press(page, button)


def start_errand(api):
    api.post("/definitions", json=ERRAND)
    return api.post("/workflows", json={"workflowName": "errand"}).json()["uuid"]


def test_a_postponement_whose_connection_broke_is_made_once_however_late_the_second_try(
    server, api, page, snap, expected_errors
):
    expected_errors.extend(["ERR_FAILED", "Failed to fetch", "NetworkError", "Content Security Policy"])
    url = f"{server.url}/instances/{start_errand(api)}"
    page.clock.install()
    page.goto(url)
    page.locator("#timers summary").click()
    page.route(
        url,
        lambda route: (route.fetch(), route.abort()) if route.request.method == "POST" else route.fallback(),
    )
    press(page, "Postpone by")
    expect(page.locator("#failure")).to_contain_text("may have been done")
    snap("second-try-1-lost")
    check_usable(page)
    page.unroute(url)
    requests = []
    page.on("request", lambda request: requests.append(request.method))
    page.clock.run_for(10_000)

    press(page, "Try again")

    expect(page.locator("#answer")).to_have_text("The timeout is postponed by 1h.")
    expect(page.locator("#answer")).to_be_focused()
    expect(page.locator(".click-shield")).to_be_hidden()
    assert requests[0] == "POST"  # No refresh came between, to give the form another key.
    assert len(api.get("/audit", params={"action": "postpone"}).json()["items"]) == 1
    snap("second-try-2-done")


def test_a_refresh_that_replaces_a_form_keeps_its_text_or_shows_it(server, api, page, snap):
    api.post("/definitions", json=ERRAND)
    start_errand(api)
    plan = {"plan": {"action": "rearm"}, "search": {"workflow": "errand"}, "reason": "To be sure"}
    batch = api.post("/batches", json=plan).json()["id"]
    page.goto(f"{server.url}/batches/{batch}")
    expect(page.locator("#controls-ready")).to_be_visible()
    page.get_by_label("Note").fill("Half a thought")

    api.post(f"/batches/{batch}/cancel")

    expect(page.locator("#failure")).to_contain_text("Note: Half a thought")
    snap("second-try-3-form-gone")


def test_an_admin_with_two_tabs(open_server, context, page, snap, expected_errors):
    expected_errors.extend(["401", "403"])
    server, other = open_server("--no-worker"), context.new_page()
    page.goto(server.link)
    enter(page, "Ada", "Create account")
    page.get_by_role("link", name="Access").click()
    page.get_by_role("radio", name="admin").check()
    enter(page, "Grace", "Add user")
    expect(page.get_by_text("Added Grace as admin.")).to_be_visible()

    def sign_in_afresh(name):
        context.clear_cookies()
        other.goto(server.url)
        enter(other, name)
        expect(other.get_by_role("link", name="Access")).to_be_visible()

    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("Name").fill("deploys")
    sign_in_afresh("Ada")
    press(page, "Create token")
    expect(page.get_by_text("Created deploys.")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_value("")
    snap("second-try-4-token")

    page.get_by_label("Name").fill("reports")
    sign_in_afresh("Grace")
    press(page, "Create token")
    expect(page.locator("#failure")).to_contain_text("nothing was done. You are now signed in as Grace.")
    press(page, "Create token")
    expect(page.get_by_role("row", name="reports")).to_contain_text("by Grace")

    questions = []
    page.goto(f"{server.url}/users/Grace")
    page.get_by_role("radio", name="viewer").check()
    page.once("dialog", lambda question: (questions.append(question.message), question.dismiss()))
    press(page, "Change role")
    assert [question.split("?")[0] for question in questions] == ["Make yourself viewer"]
    other.goto(f"{server.url}/users")
    expect(other.get_by_role("row", name="Grace")).to_contain_text("admin")
    page.once("dialog", lambda question: question.accept())
    press(page, "Change role")
    expect(page.get_by_text("Grace is now viewer.")).to_be_visible()
    snap("second-try-5-demoted")

    other.locator("#account summary").click()
    press(other, "Sign out")
    expect(other).to_have_url(re.compile(r"/sign-in\?next=%2Fusers$"))


def test_a_form_that_a_busy_server_turned_away_is_not_said_to_have_acted(server, api, page, expected_errors):
    expected_errors.append("503")
    url = f"{server.url}/instances/{start_errand(api)}"
    page.goto(url)
    page.locator("#timers summary").click()
    # A stand-in for the answer of a server with no thread free.
    busy = {
        "status": 503,
        "content_type": "text/plain",
        "headers": {"X-Not-Run": "true"},
        "body": "Too busy.",
    }
    page.route(
        url, lambda route: route.fulfill(**busy) if route.request.method == "POST" else route.fallback()
    )

    press(page, "Postpone by")

    expect(page.locator("#failure")).to_have_text("Too busy.Dismiss")
