"""The events that the simulator offers in a configuration, under the states that they belong to."""

from collections.abc import Sequence
from typing import NamedTuple

from statedeck import Definition, Instance, engine
from statedeck.definition import State, Transition


class Way(NamedTuple):
    """One state's declaration of an event. It is asked only if those `before` it pass the event on."""

    state: State
    event: Transition
    before: list[Transition]


class Offer(NamedTuple):
    """An event is sent by name, so it is offered once however many states declare it."""

    name: str
    ways: list[Way]

    @property
    def events(self) -> list[Transition]:
        return [way.event for way in self.ways]

    @property
    def is_only_a_timer(self) -> bool:
        return all(event.timeout and event.input is None for event in self.events)


class Group(NamedTuple):
    """`state` is None for the root's events. With `is_of_regions`, they are not its own but its regions'."""

    state: State | None
    is_of_regions: bool
    offers: list[Offer]


def offers_to(definition: Definition, instance: Instance) -> list[Offer]:
    if instance.terminated:
        return []
    states = definition.states
    leaves = [states[name] for name in instance.active_states]
    top = next(iter(instance.entered_at))
    offers = []
    for name, events in engine.offered_events(definition, instance).items():
        declared = [(states[event.source or top], event) for event in events]
        ways = []
        for state, event in sorted(declared, key=lambda each: (each[0].last, -each[0].order)):
            inner = [(other, each) for other, each in declared if state.name in other.ancestors]
            if not _is_hidden(state, event, inner, leaves):
                ways.append(Way(state, event, [each for _, each in inner]))
        offers.append(Offer(name, ways))
    return offers


def _is_hidden(
    state: State, event: Transition, inner: Sequence[tuple[State, Transition]], leaves: Sequence[State]
) -> bool:
    """Whether states inside it are sure to take the event first."""
    sure = [(other, each) for other, each in inner if not each.guard and (each.targets or not each.branches)]
    if event.targets and any(each.targets for _, each in sure):
        return True
    return all(any(other.holds(leaf) for other, _ in sure) for leaf in leaves if state.holds(leaf))


def grouped(definition: Definition, offers: Sequence[Offer]) -> list[Group]:
    """Each region's own come first, then those of the states around them. A flat workflow has one group.

    In a tree, what is only a timer is left to the clock's list.
    """
    if definition.is_flat:
        return [Group(None, False, list(offers))] if offers else []
    groups: dict[tuple[int, int, bool], Group] = {}
    for offer in (offer for offer in offers if not offer.is_only_a_timer):
        first = [way.state.name for way in offer.ways if not way.before] or [offer.ways[0].state.name]
        state = None if offer.ways[0].event.is_shared else definition.holder_of(first)
        place = (state.last, -state.order, len(first) == 1) if state else (len(definition.states), 0, True)
        groups.setdefault(place, Group(state, len(first) > 1, [])).offers.append(offer)
    return [groups[place] for place in sorted(groups)]
