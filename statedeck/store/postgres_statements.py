"""The statements that the store sends to PostgreSQL, in as few round trips as it can."""

import functools
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from statedeck.data import encode
from statedeck.store.rows import Row
from statedeck.store.statements import INSTANCES, Statement
from statedeck.store.write_set import WriteSet

BEGIN = ("BEGIN ISOLATION LEVEL READ COMMITTED", ())
COMMIT = ("COMMIT", ())
# What the function `statedeck_refuse_stale_write` raises.
STALE_UPDATE = "SD001"

# Beyond this, each statement would have a shape of its own, and none would stay prepared.
_MOST_ROWS_IN_ONE_STATEMENT, _MOST_INDEX_ROWS = 16, 40
# Rows as large as that gain nothing from sharing a statement, and the server takes no value over 1 GB.
_MOST_BYTES_OF_ROWS = 16 * 1024 * 1024

# Statements, each with its number of rows.
_Shape = tuple[tuple[Statement, int], ...]


def run_on_cursor(connection: Connection, sql: str, values: Row | list[Row]) -> Any:
    """Gives the driver's own cursor, since wrapping a result in SQLAlchemy's takes longer than the query."""
    cursor = connection.connection.cursor()
    for_psycopg = sql.replace("%", "%%").replace("?", "%s")
    (cursor.executemany if isinstance(values, list) else cursor.execute)(for_psycopg, values)
    return cursor


def driver_of(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


def as_one_statement(batch: WriteSet) -> tuple[str, Row] | None:
    """A statement that writes the whole batch or fails, so that a COMMIT can follow it unseen."""
    shape = tuple((into, len(rows)) for into, rows in batch.inserts.items())
    if sum(count for _, count in shape) > _MOST_ROWS_IN_ONE_STATEMENT:
        return None
    if any(len(rows) > 1 for rows in batch.changes.values()):
        return None
    indexing = tuple((statement, len(rows)) for statement, rows in batch.indexing.items())
    if sum(count for _, count in indexing) > _MOST_INDEX_ROWS:
        return None
    if (statement := _statement_for(shape, indexing, tuple(batch.changes))) is None:
        return None
    rows = chain(*batch.inserts.values(), *batch.indexing.values(), *batch.changes.values())
    return statement, tuple(chain.from_iterable(rows))


@functools.lru_cache(maxsize=256)
def _statement_for(inserts: _Shape, indexing: _Shape, changes: tuple[Statement, ...]) -> str | None:
    # Parts of one statement cannot see each other, so it must not change a row that it may have inserted.
    if any(into.table == change.table for into, _ in inserts for change in changes):
        return None
    parts, instances = list[str](), INSTANCES
    for into, count in inserts:
        if indexing and into.table == INSTANCES:
            instances = f"part_{len(parts)}"
            parts.append(f"{into.for_rows(count)} RETURNING id, uuid")
        else:
            parts.append(into.for_rows(count))
    for statement, count in indexing:
        is_insert = statement.verb == "INSERT"
        parts += [statement.for_rows(count, instances)] if is_insert else [statement.sql] * count
    if changes:
        changed = ", ".join(f"part_{len(parts) + index}" for index in range(len(changes)))
        parts += [f"{change.sql} RETURNING 1" for change in changes]
        parts.append(f"SELECT statedeck_refuse_stale_write() WHERE NOT EXISTS (SELECT FROM {changed})")
    *first, last = parts
    named = ", ".join(f"part_{index} AS ({statement})" for index, statement in enumerate(first))
    return f"WITH {named} {last}" if first else last


def in_bulk(statement: Statement, rows: list[Row]) -> tuple[str, Row | list[Row]]:
    """A batch's statement, taking all its rows as one JSON value if there are many.

    Each run of a statement costs the server about as much as its row does. No two rows may change the
    same stored one, since only one of them would apply.
    """
    if len(rows) <= _MOST_ROWS_IN_ONE_STATEMENT:
        return statement.sql, rows
    types = tuple(_type_of(column) for column in zip(*rows, strict=True))
    sql, names = _reading_json(statement, types)
    text = encode([dict(zip(names, row, strict=True)) for row in rows])
    return (statement.sql, rows) if len(text) > _MOST_BYTES_OF_ROWS else (sql, (text.decode(),))


def _type_of(column: Row) -> str | None:
    return next(("int8" if isinstance(each, int) else "text" for each in column if each is not None), None)


@functools.lru_cache(maxsize=256)
def _reading_json(statement: Statement, types: tuple[str | None, ...]) -> tuple[str, list[str]]:
    names = [f"c{number}" for number in range(len(types))]
    typed = {name: kind for name, kind in zip(names, types, strict=True) if kind}
    source = f"json_to_recordset(?) AS given({', '.join(map(' '.join, typed.items()))})"
    return statement.for_rows_of(source, [name if name in typed else "NULL" for name in names]), names
