"""Whether changed rules would have fired a join at another time, or done otherwise with a child."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from statedeck.definition import Definition, State, Transition
from statedeck.definition.children import on_parent_end
from statedeck.engine import Run
from statedeck.records import Children, HistoryRecord, Instance, OnParentEnd
from statedeck.replay.correspondence import StateEvent, counterparts
from statedeck.replay.moments import Moment
from statedeck.replay.records import Round
from statedeck.replay.results import Finding
from statedeck.replay.track import Track
from statedeck.runtime import join_state
from statedeck.store.durable import NO_INTERNALS
from statedeck.text import quote


class _Started(NamedTuple):
    command: str
    round: int
    on_parent_end: OnParentEnd


class _Family:
    """The children of one track, in the rounds that the runtime would put them in."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self.started: list[_Started] = []
        # The rounds that a join has seen to their end.
        self.finished: set[int] = set()
        self._counts: Counter[int] = Counter()
        self._internals = NO_INTERNALS
        self._joining: Sequence[State] = ()
        self._last: tuple[Definition, Instance] | None = None

    @property
    def joins(self) -> Mapping[StateEvent, State]:
        return {(state.name, state.join_event.name): state for state in self._joining if state.join_event}

    def rounds_of(self, state: State) -> list[int]:
        awaited = join_state.awaited_rounds(self.track.rules, self._internals.join_state, state)
        return [number for number in awaited if self._counts[number]]

    def count(self, rounds: Sequence[int]) -> int:
        return sum(self._counts[number] for number in rounds)

    def note(self, moment: Moment, run: Run) -> None:
        rules, before = self.track.rules, self._last
        self._last = rules, run.instance
        self._joining = join_state.joining_states(rules, run.instance)
        if moment.kind == "migration" and before:
            self._internals = join_state.migrated(self._internals, *before, rules, run)
            return
        for event in run.taken if moment.kind == "join" else ():
            if event.join == "all" and event.source:
                self.finished.update(self.rounds_of(rules.states[event.source]))
        started = list(_children_in(rules, run))
        run = replace(run, children=[children for children, _ in started])
        self._internals = join_state.after_run(
            self._internals, rules, run, lambda number: number in self._counts
        )
        for children, count in started:
            joins, number = join_state.with_round_for(self._internals.join_state, children.region)
            self._internals = replace(self._internals, join_state=joins)
            self._counts[number] += count
            self.started.append(_Started(children.command, number, children.on_parent_end))


def has_children(rules: Definition) -> bool:
    return rules.has_joins or any(ref.child_workflow for ref in rules.commands)


def _children_in(rules: Definition, run: Run) -> Iterator[tuple[Children, int]]:
    """A record has how many each command started, and not their contexts."""
    starting = {ref.name: ref for ref in rules.commands if ref.child_workflow}
    for row in run.history:
        for command, result in zip(row.details.commands, row.command_results, strict=True):
            count = (result.metadata or {}).get("children")
            if command.name in starting and isinstance(count, int) and count:
                region = rules.states[command.state].region if command.state else None
                fate = on_parent_end(starting[command.name]) or "leave"
                yield Children("", [], region, on_parent_end=fate, command=command.name), count


