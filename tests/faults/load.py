"""Clients that keep the API busy, and note what they were told."""

import itertools
import random
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass

import httpx

ACCOUNTS = 30
# An answer that settles nothing: the call may have committed or not.
_UNAVAILABLE = 503


@dataclass
class Call:
    """`token` travels in the trigger metadata, and so marks whatever the call left in the database."""

    kind: str
    token: str
    fate: str = "unanswered"  # Or "acknowledged", or "refused".
    reply: dict | None = None
    resent: bool = False


class Load:
    """`urls` gives the servers that are up now. `outages` is whether the database may crash."""

    KINDS = ("creation", "unkeyed event", "keyed event", "queued event")

    def __init__(self, urls, seed, outages, clients=6):
        self.calls, self.surprises = [], []
        self._urls, self._outages = urls, outages
        self._stopping = threading.Event()
        self._numbers = itertools.count()
        self._accounts, self._parents, self._timers = [], [], deque(maxlen=10)
        self._reviews = deque(maxlen=5)
        self._threads = [
            threading.Thread(target=self._keep_calling, args=[random.Random(f"{seed}/{number}")], daemon=True)
            for number in range(clients)
        ]
        self._http = httpx.Client(timeout=60, trust_env=False)

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_error):
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._http.close()

    def count(self, fate):
        return Counter(call.kind for call in list(self.calls) if call.fate == fate)

    @property
    def has_started_every_workflow(self):
        return bool(self._accounts and self._timers and self._reviews and self._parents)

    def _keep_calling(self, dice):
        actions = (self._send_event, self._queue_event, self._start_timer, self._cancel, self._start_parent)
        actions += (self._start_review, self._scan)
        try:
            while len(self._accounts) < ACCOUNTS and not self._stopping.is_set():
                self._accounts += self._create(dice, "account")
            while not self._stopping.wait(dice.uniform(0, 0.03)):
                dice.choices(actions, weights=(24, 4, 6, 3, 1, 3, 2))[0](dice)
        except Exception as error:
            self.surprises.append(f"A client stopped: {error!r}")

    def _start_timer(self, dice):
        self._timers += self._create(dice, "timer")

    def _start_parent(self, dice):
        self._parents += self._create(dice, "parent", items=list(range(dice.randint(1, 4))))

    def _start_review(self, dice):
        self._reviews += self._create(dice, "review")

    def _scan(self, dice):
        if reviews := list(self._reviews):
            self._call(dice, "unkeyed event", f"/{dice.choice(reviews)}/events/Scan", {})

    def _create(self, dice, workflow, **context):
        """The new UUID, in a list that is empty if the answer was lost."""
        body = {"workflowName": workflow, "context": context}
        call = self._call(dice, "creation", "", body, key_field=dice.choice(["key", None]))
        return [call.reply["uuid"]] if call.fate == "acknowledged" else []

    def _cancel(self, dice):
        if timers := list(self._timers):
            self._call(dice, "unkeyed event", f"/{dice.choice(timers)}/events/Cancel", {})

    def _send_event(self, dice):
        path = f"/{dice.choice(self._accounts)}/events/{dice.choice(['Note', 'Book', 'Flip'])}"
        if dice.random() < 0.5:
            self._call(dice, "keyed event", path, {}, key_field="idempotencyKey")
        else:
            self._call(dice, "unkeyed event", path, {})

    def _queue_event(self, dice):
        path = f"/{dice.choice(self._accounts)}/executions/Settle"
        self._call(dice, "queued event", path, {}, key_field="idempotencyKey")

    def _call(self, dice, kind, path, body, key_field=None):
        """One with a key is sent until it is answered, and now and then once more. Others are sent once."""
        call = Call(kind, f"call-{next(self._numbers)}")
        body = (
            body | {"triggerMetadata": {"token": call.token}} | ({key_field: call.token} if key_field else {})
        )
        answer = self._post(dice, path, body)
        while answer is None and key_field and not self._stopping.wait(0.1):
            call.resent = True
            answer = self._post(dice, path, body)
        if answer is not None:
            self._note(call, answer)
        if call.fate == "acknowledged" and key_field and dice.random() < 0.2:
            repeat = self._post(dice, path, body)
            if repeat is not None and _identity(repeat.json()) != _identity(call.reply):
                self.surprises.append(f"{call.token} got {call.reply}, and its repeat {repeat.text}")
        self.calls.append(call)
        return call

    def _note(self, call, answer):
        is_own_key = answer.status_code == 409 and call.kind == "creation" and call.resent
        if answer.status_code == 201 or (is_own_key and "uuid" in answer.json()):
            call.fate, call.reply = "acknowledged", answer.json()
        elif answer.status_code != 409:
            self.surprises.append(f"{call.token} ({call.kind}) got {answer.status_code}: {answer.text}")
        elif not call.resent:  # Or its first sending may be what holds the instance.
            call.fate = "refused"

    def _post(self, dice, path, body):
        try:
            answer = self._http.post(f"{dice.choice(self._urls())}/api/workflows{path}", json=body)
        except httpx.TransportError:
            return None
        # A command whose own SQL meets the crash raises, and any command that raises is a 500.
        met_crash = self._outages and answer.status_code == 500 and path.endswith("/Book")
        if answer.status_code == _UNAVAILABLE or met_crash:
            time.sleep(0.1)
            return None
        return answer


def _identity(reply):
    return reply.get("historyUuid") or reply.get("uuid")
