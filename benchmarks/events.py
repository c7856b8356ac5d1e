"""Events per second, Statedeck beside Django: python -m benchmarks.events"""

import argparse
import cProfile
import multiprocessing
import pstats
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks import workload
from benchmarks.statedeck_side import StatedeckSide
from benchmarks.workload import Side
from tests.support.postgres import PostgresServer, fresh_database

DATABASES = ("sqlite", "postgres")
PROFILED_INSTANCES = 500


class Round(NamedTuple):
    events_per_second: float
    # Of this process only, so without the PostgreSQL server's.
    cpu_microseconds_per_event: float


@contextmanager
def two_empty_databases(kind: str) -> Iterator[tuple[str, str]]:
    if kind == "sqlite":
        with tempfile.TemporaryDirectory(prefix="statedeck-bench-") as folder:
            yield f"sqlite:///{folder}/ours.db", f"sqlite:///{folder}/theirs.db"
        return
    with (
        PostgresServer(durable=True) as server,
        fresh_database(server.url) as ours,
        fresh_database(server.url) as theirs,
    ):
        yield ours, theirs


def run_round(side: Side, pool: ThreadPoolExecutor, threads: int, seconds: float) -> Round:
    def work(_thread: int) -> list[object]:
        instances = [side.run_instance()]
        while time.perf_counter() < start + seconds:
            instances.append(side.run_instance())
        return instances

    start, cpu_start = time.perf_counter(), time.process_time()
    done = list(pool.map(work, range(threads)))
    elapsed, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    for instances in done:
        if (outcome := side.outcome(instances[-1])) != workload.FINISHED:
            raise RuntimeError(f"{type(side).__name__} stored {outcome}, not {workload.FINISHED}.")
    events = sum(map(len, done)) * len(workload.EVENTS)
    return Round(events / elapsed, cpu / events * 1e6)


def compare(kind: str, urls: tuple[str, str], options: argparse.Namespace) -> None:
    from benchmarks.django_side import DjangoSide

    sides: list[Side] = [StatedeckSide(urls[0]), DjangoSide(urls[1])]
    for threads in options.threads:
        rounds: list[list[Round]] = [[], []]
        # The threads outlive the rounds, so that Django keeps its connections as Statedeck's pool does.
        with ThreadPoolExecutor(threads) as pool:
            for side in sides:
                run_round(side, pool, threads, options.seconds / 2)  # Warms up.
            for number in range(options.rounds):
                for index in (0, 1) if number % 2 else (1, 0):
                    rounds[index].append(run_round(sides[index], pool, threads, options.seconds))
        report(kind, threads, *rounds)


def report(kind: str, threads: int, ours: list[Round], theirs: list[Round]) -> None:
    (our_rate, our_cpu), (their_rate, their_cpu) = (
        map(statistics.median, zip(*rounds, strict=True)) for rounds in (ours, theirs)
    )
    ratios = [a.events_per_second / b.events_per_second for a, b in zip(ours, theirs, strict=True)]
    print(
        f"{kind:<9}{threads:>8}{our_rate:>11,.0f}{their_rate:>8,.0f}{our_rate / their_rate:>7.2f}"
        f"{f'{min(ratios):.2f} to {max(ratios):.2f}':>16}{f'{our_cpu:,.0f} / {their_cpu:,.0f}':>18}",
        flush=True,
    )


def profile(kind: str, url: str) -> None:
    side = StatedeckSide(url)
    side.run_instance()
    with cProfile.Profile() as profiler:
        for _ in range(PROFILED_INSTANCES):
            side.run_instance()
    print(f"Statedeck on {kind}, one thread, {PROFILED_INSTANCES * len(workload.EVENTS):,} events")
    pstats.Stats(profiler).strip_dirs().sort_stats("cumulative").print_stats(45)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 8])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of one side's round")
    parser.add_argument("--profile", action="store_true", help="profile Statedeck instead of comparing")
    options = parser.parse_args()

    if not options.profile:
        print(f"Events per second, medians of {options.rounds} interleaved rounds")
        print("database  threads  Statedeck  Django  ratio  ratio by round  CPU us per event", flush=True)
    for kind in options.databases:
        if kind == "postgres" and not PostgresServer.is_installed():
            print("postgres: skipped. Install the postgresql package to measure it.")
            continue
        with two_empty_databases(kind) as urls:
            if options.profile:
                profile(kind, urls[0])
                continue
            # A process for each database, because Django can be configured only once.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                process.submit(compare, kind, urls, options).result()


if __name__ == "__main__":
    main()
