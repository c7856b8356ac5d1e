"""`serve` and `worker`, as real processes."""

import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from statedeck import Runtime
from statedeck.examples import EXAMPLES
from tests.support.postgres import free_port
from tests.support.server import Process, Server, clean_environment, eventually

SLOW_APP = """
import pathlib, time
runtime = Runtime("sqlite:///app.db")

@runtime.command("slow")
def slow(subject, ctx):
    pathlib.Path("started").touch()
    time.sleep(ctx.context["seconds"])

go = {"commands": [{"name": "slow"}], "targetState": "done"}
for name, event in {"manual": go, "timed": go | {"timeout": {"afterSeconds": 0.01}}}.items():
    states = {"a": {"events": {"Go": event}}, "done": {}}
    runtime.register({"name": name, "initialState": "a", "states": states})
"""


def client_of(server):
    return httpx.Client(base_url=server.url, trust_env=False, timeout=30)


def stored_state(folder, uuid):
    runtime = Runtime(f"sqlite:///{folder / 'app.db'}")
    try:
        return runtime.get_instance(uuid).current_state
    finally:
        runtime.close()


def test_serve_prints_a_link_that_makes_the_first_admin_and_never_prints_it_again(tmp_path):
    with Server(tmp_path) as server, client_of(server) as client:
        assert server.url.startswith("http://127.0.0.1:")
        assert client.get("/api/instances").status_code == 401
        token = re.search(r'name="csrf_token" value="([^"]+)"', client.get(server.link).text)[1]
        client.post(server.link, data={"csrf_token": token, "name": "ada", "password": "correct horse"})
        assert server.stop(signal.SIGINT) == 0

        server.start()

        assert server.link == server.url
        assert client.get("/api/instances").status_code == 200


def test_a_port_in_use_is_explained(statedeck):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        message = statedeck("serve", "--port", port, exits=1).stderr

    assert f"Cannot listen on 127.0.0.1, port {port}: Address already in use. Try another" in message


def test_sigterm_lets_a_running_request_finish_and_answer(tmp_path, write_app):
    write_app(SLOW_APP)
    with (
        Server(tmp_path, "--no-auth", "--app", "shop_app") as server,
        client_of(server) as client,
        ThreadPoolExecutor() as pool,
    ):
        uuid = client.post(
            "/api/workflows", json={"workflowName": "manual", "context": {"seconds": 1}}
        ).json()["uuid"]
        reply = pool.submit(client.post, f"/api/workflows/{uuid}/events/Go")
        eventually((tmp_path / "started").exists)

        assert server.stop() == 0

        assert reply.result().json()["toState"] == stored_state(tmp_path, uuid) == "done"
        assert server.log() == ""


@pytest.mark.parametrize("command", [["worker"], ["serve", "--no-auth", "--port", 0]])
def test_sigterm_lets_a_running_timeout_finish(tmp_path, write_app, statedeck, command):
    write_app(SLOW_APP)
    uuid = statedeck("start", "timed", "--context", '{"seconds": 0.5}', "--app", "shop_app").stdout.strip()
    with Process(tmp_path, *command, environment=clean_environment(STATEDECK_APP="shop_app")) as process:
        eventually((tmp_path / "started").exists)

        assert process.stop() == 0

        assert (stored_state(tmp_path, uuid), process.log()) == ("done", "")


def test_a_second_signal_ends_a_worker_whose_command_is_stuck(tmp_path, write_app, statedeck):
    write_app(SLOW_APP)
    uuid = statedeck("start", "timed", "--context", '{"seconds": 600}', "--app", "shop_app").stdout.strip()
    with Process(tmp_path, "worker", "--app", "shop_app") as worker, ThreadPoolExecutor() as pool:
        eventually((tmp_path / "started").exists)

        # Two signals that arrive together may count as one, so keep asking.
        asked = []
        eventually(lambda: asked.append(pool.submit(worker.stop)) or asked[0].done())

        assert (asked[0].result(), stored_state(tmp_path, uuid)) == (-signal.SIGTERM, "a")


def test_without_its_worker_serve_leaves_timeouts_alone_and_says_so(tmp_path, write_app):
    write_app(SLOW_APP)
    with (
        Server(tmp_path, "--no-auth", "--no-worker", "--app", "shop_app") as server,
        client_of(server) as client,
    ):
        client.post("/api/workflows", json={"workflowName": "timed"})

        eventually(lambda: "No worker is running" in client.get("/").text)

        assert client.get("/", headers={"Host": "shop.example"}).status_code == 400
        assert client.post("/api/workflows", content=b" " * 9_000_000).json()["statusCode"] == 413
    assert not (tmp_path / "started").exists()


def test_a_worker_waits_for_a_database_that_is_not_there_yet(tmp_path):
    with Process(
        tmp_path, "worker", "--db", f"postgresql://ada:hunter2@127.0.0.1:{free_port()}/shop"
    ) as worker:
        eventually(lambda: "keeps trying" in worker.log())

        assert worker.stop() == 0
        assert not re.search("hunter2|Traceback", worker.log())


def test_the_demo_has_the_examples_with_traffic_and_leaves_no_file(tmp_path):
    environment = clean_environment(TMPDIR=str(tmp_path), STATEDECK_DB="mine.db")
    with Server(tmp_path, "--demo", environment=environment) as server, client_of(server) as client:

        def instances():
            return client.get("/api/instances?limit=500").json()["items"]

        at_first = instances()
        assert {each["workflowName"] for each in at_first} >= set(EXAMPLES)
        assert "4242424242424242" not in str(at_first)
        assert client.get("/workflows/order").status_code == 200
        eventually(lambda: instances() != at_first)

        assert (server.stop(), server.log()) == (0, "")
    assert list(tmp_path.iterdir()) == []
