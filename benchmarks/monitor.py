"""Times the monitor's pages through a real server at two sizes, and watches its memory at the larger."""

import itertools
import multiprocessing
import re
import statistics
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx

from benchmarks import large_databases
from benchmarks.measuring import (
    DATABASES,
    Target,
    expect,
    in_turns,
    installed,
    option_parser,
    print_heading,
    print_row,
)
from benchmarks.monitor_data import DRIVEN, catch_up, example_runtime, paid_orders
from statedeck.operations import batches
from statedeck.operations.monitor.attention import cause_of
from statedeck.operations.search import Search
from statedeck.principal import Principal
from tests.support.server import Server, eventually

TARGET, TARGET_MEGABYTES = Target(3, is_ceiling=True), 300


class MeasuredServer(Server):
    def peak_megabytes(self):
        """The most that was ever resident. Linux only."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024


@contextmanager
def serving(url):
    with (
        tempfile.TemporaryDirectory() as folder,
        MeasuredServer(folder, "--no-auth", "--db", url) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=600, follow_redirects=True) as client,
        example_runtime(url) as runtime,
    ):
        yield server, client, runtime


@contextmanager
def writing_events(url, per_second):
    """From another process. Gives a function for the rate that it has reached."""
    spawn = multiprocessing.get_context("spawn")
    sent, stopping = spawn.Value("q", 0), spawn.Event()
    writer = spawn.Process(target=_write_events, args=(url, per_second, sent, stopping))
    writer.start()
    try:
        eventually(lambda: sent.value, seconds=60)
        started = time.monotonic()
        yield lambda: sent.value / (time.monotonic() - started)
    finally:
        stopping.set()
        writer.join()
    expect("The writer's exit status", writer.exitcode, 0)


def _write_events(url, per_second, sent, stopping):
    """Its events change no state, so that a kept database keeps its size and mix."""
    with example_runtime(url) as runtime:
        uuids, started = itertools.cycle(paid_orders(runtime)), time.monotonic()
        while not stopping.wait(max(0, started + sent.value / per_second - time.monotonic())):
            runtime.trigger_event(next(uuids), "Note")
            sent.value += 1


def pages(runtime, size):
    """The same requests for either size. It previews a batch, so that there is one to show."""
    # Of the newest copy, whose deadline is a month away.
    stuck = runtime.find_by_key("order", f"K{size // DRIVEN - 1}-7")
    cause = cause_of(runtime, stuck).id
    selection = batches.matching(Search(cause=cause))
    batch = batches.create_batch(
        runtime, batches.Send("Pay"), selection, principal=Principal("ada", "admin"), reason="Timing."
    )
    _follow(runtime, batch.id, ("freezing", "previewing"), seconds=60)
    middle = runtime.store.read("SELECT max(id) / 2 FROM statedeck_instances")[0][0]
    now = datetime.now(UTC)
    days = {ahead: f"{now + timedelta(days=ahead):%Y-%m-%d}" for ahead in (-20, -18, 10, 12)}
    searches = {
        "no filter": "",
        "a page in the middle": f"cursor={middle}",
        "workflow": "workflow=renewal",
        "version and state": "workflow=order&version=1&state=paid",
        "a rare state": "workflow=order&state=declined",
        "a parent state": "workflow=contract&state=review",
        "a state in a region": "state=assessing",
        "a rare state in a region": "state=redrafting",
        "a region, in the middle": f"state=legal&cursor={middle}",
        "a region's state and age": "state=reading&olderThan=25d",
        "a region's state and common metadata": "metadata=address.country:JP&state=assessing",
        "a region's state and a deadline": f"expiresFrom={days[10]}&state=assessing",
        "status": "status=active",
        "start of a key": "q=K1",
        "UUID": f"q={stuck.uuid}",
        "rare metadata": "q=customerId:c7-42",
        "common metadata": "metadata=address.country:JP",
        "two terms and a state": "q=address.country:JP+customerId:c7-42&state=shipped",
        "metadata that nothing has": "q=customerId:nobody",
        "age": "status=active&olderThan=25d",
        "an age that nothing has": "status=active&olderThan=90d",
        "start dates": f"startedFrom={days[-20]}&startedUntil={days[-18]}&zone=Asia/Tokyo",
        "deadline": f"expiresFrom={days[10]}&expiresUntil={days[12]}",
        "one cause": f"cause={cause}",
        "any cause": "cause=any",
        "start of a key and a rare state": "q=K1&state=declined",
        "common metadata and a rare state": "metadata=address.country:JP&state=declined",
        "deadline and one cause": f"expiresFrom={days[10]}&cause={cause}",
    }
    return {
        "Overview": "/",
        "Workflow": "/workflows/order",
        "Instance": f"/instances/{stuck.uuid}",
        "Statechart": "/workflows/contract",
        "Statechart's instance": f"/instances/{runtime.find_by_key('contract', 'K0-19').uuid}",
        "Expiring": "/expiring",
        "Expiring, a statechart": "/expiring?workflow=contract&ahead=7d",
        "Expiring, one workflow": "/expiring?workflow=order",
        "Expiring, a workflow with no deadlines": "/expiring?workflow=renewal",
        "Attention": "/attention",
        "Batches": "/batches",
        "A new batch": "/batches/new?workflow=order&status=active",
        "A new batch in a region": "/batches/new?state=assessing&action=postpone",
        "A batch": f"/batches/{batch.id}",
        "Migration": "/workflows/order/migrate",
        "Metrics": "/metrics",
        "Audit": "/audit",
        "Find a key": "/find?q=K7-7",
        **{f"List: {name}": f"/instances?{query}" for name, query in searches.items()},
        "API list: common metadata": "/api/instances?metadata=address.country:JP",
    }


def time_pages(kind, urls, options):
    for url in urls:  # With what an earlier run wrote to a kept database.
        with example_runtime(url) as runtime:
            catch_up(runtime)
    with serving(urls[0]) as (_, small, small_runtime), serving(urls[1]) as (_, large, large_runtime):
        paths = list(map(pages, (small_runtime, large_runtime), options.sizes))

        def medians(name):
            sides = [
                partial(_milliseconds, each, own[name])
                for each, own in zip((small, large), paths, strict=True)
            ]
            return [statistics.median(times) for times in in_turns(sides, options.rounds)]

        at_rest = {name: medians(name) for name in paths[0]}
        with (
            writing_events(urls[0], options.events_per_second) as small_rate,
            writing_events(urls[1], options.events_per_second) as large_rate,
        ):
            with_writes = {name: medians(name) for name in paths[0]}
            rates = f"{small_rate():.0f} and {large_rate():.0f}"

    sizes = [f"{size:,}" for size in options.sizes]
    print_heading(
        f"Milliseconds for a page on {DATABASES[kind]}: at rest, then with {rates} events written a second",
        *("Page", f"At rest, {sizes[0]}", sizes[1], "Ratio", f"With writes, {sizes[0]}", sizes[1], "Ratio"),
        "Target",
    )
    for name in at_rest:
        pairs = at_rest[name], with_writes[name]
        cells = [cell for a, b in pairs for cell in (f"{a:.0f}", f"{b:.0f}", f"{b / a:.1f}")]
        print_row(name, *cells, TARGET.verdict(max(b / a for a, b in pairs)))


def _milliseconds(client, path):
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return (time.perf_counter() - started) * 1000


def watch_memory(url, size, batch_seconds):
    peak = f"Server's peak, MB (target {TARGET_MEGABYTES})"
    print_heading(f"Memory at {size:,} instances", "Work", "Done", "Seconds", peak)
    with serving(url) as (server, client, runtime):

        @contextmanager
        def measured(work):
            started, done = time.monotonic(), []
            yield done.append
            seconds = time.monotonic() - started
            print_row(work, f"{done[0]:,}", f"{seconds:.0f}", server.peak_megabytes())

        for file_format, other_lines in (("csv", 1), ("json", 2)):
            with (
                measured(f"Download as {file_format.upper()}") as report,
                client.stream("GET", f"/api/instances/download?format={file_format}") as response,
            ):
                rows = sum(piece.count(b"\n") for piece in response.iter_bytes()) - other_lines
                assert rows == size, f"The download has {rows:,} rows."
                report(rows)

        with measured("Freeze and preview a batch") as report:
            everything = batches.matching(Search())
            batch = batches.create_batch(
                runtime,
                batches.Send("Note"),
                everything,
                principal=Principal("ada", "admin"),
                reason="Timing.",
            )
            batch = _follow(runtime, batch.id, ("freezing", "previewing"), batch_seconds)
            report(batch.total - batch.forecasts["pending"])
        if batch.status == "ready":
            with measured("Run it") as report:
                batches.control_batch(
                    runtime, batch.id, "run", batches.Order(), principal=Principal("ada", "admin")
                )
                batch = _follow(runtime, batch.id, ("running",), batch_seconds)
                report(batch.total - batch.left)
        if batch.status != "finished":
            print(f"The batch was still {batch.status} at the time limit.")
            batches.control_batch(
                runtime, batch.id, "cancel", batches.Order(), principal=Principal("ada", "admin")
            )


def _follow(runtime, number, statuses, seconds):
    """This process only gives the orders. The server's worker does the work."""
    deadline = time.monotonic() + seconds
    while (batch := batches.get_batch(runtime, number)).status in statuses and time.monotonic() < deadline:
        time.sleep(0.5)
    return batch


def main():
    parser = option_parser(__doc__, rounds=9)
    parser.add_argument(
        "--sizes", nargs=2, type=large_databases.size, default=[10_000, large_databases.LARGE]
    )
    parser.add_argument("--events-per-second", type=int, default=100, help="written to each database")
    parser.add_argument("--memory", action="store_true", help="also download everything, and run a batch")
    parser.add_argument("--batch-seconds", type=int, default=300, help="the limit for each part of the batch")
    large_databases.add_keep_option(parser)
    options = parser.parse_args()
    for kind in installed(options.databases):
        with large_databases.filled_databases(kind, options.sizes, options.keep) as urls:
            time_pages(kind, urls, options)
            if options.memory:
                watch_memory(urls[1], options.sizes[1], options.batch_seconds)


if __name__ == "__main__":
    main()
