"""The jobs that keep the monitor's figures current."""

from statedeck.jobs.periodic import Periodic
from statedeck.operations.monitor import counts, rollups
from statedeck.runtime import Runtime


class Rollup(Periodic):
    name = what = "rollup"
    pause_seconds = 0.03

    @staticmethod
    def is_behind(runtime: Runtime) -> bool:
        return rollups.is_behind(runtime)

    def step(self) -> bool:
        return rollups.roll_up(self.runtime)


class Counting(Periodic):
    name = "counts"
    what = "count of instances"

    @staticmethod
    def is_behind(runtime: Runtime) -> bool:
        return counts.is_stale(runtime)

    def step(self) -> bool:
        counts.renew_counts(self.runtime)
        return False
