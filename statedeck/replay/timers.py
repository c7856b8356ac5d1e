"""Whether changed rules would have fired a timeout at another time. The history holds no deadlines."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from statedeck.records import Timer
from statedeck.replay.correspondence import StateEvent, counterparts
from statedeck.replay.results import Finding
from statedeck.text import quote

Timers = Mapping[StateEvent, Timer]


def compare_timers(
    old: Timers,
    new: Timers,
    names: Mapping[str, str],
    stay: tuple[datetime, datetime],
    ending: str,
    fired: StateEvent | None = None,
) -> Iterator[Finding]:
    """For a stay that was ended by the timer `fired`, or by whatever else `ending` words."""
    since, then = stay

    def due(timer: Timer | None) -> datetime | None:
        """A deadline that had passed when it was set is due from that moment."""
        return max(timer.expires_at, since) if timer and timer.expires_at else None

    pairs = counterparts(list(old), list(new), names)
    formerly, old_names = {now: was for was, now in pairs.items()}, {now: was for was, now in names.items()}
    # With a timeout's trigger metadata, someone may have sent the event by hand.
    if fired and fired in old and (was_due := due(old[fired])) and was_due <= then:
        now_due = due(new[pairs[fired]]) if fired in pairs else None
        if finding := _compare_deadlines(_title(fired, old), was_due, now_due, then, None):
            yield finding
    has_had_its_turn = False
    for (state, event), timer in new.items():
        key = formerly.get((state, event))
        if fired is not None and key == fired:
            has_had_its_turn = True
        elif not (has_had_its_turn and due(timer) == then):  # Those due together fire in the order set.
            title = _title(key, old) if key else _title((old_names.get(state, state), event), new)
            if finding := _compare_deadlines(title, due(old[key]) if key else None, due(timer), then, ending):
                yield finding


def _title(timer: StateEvent, among: Timers) -> str:
    state, event = timer
    return f"The timeout {f'{quote(event)} ' if len(among) > 1 else ''}of {quote(state)}"


def _compare_deadlines(
    timeout: str, old: datetime | None, new: datetime | None, then: datetime, ending: str | None
) -> Finding | None:
    """`ending` words what ended the wait at `then`; it is None if the timeout itself did.

    From `old` to `then` no worker took the timeout, so none would have taken one due in that time either.
    """
    if ending is None and (new is None or new > then):
        why = "would not have fired" if new is None else "was not yet due when it fired"
        return Finding("timeout", f"{timeout} {why}.", old, new)
    if new is None or new > then or (old is not None and old <= new):
        return None
    if ending is not None and old is not None and old <= then:
        message = f"{timeout} is due sooner, but it was already overdue and had not fired {ending}."
        return Finding("cannot-tell", message, old, new)
    return Finding("timeout", f"{timeout} would have fired {ending or 'sooner than it did'}.", old, new)
