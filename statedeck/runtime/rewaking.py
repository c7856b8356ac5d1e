"""Under the policy "latest", a new version changes the rules of instances that nothing is about to write.

Each one whose join may now be due, or that may now have ended as a child, gets a wake-up with that version.
"""

from collections.abc import Callable, Iterator
from datetime import datetime

from statedeck import limits
from statedeck.definition import Definition
from statedeck.runtime.calls import new_uuid
from statedeck.store import Store
from statedeck.store.durable import Wakeup


def wakeups_for(
    new: Definition, store: Store, version_of: Callable[[str, int], Definition], now: datetime
) -> Iterator[Wakeup]:
    """To be read before `new` is stored."""
    current_version = store.current_version(new.name)
    if current_version is None or current_version > new.version:
        return
    current = version_of(new.name, current_version)
    if "latest" not in (current.version_policy, new.version_policy):
        return
    for version in store.list_versions()[new.name]:
        own = version_of(new.name, version)
        before, after = (each if each.version_policy == "latest" else own for each in (current, new))
        states = {state for state, _ in _joins(after) - _joins(before)}
        states |= (_terminal(after) - _terminal(before)) & own.active_states
        if states:
            for uuid in store.find_instance_uuids(new.name, version, limits.INTEGER, states=states):
                yield Wakeup(new_uuid(), uuid, now)


def _joins(rules: Definition) -> set[tuple[str, str | None]]:
    return {(name, state.join_event.join) for name, state in rules.states.items() if state.join_event}


def _terminal(rules: Definition) -> set[str]:
    return rules.states.keys() - rules.active_states
