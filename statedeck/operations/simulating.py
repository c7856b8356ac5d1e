"""Runs scenarios on a draft. The application's handlers are never handed to the simulator."""

import copy
import functools
from collections import Counter

from statedeck.data import JsonObject, encode
from statedeck.definition import Definition, load_definition
from statedeck.definition.occurrences import first_after
from statedeck.design.document import members
from statedeck.errors import InvalidArgumentError, WorkflowDefinitionError
from statedeck.operations.documents import format_time, to_document
from statedeck.operations.drafts import Draft, read_draft
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import as_uuid
from statedeck.runtime.scheduled import key_and_metadata
from statedeck.testing import Simulation, simulate
from statedeck.testing.harness import handler_names
from statedeck.testing.scenario import MOCK_KINDS, MOST_WORKFLOWS, read_scenario
from statedeck.testing.simulated import SimulatedStep
from statedeck.testing.trace import executions
from statedeck.text import name_fault, quote

# Of an error's text, this much is expected again. The rest tends to hold names and values that change.
_EXPECTED_ERROR_LENGTH = 120


def runnable(draft: Draft) -> Definition:
    """The draft must be valid, but for unknown handlers."""
    return definition_in(draft.text)


@functools.lru_cache(maxsize=4)
def definition_in(text: str) -> Definition:
    return load_definition(read_draft(text))


def published_children(runtime: Runtime, definition: Definition) -> list[Definition]:
    """The current version of each other workflow that it starts, and that those start, nearest first."""
    found, seen = [definition], {definition.name}
    for parent in found:
        for _, transition in parent.declared_transitions():
            for name in (ref.start.workflow for ref in transition.commands if ref.start):
                if name not in seen and len(seen) <= MOST_WORKFLOWS:
                    seen.add(name)
                    if runtime.store.current_version(name) is not None:
                        found.append(runtime.get_definition(name))
    return found[1:]


def run_on(runtime: Runtime, draft: Draft, scenario: JsonObject) -> Simulation:
    if "definition" in scenario:
        raise InvalidArgumentError('A scenario runs on the draft here, so leave out its "definition".')
    if "children" in scenario:
        raise InvalidArgumentError('Children run as published here, so leave out the scenario\'s "children".')
    definition = runnable(draft)
    return simulate(definition, scenario, children=published_children(runtime, definition))


def fresh_start(runtime: Runtime, draft: Draft) -> JsonObject:
    """The time is written down, so that the run comes out the same on any day.

    A workflow with a schedule starts as that would next start it.
    """
    now = runtime.now().replace(second=0, microsecond=0)
    try:
        schedule = runnable(draft).schedule
    except WorkflowDefinitionError:
        schedule = None
    if schedule is None or (occurrence := first_after(schedule, now)) is None:
        return {"at": format_time(now)}
    key, metadata = key_and_metadata(occurrence)
    return {"at": format_time(occurrence), "key": key, "metadata": metadata}


def start_from_instance(runtime: Runtime, draft: Draft, reference: str) -> JsonObject:
    """A scenario's `start` with the state, deadline and masked data of the instance with this key or UUID."""
    workflow = draft.base_name or draft.name or ""
    instance = None if name_fault(reference) or not workflow else runtime.find_by_key(workflow, reference)
    if instance is None and as_uuid(reference):
        instance = runtime.get_instance(reference)
    if instance is None:
        raise InvalidArgumentError(f"No instance of {quote(workflow)} has the key or id {quote(reference)}.")
    if instance.current_state not in runnable(draft).states:
        raise InvalidArgumentError(
            f"That instance is in {quote(instance.current_state)}, and the draft has no such state."
        )
    masked = to_document(runtime, instance)
    start = {
        "key": instance.key,
        "state": instance.current_state,
        "context": masked["context"],
        "metadata": masked["metadata"],
        "at": format_time(runtime.now()),
    }
    start = {key: value for key, value in start.items() if value}
    rules = runtime.get_definition(instance.workflow_name, instance.definition_version)
    # A disarmed timeout stays so. One that only the draft has starts now.
    if rules.states[instance.current_state].timeout_event:
        start["expiresAt"] = instance.expires_at and format_time(instance.expires_at)
    return start


def with_expectations(runtime: Runtime, draft: Draft, scenario: JsonObject) -> JsonObject:
    """The scenario, expecting at each step what the draft does there now."""
    read_scenario(scenario)
    definition, scenario = runnable(draft), copy.deepcopy(scenario)
    steps = [scenario.setdefault("start", {}), *scenario.get("steps", ())]
    workflows = [definition, *published_children(runtime, definition)]
    for key, kind in MOCK_KINDS.items():
        known = {name for each in workflows for name in handler_names(each, kind)}
        for mocks in (members(owner, ("mocks", key)) for owner in (scenario, *steps)):
            for name in mocks.keys() - known:
                del mocks[name]
    simulation = run_on(runtime, draft, scenario)
    if len(simulation.steps) < len(steps):
        raise InvalidArgumentError(f"The run does not start. {simulation.steps[0].error}")
    before = steps[0].get("context", {})
    for step, result in zip(steps, simulation.steps, strict=True):
        step["expect"] = _expectation(result, before)
        before = result.context
    scenario.pop("expect", None)
    trace = simulation.run.harness.runtime.trace if simulation.run else []
    counts = {name: executions(trace, name) for name in sorted(definition.acting_commands)}
    if executed := {name: times for name, times in counts.items() if times}:
        scenario["expect"] = {"executed": executed}
    return scenario


def _expectation(result: SimulatedStep, before: JsonObject) -> JsonObject:
    """Of the context, only the keys that the step changed, so that a failure points at its cause."""
    changed = {
        key: value
        for key, value in result.context.items()
        if key not in before or encode(before[key]) != encode(value)
    }
    error = result.error and result.error[:_EXPECTED_ERROR_LENGTH]
    expected = {"state": result.state, "outcome": result.outcome, "context": changed, "error": error}
    expected["children"] = dict(Counter(child.state for child in result.children))
    return {key: value for key, value in expected.items() if value}
