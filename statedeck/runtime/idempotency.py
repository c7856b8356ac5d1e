"""Gives a call the same Idempotency-Key whenever its event is tried again, whoever sends it and how.

A key is worked out from the instance and the event, so it survives a crash that records nothing. The subject
counts only for an event that can happen twice in a row, such as a part payment. Of any other only one can
commit, so sending it with another subject is still sending it again.
A run that rolls back also leaves its calls open in the instance's internals. A later run that makes the same
request, or has the same subject, takes over the key of the open call, and the time that its body was made
from. The calls are closed, and the keys move on, when the event commits or the instance enters a state.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Self

from msgspec.structs import replace

from statedeck.commands import Attempt
from statedeck.data import NotJsonError, snapshot
from statedeck.definition import Definition, Transition
from statedeck.definition.graph import reachable
from statedeck.engine import Context
from statedeck.records import Instance, OutsideCall
from statedeck.runtime.ids import uuid_from
from statedeck.store.durable import Internals, OpenCall

_MOST_OPEN_CALLS = 100
# The command of an open call that stands for all those of a run which left no record of them.
_ANY_COMMAND = ""


class IdempotencyScope:
    """The calls of one run. `seed` tells it from every other run, but not from its own repeats."""

    def __init__(
        self, seed: Sequence[object], internals: Internals, event: str, subject_digest: str = ""
    ) -> None:
        self._seed, self._event, self._subject_digest = seed, event, subject_digest
        self._earlier = [each for each in internals.open_calls if each.event == event]
        self._count = 0
        self._open: list[OpenCall] = []
        self.made: list[OutsideCall] = []
        # Commands that may have been tried before, though no open call says so.
        self.in_doubt: set[str] = set()
        self.has_uuid_keys = True

    @classmethod
    def of_event(
        cls, rules: Definition, instance: Instance, internals: Internals, event: Transition, subject: object
    ) -> Self:
        """For one that someone sends or queues. Not by `version`, which a note moves on between two tries."""
        # Taken now, since a handler may change the subject.
        digest = (
            _digest(subject) if subject is not None and not event.join and _can_recur(rules, event) else ""
        )
        seed = (
            instance.uuid,
            instance.last_transition_at,
            event.name,
            internals.call_rounds.get(event.name, 0),
            digest,
        )
        return cls(seed, internals, event.name, digest)

    @property
    def first_tried_at(self) -> datetime | None:
        """When this run was first tried, if it is a repeat."""
        return next((each.first_tried_at for each in self._earlier if self._is_ours(each)), None)

    def _is_ours(self, call: OpenCall) -> bool:
        return call.subject == self._subject_digest and not call.is_refused

    def attempt(self, command: str, request: str, ctx: Context) -> Attempt:
        call, is_repeat = self._next_call(command, request, ctx)
        return Attempt(call.key, is_repeat, self._has_changed(call), partial(self._note, call))

    def _next_call(self, command: str, request: str, ctx: Context) -> tuple[OpenCall, bool]:
        """The call to make, and whether the service may still be working on an earlier try of it."""
        self._count += 1
        earlier = [each for each in self._earlier if (each.command, each.number) == (command, self._count)]
        same = [each for each in earlier if each.request == request] or list(filter(self._is_ours, earlier))
        key = same[0].key if same else uuid_from(*self._seed, command, self._count)
        if ctx.durable is not None and not self.has_uuid_keys:
            key = ctx.durable.idempotency_key
        elif not same and any(each.key == key for each in earlier):
            key = uuid_from(key, request)  # It was refused, and has been put right.
        call = OpenCall(self._event, command, self._count, key, self._subject_digest, request, ctx.now)
        is_unknown = not same and any(each.command == _ANY_COMMAND for each in self._earlier)
        return call, is_unknown or command in self.in_doubt or bool(same and not same[0].is_refused)

    def _has_changed(self, call: OpenCall) -> bool:
        """Whether the service may have acted on another request under this call's key."""
        return any(
            each.key == call.key and each.request != call.request and not each.is_refused
            for each in self._earlier
        )

    def _note(self, call: OpenCall, server: str, status: int | None, is_refused: bool) -> None:
        """Of a call that reached its server, or may have."""
        first = next((each for each in self._earlier if each.key == call.key), call)
        # A service that refuses another request under a key says nothing of the first.
        is_refused = is_refused and first.request == call.request
        self._open.append(replace(first, is_refused=is_refused))
        self.made.append(OutsideCall(call.command, server, status))

    def recall(self, command: str, ctx: Context) -> None:
        """Of a call that an earlier turn of a queued run has made."""
        call, _ = self._next_call(command, "", ctx)
        self._open.append(next((each for each in self._earlier if each.key == call.key), call))

    @property
    def has_calls(self) -> bool:
        return bool(self._open)

    def left_open(self, internals: Internals) -> Internals:
        """The internals after this run has rolled back."""
        if not self._open:
            return internals
        by_key = {each.key: each for each in (*internals.open_calls, *self._open)}
        return replace(internals, open_calls=tuple(by_key.values())[-_MOST_OPEN_CALLS:])


def _can_recur(rules: Definition, event: Transition) -> bool:
    """Whether its success can leave the instance in a state that accepts it again."""
    if event.target_state is None:
        return True

    def entered_next(name: str) -> list[str]:
        return on_enter.destinations if (on_enter := rules.states[name].on_enter) else []

    targets = event.target_state, *(branch.target_state for branch in event.branches)
    return any(event.name in rules.states[name].events for name in reachable(targets, entered_next))


def _digest(subject: object) -> str:
    """An empty form is the same as none. An object that is not JSON counts as its type."""
    try:
        data = snapshot(subject)[1]
    except NotJsonError:
        return type(subject).__name__
    return "" if data == {} else uuid_from(data)


def with_unknown_calls(internals: Internals, event: str, tried_at: datetime) -> Internals:
    """After a run whose process died, or that was cancelled. It may have made any of its calls."""
    if any((each.event, each.command) == (event, _ANY_COMMAND) for each in internals.open_calls):
        return internals
    return replace(
        internals, open_calls=(*internals.open_calls, OpenCall(event, _ANY_COMMAND, 0, "", "", "", tried_at))
    )


def with_calls_closed(internals: Internals, events: Collection[str]) -> Internals:
    rounds = internals.call_rounds | {each: internals.call_rounds.get(each, 0) + 1 for each in events}
    still_open = tuple(each for each in internals.open_calls if each.event not in events)
    return replace(internals, open_calls=still_open, call_rounds=rounds)
