"""Which states a transition leaves and enters, by the algorithm of W3C SCXML.

A transition happens inside its domain: every active state inside that one is left, and the domain itself is
not. A domain of None is the whole workflow. See https://www.w3.org/TR/scxml/#AlgorithmforSCXMLInterpretation.
"""

from collections.abc import Iterable, Mapping, Sequence

from statedeck.definition import State

States = Mapping[str, State]
# What each history state remembers.
Memory = Mapping[str, Sequence[str]]


def resolve(states: States, targets: Iterable[str], memory: Memory) -> list[State]:
    """Puts what a history state leads to in its place."""
    found: list[State] = []
    for name in targets:
        state = states[name]
        if state.history is None:
            found.append(state)
        else:
            found += _remembered(states, state, memory) or resolve(states, state.initial, memory)
    return found


def _remembered(states: States, history: State, memory: Memory) -> list[State]:
    """Another version of the rules may lack some of them, or have them elsewhere."""
    known = (states[name] for name in memory.get(history.name, ()) if name in states)
    return [state for state in known if history.parent in state.ancestors and state.history is None]


def domain_of(states: States, source: State, targets: Sequence[State], reenter: bool) -> State | None:
    if not reenter and all(map(source.holds, targets)):
        return source
    for name in source.ancestors:
        if not states[name].is_parallel and all(name in target.ancestors for target in targets):
            return states[name]
    return None


def is_inside(state: State, domain: State | None) -> bool:
    return domain is None or domain.order < state.order <= domain.last


def overlap(one: State | None, other: State | None) -> bool:
    """Whether transitions with these domains would leave some state in common."""
    if (one is not None and not one.children) or (other is not None and not other.children):
        return False
    return one is None or other is None or one.holds(other) or other.holds(one)


def entry_set(states: States, domain: State | None, targets: Sequence[State], memory: Memory) -> list[State]:
    """The targets, the states down to them, and the initial states of all else that must be active."""
    if domain is None and not (targets[0].ancestors or targets[0].children):
        return [targets[0]]
    # For each parent, the child that leads to a target.
    toward: dict[str | None, str] = {}
    entered: list[State] = []

    def head_for(goals: Iterable[State]) -> None:
        for goal in goals:
            for parent, child in zip((*goal.ancestors, None), (goal.name, *goal.ancestors), strict=True):
                toward.setdefault(parent, child)

    def enter_inside(parent: State) -> None:
        if parent.children and parent.name not in toward:
            head_for(resolve(states, parent.initial, memory))
        for name in parent.children if parent.is_parallel or not parent.children else [toward[parent.name]]:
            entered.append(states[name])
            enter_inside(states[name])

    head_for(targets)
    if domain is None:
        entered.append(states[toward[None]])
    enter_inside(domain or entered[0])
    return entered


def completed(states: States, leaves: Iterable[str]) -> list[State]:
    """Every state that is active after entering these from outside, parents first."""
    return entry_set(states, None, resolve(states, leaves, {}), {})
