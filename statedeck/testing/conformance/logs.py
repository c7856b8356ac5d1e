"""Checks on what is only ever added: history, receipts, definitions and the other records."""

from statedeck.errors import WorkflowError
from statedeck.records import AuditEntry, FailedAttempt, Heartbeat
from statedeck.store import Store
from statedeck.testing.conformance.expectations import expect, refused
from statedeck.testing.conformance.samples import at, create, definition, instance, receipt, save, step, uuid


def history_is_the_reverse_of_the_order_written(store: Store) -> None:
    create(store, instance(1), instance(2))
    # Neither the times nor the UUIDs give this order.
    steps = [step("b"), step("c"), step("a", created_at=at(-1), actor="ada", reason="Asked to")]
    save(store, steps[0], step("other", 2), steps[1])
    save(store, steps[2])

    expect("The history", store.get_history(uuid(1), 10), steps[::-1])
    expect("An unknown instance's history", store.get_history(uuid(3), 10), [])


def history_is_read_in_pages(store: Store) -> None:
    create(store, instance())
    steps = [step(f"e{number}") for number in range(40)]
    save(store, *steps)

    expect("The first page", store.get_history(uuid(1), 2), [steps[39], steps[38]])
    expect("The last page", store.get_history(uuid(1), 5, offset=38), [steps[1], steps[0]])
    expect("A page past the end", store.get_history(uuid(1), 5, offset=40), [])


def failed_attempts_and_audit_entries_stay_apart_from_history(store: Store) -> None:
    create(store, instance())
    attempts = [FailedAttempt(uuid(1), "order", 1, 0, "new", "pay", None, "OSError", n, at(0)) for n in "abc"]
    entries = [AuditEntry(uuid(1), action, {"until": None}, at(0), "ada") for action in "abc"]
    save(store, *attempts, *entries)

    expect("The newest attempts", store.get_failed_attempts(uuid(1), 2), [attempts[2], attempts[1]])
    expect("The newest audit entries", store.get_audit(uuid(1), 2), [entries[2], entries[1]])
    expect("The history", store.get_history(uuid(1), 10), [])


def a_receipt_is_found_by_its_instance_and_exact_key(store: Store) -> None:
    create(store, instance(1), instance(2))
    receipts = [receipt("café"), receipt("Café", fingerprint="f"), receipt("café", 2, "g")]
    save(store, *receipts)

    for each in receipts:
        expect("A receipt", store.get_receipt(each.workflow_instance_uuid, each.key), each)
    for similar in ("CAFÉ", "café ", "cafe\N{COMBINING ACUTE ACCENT}", "caf%"):
        expect(f"The receipt for {similar!a}", store.get_receipt(uuid(1), similar), None)


def a_receipt_is_never_overwritten(store: Store) -> None:
    create(store, instance())
    save(store, receipt("k"))

    with refused("Storing the same idempotency key again", WorkflowError):
        save(store, receipt("k", fingerprint="another"))
    expect("The receipt", store.get_receipt(uuid(1), "k"), receipt("k"))


def each_version_of_a_definition_is_kept(store: Store) -> None:
    for each in (definition(2), definition(10), definition(1), definition(1, "refund")):
        save(store, each)

    expect("Version 2", store.get_definition("order", 2), definition(2))
    expect("An unknown version", store.get_definition("order", 3), None)
    expect("The versions", store.list_versions(), {"order": [1, 2, 10], "refund": [1]})
    expect("The current version", store.current_version("order"), 10)
    expect("An unknown workflow's current version", store.current_version("Order"), None)


def a_definition_is_never_overwritten(store: Store) -> None:
    save(store, definition(1))

    with refused("Storing the same version again", WorkflowError):
        save(store, definition(1, source="{}"))
    expect("The definition", store.get_definition("order", 1), definition(1))


def a_heartbeat_replaces_the_last_and_old_ones_are_forgotten(store: Store) -> None:
    for worker, minutes in (("gone", -10), ("one", 0), ("two", 1)):
        store.save_heartbeat(Heartbeat(worker, at(minutes), stopped=False), forget_before=at(-60))

    store.save_heartbeat(Heartbeat("one", at(2), stopped=True), forget_before=at(-5))

    expected = [Heartbeat("one", at(2), stopped=True), Heartbeat("two", at(1), stopped=False)]
    expect("The heartbeats", store.list_heartbeats(), expected)
