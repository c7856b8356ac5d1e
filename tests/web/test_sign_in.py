"""The first account, sessions, tokens, and whose name goes into history."""

import pytest

from statedeck.operations.access.accounts import Accounts
from statedeck_web import create_app
from tests.support.principals import ADMIN
from tests.web.support import PASSWORD, SHOP, Page, browser_on, on_both_databases, signed_in


@pytest.fixture
def accounts(runtime):
    return Accounts(runtime)


def is_signed_in(browser):
    return browser.get("/").status_code == 200


@on_both_databases
def test_the_first_run_link_makes_one_admin_and_then_stops_working(app, accounts):
    link, first, second = f"/setup?code={accounts.setup_code()}", browser_on(app), browser_on(app)
    first_form, second_form = first.page(link), second.page(link)

    first.press(first_form, "Create account", name="ada", password=PASSWORD)
    second.press(second_form, "Create account", name="eve", password=PASSWORD)

    assert accounts.users(ADMIN) == [("ada", "admin")]
    assert (is_signed_in(first), is_signed_in(second)) == (True, False)


@pytest.mark.parametrize("query", ["", "?code=", "?code=0123", "?code=%C3%A9%00"])
def test_the_first_account_needs_the_code(app, accounts, query):
    browser = browser_on(app)
    form = {"csrf_token": browser.csrf_token(), "name": "eve", "password": PASSWORD}

    assert browser.post(f"/setup{query}", data=form).status_code == 403
    assert accounts.users(ADMIN) == []
    assert accounts.setup_code() not in browser.get("/sign-in").text + browser.get(f"/setup{query}").text


def test_a_short_first_password_is_explained_and_leaves_the_link_working(app, accounts):
    browser = browser_on(app)

    refused = browser.press(
        browser.page(f"/setup?code={accounts.setup_code()}"), "Create account", name="ada", password="short"
    )
    browser.press(Page(refused), "Create account", password=PASSWORD)

    assert (refused.status_code, "from 8 to" in refused.text) == (400, True)
    assert accounts.users(ADMIN) == [("ada", "admin")]


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(app, accounts):
    accounts.add_user("ada", PASSWORD, "viewer", principal=ADMIN)
    browser = browser_on(app)
    for name, password in (("ada", "wrong\0horse"), ("eve", PASSWORD), ("\0", "")):
        response = browser.press(browser.page("/sign-in"), "Sign in", name=name, password=password)

        assert (response.status_code, "do not match an account" in response.text) == (401, True)
        assert not is_signed_in(browser)


@pytest.mark.parametrize("name", ["shop", "eu/refund #2", "a%2Fb +1", ".."])
def test_signing_in_leads_on_to_the_page_that_was_asked_for(app, runtime, accounts, name):
    runtime.publish(SHOP | {"name": name})
    accounts.add_user("ada", PASSWORD, "viewer", principal=ADMIN)
    browser = browser_on(app)
    wanted = app.url_map.bind("").build("statedeck.workflow.detail", {"name": name, "focus": "a&b %41"})
    url, fields = browser.page(wanted).form("Sign in")

    response = browser.post(url, data=fields | {"name": " ADA ", "password": PASSWORD})

    assert response.location == wanted


def test_next_cannot_leave_the_site(app, accounts):
    accounts.add_user("ada", PASSWORD, "viewer", principal=ADMIN)
    browser = browser_on(app)
    for wanted in ("https://shop.example/", "//shop.example", "/\\shop.example", "/\t/shop.example", "/\n"):
        form = {"csrf_token": browser.csrf_token(), "name": "ada", "password": PASSWORD}

        assert browser.post("/sign-in", query_string={"next": wanted}, data=form).location == "/"


@pytest.mark.parametrize("how", ["signing out", "a new password", "removal"])
def test_a_session_ends_with(app, runtime, accounts, how):
    browser = signed_in(app, runtime, "ada", "viewer")
    assert is_signed_in(browser)

    if how == "signing out":
        browser.press(browser.page("/"), "Sign out")
    elif how == "a new password":
        accounts.set_password("ada", "battery staple", principal=ADMIN)
    else:
        accounts.remove_user("ada", principal=ADMIN)

    assert not is_signed_in(browser)


def test_a_session_outlives_a_restart_in_a_cookie_that_scripts_cannot_read(app, runtime):
    cookie = signed_in(app, runtime, "ada", "viewer").get_cookie(app.config["SESSION_COOKIE_NAME"])
    restarted = browser_on(create_app(runtime))
    restarted.set_cookie(cookie.key, cookie.value)

    assert is_signed_in(restarted)
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")


def test_a_token_opens_the_api_only_and_only_until_it_is_revoked(app, accounts):
    program, bearer = (
        app.test_client(),
        {"Authorization": f"Bearer {accounts.create_token('ci', 'admin', principal=ADMIN)}"},
    )
    assert program.get("/api/instances", headers=bearer).status_code == 200
    assert program.get("/instances", headers=bearer).status_code == 303

    accounts.revoke_token("ci", principal=ADMIN)

    assert "may have been revoked" in program.get("/api/instances", headers=bearer).json["message"]


@pytest.mark.parametrize("header", ["Bearer", "Bearer é", "Bearer a=b", "Bearer sd_unknown"])
def test_a_bad_token_never_falls_back_on_the_session(app, runtime, header):
    browser = signed_in(app, runtime, "ada", "admin")

    response = browser.post(
        "/api/workflows", json={"workflowName": "shop"}, headers={"Authorization": header}
    )

    assert response.status_code == 401


def test_the_actor_is_whoever_signed_in_whatever_the_request_says(app, runtime, accounts, order):
    browser = signed_in(app, runtime, "ada", "operator")
    headers = {
        "Authorization": f"Bearer {accounts.create_token('ci', 'operator', principal=ADMIN)}",
        "X-Actor": "boss",
    }

    browser.press(browser.page(f"/instances/{order}?actor=boss"), "Send Note", actor="boss")
    app.test_client().post(
        f"/api/workflows/{order}/events/Note", json={"triggerMetadata": {"actor": "boss"}}, headers=headers
    )

    assert [step.actor for step in runtime.get_history(order)] == ["token:ci", "ada"]
