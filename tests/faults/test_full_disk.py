"""A database that cannot grow. The limit is on one process's files, so no real disk is filled."""

import resource
import secrets
import signal
import subprocess
import sys

import httpx
import pytest
from sqlalchemy import event

from statedeck import DatabaseUnavailableError, Runtime, WorkflowError
from statedeck.limits import MEGABYTE
from tests.faults.storm import open_engine
from tests.runtime.support import accepts, workflow
from tests.support.server import STATEDECK, Server, clean_environment, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process.")

NOTE = {"commands": [{"name": "keep", "set": {"note": "subject"}}]}
EXPIRE = {"timeout": {"afterSeconds": 0.01}, "targetState": "expired"}


def limit_files(pid, size):
    """A `pid` of 0 is this process."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.fixture
def notebook(sqlite_url):
    runtime = Runtime(sqlite_url)
    runtime.publish(workflow({"open": accepts(Note=NOTE)}, "notebook"))
    runtime.publish(workflow({"new": accepts(Expire=EXPIRE)}, "timer"))
    uuid = runtime.create_instance("notebook").uuid
    runtime.close()
    return uuid


def send_until_refused(api, uuid):
    """The steps that were acknowledged, newest first, and the refusal."""
    acknowledged = []
    for number in range(200):
        answer = api.post(f"/workflows/{uuid}/events/Note", json={"subject": f"{number} " * 20_000})
        if answer.status_code != 201:
            return acknowledged, answer
        acknowledged.insert(0, answer.json()["historyUuid"])
    raise AssertionError("It never ran out of room.")


def history_in(url, uuid, open_runtime):
    with open_engine(url).connect() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").all() == [("ok",)]
    return [step.uuid for step in open_runtime(url).get_history(uuid, 500)]


@pytest.fixture
def server(sqlite_url, notebook, tmp_path):
    with Server(tmp_path, "--db", sqlite_url, "--no-auth") as server:
        limit_files(server.pid, MEGABYTE)
        yield server


@pytest.fixture
def api(server):
    with httpx.Client(base_url=f"{server.url}/api", timeout=60, trust_env=False) as api:
        yield api


def test_a_server_out_of_room_says_so_still_reads_and_goes_on_when_there_is_room(
    server, api, notebook, sqlite_url, open_runtime
):
    acknowledged, refusal = send_until_refused(api, notebook)

    assert acknowledged
    assert refusal.status_code == 503
    assert "cannot be reached or written to" in refusal.json()["message"]
    assert "The disk may be full" in server.log()
    assert api.get(f"/workflows/{notebook}").json()["version"] == len(acknowledged)

    limit_files(server.pid, resource.RLIM_INFINITY)

    acknowledged.insert(0, api.post(f"/workflows/{notebook}/events/Note").json()["historyUuid"])
    timer = api.post("/workflows", json={"workflowName": "timer"}).json()["uuid"]
    eventually(lambda: api.get(f"/workflows/{timer}").json()["currentState"] == "expired")
    assert history_in(sqlite_url, notebook, open_runtime) == acknowledged


def test_a_server_killed_while_out_of_room_leaves_just_what_it_acknowledged(
    server, api, notebook, sqlite_url, open_runtime
):
    acknowledged, _ = send_until_refused(api, notebook)

    server.stop(signal.SIGKILL)

    assert history_in(sqlite_url, notebook, open_runtime) == acknowledged


@pytest.mark.parametrize("room", [0, 100_000], ids=["to open it", "to write"])
def test_the_command_line_says_that_there_is_no_room(room, notebook, sqlite_url, open_runtime, tmp_path):
    (tmp_path / "note.json").write_text(f'"{"x" * 200_000}"')

    done = subprocess.run(
        [*STATEDECK, "send", notebook, "Note", "--subject", "@note.json", "--db", sqlite_url],
        cwd=tmp_path,
        env=clean_environment(),
        preexec_fn=lambda: limit_files(0, room),
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "The disk may be full" in done.stderr
    assert history_in(sqlite_url, notebook, open_runtime) == []


def fill(runtime):
    """Writes until it is refused. Gives the instance, how many events it took, and the refusal."""
    runtime.publish(workflow({"open": accepts(Note=NOTE)}, "notebook"))
    uuid = runtime.create_instance("notebook").uuid
    for taken in range(100):
        try:
            runtime.trigger_event(uuid, "Note", secrets.token_hex(250_000))  # Random, so not compressed.
        except WorkflowError as error:
            return uuid, taken, error
    raise AssertionError("It never ran out of room.")


def test_sqlites_own_answer_to_a_full_disk_is_passed_on(sqlite_url, open_runtime):
    engine = open_engine(sqlite_url)
    event.listen(engine, "connect", lambda driver, _: driver.execute("PRAGMA max_page_count=1000"))

    uuid, taken, refusal = fill(open_runtime(engine))

    assert isinstance(refusal, DatabaseUnavailableError)
    assert "disk is full" in str(refusal)
    assert len(history_in(sqlite_url, uuid, open_runtime)) == taken > 0


def test_postgres_out_of_room_says_so_and_goes_on_when_there_is_room(own_postgres, open_runtime):
    own_postgres.stop()
    own_postgres.start(largest_file=16 * MEGABYTE)  # The size of each file of its log.
    runtime = open_runtime(own_postgres.url)

    uuid, taken, refusal = fill(runtime)
    own_postgres.stop()
    own_postgres.start()

    assert "could not extend file" in str(refusal)
    assert len(runtime.get_history(uuid, 500)) == runtime.get_instance(uuid).version == taken > 0
    assert runtime.trigger_event(uuid, "Note").outcome == "success"
