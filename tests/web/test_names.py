"""Any name works in every link, form and route, and none is ever read as markup."""

import http.client
import json
from urllib.parse import urljoin, urlsplit

import pytest

from tests.support.server import Server
from tests.web.support import Page, segment

# A workflow, an event and a key.
NAMES = [
    ("eu/refund #2", "approve/reject?", "a%2Fb +1"),
    (".", "..", "."),
    ("..", ".", ".."),
    ("%", "%2", "100%"),
    ("/", "//a/../", "/start/"),
    ("审批/é", "a\\b;c=d&e", "ключ/😀"),
]
MARKUP = "<x-evil a='1'>\"x-evil=\"{{7*7}}</script></textarea>&amp;"


def definition(workflow, event):
    waiting = {
        "events": {
            event: {"targetState": event},
            "Late": {"timeout": {"afterHours": 1}, "targetState": event},
        }
    }
    return {"name": workflow, "initialState": "a/b ?", "states": {"a/b ?": waiting, event: {}}}


def as_a_browser_follows(link):
    """Without its "." and ".." segments, or its fragment."""
    return urlsplit(urljoin("http://localhost/", link))._replace(scheme="", netloc="", fragment="").geturl()


def crawl(client, start):
    """Every page that links lead to, each of which must open. One view of a page stands for the rest."""
    pages, pending, seen = [], [start], set()
    while pending:
        url = as_a_browser_follows(pending.pop())
        path, _, query = url.partition("?")
        is_a_view = any(f"{name}=" in query for name in ("direction", "commands"))
        if url in seen or is_a_view or path == "/design" or path.endswith(("png", "pdf")):
            continue
        seen.add(url)
        response = client.get(url, follow_redirects=True)
        assert response.status_code == 200, url
        if response.mimetype == "text/html":
            pages.append(Page(response))
            # A draft that is not yet stored gets a new address at each visit.
            links = [] if path.startswith("/drafts") else pages[-1].links()
            pending += [urljoin(url, link) for link in links]
    return pages


@pytest.mark.parametrize(("workflow", "event", "key"), NAMES)
def test_every_link_and_form_works(client, runtime, workflow, event, key):
    runtime.publish(definition(workflow, event))
    (start,) = [
        a.get("href") for a in client.page("/").all("a") if a.get("aria-label") == f"Start {workflow}"
    ]

    started = Page(client.press(client.page(as_a_browser_follows(start)), "Start instance", key=key))
    assert len(crawl(client, "/")) > 10
    moved = Page(client.press(started, f"Send {event}"))

    assert moved.text("current-state") == event
    found = client.get("/find", query_string={"q": key})
    assert found.location == f"/instances/{runtime.find_by_key(workflow, key).uuid}"


def test_every_route_works_through_the_real_server(tmp_path):
    with Server(tmp_path, "--no-auth", "--no-worker") as server:
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)

        def call(method, path, body=None):
            connection.request(method, path, body and json.dumps(body))
            response = connection.getresponse()
            text = response.read().decode()
            assert response.status in (200, 201), (path, text)
            return json.loads(text) if path.startswith("/api") else text

        for workflow, event, key in NAMES:
            call("POST", "/api/definitions", definition(workflow, event))
            call("POST", "/api/workflows", {"workflowName": workflow, "key": key})
            other = call("POST", "/api/workflows", {"workflowName": workflow})["uuid"]
            by_key = f"/api/instances/by-key/{segment(workflow)}/{segment(key)}"

            assert call("GET", f"/api/definitions/{segment(workflow)}")["name"] == workflow
            assert call("GET", by_key)["key"] == key
            assert call("POST", f"{by_key}/events/{segment(event)}")["toState"] == event
            assert call("POST", f"/api/workflows/{other}/events/{segment(event)}")["toState"] == event
            assert f"/workflows/{segment(workflow)}/start" in call("GET", f"/workflows/{segment(workflow)}")
        connection.close()


def test_markup_stays_text_on_every_page(client, runtime):
    name, data = MARKUP, {MARKUP: MARKUP}

    @runtime.command(name)
    def command(subject, ctx):
        ctx.context["copy"] = subject
        if subject == {}:
            raise RuntimeError(MARKUP)

    runtime.guard(name)(lambda subject, ctx: True)
    field = {"title": MARKUP, "description": MARKUP, "enum": [MARKUP], "default": MARKUP}
    event = {"guard": {"name": name}, "commands": [{"name": name, "metadata": data}], "targetState": name}
    event |= {"description": MARKUP, "timeout": {"afterHours": 1}}
    ask = {"input": {"type": "object", "properties": {MARKUP: field}}, "targetState": name}
    state = {"description": MARKUP, "context": data, "events": {name: event, "Ask": ask}}
    document = {"name": name, "description": MARKUP, "initialState": name, "states": {name: state}}
    runtime.publish(document | {"description": "Plain"})
    runtime.publish(document, actor=MARKUP, note=MARKUP)
    uuid = runtime.create_instance(name, data, data, key=MARKUP, actor=MARKUP).uuid
    runtime.trigger_event(uuid, name, data, data, actor=MARKUP, reason=MARKUP)
    form = client.page(f"/instances/{uuid}")

    pages = [
        Page(client.press(form, f"Send {name}", subject=typed, reason=MARKUP)) for typed in ("{}", MARKUP)
    ]
    pages += [
        Page(client.get(url, query_string={"q": MARKUP, "state": "x" + MARKUP}))
        for url in ("/instances", "/find")
    ]
    pages += [Page(client.get(f"/workflows/x{segment(MARKUP)}")), *crawl(client, "/")]

    for page in pages:
        assert [each.tag for each in page.root.iter() if "x-evil" in (each.tag, *each.attrib)] == [], page.url
    assert sum(MARKUP in page.text() for page in pages) > 10
