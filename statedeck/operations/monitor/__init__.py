"""The monitor's figures, and the background work that keeps them current."""

import threading

from statedeck.operations.background.chore import Chore
from statedeck.runtime import Runtime

# SQLite has one writer, so events get their turn between two batches of a backlog.
_BETWEEN_BATCHES_SECONDS = 0.03


def chores(runtime: Runtime) -> list[Chore]:
    # Imported here because the census is built on this package's attention module.
    from statedeck.operations.monitor.counts import renew_census
    from statedeck.operations.monitor.rollups import roll_up

    def count(_stopping: threading.Event) -> bool:
        renew_census(runtime)
        return False

    def roll(stopping: threading.Event) -> bool:
        return roll_up(runtime) and not stopping.wait(_BETWEEN_BATCHES_SECONDS)

    return [Chore("census", count, 0.5), Chore("rollup", roll, 1.0)]
