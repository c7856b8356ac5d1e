"""Checks that one caller at a time has an instance or a name."""

import time
from concurrent.futures import ThreadPoolExecutor

from statedeck.errors import WorkflowInstanceBusyError
from statedeck.store import Locked, Store
from statedeck.testing.conformance.expectations import elsewhere, expect, refused, rolled_back
from statedeck.testing.conformance.samples import create, definition, instance, save, update, uuid

_BRIEF_SECONDS = 0.05


def _another_can_lock(store: Store, number: int = 1, wait: bool = False) -> bool:
    def lock() -> bool:
        with store.transaction(_BRIEF_SECONDS) as transaction:
            return transaction.lock_instance(uuid(number), wait) is not None

    return elsewhere(lock)


def a_lock_gives_the_instance_and_the_current_version(store: Store) -> None:
    save(store, definition(1), definition(2), definition(3, "refund"))
    create(store, instance())
    change = update(instance(), current_state="paid")

    with store.transaction(_BRIEF_SECONDS) as transaction:
        expect("The locked instance", transaction.lock_instance(uuid(1)), Locked(instance(), 2))
        transaction.write(change)
        expect("Locking it again", transaction.lock_instance(uuid(1)), Locked(change.instance, 2))


def a_locked_instance_is_skipped_and_its_neighbour_is_not(store: Store) -> None:
    create(store, instance(1), instance(2))

    with store.transaction() as transaction:
        transaction.lock_instance(uuid(1))
        expect("Whether another caller gets the locked instance", _another_can_lock(store, 1), False)
        expect("Whether it gets the neighbour", _another_can_lock(store, 2), True)
        expect("A plain read", elsewhere(lambda: store.get_instance(uuid(1))), instance(1))


def a_wait_for_a_lock_ends_as_busy(store: Store) -> None:
    create(store, instance())

    with store.transaction() as transaction:
        transaction.lock_instance(uuid(1))
        with refused("Waiting for a locked instance", WorkflowInstanceBusyError):
            _another_can_lock(store, wait=True)


def a_lock_lasts_until_the_outermost_transaction_ends(store: Store) -> None:
    create(store, instance())

    for ending, outermost in (("commit", store.transaction()), ("rollback", rolled_back(store))):
        with outermost:
            with store.transaction(_BRIEF_SECONDS) as inner:
                inner.lock_instance(uuid(1))
            expect("Whether the lock is free after the inner transaction", _another_can_lock(store), False)
        expect(f"Whether the lock is free after the {ending}", _another_can_lock(store), True)


def whoever_waited_for_a_lock_sees_what_its_holder_wrote(store: Store) -> None:
    create(store, instance(context={"count": 0}))

    def add_one(_turn: int) -> None:
        with store.transaction(10) as transaction:
            locked = transaction.lock_instance(uuid(1))
            before = locked.instance if locked else instance()
            time.sleep(0.002)  # Long enough for the others to arrive.
            transaction.write(update(before, context={"count": before.context["count"] + 1}))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(20)))

    expect("The instance", store.get_instance(uuid(1)), instance(version=20, context={"count": 20}))


def a_name_is_locked_until_its_transaction_ends(store: Store) -> None:
    def lock(name: str) -> None:
        with store.transaction(_BRIEF_SECONDS) as transaction:
            transaction.lock_name(name)

    with store.transaction(_BRIEF_SECONDS) as transaction:
        transaction.lock_name("taken")
        transaction.lock_name("taken")
        elsewhere(lambda: lock("free"))
        with refused("Locking a name that another caller holds", WorkflowInstanceBusyError):
            elsewhere(lambda: lock("taken"))
    elsewhere(lambda: lock("taken"))
