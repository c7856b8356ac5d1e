"""Which states can follow which in a tree, whatever the guards say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal

from statedeck.definition.graph import reachable
from statedeck.definition.model import Definition, State, Transition

# A state is entered by its default way in, or is active, or offers its transitions to one inside it.
_Visit = tuple[Literal["entered", "active", "around"], str]


def can_finish(definition: Definition, state: State) -> bool:
    """Whether a parent has the final states that its onDone waits for."""
    children = [definition.states[name] for name in state.children]
    if state.is_parallel:
        return all(region.is_final or can_finish(definition, region) for region in children)
    return any(child.is_final for child in children)


class Reach:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._states = definition.states
        self._next = cache(lambda visit: set(self._after(visit)))

    def from_start(self) -> set[str]:
        return self._search(self._entering(self._definition.initial, None))

    def after(self, transition: Transition, sources: Iterable[str]) -> set[str]:
        """The states that can be active once it has been taken in one of `sources`."""
        source = self._states.get(transition.source or "")
        staying: list[_Visit] = [] if transition.targets else [("active", name) for name in sources]
        return self._search([*staying, *self._entering(transition.destinations, source)])

    def leading_to(self, ends: Iterable[str]) -> set[str]:
        before: dict[_Visit, list[_Visit]] = defaultdict(list)
        for state in self._states.values():
            for visit, following in self._ways_out(state):
                before[following].append(visit)
        starts: list[_Visit] = [("active", name) for name in ends]
        return {name for kind, name in reachable(starts, before.__getitem__) if kind == "active"}

    def _search(self, starts: Iterable[_Visit]) -> set[str]:
        return {name for _, name in reachable(starts, self._next)}

    def _after(self, visit: _Visit) -> Iterator[_Visit]:
        kind, name = visit
        state = self._states[name]
        if kind == "entered":
            yield "active", name
            yield from self._entering(
                state.initial, self._states[state.ancestors[0]] if state.history else state
            )
            yield from (("entered", region) for region in state.children if state.is_parallel)
            return
        for transition in state.transitions:
            yield from self._entering(transition.destinations, state)
        if state.parent is not None:
            yield "active", state.parent
            if any(self._states[each].history == "shallow" for each in self._states[state.parent].histories):
                yield "entered", name

    def _entering(self, targets: Iterable[str], source: State | None) -> Iterator[_Visit]:
        """With the other regions of each parallel state that is entered on the way."""
        for name in targets:
            yield "entered", name
            for around in map(self._states.__getitem__, self._states[name].ancestors):
                if source is not None and around.holds(source) and not around.is_parallel:
                    break
                if around.is_parallel:
                    yield "entered", around.name

    def _ways_out(self, state: State) -> Iterator[tuple[_Visit, _Visit]]:
        """Generous: any child of a parent may be the active one, and any region may take the instance out."""
        here: _Visit = "active", state.name
        around: _Visit = "around", state.name
        yield here, around
        yield from ((here, ("active", child)) for child in state.children)
        if state.parent is not None:
            yield around, ("active" if state.history else "around", state.parent)
        if state.is_parallel:
            yield around, here
        # An onDone that can never be taken has a warning of its own.
        waits = not state.is_parallel and can_finish(self._definition, state)
        for transition in state.transitions:
            sources = [around]
            if waits and transition is state.on_done:
                sources = [("active", name) for name in state.children if self._states[name].is_final]
            # They all lead on through the first, so that the work is not their number times the branches'.
            yield from ((other, sources[0]) for other in sources[1:])
            yield from ((sources[0], ("active", to)) for to in transition.destinations)
