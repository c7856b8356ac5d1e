"""Requests that are sent now and answered later, so that hundreds need no threads."""

import json
import selectors
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

from tests.support.server import Server, clean_environment

# An answer that needs a held command to end never comes, so this only has to outlast a busy machine.
PATIENCE = 20


class Request(HTTPConnection):
    def __init__(self, server, method, path, body=None, **headers):
        super().__init__(server.url.removeprefix("http://"), timeout=PATIENCE)
        self.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)

    def answer(self):
        response = self.getresponse()
        response.text = response.read().decode()
        self.close()
        return response

    def is_answered(self):
        with selectors.DefaultSelector() as selector:
            selector.register(self.sock, selectors.EVENT_READ)
            return bool(selector.select(0))


class Site(Server):
    """`statedeck serve` on the application in app.py."""

    def __init__(self, folder, database, *options, command=None, **variables):
        paths = f"{Path(__file__).parents[2]}:{clean_environment().get('PYTHONPATH', '')}"
        environment = clean_environment(STATEDECK_DB=database, PYTHONPATH=paths, **variables)
        how = {"environment": environment} | ({"command": command} if command else {})
        super().__init__(folder, "--no-auth", "--app", "tests.serving.app", *options, **how)
        self._requests = ExitStack()

    def ask(self, method, path, body=None, **headers):
        request = Request(self, method, path, body, **headers)
        self._requests.callback(request.close)
        return request

    def status_of(self, path):
        return self.ask("GET", path).answer().status

    def create(self, workflow):
        answer = self.ask("POST", "/api/workflows", {"workflowName": workflow}).answer()
        assert answer.status == 201, answer.text
        return json.loads(answer.text)["uuid"]

    def send(self, uuid, **body):
        return self.ask("POST", f"/api/workflows/{uuid}/events/Go", body)

    def held(self):
        """How many commands have started to wait."""
        return len(list(self.folder.glob("held-*")))

    def release(self):
        (self.folder / "release").touch()

    def refuses_connections(self):
        try:
            self.ask("GET", "/healthz").close()
        except ConnectionError:
            return True
        return False

    def wait(self):
        return self._process.wait(PATIENCE)

    def assert_all_else_goes_on(self):
        for path in ("/healthz", "/readyz", "/", "/instances", "/api/instances", "/assets/logo.svg"):
            assert self.status_of(path) == 200, path
        assert self.send(self.create("quick")).answer().status == 201

    def __exit__(self, *error):
        self.release()
        self._requests.close()
        super().__exit__(*error)
