"""SQLite before 3.51.3 can lose a commit that races a checkpoint, so none of ours may."""

import sqlite3
import time
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import create_engine, event

from statedeck.limits import MEGABYTE
from tests.runtime.support import wait_until

BULK = {"note": "x" * (MEGABYTE // 4)}


@contextmanager
def alone(_shop):
    yield


@contextmanager
def joined(shop):
    with shop.store.engine.begin() as connection, shop.joining(connection):
        yield


WAYS = {"a shared commit": alone, "a transaction": lambda shop: shop.transaction(), "joining": joined}


def is_write_locked(path):
    with closing(sqlite3.connect(path, timeout=0)) as other:
        try:
            other.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


@pytest.mark.parametrize("database", [str, create_engine], ids=["url", "engine"])
@pytest.mark.parametrize("way", WAYS)
def test_the_log_is_copied_back_only_while_nobody_can_write(database, way, sqlite_url, tmp_path, open_shop):
    shop, path, statements, log_sizes = open_shop(database(sqlite_url)), tmp_path / "test.db", [], []

    def note(sql):
        """A COMMIT gives up its lock before it checkpoints, so the lock must be another connection's."""
        statements.append((path.stat().st_size, "COMMIT" not in sql and is_write_locked(path)))

    event.listen(shop.store.engine, "connect", lambda driver, _: driver.set_trace_callback(note))
    shop.initialize()
    statements.clear()
    for _ in range(96):
        with WAYS[way](shop):
            shop.create_instance("order", BULK)
        time.sleep(0.015)  # The log is looked at no more often than this.
        log_sizes.append((tmp_path / "test.db-wal").stat().st_size)

    sizes, locked = zip(*statements, strict=True)
    copies = [locked[n] for n in range(len(sizes) - 1) if sizes[n + 1] > sizes[n]]
    assert len(copies) >= 2
    assert all(copies)
    assert max(log_sizes) < 18 * MEGABYTE


def test_a_long_read_delays_the_copy_without_failing_a_commit(sqlite_url, tmp_path, open_shop):
    shop, log = open_shop(sqlite_url), tmp_path / "test.db-wal"
    shop.initialize()

    with closing(sqlite3.connect(tmp_path / "test.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM statedeck_instances").fetchall()
        for _ in range(64):
            shop.create_instance("order", BULK)
        assert log.stat().st_size > 18 * MEGABYTE

    wait_until(lambda: shop.create_instance("order") and log.stat().st_size < 18 * MEGABYTE)


@pytest.mark.parametrize("database", [str, create_engine], ids=["url", "engine"])
def test_commits_ask_the_drive_itself_to_flush(database, sqlite_url, open_shop):
    """Only macOS acts on the setting, so this checks that it is made."""
    store = open_shop(database(sqlite_url)).store

    assert store.read("PRAGMA fullfsync") == [(1,)]
    with store.writing() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


@pytest.mark.parametrize("way", WAYS)
def test_the_applications_connections_get_their_own_settings_back(way, sqlite_url, open_shop):
    engine = create_engine(sqlite_url, pool_size=1, max_overflow=0)
    event.listen(engine, "connect", lambda driver, _: driver.execute("PRAGMA wal_autocheckpoint=77"))
    shop = open_shop(engine)
    shop.initialize()

    with WAYS[way](shop):
        shop.create_instance("order")

    with engine.connect() as connection:
        names = ("wal_autocheckpoint", "journal_size_limit", "fullfsync")
        assert [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in names] == [77, -1, 0]
