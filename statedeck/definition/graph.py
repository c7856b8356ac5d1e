"""The checks that look at how states connect."""

from collections.abc import Callable, Iterable
from graphlib import CycleError, TopologicalSorter

from statedeck.definition.findings import Finding
from statedeck.definition.model import Definition
from statedeck.text import quote


def graph_errors(definition: Definition) -> list[Finding]:
    sorter = TopologicalSorter[str]()
    automatic = {name: state.on_enter for name, state in definition.states.items() if state.on_enter}
    for name in automatic:  # Added in declared order, so that the loop is spelled from its first state.
        sorter.add(name)
    for name, on_enter in automatic.items():
        for destination in on_enter.destinations:
            sorter.add(destination, name)
    try:
        sorter.prepare()
    except CycleError as error:
        loop = " -> ".join(error.args[1])
        return [
            Finding(("states",), f"onEnter would loop forever: {loop}. Make one of these steps an event.")
        ]
    return []


def graph_warnings(definition: Definition) -> list[Finding]:
    if definition.initial_state not in definition.states:
        return []

    def successors(name: str) -> list[str]:
        return [to for transition in definition.states[name].transitions for to in transition.destinations]

    reached = reachable([definition.initial_state], successors)
    start = quote(definition.initial_state)
    return [
        Finding(("states", name), f"{quote(name)} is unreachable: nothing leads to it from {start}.")
        for name in definition.states
        if name not in reached
    ]


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts and everything they lead to, nearest first."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for name in order:
        for neighbour in neighbours(name):
            if neighbour not in seen:
                seen.add(neighbour)
                order.append(neighbour)
    return order
