"""Every page and route, read with real data that is full of markup. New routes are found by themselves."""

import re
import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, urljoin, urlsplit
from xml.etree import ElementTree

import pytest

from tests.support.furnished import furnish, with_markup
from tests.web.support import NOBODY, Page, signed_in, words

# Parameters whose value chooses what kind of thing a page shows.
VIEWS = ("tab", "action", "state", "event", "format")
# Pressed last, since they take away what other forms are about.
ENDINGS = ("Remove", "Revoke", "Discard", "Publish", "Cancel", "Delete", "Sign out")


@pytest.fixture
def known(runtime, clock):
    return furnish(runtime, clock, with_markup)


@pytest.fixture
def admin(app, runtime, known):
    return signed_in(app, runtime, with_markup("admin"), "admin")


def addresses(app, known):
    """One for each route that takes GET."""
    described = app.test_client().get("/api/openapi.json").json["paths"].values()
    required = {
        f"statedeck.api.{path['get']['operationId']}": [
            p["name"] for p in path["get"]["parameters"] if p["required"]
        ]
        for path in described
        if "get" in path
    }
    for rule in app.url_map.iter_rules():
        if "GET" in rule.methods and rule.endpoint != "statedeck.static":
            names = {*rule.arguments, *required.get(rule.endpoint, ())}
            yield app.url_map.bind("").build(rule.endpoint, {name: known.get(name, "1") for name in names})


def kind_of(url):
    parts = urlsplit(url)
    return parts.path, frozenset(
        (name, value if name in VIEWS else "") for name, value in parse_qsl(parts.query)
    )


def read_everything(browser, known):
    """The answer to every route, and to each kind of link that leads on from those."""
    pending, seen, answers = list(addresses(browser.application, known)), set(), []
    while pending:
        url = pending.pop(0)
        # A draft that is not yet stored gets a new address at each visit.
        if kind_of(url) in seen or re.search(r"(png|pdf)(\?|$)|[?&](direction|commands|unfold|of)=", url):
            continue
        seen.add(kind_of(url))
        answers.append(answer := browser.get(url, follow_redirects=True, buffered=True))
        if answer.mimetype == "text/html" and not url.startswith("/design"):
            page = Page(answer)
            pending += sorted(page.links() | {each.get("hx-get") for each in page.all("*[@hx-get]")})
    return answers


def press_everything(browser, answers):
    """Each kind of form, with markup in every field that can be typed in, and then only as the reason."""
    presses = {}
    for page in [Page(each) for each in answers if each.mimetype == "text/html"]:
        for form in page.all("form[@method='post']"):
            inputs = [each for each in form.iter() if each.tag in ("input", "textarea") and each.get("name")]
            fields = {each.get("name"): each.get("value", words(each)) for each in inputs}
            typed = {
                each.get("name"): with_markup("typed") for each in inputs if each.get("type") != "hidden"
            }
            url = urljoin(page.url, form.get("action", ""))
            for button in form.iter("button"):
                pressed = {button.get("name"): button.get("value")} if button.get("name") else {}
                presses[urlsplit(url).path, words(button)] = url, fields | pressed, typed
    for key in sorted(presses, key=lambda key: [key[1].startswith(each) for each in reversed(ENDINGS)]):
        url, fields, typed = presses[key]
        for data in (fields | typed, fields | {"reason": with_markup("typed")}):
            yield browser.post(url, data=data, follow_redirects=True, buffered=True)


def live_markup(answer):
    if answer.mimetype not in ("text/html", "image/svg+xml"):
        return []
    root = Page(answer).root if answer.mimetype == "text/html" else ElementTree.fromstring(answer.data)
    return [
        (answer.request.url, each.tag)
        for each in root.iter()
        if any(name.endswith("x-evil") for name in (each.tag, *each.attrib))
        or any(
            value.startswith("javascript:") for name, value in each.attrib.items() if name.endswith("href")
        )
    ]


def changed_by_reading(browser, known, database):
    def rows():
        with closing(sqlite3.connect(database.removeprefix("sqlite:///"))) as connection:
            return set(connection.iterdump())

    before = rows()
    answers = read_everything(browser, known)
    # Who looked at a secret is recorded.
    return [row for row in rows() ^ before if "'reveal'" not in row], answers


def test_reading_changes_nothing_and_markup_stays_text(admin, known, database):
    changed, answers = changed_by_reading(admin, known, database)
    assert changed == []

    answers += press_everything(admin, answers)

    faults = [each for each in answers if each.status_code >= 500]
    assert [each.request.url for each in faults if "crashed, and was rolled back" not in each.text] == []
    assert [found for each in answers for found in live_markup(each)] == []
    shown = " ".join(Page(each).text() for each in answers if each.mimetype == "text/html")
    expected = (
        "name state event guard command description key field value code message crash reason actor typed"
    )
    assert [word for word in expected.split() if f"<x-evil>{word}'" not in shown] == []
    drawings = [each.data for each in answers if each.mimetype == "image/svg+xml"]
    assert any("{{7*7}}&amp;\\N" in words(ElementTree.fromstring(each)) for each in drawings)


def test_the_walk_notices_a_new_route_that_writes_on_get_or_forgets_to_escape(client, runtime, database):
    @client.application.get("/careless/<uuid>")
    def careless(uuid):
        return with_markup(runtime.create_instance("shop").uuid)

    changed, answers = changed_by_reading(client, {"uuid": NOBODY}, database)

    assert any("statedeck_instances" in row for row in changed)
    assert {url for each in answers for url, _ in live_markup(each)} == {
        f"http://localhost/careless/{NOBODY}"
    }
