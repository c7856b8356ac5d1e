"""Records for the checks to store. A number stands for an instance, and their UUIDs sort as the numbers."""

from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from statedeck.records import (
    CommandResult,
    Creation,
    HistoryRecord,
    Instance,
    Receipt,
    StepDetails,
    StoredDefinition,
    TriggerResult,
)
from statedeck.store import InstanceUpdate, NewInstance, Store, Write

NOW = datetime(2030, 1, 1, 12, 0, 0, 123456, tzinfo=UTC)


def at(minutes: float) -> datetime:
    return NOW + timedelta(minutes=minutes)


def uuid(number: int) -> str:
    return f"00000000-0000-4000-8000-{number:012x}"


def instance(number: int = 1, **fields: Any) -> Instance:
    plain = Instance(uuid(number), None, "order", "new", 0, 1, None, None, NOW, {"items": []}, {}, NOW, NOW)
    return replace(plain, **fields)


def new(instance: Instance) -> NewInstance:
    creation = Creation(instance.uuid, 1, "new", instance.context, {"source": "shop"}, NOW, "ada")
    return NewInstance(instance, creation)


def update(before: Instance, **fields: Any) -> InstanceUpdate:
    return InstanceUpdate(replace(before, version=before.version + 1, **fields), before.version)


def step(event_name: str, number: int = 1, **fields: Any) -> HistoryRecord:
    plain = HistoryRecord(
        uuid=uuid(int.from_bytes(event_name.encode()[-6:])),
        transition_uuid=uuid(0),
        workflow_instance_uuid=uuid(number),
        workflow_name="order",
        from_state="new",
        event_name=event_name,
        to_state="paid",
        outcome="success",
        command_results=[CommandResult(ok=True, metadata={"charge": 7})],
        trigger_metadata={},
        definition_version=1,
        created_at=NOW,
        details=StepDetails(1, NOW),
    )
    return replace(plain, **fields)


def receipt(key: str, number: int = 1, fingerprint: str | None = None) -> Receipt:
    result = TriggerResult("success", "new", "paid", [CommandResult(ok=True)], uuid(0))
    return Receipt(uuid(number), key, fingerprint, "pay", result)


def definition(version: int, name: str = "order", source: str = '{"z":1,"a":2}') -> StoredDefinition:
    return StoredDefinition(name, version, f"hash-{version}", source, NOW, "ada", "A note")


def save(store: Store, *records: Write) -> None:
    with store.transaction() as transaction:
        transaction.write(*records)


def create(store: Store, *instances: Instance) -> None:
    save(store, *map(new, instances))


def event_names(store: Store, number: int = 1) -> list[str]:
    return [record.event_name for record in store.get_history(uuid(number), 100)]
