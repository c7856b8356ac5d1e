"""Users, tokens and passwords, through the pages and the API."""

import pytest

from statedeck.operations.access.accounts import Accounts
from tests.support.principals import ADMIN
from tests.web.support import (
    PASSWORD,
    Page,
    browser_on,
    everything_stored,
    on_both_databases,
    segment,
    signed_in,
)

NEW_PASSWORD = "battery staple"


@pytest.fixture
def admin(app, runtime):
    return signed_in(app, runtime, "root", "admin")


@pytest.fixture
def api(app, runtime):
    program = app.test_client()
    program.environ_base["HTTP_AUTHORIZATION"] = (
        f"Bearer {Accounts(runtime).create_token('setup', 'admin', principal=ADMIN)}"
    )
    return program


def sign_in(app, name, password, browser=None):
    browser = browser or browser_on(app)
    return browser.press(browser.page("/sign-in"), "Sign in", name=name, password=password)


def copy_of(browser):
    """Another browser that holds the same cookie."""
    copy, name = browser_on(browser.application), browser.application.config["SESSION_COOKIE_NAME"]
    copy.set_cookie(name, browser.get_cookie(name).value)
    assert copy.get("/").status_code == 200
    return copy


@on_both_databases
@pytest.mark.parametrize("name", ["Ada/ops #1?%", ".."])
def test_a_user_is_managed_through_the_api(app, api, name):
    user = f"/api/users/{segment(name)}"

    assert (
        api.post("/api/users", json={"name": name, "role": "viewer", "password": PASSWORD}).status_code == 201
    )
    assert api.put(f"{user}/role", json={"role": "author"}).json == {"name": name, "role": "author"}
    assert api.get("/api/users").json == {"items": [{"name": name, "role": "author"}]}
    assert api.put(f"{user}/password", json={"password": NEW_PASSWORD}).status_code == 200
    browser = browser_on(app)
    assert [sign_in(app, name, each, browser).status_code for each in (PASSWORD, NEW_PASSWORD)] == [401, 200]

    api.delete(f"{user}/sessions")
    assert browser.get("/").status_code == 303
    assert [api.delete(user).status_code for _ in range(2)] == [200, 404]


@on_both_databases
def test_a_token_is_managed_through_the_api_and_its_text_is_given_once(app, api, admin):
    token = api.post("/api/tokens", json={"name": "a/b", "role": "viewer", "owner": "ROOT"}).json["token"]
    program, bearer = app.test_client(), {"Authorization": f"Bearer {token}"}

    listed = api.get("/api/tokens")
    assert {"name": "a/b", "owner": "root", "createdBy": "token:setup"}.items() < listed.json["items"][
        0
    ].items()
    assert token not in listed.text + api.get("/api/audit").text + admin.get("/tokens").text
    assert program.get("/api/instances", headers=bearer).status_code == 200

    api.delete("/api/tokens/a%2Fb")
    assert program.get("/api/instances", headers=bearer).status_code == 401


def test_the_api_explains_a_refusal_and_changes_nothing(api, admin, runtime):
    before, ada = everything_stored(runtime), {"name": "ada", "role": "viewer"}
    for method, path, body, status, cause in [
        ("POST", "/users", ada | {"password": "tiny"}, 400, "password"),
        ("POST", "/users", ada | {"password": PASSWORD, "name": "ROOT "}, 409, "already a user"),
        ("POST", "/users", ada | {"password": PASSWORD, "role": "boss"}, 400, '"viewer"'),
        ("PUT", "/users/root/role", {"role": "author"}, 409, "last admin"),
        ("DELETE", "/users/root", None, 409, "last admin"),
        ("PUT", "/users/ada/password", {"password": PASSWORD}, 404, 'no user named "ada"'),
        ("POST", "/tokens", ada | {"owner": "ada"}, 404, 'no user named "ada"'),
        ("POST", "/tokens", ada | {"name": "setup"}, 409, "already a token"),
        ("DELETE", "/tokens/ci", None, 404, 'no token named "ci"'),
    ]:
        response = api.open(f"/api{path}", method=method, json=body)

        assert (response.status_code, cause in response.json["message"]) == (status, True), response.text
        assert "tiny" not in response.text
    assert everything_stored(runtime) == before


def test_a_refused_form_keeps_the_name_and_not_the_password(admin):
    refused = admin.press(admin.page("/users"), "Add user", name="ROOT", password=PASSWORD, role="viewer")

    assert (refused.status_code, "already a user" in refused.text) == (409, True)
    assert (Page(refused).form("Add user")[1]["name"], PASSWORD in refused.text) == ("ROOT", False)


def test_an_admin_whose_page_is_stale_cannot_step_down_as_the_last(admin, runtime):
    accounts = Accounts(runtime)
    accounts.add_user("ada", PASSWORD, "admin", principal=ADMIN)
    page = admin.page("/users/root")
    accounts.remove_user("ada", principal=ADMIN)

    for button in ("Change role", "Remove"):
        refused = admin.press(page, button, role="viewer")

        assert (refused.status_code, "Nothing was changed" in refused.text) == (409, True)
    assert accounts.users(ADMIN) == [("root", "admin")]


def test_signing_out_ends_a_copy_of_the_cookie_too(admin):
    copy = copy_of(admin)

    admin.press(admin.page("/"), "Sign out")

    assert copy.get("/").status_code == 303


def test_changing_ones_password_needs_the_old_one_and_keeps_only_this_browser_in(app, runtime):
    ada = signed_in(app, runtime, "ada", "viewer")
    copy, page = copy_of(ada), ada.page("/password")
    typed = {"current": PASSWORD, "new": NEW_PASSWORD, "again": NEW_PASSWORD}
    for mistake, cause in [
        ({"current": "wrong horse"}, "not your current password"),
        ({"again": "battery stable"}, "differ"),
        ({"new": "short", "again": "short"}, "from 8 to"),
    ]:
        refused = ada.press(page, "Change password", **typed | mistake)
        assert (refused.status_code, cause in refused.text) == (400, True)

    assert "Password changed." in ada.press(page, "Change password", **typed).text
    assert (ada.get("/").status_code, copy.get("/").status_code) == (200, 303)
    assert sign_in(app, "ada", NEW_PASSWORD).status_code == 200


def test_wrong_passwords_bring_a_wait_that_spares_the_users_own_browser(app, admin, clock):
    admin.press(admin.page("/"), "Sign out")
    assert [sign_in(app, "root", "wrong horse").status_code for _ in range(5)] == [401] * 5

    refused = sign_in(app, "root", PASSWORD)

    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "2")
    assert "Try again in 2 s" in refused.text
    assert sign_in(app, "root", PASSWORD, admin).status_code == 200
    clock.advance(seconds=2)
    assert sign_in(app, "root", PASSWORD).status_code == 200


@pytest.mark.parametrize("url", ["/audit", "/api/audit"])
def test_only_an_admin_reads_where_people_signed_in_from(app, runtime, admin, url):
    author = signed_in(app, runtime, "ada", "author")

    assert ["127.0.0.1" in each.get(url).text for each in (admin, author)] == [True, False]


def test_without_sign_in_there_are_tokens_but_no_users(client):
    assert "Sign-in is off" in client.page("/tokens").text()
    assert [client.get(url).status_code for url in ("/users", "/password", "/api/users")] == [404] * 3
