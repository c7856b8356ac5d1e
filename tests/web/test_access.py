"""Promises about every route, checked by walking them all."""

import re

import pytest

from statedeck.operations.access.accounts import Accounts
from statedeck.principal import ROLES
from statedeck_web import create_app
from tests.support.principals import ADMIN
from tests.web.support import NOBODY, Page, browser_on, everything_stored, signed_in

PUBLIC = {"/healthz", "/readyz", "/sign-in", "/setup", "/api/openapi.json", "/api/definition.schema.json"}
OWN_ACCOUNT = {"/sign-out", "/password"}
FOREIGN = [
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    {"Sec-Fetch-Site": "same-site"},
    {"Origin": "http://localhost:1"},
    {"Origin": "null"},
    {"Origin": "http://["},
]


def routes(app):
    """Each route's method, its role, and an address that names nothing, so that a call does no work."""
    for rule in app.url_map.iter_rules():
        if rule.endpoint != "statedeck.static":
            url = re.sub(r"<any\((\w+)[^>]*>", r"\1", rule.rule)
            url = re.sub(r"<[^>]*>", NOBODY, re.sub(r"<int[^>]*>", "1", url))
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
                yield method, url, app.view_functions[rule.endpoint].statedeck_role


def test_every_route_declares_a_role_and_no_change_is_open_to_a_viewer(app):
    declared = list(routes(app))

    assert {role for *_, role in declared} <= {"public", *ROLES}
    assert {url for _, url, role in declared if role == "public"} == PUBLIC
    assert {url for method, url, role in declared if method != "GET" and role == "viewer"} == OWN_ACCOUNT
    assert {
        role for method, url, role in declared if method != "GET" and re.search("defin|draft|exam", url)
    } == {"author"}
    assert {role for _, url, role in declared if re.search("/(users|tokens)", url)} == {"admin"}


def test_a_route_that_declares_no_role_answers_nobody(app, runtime):
    app.add_url_rule("/forgotten", "statedeck.forgotten", lambda: "Open house")

    response = signed_in(app, runtime, "ada", "admin").get("/forgotten")

    assert (response.status_code, "Open house" in response.text) == (500, False)


def test_a_stranger_is_sent_to_sign_in_or_told_to_bring_a_token(app):
    stranger = browser_on(app)
    for method, url, role in routes(app):
        if role == "public":
            continue
        response = stranger.open(url, method=method)
        if url.startswith(("/api/", "/metrics")):
            assert (response.json["statusCode"], response.www_authenticate.type) == (401, "bearer"), url
        else:
            assert (response.status_code, response.location.split("?")[0]) == (303, "/sign-in"), url


def test_a_panel_gets_a_line_of_text_and_never_the_sign_in_page(app):
    response = browser_on(app).get("/instances", headers={"HX-Request": "true"})

    assert (response.status_code, response.text) == (401, "You are not signed in.")


@pytest.mark.parametrize("role", ROLES)
def test_a_role_is_let_into_its_own_routes_and_refused_the_rest(app, runtime, role):
    browser, program = signed_in(app, runtime, "ada", role), app.test_client()
    form_token = {"X-CSRFToken": browser.csrf_token()}
    bearer = {"Authorization": f"Bearer {Accounts(runtime).create_token('ci', role, principal=ADMIN)}"}

    for method, url, needed in sorted(routes(app), key=lambda route: route[1] == "/sign-out"):
        if needed == "public":
            continue
        responses = [browser.open(url, method=method, headers=form_token)]
        if url.startswith(("/api/", "/metrics")):
            responses.append(program.open(url, method=method, headers=bearer))
        for response in responses:
            if ROLES.index(role) >= ROLES.index(needed):
                assert response.status_code in (200, 201, 302, 303, 400, 404, 422), (method, url)
                assert url == "/sign-out" or "/sign-in" not in (response.location or "")
            else:
                assert (response.status_code, f"needs the role {needed}" in response.text) == (403, True), url


def test_a_viewer_is_offered_nothing_that_they_would_be_refused(app, runtime, order):
    viewer = signed_in(app, runtime, "vi", "viewer")
    for url in ("/", "/workflows/shop", "/workflows/shop/versions", "/instances", f"/instances/{order}"):
        page = viewer.page(url)

        assert [form.get("action") for form in page.all("form[@method='post']")] == ["/sign-out"]
        assert not [link for link in page.links() if re.search("/(design|start|import)", link)]


