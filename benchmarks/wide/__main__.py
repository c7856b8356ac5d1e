"""Prints the processor time of every feature through each interface, on small and large inputs."""

import argparse
import cProfile
import pstats
import statistics
import time
import tracemalloc
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

from benchmarks.large_databases import temporary_folder
from benchmarks.measuring import print_heading, print_row
from benchmarks.wide import authoring, operating
from benchmarks.wide.bench import INTERFACES, Bench, processor_seconds
from benchmarks.wide.shapes import SHAPES, one_of_a_kind
from statedeck import limits

STATES, KILOBYTES = (10, 200, 2000), (1, 2048)
# A quick call is repeated, for a median. In a slow one the noise is small beside the figure.
MOST_RUNS, ENOUGH_SECONDS = 3, 0.05


class Feature(NamedTuple):
    set_up: Callable
    sizes: tuple[int, ...]
    unit: str


FEATURES = {
    "Validate": Feature(authoring.validating, STATES, "states"),
    "Import YAML": Feature(authoring.importing_yaml, STATES, "states"),
    "Import Mermaid": Feature(authoring.importing_mermaid, STATES, "states"),
    "Diff": Feature(authoring.comparing, STATES, "states"),
    "Draw": Feature(authoring.drawing, (10, 50, 200, 2000), "states"),
    "Export SVG": Feature(authoring.exporting, (10, 60), "states"),
    "Select a state": Feature(authoring.selecting, STATES, "states"),
    "Edit JSON": Feature(authoring.editing_json, STATES, "states"),
    "Edit YAML": Feature(authoring.editing_yaml, STATES, "states"),
    "Start": Feature(operating.starting, KILOBYTES, "KB"),
    "Send": Feature(operating.sending, KILOBYTES, "KB"),
    "Show": Feature(operating.showing, KILOBYTES, "KB"),
    "Search": Feature(operating.searching, (200, 2000), "instances"),
    "Download": Feature(operating.downloading, (200, 2000), "instances"),
    "Batch": Feature(operating.batching, (100, 1000), "instances"),
    "Migrate": Feature(operating.migration, (100, 1000), "instances"),
    "Simulate": Feature(operating.simulating, (50, 500), "steps"),
    "Replay": Feature(operating.replaying, (100, 1000), "steps"),
    "Help": Feature(operating.starting_up, (1,), ""),
}


def set_ups(bench, feature, size, shapes):
    """For each input of this size, a function that sets up one run."""
    if feature.unit != "states":
        return [partial(feature.set_up, bench, size)]
    return [
        lambda shape=shape: feature.set_up(bench, one_of_a_kind(SHAPES[shape](size), bench.new_name()))
        for shape in shapes
    ]


def milliseconds(set_up, interface):
    runs = []
    while len(runs) < MOST_RUNS and sum(runs) < ENOUGH_SECONDS:
        runs.append(processor_seconds(set_up()[interface]))
    return statistics.median(runs) * 1000


def peak_megabytes(set_up):
    """In a run of its own, since tracing slows it."""
    call = set_up()["Python"]
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / limits.MEGABYTE


def by_size(figures):
    return " / ".join(f"{each:,.0f}" if each >= 0.95 else f"{each:.1f}" for each in figures)


def cells(bench, feature, options):
    inputs = [set_ups(bench, feature, size, options.shapes) for size in options.sizes or feature.sizes]
    offered = inputs[0][0]().keys() & options.interfaces
    for interface in INTERFACES:
        if interface not in offered:
            yield ""
            continue
        inputs[0][0]()[interface]()  # Compiles modules and templates, and starts a layout helper.
        yield by_size(max(milliseconds(each, interface) for each in group) for group in inputs)
    has_peak = "Python" in offered and feature.unit != "states"
    yield by_size(peak_megabytes(group[0]) for group in inputs) if has_peak else ""


def print_profile(bench, feature, options):
    small, large = (
        set_ups(bench, feature, (options.sizes or feature.sizes)[n], options.shapes) for n in (0, -1)
    )
    small[0]()[options.profile]()
    profile = cProfile.Profile(time.process_time)
    for set_up in large:
        profile.runcall(set_up()[options.profile])
    pstats.Stats(profile).sort_stats("cumulative").print_stats(60)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--sizes", nargs="+", type=int, help="in place of each feature's own")
    parser.add_argument("--profile", choices=INTERFACES[:-1], help="profile this interface at the last size")
    options = parser.parse_args()
    print_heading("Milliseconds of processor time, by size", "Feature", "Sizes", *INTERFACES, "Peak MB")
    for name in options.features:
        feature = FEATURES[name]
        with temporary_folder() as folder, closing(Bench(folder)) as bench:
            if options.profile:
                print_profile(bench, feature, options)
                continue
            sizes = f"{by_size(options.sizes or feature.sizes)} {feature.unit}" if feature.unit else ""
            print_row(name, sizes, *cells(bench, feature, options))


if __name__ == "__main__":
    main()
