"""Timeouts per second in one sweep, beside two loops of one transaction for each instance."""

import itertools
from contextlib import closing
from functools import partial

from benchmarks import workload
from benchmarks.databases import empty_databases
from benchmarks.floor import Floor
from benchmarks.measuring import (
    DATABASES,
    RATE_COLUMNS,
    Round,
    Target,
    compared_rates,
    expect,
    in_turns,
    installed,
    option_parser,
    print_heading,
    print_row,
    timed,
)
from benchmarks.statedeck_side import runtime_with
from statedeck import Runtime
from statedeck.jobs.kinds.timer import TimerJob
from statedeck.jobs.queue import work
from statedeck.testing import FakeClock

TARGET = Target(5)
# A loop's rate does not depend on its length, so it fires only this share of what is due.
LOOP_SHARE = 0.1
_CREATED_IN_ONE_COMMIT = 50

# Each timeout sets the next, so the same instances serve for every round.
DEFINITION = {
    "name": "reminder",
    "initialState": workload.STATES[0],
    "states": {
        source: {"events": {"expire": {"timeout": {"afterMinutes": 1}, "targetState": target}}}
        for source, target in itertools.permutations(workload.STATES[:2])
    },
}


def create_instances(runtime: Runtime, floor: Floor, count: int) -> None:
    for first in range(0, count, _CREATED_IN_ONE_COMMIT):
        with runtime.transaction(), floor.transaction() as execute:
            for _ in range(first, min(first + _CREATED_IN_ONE_COMMIT, count)):
                runtime.create_instance("reminder", workload.CONTEXT, workload.METADATA)
                floor.insert(execute, workload.CONTEXT, workload.METADATA, due_at=0)


def sweep(runtime: Runtime, count: int) -> int:
    return runtime.process_expired_workflows(count).processed


def statedeck_loop(runtime: Runtime, count: int) -> int:
    """As the sweep fires a timeout that calls the application's code."""
    due = runtime.store.read(
        "SELECT uuid FROM statedeck_instances WHERE due_at IS NOT NULL ORDER BY due_at, uuid LIMIT ?", count
    )
    return sum(work(runtime, TimerJob, uuid).run is not None for (uuid,) in due)


def bare_loop(floor: Floor, clock: FakeClock, count: int) -> int:
    now = clock.now().timestamp()
    return sum(floor.expire(key, now, now + 60) for key in floor.find_due(now, count))


def run_round(clock: FakeClock, fire_some: partial[int], count: int) -> Round:
    clock.advance(minutes=2)
    result = timed(lambda: fire_some(count))
    expect(f"The number that {fire_some.func.__name__} fired", result.count, count)
    return result


def main() -> None:
    parser = option_parser(__doc__, rounds=3)
    parser.add_argument("--timeouts", type=int, default=20_000)
    options = parser.parse_args()
    count, in_a_loop = options.timeouts, max(1, int(options.timeouts * LOOP_SHARE))
    print_heading(f"Timeouts per second, with {count:,} due", "Database", "Beside a loop of", *RATE_COLUMNS)
    for kind in installed(options.databases):
        clock = FakeClock()
        with (
            empty_databases(kind, 2) as urls,
            closing(runtime_with(urls[0], DEFINITION, clock=clock)) as runtime,
        ):
            floor = Floor(urls[1])
            create_instances(runtime, floor, count)
            sides = [
                partial(run_round, clock, partial(sweep, runtime), count),
                partial(run_round, clock, partial(bare_loop, floor, clock), in_a_loop),
                partial(run_round, clock, partial(statedeck_loop, runtime), in_a_loop),
            ]
            swept, *loops = in_turns(sides, options.rounds)
            for name, loop in zip(("Bare SQL", "Statedeck"), loops, strict=True):
                print_row(DATABASES[kind], name, *compared_rates(swept, loop, TARGET))


if __name__ == "__main__":
    main()
