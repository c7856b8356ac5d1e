"""Says which jobs come next, always in the same order, for a caller that runs them on a fake clock."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from statedeck.jobs.kind import Kind
from statedeck.jobs.kinds import kind_named, kinds_for
from statedeck.runtime.services import Services
from statedeck.store.jobs import JOIN, PARENT_END, QUEUED, TIMER

_FIRST = {PARENT_END: -4, QUEUED: -3, JOIN: -2, TIMER: -1}


class DueJob(NamedTuple):
    due_at: datetime
    kind: type[Kind]
    key: str
    instance_uuid: str | None


def next_jobs(services: Services, until: datetime, kinds: Collection[str] | None = None) -> list[DueJob]:
    """The earliest, which are all of one kind and due at one instant.

    Of those that are due now, or at one instant, a parent's end is first, then queued events, joins, timers.
    """
    now = services.options.now()
    found = [
        DueJob(due.due_at, kind, key, due.instance_uuid)
        for kind in (kinds_for(services.store) if kinds is None else map(kind_named, kinds))
        for key, due, _ in kind.find(services, until, set())
    ]
    found.sort(key=lambda job: (max(job.due_at, now), _FIRST.get(job.kind.name, 0), job.due_at, job.key))
    return [job for job in found if (job.due_at, job.kind) == (found[0].due_at, found[0].kind)]
