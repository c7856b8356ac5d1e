"""The way from a runtime to the SQL that operations are written in."""

from collections.abc import Iterator

from statedeck.errors import InvalidArgumentError, WorkflowInstanceBusyError
from statedeck.runtime import Runtime
from statedeck.store.blocks import block
from statedeck.store.locks import lock_number
from statedeck.store.sql import SqlStore
from statedeck.store.sql_transaction import SqlTransaction


def sql_store(runtime: Runtime) -> SqlStore:
    if not isinstance(runtime.store, SqlStore):
        raise InvalidArgumentError(
            "The web app, the command line and schedules need a runtime on SQLite or PostgreSQL. "
            'For a throwaway one, use Runtime("sqlite://").'
        )
    return runtime.store


@block
def holding(runtime: Runtime, name: str) -> Iterator[bool]:
    """Gives whether the caller now has `name` to itself. A crash lets go at once, so there is no lease.

    The lock belongs to a transaction that writes nothing, and that no other call joins.
    """
    store = sql_store(runtime)
    store.identity()
    transaction = store.begin(lock_seconds=0)
    assert isinstance(transaction, SqlTransaction)
    try:
        if store.engine.name == "postgresql":  # A wait that times out would be an error in the server's log.
            is_ours = transaction.query("SELECT pg_try_advisory_xact_lock(?)", (lock_number(name),))[0][0]
        else:
            try:
                transaction.lock_name(name)
                is_ours = True
            except WorkflowInstanceBusyError:
                is_ours = False
        yield is_ours
    finally:
        transaction.end()
