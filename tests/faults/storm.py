"""Runs real web and worker processes under load, and kills them."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sqlalchemy import NullPool, create_engine

from tests.faults.checker import unfinished_work
from tests.faults.load import Load
from tests.faults.workflows import ledger
from tests.support.server import Process, Server, clean_environment, eventually

_ROOT = Path(__file__).parents[2]
_APP = ("--app", "tests.faults.app:runtime")
_KILLS_PER_CRASH = 10


def open_engine(url):
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)


class Cluster:
    """Two web processes and two workers. One that is killed is replaced, on a new port."""

    def __init__(self, url):
        self._environment = clean_environment(STATEDECK_DB=url)
        self.running = []
        self.logs = []

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        for process in list(self.running):
            self.kill(process)

    def urls(self):
        return [process.url for process in self.of_kind(Server)]

    def of_kind(self, kind):
        return [process for process in list(self.running) if type(process) is kind]

    def kill(self, process):
        """Whether it was still alive."""
        self.running.remove(process)
        was_alive = process.stop(signal.SIGKILL) == -signal.SIGKILL
        self.logs.append(process.log())
        process.__exit__()
        return was_alive

    def replenish(self):
        """All start at once, so on a new database they also race to make its tables."""
        how = {"environment": self._environment}
        missing = [Server(_ROOT, *_APP, "--no-auth", "--no-worker", **how) for _ in self._gaps(Server)]
        missing += [Process(_ROOT, "worker", *_APP, "--concurrency", 8, **how) for _ in self._gaps(Process)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._start, missing))

    def _gaps(self, kind):
        return range(2 - len(self.of_kind(kind)))

    def _start(self, process):
        process.start()
        self.running.append(process)


class Storm:
    """`postgres` is the server that holds the database at `url`, if it is to be crashed too."""

    def __init__(self, url, seed, postgres=None):
        self.engine = open_engine(url)
        self.cluster = Cluster(url)
        self.load = Load(self.cluster.urls, seed)
        self.kills = self.crashes = 0
        self._dice = random.Random(seed)
        self._postgres = postgres

    def run(self, kills):
        ledger.create(self.engine)
        with self.cluster:
            self.cluster.replenish()
            with self.load:
                self._let_it_work()
                while self.kills < kills:
                    self._kill_some(most=kills - self.kills)
                    if self._postgres and self.kills > self.crashes * _KILLS_PER_CRASH:
                        self._crash_postgres()
            self._let_it_settle()

    def _kill_some(self, most):
        """A web process, a worker, or both and at times the other worker too."""
        web = self._dice.choice(self.cluster.of_kind(Server))
        workers = self._dice.sample(self.cluster.of_kind(Process), 2)
        victims = self._dice.choice([[web], workers[:1], [web, workers[0]], [web, *workers]])
        for victim in victims[:most]:
            time.sleep(self._dice.uniform(0, 0.2))
            assert self.cluster.kill(victim), f"A process had died by itself:\n{self.cluster.logs[-1]}"
            self.kills += 1
        self.cluster.replenish()
        self._let_it_work()

    def _crash_postgres(self):
        """The processes stay up, and must find their own way back."""
        self._postgres.stop()
        self._postgres.start()
        self.crashes += 1
        self._let_it_work()

    def _let_it_work(self):
        """Waits for progress, not for a time, so that a slow machine tests as much as a fast one."""
        before = self.load.count("acknowledged")

        def has_progressed():
            done = self.load.count("acknowledged") - before
            has_all_kinds = len(done) == len(Load.KINDS) and self.load.has_started_every_workflow
            return self.load.surprises or (done.total() >= 40 and has_all_kinds)

        eventually(has_progressed, seconds=120)

    def _let_it_settle(self, patience_seconds=60):
        """Gives up when the work that is left stops changing, and leaves that for the checker to report."""
        left, changed_at = None, time.monotonic()
        while left != 0 and time.monotonic() < changed_at + patience_seconds:
            time.sleep(0.2)
            with self.engine.connect() as connection:
                before, left = left, unfinished_work(connection)
            changed_at = changed_at if left == before else time.monotonic()
