"""Events per second through `statedeck serve` with a token, beside a bare Flask route on the floor's SQL."""

import argparse
import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from benchmarks import workload
from benchmarks.apart import taking_its_turn
from benchmarks.databases import empty_databases
from benchmarks.floor import Floor
from benchmarks.measuring import (
    DATABASES,
    RATE_COLUMNS,
    Round,
    Target,
    compared_rates,
    expect,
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
from tests.support.server import STATEDECK, Server, clean_environment

TARGET = Target(0.5)
PROJECT = Path(__file__).parents[1]
_NEW = json.dumps({"workflowName": "order", "context": workload.CONTEXT, "metadata": workload.METADATA})


class Client:
    """Sends both servers the same requests. It is on http.client, whose own cost hides little of theirs."""

    def __init__(self, server: Server, token: str, outcome: Callable[[Any], tuple[str, int, int]]) -> None:
        self.outcome = outcome
        self._address = server.url.removeprefix("http://")
        self._process = psutil.Process(server.pid)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._local = threading.local()

    def run_instance(self) -> object:
        uuid = self._post("/api/workflows", _NEW.encode())["uuid"]
        for event in workload.EVENTS:
            self._post(f"/api/workflows/{uuid}/events/{event}", b"{}")
        return uuid

    def run_round(self, threads: int, seconds: float) -> Round:
        with taking_its_turn(self._process):
            return workload.send_events(self, threads, seconds, lambda: sum(self._process.cpu_times()[:2]))

    def _post(self, path: str, body: bytes) -> Any:
        if not hasattr(self._local, "connection"):
            self._local.connection = HTTPConnection(self._address, timeout=60)
        self._local.connection.request("POST", path, body, self._headers)
        response = self._local.connection.getresponse()
        answer = json.load(response)
        expect(f"The status of {path}", response.status, 201)
        return answer


@contextmanager
def serving(url: str, *options: str, command: tuple[str, ...] = STATEDECK) -> Iterator[Server]:
    with Server(
        PROJECT, *options, command=command, environment=clean_environment(STATEDECK_DB=url)
    ) as server:
        try:
            yield server
        finally:
            psutil.Process(server.pid).resume()  # Paused, it could not stop.


def compare(kind: str, urls: list[str], options: argparse.Namespace) -> None:
    with closing(Runtime(urls[0])) as runtime:
        token = Accounts(runtime).create_token("benchmark", "operator", principal=Principal("ada", "admin"))
    with (
        serving(urls[0], "--app", "benchmarks.served_statedeck") as ours,
        serving(urls[1], command=(sys.executable, "-m", "benchmarks.served_floor")) as bare,
    ):
        clients = (
            Client(ours, token, StatedeckSide(urls[0]).outcome),
            Client(bare, token, Floor(urls[1]).outcome),
        )
        for threads in options.threads:
            sides = [partial(client.run_round, threads, options.seconds) for client in clients]
            print_row(DATABASES[kind], threads, *compared_rates(*in_turns(sides, options.rounds), TARGET))


def main() -> None:
    parser = option_parser(__doc__, rounds=5)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 8], help="each with a connection")
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of one side's round")
    options = parser.parse_args()
    print_heading("Events per second over HTTP, beside a bare route", "Database", "Clients", *RATE_COLUMNS)
    for kind in installed(options.databases):
        with empty_databases(kind, 2) as urls:
            compare(kind, urls, options)


if __name__ == "__main__":
    main()
