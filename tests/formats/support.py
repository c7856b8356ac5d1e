"""Short ways to look at an import."""

import json

import pytest

from statedeck import MemoryStore, Runtime, WorkflowDefinitionError, validate
from statedeck.definition import load_definition
from statedeck.formats import changes_behaviour, import_definition


def imported(source, filename=None):
    """The document, which must be valid, and the report as one text."""
    document, _, report = import_definition(
        json.dumps(source) if isinstance(source, dict) else source, filename
    )
    assert validate(document).errors == []
    return document, "\n".join(f"{finding.line}: {finding.message}" for finding in report)


def changes(source):
    """The report's changes of behaviour, as one text."""
    report = import_definition(json.dumps(source) if isinstance(source, dict) else source).report
    return "\n".join(entry.message for entry in report if changes_behaviour(entry))


def walk(document, *events, passing=()):
    """The active states after each event, and the commands that ran. Only the `passing` guards pass."""
    runtime, ran, definition = Runtime(MemoryStore()), [], load_definition(document)
    for name in definition.command_names:
        runtime.command(name)(lambda subject, ctx, name=name: ran.append(name))
    for name in definition.guard_names:
        runtime.guard(name)(lambda subject, ctx, name=name: name in passing)
    runtime.register(definition)
    uuid = runtime.create_instance(definition.name).uuid
    states = []
    for event in events:
        runtime.trigger_event(uuid, event)
        states.append(" + ".join(runtime.get_instance(uuid).active_states))
    return states, ran


def refusal(source, filename=None):
    with pytest.raises(WorkflowDefinitionError) as raised:
        import_definition(json.dumps(source) if isinstance(source, dict) else source, filename)
    assert raised.value.findings
    return str(raised.value)


def named(*names):
    return [{"name": name} for name in names]


def branch(guard, target):
    return {"guard": {"name": guard}, "targetState": target}
