"""The work that every side does."""

import functools
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Protocol

from benchmarks.measuring import Round, expect, timed

STATES = ("new", "paid", "packed", "shipped", "delivered")
EVENTS = ("pay", "pack", "ship", "deliver")
STEPS = [(event, *states) for event, states in zip(EVENTS, pairwise(STATES), strict=True)]
COMMANDS_IN_A_JOB = 10

METADATA = {"customer": "C-1042", "region": "eu-west"}
CONTEXT: dict[str, Any] = {
    "steps": 0,
    "lines": [{"sku": f"SKU-{n:05}", "quantity": n, "price": 12.5 * n} for n in range(1, 9)],
    "note": "",
}
CONTEXT["note"] = "x" * (1024 - len(json.dumps(CONTEXT, separators=(",", ":"))))


def command(context: dict[str, Any]) -> None:
    context["steps"] += 1


class Side(Protocol):
    def run_instance(self) -> object:
        """Creates an instance, sends it every event with one commit each, and returns its id."""

    def outcome(self, instance: Any) -> tuple[str, int, int]:
        """As stored: the state, how many commands ran and how many steps were logged."""


FINISHED = (STATES[-1], len(EVENTS), len(EVENTS))


@functools.cache
def threads(count: int) -> ThreadPoolExecutor:
    """They outlive the rounds, so that a side with a connection per thread keeps them."""
    return ThreadPoolExecutor(count)


def send_events(
    side: Side, thread_count: int, seconds: float, cpu_clock: Callable[[], float] = time.process_time
) -> Round:
    deadline, last_instances = time.perf_counter() + seconds, []

    def send(_thread: int) -> int:
        instances = [side.run_instance()]
        while time.perf_counter() < deadline:
            instances.append(side.run_instance())
        last_instances.append(instances[-1])
        return len(instances) * len(EVENTS)

    result = timed(lambda: sum(threads(thread_count).map(send, range(thread_count))), cpu_clock)
    for instance in last_instances:
        expect(f"What {type(side).__name__} stored", side.outcome(instance), FINISHED)
    return result
