"""Finds steps that follow each other by themselves for ever. It says nothing where it cannot be sure."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from statedeck.definition.dead_branches import is_always_true
from statedeck.definition.graph import Node
from statedeck.definition.model import ALWAYS, ON_DONE, ON_ENTER, Definition, State, Transition
from statedeck.findings import Finding
from statedeck.text import quote

_MOST_SPELLED = 12


class _Way(NamedTuple):
    """An onEnter, `always` or onDone that goes to the same place whatever the data."""

    source: str
    name: str
    targets: tuple[str, ...]
    reenter: bool


def loop_errors(definition: Definition) -> list[Finding]:
    if loop := _cycle(_entry_chains(definition)):
        message = f"onEnter would loop forever: {' -> '.join(loop)}. Make one of these steps an event."
        return [Finding(("states",), message)]
    if definition.is_flat and not definition.has_always:
        return []
    steps = _Steps(definition)
    if ways := _cycle({way: steps.after(way) for way in steps.ways()}):
        path = " -> ".join(f"{way.source} ({way.name})" for way in ways[:-1][:_MOST_SPELLED])
        path += " -> …" if len(ways) > _MOST_SPELLED + 1 else ""
        message = (
            f"These steps would loop forever: {path} -> {ways[0].source}. "
            "Give one of them a guard, or make it an event."
        )
        at = (*definition.states[ways[0].source].location, ways[0].name)
        return [Finding(at, message, code="loop")]
    return list(steps.never_resting())


def _cycle(successors: Mapping[Node, Iterable[Node]]) -> list[Node]:
    sorter = TopologicalSorter[Node]()
    for node in successors:  # Added in declared order, so that the loop is spelled from its first state.
        sorter.add(node)
    for node, following in successors.items():
        for each in following:
            sorter.add(each, node)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _entry_chains(definition: Definition) -> dict[str, list[str]]:
    """Between top-level leaves, where a loop through an error state is refused too."""
    chains = {}
    for name, state in definition.states.items():
        if (on_enter := state.on_enter) and on_enter.reenter and not (state.ancestors or state.children):
            # A branch may end a loop, whether the loop goes through it or through the default beside it.
            default = () if on_enter.branches else on_enter.targets
            chains[name] = [*default, *filter(None, [on_enter.error_state])]
    return chains


class _Steps:
    def __init__(self, definition: Definition) -> None:
        self._states = states = definition.states
        # The parents with a state inside that moves by itself.
        self._stirring: set[str] = set()
        # The states that such a move can leave, if only to enter them again, and those that it can end.
        self._leaking: set[str] = set()
        self._escapable: set[str] = set()
        for state in states.values():
            goals = [states[to] for each in _eventless(state) for to in each.destinations]
            if _eventless(state) or state.is_final:
                self._stirring.update(state.ancestors)
            for around in (states[name] for name in (state.name, *state.ancestors)) if goals else ():
                if around is state or not all(around.name in goal.ancestors for goal in goals):
                    self._leaking.add(around.name)
                if not all(map(around.holds, goals)):
                    self._escapable.add(around.name)
        self._leaking_children = {
            name: [child for child in state.children if child in self._leaking]
            for name, state in states.items()
        }

    def ways(self) -> Iterator[_Way]:
        for state in self._states.values():
            for transition in (state.on_enter, state.always, state.on_done):
                if transition and (way := self._certain(state, transition)):
                    yield way

    def never_resting(self) -> Iterator[Finding]:
        """Each `always` that is sure to be taken, in a state that nothing automatic ends."""
        for state in self._states.values():
            if state.always is None or state.name in self._escapable:
                continue
            index = next((n for n, each in enumerate(state.always.branches) if is_always_true(each)), None)
            outer = state.region and any(_eventless(self._states[name]) for name in state.ancestors)
            if index is not None and not (outer or self._has_rival(state)):
                message = (
                    f"This branch is always taken and stays in {quote(state.name)}, so it would run forever. "
                    'Give it a guard, or a target outside. To run commands once, use "onEnter".'
                )
                yield Finding(state.location_of_branch(state.always, index), message, code="loop")

    def after(self, way: _Way) -> list[_Way]:
        """The way that must be taken next, if there is one."""
        source, leaf = self._states[way.source], self._leaf(way.targets)
        if leaf is None:
            return []
        target = self._states[way.targets[0]]
        for state in (self._states[name] for name in (leaf.name, *leaf.ancestors)):
            if state.is_parallel and state.name in self._stirring and _eventless(state):
                return []
            if state.on_enter and state.on_enter.destinations:
                is_left = not state.holds(source) or (way.reenter and (state is source or state is target))
                if is_left:
                    return self._listed(state, state.on_enter)
                if (state.name, ON_ENTER) != (way.source, way.name):
                    return []
            if state.always:
                is_beside_others = leaf.region is not None and state.holds(self._states[leaf.region])
                return (
                    []
                    if is_beside_others and state.name != leaf.region
                    else self._listed(state, state.always)
                )
        parent = self._states[leaf.parent] if leaf.parent else None
        if leaf.is_final and parent and parent.on_done and not parent.is_parallel:
            return self._listed(parent, parent.on_done)
        return []

    def _leaf(self, targets: tuple[str, ...]) -> State | None:
        """Where they lead, unless that depends on a history or on what regions do."""
        while len(targets) == 1 and (state := self._states[targets[0]]).history is None:
            if not state.children or (state.is_parallel and state.name not in self._stirring):
                return state
            targets = state.initial
        return None

    def _listed(self, state: State, transition: Transition) -> list[_Way]:
        return [way] if (way := self._certain(state, transition)) else []

    def _certain(self, state: State, transition: Transition) -> _Way | None:
        first = transition.branches[0] if transition.branches else None
        if (first and not is_always_true(first)) or self._has_rival(state):
            return None
        way = first or transition
        name = ON_ENTER if transition is state.on_enter else ALWAYS if transition is state.always else ON_DONE
        return _Way(state.name, name, way.targets, way.reenter) if way.targets else None

    def _has_rival(self, state: State) -> bool:
        """Whether a region beside it can take the instance away by itself."""
        chain = zip((state.name, *state.ancestors), state.ancestors, strict=False)
        return any(
            self._states[parent].is_parallel and self._leaking_children[parent] not in ([], [child])
            for child, parent in chain
        )


def _eventless(state: State) -> list[Transition]:
    leads_on = state.on_enter if state.on_enter and state.on_enter.destinations else None
    return [each for each in (leads_on, state.always) if each]
