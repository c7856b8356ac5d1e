"""Runs scenarios on a draft. The application's handlers are never handed to the simulator."""

import copy
import dataclasses
import functools
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta

from statedeck.data import JsonObject, encode
from statedeck.definition import Definition, load_definition
from statedeck.definition.occurrences import first_after
from statedeck.errors import InvalidArgumentError, WorkflowDefinitionError
from statedeck.masking import Masker
from statedeck.operations.authoring.drafts import Draft, read_draft
from statedeck.operations.authoring.live_start import live_start
from statedeck.operations.reporting.documents import format_time
from statedeck.records import Timer
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import as_uuid
from statedeck.runtime.options import Options
from statedeck.runtime.scheduled import key_and_metadata
from statedeck.simulation import Simulation, simulate
from statedeck.simulation.mocks import Kind, handler_names
from statedeck.simulation.scenario import MOCK_KINDS, MOST_WORKFLOWS, mock_tables
from statedeck.simulation.simulated import SimulatedStep
from statedeck.simulation.trace import executions
from statedeck.store import MemoryStore
from statedeck.text import name_fault, quote

# Of an error's text, this much is expected again. The rest tends to hold names and values that change.
_EXPECTED_ERROR_LENGTH = 120
_MOCK_KEYS = {kind: key for key, kind in MOCK_KINDS.items()}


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
            for name in (ref.child_workflow for ref in transition.all_commands if ref.child_workflow):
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
    children, options = published_children(runtime, definition), simulated_options(runtime.options.masker)
    return simulate(definition, scenario, children=children, options=options)


def simulated_options(masker: Masker) -> Options:
    """The defaults, as in `statedeck test`, but for what counts as a secret."""
    return dataclasses.replace(Runtime(MemoryStore()).options, masker=masker)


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
    """A scenario's `start` that is a masked copy of the instance with this key or UUID."""
    workflow = draft.base_name or draft.name or ""
    instance = None if name_fault(reference) or not workflow else runtime.find_by_key(workflow, reference)
    if instance is None and as_uuid(reference):
        instance = runtime.get_instance(reference)
    if instance is None:
        raise InvalidArgumentError(f"No instance of {quote(workflow)} has the key or id {quote(reference)}.")
    definition = runnable(draft)
    for name in (name for name in instance.active_states if name not in definition.states):
        raise InvalidArgumentError(f"That instance is in {quote(name)}, and the draft has no such state.")
    return live_start(runtime, instance, definition)


def unmocked_names(runtime: Runtime, draft: Draft, scenario: JsonObject, kind: Kind) -> list[str]:
    """The handlers that a stale mock could be given to."""
    workflows = [runnable(draft), *published_children(runtime, runnable(draft))]
    mocked = {name for mocks in mock_tables(scenario, _MOCK_KEYS[kind]) for name in mocks}
    return sorted({name for each in workflows for name in handler_names(each, kind)} - mocked)


def with_mocks_moved(scenario: JsonObject, moves: Mapping[tuple[Kind, str], str | None]) -> JsonObject:
    """Each mock in `moves` goes to the handler named there, or with None is removed."""
    scenario = copy.deepcopy(scenario)
    for (kind, old), new in moves.items():
        for mocks in mock_tables(scenario, _MOCK_KEYS[kind]):
            if old in mocks:
                answers = mocks.pop(old)
                mocks |= {} if new is None else {new: answers}
    return scenario


def with_expectations(runtime: Runtime, draft: Draft, scenario: JsonObject) -> JsonObject:
    """The scenario, expecting at each step what the draft does there now.

    With a stale mock it is refused: it would pass, and no longer try what it was written for.
    """
    simulation = run_on(runtime, draft, scenario)
    definition, scenario = runnable(draft), copy.deepcopy(scenario)
    steps = [scenario.setdefault("start", {}), *scenario.get("steps", ())]
    for kind, name in simulation.stale_mocks:
        raise InvalidArgumentError(
            f"The scenario mocks {kind} {quote(name)}, which the draft no longer has in that form. "
            f"Give the mock to the {kind} that took its place, or remove it."
        )
    if len(simulation.steps) < len(steps):
        raise InvalidArgumentError(f"The run does not start. {simulation.steps[0].error}")
    before, timers = steps[0].get("context", {}), list[Timer]()
    for step, result in zip(steps, simulation.steps, strict=True):
        step["expect"] = _expectation(result, before)
        if "advance" in step:
            step["expect"]["waited"] = [_in_units(wait) for wait in result.waited]
            if result.fired and len(timers) > 1:
                step["expect"]["fired"] = result.fired
        before, timers = result.context, result.timers
    scenario.pop("expect", None)
    trace = simulation.run.sandbox.trace if simulation.run else []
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
    expected: JsonObject = {"state": result.state}
    expected["activeStates"] = result.active_states != [result.state] and result.active_states
    expected |= {"outcome": result.outcome, "context": changed, "error": error}
    expected["children"] = dict(Counter(child.state for child in result.children))
    expected["terminatedChildren"] = sum(child.terminated for child in result.children)
    # Even with none, so that a call that is added shows.
    requests = [{key: value for key, value in each.items() if key != "command"} for each in result.requests]
    return {key: value for key, value in expected.items() if value} | {"requests": requests}


def _in_units(wait: timedelta) -> JsonObject:
    minutes, seconds = divmod(wait.seconds, 60)
    fraction = wait.microseconds / 1e6 or 0
    amounts = {
        "days": wait.days,
        "hours": minutes // 60,
        "minutes": minutes % 60,
        "seconds": seconds + fraction,
    }
    return {unit: amount for unit, amount in amounts.items() if amount} or {"seconds": 0}
