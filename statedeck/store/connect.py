"""Builds the SQL store for a URL or an application's engine."""

import os
import shutil
import sqlite3
import tempfile
import weakref
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from statedeck.errors import InvalidArgumentError
from statedeck.store.group_commit import GroupCommit
from statedeck.store.postgres import PostgresStore
from statedeck.store.sql import SqlStore
from statedeck.store.sqlite import SqliteStore

_EXPECTED = "Give a URL such as sqlite:///statedeck.db or postgresql://user@host/name, an Engine or a Store."

_stores: weakref.WeakSet[SqlStore] = weakref.WeakSet()


def open_sql_store(database: str | URL | Engine) -> SqlStore:
    if isinstance(database, Engine):
        store = _store_class(database.url)(database, owns_engine=False)
    else:
        store = _open_url(database)
    _stores.add(store)
    return store


def _store_class(url: URL) -> type[SqlStore]:
    backend = url.get_backend_name()
    if backend not in ("sqlite", "postgresql", "postgres"):
        raise InvalidArgumentError(f"Statedeck runs on SQLite or PostgreSQL, not {backend}. {_EXPECTED}")
    return SqliteStore if backend == "sqlite" else PostgresStore


def _open_url(database: str | URL) -> SqlStore:
    try:
        url = make_url(database)
    except (exc.ArgumentError, ValueError):  # Its text could show a password.
        raise InvalidArgumentError(f"The database is not a URL. {_EXPECTED}") from None
    try:
        return _open_sqlite(url) if _store_class(url) is SqliteStore else _open_postgres(url)
    except (exc.ArgumentError, ImportError) as error:
        raise InvalidArgumentError(f"The database URL cannot be used: {error}. {_EXPECTED}") from error


def _open_postgres(url: URL) -> SqlStore:
    engine = create_engine(
        url if "+" in url.drivername else url.set(drivername="postgresql+psycopg"),
        isolation_level="READ COMMITTED",
        hide_parameters=True,
        # Each running event holds a connection, and a worker may run dozens.
        pool_size=10,
        max_overflow=50,
        connect_args={} if "connect_timeout" in url.query else {"connect_timeout": 10},
    )
    return PostgresStore(engine, owns_engine=True)


def _open_sqlite(url: URL) -> SqlStore:
    # Each connection to ":memory:" is a database of its own, so a throwaway file stands in for it.
    folder = tempfile.mkdtemp(prefix="statedeck-") if url.database in (None, "", ":memory:") else None
    engine = create_engine(
        url if folder is None else url.set(database=str(Path(folder) / "statedeck.db")),
        hide_parameters=True,
        max_overflow=-1,
        pool_size=8,
        pool_use_lifo=True,
    )
    event.listen(engine, "connect", _make_commits_durable)
    store = SqliteStore(engine, owns_engine=True)
    if folder is not None:
        weakref.finalize(store, _remove_throwaway, folder, os.getpid())
    return store


def _make_commits_durable(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA synchronous=FULL")


def _remove_throwaway(folder: str, creator: int) -> None:
    if os.getpid() == creator:
        shutil.rmtree(folder, ignore_errors=True)


def _before_fork() -> None:
    # A child that inherits an open SQLite connection believes it holds file locks that it does not.
    for store in list(_stores):
        if isinstance(store, SqliteStore):
            store.close()


def _after_fork_in_child() -> None:
    for store in list(_stores):
        store.engine.dispose(close=False)  # The sockets are still the parent's.
        if isinstance(store, SqliteStore):
            store.commits = GroupCommit(store.engine, store.errors)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork_in_child)