class Joins:
    """Follows the children of the recorded and of the changed rules side by side."""

    def __init__(self, rounds: Sequence[Round], old: Track, new: Track) -> None:
        self._rounds = rounds
        self._old, self._new = _Family(old), _Family(new)

    def note(self, moment: Moment, old: Run, new: Run) -> None:
        self._old.note(moment, old)
        self._new.note(moment, new)

    def compare(self, stay: tuple[datetime, datetime], fired: Moment | None) -> Iterator[Finding]:
        was, now, names = self._old.joins, self._new.joins, self._new.track.names
        if not (was or now):
            return
        pairs = counterparts(list(was), list(now), names)
        for key, state in was.items():
            step = fired.rows[0] if fired and fired.trigger == key else None
            twin, rounds = now[pairs[key]] if key in pairs else None, self._old.rounds_of(state)
            counts = self._old.count(rounds), twin and self._new.count(self._new.rounds_of(twin))
            if twin and counts[0] != counts[1]:
                yield Finding("join", f"The join of {quote(state.name)} now awaits other children.", *counts)
            wait = Wait(*stay, counts[0], self._endings(rounds), step)
            if finding := _compare_joins(
                quote(state.name), state.join_event, twin.join_event if twin else None, wait
            ):
                yield finding
        old_names = {now: was for was, now in names.items()}
        for state in (state for key, state in now.items() if key not in pairs.values()):
            rounds = self._new.rounds_of(state)
            wait = Wait(*stay, self._new.count(rounds), self._endings(rounds), None)
            if finding := _compare_joins(
                quote(old_names.get(state.name, state.name)), None, state.join_event, wait
            ):
                yield finding

    def compare_parent_ends(self, ended_at: datetime) -> Iterator[Finding]:
        """A changed `onParentEnd` matters only to a child that was still running when its parent ended."""
        for was, now in zip(self._old.started, self._new.started, strict=False):
            if was.on_parent_end == now.on_parent_end or was.round in self._old.finished:
                continue
            change, endings = (
                f"The onParentEnd of {quote(now.command)} has changed",
                self._endings([was.round]),
            )
            is_alone = sum(each.round == was.round for each in self._old.started) == 1
            if endings and endings.all_ended_at and endings.all_ended_at < ended_at:
                continue
            if endings and is_alone and (endings.all_ended_at is None or endings.all_ended_at > ended_at):
                yield Finding("commands", f"{change}, and a child was still running at the end.")
            else:
                yield Finding("cannot-tell", f"{change}, and a child may have been running at the end.")

    def _endings(self, numbers: Sequence[int]) -> Round | None:
        """Of these rounds as one. None if the record lacks any."""
        if not numbers or max(numbers) >= len(self._rounds):
            return None
        rounds = [self._rounds[number] for number in numbers]
        lasts = [each.all_ended_at for each in rounds if each.all_ended_at]
        return Round(
            sum(each.children for each in rounds),
            min((each.first_ended_at for each in rounds if each.first_ended_at), default=None),
            max(lasts) if len(lasts) == len(rounds) else None,
        )


class Wait(NamedTuple):
    """A stay in a state, with that many children started since the last join."""

    since: datetime
    until: datetime
    children: int
    endings: Round | None
    # The step of the join, if that is what ended the stay.
    fired: HistoryRecord | None


def _compare_joins(state: str, was: Transition | None, now: Transition | None, wait: Wait) -> Finding | None:
    if now is None:
        return Finding("join", f"{state} no longer has a join.") if wait.fired else None
    if was is None:
        if wait.children == 0:
            return Finding("join", f"{state} now has a join, which fires at once with no child to wait for.")
        return _compare_earlier_join(f"{state} now has a join", None, now.join, wait)
    if wait.fired and was.name != now.name:
        message = f"The join of {state} is now {quote(now.name)}, not {quote(was.name)}."
        return Finding("join", message, was.name, now.name)
    if was.join == now.join or wait.children < 2:
        return None
    change = f"The join of {state} now waits for {now.join}"
    if now.join == "any":
        return _compare_earlier_join(change, was.join, now.join, wait)
    if wait.fired is None:  # Where not one child had ended, all of them had not either.
        return None
    if not isinstance(ended := wait.fired.details.subject, list):
        return Finding("cannot-tell", f"{change}, and its subject was not recorded.", was.join, now.join)
    message = f"{change}, but only {len(ended)} of {wait.children} children had ended when it fired."
    return Finding("join", message, was.join, now.join) if len(ended) < wait.children else None


def _compare_earlier_join(change: str, was: str | None, now: str | None, wait: Wait) -> Finding | None:
    """For a join that is new, or that waited for all. Of two things at one instant, neither came first."""
    if wait.endings is None or wait.endings.children != wait.children:
        return Finding("cannot-tell", f"{change}, and the record does not say when children ended.", was, now)
    due = wait.endings.first_ended_at if now == "any" else wait.endings.all_ended_at
    was_due = wait.endings.all_ended_at if was else None
    if due is None or due > wait.until or (was_due is not None and was_due < wait.since):
        return None
    if was_due is not None and was_due < wait.until and wait.fired is None:
        return Finding("cannot-tell", f"{change}, but it was already due and had not fired.", was, now)
    if max(due, wait.since) < min(wait.until, was_due or wait.until):
        ended = "first" if now == "any" else "last"
        return Finding(
            "join", f"{change}, so it would have fired once the {ended} child had ended.", was, now
        )
    return Finding("cannot-tell", f"{change}, and the record does not say what came first.", was, now)
