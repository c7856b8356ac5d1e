"""Whether anything is firing timeouts."""

from datetime import datetime, timedelta
from typing import NamedTuple

from statedeck.operations.database import sql_store
from statedeck.runtime import Runtime
from statedeck.runtime.worker import HEARTBEAT_SECONDS
from statedeck.store.rows import to_micros

_SILENT_AFTER = timedelta(seconds=HEARTBEAT_SECONDS * 5)
_OVERDUE_AFTER = timedelta(seconds=5)
MOST_OVERDUE_COUNTED = 10_000


class WorkerHealth(NamedTuple):
    running: int
    last_seen: datetime | None
    overdue: int


def worker_health(runtime: Runtime) -> WorkerHealth:
    now = runtime.now()
    heartbeats = runtime.store.list_heartbeats()
    running = sum(not beat.stopped and now - beat.seen_at < _SILENT_AFTER for beat in heartbeats)
    ((overdue,),) = sql_store(runtime).read(
        "SELECT count(*) FROM (SELECT 1 FROM statedeck_instances WHERE due_at <= ? LIMIT ?) AS overdue",
        to_micros(now - _OVERDUE_AFTER if running else now),
        MOST_OVERDUE_COUNTED,
    )
    return WorkerHealth(running, heartbeats[0].seen_at if heartbeats else None, overdue)
