"""Whether the database can be used, and whether anything is firing timeouts."""

import socket
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from statedeck.jobs.worker import HEARTBEAT_SECONDS
from statedeck.operations.querying.database import sql_store
from statedeck.operations.search.causes import OVERDUE_AFTER
from statedeck.runtime import Runtime
from statedeck.store.rows import to_micros

_SILENT_AFTER = timedelta(seconds=HEARTBEAT_SECONDS * 5)
MOST_OVERDUE_COUNTED = 10_000


class WorkerHealth(NamedTuple):
    running: int
    last_seen: datetime | None
    overdue: int


class WorkerStatus(NamedTuple):
    name: str
    seen_at: datetime
    # A silent one did not say that it was stopping: it crashed, hangs or has lost the database.
    status: Literal["running", "stopped", "silent"]


def check_database(runtime: Runtime) -> None:
    """Asks each time, since an upgrade or a restore may change the schema under this process."""
    sql_store(runtime).check_schema()


def has_local_worker(runtime: Runtime) -> bool:
    here = f"{socket.gethostname()}:"
    return any(each.status == "running" and each.name.startswith(here) for each in list_workers(runtime))


def list_workers(runtime: Runtime) -> list[WorkerStatus]:
    """Every worker of the last day, the latest seen first."""
    silent_before = runtime.now() - _SILENT_AFTER
    return [
        WorkerStatus(
            beat.worker,
            beat.seen_at,
            "stopped" if beat.stopped else "running" if beat.seen_at > silent_before else "silent",
        )
        for beat in runtime.store.list_heartbeats()
    ]


def worker_health(runtime: Runtime) -> WorkerHealth:
    now = runtime.now()
    workers = list_workers(runtime)
    running = sum(worker.status == "running" for worker in workers)
    ((overdue,),) = sql_store(runtime).read(
        "SELECT count(*) FROM (SELECT 1 FROM statedeck_instances WHERE due_at <= ? LIMIT ?) AS overdue",
        to_micros(now - OVERDUE_AFTER if running else now),
        MOST_OVERDUE_COUNTED,
    )
    return WorkerHealth(running, workers[0].seen_at if workers else None, overdue)
