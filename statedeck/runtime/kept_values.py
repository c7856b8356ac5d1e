"""The values of earlier forms that an instance must already hold, to go on from where it is.

An instance that is migrated filled those forms in under other rules, where a field may have had another name.
"""

import ast
from collections.abc import Iterator, Sequence

from statedeck.data import JsonObject
from statedeck.definition import Definition
from statedeck.definition.data_flow.flow import Flow, Step
from statedeck.definition.data_flow.inference import Inference
from statedeck.definition.graph import reachable
from statedeck.runtime.reach import entered_by

# An event's `saveAs`, and a field of its form.
KeptValue = tuple[str, str]


def needed_from(definition: Definition, active: Sequence[str]) -> list[KeptValue]:
    """Those that some step reads with no test, and that nothing on the way to it can have written."""
    flow = Flow(definition)
    keys = dict.fromkeys(step.transition.save_as for step in flow.steps.values())
    return [(key, name) for key in keys if key for name in dict.fromkeys(_fields_read(flow, active, key))]


def holds(context: JsonObject, value: KeptValue) -> bool:
    key, name = value
    return isinstance(context.get(key), dict) and name in context[key]


def _fields_read(flow: Flow, active: Sequence[str], key: str) -> Iterator[str]:
    states = flow.definition.states

    def steps_from(name: str, is_entered: bool = True) -> list[Step]:
        state = states[name]
        ahead = (each for each in state.transitions if is_entered or each is not state.on_enter)
        return [flow.steps[state.location_of(each)] for each in ahead]

    def successors(name: str, is_entered: bool = True) -> Iterator[str]:
        for step in steps_from(name, is_entered):
            entered = (
                () if _may_write(step, key) else entered_by(flow.definition, states[name], step.transition)
            )
            yield from (state.name for state in entered if key not in state.context)

    later = reachable((each for name in active for each in successors(name, is_entered=False)), successors)
    steps = [step for name in active for step in steps_from(name, is_entered=False)]
    for step in dict.fromkeys([*steps, *(step for name in later for step in steps_from(name))]):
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
