"""Finds every form of the app by following its links, and serves each on a fresh copy of a full database."""

import re
import shutil
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urljoin, urlsplit

from flask import request
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

from statedeck import CommandResult, Runtime
from statedeck.examples import register_handlers
from statedeck.operations.access.accounts import Accounts
from statedeck.store.jobs import TIMER, Job
from statedeck.testing import FakeClock
from statedeck_web import create_app
from tests.support.depot import TWO_TRIES, Depot
from tests.support.furnished import furnish
from tests.support.principals import ADMIN
from tests.web.support import PASSWORD, Page, browser_on, signed_in, words

BUTTONS = "form[method=post] button:not([type=button], [disabled])"
# By a field's name, where a few words would be refused.
_TYPED = dict.fromkeys(("subject", "context", "metadata"), '{"a": 1}') | {
    "text": "stateDiagram-v2\n[*] --> open",
    "amount": "2",
    "count": "1",
    "rate": "5",
    "stop_after": "5",
}
_MOST_ALIKE = 2  # Pages that differ only in what they are about, other than instances.
_BAD_GATEWAY = Response('<link rel="icon" href="data:,">Bad gateway', 502, mimetype="text/html")


class Button(NamedTuple):
    """`index` is its place among the BUTTONS of the page."""

    database: Path
    page: str
    index: int
    label: str
    action: str


class Site:
    """A server in this process, which notes each view that a post reaches, and can hold or lose an answer."""

    def __init__(self, folder):
        self._folder, self._numbers, self._runtime, self._known = folder, count(), None, set()
        self._clock = FakeClock(datetime.now(UTC) - timedelta(hours=2, minutes=5))
        self.may_answer, self.loses_answers = threading.Event(), False
        self.may_answer.set()
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.open()
        admin = signed_in(self.app, self._runtime, "ada", "admin")
        cookie = admin.get_cookie(self.app.config["SESSION_COOKIE_NAME"])
        self.cookie = {"name": cookie.key, "value": cookie.value, "url": self.url}
        self.empty = self.database
        self.open(self.empty)
        self._furnish()
        self.furnished = self.database

    def _furnish(self):
        furnish(self._runtime, self._clock)
        depot = Depot(self._runtime, self._clock)
        depot.parked()
        hung, now = depot.parcel(), self._clock.now()
        with self._runtime.services.transaction() as transaction:  # As if a worker had hung in its timeout.
            running = {"attempts": 1, "started_at": now - timedelta(minutes=2), "lease_token": "held"}
            transaction.write(Job(TIMER, hung, now + timedelta(days=1), hung, **running))
        depot.family(0)
        depot.join("refuse")
        Accounts(self._runtime).add_user("grace", PASSWORD, "admin", principal=ADMIN)

    def open(self, database=None):
        """Serves a copy of the database from now on, or a new one."""
        if self._runtime:
            self._runtime.close()
        self.database = self._folder / f"{next(self._numbers)}.db"
        for file in self._folder.glob(f"{database.name}*") if database else ():
            shutil.copy(file, self._folder / file.name.replace(database.name, self.database.name))
        self._runtime = Runtime(f"sqlite:///{self.database}", clock=self._clock, execution_retry=TWO_TRIES)
        register_handlers(self._runtime)
        if "parcel" in self._runtime.store.list_versions():
            Depot(self._runtime, self._clock)
            # Unlike those that furnished it, these let every event succeed.
            self._runtime.command("command")(lambda subject, ctx: CommandResult(ok=True))
            self._runtime.guard("guard")(lambda subject, ctx: True)
        self.app, self.arrived, self.acted, self.statuses = create_app(self._runtime), [], [], []
        for endpoint, view in list(self.app.view_functions.items()):
            self.app.view_functions[endpoint] = self._noting(view)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._runtime.close()

    def _noting(self, view):
        def noted(**arguments):
            if request.method == "POST":
                self.acted.append(request.endpoint)
            return view(**arguments)

        vars(noted).update(vars(view))
        return noted

    def _serve(self, environ, start_response):
        if environ["REQUEST_METHOD"] != "POST":
            return self.app(environ, start_response)
        is_lost = self.loses_answers
        self.arrived.append(environ["PATH_INFO"])
        answer = Response.from_app(self.app, environ, buffered=True)
        self.statuses.append(answer.status_code)
        self.may_answer.wait(60)
        return (_BAD_GATEWAY if is_lost else answer)(environ, start_response)

    def endpoint(self, url, method="GET"):
        return self.app.url_map.bind("").match(urlsplit(url).path, method)[0]

    def all_buttons(self):
        """The caller adds those that pressing one brings up, as Pause does Resume."""
        self.open(self.empty)
        found = self.new_buttons("/") + self.new_buttons("/sign-in")
        self.open(self.furnished)
        return found + self.new_buttons("/", follow_links=True)

    def new_buttons(self, start, *, follow_links=False):
        """Those that post, and are unlike any found before."""
        admin, waiting, seen, alike, found = browser_on(self.app), [start], {start}, Counter(), []
        admin.set_cookie(self.cookie["name"], self.cookie["value"])
        for url in waiting:
            query = [
                pair if pair[0] in ("action", "tab") else pair[0] for pair in parse_qsl(urlsplit(url).query)
            ]
            alike[kind := (self.endpoint(url), *query)] += 1
            if ".api." in kind[0] or (alike[kind] > _MOST_ALIKE and kind != ("statedeck.instance.detail",)):
                continue
            with admin.get(url, follow_redirects=True) as response:
                if response.mimetype != "text/html":
                    continue
                page = Page(response)
            found += self._new_buttons_on(page)
            links = {urljoin(url, link).partition("#")[0] for link in page.links() if link[0] in "/?"}
            waiting += sorted(links - seen) if follow_links else []
            seen |= links
        return found

    def _new_buttons_on(self, page):
        url = page.url.removeprefix("http://localhost")
        buttons = [
            (form, button)
            for form in page.all("form[@method='post']")
            for button in form.iter("button")
            if button.get("type") != "button" and "disabled" not in button.attrib
        ]
        for index, (form, button) in enumerate(buttons):
            action, label = self.endpoint(form.get("action", url), "POST"), words(button)
            if (kind := (action, re.sub(r"\d+|(?<=^Send ).*|(?<=^Fire ).*", "", label))) not in self._known:
                self._known.add(kind)
                yield Button(self.database, url, index, label, action)


def fill_in(page, site, button):
    """Opens the button's page and types in all its form's fields. Gives the button and those fields."""
    page.goto(site.url + button.page)
    pressable = page.locator(BUTTONS).nth(button.index)
    pressable.evaluate("element => { for (; element; element = element.parentElement) element.open = true; }")
    form = pressable.locator("xpath=ancestor::form")
    fields = form.locator("textarea, input:not([type]):visible, [type=text], [type=password]").all()
    for field in fields:
        name, is_secret = field.get_attribute("name"), field.get_attribute("type") == "password"
        is_own_name = field.get_attribute("autocomplete") == "username"
        field.fill(PASSWORD if is_secret else "ada" if is_own_name else _TYPED.get(name, "Typed here"))
    for box in form.locator("[type=checkbox][required]").all():
        box.check()
    return pressable, fields
