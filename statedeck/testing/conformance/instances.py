"""Checks on creating, reading and updating an instance."""

from msgspec.structs import replace

from statedeck.errors import WorkflowError
from statedeck.records import TimeoutRetry
from statedeck.store import InstanceUpdate, Store
from statedeck.testing.conformance.expectations import expect, refused
from statedeck.testing.conformance.samples import (
    at,
    create,
    event_names,
    instance,
    new,
    save,
    step,
    update,
    uuid,
)


def every_field_of_an_instance_comes_back(store: Store) -> None:
    bare = instance(1)
    full = instance(
        2,
        key="Größe/1",
        version=2**40,
        definition_version=3,
        expires_at=at(1),
        timeout_retry=TimeoutRetry(2, "It broke", at(2), None),
        last_transition_at=at(3),
        metadata={"region": None},
        created_at=at(4),
        updated_at=at(5),
    )
    create(store, bare, full)

    for each in (bare, full):
        expect("A stored instance", store.get_instance(each.uuid), each)
        expect("Its creation", store.get_creation(each.uuid), new(each).creation)


def an_unknown_instance_is_none(store: Store) -> None:
    create(store, instance(1))

    expect("An unknown instance", store.get_instance(uuid(2)), None)
    expect("Its creation", store.get_creation(uuid(2)), None)
    with store.transaction() as transaction:
        expect("Its lock", transaction.lock_instance(uuid(2)), None)


def json_comes_back_exactly(store: Store) -> None:
    data = {"z": 1, "aa": 2**80, "b": [1.0, 1e-7, True, None], "text": "\0 \\u0000 ? %s 🙂", "": {}}
    create(store, instance(context=data, metadata=data))
    save(store, step("pay", trigger_metadata=data))

    stored = store.get_instance(uuid(1)) or instance()
    # As text, because equal dicts may differ in order, and 1.0 equals 1.
    expect("The context", repr(stored.context), repr(data))
    expect("The metadata", repr(stored.metadata), repr(data))
    expect("History's JSON", repr(store.get_history(uuid(1), 1)[0].trigger_metadata), repr(data))


def a_store_keeps_and_returns_copies(store: Store) -> None:
    written = instance()
    with store.transaction() as transaction:
        transaction.write(new(written))
        written.context["items"].append("changed before the commit")
    expect("The instance after its writer changed it", store.get_instance(uuid(1)), instance())

    (store.get_instance(uuid(1)) or instance()).context["items"].append("changed by a reader")
    expect("The instance after a reader changed it", store.get_instance(uuid(1)), instance())


def an_instance_is_created_only_once(store: Store) -> None:
    create(store, instance())

    with refused("Creating the same UUID again", WorkflowError):
        create(store, instance(current_state="paid"))
    expect("The first instance", store.get_instance(uuid(1)), instance())


def a_business_key_is_unique_within_its_workflow(store: Store) -> None:
    order, refund = instance(1, key="A-1"), instance(2, key="A-1", workflow_name="refund")
    create(store, order, refund, instance(3), instance(4))

    with refused("Creating the same key again", WorkflowError):
        create(store, instance(5, key="A-1"))
    expect("The order", store.find_by_key("order", "A-1"), order)
    expect("The refund", store.find_by_key("refund", "A-1"), refund)
    expect("The key in another case", store.find_by_key("order", "a-1"), None)


def an_update_writes_everything_that_can_change(store: Store) -> None:
    create(store, instance(1), instance(2))
    change = update(
        instance(1),
        current_state="paid",
        definition_version=2,
        expires_at=at(1),
        timeout_retry=TimeoutRetry(10, "It broke", None, at(2)),
        last_transition_at=at(3),
        context={"paid": True},
        updated_at=at(4),
    )
    save(store, change)
    expect("The updated instance", store.get_instance(uuid(1)), change.instance)
    expect("Its neighbour", store.get_instance(uuid(2)), instance(2))

    cleared = update(change.instance, expires_at=None, timeout_retry=None)
    save(store, cleared)
    expect("The instance with its timeout cleared", store.get_instance(uuid(1)), cleared.instance)


def an_update_never_writes_metadata(store: Store) -> None:
    before = instance(key="A-1", metadata={"region": "eu"})
    create(store, before)

    save(store, update(before, metadata={"region": "us"}, key="B-2", created_at=at(1)))

    expect("The instance", store.get_instance(uuid(1)), replace(before, version=1))


def a_stale_update_is_refused_with_everything_beside_it(store: Store) -> None:
    create(store, instance())
    first = update(instance(), current_state="paid")
    save(store, first)

    with refused("An update from a version that is no longer stored", WorkflowError):
        save(store, step("cancel"), update(instance(), current_state="cancelled"))
    with refused("The same, under the instance's lock", WorkflowError), store.transaction() as transaction:
        transaction.lock_instance(uuid(1))
        transaction.write(step("cancel"), update(instance(), current_state="cancelled"))
    with refused("An update of an unknown instance", WorkflowError):
        save(store, update(instance(2)))
    expect("The instance", store.get_instance(uuid(1)), first.instance)
    expect("Its history", event_names(store), [])


def a_retry_is_noted_without_a_new_version(store: Store) -> None:
    create(store, instance(expires_at=at(0)))
    retrying = instance(expires_at=at(0), timeout_retry=TimeoutRetry(1, "It broke", at(1), None))

    save(store, InstanceUpdate(retrying, read_version=0))

    expect("The instance", store.get_instance(uuid(1)), retrying)
