"""Events per second, Statedeck beside Django and DBOS."""

import argparse
import cProfile
import pstats
from contextlib import ExitStack
from functools import partial

from benchmarks import workload
from benchmarks.apart import apart
from benchmarks.databases import empty_databases
from benchmarks.dbos_side import DbosSide
from benchmarks.django_side import DjangoSide
from benchmarks.measuring import (
    DATABASES,
    RATE_COLUMNS,
    Target,
    compared_rates,
    in_turns,
    installed,
    option_parser,
    print_heading,
    print_row,
)
from benchmarks.statedeck_side import StatedeckSide

PEERS = ("Django", "DBOS")
PROFILED_INSTANCES = 500


def target(peer: str, kind: str, threads: int) -> Target | None:
    if peer == "DBOS":
        return Target(10)
    return {1: Target(2), 8: Target(4 if kind == "sqlite" else 2.5)}.get(threads)


def compare(kind: str, threads: int, options: argparse.Namespace) -> None:
    peer_makers = {"Django": DjangoSide, "DBOS": partial(DbosSide, waiting_callers=threads)}
    makers = [StatedeckSide, *(peer_makers[name] for name in options.peers)]
    with empty_databases(kind, len(makers)) as urls, ExitStack() as stack:
        calls = [stack.enter_context(each) for each in map(apart, makers, urls)]
        sides = [partial(call, workload.send_events, threads, options.seconds) for call in calls]
        ours, *peers = in_turns(sides, options.rounds)
    for peer, theirs in zip(options.peers, peers, strict=True):
        print_row(DATABASES[kind], threads, peer, *compared_rates(ours, theirs, target(peer, kind, threads)))


def profile(kind: str) -> None:
    with empty_databases(kind, 1) as (url,):
        side = StatedeckSide(url)
        side.run_instance()
        with cProfile.Profile() as profiler:
            for _ in range(PROFILED_INSTANCES):
                side.run_instance()
    print(f"Statedeck on {kind}, one thread, {PROFILED_INSTANCES * len(workload.EVENTS):,} events")
    pstats.Stats(profiler).strip_dirs().sort_stats("cumulative").print_stats(45)


def main() -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 8])
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of one side's round")
    parser.add_argument("--profile", action="store_true", help="profile Statedeck instead of comparing")
    options = parser.parse_args()
    if not options.profile:
        print_heading("Events per second", "Database", "Threads", "Beside", *RATE_COLUMNS)
    for kind in installed(options.databases):
        if options.profile:
            profile(kind)
            continue
        for threads in options.threads:
            compare(kind, threads, options)


if __name__ == "__main__":
    main()
