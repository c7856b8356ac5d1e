"""A small shop to run, and a way to use pages as a person does: by their links and forms."""

from html.parser import HTMLParser
from urllib.parse import quote, urlsplit
from xml.etree.ElementTree import Element, SubElement

import pytest
from flask.testing import FlaskClient

from statedeck import CommandResult
from statedeck.operations.access.accounts import Accounts
from statedeck.store.rows import INSTANCE_COLUMNS
from tests.support.principals import ADMIN

PASSWORD = "correct horse"
NOBODY = "00000000-0000-4000-8000-000000000000"
_VOID_TAGS = {"meta", "link", "input", "img", "br", "hr"}

on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)

SHOP = {
    "name": "shop",
    "initialState": "open",
    "states": {
        "open": {
            "events": {
                "Pay": {"commands": [{"name": "charge"}], "targetState": "paid", "errorState": "declined"},
                "Note": {"commands": [{"name": "charge"}]},
                "Hold": {"guard": {"name": "isAllowed"}, "targetState": "held", "metadata": {"token": "ui"}},
                "Expire": {"timeout": {"afterHours": 1}, "targetState": "expired"},
            }
        },
        "held": {"events": {"Release": {"targetState": "open"}}},
        "declined": {"events": {"Retry": {"targetState": "open"}}},
        "paid": {},
        "expired": {},
    },
}


def open_shop(runtime):
    """Publishes SHOP. The subject tells its command and guard how to answer."""

    @runtime.command("charge")
    def charge(subject, ctx):
        if subject == "crash":
            raise RuntimeError("The gateway is on fire.")
        if subject == "decline":
            return CommandResult(ok=False, code="DECLINED", message="No funds.")
        ctx.context["got"] = subject
        return CommandResult(ok=True, code="CHARGED")

    runtime.guard("isAllowed")(lambda subject, ctx: subject != "refuse")
    runtime.publish(SHOP)
    return runtime


def segment(name):
    """A name as the manual says to write it in a path."""
    return quote(name, safe="") + ("%7F" if name in (".", "..") else "")


def everything_stored(runtime):
    """For showing that a refusal changed nothing. That an attempt failed is recorded, and is left out."""
    columns = dict.fromkeys(("definitions", "history", "receipts", "users", "tokens", "drafts"), "*")
    queries = (
        f"SELECT {names} FROM statedeck_{table}"
        for table, names in (columns | {"instances": INSTANCE_COLUMNS}).items()
    )
    return [sorted(map(repr, runtime.store.read(query))) for query in queries]


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        # The path of request.url has lost the escapes in a name.
        path = urlsplit(response.request.environ["REQUEST_URI"]).path
        self.url = urlsplit(response.request.url)._replace(path=path).geturl()
        self.root = Element("page")
        self._open = [self.root]
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        element = SubElement(self._open[-1], tag, {name: value or "" for name, value in attrs})
        if tag not in _VOID_TAGS:
            self._open.append(element)

    def handle_endtag(self, tag):
        if any(element.tag == tag for element in self._open):
            while self._open.pop().tag != tag:
                pass

    def handle_data(self, data):
        SubElement(self._open[-1], "_text").text = data

    def all(self, path):
        return self.root.findall(f".//{path}")

    def text(self, element_id=None):
        (element,) = self.all(f"*[@id='{element_id}']") if element_id else [self.root]
        return words(element)

    def links(self):
        return {a.attrib["href"] for a in self.all("a[@href]") if not a.attrib["href"].startswith("#")}

    def form(self, button):
        """The address and the fields of the form that has this button."""
        (form,) = [form for form in self.all("form") if button in map(words, form.iter("button"))]
        fields = {each.attrib["name"]: each.get("value", "") for each in form.iterfind(".//input[@name]")}
        fields |= {each.attrib["name"]: "".join(each.itertext()) for each in form.iter("textarea")}
        return form.get("action", self.url), fields


def words(element):
    return " ".join("".join(element.itertext()).split())


class Browser(FlaskClient):
    def page(self, url, status=200):
        response = self.get(url, follow_redirects=True)
        assert response.status_code == status, response.text
        return Page(response)

    def press(self, page, button, **typed):
        url, fields = page.form(button)
        return self.post(url, data=fields | typed, follow_redirects=True)

    def csrf_token(self, url="/"):
        return Page(self.get(url, follow_redirects=True)).all("meta[@name='csrf-token']")[0].get("content")


def browser_on(app):
    app.test_client_class = Browser
    return app.test_client()


def signed_in(app, runtime, name, role):
    Accounts(runtime).add_user(name, PASSWORD, role, principal=ADMIN)
    browser = browser_on(app)
    assert browser.press(browser.page("/sign-in"), "Sign in", name=name, password=PASSWORD).status_code == 200
    return browser
