"""Reads what the worker has indexed. It only ever narrows a search: each candidate is still checked."""

import hashlib

from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.log_reader import LogReader
from statedeck.operations.search.query import Period
from statedeck.operations.search.sql import if_small
from statedeck.operations.search.terms import Term
from statedeck.runtime import Runtime

FOLLOWER = LogReader("search", "statedeck_instances", f"created_at, {if_small('metadata')}")
IDS_IN_A_SPAN = 256


def _digest(*parts: str) -> int:
    text = "\0".join(parts).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "big", signed=True)


def value_entry(path: str, value: str) -> int:
    return _digest("value", path, value)


def key_entry(path: str) -> int:
    """Belongs to no instance, and tells that some instance has had a value there."""
    return _digest("key", path)


def omission_entry(path: str = "") -> int:
    """The instance has values at or below `path` that are not in the index."""
    return _digest("omitted", path)


def omissions_over(path: str) -> list[int]:
    steps = path.split(".")
    return [omission_entry(".".join(steps[:depth])) for depth in range(len(steps) + 1)]


def entries_for(runtime: Runtime, term: Term) -> list[int]:
    """Every indexed instance that has the term is under one of these."""
    omissions = [entry for entry in omissions_over(term.path) if has_entry(runtime, entry)]
    return [value_entry(*term), *omissions]


def has_entry(runtime: Runtime, entry: int) -> bool:
    query = "SELECT 1 FROM statedeck_metadata_index WHERE entry = ? ORDER BY instance_id LIMIT 1"
    return bool(sql_store(runtime).read(query, entry))


def first_unindexed(runtime: Runtime) -> int:
    """All ids below this are in the index. Ask before reading the index, which only grows."""
    return FOLLOWER.unhandled(runtime)[0][0]


def ids_started_in(runtime: Runtime, period: Period) -> range:
    """Holds the id of every indexed instance that was started then."""
    overlaps = Period(period.start, None).condition("latest") & Period(None, period.end).condition("earliest")
    query = f"SELECT span FROM statedeck_start_spans WHERE {overlaps.sql} ORDER BY span"
    store = sql_store(runtime)
    first, last = (store.read(f"{query} {way} LIMIT 1", *overlaps.values) for way in ("ASC", "DESC"))
    return range(first[0][0] * IDS_IN_A_SPAN, (last[0][0] + 1) * IDS_IN_A_SPAN) if first else range(0)
