"""What the simulator offers to do with an instance's children."""

from collections.abc import Mapping
from typing import NamedTuple

from statedeck import Definition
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
    places = dict.fromkeys((child.workflow, child.state) for child in running.values())
    names = {name for name, _ in places}
    real = [(children[name], state) for name, state in places if name in children]
    events = [(rules, event) for rules, state in real for event in rules.states[state].events.values()]
    handlers = [
        handler._replace(where=handler.where or f"on {event.name} in {rules.name}")
        for rules, event in events
        for handler in handlers_met(rules, event, children)
    ]
    join = definition.states[step.state].join_event if step.state else None
    if join is not None:
        joining = handlers_met(definition, join, children)
        handlers = [*(each._replace(where=each.where or f"on {join.name}") for each in joining), *handlers]
    played = [rules for name, rules in children.items() if {name, stand_in_for(name).name} & names]
    return SimulatedChildren(
        running=list(running)[:_MOST_CHOICES],
        has_stand_ins=any(map(is_stand_in, names)),
        endings=list(dict.fromkeys(state for rules in played for state in endings_of(rules))),
        events=list(dict.fromkeys(event.name for _, event in events)),
        handlers=each_once(handlers),
    )
