"""Sends statements to PostgreSQL in as few round trips as it can, since those are most of an event's time."""

import functools
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from statedeck.store.rows import Batch, Row, insert_statement

Statement = tuple[str, Row | list[Row]]
"""SQL with `?` for each value, and one row of values or a list of rows to repeat it for."""

BEGIN: Statement = ("BEGIN ISOLATION LEVEL READ COMMITTED", ())
COMMIT: Statement = ("COMMIT", ())
# PostgreSQL's division_by_zero, which is how `as_one_statement` fails on a stale update.
STALE_UPDATE = "22012"

_MOST_KEPT_CURSORS = 16
# Beyond this, each statement would have a shape of its own, and none would stay prepared.
_MOST_ROWS_IN_ONE_STATEMENT = 16


def run(connection: Connection, *statements: Statement) -> list[Any]:
    """Returns the driver's own cursors, since wrapping a result in SQLAlchemy's takes longer than the query.

    Several statements travel together, which needs psycopg 3. One that fails cancels those after it.
    """
    pooled = connection.connection
    # A cursor that repeats its statement skips looking up how to convert each value.
    kept: dict[str, Any] = pooled.info.setdefault("statedeck_cursors", {})
    cursors = [kept.pop(sql, None) or pooled.cursor() for sql, _ in statements]
    if len(statements) == 1:
        _execute(cursors[0], *statements[0])
    else:
        with driver_of(connection).pipeline():
            for cursor, statement in zip(cursors, statements, strict=True):
                _execute(cursor, *statement)
    for cursor, (sql, _) in zip(cursors, statements, strict=True):
        if cursor.rowcount <= 1:  # A cursor holds on to its last result, so that must be small.
            kept[sql] = cursor
    while len(kept) > _MOST_KEPT_CURSORS:
        del kept[next(iter(kept))]
    return cursors


def driver_of(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


def _execute(cursor: Any, sql: str, values: Row | list[Row]) -> None:
    (cursor.executemany if isinstance(values, list) else cursor.execute)(_for_psycopg(sql), values)


@functools.lru_cache(maxsize=256)
def _for_psycopg(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")


def as_one_statement(batch: Batch) -> Statement | None:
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
