"""Pretends to be an application: starts the examples' instances, and sends them events at random.

It first acts out the hour that has passed, on a clock of its own, so that the demo opens with history and
with instances that need attention. It stages nothing that would look like a broken installation.
"""

import itertools
import json
import logging
import random
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from statedeck.engine import Context
from statedeck.errors import WorkflowError
from statedeck.examples import EXAMPLES, PAYOUT_EXAMPLES, register_handlers
from statedeck.examples.handlers import send_money
from statedeck.records import CommandResult
from statedeck.runtime import Runtime
from statedeck.runtime.handlers import RegisteredCommand

log = logging.getLogger("statedeck")

_ACTOR = "demo"
_PAST, _PAST_STEPS = timedelta(hours=1), 900
# The payment gateway gets worse for the last part of that hour, and stays so.
_OUTAGE = timedelta(minutes=14)
_PAUSE_SECONDS = 2.0
_MOST_FOLLOWED = 40
_RARE_EVENTS = {"Cancel", "Refund", "Reject", "Settle", "Withdraw", "Hold"}
_SHARES = {"order": 10, "approval": 4, "subscription": 3, "invoice": 3, "contract": 4}


class _LaggingClock:
    """While it is held, only `lag` moves it, so the hour comes out the same on a machine of any speed."""

    def __init__(self) -> None:
        self.lag = _PAST
        self.held_at: datetime | None = datetime.now(UTC)

    def now(self) -> datetime:
        return (self.held_at or datetime.now(UTC)) - self.lag


def _send_money_in_outage(subject: Any, ctx: Context) -> CommandResult:
    """One bank is down for that hour. It is back by now, so retrying a parked transfer works."""
    if ctx.context["bank"] == "northern":
        raise ConnectionRefusedError("The bank is down for maintenance.")
    return send_money(subject, ctx)


def _is_news(record: logging.LogRecord) -> bool:
    """The examples' handlers fail on purpose, also while the demo runs, and the monitor shows that."""
    return not (getattr(record, "handler", None) or "").startswith("example.")


class Traffic:
    def __init__(self, runtime: Runtime, start_due: Callable[[Runtime], object], seed: int = 8) -> None:
        """`start_due` makes one pass over the schedules."""
        self._start_due = start_due
        self._clock = _LaggingClock()
        self._runtime = Runtime(runtime.store, clock=self._clock)
        self._sweeper = Runtime(runtime.store, clock=self._clock, timeout_retry={"max_attempts": 4})
        for each in (self._runtime, self._sweeper):
            register_handlers(each)
        self._sweeper.handlers.commands["example.sendMoney"] = RegisteredCommand(_send_money_in_outage, False)
        self._random = random.Random(seed)
        self._numbers = itertools.count(1001)
        self._followed: list[str] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="statedeck-demo", daemon=True)

    def start(self) -> None:
        invoice = json.loads(Path(__file__).with_name("invoice.json").read_bytes())
        first_invoice = json.loads(json.dumps(invoice))
        first_invoice["states"]["chased"]["events"]["WriteOff"]["timeout"] = {"afterMinutes": 35}
        for definition in (*EXAMPLES.values(), *PAYOUT_EXAMPLES.values(), first_invoice):
            self._runtime.publish(definition, actor=_ACTOR)
        log.addFilter(_is_news)
        for number in reversed(range(_PAST_STEPS)):
            self._clock.lag = _PAST * number / _PAST_STEPS
            if number == _PAST_STEPS * 2 // 3:
                self._runtime.publish(invoice, actor=_ACTOR, note="Wait longer before writing off")
            if number % 5 == 0:
                self._work()
            self.step()
        self._clock.held_at = None
        self._thread.start()

    def _work(self) -> None:
        self._start_due(self._sweeper)
        self._sweeper.process_expired_workflows()
        while self._sweeper.process_pending_executions().processed:
            pass
        self._sweeper.process_joins()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        log.removeFilter(_is_news)

    def _run(self) -> None:
        while not self._stopping.wait(_PAUSE_SECONDS):
            self.step()

    def step(self) -> None:
        try:
            if not self._followed or self._random.random() < 0.3:
                self._start_instance()
            else:
                self._send_event(self._random.choice(self._followed[:12] + self._followed))
        except (WorkflowError, TimeoutError) as error:  # A timeout or a visitor came first, or a card failed.
            log.debug("Demo traffic: %s", error)

    def _start_instance(self) -> None:
        name = self._random.choices(list(_SHARES), list(_SHARES.values()))[0]
        context: dict[str, Any] = {"amount": self._random.choice([19, 45, 120, 340, 480, 1250])}
        if name in ("order", "subscription"):
            timeouts = 12 if self._clock.lag < _OUTAGE else 2 if name == "subscription" else 0
            context["card"] = self._random.choices(["visa", "declined", "timeout"], [16, 4, timeouts])[0]
            context["cardNumber"] = "4242424242424242"
        key, metadata = (
            f"{name[:3].upper()}-{next(self._numbers)}",
            {"customerId": self._random.randint(1, 99)},
        )
        instance = self._runtime.create_instance(name, context, metadata, key=key, actor=_ACTOR)
        # Those that drop off the end are left to their timeouts.
        self._followed = [instance.uuid, *self._followed][:_MOST_FOLLOWED]

    def _send_event(self, uuid: str) -> None:
        instance = self._runtime.get_instance(uuid)
        events = self._runtime.get_available_events(uuid) if instance else []
        names = [each.event_name for each in events if not each.has_timeout]
        if not names:
            self._followed.remove(uuid)
            return
        name = self._random.choice(names)
        if name == "Ship":
            self._runtime.enqueue_event(uuid, name, idempotency_key="ship", actor=_ACTOR)
        elif name not in _RARE_EVENTS or self._random.random() < 0.15:
            subject = {"note": "Checked against the budget."} if name == "AddNote" else None
            self._runtime.trigger_event(uuid, name, subject, actor=_ACTOR)
