"""An update names only the columns that differ from what was locked, and must still store the whole."""

from contextlib import closing, suppress

import pytest
from msgspec.structs import replace

from statedeck.store import open_store
from statedeck.testing.conformance.samples import at, create, instance, uuid


@pytest.fixture
def store(database_url):
    with closing(open_store(database_url)) as store:
        create(store, instance(1), instance(2))
        yield store


@pytest.mark.parametrize(
    "change",
    [
        {"current_state": "paid"},
        {"definition_version": 9},
        {"last_transition_at": at(5)},
        {"expires_at": at(7)},
        {"context": {"n": 1}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_one_change_is_stored_and_so_is_changing_it_back_before_the_commit(store, change):
    changed = replace(instance(1), **change)
    with store.transaction() as transaction:
        transaction.write(transaction.lock_instance(uuid(1)).updated(changed))
    assert store.get_instance(uuid(1)) == changed

    with store.transaction() as transaction:
        first, second = transaction.lock_instance(uuid(1)), transaction.lock_instance(uuid(2))
        for locked in (second, first):
            transaction.write(locked.updated(replace(locked.instance, current_state="x", context={})))
            transaction.write(locked.updated(locked.instance))
    assert (store.get_instance(uuid(1)), store.get_instance(uuid(2))) == (changed, instance(2))


def test_what_was_read_in_a_savepoint_that_rolled_back_is_not_taken_as_stored(store):
    changed = replace(instance(1), current_state="paid", context={"n": 1})

    with store.transaction() as transaction:
        locked = transaction.lock_instance(uuid(1))
        with suppress(ZeroDivisionError), transaction.savepoint():
            transaction.write(locked.updated(changed))
            transaction.lock_instance(uuid(1))
            raise ZeroDivisionError
        transaction.write(locked.updated(changed))

    assert store.get_instance(uuid(1)) == changed
