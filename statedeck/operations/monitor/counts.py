"""How many instances are in each state, stuck or about to expire, for every workflow at once.

A small database is counted for whoever asks. In a large one no request counts: it reads the stored counts,
which a worker renews, or else a thread that the request leaves behind.
"""

import time
from collections import Counter
from datetime import datetime

import msgspec
from msgspec import Struct, field

from statedeck.operations.monitor.attention import Share, count_shares, count_stuck
from statedeck.operations.monitor.background_counts import KEEP_FOR_COSTS, BackgroundCount
from statedeck.operations.monitor.deadlines import Ahead, Horizon, KeptDeadlines, count_ahead
from statedeck.operations.monitor.tallies import Tally, count_tallies
from statedeck.operations.querying.database import sql_store
from statedeck.runtime import Runtime
from statedeck.store.schema import monitor

SMALL_DATABASE = 20_000
_KEEP_SECONDS = 2.0
# How long past their time the counts are left for a worker to renew.
_WORKERS_TURN_SECONDS = 2.0


class Counts(Struct, frozen=True):
    """One workflow's. `counted_at` is None while a large database is being counted for the first time.

    Each instance is in `tallies` once, by its current state, and in `in_trees` for each other active state.
    """

    counted_at: datetime | None
    tallies: list[Tally] = field(default_factory=list)
    shares: list[Share] = field(default_factory=list)
    in_trees: list[Tally] = field(default_factory=list)

    def on(self, version: int | None) -> "Counts":
        """Only that version's; with None, all."""
        return Counts(
            self.counted_at,
            [each for each in self.tallies if version in (None, each.version)],
            [each for each in self.shares if version in (None, each.version)],
            [each for each in self.in_trees if version in (None, each.version)],
        )

    def total(self, *, active: bool, version: int | None = None) -> int:
        return sum(each.instances for each in self.on(version).tallies if each.is_active == active)

    def in_states(self) -> list[Tally]:
        """For every active state, parents too, so an instance may be in several."""
        found: dict[tuple[int, str, bool], Tally] = {}
        for each in (*self.tallies, *self.in_trees):
            if other := found.get(key := (each.version, each.state, each.is_active)):
                each = Tally(*key, each.instances + other.instances, min(each.oldest, other.oldest))
            found[key] = each
        return list(found.values())

    def by_state(self, version: int | None = None, *, with_finished: bool = True) -> Counter[str]:
        counts = Counter[str]()
        for each in self.on(version).in_states():
            if with_finished or each.is_active:
                counts[each.state] += each.instances
        return counts

    def stuck_by_state(self) -> Counter[str]:
        counts = Counter[str]()
        for share in self.shares:
            counts[share.state] += share.instances
        for each in self.in_trees:
            counts[each.state] += each.stuck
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
        return Counts(
            self.counted_at,
            [each for counts in own for each in counts.tallies],
            [each for counts in own for each in counts.shares],
            [each for counts in own for each in counts.in_trees],
        )


def count_all(runtime: Runtime) -> AllCounts:
    now, workflows = runtime.now(), dict[str, Counts]()
    shares = count_shares(runtime, now)
    for name, is_current, tally in count_tallies(runtime, now):
        counts = workflows.setdefault(name, Counts(now))
        (counts.tallies if is_current else counts.in_trees).append(tally)
    for share in shares:
        workflows.setdefault(share.cause.workflow, Counts(now)).shares.append(share)
    return AllCounts(now, workflows)


def _size(runtime: Runtime) -> int:
    """No fewer than the instances there are, told without counting them."""
    ends = "SELECT (SELECT max(id) FROM statedeck_instances) - (SELECT min(id) FROM statedeck_instances) + 1"
    return sql_store(runtime).read(ends)[0][0] or 0


def _stale_at(runtime: Runtime) -> float:
    rows = sql_store(runtime).read("SELECT stale_at FROM statedeck_counts")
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
        connection.execute(monitor.counts.delete())
        connection.execute(monitor.counts.insert(), {"stale_at": int(stale_at * 1e6), "record": record})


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
            for (record,) in sql_store(self._runtime).read("SELECT record FROM statedeck_counts"):
                self._kept = stale_at, msgspec.json.decode(record, type=AllCounts)
        if time.time() > stale_at + _WORKERS_TURN_SECONDS:
            self._renewing.start(lambda: renew_counts(self._runtime))
        return self._kept[1]
