"""Where instances, history and definitions are kept: in memory, on SQLite or on PostgreSQL."""

from typing import TYPE_CHECKING

from statedeck.store.base import Store
from statedeck.store.memory import MemoryStore
from statedeck.store.transaction import Transaction
from statedeck.store.types import Due, InstanceUpdate, Locked, NewInstance, Waiting, Write

if TYPE_CHECKING:
    from sqlalchemy import URL, Engine

__all__ = [
    "Due",
    "InstanceUpdate",
    "Locked",
    "MemoryStore",
    "NewInstance",
    "Store",
    "Transaction",
    "Waiting",
    "Write",
    "open_store",
]


def open_store(database: "str | URL | Engine | Store") -> Store:
    """The store for a URL or an engine. Nothing connects until it is first used."""
    if isinstance(database, Store):
        return database
    from statedeck.store.connect import open_sql_store  # SQLAlchemy is most of our import time.

    return open_sql_store(database)
