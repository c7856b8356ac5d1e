"""Which active state an event's guards and commands are on behalf of, where several declare the event.

A failure is an incident of that state, and a call's key lasts as long as the visit to it. So what happens in
another region changes neither.
"""

from typing import NamedTuple

from statedeck import engine
from statedeck.definition import Definition, HandlerRef, Transition
from statedeck.records import Instance


class Offer(NamedTuple):
    """An event as it is put to an instance. If it `is_alone`, no other state's declaration is asked."""

    definition: Definition
    instance: Instance
    event: Transition
    is_alone: bool = False

    @property
    def declarations(self) -> dict[str, Transition]:
        """By active state, in the order they are asked. A root event is that of the top-level state."""
        event, top = self.event, next(iter(self.instance.entered_at))
        if self.is_alone or event.join is not None or self.instance.configuration is None:
            return {event.source or top: event}
        offered = engine.offered_events(self.definition, self.instance)[event.name]
        return {each.source or top: each for each in offered if each.join is None}

    @property
    def asked_first(self) -> list[Transition]:
        """The innermost declaration of each region."""
        declarations, states = self.declarations, self.definition.states
        lines = ((leaf, *states[leaf].ancestors) for leaf in self.instance.active_states)
        innermost = dict.fromkeys(next(filter(declarations.__contains__, line), None) for line in lines)
        return [declarations[name] for name in innermost if name is not None]

    def state_behind(self, handler: HandlerRef | None) -> str:
        """Of the states that declare the event, the nearest to the one that names the handler."""
        names, states = list(self.declarations), self.definition.states
        if len(names) == 1 or (owner := _owners(self.definition).get(id(handler))) is None:
            return names[0]
        line = {owner, *states[owner].ancestors}

        def nearness(name: str) -> tuple[bool, int]:
            return name == owner, len(line.intersection((name, *states[name].ancestors)))

        return max(names, key=nearness)


def _owners(definition: Definition) -> dict[int, str]:
    """By the handler's identity, since two states may name it alike."""
    if (known := definition.memo.get("owners")) is None:
        known = definition.memo["owners"] = {
            id(ref): state.name
            for state in definition.states.values()
            for transition in state.transitions
            for ref in (*transition.guards, *transition.all_commands)
        }
    owners: dict[int, str] = known
    return owners
