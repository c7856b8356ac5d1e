"""Runs jobs one at a time in the caller's thread, always in the same order, as a fake clock needs."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from statedeck.jobs.kind import Host, Kind
from statedeck.jobs.kinds import kind_named, kinds_for
from statedeck.jobs.outcomes import Result
from statedeck.jobs.queue import work
from statedeck.store.jobs import JOIN, QUEUED, TIMER

_FIRST = {QUEUED: -3, JOIN: -2, TIMER: -1}


class DueJob(NamedTuple):
    due_at: datetime
    kind: str
    key: str
    instance_uuid: str | None


def due_jobs(runtime: Host, until: datetime, kinds: Collection[str] | None = None) -> list[DueJob]:
    """By time. Of those that are due now, or at one instant, queued events come before joins and timers."""
    now = runtime.services.options.now()
    found = [
        DueJob(due.due_at, kind.name, key, due.instance_uuid)
        for kind in _kinds(runtime, kinds)
        for key, due, _ in kind.find(runtime.services, until, set())
    ]
    return sorted(found, key=lambda job: (max(job.due_at, now), _FIRST.get(job.kind, 0), job[:3]))


def next_due(runtime: Host, kinds: Collection[str] | None = None) -> datetime | None:
    return min(
        runtime.services.store.next_due([kind.name for kind in _kinds(runtime, kinds)]).values(), default=None
    )


def run_job(runtime: Host, job: DueJob) -> Result:
    return work(runtime, kind_named(job.kind), job.key)


def _kinds(runtime: Host, names: Collection[str] | None) -> list[type[Kind]]:
    return kinds_for(runtime.services.store) if names is None else list(map(kind_named, names))
