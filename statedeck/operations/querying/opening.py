"""What the command line settles about a runtime's database before it is first used."""

from sqlalchemy import URL

from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime


def database_url(runtime: Runtime) -> URL:
    """Refuses a memory store, which would forget all at exit."""
    return sql_store(runtime).engine.url


def allow_upgrade(runtime: Runtime, is_allowed: bool) -> None:
    sql_store(runtime).may_upgrade = is_allowed
