"""What a client does with its connection costs the others nothing."""

import json
import resource
import signal
import socket
import threading
from contextlib import ExitStack, closing, contextmanager
from http.client import IncompleteRead
from types import SimpleNamespace

import pytest
from flask import Response, request

from statedeck import Runtime, limits
from statedeck_web import create_app
from statedeck_web.server import Server
from statedeck_web.server.admission import NAME_THEIR_INSTANCE_ELSEWHERE, PROBES, RUN_MANY_INSTANCES
from tests.serving.support import PATIENCE, Request, Site
from tests.support.server import STATEDECK, eventually

IDLE = (
    b"",
    b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
    b"GET /healthz HTTP/1.1\r\nHo",
    b"POST /api/workflows HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{",
)


def connect(server):
    return socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), PATIENCE)


@contextmanager
def idle_connections(server, count):
    """Some say nothing, some have been answered, and some stop in the head or the body of a request."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    with ExitStack() as connections:
        for number in range(count):
            connections.enter_context(connect(server)).sendall(IDLE[number % len(IDLE)])
        yield


@pytest.mark.parametrize("open_files", ["256:4096", "512:512"], ids=["all fit", "the oldest must go"])
def test_two_thousand_idle_connections_hold_up_neither_requests_nor_sigterm(tmp_path, sqlite_url, open_files):
    command = ("prlimit", f"--nofile={open_files}", *STATEDECK)
    with Site(tmp_path, sqlite_url, command=command) as site:
        running = site.send(site.create("slow"))
        eventually(site.held)
        with idle_connections(site, 2000):
            site.assert_all_else_goes_on()

            site.release()
            assert running.answer().status == 201
            assert (site.stop(signal.SIGTERM), site.log()) == (0, "")


@pytest.fixture
def server():
    """The real server in this process, with routes that show what it hands to an app."""
    with closing(Runtime("sqlite://")) as runtime, socket.create_server(("127.0.0.1", 0)) as listener:
        app = create_app(runtime, open_to_hosts=[])
        seen = SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}", polls=[], closed=[])
        seen.release = threading.Event()

        @app.route("/echo/<path:rest>", methods=["GET", "POST"])
        def echo(rest):
            sent = {"path": rest, "query": request.args, "headers": dict(request.headers)}
            return sent | {"size": len(request.get_data()), "from": request.remote_addr}

        @app.get("/poll")
        def poll():
            seen.polls.append(request.path)
            return str(seen.release.wait(60))

        @app.get("/download/<int:pieces>")
        def download(pieces):
            def content():
                try:
                    yield from (b"x" * 65536 for _ in range(pieces))
                    if "fails" in query:
                        raise OSError("The disk is gone.")
                finally:
                    seen.closed.append(pieces)

            query = request.args
            return Response(content())

        running = Server(app, listener, threads=8, runtime=runtime)
        running.start()
        yield seen
        seen.release.set()
        running.stop()


def echoed(*arguments, **headers):
    return json.loads(Request(*arguments, **headers).answer().text)


def test_long_polls_leave_threads_for_other_pages(server):
    polls = [Request(server, "GET", "/poll") for _ in range(40)]
    eventually(lambda: len(server.polls) == 26)

    assert [Request(server, "GET", path).answer().status for path in ("/", "/readyz")] == [200, 200]

    eventually(lambda: sum(each.is_answered() for each in polls) == 14)
    server.release.set()
    assert sorted(each.answer().status for each in polls) == [200] * 26 + [503] * 14


def test_downloads_that_nobody_reads_hold_no_thread_and_end_with_their_connections(server):
    with ExitStack() as stalled:
        for _ in range(40):
            download = stalled.enter_context(closing(Request(server, "GET", "/download/100000")))
            eventually(download.is_answered)

        assert len(Request(server, "GET", "/download/50").answer().text) == 50 * 65536

    eventually(lambda: len(server.closed) == 41)


def test_a_download_that_fails_half_way_does_not_look_whole(server, caplog):
    with closing(Request(server, "GET", "/download/3?fails")) as download, pytest.raises(IncompleteRead):
        download.answer()

    assert "The disk is gone" in caplog.text


def test_the_app_gets_the_request_as_it_was_sent(server):
    # Java's client offers HTTP/2 like this, and a header with underscores must not pass for a proxy's.
    headers = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "X_Forwarded_For": "10.0.0.1"}

    seen = echoed(server, "POST", "/echo/%E5%AE%A1%20a+b/../c?q=%26+%C3%A9", "x" * 2_000_000, **headers)

    assert (seen["path"], seen["query"], seen["size"]) == ("审 a+b/../c", {"q": "& é"}, 2_000_000)
    assert (seen["from"], seen["headers"].get("X-Forwarded-For")) == ("127.0.0.1", None)


def test_a_name_may_have_a_slash(server):
    definition = {"name": "eu/refund #2", "initialState": "a", "states": {"a": {}}}
    Request(server, "POST", "/api/definitions", definition).answer()

    assert Request(server, "GET", "/workflows/eu%2Frefund%20%232").answer().status == 200


def test_a_body_of_unknown_length_is_read_up_to_the_limit(server):
    def pieces(size):
        return iter([b"x" * (size - 1), b"x"])

    assert echoed(server, "POST", "/echo/a", pieces(limits.REQUEST_BYTES))["size"] == limits.REQUEST_BYTES
    refusal = echoed(server, "POST", "/api/workflows", pieces(limits.REQUEST_BYTES + 1))
    assert (refusal["statusCode"], refusal["message"]) == (413, limits.REQUEST_TOO_LARGE)


def test_a_client_that_asks_before_sending_its_body_is_told_to_go_on(server):
    with connect(server) as client:
        client.sendall(
            b"POST /echo/a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n"
        )
        assert client.recv(1000) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(b"{}")
        assert client.recv(1000).startswith(b"HTTP/1.1 200")


def test_head_gives_the_length_and_no_body(server):
    whole, head = (Request(server, method, "/healthz").answer() for method in ("GET", "HEAD"))

    assert (head.status, head.text, head.headers["Content-Length"]) == (200, "", str(len(whole.text)))


def test_a_malformed_request_is_refused_and_its_token_is_not_logged(server, caplog):
    with connect(server) as client:
        client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization : Bearer hunter2\r\n\r\n")

        assert b" 400 " in client.recv(1000)
    assert caplog.text == ""


def test_every_route_that_admission_names_exists():
    """One that was renamed would run its commands on the threads of the pages."""
    with closing(Runtime("sqlite://")) as runtime:
        endpoints = {name.removeprefix("statedeck.") for name in create_app(runtime).view_functions}

    assert endpoints >= PROBES | NAME_THEIR_INSTANCE_ELSEWHERE | RUN_MANY_INSTANCES
