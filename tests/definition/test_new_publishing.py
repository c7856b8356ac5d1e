"""A check that an earlier release lacked refuses a new version, and nothing that is already stored."""

import json

import pytest

from statedeck import WorkflowDefinitionError, load_definition, validate
from statedeck.records import StoredDefinition
from statedeck.testing import Harness, export_record, replay
from tests.runtime.support import accepts, step, workflow

CALL = {"url": "https://a.example", "headers": {"Content-Type": "text/xml"}, "json": {}}
SEND = {"commands": [{"name": "post", "http": CALL}]}
MISTAKEN = workflow({"new": accepts(Send=SEND, Close=step(to="closed"))}, version=2)
SOUND = workflow({"new": accepts(Close=step(to="closed"))}, version=1)


def store_as_an_earlier_release_did(runtime, document):
    definition = load_definition(document)
    name, version, now = definition.name, definition.version, runtime.now()
    with runtime.services.transaction() as transaction:
        transaction.write(
            StoredDefinition(name, version, definition.content_hash, json.dumps(document), now, "code", None)
        )


def test_it_cannot_be_published_or_registered_as_a_new_version(runtime):
    with pytest.raises(WorkflowDefinitionError, match='Use "text"') as refusal:
        runtime.publish(MISTAKEN)
    assert refusal.value.findings == validate(MISTAKEN).errors

    runtime.register(MISTAKEN)
    runtime.register(SOUND | {"name": "other"})
    with pytest.raises(WorkflowDefinitionError, match='Use "text"'):
        runtime.create_instance("order")
    assert runtime.create_instance("other").current_state == "new"
    assert runtime.list_definition_versions("order") == []


def test_a_stored_version_is_registered_again_migrated_to_and_replayed(runtime):
    runtime.publish(SOUND)
    uuid = runtime.create_instance("order").uuid
    store_as_an_earlier_release_did(runtime, MISTAKEN)

    runtime.register(MISTAKEN)
    runtime.initialize()
    assert not runtime.publish(MISTAKEN).created
    runtime.migrate_instances("order", from_version=1, to_version=2)
    runtime.trigger_event(uuid, "Close")

    assert runtime.get_instance(uuid).definition_version == 2
    assert replay(export_record(runtime, uuid), MISTAKEN).matched


def test_the_harness_runs_it():
    assert Harness(MISTAKEN).run(["Close"]).state == "closed"
