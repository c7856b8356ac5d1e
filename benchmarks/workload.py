"""The work that every side of the event benchmark does."""

import json
from itertools import pairwise
from typing import Any, Protocol

STATES = ("new", "paid", "packed", "shipped", "delivered")
EVENTS = ("pay", "pack", "ship", "deliver")
STEPS = [(event, *states) for event, states in zip(EVENTS, pairwise(STATES), strict=True)]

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
