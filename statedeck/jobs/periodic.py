"""A kind of job that keeps something current, such as the monitor's figures. It has one job at most."""

import time
from abc import abstractmethod
from datetime import timedelta
from typing import ClassVar

from statedeck import limits
from statedeck.jobs.kind import Kind
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Done, Outcome, Snooze
from statedeck.jobs.queue import enqueue
from statedeck.records import RetryPolicy
from statedeck.runtime import Runtime
from statedeck.store.jobs import Job

# A long job gives up its place after this, so that others get their turn and it does not look hung.
SLICE_SECONDS = 5.0


def ensure_due(runtime: Runtime, kind: str, key: str) -> None:
    """Unless it is running or has failed. One that is due later was queued by a clock that is ahead."""
    job, now = runtime.store.get_job(kind, key), runtime.now()
    if job is None or not (job.attempts or job.is_due(now)):
        enqueue(runtime.services, Job(kind, key, now), bring_forward=job is not None)


class Periodic(Kind):
    """It is queued only when it is behind, so an idle worker writes nothing."""

    prepare_seconds = 2.0
    # SQLite has one writer, so events get their turn between two steps.
    pause_seconds: ClassVar[float] = 0.0

    @staticmethod
    @abstractmethod
    def is_behind(runtime: Runtime) -> bool: ...

    @abstractmethod
    def step(self) -> bool:
        """Returns whether more is waiting. It must be safe beside another worker's step."""

    @classmethod
    def prepare(cls, runtime: Runtime) -> None:
        if cls.is_behind(runtime):
            ensure_due(runtime, cls.name, "all")

    def policy(self) -> RetryPolicy:
        """It never parks, since nothing that it does can be left undone."""
        return RetryPolicy(timedelta(seconds=1), timedelta(minutes=1), max_attempts=limits.INTEGER)

    def run(self, lease: Lease) -> Outcome:
        deadline = time.monotonic() + SLICE_SECONDS
        while self.step():
            time.sleep(self.pause_seconds)
            if not lease.may_go_on() or time.monotonic() > deadline:
                return Snooze(self.runtime.now())
        return Done()
