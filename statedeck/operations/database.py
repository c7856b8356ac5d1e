"""The way from a runtime to the SQL that operations are written in."""

from statedeck.errors import InvalidArgumentError
from statedeck.runtime import Runtime
from statedeck.store.sql import SqlStore


def sql_store(runtime: Runtime) -> SqlStore:
    if not isinstance(runtime.store, SqlStore):
        raise InvalidArgumentError(
            "The web app, the command line and schedules need a runtime on SQLite or PostgreSQL. "
            'For a throwaway one, use Runtime("sqlite://").'
        )
    return runtime.store
