"""The statements that the store sends to PostgreSQL, in as few round trips as it can."""

import functools
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from statedeck.store.rows import Batch, Row, insert_statement

BEGIN = ("BEGIN ISOLATION LEVEL READ COMMITTED", ())
COMMIT = ("COMMIT", ())
# PostgreSQL's division_by_zero, which is how `as_one_statement` fails on a stale update.
STALE_UPDATE = "22012"

# Beyond this, each statement would have a shape of its own, and none would stay prepared.
_MOST_ROWS_IN_ONE_STATEMENT = 16


def run_on_cursor(connection: Connection, sql: str, values: Row | list[Row]) -> Any:
    """Gives the driver's own cursor, since wrapping a result in SQLAlchemy's takes longer than the query."""
    cursor = connection.connection.cursor()
    for_psycopg = sql.replace("%", "%%").replace("?", "%s")
    (cursor.executemany if isinstance(values, list) else cursor.execute)(for_psycopg, values)
    return cursor


def driver_of(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


def as_one_statement(batch: Batch) -> tuple[str, Row] | None:
    """A statement that writes the whole batch or fails, so that a COMMIT can follow it unseen."""
    shape = tuple((into, len(rows[0]), len(rows)) for into, rows in batch.inserts.items())
    if sum(count for _, _, count in shape) > _MOST_ROWS_IN_ONE_STATEMENT:
        return None
    if any(len(rows) > 1 for rows in batch.changes.values()):
        return None
    if (statement := _statement_for(shape, tuple(batch.changes))) is None:
        return None
    rows = chain(*batch.inserts.values(), *batch.changes.values())
    return statement, tuple(chain.from_iterable(rows))


@functools.lru_cache(maxsize=256)
def _statement_for(inserts: tuple[tuple[str, int, int], ...], changes: tuple[str, ...]) -> str | None:
    # Parts of one statement cannot see each other, so it must not change a row that it may have inserted.
    if any(f" {into.split()[0]} " in change for into, _, _ in inserts for change in changes):
        return None
    parts = [insert_statement(*insert) for insert in inserts]
    if changes:
        changed = ", ".join(f"part_{len(parts) + index}" for index in range(len(changes)))
        # Plain SQL has no way to raise, other than doing something impossible.
        parts += [*(f"{change} RETURNING 1" for change in changes), f"SELECT 1 / count(*) FROM {changed}"]
    *first, last = parts
    named = ", ".join(f"part_{index} AS ({statement})" for index, statement in enumerate(first))
    return f"WITH {named} {last}" if first else last
