"""The instance that an occurrence of a schedule starts. As for a child, its initial chain is queued."""

from datetime import datetime

from statedeck import engine
from statedeck.data import JsonObject
from statedeck.definition import Definition
from statedeck.definition.expressions import write_time
from statedeck.records import Instance
from statedeck.runtime.events import claim_key
from statedeck.runtime.ids import new_instance_uuid
from statedeck.runtime.runtime import Runtime
from statedeck.runtime.saving import save_unstarted


def key_and_metadata(occurrence: datetime, missed_since: datetime | None = None) -> tuple[str, JsonObject]:
    metadata = {
        "scheduledFor": write_time(occurrence),
        "missedSince": missed_since and write_time(missed_since),
    }
    return f"scheduled-{occurrence:%Y-%m-%dT%H:%MZ}", metadata


def start_scheduled(runtime: Runtime, definition: Definition, key: str, metadata: JsonObject) -> Instance:
    cause, now = engine.Trigger({"source": "schedule"}, "schedule"), runtime.now()
    runtime.catalog.raise_clash(definition.name)
    instance, creation = engine.new_instance(definition, new_instance_uuid(), key, {}, metadata, cause, now)
    with runtime.services.transaction() as transaction:
        claim_key(runtime.services, transaction, definition.name, key)
        save_unstarted(runtime.services, transaction, definition, instance, creation)
    return instance
