"""Indexes new instances' metadata and start times, in the worker, so that creating one costs nothing more.

Neither ever changes, so each instance is indexed once. Search scans those that have not been reached.
"""

import functools
import itertools
import threading
from collections import defaultdict

from sqlalchemy import Connection

from statedeck.data import decode
from statedeck.masking import Masker
from statedeck.operations.chore import Chore
from statedeck.operations.following import Rows
from statedeck.operations.search import index
from statedeck.operations.search.terms import values_in
from statedeck.runtime import Runtime

MOST_VALUES = 50
_INSTANCES_AT_ONCE = 1_000
_PAUSE_SECONDS = 1
# Lets other writers in while a large table is being caught up with.
_BREATH_SECONDS = 0.005


def chores(runtime: Runtime) -> list[Chore]:
    def step(stopping: threading.Event) -> bool:
        return index_more(runtime) and not stopping.wait(_BREATH_SECONDS)

    return [Chore("search index", step, _PAUSE_SECONDS)]


def index_more(runtime: Runtime) -> bool:
    """Returns whether more instances are waiting."""
    write = functools.partial(_write, runtime.options.masker)
    return index.FOLLOWER.advance(runtime, write, _INSTANCES_AT_ONCE)


def _write(masker: Masker, connection: Connection, rows: Rows) -> None:
    entries: set[tuple[int, int]] = set()
    paths: set[str] = set()
    starts = defaultdict(list)
    for row_id, created_at, text in rows:
        starts[row_id // index.IDS_IN_A_SPAN].append(created_at)
        values = (
            [] if text is None else list(itertools.islice(values_in(decode(text), masker), MOST_VALUES + 1))
        )
        if text is None or len(values) > MOST_VALUES:
            entries.add((index.omission_entry(), row_id))
            continue
        for path, value in values:
            paths.add(path)
            # A secret leaves a mark, since the process that searches may have other secret words.
            entries.add(
                (index.omission_entry(path) if value is None else index.value_entry(path, value), row_id)
            )

    # Only whole numbers are written into these, which is several times as fast as binding each.
    if entries:
        connection.exec_driver_sql(
            "INSERT INTO statedeck_metadata_index (entry, instance_id, instance_uuid) "
            f"SELECT column1, id, uuid FROM (VALUES {', '.join(map(str, sorted(entries)))}) AS found "
            "CROSS JOIN statedeck_instances WHERE id = column2 ON CONFLICT DO NOTHING"
        )
    if paths:
        keys = ", ".join(f"({index.key_entry(path)}, 0, '')" for path in paths)
        connection.exec_driver_sql(
            "INSERT INTO statedeck_metadata_index (entry, instance_id, instance_uuid) "
            f"VALUES {keys} ON CONFLICT DO NOTHING"
        )
    least, greatest = ("min", "max") if connection.dialect.name == "sqlite" else ("least", "greatest")
    spans = ", ".join(str((span, min(times), max(times))) for span, times in starts.items())
    connection.exec_driver_sql(
        f"INSERT INTO statedeck_start_spans AS known (span, earliest, latest) VALUES {spans} "
        f"ON CONFLICT (span) DO UPDATE SET earliest = {least}(known.earliest, excluded.earliest), "
        f"latest = {greatest}(known.latest, excluded.latest)"
    )
