"""Checks on finding many instances: due, parked, counted and listed."""

from contextlib import suppress
from typing import Any

from statedeck.records import Instance, TimeoutRetry
from statedeck.store import Due, Store, Waiting
from statedeck.testing.conformance.expectations import expect
from statedeck.testing.conformance.samples import NOW, at, create, definition, instance, save, update, uuid


def _retrying(number: int, minutes: float) -> Instance:
    return instance(number, expires_at=at(-60), timeout_retry=TimeoutRetry(1, "It broke", at(minutes), None))


def _parked(number: int, minutes: float, **fields: Any) -> Instance:
    retry = TimeoutRetry(10, "It broke", None, at(minutes))
    return instance(number, expires_at=at(-60), timeout_retry=retry, **fields)


def _expect_due(what: str, found: list[Due], *numbers: int) -> None:
    expect(what, [due.uuid for due in found], list(map(uuid, numbers)))


def a_timeout_is_due_from_its_exact_instant(store: Store) -> None:
    save(store, definition(1), definition(2))
    create(store, instance(1, expires_at=NOW), instance(2, expires_at=NOW + NOW.resolution), instance(3))

    expect(
        "What is due", store.find_due(NOW, 10), [Due(NOW, uuid(1), Waiting("order", 1, "new"), 2, uuid(1))]
    )


def due_timeouts_come_earliest_first_and_wait_for_their_retry(store: Store) -> None:
    plain = instance(1, expires_at=at(-1)), instance(2, expires_at=at(-3))
    create(store, *plain, _retrying(3, -2), _retrying(4, 1), _parked(5, -5))

    _expect_due("What is due", store.find_due(NOW, 10), 2, 3, 1)
    _expect_due("The first two", store.find_due(NOW, 2), 2, 3)


def a_scan_of_due_timeouts_continues_and_skips(store: Store) -> None:
    create(store, *(instance(number, expires_at=NOW) for number in (3, 1, 2)))
    create(store, instance(4, expires_at=NOW, definition_version=2))
    create(store, instance(5, expires_at=NOW, current_state="paid"))

    first = store.find_due(NOW, 2)
    _expect_due("The first page", first, 1, 2)
    _expect_due("The next page", store.find_due(NOW, 2, after=first[-1]), 3, 4)
    _expect_due("What is not skipped", store.find_due(NOW, 2, skip=[Waiting("order", 1, "new")]), 4, 5)


def an_update_changes_what_is_due_and_parked(store: Store) -> None:
    due, parked = instance(1, expires_at=NOW), _parked(2, -1)
    create(store, due, parked)

    save(store, update(due, expires_at=None), update(parked, timeout_retry=None))

    _expect_due("What is due", store.find_due(NOW, 10), 2)
    expect("What is parked", store.find_parked(10), [])


def parked_timeouts_come_by_time_and_then_uuid(store: Store) -> None:
    parked = [_parked(3, -2), _parked(1, -1, workflow_name="refund"), _parked(2, -1)]
    create(store, *reversed(parked), _retrying(4, -1))

    expect("What is parked", store.find_parked(10), parked)
    expect("The first", store.find_parked(1), parked[:1])
    expect("Those of one workflow", store.find_parked(1, "refund"), [parked[1]])


def _create_mixed(store: Store) -> None:
    create(store, instance(10), instance(9), instance(2, current_state="paid"), instance(16))
    create(store, instance(3, definition_version=2), instance(4, workflow_name="refund"))


def instances_are_counted_by_version_and_state(store: Store) -> None:
    _create_mixed(store)

    expected = {("order", 1, "new"): 3, ("order", 1, "paid"): 1, ("order", 2, "new"): 1}
    expect("The counts", store.count_instances("order"), expected)
    expect("An unknown workflow's counts", store.count_instances("other"), {})


def uuids_are_listed_in_order_and_filtered(store: Store) -> None:
    _create_mixed(store)
    cases: list[tuple[dict[str, Any], list[int]]] = [
        ({}, [2, 9, 10, 16]),
        ({"limit": 2, "after": uuid(2)}, [9, 10]),
        ({"states": ["paid", "lost"]}, [2]),
        ({"states": []}, []),
        ({"exclude_states": ["paid"]}, [9, 10, 16]),
        ({"exclude_states": []}, [2, 9, 10, 16]),
    ]

    for filters, numbers in cases:
        found = store.find_instance_uuids("order", 1, **{"limit": 10, **filters})
        expect(f"The UUIDs for {filters}", found, list(map(uuid, numbers)))


def a_schedule_is_replaced_and_rolls_back_with_its_transaction(store: Store) -> None:
    for record in ("first", "second"):
        store.save_schedule("order", record)
    with suppress(ZeroDivisionError), store.transaction():
        store.save_schedule("order", "third")
        expect("The schedule in its transaction", store.get_schedule("order"), "third")
        raise ZeroDivisionError

    expect("The schedules", [store.get_schedule(name) for name in ("order", "refund")], ["second", None])
