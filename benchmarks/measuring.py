"""What the benchmarks share: their options, taking turns, and a table of ratios beside their targets."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from tests.support.postgres import PostgresServer

T = TypeVar("T")

DATABASES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


class Round(NamedTuple):
    count: int
    seconds: float
    # Of the side's Python process, so without the PostgreSQL server's.
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    @property
    def cpu_microseconds_each(self) -> float:
        return self.cpu_seconds / self.count * 1e6


class Target(NamedTuple):
    ratio: float
    is_ceiling: bool = False

    def verdict(self, ratio: float) -> str:
        is_met = ratio <= self.ratio if self.is_ceiling else ratio >= self.ratio
        return f"{'≤' if self.is_ceiling else '≥'} {self.ratio:g}, {'met' if is_met else 'missed'}"


def option_parser(description: str, rounds: int | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=list(DATABASES))
    if rounds:
        parser.add_argument("--rounds", type=int, default=rounds)
    return parser


def installed(kinds: Sequence[str]) -> Iterator[str]:
    for kind in kinds:
        if kind == "postgres" and not PostgresServer.is_installed():
            print("PostgreSQL is skipped. Install the postgresql package to measure it.")
        else:
            yield kind


def timed(work: Callable[[], int], cpu_clock: Callable[[], float] = time.process_time) -> Round:
    """`work` returns how many things it did."""
    start, cpu_start = time.perf_counter(), cpu_clock()
    count = work()
    return Round(count, time.perf_counter() - start, cpu_clock() - cpu_start)


def in_turns(sides: Sequence[Callable[[], T]], rounds: int) -> list[list[T]]:
    """Each side's results, without a first round that warms up. Who goes first rotates."""
    results: list[list[T]] = [[] for _ in sides]
    for number in range(rounds + 1):
        for place in range(len(sides)):
            index = (number + place) % len(sides)
            results[index].append(sides[index]())
    return [each[1:] for each in results]


def expect(what: str, found: object, expected: object) -> None:
    """A side that skipped its work must not get a figure."""
    if found != expected:
        raise RuntimeError(f"{what} is {found}, not {expected}.")


def print_heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


RATIO_COLUMNS = ("Ratio", "Ratio by round", "Target")


def compared(first: Sequence[float], second: Sequence[float], target: Target | None) -> list[str]:
    """Cells for the two medians, and for RATIO_COLUMNS."""
    medians = statistics.median(first), statistics.median(second)
    ratio, ratios = medians[0] / medians[1], [a / b for a, b in zip(first, second, strict=True)]
    return [
        *(f"{median:,.0f}" for median in medians),
        f"{ratio:.2f}",
        f"{min(ratios):.2f} to {max(ratios):.2f}",
        target.verdict(ratio) if target else "",
    ]


RATE_COLUMNS = ("Statedeck", "Peer", *RATIO_COLUMNS, "CPU µs each, Statedeck / peer")


def compared_rates(ours: Sequence[Round], theirs: Sequence[Round], target: Target | None) -> list[str]:
    """Cells for RATE_COLUMNS."""
    rates = ([each.rate for each in side] for side in (ours, theirs))
    cpu = (statistics.median(each.cpu_microseconds_each for each in side) for side in (ours, theirs))
    return [*compared(*rates, target), " / ".join(f"{each:,.0f}" for each in cpu)]