def test_every_unsafe_route_refuses_a_missing_or_borrowed_form_token(app, runtime):
    browser, borrowed = signed_in(app, runtime, "ada", "admin"), browser_on(app).csrf_token()
    before = everything_stored(runtime)
    for method, url, _ in routes(app):
        for token in (None, borrowed, "é") if method != "GET" else ():
            response = browser.open(url, method=method, data={"csrf_token": token})

            reason = "from an earlier session" if token and not url.startswith("/api/") else "CSRF token"
            assert (response.status_code, reason in response.text) == (403, True), url
    assert everything_stored(runtime) == before


@pytest.mark.parametrize("has_sign_in", [True, False])
def test_every_unsafe_route_refuses_another_site_even_with_a_good_token(app, client, runtime, has_sign_in):
    browser = signed_in(app, runtime, "ada", "admin") if has_sign_in else client
    token = {"X-CSRFToken": browser.csrf_token()}
    for method, url, _ in routes(browser.application):
        for foreign in FOREIGN if method != "GET" else ():
            response = browser.open(url, method=method, headers=token | foreign)

            assert (response.status_code, "another site" in response.text) == (403, True), (url, foreign)


def test_another_site_may_link_to_a_page_but_not_fetch_it(client):
    def status(mode):
        return client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": mode}).status_code

    assert (status("navigate"), status("no-cors")) == (200, 403)


@pytest.mark.parametrize("headers", [{}, {"Origin": "http://localhost"}, {"Sec-Fetch-Site": "same-origin"}])
def test_without_sign_in_a_program_needs_no_token_but_a_form_does(client, headers):
    assert client.post("/api/workflows", json={"workflowName": "shop"}, headers=headers).status_code == 201
    assert client.post("/workflows/shop/start", headers=headers).status_code == 403


def test_without_sign_in_every_route_refuses_a_foreign_host(client):
    calls = [(method, url) for method, url, _ in routes(client.application)] + [("GET", "/assets/logo.svg")]
    for method, url in calls:
        for host in ("shop.example", "localhost.shop.example"):
            response = client.open(url, method=method, headers={"Host": host})

            assert (response.status_code, "not trusted" in response.text) == (400, True), (url, host)


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1:8000", "[::1]:8000", "desk:8000"])
def test_without_sign_in_loopback_and_the_named_host_are_answered(runtime, host):
    client = create_app(runtime, open_to_hosts=["desk"]).test_client()

    assert client.get("/", headers={"Host": host}).status_code == 200


def test_every_response_carries_the_policy(app, client):
    others = [("GET", "/assets/logo.svg"), ("GET", "/nowhere"), ("PUT", "/"), ("GET", "/workflows//shop")]
    for browser in (client, browser_on(app)):
        for method, url, *_ in [*routes(app), *others]:
            with browser.open(url, method=method) as response:
                policy = response.headers.get("Content-Security-Policy", "")

                assert "default-src 'none'; script-src 'self';" in policy, url
                assert "unsafe" not in policy
                assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_no_page_has_inline_script_or_style_or_loads_from_elsewhere(app, client, order):
    urls = ["/", "/instances", "/expiring", "/import", "/design", f"/instances/{order}"]
    urls += [f"/workflows/shop{rest}" for rest in ("", "/start", "/versions", "/transitions")]
    urls += [f"/workflows/shop/design?tab={tab}" for tab in ("design", "source", "table", "review")]
    pages = [*map(client.page, urls), browser_on(app).page("/sign-in"), Page(client.get("/nowhere"))]
    loaded = set()
    for page in pages:
        for element in page.root.iter():
            assert not [name for name in element.attrib if re.match("on|hx-on|style$", name)], page.url
            assert element.tag != "style"
            if element.tag == "script" and element.get("type") != "application/json":
                assert "src" in element.attrib and len(element) == 0, page.url
            if element.tag in ("script", "link", "img"):
                loaded.add(element.get("src") or element.get("href"))

    for url in loaded - {None}:
        with client.get(url) as response:
            assert (url.startswith("/assets/"), response.status_code) == (True, 200), url
