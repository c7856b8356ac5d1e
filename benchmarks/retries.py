"""Queued orders against a loopback service that takes a few calls a second, and refuses the rest with 429."""

import argparse
import logging
import threading
import time
from collections import Counter, deque
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.databases import empty_databases
from benchmarks.measuring import print_heading, print_row
from statedeck import Runtime, Worker

ORDERS, CALLS_A_SECOND = 60, 5


class Service(ThreadingHTTPServer):
    request_queue_size = ORDERS

    def __init__(self, retry_after: int | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.retry_after = retry_after
        self.calls: list[float] = []
        self._served = deque([0.0] * CALLS_A_SECOND, CALLS_A_SECOND)
        self._mutex = threading.Lock()

    def admit(self) -> bool:
        with self._mutex:
            self.calls.append(now := time.monotonic())
            if has_room := now - self._served[0] >= 1:
                self._served.append(now)
            return has_room


class _Handler(BaseHTTPRequestHandler):
    server: Service

    def do_POST(self) -> None:
        is_admitted = self.server.admit()
        self.send_response(204 if is_admitted else 429)
        if not is_admitted and self.server.retry_after is not None:
            self.send_header("Retry-After", str(self.server.retry_after))
        self.end_headers()

    def log_message(self, *_arguments: object) -> None:
        """Refusals are the point here."""


def run_orders(url: str, service: Service, patience: float) -> Counter[str]:
    """How many executions have each status when all have ended, or after `patience` seconds."""
    address = f"127.0.0.1:{service.server_port}"
    call = {"name": "ship", "http": {"method": "POST", "url": f"http://{address}/labels"}}
    states = {"new": {"events": {"Ship": {"commands": [call], "targetState": "done"}}}, "done": {}}
    with closing(Runtime(url, http_hosts=[address])) as runtime:
        runtime.register({"name": "order", "initialState": "new", "states": states})
        orders = [runtime.create_instance("order").uuid for _ in range(ORDERS)]
        uuids = [runtime.enqueue_event(order, "Ship", idempotency_key="ship").uuid for order in orders]
        worker, deadline = Worker(runtime), time.monotonic() + patience
        worker.start()
        try:
            while True:
                statuses = Counter[str](runtime.get_execution(uuid).status for uuid in uuids)
                if statuses["completed"] + statuses["parked"] == ORDERS or time.monotonic() > deadline:
                    return statuses
                time.sleep(1)
        finally:
            worker.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--retry-after", type=int, help="seconds that a refusal asks for")
    parser.add_argument("--patience", type=float, default=600, help="seconds after which to give up")
    options = parser.parse_args()
    logging.getLogger("statedeck").disabled = True
    with Service(options.retry_after) as service, empty_databases("sqlite", 1) as (url,):
        threading.Thread(target=service.serve_forever, daemon=True).start()
        statuses = run_orders(url, service, options.patience)
        service.shutdown()
    title = f"{ORDERS} orders against {CALLS_A_SECOND} calls a second"
    print_heading(title, "Completed", "Parked", "Calls", "Seconds to the last call")
    seconds = f"{service.calls[-1] - service.calls[0]:.0f}"
    print_row(statuses["completed"], statuses["parked"], len(service.calls), seconds)


if __name__ == "__main__":
    main()
