"""What an event costs after a long history and in a large database, beside a new instance in an empty one."""

import argparse
import itertools
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from benchmarks import large_databases
from benchmarks.databases import empty_databases
from benchmarks.measuring import (
    DATABASES,
    RATIO_COLUMNS,
    Target,
    compared,
    expect,
    in_turns,
    installed,
    option_parser,
    print_heading,
    print_row,
    timed,
)
from benchmarks.monitor_data import ORDER, example_runtime, paid_orders
from statedeck import Runtime

TARGET = Target(1.5, is_ceiling=True)
EVENTS_IN_A_ROUND = 200
_WRITTEN_IN_ONE_COMMIT = 50


def new_order(runtime: Runtime) -> str:
    """Like the paid orders of the large database."""
    context = {"amount": 40, "card": "visa", "cvv": "123"}
    uuid = runtime.create_instance("order", context, {"customerId": "c", "address": {"country": "DE"}}).uuid
    runtime.trigger_event(uuid, "Pay")
    return uuid


def old_order(runtime: Runtime, rows: int) -> str:
    uuid = new_order(runtime)
    for first in range(1, rows, _WRITTEN_IN_ONE_COMMIT):
        with runtime.transaction():
            for _ in range(first, min(first + _WRITTEN_IN_ONE_COMMIT, rows)):
                runtime.trigger_event(uuid, "Note")
    expect("The number of history rows", len(runtime.get_history(uuid, rows + 1)), rows)
    return uuid


def microseconds_each(runtime: Runtime, next_uuid: Callable[[], str]) -> float:
    uuids = [next_uuid() for _ in range(EVENTS_IN_A_ROUND)]
    result = timed(lambda: sum(runtime.trigger_event(uuid, "Note").outcome == "success" for uuid in uuids))
    expect("The number of events that succeeded", result.count, len(uuids))
    return 1e6 / result.rate


def compare(kind: str, options: argparse.Namespace) -> None:
    with (
        large_databases.filled_databases(kind, [options.instances], options.keep) as filled,
        empty_databases(kind, 2) as empty,
        ExitStack() as stack,
    ):
        new, old, large = (stack.enter_context(example_runtime(url)) for url in (*empty, *filled))
        for runtime in (new, old):
            runtime.publish(ORDER)
        sides = [
            partial(microseconds_each, new, partial(new_order, new)),
            partial(microseconds_each, old, itertools.repeat(old_order(old, options.history)).__next__),
            partial(microseconds_each, large, itertools.cycle(paid_orders(large)).__next__),
        ]
        baseline, *grown = in_turns(sides, options.rounds)
    names = f"{options.history:,} history rows", f"{options.instances:,} instances"
    for name, times in zip(names, grown, strict=True):
        print_row(DATABASES[kind], name, *compared(times, baseline, TARGET))


def main() -> None:
    parser = option_parser(__doc__, rounds=9)
    parser.add_argument("--history", type=int, default=20_000, help="rows of the one old instance")
    parser.add_argument("--instances", type=large_databases.size, default=large_databases.LARGE)
    large_databases.add_keep_option(parser)
    options = parser.parse_args()
    print_heading("Microseconds for an event", "Database", "With", "Grown", "New", *RATIO_COLUMNS)
    for kind in installed(options.databases):
        compare(kind, options)


if __name__ == "__main__":
    main()
