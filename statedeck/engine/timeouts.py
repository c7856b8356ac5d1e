"""What happens to a deadline: it fires, fails and backs off, is rearmed or is postponed."""

from datetime import datetime
from operator import itemgetter

from msgspec.structs import replace

from statedeck.data import freeze
from statedeck.definition import Definition, Transition
from statedeck.engine.context import Effects
from statedeck.engine.position import Position, only_timer
from statedeck.engine.recording import OnStep
from statedeck.engine.run import Run, TimerChange, Trigger
from statedeck.engine.step import trigger, written
from statedeck.errors import InvalidArgumentError
from statedeck.records import Instance, RetryPolicy, TimeoutRetry, Timer, first_due
from statedeck.text import quote, quote_all

TIMEOUT_TRIGGER = Trigger(freeze({"source": "timeout"}))
JOIN_TRIGGER = Trigger(freeze({"source": "join"}))


def timers_of(definition: Definition, instance: Instance) -> list[Timer]:
    """Those of the active states, disarmed ones too."""
    return list(Position(definition, instance).timers.values())


def next_timer(definition: Definition, instance: Instance) -> Timer | None:
    """The one that is due first. Of those due together, it is the one that was set first."""
    if instance.configuration is not None:
        return first_due(instance)
    timer = only_timer(definition.states[instance.current_state], instance)
    return timer if timer.due_at else None


def event_of(definition: Definition, timer: Timer) -> Transition | None:
    """None if, under the policy "latest", the timer has outlived its timeout."""
    event = definition.states[timer.state].events.get(timer.event)
    return event if event is not None and event.timeout is not None else None


def expire(
    definition: Definition,
    instance: Instance,
    effects: Effects,
    first_tried_at: datetime | None = None,
    *,
    timer: Timer | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Fires a timer, by default the next. The run has no history if its timeout is gone."""
    timer = timer or next_timer(definition, instance) or timers_of(definition, instance)[0]
    if (event := event_of(definition, timer)) is None:
        position = Position(definition, instance)
        del position.timers[timer.state, timer.event]
        cleared = position.put_in(written(instance, definition, effects.now()))
        return Run(cleared, timers=[TimerChange(timer.state, timer.event, None)])
    run = trigger(
        definition,
        instance,
        event,
        TIMEOUT_TRIGGER,
        effects,
        None,
        first_tried_at,
        is_alone=True,
        on_step=on_step,
    )
    if run.rejection is None:
        return run
    # Left armed, a rejected timeout would be due again at every sweep.
    now = effects.now()
    disarmed = _retimed(
        definition, replace(instance, last_transition_at=now), now, Timer(timer.state, timer.event, None)
    )
    return replace(run, instance=disarmed.instance, timers=disarmed.timers)


def with_timers(definition: Definition, instance: Instance, *timers: Timer) -> Instance:
    """Each replaces the timer of its state and event. This does not count as a write."""
    position = Position(definition, instance)
    for timer in timers:
        position.set(timer)
    return position.put_in(instance)


def note_failure(
    earlier: TimeoutRetry | None, error: str, policy: RetryPolicy, now: datetime
) -> TimeoutRetry:
    attempts = earlier.attempts + 1 if earlier else 1
    if attempts >= policy.max_attempts:
        return TimeoutRetry(attempts, error, retry_at=None, parked_at=now)
    return TimeoutRetry(attempts, error, retry_at=now + policy.delay_after(attempts), parked_at=None)


def rearm(
    definition: Definition,
    instance: Instance,
    now: datetime,
    event_name: str | None = None,
    state: str | None = None,
) -> Run | None:
    """Makes each failing or disarmed timer due again, of that event and state. None if there is neither."""
    rearmed = [
        replace(timer, expires_at=timer.expires_at or now, retry=None)
        for timer in timers_of(definition, instance)
        if event_name in (None, timer.event) and state in (None, timer.state)
        if timer.retry is not None or (timer.expires_at is None and event_of(definition, timer))
    ]
    return _retimed(definition, instance, now, *rearmed) if rearmed else None


def find_timer(
    definition: Definition, instance: Instance, event_name: str | None = None, state: str | None = None
) -> Timer:
    """The one of that event or, with none given, the one with the earliest deadline."""
    timers = [timer for timer in timers_of(definition, instance) if event_of(definition, timer)]
    if not timers:
        raise InvalidArgumentError(f"State {quote(instance.current_state)} has no timeout to postpone.")
    named = [timer for timer in timers if event_name in (None, timer.event) and state in (None, timer.state)]
    if not named:
        asked = " ".join(
            [*([quote(event_name)] if event_name else []), *([f"of {quote(state)}"] if state else [])]
        )
        running = quote_all(dict.fromkeys(timer.event for timer in timers))
        raise InvalidArgumentError(f"No timeout {asked} is running. The instance has {running}.")
    if event_name is not None and len(named) > 1:
        states = quote_all(timer.state for timer in named)
        raise InvalidArgumentError(
            f"{quote(event_name)} is a timeout of {states}. Say which state's you mean."
        )
    armed = [(timer.expires_at, timer) for timer in named if timer.expires_at]
    return min(armed, key=itemgetter(0))[1] if armed else named[0]


def postpone(definition: Definition, instance: Instance, timer: Timer, until: datetime, now: datetime) -> Run:
    return _retimed(
        definition, instance, now, replace(timer, expires_at=until, retry=None, is_postponed=True)
    )


def _retimed(definition: Definition, instance: Instance, now: datetime, *timers: Timer) -> Run:
    """The run that takes no step, and only changes timers."""
    after = with_timers(definition, written(instance, definition, now), *timers)
    return Run(after, timers=[TimerChange(timer.state, timer.event, timer.expires_at) for timer in timers])
