"""Runs real web and worker processes under load, and kills them."""

import random
import time

from sqlalchemy import NullPool, create_engine

from tests.faults.checker import unfinished_work
from tests.faults.cluster import WEB, WORKER, Cluster
from tests.faults.load import Load
from tests.faults.workflows import ledger
from tests.support.server import eventually

_KILLS_PER_CRASH = 10


def open_engine(url):
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)


class Storm:
    """`postgres` is the server that holds the database at `url`, if it is to be crashed too."""

    def __init__(self, url, seed, postgres=None):
        self.engine = open_engine(url)
        self.cluster = Cluster(url)
        self.load = Load(self.cluster.urls, seed, outages=postgres is not None)
        self.kills = self.crashes = 0
        self._dice = random.Random(seed)
        self._postgres = postgres

    def run(self, kills, tell=lambda: None):
        ledger.create(self.engine)
        with self.cluster:
            self.cluster.replenish()
            with self.load:
                self._let_it_work()
                while self.kills < kills:
                    self._kill_some(most=kills - self.kills)
                    if self._postgres and self.kills > self.crashes * _KILLS_PER_CRASH:
                        self._crash_postgres()
                    tell()
            self._let_it_settle()

    def _kill_some(self, most):
        """A web process, a worker, or both and at times the other worker too."""
        web = self._dice.choice(self.cluster.running(WEB))
        workers = self._dice.sample(self.cluster.running(WORKER), 2)
        victims = self._dice.choice([[web], workers[:1], [web, workers[0]], [web, *workers]])
        for victim in victims[:most]:
            time.sleep(self._dice.uniform(0, 0.2))
            self.cluster.kill(victim)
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
