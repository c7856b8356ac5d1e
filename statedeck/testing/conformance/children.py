"""Checks on what binds instances together: ties, children and wake-ups."""

from typing import Any

from statedeck.records import TimeoutRetry
from statedeck.store import NOWHERE, Due, InstanceUpdate, NewInstance, Store, Waiting
from statedeck.store.durable import NO_TIES, Ties, Wakeup, WakeupTaken
from statedeck.store.incidents import Incident, IncidentKey
from statedeck.store.transaction import StaleWriteError
from statedeck.testing.conformance.expectations import elsewhere, expect, refused, rolled_back
from statedeck.testing.conformance.samples import NOW, at, create, definition, instance, new, save, uuid


def _ties(parent: int = 1, **fields: Any) -> Ties:
    return Ties(parent=uuid(parent), generation=1, **fields)


def _child(number: int, **fields: Any) -> NewInstance:
    return new(instance(number))._replace(ties=_ties(**fields))


def _wakeup(number: int, owner: int = 1, minutes: float = 0) -> Wakeup:
    return Wakeup(uuid(200 + number), uuid(owner), at(minutes))


def ties_are_written_with_the_instance_and_read_under_its_lock(store: Store) -> None:
    changed = _ties(
        round=2,
        is_join_spent=True,
        join_retry=TimeoutRetry(1, "It broke", at(1), None),
        join_refused_at=3,
        incidents=(Incident(IncidentKey("failing_join", "order", "new", "done", "total"), NOW, "It broke"),),
    )
    save(store, new(instance(1)), _child(2))
    expect("A plain instance's ties", store.get_ties(uuid(1)), NO_TIES)
    expect("A child's", store.get_ties(uuid(2)), _ties())
    expect("An unknown instance's", store.get_ties(uuid(3)), None)

    save(store, InstanceUpdate(instance(2), 0, changed))

    expect("After an update", store.get_ties(uuid(2)), changed)
    with store.transaction() as transaction:
        locked = transaction.lock_instance(uuid(2))
    expect("Under the lock", locked and (locked.instance, locked.ties), (instance(2), changed))


def the_timeout_of_a_busy_instance_waits(store: Store) -> None:
    create(store, due := instance(expires_at=NOW))

    save(store, InstanceUpdate(due, 0, Ties(execution=uuid(101))))
    expect("What is due while it is busy", store.find_due(NOW, 10), [])

    save(store, InstanceUpdate(due, 0, NO_TIES))
    expect("And afterwards", [each.uuid for each in store.find_due(NOW, 10)], [due.uuid])


def children_come_in_the_order_started_by_round_and_ending(store: Store) -> None:
    create(store, instance(1), instance(2))
    save(store, _child(9), _child(4), _child(7), _child(3, parent=2))
    save(store, _child(5, parent_round=1), _child(8, has_ended=True))

    save(store, InstanceUpdate(instance(7), 0, _ties(has_ended=True)))

    for what, found, numbers in (
        ("All children", store.list_children(uuid(1), 10), [9, 4, 7, 5, 8]),
        ("The first two", store.list_children(uuid(1), 2), [9, 4]),
        ("Those running", store.get_children(uuid(1), 0, False, 10), [9, 4]),
        ("The first of them", store.get_children(uuid(1), 0, False, 1), [9]),
        ("Those that have ended", store.get_children(uuid(1), 0, True, 10), [7, 8]),
        ("Those of the next round", store.get_children(uuid(1), 1, False, 10), [5]),
        ("A childless instance's", store.list_children(uuid(9), 10), []),
    ):
        expect(what, found, [instance(number) for number in numbers])
    running = store.find_instance_uuids("order", 1, 10, only_running_children=True)
    expect("The running children of any parent", running, [uuid(number) for number in (3, 4, 5, 9)])


def a_wakeup_is_due_from_its_exact_instant(store: Store) -> None:
    save(store, definition(1), definition(2))
    create(store, instance(1), instance(2))

    save(store, _wakeup(1), _wakeup(2, minutes=1), _wakeup(3, owner=2, minutes=1))

    expect("What is woken", store.find_woken(NOW, 10), [Due(NOW, uuid(1), Waiting("order", 1, "new"), 2)])
    expect("Its wake-ups", store.get_wakeups(uuid(1), NOW), [uuid(201)])
    expect("A moment before", store.find_woken(NOW - NOW.resolution, 10), [])


def a_scan_of_wakeups_continues_skips_and_outlives_an_instance(store: Store) -> None:
    create(store, instance(1), instance(2), instance(3, current_state="paid"))
    save(store, _wakeup(1, 3), _wakeup(2, 2, minutes=-1), _wakeup(3, 1), _wakeup(4, owner=4))

    first = store.find_woken(NOW, 2)
    rest = store.find_woken(NOW, 2, after=first[-1])
    unskipped = store.find_woken(NOW, 1, skip=[Waiting("order", 1, "new")])

    expect("The two pages", [due.uuid for due in first + rest], [uuid(2), uuid(1), uuid(3), uuid(4)])
    expect("Where one with no instance waits", rest[-1].waiting, NOWHERE)
    expect("What is not skipped", [due.uuid for due in unskipped], [uuid(3)])


def a_wakeup_is_taken_once_and_leaves_the_others(store: Store) -> None:
    create(store, instance())
    save(store, _wakeup(1), _wakeup(2))

    save(store, WakeupTaken(uuid(201)))
    with refused("Taking it again", StaleWriteError):
        save(store, WakeupTaken(uuid(202)), WakeupTaken(uuid(201)))

    expect("What is left", store.get_wakeups(uuid(1), NOW), [uuid(202)])


def a_wakeup_is_left_without_its_instances_lock(store: Store) -> None:
    """A child ends while its parent's join is looking, and must neither wait for it nor be lost."""
    create(store, instance())
    save(store, _wakeup(1))

    with store.transaction() as transaction:
        transaction.lock_instance(uuid(1))
        seen = store.get_wakeups(uuid(1), NOW)
        elsewhere(lambda: save(store, _wakeup(2)))
        transaction.write(*map(WakeupTaken, seen))

    expect("What is left", store.get_wakeups(uuid(1), NOW), [uuid(202)])


def a_rollback_undoes_children_and_wakeups(store: Store) -> None:
    create(store, instance())
    save(store, _wakeup(1))

    with rolled_back(store) as transaction:
        transaction.write(_child(2), _wakeup(2), WakeupTaken(uuid(201)))
        expect("Before the end, its writer sees", store.list_children(uuid(1), 10), [instance(2)])

    expect("The children", store.list_children(uuid(1), 10), [])
    expect("The wake-ups", store.get_wakeups(uuid(1), NOW), [uuid(201)])
