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


class Group(NamedTuple):
    """`state` is None for the root's events."""

    state: State | None
    offers: list[Offer]


def offers_to(definition: Definition, instance: Instance) -> list[Offer]:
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
    """Each region's own come first, then those of the states around them. A flat workflow has one group."""
    if definition.is_flat:
        return [Group(None, list(offers))] if offers else []
    groups: dict[str | None, Group] = {}
    for offer in offers:
        first = [way.state.name for way in offer.ways if not way.before] or [offer.ways[0].state.name]
        state = None if offer.ways[0].event.is_shared else definition.holder_of(first)
        groups.setdefault(state.name if state else None, Group(state, [])).offers.append(offer)
    last = len(definition.states)
    return sorted(groups.values(), key=lambda g: (g.state.last, -g.state.order) if g.state else (last, 0))
