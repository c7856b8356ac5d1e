"""Pretends to be an application: starts the examples' instances, and sends them events at random."""

import itertools
import logging
import random
import threading
from typing import Any

from statedeck.errors import WorkflowError
from statedeck.examples import EXAMPLES
from statedeck.runtime import Runtime

log = logging.getLogger("statedeck")

_ACTOR = "demo"
_STEPS_BEFORE_OPENING = 400
_PAUSE_SECONDS = 0.7
_MOST_FOLLOWED = 60
_RARE_EVENTS = {"Cancel", "Refund", "Reject"}


class Traffic:
    def __init__(self, runtime: Runtime, seed: int | None = None) -> None:
        self._runtime = runtime
        self._random = random.Random(seed)
        self._numbers = itertools.count(1001)
        self._followed: list[str] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="statedeck-demo", daemon=True)
        for path in EXAMPLES.values():
            runtime.publish(path, actor=_ACTOR)

    def start(self) -> None:
        for _ in range(_STEPS_BEFORE_OPENING):
            self.step()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.wait(_PAUSE_SECONDS):
            self.step()

    def step(self) -> None:
        try:
            if not self._followed or self._random.random() < 0.35:
                self._start_instance()
            else:
                self._send_event(self._random.choice(self._followed))
        except (WorkflowError, TimeoutError) as error:  # A timeout or a visitor came first, or a card failed.
            log.debug("Demo traffic: %s", error)

    def _start_instance(self) -> None:
        name = self._random.choices(list(EXAMPLES), weights=[5, 3, 2])[0]
        context: dict[str, Any] = {"amount": self._random.choice([19, 45, 120, 340, 480, 1250])}
        if name != "approval":
            context["card"] = self._random.choices(["visa", "declined", "timeout"], weights=[16, 3, 1])[0]
            context["cardNumber"] = "4242424242424242"
        instance = self._runtime.create_instance(
            name,
            context,
            {"customerId": self._random.randint(1, 99)},
            key=f"{name[:3].upper()}-{next(self._numbers)}",
            actor=_ACTOR,
        )
        # Those that drop off the end are left to their timeouts.
        self._followed = [instance.uuid, *self._followed][:_MOST_FOLLOWED]

    def _send_event(self, uuid: str) -> None:
        names = [each.event_name for each in self._runtime.get_available_events(uuid) if not each.has_timeout]
        if not names:
            self._followed.remove(uuid)
            return
        name = self._random.choice(names)
        if name not in _RARE_EVENTS or self._random.random() < 0.2:
            subject = {"note": "Checked against the budget."} if name == "AddNote" else None
            self._runtime.trigger_event(uuid, name, subject, actor=_ACTOR)
