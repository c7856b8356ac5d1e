"""Follows a table that rows are appended to, so that each row is handled once, by any number of workers.

What a handler writes commits together with the follower's new position. Two things could lose a row:

- PostgreSQL numbers a row before it commits, so a lower id can appear after a higher one. The ids that a
  pass skips are kept as gaps and looked at again, until every transaction that was writing to the table
  when they were skipped has ended. What is missing then was rolled back or deleted.
- SQLite commits in order, but gives out the ids of the newest rows again once they are deleted. A trigger
  on the table pulls the position back.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection

from statedeck import limits
from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime
from statedeck.store.schema.monitor import followers
from statedeck.store.sql import SqlStore

Rows = Sequence[Sequence[Any]]

# With this many open, a follower waits for some to close, which keeps every query over them small.
_MOST_GAPS = 200
# An INSERT holds this lock from before it takes an id until its row is visible. A prepared transaction has
# no process and changes its name, so each of them counts as the same writer.
_WRITERS = (
    "SELECT CASE WHEN pid IS NULL THEN 'prepared' ELSE virtualtransaction END FROM pg_locks "
    "WHERE relation = to_regclass(?) AND mode = 'RowExclusiveLock' AND pid IS DISTINCT FROM pg_backend_pid() "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


class _Gap(NamedTuple):
    first: int
    last: int
    writers: list[str]


class LogReader(NamedTuple):
    """`columns` is SQL for what to read of each row, in which the table is called `followed`."""

    name: str
    table: str
    columns: str

    def unhandled(self, runtime: Runtime) -> list[tuple[int, int]]:
        """The ranges of ids, inclusive and ascending, that may hold rows not handled yet.

        The last has no end in practice. A reader that asks this first, and then reads what the handler
        wrote, misses no row, though it may meet one in both places.
        """
        position, gaps = self._progress(sql_store(runtime))
        return [*((gap.first, gap.last) for gap in gaps), (position + 1, limits.INTEGER)]

    def is_behind(self, runtime: Runtime) -> bool:
        position, gaps = self._progress(store := sql_store(runtime))
        return bool(gaps or store.read(f"SELECT 1 FROM {self.table} WHERE id > ? LIMIT 1", position))

    def advance(self, runtime: Runtime, handle: Callable[[Connection, Rows], None], limit: int = 500) -> bool:
        """Hands over the next rows, each as (id, *columns), and returns whether more are waiting.

        `handle` writes on the connection. If it raises, the same rows come again.
        """
        if not self.is_behind(runtime):
            return False
        store = sql_store(runtime)
        with store.writing(lock=f"LogReader {self.name}") as connection:
            position, gaps = self._progress(store)
            late, gaps = self._read_gaps(store, gaps, limit)
            found = self._read(store, f"id > {position}", limit)
            new, holes = _up_to_holes(store, found, position, _MOST_GAPS - len(gaps))
            if holes:
                writers = sorted(self._writers(store))
                gaps += [_Gap(first, last, writers) for first, last in holes]
            if late or new:
                handle(connection, [*late, *new])
            row = {"position": new[-1][0] if new else position, "gaps": msgspec.json.encode(gaps).decode()}
            if not connection.execute(followers.update().where(followers.c.name == self.name), row).rowcount:
                connection.execute(followers.insert(), {"name": self.name, "table_name": self.table, **row})
        return len(late) == limit or (bool(new) and (len(found) == limit or len(new) < len(found)))

    def _progress(self, store: SqlStore) -> tuple[int, list[_Gap]]:
        rows = store.read("SELECT position, gaps FROM statedeck_followers WHERE name = ?", self.name)
        return (rows[0][0], msgspec.json.decode(rows[0][1], type=list[_Gap])) if rows else (0, [])

    def _read(self, store: SqlStore, condition: str, limit: int) -> Rows:
        query = f"SELECT id, {self.columns} FROM {self.table} AS followed WHERE {condition} ORDER BY id"
        return store.read(f"{query} LIMIT {limit}")

    def _writers(self, store: SqlStore) -> set[str]:
        return {writer for (writer,) in store.read(_WRITERS, self.table)}

    def _read_gaps(self, store: SqlStore, gaps: list[_Gap], limit: int) -> tuple[Rows, list[_Gap]]:
        """The rows that have appeared in the gaps, and what is still open."""
        if not gaps:
            return [], []
        writing = self._writers(store)  # Before the rows, so that whoever has ended has been seen.
        rows = self._read(store, " OR ".join(f"id BETWEEN {gap.first} AND {gap.last}" for gap in gaps), limit)
        read_to = rows[-1][0] if len(rows) == limit else limits.INTEGER
        return rows, [
            _Gap(first, last, gap.writers)
            for gap in gaps
            for first, last in _without(gap, [row[0] for row in rows])
            if last > read_to or "prepared" in writing or writing.intersection(gap.writers)
        ]


def _without(gap: _Gap, ids: list[int]) -> Iterator[tuple[int, int]]:
    first = gap.first
    for taken in (*(each for each in ids if gap.first <= each <= gap.last), gap.last + 1):
        if first < taken:
            yield first, taken - 1
        first = taken + 1


def _up_to_holes(store: SqlStore, rows: Rows, position: int, most: int) -> tuple[Rows, list[tuple[int, int]]]:
    """As many of the rows as leave `most` holes between them, and those holes."""
    holes: list[tuple[int, int]] = []
    if store.engine.name != "sqlite":
        for index, row in enumerate(rows):
            if row[0] > position + 1:
                if len(holes) >= most:
                    return rows[:index], holes
                holes.append((position + 1, row[0] - 1))
            position = row[0]
    return rows, holes
