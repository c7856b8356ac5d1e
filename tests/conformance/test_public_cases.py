"""Other people's statecharts, imported and run, against the steps that their own engines take."""

import json
from contextlib import closing, suppress

from statedeck import InvalidEventError, Runtime
from statedeck.definition import load_definition
from statedeck.formats import import_definition


def leaves_after_each(runtime, path, events, verdict=True):
    """Every guard gives `verdict`, and no command does anything."""
    definition = load_definition(
        import_definition(path.read_bytes()).document | {"name": f"{path.stem} {verdict}"}
    )
    for name in definition.command_names:
        runtime.command(name)(lambda subject, ctx: None)
    for name in definition.guard_names:
        runtime.guard(name)(lambda subject, ctx: verdict)
    runtime.register(definition)
    uuid = runtime.create_instance(definition.name).uuid
    yield set(runtime.get_instance(uuid).active_states)
    for event in events:
        # A statechart ignores an event that nothing takes.
        with suppress(InvalidEventError):
            runtime.trigger_event(uuid, event)
        yield set(runtime.get_instance(uuid).active_states)


def test_each_scxml_case_reaches_the_configurations_that_it_lists(statecharts, sqlite_url, subtests):
    paths = sorted((statecharts / "scxml").glob("*.scxml"))
    assert paths
    for path in paths:
        with subtests.test(path.stem), closing(Runtime(sqlite_url)) as runtime:
            case = json.loads(path.with_suffix(".json").read_bytes())
            events = [step["event"]["name"] for step in case["events"]]
            expected = [case["initialConfiguration"], *(step["nextConfiguration"] for step in case["events"])]

            assert list(leaves_after_each(runtime, path, events)) == [set(leaves) for leaves in expected]


def test_each_stately_machine_takes_the_walks_recorded_in_xstate(statecharts, sqlite_url, subtests):
    paths = sorted((statecharts / "xstate").glob("*.walks.json"))
    assert paths
    for path in paths:
        machine = path.with_name(path.name.replace(".walks", ""))
        for number, walk in enumerate(json.loads(path.read_bytes())):
            with subtests.test(f"{machine.stem} {number}"), closing(Runtime(sqlite_url)) as runtime:
                events = [event for event, _ in walk["steps"][1:]]

                taken = leaves_after_each(runtime, machine, events, walk["verdict"])

                assert list(taken) == [set(leaves) for _, leaves in walk["steps"]]
