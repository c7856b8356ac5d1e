"""Indexes new instances' metadata and start times, in the worker, so that creating one costs nothing more.

Neither ever changes, so each instance is indexed once. Search scans those that have not been reached.
"""

import functools
import itertools
from collections import defaultdict

from sqlalchemy import Connection, text

from statedeck.data import decode, encode
from statedeck.jobs.periodic import Periodic
from statedeck.masking import Masker
from statedeck.operations.querying.log_reader import Rows
from statedeck.operations.search import index
from statedeck.operations.search.terms import values_in
from statedeck.runtime import Runtime

MOST_VALUES = 50
_INSTANCES_AT_ONCE = 1_000
# Thousands of entries travel as one JSON value, so that they take one round trip and one short statement.
_PAIRS = {
    "sqlite": "SELECT json_extract(value, '$[0]') AS entry, json_extract(value, '$[1]') AS row_id "
    "FROM json_each(:pairs)",
    "postgresql": "SELECT CAST(value ->> 0 AS bigint) AS entry, CAST(value ->> 1 AS bigint) AS row_id "
    "FROM json_array_elements(CAST(:pairs AS json))",
}


class Indexing(Periodic):
    name = "index"
    what = "search index"
    pause_seconds = 0.005

    @staticmethod
    def is_behind(runtime: Runtime) -> bool:
        return index.FOLLOWER.is_behind(runtime)

    def step(self) -> bool:
        return index_more(self.runtime)


def index_more(runtime: Runtime) -> bool:
    """Returns whether more instances are waiting."""
    write = functools.partial(_write, runtime.options.masker)
    return index.FOLLOWER.advance(runtime, write, _INSTANCES_AT_ONCE)


def _write(masker: Masker, connection: Connection, rows: Rows) -> None:
    entries: set[tuple[int, int]] = set()
    paths: set[str] = set()
    starts = defaultdict(list)
    for row_id, created_at, stored in rows:
        starts[row_id // index.IDS_IN_A_SPAN].append(created_at)
        values = (
            []
            if stored is None
            else list(itertools.islice(values_in(decode(stored), masker), MOST_VALUES + 1))
        )
        if stored is None or len(values) > MOST_VALUES:
            entries.add((index.omission_entry(), row_id))
            continue
        for path, value in values:
            paths.add(path)
            # A secret leaves a mark, since the process that searches may have other secret words.
            entries.add(
                (index.omission_entry(path) if value is None else index.value_entry(path, value), row_id)
            )

    connection.execute(
        text(
            "INSERT INTO statedeck_metadata_index (entry, instance_id, instance_uuid) "
            f"SELECT entry, id, uuid FROM ({_PAIRS[connection.dialect.name]}) AS found "
            "CROSS JOIN statedeck_instances WHERE id = row_id ON CONFLICT DO NOTHING"
        ),
        {"pairs": encode(sorted(entries)).decode()},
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
