"""The events that an instance offers, and what their guards would say now."""

from typing import NamedTuple

from statedeck import engine
from statedeck.definition import Definition, Transition
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.preview import Verdict, guard_verdict

_NOT_ASKED = Verdict("unknown")


class OfferedEvent(NamedTuple):
    """One active state's declaration of an event."""

    state: str
    event: Transition
    verdict: Verdict


def offers_of(
    runtime: Runtime, definition: Definition, instance: Instance, *, asks_guards: bool = True
) -> dict[str, list[OfferedEvent]]:
    """By event, those of inner states first. A root event is the top-level state's."""

    def offer(event: Transition) -> OfferedEvent:
        verdict = _NOT_ASKED
        if asks_guards:
            verdict = guard_verdict(runtime.services, definition, instance, event, is_alone=True)
        return OfferedEvent(event.source or next(iter(instance.entered_at)), event, verdict)

    offered = {} if instance.terminated else engine.offered_events(definition, instance)
    offers = [list(map(offer, events)) for events in offered.values()]
    offers.sort(key=lambda own: -len(definition.states[own[0].state].ancestors))
    return {own[0].event.name: own for own in offers}
