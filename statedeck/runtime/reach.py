"""What a transition may set off, going by the definition alone. It errs on the side of too much."""

from collections.abc import Iterator
from typing import NamedTuple

from statedeck.definition import Definition, State, Transition
from statedeck.engine.routes import active_of, domain_of, is_inside, resolve


class Reach(NamedTuple):
    """`steps` are the transition itself, and each onExit, onEnter, `always` and onDone that may follow it."""

    steps: list[Transition]
    entered: list[State]


def reach_of(definition: Definition, source: State, transition: Transition, may_fail: bool = True) -> Reach:
    """Unless it `may_fail`, the transition's own error route is left out."""
    key = "reach", source.name, transition.name, may_fail
    if (known := definition.memo.get(key)) is None:
        known = definition.memo[key] = _reach(definition, source, transition, may_fail)
    reach: Reach = known
    return reach


def _reach(definition: Definition, source: State, first: Transition, may_fail: bool) -> Reach:
    steps, seen, entered = [(source, first)], set[int](), dict[str, State]()

    def follow(state: State, step: Transition | None) -> None:
        if step is not None and id(step) not in seen:
            seen.add(id(step))
            steps.append((state, step))

    for state in _active_with(definition, source) if definition.has_always else ():
        follow(state, state.always)
    for origin, step in steps:
        for domain, targets in _routes(definition, origin, step, may_fail or step is not first):
            for state in _active_with(definition, origin) if definition.has_on_exit else ():
                follow(state, state.on_exit if is_inside(state, domain) else None)
            for state in _entered(definition, domain, targets):
                entered[state.name] = state
                follow(state, state.on_enter)
                follow(state, state.always)
                for name in state.ancestors if state.is_final else ():
                    follow(definition.states[name], definition.states[name].on_done)
    return Reach([step for _, step in steps], list(entered.values()))


def entered_by(definition: Definition, source: State, transition: Transition) -> Iterator[State]:
    """In its own step, whichever way it goes."""
    for route in _routes(definition, source, transition, may_fail=True):
        yield from _entered(definition, *route)


def _routes(
    definition: Definition, source: State, step: Transition, may_fail: bool
) -> Iterator[tuple[State | None, tuple[str, ...]]]:
    """The domain and the targets of each way that it may go."""
    ways = [(step.targets, step.reenter), *((each.targets, each.reenter) for each in step.branches)]
    if step.error_state is not None and may_fail:
        ways.append(((step.error_state,), step.reenter))
    for targets, reenter in ways:
        if targets:
            yield (
                domain_of(definition.states, source, resolve(definition.states, targets, {}), reenter),
                targets,
            )


def _active_with(definition: Definition, state: State) -> Iterator[State]:
    """The states that can be active while this one is."""
    for other in _family(definition, definition.states[(state.name, *state.ancestors)[-1]]):
        holder = definition.holder_of([state.name, other.name])
        if holder is not None and (holder is state or holder is other or holder.is_parallel):
            yield other


def _entered(definition: Definition, domain: State | None, targets: tuple[str, ...]) -> Iterator[State]:
    """A history state may lead anywhere inside its parent."""
    states = definition.states
    entering = [state for state in active_of(definition, targets).states if is_inside(state, domain)]
    yield from entering
    for name in (*targets, *(name for state in entering for name in state.initial)):
        if states[name].history is not None:
            yield from _family(definition, states[states[name].ancestors[0]])


def _family(definition: Definition, state: State) -> Iterator[State]:
    yield state
    for name in state.children:
        yield from _family(definition, definition.states[name])
