"""Checks on commits, rollbacks, savepoints and callbacks."""

from statedeck.errors import WorkflowError
from statedeck.store import Store
from statedeck.testing.conformance.expectations import elsewhere, expect, refused, rolled_back
from statedeck.testing.conformance.samples import (
    create,
    definition,
    event_names,
    instance,
    new,
    receipt,
    save,
    step,
    update,
    uuid,
)


def writes_are_seen_inside_at_once_and_outside_after_the_commit(store: Store) -> None:
    def look() -> object:
        return store.get_instance(uuid(1)), event_names(store)

    change = update(instance(), current_state="paid")
    with store.transaction() as transaction:
        transaction.write(new(instance()), change, step("pay"))
        expect("What the writer sees", look(), (change.instance, ["pay"]))
        expect("What others see before the commit", elsewhere(look), (None, []))
    expect("What others see after it", elsewhere(look), (change.instance, ["pay"]))


def a_rollback_undoes_every_kind_of_write(store: Store) -> None:
    create(store, instance(1))

    with rolled_back(store) as transaction:
        transaction.write(update(instance(1)), new(instance(2)), step("pay"), receipt("k"), definition(1))
        expect("The receipt before the rollback", store.get_receipt(uuid(1), "k"), receipt("k"))

    expect("The updated instance", store.get_instance(uuid(1)), instance(1))
    expect("The new instance", store.get_instance(uuid(2)), None)
    expect("The history", event_names(store), [])
    expect("The receipt", store.get_receipt(uuid(1), "k"), None)
    expect("The definitions", store.list_versions(), {})


def a_failed_inner_transaction_drops_only_its_own_writes(store: Store) -> None:
    create(store, instance())

    with store.transaction() as outer:
        outer.write(step("before"))
        with rolled_back(store) as inner:
            inner.write(step("dropped"))
            save(store, step("deeper"))
        save(store, step("after"))

    expect("The history", event_names(store), ["after", "before"])


def a_savepoint_that_was_not_eager_rolls_back_too(store: Store) -> None:
    create(store, instance())

    with store.transaction() as transaction:
        with refused("The savepoint's own error", ZeroDivisionError), transaction.savepoint():
            transaction.write(step("read"))
            expect("The history inside the savepoint", event_names(store), ["read"])
            transaction.write(step("unread"))
            raise ZeroDivisionError
        with transaction.savepoint():
            transaction.write(step("kept"))

    expect("The history", event_names(store), ["kept"])


def an_outer_rollback_undoes_a_finished_inner_transaction(store: Store) -> None:
    with rolled_back(store):
        create(store, instance())

    expect("The instance", store.get_instance(uuid(1)), None)


def the_outer_transaction_survives_an_inner_conflict(store: Store) -> None:
    create(store, instance())

    with store.transaction() as outer:
        outer.write(step("before"))
        with refused("Creating the same UUID again", WorkflowError):
            save(store, step("dropped"), new(instance()))
        outer.write(step("after"))

    expect("The history", event_names(store), ["after", "before"])


def callbacks_run_in_order_after_the_outermost_commit(store: Store) -> None:
    calls: list[object] = []

    with store.transaction() as outer:
        outer.write(new(instance()))
        outer.after_commit(lambda: calls.append(elsewhere(lambda: store.get_instance(uuid(1)))))
        with rolled_back(store) as inner:
            inner.after_commit(lambda: calls.append("rolled back"))
        with store.transaction() as inner:
            inner.after_commit(lambda: calls.append(store.current_transaction()))
        expect("The calls before the commit", calls, [])

    expect("What the callbacks saw: the instance, then no open transaction", calls, [instance(), None])


def a_callback_that_raises_stops_no_other(store: Store) -> None:
    with store.transaction() as transaction:
        transaction.after_commit(lambda: 1 / 0)
        transaction.after_commit(lambda: create(store, instance()))

    expect("What the second callback stored", store.get_instance(uuid(1)), instance())


def a_rollback_runs_only_the_callbacks_for_any_ending(store: Store) -> None:
    calls = []

    with rolled_back(store) as transaction:
        transaction.after_commit(lambda: calls.append("commit"))
        transaction.after_end(lambda: calls.append("end"))

    expect("The calls", calls, ["end"])


def an_ended_transaction_neither_locks_nor_writes(store: Store) -> None:
    with store.transaction() as transaction:
        transaction.write(new(instance()))

    with refused("Locking an instance", WorkflowError):
        transaction.lock_instance(uuid(1))
    with refused("Locking a name", WorkflowError):
        transaction.lock_name("a name")
    with refused("Writing", WorkflowError):
        transaction.write(receipt("k"))
