"""Real `statedeck worker` processes, on a clock that the test moves through a file."""

import signal
from contextlib import ExitStack

import pytest

from statedeck.operations.schedules import status_of
from statedeck.operations.search import Search, count_matching
from tests.schedules.support import report, runs
from tests.support.server import Process, clean_environment, eventually

APP = """
import os, time
from datetime import datetime
from pathlib import Path
from statedeck import Runtime

class FileClock:
    def now(self):
        return datetime.fromisoformat(Path("now").read_text())

runtime = Runtime(os.environ["DATABASE"], clock=FileClock())

@runtime.command("gather")
def gather(subject, ctx):
    with open("calls", "a") as calls:
        calls.write(f"{ctx.workflow_name} {ctx.key}\\n")
    while Path(f"hold-{os.environ['WORKER']}").exists():
        time.sleep(0.05)
"""


class Site:
    def __init__(self, folder, database, clock, running):
        self.folder, self._database, self._clock, self._running = folder, database, clock, running
        (folder / "site_app.py").write_text(APP)
        (folder / "calls").touch()
        self.advance(seconds=0)

    def advance(self, **duration):
        (self.folder / "soon").write_text(self._clock.advance(**duration).isoformat())
        (self.folder / "soon").replace(self.folder / "now")

    def worker(self, name):
        environment = clean_environment(DATABASE=self._database, WORKER=name)
        process = Process(self.folder, "worker", "--app", "site_app", environment=environment)
        return self._running.enter_context(process)

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def site(tmp_path, database, clock, runtime):
    runtime.command("gather")(lambda subject, ctx: None)
    with ExitStack() as running:
        yield Site(tmp_path, database, clock, running)


def test_racing_workers_start_each_occurrence_once_and_run_its_command_once(runtime, site):
    names, hours = [f"report {number}" for number in range(12)], ["01", "02", "03"]
    for name in names:
        runtime.publish(report("0 * * * *", "UTC", "gather", name=name))
    workers = [site.worker(name) for name in "abcd"]

    for done in range(1, len(hours) + 1):
        site.advance(hours=1)
        # Not before the commands have ended, or the next hour would run out their leases.
        eventually(lambda done=done: count_matching(runtime, Search(state="ready"), 999) >= done * len(names))

    assert [worker.stop() for worker in workers] == [0] * len(workers)
    assert [worker.log() for worker in workers if "schedule" in worker.log()] == []
    assert sorted(site.calls()) == sorted(f"{n} scheduled-2030-01-01T{h}:00Z" for n in names for h in hours)
    for name in names:
        assert runs(runtime, name) == [f"2030-01-01T{hour}:00" for hour in hours]


def test_the_occurrence_of_a_worker_that_is_killed_mid_command_is_finished_by_another(runtime, site):
    runtime.publish(report("0 * * * *", "UTC", "gather"))
    (site.folder / "hold-doomed").touch()
    doomed = site.worker("doomed")
    site.advance(hours=1)
    eventually(site.calls)

    doomed.stop(signal.SIGKILL)
    site.advance(minutes=1)  # Past its lease.
    site.worker("heir")

    uuid = status_of(runtime, "report").last_run.uuid
    eventually(lambda: runtime.get_instance(uuid).current_state == "ready")
    assert (runs(runtime), len(site.calls())) == (["2030-01-01T01:00"], 2)
