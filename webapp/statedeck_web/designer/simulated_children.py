"""What the simulator offers to do with an instance's children."""

from collections.abc import Mapping
from typing import NamedTuple

from statedeck import Definition
from statedeck.engine.routes import active_of
from statedeck.simulation.simulated import SimulatedStep
from statedeck.simulation.stand_ins import endings_of, is_stand_in, stand_in_for
from statedeck_web.designer.outcomes import Handler, each_once, handlers_met

_MOST_LISTED = 8
_MOST_CHOICES = 100


class SimulatedChildren(NamedTuple):
    """`running` are numbers, from 1 in the order started."""

    running: list[int]
    has_stand_ins: bool
    endings: list[str]
    events: list[str]
    handlers: list[Handler]
    listed: int = _MOST_LISTED


def children_of(
    definition: Definition, children: Mapping[str, Definition], step: SimulatedStep
) -> SimulatedChildren:
    running = {number: child for number, child in enumerate(step.children, 1) if not child.has_ended}
    places = dict.fromkeys((child.workflow, tuple(child.active_states)) for child in running.values())
    names = {name for name, _ in places}
    events, handlers = list[str](), list[Handler]()
    for state in map(definition.states.__getitem__, step.all_active):
        if (join := state.join_event) is not None:
            joining = handlers_met(definition, step.all_active, [join], children)
            handlers += [each._replace(where=each.where or f"on {join.name}") for each in joining]
    for rules, leaves in ((children[name], leaves) for name, leaves in places if name in children):
        active = active_of(rules, leaves).states
        for event in (event for state in reversed(active) for event in state.events.values()):
            events.append(event.name)
            met = handlers_met(rules, [state.name for state in active], [event], children)
            handlers += [
                each._replace(where=each.where or f"on {event.name} in {rules.name}") for each in met
            ]
    played = [rules for name, rules in children.items() if {name, stand_in_for(name).name} & names]
    return SimulatedChildren(
        running=list(running)[:_MOST_CHOICES],
        has_stand_ins=any(map(is_stand_in, names)),
        endings=list(dict.fromkeys(state for rules in played for state in endings_of(rules))),
        events=list(dict.fromkeys(events)),
        handlers=each_once(handlers),
    )
