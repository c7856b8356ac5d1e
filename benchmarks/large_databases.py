"""Databases of a given number of instances. The largest take minutes to build, so they can be kept."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from benchmarks import monitor_data
from tests.support.postgres import PostgresServer

LARGE = 1_000_000


def size(text: str) -> int:
    if (number := int(text)) <= 0 or number % 5_000:
        raise argparse.ArgumentTypeError("a size must be a multiple of 5,000")
    return number


def add_keep_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the filled databases here, and reuse those it has"
    )


@contextmanager
def filled_databases(kind: str, sizes: Sequence[int], keep: Path | None) -> Iterator[list[str]]:
    with ExitStack() as stack:
        folder = keep.resolve() if keep else stack.enter_context(temporary_folder())
        folder.mkdir(parents=True, exist_ok=True)
        server = None
        if kind == "postgres":
            server = stack.enter_context(PostgresServer(durable=True, keep_in=folder / "postgres"))
            stack.callback(_administer, server, "CHECKPOINT")  # Or its next start would replay the log.
        yield [_filled(folder, server, each) for each in sizes]


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="statedeck-bench-") as name:
        Path(name).chmod(0o755)  # Under root, PostgreSQL runs as another user.
        yield Path(name)


def _filled(folder: Path, server: PostgresServer | None, instances: int) -> str:
    name = f"{'postgres' if server else 'sqlite'}_{instances}"
    url = server.url.removesuffix("postgres") + name if server else f"sqlite:///{folder}/{name}.db"
    if (finished := folder / f"{name}.finished").exists():
        return url
    # An interrupted run may have left half of one.
    if server:
        _administer(server, f"DROP DATABASE IF EXISTS {name}", f"CREATE DATABASE {name}")
    for path in folder.glob(f"{name}.db*"):
        path.unlink()
    started = time.monotonic()
    monitor_data.fill(url, instances)
    if server:
        _administer(server, "CHECKPOINT")
    os.sync()  # So that no measurement waits for these writes.
    finished.touch()
    print(f"Built {name} in {time.monotonic() - started:.0f} s.", flush=True)
    return url


def _administer(server: PostgresServer, *statements: str) -> None:
    with psycopg.connect(server.url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)
