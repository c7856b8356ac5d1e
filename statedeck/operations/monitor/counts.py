"""How many instances are in each state, stuck or about to expire, for every workflow at once.

A small database is counted for whoever asks. In a large one no request counts: it reads the stored counts,
which a worker renews, or else a thread that the request leaves behind.
"""

import time
from collections import Counter
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct, field

from statedeck.operations.monitor.attention import Share, count_shares, count_stuck
from statedeck.operations.monitor.background_counts import KEEP_FOR_COSTS, BackgroundCount
from statedeck.operations.monitor.deadlines import Ahead, Horizon, KeptDeadlines, count_ahead
from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime
from statedeck.store.rows import from_micros, to_micros
from statedeck.store.schema import monitor

SOON = timedelta(hours=1)
SMALL_DATABASE = 20_000
_KEEP_SECONDS = 2.0
# How long past their time the counts are left for a worker to renew.
_WORKERS_TURN_SECONDS = 2.0


class Tally(Struct, frozen=True, array_like=True):
    version: int
    state: str
    is_active: bool
    instances: int
    oldest: datetime
    expiring: int  # How many fall due SOON.


class Counts(Struct, frozen=True):
    """One workflow's. `counted_at` is None while a large database is being counted for the first time."""

    counted_at: datetime | None
    tallies: list[Tally] = field(default_factory=list)
    shares: list[Share] = field(default_factory=list)

    def on(self, version: int | None) -> "Counts":
        """Only that version's; with None, all."""
        tallies = [each for each in self.tallies if version in (None, each.version)]
        return Counts(self.counted_at, tallies, [s for s in self.shares if version in (None, s.version)])

    def total(self, *, active: bool, version: int | None = None) -> int:
        return sum(each.instances for each in self.on(version).tallies if each.is_active == active)

    def by_state(self, version: int | None = None) -> Counter[str]:
        counts = Counter[str]()
        for each in self.on(version).tallies:
            counts[each.state] += each.instances
        return counts

    @property
    def stuck(self) -> int:
        return sum(share.instances for share in self.shares)

    @property
    def expiring(self) -> int:
        return sum(each.expiring for each in self.tallies)


class AllCounts(Struct, frozen=True):
    counted_at: datetime | None
    workflows: dict[str, Counts] = field(default_factory=dict)

    def of(self, workflow_name: str | None) -> Counts:
        """With None, all workflows together."""
        own = [counts for name, counts in self.workflows.items() if workflow_name in (None, name)]
        tallies = [tally for counts in own for tally in counts.tallies]
        return Counts(self.counted_at, tallies, [share for counts in own for share in counts.shares])


def count_all(runtime: Runtime) -> AllCounts:
    store, now = sql_store(runtime), runtime.now()
    shares = count_shares(runtime, now)
    # The empty string keeps the planner on the index of deadlines.
    place = "workflow_name || '', current_state, definition_version"
    deadlines = store.read(
        f"SELECT {place}, count(*) FROM statedeck_instances "
        f"WHERE due_at > ? AND due_at <= ? GROUP BY {place}",
        to_micros(now),
        to_micros(now + SOON),
    )
    expiring = {tuple(row[:3]): row[3] for row in deadlines}
    place = "workflow_name, current_state, definition_version"
    workflows: dict[str, Counts] = {}
    for name, state, version, instances, oldest in store.read(
        f"SELECT {place}, count(*), min(last_transition_at) FROM statedeck_instances GROUP BY {place}"
    ):
        is_active = state in runtime.get_definition(name, version).unfinished_states
        soon = expiring.get((name, state, version), 0)
        tally = Tally(version, state, is_active, instances, from_micros(oldest), soon)
        workflows.setdefault(name, Counts(now)).tallies.append(tally)
    for share in shares:
        workflows.setdefault(share.cause.workflow, Counts(now)).shares.append(share)
    return AllCounts(now, workflows)


def _size(runtime: Runtime) -> int:
    """No fewer than the instances there are, told without counting them."""
    ends = "SELECT (SELECT max(id) FROM statedeck_instances) - (SELECT min(id) FROM statedeck_instances) + 1"
    return sql_store(runtime).read(ends)[0][0] or 0


def _stale_at(runtime: Runtime) -> float:
    rows = sql_store(runtime).read("SELECT stale_at FROM statedeck_census")
    return rows[0][0] / 1e6 if rows else 0


def is_stale(runtime: Runtime) -> bool:
    """Counts are stored from half the size that needs them, to be ready."""
    return _size(runtime) > SMALL_DATABASE // 2 and time.time() >= _stale_at(runtime)


def renew_counts(runtime: Runtime) -> None:
    if not is_stale(runtime):
        return
    started = time.monotonic()
    record = msgspec.json.encode(count_all(runtime)).decode()
    stale_at = time.time() + max(_KEEP_SECONDS, (time.monotonic() - started) * KEEP_FOR_COSTS)
    with sql_store(runtime).writing(lock="The counts") as connection:
        connection.execute(monitor.census.delete())
        connection.execute(monitor.census.insert(), {"stale_at": int(stale_at * 1e6), "record": record})


class SharedCounts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._kept = (0.0, AllCounts(None))
        self._renewing = BackgroundCount("instances")
        self._deadlines = KeptDeadlines(runtime)

    def all(self) -> AllCounts:
        """Never waits for a large count, so the very first may be empty, with no `counted_at`."""
        return count_all(self._runtime) if self._is_small() else self._stored()

    def of(self, workflow_name: str) -> Counts:
        """Waits if nothing has ever been counted."""
        counts = self.all()
        return (counts if counts.counted_at else count_all(self._runtime)).of(workflow_name)

    def deadlines(self, horizon: Horizon) -> Ahead | None:
        return count_ahead(self._runtime, horizon) if self._is_small() else self._deadlines.latest(horizon)

    def attention_total(self) -> int:
        return count_stuck(self._runtime) if self._is_small() else self._stored().of(None).stuck

    def _is_small(self) -> bool:
        return _size(self._runtime) <= SMALL_DATABASE

    def _stored(self) -> AllCounts:
        stale_at = _stale_at(self._runtime)
        if stale_at != self._kept[0]:
            for (record,) in sql_store(self._runtime).read("SELECT record FROM statedeck_census"):
                self._kept = stale_at, msgspec.json.decode(record, type=AllCounts)
        if time.time() > stale_at + _WORKERS_TURN_SECONDS:
            self._renewing.start(lambda: renew_counts(self._runtime))
        return self._kept[1]
