"""Signing in or out in one tab costs another neither its form nor its link."""

import pytest

from statedeck.operations.access.accounts import Accounts
from tests.support.principals import ADMIN
from tests.web.support import PASSWORD, Page, browser_on, signed_in

WANTED = "/instances?workflow=shop"


def sign_in(browser, name, page=None):
    return browser.press(page or browser.page("/sign-in"), "Sign in", name=name, password=PASSWORD)


def address(response):
    return response.request.full_path


@pytest.fixture
def browser(app, runtime):
    """Ada has used it, and has signed out."""
    browser = signed_in(app, runtime, "ada", "admin")
    Accounts(runtime).add_user("grace", PASSWORD, "admin", principal=ADMIN)
    browser.press(browser.page("/"), "Sign out")
    return browser


@pytest.mark.parametrize("name", ["ada", "grace"])
def test_two_sign_in_tabs_each_lead_to_their_own_link(browser, name):
    second_tab = browser.page(WANTED)
    sign_in(browser, name)

    assert address(sign_in(browser, name, second_tab)) == WANTED
    assert address(browser.get(second_tab.url, follow_redirects=True)) == WANTED


def test_a_sign_in_form_that_has_outlived_its_cookie_asks_again_and_keeps_the_link(app, browser):
    old_form, fresh = browser.page(WANTED), browser_on(app)

    refused = sign_in(fresh, "ada", old_form)

    assert (refused.status_code, "Enter your password again" in refused.text) == (403, True)
    assert address(sign_in(fresh, "ada", Page(refused))) == WANTED


def test_a_form_outlasts_signing_out_and_in_again_and_says_where_to_come_back_to(browser, runtime):
    sign_in(browser, "ada")
    url, fields = browser.page("/tokens").form("Create token")
    form = {"data": fields | {"name": "ci"}, "headers": {"Referer": "http://localhost/tokens?a=b"}}
    browser.press(browser.page("/"), "Sign out")

    assert browser.post(url, **form).location == "/sign-in?next=%2Ftokens%3Fa%3Db"
    sign_in(browser, "ada")
    assert browser.post(url, **form).status_code == 200
    assert [token.name for token in Accounts(runtime).tokens(ADMIN)] == ["ci"]


@pytest.mark.parametrize(
    ("referrer", "back"),
    [("http://localhost/tokens", "/tokens"), ("http://shop.example/a", None), ("http://localhost//a", None)],
)
def test_a_form_that_was_drawn_for_someone_else_says_who_is_signed_in(browser, runtime, referrer, back):
    sign_in(browser, "ada")
    url, fields = browser.page("/tokens").form("Create token")
    sign_in(browser, "grace")

    refused = Page(browser.post(url, data=fields | {"name": "ci"}, headers={"Referer": referrer}))

    assert "nothing was done. You are now signed in as grace." in refused.text()
    assert refused.links() - {"/"} == {back} - {None}
    assert Accounts(runtime).tokens(ADMIN) == []
