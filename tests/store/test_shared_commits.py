"""On SQLite, callers that wait to commit share one transaction, each succeeding or failing alone."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import event

from statedeck import DatabaseUnavailableError, WorkflowError, WorkflowInstanceBusyError
from statedeck.store import open_store
from statedeck.testing.conformance.samples import create, event_names, instance, new, save, step, update, uuid
from tests.store.shop import PATIENCE


@pytest.fixture
def statements():
    return []


@pytest.fixture
def store(sqlite_url, statements):
    with closing(open_store(sqlite_url)) as store:
        event.listen(store.engine, "connect", lambda driver, _: driver.set_trace_callback(statements.append))
        create(store, instance(1), instance(2), instance(3))
        statements.clear()
        yield store


@contextmanager
def another_writer(store):
    with closing(sqlite3.connect(store.engine.url.database)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def commit_together(store, *batches):
    """Holds every caller up until all are waiting, and returns the error of each, or None."""
    with ThreadPoolExecutor(len(batches)) as pool:
        with another_writer(store):
            calls = [pool.submit(save, store, *batch) for batch in batches]
            deadline = time.monotonic() + PATIENCE
            while len(store.commits._waiting) < len(batches) and time.monotonic() < deadline:
                time.sleep(0.001)
        return [call.exception() for call in calls]


def pay(number):
    return step("pay", number), update(instance(number), current_state="paid")


def test_waiting_callers_share_one_commit(store, statements):
    errors = commit_together(store, pay(1), pay(2), pay(3))

    assert errors == [None] * 3
    assert statements.count("COMMIT") == 1
    assert [event_names(store, number) for number in (1, 2, 3)] == [["pay"]] * 3


@pytest.mark.parametrize(
    "fault", [update(instance(2, version=7)), new(instance(2))], ids=["stale", "duplicate"]
)
def test_one_caller_fails_alone(store, statements, fault):
    first, failing, last = commit_together(store, pay(1), (step("pay", 2), fault), pay(3))

    assert (first, isinstance(failing, WorkflowError), last) == (None, True, None)
    assert statements.count("COMMIT") == 1
    assert [event_names(store, number) for number in (1, 2, 3)] == [["pay"], [], ["pay"]]
    assert [store.get_instance(uuid(number)).version for number in (1, 2, 3)] == [1, 0, 1]


def test_of_two_callers_that_update_one_version_only_one_is_saved(store):
    errors = commit_together(store, pay(1), pay(1))

    assert errors.count(None) == 1
    assert event_names(store) == ["pay"]


def test_when_the_transaction_is_lost_no_caller_hears_of_success(store):
    with store.writing() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER lose_it BEFORE INSERT ON statedeck_history "
            f"WHEN new.instance_uuid = '{uuid(2)}' BEGIN SELECT RAISE(ROLLBACK, 'lost'); END"
        )

    errors = commit_together(store, pay(1), pay(2), pay(3))

    assert [type(error) for error in errors] == [WorkflowError] * 3
    assert [event_names(store, number) for number in (1, 2, 3)] == [[]] * 3
    save(store, *pay(1))
    assert event_names(store, 1) == ["pay"]


def test_a_full_database_is_reported_as_unavailable(store):
    store.close()
    event.listen(store.engine, "connect", lambda driver, _: driver.execute("PRAGMA max_page_count=1"))

    with pytest.raises(DatabaseUnavailableError, match="full"):
        create(store, instance(4, context={"text": "x" * 100_000}))

    assert store.get_instance(uuid(4)) is None


def test_callers_are_answered_though_nobody_comes_back_to_wake_them(store):
    for version in range(3):
        batches = [[update(instance(number, version=version))] for number in (1, 2, 3)]

        assert commit_together(store, *batches) == [None] * 3


def test_callers_that_gave_up_waiting_are_never_saved_later(store):
    def pay_briefly(number):
        with store.transaction(lock_seconds=0.05) as transaction:
            transaction.write(*pay(number))

    with another_writer(store), ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(pay_briefly, number) for number in (1, 2)]
    save(store, *pay(3))

    assert [type(call.exception()) for call in calls] == [WorkflowInstanceBusyError] * 2
    assert [event_names(store, number) for number in (1, 2, 3)] == [[], [], ["pay"]]
