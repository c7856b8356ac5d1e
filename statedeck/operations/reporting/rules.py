"""The definition by which an instance is shown, and the timers that it gives the instance."""

from functools import cache
from typing import NamedTuple

from statedeck import engine
from statedeck.definition import Definition, State, Transition
from statedeck.records import Instance, Timer
from statedeck.runtime import Runtime
from statedeck.store import Locked
from statedeck.store.durable import NO_INTERNALS


class InstanceTimer(NamedTuple):
    """`event` is None if, under the policy "latest", the timer has outlived its timeout."""

    instance: Instance
    timer: Timer
    event: Transition | None

    @property
    def needs_rearming(self) -> bool:
        return self.timer.retry is not None or self.timer.expires_at is None


class Rules:
    """Asks once for each workflow's current version, so make one for each page or list."""

    def __init__(self, runtime: Runtime) -> None:
        self._catalog = runtime.catalog
        self._current_version = cache(runtime.store.current_version)

    def for_version(self, name: str, version: int) -> Definition:
        return self._catalog.rules_for(name, version, self._current_version(name) or 0)

    def is_stranded(self, instance: Instance) -> bool:
        """Under the policy "latest", the current version may have no place for it."""
        return not engine.fits(
            self.for_version(instance.workflow_name, instance.definition_version), instance
        )

    def of(self, instance: Instance) -> Definition:
        """Those that govern it or, if it is stranded, those of its own version."""
        find = self._catalog.version if self.is_stranded(instance) else self.for_version
        return find(instance.workflow_name, instance.definition_version)

    def timers(self, instance: Instance) -> list[InstanceTimer]:
        """Soonest first, and then those that are parked or disarmed."""
        if instance.terminated:
            return []
        definition = self.of(instance)
        current = Locked(instance, self._current_version(instance.workflow_name) or 0, NO_INTERNALS)
        timers = engine.timers_of(definition, self._catalog.adopted(current).instance)
        timers.sort(key=lambda timer: (timer.due_at is None, timer.due_at or instance.created_at))
        return [InstanceTimer(instance, timer, engine.event_of(definition, timer)) for timer in timers]


def states_around(definition: Definition, name: str) -> list[State]:
    """All that may be active while that is the `current_state`. There are none if the definition lacks it."""
    if (current := definition.states.get(name)) is None:
        return []
    if not current.children:
        return [definition.states[each] for each in (name, *current.ancestors)]
    return [state for state in definition.states.values() if state.holds(current) or current.holds(state)]


def top_of(definition: Definition, name: str) -> str:
    """The top-level state that is, or holds, that one."""
    return (name, *definition.states[name].ancestors)[-1]
