"""Where an instance is: its active states, their timers, and what its history states remember."""

from collections.abc import Iterable, Set
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from statedeck.definition import Definition, State, Transition
from statedeck.engine.routes import Memory, Route, active_of
from statedeck.engine.run import TimerChange
from statedeck.records import Configuration, Instance, TimeoutRetry, Timer

# By state and event.
Timers = dict[tuple[str, str], Timer]


def fits(definition: Definition, instance: Instance) -> bool:
    """Whether the instance's active states are a whole configuration of this definition's tree."""
    return is_configuration(definition, instance.entered_at.keys(), tuple(instance.active_states))


def is_configuration(definition: Definition, names: Set[str], leaves: tuple[str, ...]) -> bool:
    if not names <= definition.states.keys():
        return False
    return {state.name for state in active_of(definition, leaves).states} == names


class Position:
    """The working copy of an instance's configuration, which must fit the definition."""

    __slots__ = ("active", "current_state", "entered_at", "leaves", "memory", "states", "timers")

    # Parents first.
    active: tuple[State, ...]
    leaves: tuple[str, ...]
    # Replaced and never changed, since a handler's ctx holds it.
    entered_at: dict[str, datetime]

    def __init__(self, definition: Definition, instance: Instance | None = None) -> None:
        """With no instance, it is nowhere until it has followed a route."""
        self.states = definition.states
        self.timers: Timers = {}
        self.memory: Memory = {}
        if instance is None:
            self.active, self.leaves, self.current_state, self.entered_at = (), (), "", {}
        elif (configuration := instance.configuration) is not None:
            self.active, self.leaves, self.current_state = active_of(definition, tuple(configuration.leaves))
            self.entered_at = configuration.entered_at
            self.memory = {name: tuple(kept) for name, kept in configuration.history.items()}
            self.timers = {(timer.state, timer.event): timer for timer in configuration.timers}
        else:
            state = self.states[name := instance.current_state]
            self.active, self.leaves, self.current_state = (state,), (name,), name
            self.entered_at = {name: instance.last_transition_at}
            if state.timeout_events or instance.expires_at:
                timer = only_timer(state, instance)
                self.timers[name, timer.event] = timer

    def put_in(self, instance: Instance, **changes: Any) -> Instance:
        top, configuration, expires_at, retry = self.active[0], None, None, None
        if top.children or self.memory or len(self.timers) > 1 or len(top.timeout_events) > 1:
            timers = list(self.timers.values())
            history = {name: list(kept) for name, kept in self.memory.items()}
            configuration = Configuration(list(self.leaves), self.entered_at, timers, history)
            expires_at = min([timer.expires_at for timer in timers if timer.expires_at], default=None)
            retry = _most_pressing(timers)
        elif self.timers:
            (timer,) = self.timers.values()
            expires_at, retry = timer.expires_at, timer.retry
        return replace(
            instance,
            current_state=self.current_state,
            expires_at=expires_at,
            timeout_retry=retry,
            configuration=configuration,
            **changes,
        )

    def follow(self, route: Route, now: datetime) -> None:
        self.active, self.leaves, self.current_state = route.after
        self.memory = route.memory
        if len(route.entering) == len(self.active):
            self.entered_at, self.timers = dict.fromkeys(route.entered, now), {}
        else:
            since, gone = self.entered_at | dict.fromkeys(route.entered, now), set(route.left)
            self.entered_at = {state.name: since[state.name] for state in self.active}
            self.timers = {key: timer for key, timer in self.timers.items() if timer.state not in gone}
        self._start_timers(route.entering, now)

    def restart(self, states: Iterable[State], now: datetime) -> None:
        """As if these active states were entered now."""
        self.entered_at = self.entered_at | {state.name: now for state in states}
        self._start_timers(states, now)

    def _start_timers(self, states: Iterable[State], now: datetime) -> None:
        """A timeout with `at` is left disarmed."""
        for state in states:
            for event in state.timeout_events:
                self.timers[state.name, event.name] = Timer(
                    state.name, event.name, deadline_after(event, now)
                )

    def set(self, timer: Timer) -> None:
        self.timers[timer.state, timer.event] = timer


def only_timer(state: State, instance: Instance) -> Timer:
    """That of an instance with no configuration. Under "latest", its deadline can outlive its timeout."""
    event = state.timeout_events[0].name if state.timeout_events else ""
    return Timer(state.name, event, instance.expires_at, instance.timeout_retry)


def deadline_after(event: Transition, now: datetime) -> datetime | None:
    """None for a timeout with `at`, which needs the context."""
    return None if event.timeout is None or event.timeout.after is None else now + event.timeout.after


def timer_changes(before: Timers, after: Timers) -> list[TimerChange]:
    changes = []
    for key, timer in before.items():
        if key not in after:
            changes.append(TimerChange(timer.state, timer.event, None))
    for key, timer in after.items():
        if timer is not before.get(key):
            changes.append(TimerChange(timer.state, timer.event, timer.expires_at))
    return changes


def _most_pressing(timers: Iterable[Timer]) -> TimeoutRetry | None:
    retries = (timer.retry for timer in timers if timer.retry is not None)
    return min(retries, key=lambda retry: retry.parked_at is None, default=None)
