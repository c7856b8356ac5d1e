"""Runs a creation or an event, and all that follows from it by itself.

The engine reads no clock, touches no database and never changes its arguments. It returns a Run, which
holds all that it decided, or it raises, and then there is nothing to store.

An event goes in this order, which is that of W3C SCXML:

1. Each active leaf is asked, and then its parents in turn, until one takes the event. A guard that rejects
   passes it outwards, and so does an event that has nothing but branches, none of which passes. If every
   guard rejects, there is one history record, and the instance stays as it was.
2. Of two transitions that would leave the same state, the inner one is kept, or else the earlier one. Those
   that are kept make one step.
3. With `saveAs`, the subject is kept in the context. A transition that has branches runs its commands now,
   since they decide where it goes: to the first branch whose guard passes, or else to the target state.
4. The onExit of each state that is left runs, children first. Then the commands of each transition run, or
   those of its branch. After a mandatory command that is not ok, the transition goes to its error state.
   With no destination, it stays: the context is saved, but no state is left or entered.
5. Entering a state overlays that state's context, so the state wins over the commands.
6. The commands of the onEnter of each state that was entered run, parents first. Their destinations then
   compete with each `always`, as in 1 and 2, and the winners make the next step. If there are none, it is
   the onDone of a parent that has finished. This repeats, up to a limit, until nothing moves. Entry commands
   that lead nowhere make a step that does not overlay again, so there the commands win.
7. A timeout's `at` is worked out last, and only for the states where the run comes to rest. So it can use
   what their onEnter wrote.

Each step gives one history record, and each one that is not a rejection gives one Entry for observers.
"""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from statedeck import limits
from statedeck.data import JsonObject, decode, encode
from statedeck.definition import Definition, Transition
from statedeck.engine.commands import Journal, context_too_large
from statedeck.engine.context import Effects
from statedeck.engine.machine import Machine
from statedeck.engine.position import Position
from statedeck.engine.recording import OnStep
from statedeck.engine.routes import first_route
from statedeck.engine.run import Run, Trigger
from statedeck.errors import InvalidEventError
from statedeck.records import Creation, Instance


def begin(definition: Definition, seed: Instance) -> Instance:
    """Puts a new instance in the initial states, with their context. Only here does the caller's win."""
    position, route = Position(definition), first_route(definition)
    position.follow(route, seed.created_at)
    given = {key: value for state in route.entering for key, value in state.context.items()}
    return position.put_in(seed, context=decode(encode(given | seed.context)))


def new_instance(
    definition: Definition,
    uuid: str,
    key: str | None,
    context: JsonObject,
    metadata: JsonObject,
    cause: Trigger,
    now: datetime,
) -> tuple[Instance, Creation]:
    """A new instance that is ready for `create`, and the record of what it was started with."""
    name, version = definition.name, definition.version
    instance = begin(
        definition, Instance(uuid, key, name, "", 0, version, None, None, now, context, metadata, now, now)
    )
    return instance, Creation(
        uuid, version, instance.current_state, context, cause.metadata, now, cause.actor
    )


def create(
    definition: Definition,
    instance: Instance,
    cause: Trigger,
    effects: Effects,
    journal: Journal | None = None,
    *,
    on_step: OnStep | None = None,
) -> Run:
    """Announces an instance that `begin` gave, and runs what follows from entering its first states."""
    machine = Machine(definition, instance, cause, effects, instance.created_at, journal, on_step)
    if len(machine.handling.encoded) > limits.CONTEXT_BYTES:
        raise context_too_large("The starting data")
    return machine.start()


def offered_events(definition: Definition, instance: Instance) -> dict[str, list[Transition]]:
    """For each event that can be sent, its declarations in active states, in the order they are asked."""
    states, offered = definition.states, dict[str, list[Transition]]()
    names = dict.fromkeys(name for leaf in instance.active_states for name in (leaf, *states[leaf].ancestors))
    for event in (event for name in names for event in states[name].events.values()):
        offered.setdefault(event.name, []).append(event)
    return {
        name: [each for each in events if not each.is_shared] or events for name, events in offered.items()
    }


def find_event(definition: Definition, instance: Instance, event_name: str) -> Transition:
    """The declaration that is asked first."""
    if instance.configuration is None and event_name in (
        own := definition.states[instance.current_state].events
    ):
        return own[event_name]
    offered = offered_events(definition, instance)
    if event_name not in offered:
        raise InvalidEventError(
            instance.uuid, instance.current_state, event_name, list(offered), instance.active_states
        )
    return offered[event_name][0]


def trigger(
    definition: Definition,
    instance: Instance,
    event: Transition,
    cause: Trigger,
    effects: Effects,
    journal: Journal | None = None,
    first_tried_at: datetime | None = None,
    *,
    is_alone: bool = False,
    on_step: OnStep | None = None,
) -> Run:
    """Offers an event, whose input the caller has checked, to every active state that has one of its name.

    If it `is_alone` or is a join, only its own state is asked. With `first_tried_at`, its handlers see that
    as the time, and so repeat what they did then.
    """
    now = (first_tried_at or effects.now()) if journal is None else journal.started_at
    return Machine(definition, instance, cause, effects, now, journal, on_step).take_event(event, is_alone)


class Screening(NamedTuple):
    """`verdicts` are the first that a run of the event would ask for."""

    rejection: Run | None
    verdicts: tuple[bool, ...]


def screen(
    definition: Definition,
    instance: Instance,
    event: Transition,
    cause: Trigger,
    effects: Effects,
    *,
    is_alone: bool = False,
) -> Screening:
    """Finds out which states let an event in, and goes no further."""
    if event.guard is None and instance.configuration is None:
        return Screening(None, ())
    return Screening(*Machine(definition, instance, cause, effects, effects.now()).screen(event, is_alone))


def written(instance: Instance, definition: Definition, now: datetime) -> Instance:
    """The instance after one more write, which also adopts the governing definition's version."""
    return replace(
        instance, version=instance.version + 1, definition_version=definition.version, updated_at=now
    )
