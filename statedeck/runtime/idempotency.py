"""Gives a call the same Idempotency-Key whenever its event is tried again, whoever sends it and how.

A key is worked out from the instance and the event, so it survives a crash that records nothing. The subject
counts only for an event that can happen twice in a row, such as a part payment. Of any other only one can
commit, so sending it with another subject is still sending it again.
A run that rolls back also leaves its calls open in the instance's internals. A later run that makes the same
request, or has the same subject, takes over the key of the open call, and the time that its body was made
from. The calls are closed, and the keys move on, when the event commits or the instance enters a state.

Where an instance has a configuration, all of this goes by the active state that declares the event. So a step
in one region changes no key of another.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Self

from msgspec.structs import replace

from statedeck.commands import Attempt
from statedeck.data import NotJsonError, snapshot
from statedeck.engine import Context, Run
from statedeck.records import OutsideCall
from statedeck.runtime.declaring import Offer
from statedeck.runtime.ids import uuid_from
from statedeck.runtime.reach import reach_of
from statedeck.store.durable import Internals, OpenCall

_MOST_OPEN_CALLS = 100
# The command of an open call that stands for all those of a run which left no record of them.
_ANY_COMMAND = ""

Seeds = Mapping[str | None, Sequence[object]]
# An event, and the state that declares it if the instance has a configuration.
Place = tuple[str, str | None]


class IdempotencyScope:
    """The calls of one run. A seed tells it from every other run, but not from its own repeats.

    `seeds` has one for each state that declares the event, or else one for None.
    """

    def __init__(self, seeds: Seeds, internals: Internals, event: str, subject_digest: str = "") -> None:
        self._seeds, self._event, self._subject_digest = seeds, event, subject_digest
        self._earlier = [
            each
            for each in internals.open_calls
            if each.event == event and (each.state is None or None in seeds or each.state in seeds)
        ]
        self._counts: dict[str | None, int] = {}
        self._open: list[OpenCall] = []
        self.made: list[OutsideCall] = []
        # Commands that may have been tried before, though no open call says so.
        self.in_doubt: set[str] = set()
        self.has_uuid_keys = True

    @classmethod
    def of_event(cls, offer: Offer, internals: Internals, subject: object) -> Self:
        """For one that someone sends or queues. Not by `version`, which a note moves on between two tries."""
        _, instance, event, _ = offer
        # Taken now, since a handler may change the subject.
        digest = _digest(subject) if subject is not None and not event.join and _can_recur(offer) else ""
        visits: dict[str | None, datetime] = {None: instance.last_transition_at}
        if instance.configuration is not None:
            visits = {state: instance.configuration.entered_at[state] for state in offer.declarations}
        seeds = {
            state: (instance.uuid, since, name, internals.call_rounds.get(name, 0), digest)
            for state, since in visits.items()
            for name in [_round_name(event.name, state)]
        }
        return cls(seeds, internals, event.name, digest)

    @property
    def first_tried_at(self) -> datetime | None:
        """When this run was first tried, if it is a repeat."""
        return next((each.first_tried_at for each in self._earlier if self._is_ours(each)), None)

    def _is_ours(self, call: OpenCall) -> bool:
        return call.subject == self._subject_digest and not call.is_refused

    def attempt(self, command: str, request: str, ctx: Context, state: str | None) -> Attempt:
        call, is_repeat = self._next_call(command, request, ctx, state)
        return Attempt(call.key, is_repeat, self._has_changed(call), partial(self._note, call))

    def _next_call(
        self, command: str, request: str, ctx: Context, state: str | None
    ) -> tuple[OpenCall, bool]:
        """The call to make, and whether the service may still be working on an earlier try of it."""
        state = state if state in self._seeds else next(iter(self._seeds))
        number = self._counts[state] = self._counts.get(state, 0) + 1
        earlier = [
            each
            for each in self._earlier
            if (each.command, each.number) == (command, number)
            and (state is None or each.state in (None, state))
        ]
        same = [each for each in earlier if each.request == request] or list(filter(self._is_ours, earlier))
        key = same[0].key if same else uuid_from(*self._seeds[state], command, number)
        if ctx.durable is not None and not self.has_uuid_keys:
            key = ctx.durable.idempotency_key
        elif not same and any(each.key == key for each in earlier):
            key = uuid_from(key, request)  # It was refused, and has been put right.
        call = OpenCall(
            self._event, command, number, key, self._subject_digest, request, ctx.now, state=state
        )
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

    def recall(self, command: str, ctx: Context, state: str | None) -> None:
        """Of a call that an earlier turn of a queued run has made."""
        call, _ = self._next_call(command, "", ctx, state)
        self._open.append(next((each for each in self._earlier if each.key == call.key), call))

    @property
    def has_calls(self) -> bool:
        return bool(self._open)

    @property
    def places(self) -> set[Place]:
        """Those that it has made calls for."""
        return {(each.event, each.state) for each in self._open}

    def left_open(self, internals: Internals) -> Internals:
        """The internals after this run has rolled back."""
        if not self._open:
            return internals
        by_key = {each.key: each for each in (*internals.open_calls, *self._open)}
        return replace(internals, open_calls=tuple(by_key.values())[-_MOST_OPEN_CALLS:])


def _can_recur(offer: Offer) -> bool:
    """Whether its success can leave the instance in a state that accepts it again."""
    rules, declarations = offer.definition, offer.declarations
    if len(declarations) > 1:
        return True
    ((state, event),) = declarations.items()
    if not event.targets or not event.reenter or not all(branch.targets for branch in event.branches):
        return True
    return any(
        event.name in each.events for each in reach_of(rules, rules.states[state], event, False).entered
    )


def _digest(subject: object) -> str:
    """An empty form is the same as none. An object that is not JSON counts as its type."""
    try:
        data = snapshot(subject)[1]
    except NotJsonError:
        return type(subject).__name__
    return "" if data == {} else uuid_from(data)


def with_unknown_calls(internals: Internals, event: str, tried_at: datetime, state: str | None) -> Internals:
    """After a run whose process died, or that was cancelled. It may have made any of its calls."""
    unknown = OpenCall(event, _ANY_COMMAND, 0, "", "", "", tried_at, state=state)
    if any(replace(each, first_tried_at=tried_at) == unknown for each in internals.open_calls):
        return internals
    return replace(internals, open_calls=(*internals.open_calls, unknown))


def with_calls_closed(internals: Internals, run: Run, scope: IdempotencyScope | None) -> Internals:
    """After a run that commits. The next calls of what it is done with are new ones, and no repeats."""
    if not (internals.open_calls or (scope and scope.has_calls)) or not run.history or run.rejection:
        return internals
    takers = {each.source for each in run.taken}

    def is_over(event: str, state: str | None) -> bool:
        is_its_event = event == run.history[0].event_name
        if state is None:
            return is_its_event or bool(run.entered)
        is_left = state in run.left or state not in run.instance.entered_at
        return is_left or (is_its_event and not takers.isdisjoint((state, None)))

    closed = {(each.event, each.state) for each in internals.open_calls if is_over(each.event, each.state)}
    closed |= scope.places if scope else set()
    names = sorted(_round_name(*each) for each in closed)
    rounds = internals.call_rounds | {name: internals.call_rounds.get(name, 0) + 1 for name in names}
    still_open = tuple(each for each in internals.open_calls if (each.event, each.state) not in closed)
    return replace(internals, open_calls=still_open, call_rounds=rounds) if closed else internals


def _round_name(event: str, state: str | None) -> str:
    """No name holds a line break."""
    return event if state is None else f"{state}\n{event}"
