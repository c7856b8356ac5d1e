"""Sends several prepared statements to PostgreSQL in one round trip.

It uses psycopg's wrapper of libpq, and its conversion of values. psycopg's own `pipeline()` does the same,
but took a third of an event's processor time.
"""

import functools
import itertools
import re
import select
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import InvalidSqlStatementName, error_from_result
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from statedeck.store.postgres_statements import COMMIT
from statedeck.store.rows import Row

Statement = tuple[str, Row | list[Row]]
"""SQL with `?` for each value, and one row of values or a list of rows to repeat it for."""

_MOST_PREPARED = 256
_TYPES = {kind: psycopg.postgres.types[name].oid for kind, name in ((int, "int8"), (bool, "bool"))}
_SYNC, _FAILED = ExecStatus.PIPELINE_SYNC.value, ExecStatus.FATAL_ERROR.value


class PipelineResult(NamedTuple):
    """As much of a cursor as the store uses."""

    rows: list[Any]
    rowcount: int
    then_rows: list[Any]

    def fetchall(self) -> list[Any]:
        return self.rows


class Pipeline:
    """One for each connection, for as long as that lasts. Behind a pooler, nothing can stay prepared."""

    def __init__(self, driver: psycopg.Connection[Any], prepares: bool = True) -> None:
        # Once psycopg has prepared a statement itself, its next rollback deallocates everyone's.
        driver.prepare_threshold = None
        self._driver = driver
        self._libpq = driver.pgconn
        self._encoding = driver.info.encoding
        self._transformer = Transformer(driver)
        self._socket = select.poll()
        self._socket.register(self._libpq.socket, select.POLLIN)
        self._names: dict[tuple[str, tuple[int, ...] | None], bytes] = {}
        self._most_prepared = _MOST_PREPARED if prepares else 0

    @property
    def is_hung_up(self) -> bool:
        """A server writes to an idle connection as it closes it. Looking sends nothing, unlike a ping."""
        return bool(self._socket.poll(0))

    def run(
        self, statements: Sequence[Statement], wanted: int = 0, then: tuple[str, Row] | None = None
    ) -> PipelineResult:
        """Gives the answer to statement number `wanted`, and to `then`. A failure cancels what follows it.

        After a COMMIT, the failure of `then` is not reported: the caller would take its work for lost.
        """
        # Values are converted first, so that one which is refused leaves the connection as it was.
        calls = [
            ("wanted" if number == wanted else "other", sql, *self._dump(row))
            for number, (sql, values) in enumerate(statements)
            for row in (values if isinstance(values, list) else (values,))
        ]
        last = None if then is None else ("then", then[0], *self._dump(then[1]))
        try:
            with self._driver.lock:  # Another thread may ping the connection.
                self._libpq.enter_pipeline_mode()
                purposes = [purpose for call in calls for purpose in self._send(*call)]
                own_count = len(purposes)
                purposes += self._send(*last) if last else ()
                results = self._receive()
                self._libpq.exit_pipeline_mode()
        except BaseException:
            self._driver.close()  # Cut off halfway, it would give these answers to its next user.
            raise
        rows, count, then_rows = list[Any](), 0, list[Any]()
        # With no BEGIN, the commit comes after the last statement, and its failure is one result more.
        for position, (result, purpose) in enumerate(zip(results, [*purposes, "other"], strict=False)):
            if result.status == _FAILED:
                error = self._failed(result, purposes[position:])
                if position >= own_count and statements[-1] is COMMIT:
                    break
                raise error
            if purpose == "wanted":
                count += result.command_tuples or 0
                rows = self._rows(result) or rows
            elif purpose == "then":
                then_rows = self._rows(result)
        return PipelineResult(rows, count, then_rows)

    def _failed(self, result: PGresult, not_done: list[Any]) -> psycopg.Error:
        for never_prepared in (each for each in not_done if isinstance(each, tuple)):
            del self._names[never_prepared]
        error = error_from_result(result, self._encoding)
        if isinstance(error, InvalidSqlStatementName):  # A borrower has deallocated them.
            self._names.clear()
        return error

    def _rows(self, result: PGresult) -> list[Any]:
        if not result.ntuples:
            return []
        self._transformer.set_pgresult(result)
        rows = self._transformer.load_rows(0, result.ntuples, tuple)
        self._transformer.set_pgresult(None)
        return rows

    def _dump(self, row: Row) -> tuple[Sequence[Any], tuple[int, ...] | None]:
        if not row:
            return [], None
        values = self._transformer.dump_sequence(row, [PyFormat.TEXT] * len(row))
        # psycopg types a number by its size, which would multiply the statements to prepare.
        return values, tuple([_TYPES.get(type(value), 0) for value in row])

    def _send(
        self, purpose: str, sql: str, values: Sequence[Any], types: tuple[int, ...] | None
    ) -> tuple[Any, ...]:
        """Says what each result will be: its `purpose`, or the key of a statement being prepared."""
        key = sql, types
        if (name := self._names.get(key)) is not None:
            self._libpq.send_query_prepared(name, values)
        elif len(self._names) >= self._most_prepared:
            self._libpq.send_query_params(_numbered(sql), values, types)
        else:
            # Unique, so that even behind a pooler that went unnoticed, it never means another's statement.
            name = self._names[key] = f"statedeck_{uuid.uuid4().hex}".encode()
            self._libpq.send_prepare(name, _numbered(sql), types)
            self._libpq.send_query_prepared(name, values)
            return key, purpose
        return (purpose,)

    def _receive(self) -> list[PGresult]:
        libpq, results = self._libpq, list[PGresult]()
        libpq.pipeline_sync()
        while libpq.flush():  # Reading meanwhile keeps the server from waiting to write.
            both_ways = select.poll()
            both_ways.register(libpq.socket, select.POLLIN | select.POLLOUT)
            both_ways.poll()
            libpq.consume_input()
        while True:
            while libpq.is_busy():
                self._socket.poll()
                libpq.consume_input()
            if (result := libpq.get_result()) is None:  # Between two statements, or after a lost connection.
                if libpq.status:
                    raise psycopg.OperationalError(libpq.get_error_message(self._encoding))
            elif result.status == _SYNC:
                return results
            else:
                results.append(result)


@functools.lru_cache(maxsize=_MOST_PREPARED)
def _numbered(sql: str) -> bytes:
    positions = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(positions)}", sql).encode()
