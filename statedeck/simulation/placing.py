"""Works out the configuration that a scenario's `start` names: its states, timers and history."""

import dataclasses
from collections.abc import Sequence
from datetime import timedelta

from statedeck.data import JsonObject
from statedeck.definition import Definition, Finding, State
from statedeck.definition.model import Timeout
from statedeck.engine.position import Position
from statedeck.engine.routes import active_of
from statedeck.records import Instance, Timer
from statedeck.simulation.scenario import ScenarioError
from statedeck.text import Location, did_you_mean, quote, quote_all

_AT_ONCE = Timeout(after=timedelta())


def starting_in(definition: Definition, start: JsonObject, at: Location) -> tuple[Definition, list[Timer]]:
    """Rules that begin in the start's states and run nothing there, and the timers that it gives."""
    active = completed(definition, start["state"], (*at, "state"))
    timers = given_timers(definition, active, start, at)
    given = {(timer.state, timer.event) for timer in timers}

    def at_rest(state: State) -> State:
        # The expression of a deadline that is given may read what is gone, such as a subject.
        timeouts = tuple(
            dataclasses.replace(event, timeout=_AT_ONCE) if (state.name, event.name) in given else event
            for event in state.timeout_events
        )
        return dataclasses.replace(state, on_enter=None, always=None, on_done=None, timeout_events=timeouts)

    states = {**definition.states, **{name: at_rest(definition.states[name]) for name in active}}
    return dataclasses.replace(definition, initial=tuple(start["state"]), states=states), timers


def completed(definition: Definition, names: Sequence[str], at: Location) -> list[str]:
    """These, their parents, and the initial states of all else that must be active with them."""
    for name in names:
        if name not in definition.states:
            raise misfit(at, f"{quote(name)} is not a state.{did_you_mean(name, definition.states)}")
        if definition.states[name].history:
            raise misfit(at, f"{quote(name)} is a history state, which is never active. Name where it leads.")
    active = [state.name for state in active_of(definition, tuple(names)).states]
    if not set(active).issuperset(names):
        raise misfit(
            at, f"{quote_all(names)} cannot be active together. Name at most one state of each region."
        )
    return active


def given_timers(
    definition: Definition, active: Sequence[str], start: JsonObject, at: Location
) -> list[Timer]:
    """A bare `expiresAt` is that of the first timeout, if there is any."""
    running = [(name, event.name) for name in active for event in definition.states[name].timeout_events]
    timers = [Timer(*key, start["expiresAt"]) for key in running[:1] if "expiresAt" in start]
    for index, given in enumerate(start.get("timers", ())):
        event, state = given["event"], given.get("state")
        if not (named := [key for key in running if key[1] == event and state in (None, key[0])]):
            owner = f"{quote(state)} is not active, or has no" if state else "No active state has the"
            hint = did_you_mean(event, {key[1] for key in running} - {event})
            raise misfit((*at, "timers", index), f"{owner} timeout {quote(event)}.{hint}")
        timers += [Timer(*key, given["expiresAt"]) for key in named]
    return timers


def placed(
    definition: Definition, instance: Instance, timers: Sequence[Timer], start: JsonObject, at: Location
) -> Instance:
    """With these timers, and with what the start's history states remember."""
    position = Position(definition, instance)
    # Those that are due together fire in the order given.
    given = {(timer.state, timer.event): timer for timer in timers}
    position.timers = given | {key: timer for key, timer in position.timers.items() if key not in given}
    position.memory = {name: tuple(kept) for name, kept in start.get("history", {}).items()}
    histories = [name for name, state in definition.states.items() if state.history]
    for name, kept in position.memory.items():
        place = (*at, "history", name)
        if name not in histories:
            raise misfit(place, f"{quote(name)} is not a history state.{did_you_mean(name, histories)}")
        completed(definition, kept, place)
        parent = definition.states[name].parent
        for outside in (each for each in kept if parent not in definition.states[each].ancestors):
            raise misfit(place, f"{quote(outside)} is not inside {quote(parent)}.")
    return position.put_in(instance)


def misfit(at: Location, message: str) -> ScenarioError:
    return ScenarioError([Finding(at, message)])
