"""The checks that look at how states connect."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from statedeck.definition.dead_branches import dead_branches
from statedeck.definition.model import Definition
from statedeck.definition.moves import is_end
from statedeck.findings import Finding
from statedeck.text import quote


def graph_errors(definition: Definition) -> list[Finding]:
    sorter = TopologicalSorter[str]()
    states = definition.states.items() if definition.is_flat else ()
    automatic = {name: state.on_enter for name, state in states if state.on_enter}
    for name in automatic:  # Added in declared order, so that the loop is spelled from its first state.
        sorter.add(name)
    for name, on_enter in automatic.items():
        # A branch may end a loop, whether the loop goes through it or through the default beside it.
        for destination in (None if on_enter.branches else on_enter.target_state, on_enter.error_state):
            if destination is not None:
                sorter.add(destination, name)
    try:
        sorter.prepare()
    except CycleError as error:
        loop = " -> ".join(error.args[1])
        return [
            Finding(("states",), f"onEnter would loop forever: {loop}. Make one of these steps an event.")
        ]
    return []


def graph_warnings(definition: Definition, errors: Sequence[Finding] = ()) -> list[Finding]:
    # The sound part may lack a branch that has an error, so the others would be judged and numbered wrongly.
    faulty = {error.location[:length] for error in errors for length in range(3, 6)}
    warnings = list(_connections(definition))
    for at, transition in definition.declared_transitions():
        if transition.timeout is not None and transition.guard is not None:
            message = (
                f"If {quote(transition.guard.name)} rejects this timeout, it is not tried again, which can "
                "strand the instance. Use a branch, so that both answers lead somewhere."
            )
            warnings.append(Finding((*at, "guard"), message, code="guarded-timeout"))
        if (*at, "branches") not in faulty:
            warnings += [
                Finding((*at, "branches", index), f"This branch is never taken: {why}.", code="dead-branch")
                for index, why in dead_branches(transition.branches)
            ]
    return warnings


def _connections(definition: Definition) -> Iterator[Finding]:
    states = definition.states
    if definition.initial_state not in states or not definition.is_flat:
        return
    successors = {
        name: [to for transition in state.transitions for to in transition.destinations]
        for name, state in states.items()
    }
    reached = set(reachable([definition.initial_state], successors.__getitem__))
    predecessors = defaultdict(list)
    for name in reached:
        for successor in successors[name]:
            predecessors[successor].append(name)
    # An instance also finishes where no branch of an onEnter matches and there is no default.
    stops = [
        name
        for name, state in states.items()
        if state.is_terminal and not (state.on_enter and state.on_enter.target_state)
    ]
    can_end = set(reachable(stops, predecessors.__getitem__))
    # If no end is connected yet, its own warning says so, and one on every other state would bury it.
    has_ends = any(is_end(states[name]) for name in reached)
    start = quote(definition.initial_state)
    for name in states:
        if name not in reached:
            message = f"{quote(name)} is unreachable: nothing leads to it from {start}."
            yield Finding(("states", name), message, code="unreachable")
        elif has_ends and name not in can_end:
            message = f"No end can be reached from {quote(name)}, so an instance there never finishes."
            yield Finding(("states", name), message, code="no-end")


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
