"""Whether changed rules would have fired a join at another time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from statedeck.definition import Transition
from statedeck.engine import Run
from statedeck.records import HistoryRecord
from statedeck.replay.answers import Answers
from statedeck.replay.correspondence import StateEvent, counterparts
from statedeck.replay.moments import Moment
from statedeck.replay.records import Round
from statedeck.replay.results import Finding
from statedeck.replay.track import Track
from statedeck.text import quote


class Joins:
    """Counts the children that the recorded run has started and not yet joined."""

    def __init__(self, rounds: Sequence[Round]) -> None:
        self._rounds = rounds
        self._round = 0
        # By the region that started them.
        self._children: Counter[str | None] = Counter()

    def note(self, moment: Moment, run: Run, answers: Answers) -> None:
        """`run` is that of the recorded rules."""
        states = moment.rules.states
        if any(each.join for each in run.taken):
            self._children, self._round = Counter(), self._round + 1
        for each in answers.outcomes:
            if each.asked and each.asked.ref.child_workflow:
                started = (each.result.metadata or {}).get("children")
                region = states[each.run.state].region if each.run.state else None
                self._children[region] += started if isinstance(started, int) else 0

    def compare(
        self, old: Track, new: Track, stay: tuple[datetime, datetime], fired: Moment | None
    ) -> Iterator[Finding]:
        was, now = _joins_of(old), _joins_of(new)
        if not (was or now):
            return
        pairs = counterparts(list(was), list(now), new.names)
        old_names = {now: was for was, now in new.names.items()}
        endings = self._rounds[self._round] if self._round < len(self._rounds) else None
        compared = [(key[0], was[key], now[pairs[key]] if key in pairs else None) for key in was]
        added = (key for key in now if key not in pairs.values())
        for state, before, after in [*compared, *((old_names.get(k[0], k[0]), None, now[k]) for k in added)]:
            step = fired.rows[0] if fired and before and fired.trigger == (state, before.name) else None
            wait = Wait(*stay, self._children.total(), endings, step)
            if finding := _compare_joins(quote(state), before, after, wait):
                yield finding


def _joins_of(track: Track) -> Mapping[StateEvent, Transition]:
    active = (track.rules.states[name] for name in track.instance.entered_at)
    return {(state.name, state.join_event.name): state.join_event for state in active if state.join_event}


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
