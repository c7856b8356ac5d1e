"""Compares replaying recorded runs with running the same events on SQLite."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import TypeVar

from benchmarks import workload
from benchmarks.statedeck_side import DEFINITION, StatedeckSide
from statedeck import Runtime
from statedeck.definition import load_definition
from statedeck.testing import export_record, replay

T = TypeVar("T")

TARGET = 5


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def one_round(side: StatedeckSide, reader: Runtime, runs: int) -> list[float]:
    """Events per second: run, exported and replayed."""
    definition = load_definition(DEFINITION)
    running, uuids = timed(lambda: [side.run_instance() for _ in range(runs)])
    exporting, records = timed(lambda: [export_record(reader, uuid) for uuid in uuids])
    replaying, matched = timed(lambda: [replay(record, definition).matched for record in records])
    assert all(matched) and side.outcome(uuids[-1]) == workload.FINISHED
    return [runs * len(workload.EVENTS) / seconds for seconds in (running, exporting, replaying)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="instances in each round")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/replay.db"
        side, reader = StatedeckSide(url), Runtime(url)
        one_round(side, reader, 50)
        rounds = [one_round(side, reader, options.runs) for _ in range(options.rounds)]
    ratios = [replayed / run for run, _, replayed in rounds]
    rates = " | ".join(f"{statistics.median(column):,.0f}" for column in zip(*rounds, strict=True))
    print("| Run on SQLite | Exported | Replayed | Replayed ÷ run | By round | Target |")
    print("|--:|--:|--:|--:|--:|--:|")
    print(
        f"| {rates} | {statistics.median(ratios):.1f} | {min(ratios):.1f} to {max(ratios):.1f} | {TARGET} |"
    )


if __name__ == "__main__":
    main()
