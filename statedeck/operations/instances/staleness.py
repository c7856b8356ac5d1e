"""Whether what an operator saw of an instance still holds, although the instance has been written since.

In a flat workflow it never does. In a statechart, a step in another region or a reminder that fires has no
bearing on most actions, and refusing those would leave a busy instance hard to operate.
"""

from collections.abc import Callable

from statedeck.definition import Definition
from statedeck.operations.reporting.rules import Rules
from statedeck.records import HistoryRecord, Instance
from statedeck.runtime import Runtime

_MOST_STEPS = 200


def holds_for_event(runtime: Runtime, instance: Instance, seen_version: int, event_name: str) -> bool:
    """Whether nothing but timers that stay put has happened in or to the states that take the event."""
    rules = Rules(runtime).of(instance)
    takers = [state for state in rules.states.values() if event_name in state.events]

    def matters(step: HistoryRecord) -> bool:
        details = step.details
        acting = [
            each.state
            for each in details.taken
            if each.name == event_name or not _is_timeout(rules, each.state, each.name)
        ]
        return any(
            name not in rules.states or taker.holds(rules.states[name])
            for name in (*details.left, *details.entered, *acting)
            for taker in takers
        )

    return _holds(runtime, instance, seen_version, matters)


def holds_for_timer(
    runtime: Runtime, instance: Instance, seen_version: int, event_name: str | None, state: str | None
) -> bool:
    """Whether the timers with that event and state are as they were. None stands for any."""
    rules = Rules(runtime).of(instance)
    timers = {
        (each.name, event.name)
        for each in rules.states.values()
        for event in each.timeout_events
        if state in (None, each.name) and event_name in (None, event.name)
    }
    owners = {name for name, _ in timers}

    def matters(step: HistoryRecord) -> bool:
        details = step.details
        has_fired = any((each.state, each.name) in timers for each in details.taken)
        return has_fired or not owners.isdisjoint((*details.left, *details.entered))

    return _holds(runtime, instance, seen_version, matters)


def _is_timeout(rules: Definition, state: str, name: str) -> bool:
    return state in rules.states and any(each.name == name for each in rules.states[state].timeout_events)


def _holds(
    runtime: Runtime, instance: Instance, seen_version: int, matters: Callable[[HistoryRecord], bool]
) -> bool:
    writes = instance.version - seen_version
    if writes <= 0 or writes > _MOST_STEPS or instance.configuration is None:
        return writes == 0
    since = [
        step
        for step in runtime.store.get_history(instance.uuid, _MOST_STEPS)
        if step.outcome != "guard-rejected"
        and seen_version < step.details.instance_version <= instance.version
    ]
    # A write that is no step of the statechart, such as a postponement or a migration, may be of anything.
    steps = [step for step in since if step.details.active_states and not step.event_name.startswith("$")]
    return len(steps) == writes and not any(map(matters, steps))
