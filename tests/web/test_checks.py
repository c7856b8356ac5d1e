"""The check that comes before every view, rule by rule, on an app that has only a few plain routes."""

import time
from unittest.mock import patch

import pytest
from flask import Flask, request
from flask_wtf.csrf import generate_csrf

from statedeck import InvalidArgumentError, WorkflowError, limits
from statedeck.operations.access.accounts import Accounts
from statedeck.principal import ROLES, NotAllowedError, read_role
from statedeck_web import Statedeck, access
from tests.support.principals import ADMIN

ADA = ("ada", "operator")


class WithoutPages(Statedeck):
    blueprints = ()


@pytest.fixture
def visit(open_runtime, sqlite_url):
    """Gives a client of an app whose routes, such as /in/api/operator, answer with the caller's name."""

    def visit(identify=lambda: ADA):
        app = Flask("host")
        app.config.update(SECRET_KEY="key", TESTING=True)
        WithoutPages(app, open_runtime(sqlite_url), "/in", identify=identify)
        app.before_request(access.check_request)
        app.register_error_handler(NotAllowedError, lambda error: (str(error), error.http_status))

        def add(path, role, view):
            app.add_url_rule(f"/in/{path}", path, access.requires(role)(view), methods=["GET", "POST"])

        for role in ROLES:
            add(role, role, lambda: access.caller().name)
            add(f"api/{role}", role, lambda: access.caller().name)
        add("metrics", "viewer", lambda: access.caller().name)
        add("api/size", "viewer", lambda: str(len(request.form.get("text") or request.data)))
        add("form", "public", lambda: generate_csrf())
        return app.test_client()

    return visit


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(("role", "opens"), [("viewer", 1), ("operator", 2), ("author", 3), ("admin", 4)])
def test_a_role_opens_its_own_routes_and_those_below(visit, role, opens):
    client = visit(lambda: ("ada", role))

    assert [client.get(f"/in/{each}").status_code for each in ROLES] == [200] * opens + [403] * (4 - opens)
    assert client.get("/in/viewer").text == "ada"


def test_a_role_that_does_not_exist_is_named_and_opens_nothing(visit):
    with pytest.raises(WorkflowError, match="'root', which is not one of viewer, operator"):
        visit(lambda: ("ada", "root")).get("/in/viewer")
    with pytest.raises(InvalidArgumentError, match='"root"'):
        read_role("root")
    assert read_role("author") == "author"


def test_a_stranger_gets_only_what_is_public_and_a_program_is_told_what_to_send(visit):
    stranger = visit(lambda: None)
    page, api = stranger.get("/in/viewer"), stranger.get("/in/api/viewer")

    assert (page.status_code, "WWW-Authenticate" in page.headers) == (401, False)
    assert (api.status_code, api.www_authenticate.type) == (401, "bearer")
    assert "statedeck token create" in api.text
    assert stranger.get("/in/form").status_code == 200
    assert stranger.get("/in/assets/logo.svg", buffered=True).status_code == 200


def test_a_token_counts_only_for_the_api_and_the_metrics_and_needs_no_form(visit, open_runtime, sqlite_url):
    client, token = (
        visit(),
        bearer(Accounts(open_runtime(sqlite_url)).create_token("ci", "viewer", principal=ADMIN)),
    )

    names = [client.get(f"/in/{path}", headers=token).text for path in ("api/viewer", "metrics", "viewer")]
    assert names == ["token:ci", "token:ci", "ada"]
    assert client.post("/in/api/viewer", headers=token | {"Origin": "http://shop.example"}).status_code == 200
    assert client.get("/in/api/operator", headers=token).status_code == 403
    for wrong in ("", "sd_unknown", "a=b"):
        refusal = client.get("/in/api/viewer", headers=bearer(wrong))
        assert (refusal.status_code, "revoked" in refusal.text) == (401, True)


def test_a_proxys_basic_sign_in_is_not_taken_for_a_token(visit):
    client = visit()

    assert client.get("/in/api/viewer", auth=("ada", "secret")).text == "ada"
    assert client.post("/in/api/viewer", auth=("ada", "secret")).status_code == 403


def test_without_sign_in_a_token_means_nothing_and_only_a_page_needs_a_form(visit):
    client = visit(access.anyone)

    assert client.post("/in/api/admin", headers=bearer("unknown")).text == "local"
    assert client.post("/in/api/admin", headers=bearer("unknown") | {"Origin": "null"}).status_code == 403
    assert client.post("/in/admin").status_code == 403


@pytest.mark.parametrize("path", ["/in/viewer", "/in/api/viewer", "/in/form"])
def test_a_change_needs_this_browsers_form_token_in_a_header_or_a_field(visit, path):
    client = visit()
    token, borrowed = client.get("/in/form").text, visit().get("/in/form").text

    assert client.post(path, headers={"X-CSRFToken": token}).status_code == 200
    assert client.post(path, data={"csrf_token": token}).status_code == 200
    assert client.post(path, data={"csrf_token": borrowed}).status_code == 403
    assert client.post(path).status_code == 403


@pytest.mark.parametrize(("days", "status"), [(29, 200), (31, 403)])
def test_a_form_stays_good_for_thirty_days(visit, days, status):
    client = visit()
    client.application.permanent_session_lifetime = 365 * 86_400
    token = client.get("/in/form").text

    with patch("time.time", return_value=time.time() + days * 86_400):
        assert client.post("/in/viewer", data={"csrf_token": token}).status_code == status


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("GET", {"Sec-Fetch-Site": "same-origin", "Origin": "http://behind.a.proxy"}, 200),
        ("GET", {"Sec-Fetch-Site": "none"}, 200),
        ("GET", {"Sec-Fetch-Site": "same-site"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
        ("POST", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 403),
        ("POST", {"Origin": "http://localhost"}, 200),
        ("POST", {"Origin": "http://localhost:1"}, 403),
        ("POST", {"Origin": "http://shop.example/http://localhost"}, 403),
    ],
)
def test_another_site_may_only_link(visit, method, headers, status):
    assert visit(access.anyone).open("/in/api/viewer", method=method, headers=headers).status_code == status


def test_a_body_may_fill_the_limit_and_no_more(visit, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1_000)
    client = visit(access.anyone)

    assert client.post("/in/api/size", data="x" * 1_000).text == "1000"
    assert client.post("/in/api/size", data="x" * 1_001).status_code == 413


def test_a_query_must_be_utf8(visit):
    assert visit().get("/in/viewer", environ_overrides={"QUERY_STRING": "q=\xff"}).status_code == 400


def test_an_app_has_a_sign_in_of_its_own_only_with_our_form(visit, app):
    with visit().application.app_context():
        assert not access.has_own_sign_in()
    with app.app_context():
        assert access.has_own_sign_in()
