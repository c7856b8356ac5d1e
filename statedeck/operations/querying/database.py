"""The way from a runtime to the SQL that operations are written in."""

from collections.abc import Sized

from statedeck.errors import InvalidArgumentError
from statedeck.runtime import Runtime
from statedeck.store.sql import SqlStore


def sql_store(runtime: Runtime) -> SqlStore:
    if not isinstance(runtime.store, SqlStore):
        raise InvalidArgumentError(
            "The web app and the command line need a runtime on SQLite or PostgreSQL. "
            'For a throwaway one, use Runtime("sqlite://").'
        )
    return runtime.store


def one_of(column: str, values: Sized) -> str:
    """SQL with a `?` for each of the values, of which there must be at least one."""
    return f"{column} IN ({', '.join('?' * len(values))})"
