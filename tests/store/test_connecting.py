"""Opening a database: its URL, its files, and what happens when it goes away."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest
from sqlalchemy import create_engine

from statedeck import DatabaseUnavailableError, InvalidArgumentError, WorkflowInstanceBusyError
from statedeck.store import locks, open_store
from statedeck.testing import STORE_CHECKS, check_store
from tests.store.shop import PATIENCE, state_of


def modes(folder):
    return {file.name: stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}


@pytest.fixture
def lax_umask():
    before = os.umask(0)
    yield
    os.umask(before)


@pytest.mark.usefixtures("lax_umask")
@pytest.mark.parametrize("url", ["sqlite:///{}/test.db", "sqlite:///file:{}/test.db?uri=true"])
def test_a_new_sqlite_file_and_its_companions_are_private(tmp_path, url, open_shop):
    open_shop(url.format(tmp_path)).create_instance("order")

    assert modes(tmp_path) == {f"test.db{suffix}": 0o600 for suffix in ("", "-wal", "-shm", "-locks")}


def test_an_existing_sqlite_file_keeps_its_mode_and_the_lock_file_copies_it(tmp_path, sqlite_url, open_shop):
    (tmp_path / "test.db").touch()
    (tmp_path / "test.db").chmod(0o660)

    open_shop(sqlite_url).create_instance("order")

    assert set(modes(tmp_path).values()) == {0o660}


def test_sqlite_commits_are_durable_on_both_kinds_of_connection(sqlite_url, open_shop):
    store = open_shop(sqlite_url).store
    full = 2

    assert (store.read("PRAGMA journal_mode"), store.read("PRAGMA synchronous")) == ([("wal",)], [(full,)])
    with store.writing() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == full


def test_nothing_is_opened_before_first_use(tmp_path, sqlite_url, open_shop):
    open_shop(sqlite_url)

    assert modes(tmp_path) == {}


def test_a_closed_runtime_reconnects(shop):
    uuid = shop.create_instance("order").uuid
    shop.close()

    assert shop.trigger_event(uuid, "pay").to_state == "paid"


def test_each_sqlite_memory_url_is_one_database_for_all_threads(open_shop):
    shop, other = open_shop("sqlite:///:memory:"), open_shop("sqlite://")

    with ThreadPoolExecutor(1) as pool:
        uuid = pool.submit(shop.create_instance, "order").result().uuid

    assert (state_of(shop, uuid), other.get_instance(uuid)) == ("new", None)


def test_lock_files_stand_in_where_there_are_no_byte_range_locks(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(locks, "fcntl", None)
    folders = []

    def make_store():
        folders.append(tmp_path_factory.mktemp("store"))
        return open_store(f"sqlite:///{folders[-1]}/test.db")

    check_store(make_store, [check for check in STORE_CHECKS if check.__module__.endswith("locking")])

    assert (folders[0] / "test.db-locks.d").is_dir()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("statedeck.db", "is not a URL"),
        ("mysql://ada:hunter2@localhost/shop", "SQLite or PostgreSQL, not mysql"),
        ("postgresql+asyncpg://ada:hunter2@localhost/shop", "cannot use the driver asyncpg"),
        ("postgresql://ada:a@hunter2@localhost/shop", "%40"),
    ],
)
def test_a_url_that_cannot_work_is_refused_without_showing_its_password(url, message):
    with pytest.raises(InvalidArgumentError, match=message) as refusal:
        open_store(url)

    assert "hunter2" not in str(refusal.value)


def test_an_unusable_sqlite_file_is_named(tmp_path, open_runtime):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)

    for path in (tmp_path / "notes.txt", tmp_path / "missing" / "test.db"):
        with pytest.raises(DatabaseUnavailableError, match=path.name):
            open_runtime(f"sqlite:///{path}").store.list_versions()


def test_a_hosts_in_memory_engine_is_pointed_to_the_memory_store():
    with pytest.raises(DatabaseUnavailableError, match="Use MemoryStore"):
        open_store(create_engine("sqlite://")).list_versions()


def fill_the_pool(runtime):
    with ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(runtime.store.engine.connect())


def test_postgres_outages_are_reported_and_recovered_from(own_postgres, open_shop):
    shop = open_shop(own_postgres.url.replace("statedeck@", "statedeck:hunter2@"))
    uuid = shop.create_instance("order").uuid
    fill_the_pool(shop)

    with pytest.raises(DatabaseUnavailableError):
        shop.trigger_event(uuid, "pay", lambda _ctx: own_postgres.stop())
    with pytest.raises(DatabaseUnavailableError) as outage:
        shop.get_instance(uuid)
    assert "hunter2" not in str(outage.value)
    own_postgres.start()
    assert state_of(shop, uuid) == "new"

    for call in (lambda: shop.get_instance(uuid), lambda: shop.trigger_event(uuid, "pay")):
        fill_the_pool(shop)
        own_postgres.stop()
        own_postgres.start()
        assert call() is not None


def test_two_postgres_transactions_that_lock_crosswise_end_with_one_busy(postgres_url, open_shop):
    shop, both_hold_one = open_shop(f"{postgres_url}?options=-c%20deadlock_timeout%3D50"), Barrier(2)
    uuids = [shop.create_instance("order").uuid for _ in range(2)]

    def lock_both(first, second):
        with shop.store.transaction(PATIENCE) as transaction:
            transaction.lock_instance(first)
            both_hold_one.wait(PATIENCE)
            transaction.lock_instance(second)

    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(lock_both, *order) for order in (uuids, uuids[::-1])]

    (error,) = [call.exception() for call in calls if call.exception()]
    assert isinstance(error, WorkflowInstanceBusyError)
    assert "waiting for each other" in str(error)
