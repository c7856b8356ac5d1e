"""What a definition says of the children that it starts, and warnings about them and their joins."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple, cast

from statedeck.definition.model import Definition, HandlerRef, State, Transition
from statedeck.definition.moves import is_end
from statedeck.definition.reach import Reach
from statedeck.findings import Finding
from statedeck.records import OnParentEnd
from statedeck.text import Location, quote

# Each costs a search of the whole definition, so no more than these are judged.
_MOST_STARTS = 50


class PlacedCommand(NamedTuple):
    at: Location
    transition: Transition
    command: HandlerRef


def on_parent_end(command: HandlerRef) -> OnParentEnd | None:
    """None only where a command could say it and does not."""
    return cast("OnParentEnd | None", getattr(command.config, "on_parent_end", "leave"))


def is_beside(definition: Definition, state: State, region: str | None) -> bool:
    """Whether the state's join has nothing to do with children of that region.

    False for a region that the definition lacks, so that its children are not lost.
    """
    if state.region is None or region is None or region not in definition.states:
        return False
    holder = definition.holder_of(both := (state.region, region))
    return holder is not None and holder.is_parallel and holder.name not in both


def joins_without_start(definition: Definition) -> Iterator[Finding]:
    joining = {state.name: state for state in definition.states.values() if state.join_event}
    transitions = (each for _, each in definition.declared_transitions())
    starting = [each for each in transitions if any(command.child_workflow for command in each.all_commands)]
    if not joining or len(starting) > _MOST_STARTS:
        return
    reach = Reach(definition)
    for transition in starting:
        for state in _joins_after(definition, reach, transition):
            joining.pop(state.name, None)
    for state in joining.values():
        assert state.join_event is not None
        message = (
            f"No child is started on the way to {quote(state.name)}, so this fires at once. "
            'Add a "start" command, for example to the state\'s onEnter.'
        )
        yield Finding((*state.location_of(state.join_event), "join"), message, code="join-without-start")


def children_left_running(definition: Definition, commands: Iterable[PlacedCommand]) -> Iterator[Finding]:
    """Where a join awaits a start's children, and the instance can end without it."""
    without_joins = cache(lambda region, may_finish: Reach(_without_joins(definition, region, may_finish)))
    unset = (each for each in commands if on_parent_end(each.command) is None)
    for at, transition, command in islice(unset, _MOST_STARTS if definition.has_joins else 0):
        assert command.config is not None
        region = _region_of(definition, transition)
        if not _joins_after(definition, reach := without_joins(region, False), transition):
            continue
        reached = _states_after(definition, reach, transition)
        if any(state.is_final and not is_beside(definition, state, region) for state in reached):
            reached = _states_after(definition, without_joins(region, True), transition)
        if end := next(filter(is_end, reached), None):
            message = (
                f"This instance can end in {quote(end.name)} while it awaits these children, which would "
                'then run on. Set "onParentEnd" to "terminate", to {"send": an event} or to "leave".'
            )
            yield Finding((*at, command.config.about.key), message, code="open-children")


def _region_of(definition: Definition, transition: Transition) -> str | None:
    return None if transition.source is None else definition.states[transition.source].region


def _joins_after(definition: Definition, reach: Reach, transition: Transition) -> list[State]:
    region, reached = _region_of(definition, transition), _states_after(definition, reach, transition)
    return [state for state in reached if state.join_event and not is_beside(definition, state, region)]


def _states_after(definition: Definition, reach: Reach, transition: Transition) -> list[State]:
    """In the order of the definition."""
    states = definition.states
    if transition.source is None:
        sources = [name for name, state in states.items() if state.is_event(transition)]
    else:  # With the regions beside it, which may take the instance elsewhere too.
        around = [states[name] for name in (transition.source, *states[transition.source].ancestors)]
        holders = [each for each in around if each.is_parallel or each is around[0]]
        inside = (each for each in states.values() if any(holder.holds(each) for holder in holders))
        own = around[0]
        sources = [each.name for each in inside if own.holds(each) or is_beside(definition, each, own.region)]
    names = reach.after(transition, sources)
    return [state for state in states.values() if state.name in names]


def _without_joins(definition: Definition, region: str | None, may_finish: bool) -> Definition:
    """As if no join of the region's children ever fired. Unless `may_finish`, nor do the parents of those."""
    joining = [
        each
        for each in definition.states.values()
        if each.join_event and not is_beside(definition, each, region)
    ]
    states = dict(definition.states)
    for state in joining:
        events = {name: event for name, event in state.events.items() if event.join is None}
        states[state.name] = dataclasses.replace(states[state.name], events=events)
        for name in () if may_finish else state.ancestors:
            states[name] = dataclasses.replace(states[name], on_done=None)
    return dataclasses.replace(definition, states=states)
