"""Counts the instances in each state, from the indexes of current and of active states."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from statedeck.operations.querying.database import sql_store
from statedeck.operations.search.causes import IS_OVERDUE, overdue_before
from statedeck.runtime import Runtime
from statedeck.store.rows import from_micros, to_micros

SOON = timedelta(hours=1)

# A workflow, a state and a version.
_Place = tuple[str, str, int]
_CURRENT = "workflow_name, current_state, definition_version"
_ACTIVE = "workflow_name, state, definition_version"


class Tally(Struct, frozen=True, array_like=True):
    """The instances of one version that are in a state. Terminated ones have a tally that is not active."""

    version: int
    state: str
    is_active: bool
    instances: int
    oldest: datetime
    expiring: int = 0  # How many next fall due SOON. Only counted by current state.
    stuck: int = 0  # Only counted by the other active states, since a Share has the current one.


def count_tallies(runtime: Runtime, now: datetime) -> Iterator[tuple[str, bool, Tally]]:
    """Each with its workflow, and whether it is by current state. In those, every instance counts once."""
    store, expiring = sql_store(runtime), _expiring(runtime, now)
    in_trees = store.read(
        f"SELECT {_ACTIVE}, is_terminated, is_current, count(*), min(entered_at) "
        f"FROM statedeck_active_states GROUP BY {_ACTIVE}, is_terminated, is_current"
    )
    # A parent was entered before the last step inside it.
    entered = {tuple(row[:4]): row[6] for row in in_trees if row[4]}
    for place, is_terminated, instances, oldest in _by_current_state(runtime):
        name, state, version = place
        is_active = not is_terminated and state in runtime.get_definition(name, version).unfinished_states
        since = from_micros(entered.get((*place, is_terminated), oldest))
        soon = 0 if is_terminated else expiring.get(place, 0)
        yield name, True, Tally(version, state, is_active, instances, since, soon)
    stuck = _stuck_in_trees(runtime, now) if in_trees else {}
    for name, state, version, is_terminated, is_current, instances, oldest in in_trees:
        if not is_current:
            late = 0 if is_terminated else stuck.get((name, state, version), 0)
            yield (
                name,
                False,
                Tally(version, state, not is_terminated, instances, from_micros(oldest), 0, late),
            )


def _by_current_state(runtime: Runtime) -> Iterator[tuple[_Place, bool, int, int]]:
    """The index of states does not tell who is terminated, so a state that has any is read row by row."""
    store, figures = sql_store(runtime), "count(*), min(last_transition_at) FROM statedeck_instances"
    terminated = f"SELECT DISTINCT {_CURRENT} FROM statedeck_instances WHERE terminated IS NOT NULL"
    mixed = set(map(tuple, store.read(terminated)))
    for name, state, version, instances, oldest in store.read(
        f"SELECT {_CURRENT}, {figures} GROUP BY {_CURRENT}"
    ):
        if (place := (name, state, version)) not in mixed:
            yield place, False, instances, oldest
            continue
        apart = f"SELECT terminated, {figures} WHERE ({_CURRENT}) = (?, ?, ?) GROUP BY terminated"
        yield from ((place, bool(row[0]), row[1], row[2]) for row in store.read(apart, *place))


def _expiring(runtime: Runtime, now: datetime) -> dict[_Place, int]:
    # The empty string keeps the planner on the index of deadlines.
    place = "workflow_name || '', current_state, definition_version"
    rows = sql_store(runtime).read(
        f"SELECT {place}, count(*) FROM statedeck_instances WHERE due_at > ? AND due_at <= ? "
        f"GROUP BY {place}",
        *(to_micros(now), to_micros(now + SOON)),
    )
    return {(name, state, version): instances for name, state, version, instances in rows}


def _stuck_in_trees(runtime: Runtime, now: datetime) -> dict[_Place, int]:
    rows = sql_store(runtime).read(
        f"SELECT {_ACTIVE}, count(*) FROM statedeck_active_states WHERE is_current = 0 AND instance_id IN "
        "(SELECT id FROM statedeck_instances WHERE cause IS NOT NULL UNION ALL "
        f"SELECT id FROM statedeck_instances WHERE {IS_OVERDUE}) GROUP BY {_ACTIVE}",
        overdue_before(now),
    )
    return {(name, state, version): instances for name, state, version, instances in rows}
