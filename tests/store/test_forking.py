"""A child of `fork` works on the database or refuses it, and never harms it."""

import gc
import multiprocessing
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import create_engine

from statedeck import DatabaseUnavailableError, Runtime, Worker, WorkflowError
from statedeck.store import open_store
from tests.runtime.support import wait_until
from tests.store.shop import PATIENCE, paying_slowly, running, state_of, stock

fork = multiprocessing.get_context("fork")


def in_child(action):
    """What `action` returns or raises in a forked process."""
    ours, theirs = fork.Pipe()

    def answer():
        try:
            theirs.send(action())
        except WorkflowError as error:
            theirs.send(error)

    with running(answer, context=fork):
        assert ours.poll(20), "The child hangs."
        return ours.recv()


def stored_keys(url):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return {key for (key,) in connection.execute("SELECT business_key FROM statedeck_instances")}


@contextmanager
def reading_briefly(runtime):
    started = threading.Event()

    def read():
        with runtime.store.reading() as connection:
            connection.exec_driver_sql("SELECT count(*) FROM statedeck_instances").all()
            started.set()
            threading.Event().wait(0.2)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(read)
        assert started.wait(PATIENCE)
        yield


@pytest.mark.parametrize("database", [str, create_engine], ids=["url", "engine"])
def test_a_child_forked_beside_a_read_keeps_its_writes_when_the_parent_closes(
    database, sqlite_url, open_shop
):
    shop, (ours, theirs) = open_shop(database(sqlite_url)), fork.Pipe()
    shop.initialize()

    def create_two():
        for key in ("first", "second"):
            theirs.send(shop.create_instance("order", key=key).key)
            theirs.recv()

    child = fork.Process(target=create_two, daemon=True)
    with reading_briefly(shop):
        child.start()
    assert ours.poll(20) and ours.recv() == "first"
    shop.close()
    shop.store.engine.dispose()
    gc.collect()
    assert stored_keys(sqlite_url) == {"first"}  # The last connection to close deletes the log.
    ours.send("go on")
    assert ours.poll(20) and ours.recv() == "second"
    child.kill()

    assert stored_keys(sqlite_url) == {"first", "second"}


def test_children_forked_beside_a_worker_and_busy_threads_lose_nothing(sqlite_url, open_shop):
    shop, done, acknowledged = open_shop(sqlite_url), threading.Event(), set()

    def keep_creating(name):
        while not done.is_set():
            acknowledged.add(shop.create_instance("order", key=f"{name} {len(acknowledged)}").key)
            with shop.transaction():
                shop.get_instance(shop.create_instance("order").uuid)

    (worker := Worker(shop)).start()
    with ThreadPoolExecutor(2) as pool:
        threads = [pool.submit(keep_creating, name) for name in "ab"]
        try:
            keys = [in_child(lambda n=n: shop.create_instance("order", key=f"{n}").key) for n in range(8)]
        finally:
            done.set()
            worker.stop()
    shop.close()

    assert [each.exception() for each in threads] == [None, None]
    assert keys == list("01234567")
    assert stored_keys(sqlite_url) - {None} == {*keys, *acknowledged}


def test_a_child_forked_while_the_first_call_is_under_way_works(database_url, open_shop):
    shop = open_shop(database_url)
    with ThreadPoolExecutor(1) as pool, closing(open_store(database_url)) as other:
        holder = other.begin(PATIENCE)
        holder.lock_name('Workflow "order"')
        first_call = pool.submit(shop.initialize)
        wait_until(lambda: shop.store.is_prepared)
        threading.Timer(0.5, holder.end).start()

        assert in_child(lambda: shop.create_instance("order").current_state) == "new"
        first_call.result()


def test_a_child_forked_during_a_long_write_refuses_that_file_and_no_other(sqlite_url, tmp_path, open_shop):
    shop = open_shop(sqlite_url)
    uuid = shop.create_instance("order", key="paid").uuid

    def try_each():
        for runtime in (shop, stock(Runtime(sqlite_url))):
            with pytest.raises(DatabaseUnavailableError, match=r'forked while.*test\.db.*"spawn"'):
                runtime.create_instance("order", key="lost")
        assert isinstance(in_child(lambda: shop.get_instance(uuid)), DatabaseUnavailableError)
        return stock(Runtime(f"sqlite:///{tmp_path / 'other.db'}")).create_instance("order").current_state

    with paying_slowly(shop, uuid, first=lambda ctx: ctx.connection):
        assert in_child(try_each) == "new"

    assert in_child(lambda: state_of(shop, uuid)) == "paid"
    assert stored_keys(sqlite_url) == {"paid"}


def test_a_child_refuses_a_file_to_which_it_inherited_the_applications_own_connection(sqlite_url, open_shop):
    open_shop(sqlite_url).initialize()

    with closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"))) as own:
        own.execute("SELECT * FROM statedeck_workers").fetchall()
        refusal = in_child(lambda: stock(Runtime(sqlite_url)).create_instance("order").key)

    assert isinstance(refusal, DatabaseUnavailableError)


@pytest.mark.parametrize("ending", ["returns", "raises"])
def test_a_child_that_carries_on_in_its_parents_event_neither_commits_nor_rolls_it_back(shop, ending):
    uuid, parent, statuses = shop.create_instance("order").uuid, os.getpid(), []

    def fork_and_wait(ctx):
        ctx.connection.exec_driver_sql("CREATE TABLE payments AS SELECT 1 AS id")
        if child := os.fork():
            statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        elif ending == "raises":
            raise WorkflowError("The forked child is done.")

    status = 1
    try:
        shop.trigger_event(uuid, "pay", fork_and_wait)
    except WorkflowError as error:
        status = 0 if "forked" in str(error) else 2
    finally:
        if os.getpid() != parent:
            os._exit(status)

    assert statuses == [0]
    assert [step.event_name for step in shop.get_history(uuid)].count("pay") == 1
    assert shop.store.read("SELECT id FROM payments") == [(1,)]


def test_a_child_does_not_keep_the_locks_of_its_dead_parent(database_url, open_shop):
    shop, (ours, theirs) = open_shop(database_url), fork.Pipe()
    uuid = shop.create_instance("order").uuid

    def leave_a_child_and_die(_ctx):
        if not os.fork():
            theirs.poll(PATIENCE)
        os._exit(0)

    if not (parent := os.fork()):
        shop.trigger_event(uuid, "pay", leave_a_child_and_die)
    os.waitpid(parent, 0)
    try:
        with shop.store.transaction(5) as transaction:
            assert transaction.lock_instance(uuid) is not None
    finally:
        ours.send("end")
