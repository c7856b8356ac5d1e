"""The instance that an occurrence of a schedule starts. As for a child, its initial chain is queued."""

from datetime import datetime

from statedeck import engine
from statedeck.data import JsonObject
from statedeck.definition import Definition
from statedeck.definition.expressions import write_time
from statedeck.records import Instance
from statedeck.runtime.calls import new_uuid
from statedeck.runtime.queueing import new_execution
from statedeck.runtime.runtime import Runtime
from statedeck.store import NewInstance
from statedeck.store.durable import Ties


def key_and_metadata(occurrence: datetime, missed_since: datetime | None = None) -> tuple[str, JsonObject]:
    metadata = {
        "scheduledFor": write_time(occurrence),
        "missedSince": missed_since and write_time(missed_since),
    }
    return f"scheduled-{occurrence:%Y-%m-%dT%H:%MZ}", metadata


def start_scheduled(runtime: Runtime, definition: Definition, key: str, metadata: JsonObject) -> Instance:
    cause, now = engine.Trigger({"source": "schedule"}, "schedule"), runtime.now()
    if definition.states[definition.initial_state].on_enter is None:
        return runtime.create_instance(
            definition.name, {}, metadata, cause.metadata, key=key, actor=cause.actor
        )
    runtime.catalog.raise_clash(definition.name)
    instance, creation = engine.conceive(definition, new_uuid(), key, {}, metadata, cause, now)
    execution = new_execution(runtime.services, definition, instance, None, cause, now)
    with runtime.services.transaction() as transaction:
        transaction.write(NewInstance(instance, creation, Ties(execution=execution.queued.uuid)), execution)
    return instance
