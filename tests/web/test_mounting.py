"""Statedeck as a guest in another Flask app."""

import pytest
from flask import Flask, render_template_string, request
from flask_wtf import CSRFProtect
from jinja2 import StrictUndefined

from statedeck import InvalidArgumentError, MemoryStore, Runtime
from statedeck.operations.access.accounts import Accounts
from statedeck_web import Statedeck
from tests.support.principals import ADMIN
from tests.web.support import SHOP, Page, browser_on


@pytest.fixture
def host():
    app = Flask("host")
    app.secret_key = "the host's own"
    app.add_url_rule("/own/<path:rest>", "own", lambda rest: rest, methods=["GET", "POST"])
    return app


def mount(host, runtime, identity=("ada", "operator"), **options):
    Statedeck(host, runtime, **{"url_prefix": "/ops/flows", "identify": lambda: identity, **options})
    return browser_on(host)


def test_every_link_and_form_stays_under_the_prefix(host, runtime):
    runtime.publish(SHOP | {"name": "eu/refund"})
    browser = mount(host, runtime)

    started = Page(browser.press(browser.page("/ops/flows/workflows/eu%2Frefund/start"), "Start instance"))
    paid = Page(browser.press(started, "Send Pay"))

    assert paid.text("current-state") == "paid"
    assert "ada" in paid.text("history")
    for url in paid.links() | {each.get("src") for each in paid.all("*[@src]")}:
        with browser.get(url) as response:
            assert (url.startswith("/ops/flows/"), response.status_code) == (True, 200), url
    assert browser.get("/ops/flows/api/openapi.json").json["servers"] == [{"url": "/ops/flows"}]


def test_it_works_below_a_script_name(host, runtime):
    runtime.publish(SHOP | {"name": "eu/refund"})

    response = mount(host, runtime).get("/ops/flows/workflows/eu%2Frefund", base_url="http://localhost/site")

    assert "/site/ops/flows/workflows/eu%2Frefund/start" in Page(response).links()


@pytest.mark.parametrize("prefix", ["/ops/flows", "/"])
def test_the_hosts_own_routes_are_left_alone(host, runtime, prefix):
    response = mount(host, runtime, identity=None, url_prefix=prefix).post("/own/a%2Fb")

    assert (response.status_code, response.text) == (200, "a/b")
    assert "Content-Security-Policy" not in response.headers


def test_a_stranger_is_refused_and_there_is_no_sign_in_of_ours(host, runtime):
    browser = mount(host, runtime, identity=None)

    statuses = [browser.get(f"/ops/flows{path}").status_code for path in ("/", "/api/instances", "/setup")]

    assert statuses == [401, 401, 404]


def test_a_stranger_is_sent_to_the_hosts_sign_in(host, runtime):
    browser = mount(host, runtime, identity=None, sign_in_url="/login?app=1")

    assert browser.get("/ops/flows/expiring").location == "/login?app=1&next=%2Fops%2Fflows%2Fexpiring"


def test_identify_is_asked_for_each_request_and_an_unknown_role_gets_nothing(host, runtime):
    browser = mount(host, runtime, identify=lambda: ("ada", request.headers["Role"]))

    def status(role):
        return browser.get("/ops/flows/workflows/shop/start", headers={"Role": role}).status_code

    assert [status("operator"), status("viewer"), status("root")] == [200, 403, 500]


def test_the_hosts_error_pages_do_not_replace_the_apis_errors(host, runtime):
    for status in (401, 403, 404):
        host.register_error_handler(status, lambda error: ("The host's page", error.code))
    browser = mount(host, runtime, identity=("vi", "viewer"))

    assert browser.post("/ops/flows/api/workflows").json["statusCode"] == 403
    assert browser.get("/elsewhere").text == "The host's page"


def test_a_token_gets_past_the_hosts_csrf_protection(host, runtime):
    CSRFProtect(host)
    browser = mount(host, runtime)
    bearer = {"Authorization": f"Bearer {Accounts(runtime).create_token('ci', 'operator', principal=ADMIN)}"}

    def status(**headers):
        return browser.post(
            "/ops/flows/api/workflows", json={"workflowName": "shop"}, headers=headers
        ).status_code

    assert (status(**bearer), status()) == (201, 403)
    assert browser.post("/own/x").status_code == 400


def test_nothing_mounts_open_or_unsigned_by_accident(host, runtime):
    with pytest.raises(TypeError, match="identify"):
        Statedeck(host, runtime)
    with pytest.raises(InvalidArgumentError, match="identify must be a function"):
        Statedeck(host, runtime, identify=None)
    with pytest.raises(InvalidArgumentError, match="secret_key"):
        mount(Flask("keyless"), runtime)
    with pytest.raises(InvalidArgumentError, match="SQLite or PostgreSQL"):
        mount(host, Runtime(MemoryStore()))


def test_mounting_opens_no_database(host, open_runtime, tmp_path):
    mount(host, open_runtime(f"sqlite:///{tmp_path / 'later.db'}"))

    assert list(tmp_path.iterdir()) == []


def test_the_hosts_template_settings_and_ours_do_not_touch(host, runtime):
    host.jinja_options = {"undefined": StrictUndefined, "autoescape": False, "line_statement_prefix": "<"}
    host.context_processor(lambda: {"script": "the-hosts", "layout": "the-hosts"})
    host.add_url_rule("/mine", "mine", lambda: render_template_string("{{ script }} {{ link is defined }}"))
    runtime.publish(SHOP | {"name": "<b>"})
    browser = mount(host, runtime)

    ours = browser.get("/ops/flows/").text

    assert ("&lt;b&gt;" in ours, "<b><" in ours, "the-hosts" in ours) == (True, False, False)
    assert browser.get("/mine").text == "the-hosts False"


@pytest.mark.parametrize(
    ("given", "used"), [("", ""), ("flows/", "/flows"), ("/api", "/api"), ("/é tats/v1", "/%C3%A9%20tats/v1")]
)
def test_any_fixed_prefix_serves_pages_files_and_the_api(host, open_runtime, sqlite_url, given, used):
    browser = mount(host, open_runtime(sqlite_url), url_prefix=given)

    assert f"{used}/instances" in browser.page(f"{used}/").links()
    assert browser.get(f"{used}/api/definitions/absent").json["statusCode"] == 404
    with browser.get(f"{used}/assets/css/base.css") as sheet:
        assert sheet.mimetype == "text/css"


def test_a_prefix_with_a_variable_and_a_second_mount_are_refused(host, open_runtime, sqlite_url):
    runtime = open_runtime(sqlite_url)
    with pytest.raises(InvalidArgumentError, match="fixed, unescaped path"):
        mount(host, runtime, url_prefix="/<tenant>/flows")
    mount(host, runtime)
    with pytest.raises(InvalidArgumentError, match="already mounted"):
        mount(host, runtime, url_prefix="/again")


def test_a_page_leads_back_to_the_hosts_home_page_if_it_has_one(host, runtime):
    host.add_url_rule("/", "home", lambda: "Home")

    page = Page(mount(host, runtime).get("/ops/flows/", base_url="http://localhost/site"))

    assert (page.text("site"), page.all("*[@id='site']")[0].get("href")) == ("← Back to the site", "/site/")


@pytest.mark.parametrize("prefix", ["/ops/flows", "/"])
def test_a_host_with_no_home_page_gets_no_link_to_one(host, runtime, prefix):
    assert mount(host, runtime, url_prefix=prefix).page(f"{prefix.rstrip('/')}/").all("*[@id='site']") == []
