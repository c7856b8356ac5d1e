"""One installed Statedeck, as a team runs it: a server that asks for sign-in, and a separate worker."""

import json
import os
import re
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest


class Product:
    """All that a check may use. Each check names its own workflows, since they share a database."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("STATEDECK_")
        } | {"STATEDECK_DB": os.environ["GATE_DATABASE"], "STATEDECK_LOG_FORMAT": "json"}

    def cli(self, *arguments, exits=0, input=None):
        """What the command printed."""
        process = self._launch(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate(input, timeout=120)
        assert process.returncode == exits, output + errors
        return output.strip()

    def api(self, route, body=None, status=None):
        """The reply to a route such as "GET /instances", which must succeed unless a status is given."""
        method, path = route.split(" ", 1)
        reply = self.program.request(method, f"/api{path}", json=body)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json()

    def file(self, name, document):
        (self.folder / name).write_text(json.dumps(document), encoding="utf-8")
        return name

    def publish(self, name, /, **states):
        """The first state is the initial one."""
        return self.api("POST /definitions", self.definition(name, **states))

    def definition(self, name, /, **states):
        return {"name": name, "initialState": next(iter(states)), "states": states}

    def start(self, workflow, **fields):
        return self.api("POST /workflows", {"workflowName": workflow, **fields})["uuid"]

    def send(self, uuid, event, status=None, **fields):
        return self.api(f"POST /workflows/{uuid}/events/{event}", fields, status)

    def state(self, uuid):
        return self.api(f"GET /workflows/{uuid}")["currentState"]

    def events(self, uuid):
        return [step["eventName"] for step in reversed(self.api(f"GET /workflows/{uuid}/history"))]

    def log(self, service):
        return [json.loads(line) for line in (self.folder / f"{service}.log").read_text().splitlines()]

    def until(self, check):
        """Waits for what the worker does in its own time."""
        for _ in range(600):
            if check():
                return
            time.sleep(0.1)
        pytest.fail(f"It never happened. The worker logged: {self.log('worker')}")

    def _launch(self, arguments, **streams):
        command = [os.environ["GATE_COMMAND"], *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True, **streams
        )

    @contextmanager
    def running(self, service, *options, ready):
        log = self.folder / f"{service}.log"
        with log.open("a") as errors, self._launch([service, *options], stderr=errors) as process:
            try:
                found = next(filter(None, (re.search(ready, line) for line in process.stdout)), None)
                assert found, log.read_text()
                yield found[0]
            finally:
                process.terminate()
        assert process.returncode == 0, log.read_text()


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="session")
def echo():
    """The address of the one service that workflows may call. It answers with what it was sent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def product(tmp_path_factory, echo):
    """`product.person` is an admin's browser session, and `product.program` holds an author's token."""
    product = Product(tmp_path_factory.mktemp("product"))
    product.environment["STATEDECK_HTTP_HOSTS"] = echo
    with ExitStack() as stack:
        options = "--port", 0, "--no-worker", "--workers", 2
        link = stack.enter_context(product.running("serve", *options, ready=r"http://\S+"))
        stack.enter_context(product.running("worker", "--log-level", "info", ready="running"))
        product.person, product.program, product.stranger = (
            stack.enter_context(
                httpx.Client(base_url=link.partition("/setup")[0], trust_env=False, timeout=60)
            )
            for _ in range(3)
        )
        form_token = re.search(r'name="csrf_token" value="([^"]+)"', product.person.get(link).text)[1]
        product.person.post(
            link, data={"csrf_token": form_token, "name": "ada", "password": "a gate's admin"}
        )
        token = product.cli("token", "create", "gate", "--role", "author")
        product.program.headers["Authorization"] = f"Bearer {token}"
        yield product


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A 500 names its cause only in the log, which is deleted with the install."""
    report = yield
    if report.failed and (product := item.funcargs.get("product")):
        for service in ("serve", "worker"):
            faults = [line["message"] for line in product.log(service) if line["level"] != "INFO"]
            report.sections.append((f"The last faults of {service}", "\n".join(faults[-2:])))
    return report
