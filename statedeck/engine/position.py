"""Where an instance is: its active states, their timers, and what its history states remember."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Self

from msgspec.structs import replace

from statedeck.definition import Definition, State, Transition
from statedeck.engine.routes import completed
from statedeck.engine.run import TimerChange
from statedeck.records import Configuration, Instance, TimeoutRetry, Timer

in_order = attrgetter("order")
Timers = dict[tuple[str, str], Timer]


def fits(definition: Definition, instance: Instance) -> bool:
    """Whether the instance's active states are a whole configuration of this definition's tree."""
    states, configuration = definition.states, instance.configuration
    if configuration is None:
        state = states.get(instance.current_state)
        return state is not None and not (state.ancestors or state.children)
    if not all(name in states for name in configuration.entered_at):
        return False
    return {
        state.name for state in completed(states, configuration.leaves)
    } == configuration.entered_at.keys()


class Position:
    """The working copy of an instance's configuration, which must fit the definition."""

    __slots__ = ("active", "entered_at", "memory", "states", "timers")

    def __init__(self, definition: Definition) -> None:
        self.states = definition.states
        # Parents first. These two are replaced and never changed, since a handler's ctx holds the second.
        self.active: list[State] = []
        self.entered_at: dict[str, datetime] = {}
        # By state and event.
        self.timers: Timers = {}
        self.memory: dict[str, list[str]] = {}

    @classmethod
    def of(cls, definition: Definition, instance: Instance) -> Self:
        position, configuration = cls(definition), instance.configuration
        if configuration is None:
            state = definition.states[instance.current_state]
            position.active, position.entered_at = [state], {state.name: instance.last_transition_at}
            if state.timeout_events or instance.expires_at:
                # Under the policy "latest", a deadline can outlive its timeout.
                event = state.timeout_events[0].name if state.timeout_events else ""
                timer = Timer(state.name, event, instance.expires_at, instance.timeout_retry)
                position.timers[state.name, event] = timer
        else:
            position.active = sorted(
                map(definition.states.__getitem__, configuration.entered_at), key=in_order
            )
            position.entered_at, position.memory = configuration.entered_at, dict(configuration.history)
            position.timers = {(timer.state, timer.event): timer for timer in configuration.timers}
        return position

    def put_in(self, instance: Instance) -> Instance:
        timers, top = list(self.timers.values()), self.active[0]
        if top.children or self.memory or len(timers) > 1 or len(top.timeout_events) > 1:
            configuration = Configuration(list(self.leaves), self.entered_at, timers, self.memory)
            expires_at = min(filter(None, (timer.expires_at for timer in timers)), default=None)
            retry = _most_pressing(timers)
        else:
            configuration = None
            expires_at, retry = (timers[0].expires_at, timers[0].retry) if timers else (None, None)
        return replace(
            instance,
            current_state=self.current_state,
            expires_at=expires_at,
            timeout_retry=retry,
            configuration=configuration,
        )

    @property
    def leaves(self) -> tuple[str, ...]:
        return tuple([state.name for state in self.active if not state.children])

    @property
    def current_state(self) -> str:
        """The innermost state that holds every leaf."""
        for state in self.active:
            if state.is_parallel and len(state.children) > 1:
                break
        return state.name

    def handlers(self, event_name: str) -> dict[str, Transition]:
        """By active state. One that declares the event replaces a root event of that name."""
        found = {state.name: state.events[event_name] for state in self.active if event_name in state.events}
        return found if len(found) < 2 else {name: each for name, each in found.items() if not each.is_shared}

    def remember(self, leaving: Iterable[State]) -> None:
        for parent in leaving:
            for name in parent.histories:
                if self.states[name].history == "deep":
                    kept = [each for each in self.active if parent.holds(each) and not each.children]
                else:
                    kept = [each for each in self.active if each.parent == parent.name]
                self.memory[name] = [state.name for state in kept]

    def move(self, left: Sequence[str], entering: Sequence[State], now: datetime) -> None:
        """A state that is both left and entered starts afresh. A timeout with `at` is left disarmed."""
        if len(left) == len(self.active):
            self.active, self.timers = list(entering), {}
            self.entered_at = {state.name: now for state in entering}
        else:
            gone = set(left)
            since = {name: moment for name, moment in self.entered_at.items() if name not in gone}
            self.active = sorted(
                [*(each for each in self.active if each.name in since), *entering], key=in_order
            )
            self.entered_at = {state.name: since.get(state.name, now) for state in self.active}
            self.timers = {key: timer for key, timer in self.timers.items() if timer.state not in gone}
        for state in entering:
            for event in state.timeout_events:
                self.set(Timer(state.name, event.name, deadline_after(event, now)))

    def set(self, timer: Timer) -> None:
        self.timers[timer.state, timer.event] = timer

    def done_by(self, entered: Iterable[State]) -> list[State]:
        """The parents that entering these has finished, inner ones first."""
        done = {
            parent.name: parent for state in entered if state.is_final for parent in self._finished(state)
        }
        return sorted(done.values(), key=lambda state: (state.last, -state.order))

    def _finished(self, final: State) -> Iterator[State]:
        for name in final.ancestors:
            parent = self.states[name]
            if not (self._is_done(parent) if parent.is_parallel else name == final.parent):
                return
            yield parent

    def _is_done(self, state: State) -> bool:
        children = [self.states[name] for name in state.children if name in self.entered_at]
        if state.is_parallel:
            return all(region.is_final or self._is_done(region) for region in children)
        return any(child.is_final for child in children)


def deadline_after(event: Transition, now: datetime) -> datetime | None:
    """None for a timeout with `at`, which needs the context."""
    return None if event.timeout is None or event.timeout.after is None else now + event.timeout.after


def timer_changes(before: Timers, after: Timers) -> list[TimerChange]:
    cleared = [TimerChange(*key, None) for key in before if key not in after]
    return cleared + [
        TimerChange(*key, new.expires_at) for key, new in after.items() if new is not before.get(key)
    ]


def _most_pressing(timers: Iterable[Timer]) -> TimeoutRetry | None:
    retries = (timer.retry for timer in timers if timer.retry is not None)
    return min(retries, key=lambda retry: retry.parked_at is None, default=None)
