"""Events per second through `statedeck serve` with 2,000 idle connections, and with two processes."""

import argparse
import resource
import socket
from contextlib import ExitStack, closing
from functools import partial

import psutil

from benchmarks import workload
from benchmarks.api import Client, serving
from benchmarks.databases import empty_databases
from benchmarks.measuring import (
    DATABASES,
    RATE_COLUMNS,
    Round,
    Target,
    compared_rates,
    in_turns,
    installed,
    option_parser,
    print_heading,
    print_row,
)
from benchmarks.statedeck_side import StatedeckSide
from statedeck import Runtime
from statedeck.operations.access.accounts import Accounts
from statedeck.principal import Principal
from tests.support.server import Server

CLIENTS, IDLE = 8, 2_000


def run_round(server: Server, client: Client, seconds: float, idle: int) -> Round:
    first = psutil.Process(server.pid)
    processes = [first, *first.children()]
    with ExitStack() as connections:
        for _ in range(idle):
            connections.enter_context(socket.create_connection(("127.0.0.1", int(server.arguments[-1]))))
        client.run_instance()
        return workload.send_events(
            client, CLIENTS, seconds, lambda: sum(sum(each.cpu_times()[:2]) for each in processes)
        )


def compare(kind: str, urls: list[str], options: argparse.Namespace) -> None:
    with ExitStack() as running:
        sides = []
        for url, (workers, idle) in zip(urls, ((1, 0), (1, IDLE), (2, 0)), strict=True):
            with closing(Runtime(url)) as runtime:
                token = Accounts(runtime).create_token(
                    "benchmark", "operator", principal=Principal("ada", "admin")
                )
            arguments = "--app", "benchmarks.served_statedeck", "--no-worker", "--workers", str(workers)
            server = running.enter_context(serving(url, *arguments))
            client = Client(server, token, StatedeckSide(url).outcome)
            sides.append(partial(run_round, server, client, options.seconds, idle))
        plain, crowded, doubled = in_turns(sides, options.rounds)
    print_row(DATABASES[kind], f"{IDLE:,} idle connections", *compared_rates(crowded, plain, Target(0.9)))
    print_row(DATABASES[kind], "`--workers 2`", *compared_rates(doubled, plain, None))


def main() -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of one side's round")
    options = parser.parse_args()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * IDLE), hard))
    print_heading("Events per second over HTTP, beside one plain process", "Database", "With", *RATE_COLUMNS)
    for kind in installed(options.databases):
        with empty_databases(kind, 3) as urls:
            compare(kind, urls, options)


if __name__ == "__main__":
    main()
