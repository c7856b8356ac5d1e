"""`serve --workers`: several processes on one port, which start and stop as one."""

import json
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from statedeck.cli import main
from tests.serving.support import Site
from tests.support.server import eventually


def children_of(site):
    return [int(pid) for pid in Path(f"/proc/{site.pid}/task/{site.pid}/children").read_text().split()]


def state_of(folder):
    """The letter of a process or a thread. One that is gone counts as a zombie."""
    try:
        return (folder / "stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def has_ended(pid):
    return state_of(Path(f"/proc/{pid}")) == "Z"


@contextmanager
def paused(pid):
    """Waits for every thread to stop, since until then one may still accept a connection."""
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: all(state_of(each) in "TZ" for each in Path(f"/proc/{pid}/task").iterdir()))
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def is_answered_by(site, pid):
    def answering():
        uuid = site.create("quick")
        site.send(uuid).answer()
        return json.loads(site.ask("GET", f"/api/workflows/{uuid}").answer().text)["context"]["pid"]

    return eventually(lambda: answering() == pid)


def test_every_process_answers_and_one_that_dies_is_replaced(tmp_path, database_url):
    with Site(tmp_path, database_url, "--workers", 2) as site:
        (child,) = children_of(site)
        assert is_answered_by(site, site.pid)
        assert is_answered_by(site, child)

        os.kill(child, signal.SIGKILL)

        (successor,) = eventually(lambda: set(children_of(site)) - {child})
        assert is_answered_by(site, successor)
        assert f"Server process {child} ended with status -9" in site.log()

        site.stop(signal.SIGKILL)

        eventually(lambda: has_ended(successor))


def test_a_signal_to_every_process_lets_all_running_requests_finish(tmp_path, sqlite_url):
    with Site(tmp_path, sqlite_url, "--workers", 2) as site:
        (child,) = children_of(site)
        uuids = [site.create("slow") for _ in range(2)]
        requests = []
        for uuid, other in zip(uuids, (child, site.pid), strict=True):  # So that each process has one.
            with paused(other):
                requests.append(site.send(uuid))
                eventually(lambda: site.held() == len(requests))

        for pid in (child, site.pid):
            os.kill(pid, signal.SIGINT)
        eventually(site.refuses_connections)
        site.release()

        assert [each.answer().status for each in requests] == [201, 201]
        assert (site.wait(), site.log(), has_ended(child)) == (0, "", True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--demo", "--workers", "2"], "takes no --workers"),
        (["--no-worker", "--concurrency", "4"], "Try --threads"),
        (["--threads", "0"], "--threads"),
    ],
)
def test_options_that_cannot_work_are_refused(options, words):
    result = CliRunner().invoke(main, ["serve", *options])

    assert (result.exit_code, words in result.output) == (2, True)
