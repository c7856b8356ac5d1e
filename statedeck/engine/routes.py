"""Which states a transition leaves and enters, by the algorithm of W3C SCXML.

A transition happens inside its domain: every active state inside that one is left, and the domain itself is
not. A domain of None is the whole workflow. See https://www.w3.org/TR/scxml/#AlgorithmforSCXMLInterpretation.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from statedeck.definition import Definition, State

States = Mapping[str, State]
# What each history state remembers.
Memory = Mapping[str, tuple[str, ...]]
# A transition's domain, by name, and its targets.
Aim = tuple[str | None, tuple[str, ...]]

_MOST_REMEMBERED = 10_000
_in_order = attrgetter("order")


class Active(NamedTuple):
    """A whole configuration. `current_state` is the innermost state that holds every leaf."""

    states: tuple[State, ...]
    leaves: tuple[str, ...]
    current_state: str


class Route(NamedTuple):
    """All that the tree decides of one step. States are in the order in which they are left or entered."""

    left: tuple[str, ...]
    entered: tuple[str, ...]
    entering: tuple[State, ...]
    # The parents that it finishes.
    done: tuple[State, ...]
    after: Active
    memory: Memory


def active_of(definition: Definition, leaves: tuple[str, ...]) -> Active:
    """Every state that is active after entering these from outside."""
    return route_of(definition, (), {}, ((None, leaves),)).after


def first_route(definition: Definition) -> Route:
    return route_of(definition, (), {}, ((None, definition.initial),))


def route_of(definition: Definition, leaves: tuple[str, ...], memory: Memory, aims: tuple[Aim, ...]) -> Route:
    """A workflow's instances take the same few routes again and again, so each is worked out once."""
    memo, key = definition.memo, (leaves, aims, *memory.items())
    route: Route | None = memo.get(key)
    if route is None:
        if len(memo) >= _MOST_REMEMBERED:
            memo.clear()
        before = active_of(definition, leaves).states if leaves else ()
        route = memo[key] = _route(definition.states, before, memory, aims)
    return route


def _route(states: States, before: Sequence[State], memory: Memory, aims: Iterable[Aim]) -> Route:
    domains = [(None if domain is None else states[domain], targets) for domain, targets in aims]
    leaving = [state for state in reversed(before) if any(is_inside(state, domain) for domain, _ in domains)]
    memory = {
        **memory,
        **{name: _kept_by(states[name], before) for state in leaving for name in state.histories},
    }
    entering = [
        state
        for domain, targets in domains
        for state in _entry_set(states, domain, resolve(states, targets, memory), memory)
    ]
    entering.sort(key=_in_order)
    left = dict.fromkeys(state.name for state in leaving)
    after = sorted([*(state for state in before if state.name not in left), *entering], key=_in_order)
    holder = next((state for state in after if state.is_parallel and len(state.children) > 1), after[-1])
    active = Active(tuple(after), tuple(state.name for state in after if not state.children), holder.name)
    done = _finished_by(entering, {state.name: state for state in after})
    return Route(tuple(left), tuple(state.name for state in entering), tuple(entering), done, active, memory)


def _kept_by(history: State, active: Iterable[State]) -> tuple[str, ...]:
    if history.history == "deep":
        return tuple(each.name for each in active if history.parent in each.ancestors and not each.children)
    return tuple(each.name for each in active if each.parent == history.parent)


def _finished_by(entering: Iterable[State], active: States) -> tuple[State, ...]:
    """Inner ones first."""

    def is_done(state: State) -> bool:
        children = [active[name] for name in state.children if name in active]
        if state.is_parallel:
            return all(region.is_final or is_done(region) for region in children)
        return any(child.is_final for child in children)

    def finished(final: State) -> Iterator[State]:
        for name in final.ancestors:
            if not (is_done(active[name]) if active[name].is_parallel else name == final.parent):
                return
            yield active[name]

    done = {parent.name: parent for state in entering if state.is_final for parent in finished(state)}
    return tuple(sorted(done.values(), key=lambda state: (state.last, -state.order)))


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


def _entry_set(states: States, domain: State | None, targets: Sequence[State], memory: Memory) -> list[State]:
    """The targets, the states down to them, and the initial states of all else that must be active."""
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
