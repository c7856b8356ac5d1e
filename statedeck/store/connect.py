"""Builds the SQL store for a URL or an application's engine."""

import os
import shutil
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from sqlalchemy import URL, Engine, QueuePool, create_engine, event, exc, make_url

from statedeck.errors import InvalidArgumentError
from statedeck.store.forking import ForkSafeLock
from statedeck.store.postgres import PostgresStore
from statedeck.store.sql import SqlStore
from statedeck.store.sqlite import SqliteStore
from statedeck.store.sqlite_connections import SETTINGS, configure

_EXPECTED = "Give a URL such as sqlite:///statedeck.db or postgresql://user@host/name, an Engine or a Store."
# The store talks to the driver directly, so it must be one that it knows.
_DRIVERS = ("", "psycopg", "psycopg2", "pysqlite")
# How long a fork waits for other threads' calls on SQLite. New calls wait with it.
_FORK_PATIENCE_SECONDS = 2.0

_stores: weakref.WeakSet[SqlStore] = weakref.WeakSet()
_creating_file = ForkSafeLock()
# Held from before a fork until after it, so that the same stores hear of both.
_forking = threading.Lock()


def open_sql_store(database: str | URL | Engine) -> SqlStore:
    if isinstance(database, Engine):
        store = _store_class(database.url)(database, owns_engine=False)
    else:
        store = _open_url(database)
    with _forking:
        _stores.add(store)
    return store


def _store_class(url: URL) -> type[SqlStore]:
    backend = url.get_backend_name()
    if backend not in ("sqlite", "postgresql", "postgres"):
        raise InvalidArgumentError(f"Statedeck runs on SQLite or PostgreSQL, not {backend}. {_EXPECTED}")
    if (driver := url.drivername.partition("+")[2]) not in _DRIVERS:
        raise InvalidArgumentError(
            f"Statedeck cannot use the driver {driver}. Use psycopg for PostgreSQL, or Python's own sqlite3."
        )
    return SqliteStore if backend == "sqlite" else PostgresStore


def _open_url(database: str | URL) -> SqlStore:
    try:
        url = make_url(database)
    except (exc.ArgumentError, ValueError):  # Its text could show a password.
        raise InvalidArgumentError(f"The database is not a URL. {_EXPECTED}") from None
    if "@" in (url.host or ""):  # The rest of the password, which every error would then show as the host.
        raise InvalidArgumentError(
            "The database URL has more than one @. Write the one in the password as %40."
        )
    try:
        return _open_sqlite(url) if _store_class(url) is SqliteStore else _open_postgres(url)
    except (exc.ArgumentError, ImportError, ValueError) as error:
        raise InvalidArgumentError(f"The database URL cannot be used: {error}. {_EXPECTED}") from error


def _open_postgres(url: URL) -> SqlStore:
    # No `options`, which poolers refuse.
    defaults: dict[str, object] = {"connect_timeout": 5}
    hosts = ",".join(url.normalized_query.get("host") or [url.host or ""])
    if "," in hosts:
        # Each new connection waits out every silent host that comes before the right one.
        defaults = {"connect_timeout": 2, "target_session_attrs": "read-write"}
    engine = create_engine(
        url if "+" in url.drivername else url.set(drivername="postgresql+psycopg"),
        isolation_level="READ COMMITTED",
        hide_parameters=True,
        pool_size=12,
        max_overflow=-1,  # The store's budget sets the limit.
        pool_use_lifo=True,
        connect_args={name: value for name, value in defaults.items() if name not in url.query}
        | {"client_encoding": "utf8"},
    )
    return PostgresStore(engine, owns_engine=True)


def _open_sqlite(url: URL) -> SqlStore:
    # Each connection to ":memory:" is a database of its own, so a throwaway file stands in for it.
    folder = tempfile.mkdtemp(prefix="statedeck-") if url.database in (None, "", ":memory:") else None
    engine = create_engine(
        url if folder is None else url.set(database=str(Path(folder) / "statedeck.db")),
        hide_parameters=True,
        poolclass=QueuePool,
        max_overflow=-1,
        pool_size=8,
        pool_use_lifo=True,
    )
    event.listen(engine, "do_connect", _create_private_file)
    event.listen(engine, "connect", lambda driver, _record: configure(driver, SETTINGS))
    store = SqliteStore(engine, owns_engine=True)
    if folder is not None:
        weakref.finalize(store, _remove_throwaway, folder, os.getpid())
    return store


def _create_private_file(_dialect: object, _record: object, arguments: list[Any], options: Any) -> None:
    """The file holds secrets, and SQLite would let everyone read it. Its log files copy this mode."""
    path = arguments[0]
    if options.get("uri") and path.startswith("file:"):
        uri = urlsplit(path)
        path = unquote(uri.path)
        if path in ("", ":memory:") or parse_qs(uri.query).get("mode", ["rwc"]) != ["rwc"]:
            return
    # Closing a descriptor drops this process's locks on the file, so no thread may connect meanwhile.
    # Any other failure is left for SQLite to report.
    with _creating_file, suppress(OSError):
        os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def _remove_throwaway(folder: str, creator: int) -> None:
    if os.getpid() == creator:
        shutil.rmtree(folder, ignore_errors=True)


def _before_fork() -> None:
    _forking.acquire()
    deadline = time.monotonic() + _FORK_PATIENCE_SECONDS
    for store in list(_stores):
        store.before_fork(deadline)


def _after_fork_in_parent() -> None:
    for store in list(_stores):
        store.after_fork_in_parent()
    _forking.release()


def _after_fork_in_child() -> None:
    _forking.release()
    for store in list(_stores):
        store.after_fork_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
