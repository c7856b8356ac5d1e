"""Real worker processes that race, die and freeze."""

import os
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.durable.racing_app import build
from tests.durable.support import queue
from tests.support.server import eventually


@pytest.fixture
def app(database_url, tmp_path):
    runtime = build(database_url, tmp_path)
    runtime.initialize()
    yield runtime
    runtime.close()


@pytest.fixture
def workers(app, database_url, tmp_path):
    groups = []

    def workers(count=1, lease_seconds=30):
        command = ["-m", "tests.durable.racing_app", database_url, tmp_path, lease_seconds, count]
        group = subprocess.Popen(
            [sys.executable, *map(str, command)],
            cwd=Path(__file__).parents[2],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        groups.append(group)
        assert [group.stdout.readline() for _ in range(count)] == ["running\n"] * count
        return group

    yield workers
    for group in groups:
        if group.poll() is None:
            os.killpg(group.pid, signal.SIGKILL)
        group.communicate()


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "runs").touch()
    return lambda: [line.split() for line in (tmp_path / "runs").read_text().splitlines()]


def queue_one(app, **context):
    order = app.get_handle(app.create_instance("order", context).uuid)
    return order, queue(order).uuid


def count_done(app, name):
    return sum(count for at, count in app.store.count_instances(name).items() if at.state == "done")


def test_twenty_workers_racing_run_each_command_and_each_join_once(app, workers, runs):
    workers(20)

    with app.transaction():
        executions = [queue_one(app)[1] for _ in range(200)]
        parents = [app.create_instance("parent", {"items": [1, 2, 3]}).uuid for _ in range(10)]
    eventually(lambda: (count_done(app, "order"), count_done(app, "parent")) == (200, 10), seconds=120)

    times_run = Counter(run for run, _ in runs())
    assert {f"{uuid}:{command}" for uuid in executions for command in range(3)} <= times_run.keys()
    assert {f"{uuid}:join" for uuid in parents} <= times_run.keys()
    assert (len(times_run), set(times_run.values())) == (600 + 30 + 10, {1})
    assert len({process for _, process in runs()}) > 1


def test_a_worker_killed_in_a_command_is_replaced_and_the_run_ends_as_it_would_have(app, workers, runs):
    order, uuid = queue_one(app, hangs=True)
    doomed = workers(lease_seconds=3)
    eventually(lambda: len(runs()) == 2)
    doomed.kill()
    doomed.wait()
    assert (order.get_history(), len(app.get_execution(uuid).journal)) == ([], 1)

    workers()
    eventually(lambda: order.get_instance().current_state == "done")

    assert order.get_instance().context == {"hangs": True, "done": 3}
    assert [run.split(":")[1] for run, _ in runs()] == ["0", "1", "1", "2"]
    assert len(order.get_history()) == 1


def test_a_frozen_worker_whose_lease_was_taken_over_saves_nothing_when_it_thaws(app, workers, runs, tmp_path):
    order, uuid = queue_one(app, hangs=True)
    frozen = workers(lease_seconds=3)
    eventually(lambda: len(runs()) == 2)
    with app.transaction():  # Or it might freeze while it holds SQLite's write lock, and stop everyone.
        frozen.send_signal(signal.SIGSTOP)
        os.waitpid(frozen.pid, os.WUNTRACED)
    workers()
    eventually(lambda: order.get_instance().current_state == "done", seconds=60)
    before = order.get_instance(), order.get_history(), app.get_execution(uuid), runs()

    (tmp_path / "go on").touch()
    frozen.send_signal(signal.SIGCONT)

    assert "saves nothing" in frozen.stdout.readline()
    assert (order.get_instance(), order.get_history(), app.get_execution(uuid), runs()) == before
    assert "by" not in before[0].context
