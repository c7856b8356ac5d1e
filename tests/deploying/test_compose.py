"""docker-compose.yml as Compose reads it, with its commands run as processes in place of containers."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import psycopg
import pytest
from psycopg import sql

from conftest import skip_or_fail
from tests.support.postgres import free_port
from tests.support.server import Process, eventually

ROOT = Path(__file__).parents[2]
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
PASSWORD = "p@ss/w$rd#1 :%"
TIMED = {
    "name": "timed",
    "initialState": "new",
    "states": {
        "new": {"events": {"Go": {"timeout": {"afterSeconds": 0.2}, "targetState": "done"}}},
        "done": {},
    },
}


@pytest.fixture
def configure(tmp_path):
    """Runs `docker compose config` beside a .env file of these lines."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]) and not run([*command, "version"], os.environ).returncode:
            break
    else:
        skip_or_fail("No Docker Compose. It needs no engine here, and .ci/run shows how to install it.")

    def configure(*lines):
        if lines:
            (tmp_path / ".env").write_text("\n".join(lines))
        file = shutil.copy(ROOT / "docker-compose.yml", tmp_path)
        return run([*command, "--file", file, "config", "--format", "json"], {"HOME": str(Path.home())})

    return configure


def run(command, environment):
    return subprocess.run(command, env={**environment, "PATH": PATH}, capture_output=True, text=True)


def services_in(configured):
    assert configured.returncode == 0, configured.stderr
    return json.loads(configured.stdout.replace("$$", "$"))["services"]


def set_up_as_the_image_does(server, settings):
    with psycopg.connect(server.url, autocommit=True) as admin:
        user = sql.Identifier(settings["POSTGRES_USER"])
        admin.execute(sql.SQL("CREATE DATABASE {}").format(user))
        admin.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(user, settings["POSTGRES_PASSWORD"]))
        (rules,) = admin.execute("SHOW hba_file").fetchone()
    Path(rules).write_text("host all all 127.0.0.1/32 scram-sha-256\n")
    server.stop()
    server.start()


def test_there_is_no_default_password(configure):
    for refused in (configure(), configure("POSTGRES_PASSWORD=")):
        assert refused.returncode != 0
        assert "Put a password of your own" in refused.stderr


def test_data_is_in_a_volume_and_only_the_app_is_published_and_only_on_loopback(configure):
    services = services_in(configure("POSTGRES_PASSWORD=x"))

    assert [volume["type"] for volume in services["db"]["volumes"]] == ["volume"]
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])]
    assert published == [("app", "127.0.0.1")]
    assert "container_name" not in services["worker"]  # Like a port, it would forbid --scale.


def test_its_commands_make_a_healthy_deployment_whose_workers_share_the_work(
    configure, own_postgres, tmp_path
):
    port = free_port()
    services = services_in(
        configure(f"POSTGRES_PASSWORD='{PASSWORD}'", f"PORT={port}", "STATEDECK_LOG_LEVEL=info")
    )
    set_up_as_the_image_does(own_postgres, services["db"]["environment"])

    def environment(name):
        given = {
            key: text.replace("@db/", "@127.0.0.1/") for key, text in services[name]["environment"].items()
        }
        return given | {"PGPORT": str(own_postgres.port), "PATH": PATH}

    def container(name):
        command = [word.replace("0.0.0.0", "127.0.0.1") for word in services[name]["command"]]
        return Process(tmp_path, command=command, environment=environment(name))

    def is_healthy(name):
        return run(services[name]["healthcheck"]["test"][1:], environment(name)).returncode == 0

    assert (is_healthy("db"), is_healthy("app")) == (True, False)
    with ExitStack() as up:
        app = up.enter_context(container("app"))
        assert (is_healthy("app"), is_healthy("worker")) == (True, False)
        workers = [up.enter_context(container("worker")) for _ in range(2)]
        eventually(lambda: is_healthy("worker"), seconds=60)

        token = run(["statedeck", "token", "create", "ci", "--role", "author"], environment("app")).stdout
        api = up.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False, timeout=30)
        )
        assert api.get("/instances").status_code == 401
        api.headers["Authorization"] = f"Bearer {token.strip()}"
        api.post("/definitions", json=TIMED).raise_for_status()
        started = [api.post("/workflows", json={"workflowName": "timed"}).json()["uuid"] for _ in range(10)]
        eventually(lambda: len(api.get("/instances?workflow=timed&state=done").json()["items"]) == 10)
        assert [worker.stop() for worker in workers] == [0, 0]
        records = [json.loads(line) for worker in workers for line in worker.log().splitlines()]
        assert sorted(each["instance_uuid"] for each in records if each.get("event")) == sorted(started)

        own_postgres.stop()
        assert (is_healthy("db"), is_healthy("app")) == (False, False)
        own_postgres.start()
        eventually(lambda: is_healthy("app"))
        assert PASSWORD not in app.log()


def test_the_image_ends_as_a_user_other_than_root():
    assert int(re.findall(r"^USER (\d+)$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1]) > 0
