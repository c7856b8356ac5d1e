"""The four ways in, behind the same two methods. Each raises Refused with what its user would read."""

import io
import json
from pathlib import Path

from click.testing import CliRunner

from statedeck import Runtime, WorkflowError
from statedeck.cli import main
from statedeck.definition import read_text
from statedeck.operations.authoring.drafts import Drafts
from statedeck_web import create_app
from tests.web.support import Page, browser_on, words


class Refused(Exception):
    pass


class Interface:
    def __init__(self, url, folder):
        self.url, self.folder = url, Path(folder)
        self.runtime = Runtime(url)

    def publish(self, text):
        """Takes JSON or YAML."""
        raise NotImplementedError

    def start(self, context="{}", key="first"):
        """Starts the workflow "order". The context is JSON text, since Python cannot write all of it."""
        raise NotImplementedError


class Python(Interface):
    def publish(self, text):
        self._call(self.runtime.publish, read_text(text))

    def start(self, context="{}", key="first"):
        self._call(self.runtime.create_instance, "order", _as_python(context), key=key)

    def _call(self, method, *arguments, **options):
        try:
            method(*arguments, **options)
        except WorkflowError as error:
            raise Refused(str(error)) from None


def _as_python(text):
    try:
        return json.loads(text)
    except RecursionError:  # Deeper than the parser goes, but a program can still build it.
        lists = []
        for _ in range(text.count("[")):
            lists = [lists]
        return {"a": lists}


class _Web(Interface):
    def __init__(self, url, folder):
        super().__init__(url, folder)
        self.browser = browser_on(create_app(self.runtime, open_to_hosts=[]))


class Api(_Web):
    def publish(self, text):
        self._post("/api/definitions", text)

    def start(self, context="{}", key="first"):
        self._post("/api/workflows", f'{{"workflowName": "order", "key": "{key}", "context": {context}}}')

    def _post(self, path, body):
        answer = self.browser.post(path, data=body, content_type="application/json")
        assert answer.status_code < 500
        if answer.status_code != 201:
            raise Refused(answer.json["message"])


class Pages(_Web):
    def publish(self, text):
        draft_page = self._post("/import", file=(io.BytesIO(text.encode()), "order")).location
        draft = Drafts(self.runtime).get(draft_page.rpartition("/")[2])
        self._post(f"/drafts/{draft.id}/publish", revision=draft.revision)

    def start(self, context="{}", key="first"):
        self._post("/workflows/order/start", context=context, key=key)

    def _post(self, path, **fields):
        """A form that is accepted leads on to another page."""
        answer = self.browser.post(path, data=fields | {"csrf_token": self.browser.csrf_token("/import")})
        assert answer.status_code < 500
        if answer.status_code != 303:
            (main,) = Page(answer).all("main")
            raise Refused(words(main))
        return answer


class CommandLine(Interface):
    def publish(self, text):
        self._run("publish", self._file(text))

    def start(self, context="{}", key="first"):
        self._run("start", "order", "--key", key, "--context", f"@{self._file(context)}")

    def _file(self, text):
        (self.folder / "input").write_text(text, encoding="utf-8")
        return str(self.folder / "input")

    def _run(self, *arguments):
        done = CliRunner().invoke(main, [*arguments, "--db", self.url], catch_exceptions=False)
        if done.exit_code:
            raise Refused(done.stderr)
