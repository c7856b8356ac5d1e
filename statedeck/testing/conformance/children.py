"""Checks on what binds instances together: internals, children and wake-ups."""

from typing import Any

from statedeck.records import SendEvent, TimeoutRetry
from statedeck.store import InstanceUpdate, NewInstance, Store
from statedeck.store.durable import NO_INTERNALS, Internals, JoinState, ParentLink, Round, Wait
from statedeck.store.incidents import Incident, IncidentKey
from statedeck.testing.conformance.expectations import expect, rolled_back
from statedeck.testing.conformance.samples import NOW, at, create, instance, new, save, uuid


def _internals(parent: int = 1, **link: Any) -> Internals:
    return Internals(parent_link=ParentLink(uuid(parent), **link))


def _child(number: int, **fields: Any) -> NewInstance:
    return new(instance(number))._replace(internals=_internals(**fields))


def internals_are_written_with_the_instance_and_read_under_its_lock(store: Store) -> None:
    wait = Wait("new", 2, is_spent=True, retry=TimeoutRetry(1, "It broke", at(1), None), refused_at=3)
    changed = Internals(
        parent_link=ParentLink(uuid(1), on_parent_end=SendEvent("Cancel")),
        join_state=JoinState(2, (Round(1, "legal", {"": 0}),), (wait,)),
        has_bound_children=True,
        incidents=(Incident(IncidentKey("failing_join", "order", "new", "done", "total"), NOW, "It broke"),),
    )
    save(store, new(instance(1)), _child(2))
    expect("A plain instance's internals", store.get_internals(uuid(1)), NO_INTERNALS)
    expect("A child's", store.get_internals(uuid(2)), _internals())
    expect("An unknown instance's", store.get_internals(uuid(3)), None)

    save(store, InstanceUpdate(instance(2), 0, changed))

    expect("After an update", store.get_internals(uuid(2)), changed)
    with store.transaction() as transaction:
        locked = transaction.lock_instance(uuid(2))
    expect("Under the lock", locked and (locked.instance, locked.internals), (instance(2), changed))


def the_timeout_of_a_busy_instance_waits(store: Store) -> None:
    create(store, due := instance(expires_at=NOW))

    save(store, InstanceUpdate(due, 0, Internals(execution=uuid(101))))
    expect("What is due while it is busy", store.find_due(NOW, 10), [])

    save(store, InstanceUpdate(due, 0, NO_INTERNALS))
    expect("And afterwards", [each.uuid for each in store.find_due(NOW, 10)], [due.uuid])


def children_come_in_the_order_started_by_round_and_ending(store: Store) -> None:
    create(store, instance(1), instance(2))
    save(store, _child(9), _child(4), _child(7), _child(3, parent=2))
    save(store, _child(5, round=1), _child(8, has_ended=True))

    save(store, InstanceUpdate(instance(7), 0, _internals(has_ended=True)))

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
    expect(
        "Those running in any round",
        list(store.get_running_children(uuid(1)).items()),
        [(uuid(9), _internals()), (uuid(4), _internals()), (uuid(5), _internals(round=1))],
    )
    running = store.find_instance_uuids("order", 1, 10, only_running_children=True)
    expect("The running children of any parent", running, [uuid(number) for number in (3, 4, 5, 9)])


def a_rollback_undoes_children(store: Store) -> None:
    create(store, instance())

    with rolled_back(store) as transaction:
        transaction.write(_child(2))
        expect("Before the end, its writer sees", store.list_children(uuid(1), 10), [instance(2)])

    expect("The children", store.list_children(uuid(1), 10), [])
