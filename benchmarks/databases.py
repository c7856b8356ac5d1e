"""Databases with the same durability for every side: SQLite files, or a PostgreSQL server on loopback."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tests.support.postgres import PostgresServer, fresh_database

SQLITE_DURABILITY = ("PRAGMA journal_mode=WAL", "PRAGMA synchronous=FULL")


@contextmanager
def empty_databases(kind: str, count: int) -> Iterator[list[str]]:
    with ExitStack() as stack:
        if kind == "sqlite":
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="statedeck-bench-"))
            yield [f"sqlite:///{folder}/{number}.db" for number in range(count)]
        else:
            server = stack.enter_context(PostgresServer(durable=True))
            yield [stack.enter_context(fresh_database(server.url)) for _ in range(count)]
