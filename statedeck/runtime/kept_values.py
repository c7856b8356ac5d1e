"""The values of earlier forms that an instance must already hold, to go on from a state.

An instance that is migrated filled those forms in under other rules, where a field may have had another name.
"""

import ast
from collections.abc import Iterator

from statedeck.data import JsonObject
from statedeck.definition import Definition
from statedeck.definition.data_flow.flow import Flow, Step
from statedeck.definition.data_flow.inference import Inference
from statedeck.definition.graph import reachable

# An event's `saveAs`, and a field of its form.
KeptValue = tuple[str, str]


def needed_from(definition: Definition, state: str) -> list[KeptValue]:
    """Those that some step reads with no test, and that nothing on the way to it can have written."""
    flow = Flow(definition)
    keys = dict.fromkeys(step.transition.save_as for step in flow.steps.values())
    return [(key, name) for key in keys if key for name in dict.fromkeys(_fields_read(flow, state, key))]


def holds(context: JsonObject, value: KeptValue) -> bool:
    key, name = value
    return isinstance(context.get(key), dict) and name in context[key]


def _fields_read(flow: Flow, start: str, key: str) -> Iterator[str]:
    states = flow.definition.states

    def steps_from(state: str) -> list[Step]:
        return [flow.steps[states[state].location_of(each)] for each in states[state].transitions]

    def successors(state: str) -> Iterator[str]:
        steps = (step for step in steps_from(state) if not _may_write(step, key))
        targets = (name for step in steps for name in step.transition.destinations)
        return (name for name in targets if key not in states[name].context)

    steps = (step for state in reachable([start], successors) for step in steps_from(state))
    for step in dict.fromkeys(steps):
        guard = step.transition.guard  # Which is asked before its step writes anything.
        asker = guard if _may_write(step, key) else step.transition
        inferences = [Inference(each, {}) for each in (asker.expressions if asker else ())]
        reads = [(each, read) for each in inferences for read in each.reads]
        forms = {read.node for _, read in reads if _is_context(read.owner) and read.key == key}
        # A guard that tests for a field stands before the commands that read it.
        tested = {read.key for each, read in reads if read.owner in forms and each.is_tested(read)}
        if not any(read.node in forms and each.is_tested(read) for each, read in reads):
            yield from (read.key for _, read in reads if read.owner in forms and read.key not in tested)


def _may_write(step: Step, key: str) -> bool:
    return key in step.first_writes or None in step.first_writes


def _is_context(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "context"
