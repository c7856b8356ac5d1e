"""Checks on an instance that is in several states, or has several timers."""

from msgspec.structs import replace

from statedeck.records import Configuration, Instance, TimeoutRetry, Timer
from statedeck.store import Due, Store, Waiting
from statedeck.testing.conformance.expectations import expect
from statedeck.testing.conformance.samples import NOW, at, create, definition, instance, save, update, uuid

_REMIND, _ESCALATE = Timer("legal", "Remind", at(1), restarted_at=NOW), Timer("review", "Escalate", at(5))


def _configuration(*timers: Timer) -> Configuration:
    entered_at = {"review": at(-2), "security": at(-2), "legal": at(-1)}
    return Configuration(["security", "legal"], entered_at, list(timers), {"last": ["draft"]})


def _in_review(number: int, *timers: Timer) -> Instance:
    return instance(number, current_state="review", expires_at=at(1), configuration=_configuration(*timers))


def a_configuration_comes_back_in_its_order(store: Store) -> None:
    first = _in_review(1, _ESCALATE, _REMIND)
    create(store, first)
    # As text, because equal dicts may differ in order.
    expect("Its states", repr((store.get_instance(uuid(1)) or instance()).entered_at), repr(first.entered_at))

    for change in (
        {"configuration": _configuration(replace(_REMIND, is_postponed=True))},
        {"configuration": None},
        {"configuration": _configuration(), "terminated": True},
    ):
        with store.transaction() as transaction:
            locked = transaction.lock_instance(uuid(1))
            expect("The locked instance", locked and locked.instance, first)
            transaction.write(written := update(first, **change))
        expect("The updated instance", store.get_instance(uuid(1)), first := written.instance)


def an_instance_is_due_once_for_its_first_timer(store: Store) -> None:
    save(store, definition(1))
    create(store, before := _in_review(1, _ESCALATE, _REMIND))
    waiting = Waiting("order", 1, "legal")

    expect("What is due", store.find_due(at(9), 10), [Due(at(1), uuid(1), waiting, 1, uuid(1), "Remind")])
    expect("What is not skipped", store.find_due(at(9), 10, skip=[waiting]), [])

    parked = replace(_REMIND, retry=TimeoutRetry(10, "It broke", None, at(2)))
    save(store, update(before, configuration=_configuration(_ESCALATE, parked)))

    found = [(due.due_at, due.waiting.state, due.event) for due in store.find_due(at(9), 10)]
    expect("What is due beside a parked timer", found, [(at(5), "review", "Escalate")])


def an_instance_is_listed_by_each_active_state(store: Store) -> None:
    create(store, _in_review(1), instance(2, current_state="legal"), instance(3))

    for state, numbers in {"review": [1], "legal": [1, 2], "draft": []}.items():
        found = store.find_instance_uuids("order", 1, 10, states=[state])
        expect(f"Those in {state}", found, list(map(uuid, numbers)))
    others = store.find_instance_uuids("order", 1, 10, exclude_states=["security"])
    expect("Those not in security", others, [uuid(2), uuid(3)])


def a_terminated_instance_is_neither_counted_nor_listed(store: Store) -> None:
    create(
        store, instance(1), instance(2, terminated=True), instance(3, current_state="paid", terminated=True)
    )

    expect("The counts", store.count_instances("order"), {Waiting("order", 1, "new"): 1})
    expect("The list", store.find_instance_uuids("order", 1, 10), [uuid(1)])
