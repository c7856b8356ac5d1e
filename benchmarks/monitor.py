"""Times the monitor's pages through a real server at two sizes, and watches its memory at the larger.

python -m benchmarks.monitor [--databases sqlite postgres] [--sizes 10000 1000000]
"""

import argparse
import re
import statistics
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from benchmarks.monitor_data import fill
from statedeck import Runtime
from statedeck.examples import register_handlers
from statedeck.operations import batches
from statedeck.operations.monitor.attention import cause_of
from statedeck.operations.search import Search
from tests.support.postgres import PostgresServer, fresh_database
from tests.support.server import Server

ROUNDS = 9
TARGET_RATIO, TARGET_MEGABYTES = 3, 300


class MeasuredServer(Server):
    def peak_megabytes(self):
        """The most that was ever resident. Linux only."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024


@contextmanager
def serving(url):
    with (
        tempfile.TemporaryDirectory() as folder,
        MeasuredServer(folder, "--no-auth", "--db", url) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=600, follow_redirects=True) as client,
        closing(Runtime(url)) as runtime,
    ):
        register_handlers(runtime)
        yield server, client, runtime


def prepare(url, size):
    started = time.monotonic()
    fill(url, size)
    filled = time.monotonic()
    with serving(url) as (server, _, runtime):
        _analyze(runtime.store)
        while _is_behind(runtime.store):
            time.sleep(1)
        _analyze(runtime.store)
        print(
            f"{size:,} instances: filled in {filled - started:.0f} s, and the worker caught up in "
            f"{time.monotonic() - filled:.0f} s and {server.peak_megabytes()} MB.",
            flush=True,
        )


def _is_behind(store):
    time.sleep(2)  # For each follower to have written its first position.
    followers = store.read("SELECT table_name, position FROM statedeck_followers")
    ends = [
        (position, store.read(f"SELECT max(id) FROM {table}")[0][0] or 0) for table, position in followers
    ]
    return not ends or any(position < end for position, end in ends)


def _analyze(store):
    """What autovacuum would have done to a database that grew by itself. SQLite runs without statistics."""
    if store.engine.name != "sqlite":
        with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


def pages(runtime):
    """The same requests for either size. It previews a batch, so that there is one to show."""
    stuck = runtime.find_by_key("order", "K7-7")
    cause = cause_of(runtime, stuck).id
    selection = batches.matching(Search(cause=cause))
    batch = batches.create_batch(runtime, batches.Send("Pay"), selection, actor="ada", reason="Timing.")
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
        "Expiring": "/expiring",
        "Expiring, one workflow": "/expiring?workflow=order",
        "Expiring, a workflow with no deadlines": "/expiring?workflow=renewal",
        "Attention": "/attention",
        "Batches": "/batches",
        "A new batch": "/batches/new?workflow=order&status=active",
        "A batch": f"/batches/{batch.id}",
        "Migration": "/workflows/order/migrate",
        "Metrics": "/metrics",
        "Audit": "/audit",
        "Find a key": "/find?q=K7-7",
        **{f"List: {name}": f"/instances?{query}" for name, query in searches.items()},
        "API list: common metadata": "/api/instances?metadata=address.country:JP",
    }


def time_pages(small_url, large_url):
    print("| Page | Small, ms | Large, ms | Ratio | Slowest large, ms |\n|---|--:|--:|--:|--:|")
    with serving(small_url) as (_, small, small_runtime), serving(large_url) as (_, large, large_runtime):
        small_paths, large_paths = pages(small_runtime), pages(large_runtime)
        for name in small_paths:
            # In turns, so that whatever else the machine does falls on both alike. The first round warms up.
            rounds = [
                (_milliseconds(small, small_paths[name]), _milliseconds(large, large_paths[name]))
                for _ in range(ROUNDS + 1)
            ][1:]
            at_small, at_large = map(statistics.median, zip(*rounds, strict=True))
            ratio, slowest = at_large / at_small, max(each for _, each in rounds)
            verdict = " (missed)" if ratio > TARGET_RATIO else ""
            print(
                f"| {name} | {at_small:.0f} | {at_large:.0f} | {ratio:.1f}{verdict} | {slowest:.0f} |",
                flush=True,
            )


def _milliseconds(client, path):
    started = time.perf_counter()
    client.get(path).raise_for_status()
    return (time.perf_counter() - started) * 1000


def watch_memory(url, size, batch_seconds):
    print(f"| Work | Done | Seconds | Server's peak, MB (target {TARGET_MEGABYTES}) |\n|---|--:|--:|--:|")
    with serving(url) as (server, client, runtime):

        @contextmanager
        def measured(work):
            started, done = time.monotonic(), []
            yield done.append
            seconds = time.monotonic() - started
            print(f"| {work} | {done[0]:,} | {seconds:.0f} | {server.peak_megabytes()} |", flush=True)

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
                runtime, batches.Send("Note"), everything, actor="ada", reason="Timing."
            )
            batch = _follow(runtime, batch.id, ("freezing", "previewing"), batch_seconds)
            report(batch.total - batch.forecasts["pending"])
        if batch.status == "ready":
            with measured("Run it") as report:
                batches.control_batch(runtime, batch.id, "run", batches.Order(), actor="ada")
                batch = _follow(runtime, batch.id, ("running",), batch_seconds)
                report(batch.total - batch.left)
        if batch.status != "finished":
            print(f"The batch was still {batch.status} at the time limit.")
            batches.control_batch(runtime, batch.id, "cancel", batches.Order(), actor="ada")


def _follow(runtime, number, statuses, seconds):
    """This process only gives the orders. The server's worker does the work."""
    deadline = time.monotonic() + seconds
    while (batch := batches.get_batch(runtime, number)).status in statuses and time.monotonic() < deadline:
        time.sleep(0.5)
    return batch


@contextmanager
def two_databases(kind):
    with ExitStack() as stack:
        if kind == "sqlite":
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            yield [f"sqlite:///{folder}/{name}.db" for name in ("small", "large")]
        else:
            server = stack.enter_context(PostgresServer(durable=True))
            yield [stack.enter_context(fresh_database(server.url)) for _ in range(2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--databases", nargs="+", choices=["sqlite", "postgres"], default=["sqlite", "postgres"]
    )
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 1_000_000], help="Multiples of 5,000.")
    parser.add_argument(
        "--batch-seconds", type=int, default=300, help="The limit for each part of the batch."
    )
    parser.add_argument("--pages-only", action="store_true", help="Leave out the downloads and the batch.")
    options = parser.parse_args()
    if any(size <= 0 or size % 5_000 for size in options.sizes):
        parser.error("Each size must be a multiple of 5,000.")
    for kind in options.databases:
        print(f"\n## {kind}\n")
        with two_databases(kind) as urls:
            for url, size in zip(urls, options.sizes, strict=True):
                prepare(url, size)
            print()
            time_pages(*urls)
            if not options.pages_only:
                print()
                watch_memory(urls[1], options.sizes[1], options.batch_seconds)


if __name__ == "__main__":
    main()
