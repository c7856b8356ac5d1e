"""What happens to a deadline: it fires, fails and backs off, is rearmed or is postponed."""

from datetime import datetime

from msgspec.structs import replace

from statedeck.data import freeze
from statedeck.definition import Definition
from statedeck.engine.context import Effects
from statedeck.engine.run import Run, timer_as_in
from statedeck.engine.step import OnStep, Trigger, trigger, written
from statedeck.errors import InvalidArgumentError
from statedeck.records import Instance, RetryPolicy, TimeoutRetry
from statedeck.text import quote

TIMEOUT_TRIGGER = Trigger(freeze({"source": "timeout"}))
JOIN_TRIGGER = Trigger(freeze({"source": "join"}))


def expire(
    definition: Definition,
    instance: Instance,
    effects: Effects,
    first_tried_at: datetime | None = None,
    *,
    on_step: OnStep | None = None,
) -> Run:
    """Fires the timeout event of the instance's state. The run has no history if there is none any more."""
    event = definition.states[instance.current_state].timeout_event
    if event is None:
        return retimed(_with_deadline(instance, definition, None, effects.now()))
    run = trigger(
        definition, instance, event, TIMEOUT_TRIGGER, effects, None, first_tried_at, on_step=on_step
    )
    if run.rejection is None:
        return run
    # Left armed, a rejected timeout would be due again at every sweep.
    now = effects.now()
    disarmed = replace(_with_deadline(instance, definition, None, now), last_transition_at=now)
    return replace(run, instance=disarmed, timers=[timer_as_in(disarmed)])


def retimed(instance: Instance) -> Run:
    """The run that takes no step, and only changes the timer: that of `rearm` or `postpone`."""
    return Run(instance, timers=[timer_as_in(instance)])


def note_failure(
    earlier: TimeoutRetry | None, error: str, policy: RetryPolicy, now: datetime
) -> TimeoutRetry:
    attempts = earlier.attempts + 1 if earlier else 1
    if attempts >= policy.max_attempts:
        return TimeoutRetry(attempts, error, retry_at=None, parked_at=now)
    return TimeoutRetry(attempts, error, retry_at=now + policy.delay_after(attempts), parked_at=None)


def rearm(definition: Definition, instance: Instance, now: datetime) -> Instance | None:
    """The instance with a failing or disarmed timeout made due again; None if it has neither."""
    if instance.timeout_retry is not None:
        return _with_deadline(instance, definition, instance.expires_at, now)
    if instance.expires_at is None and definition.states[instance.current_state].timeout_event:
        return _with_deadline(instance, definition, now, now)
    return None


def postpone(definition: Definition, instance: Instance, until: datetime, now: datetime) -> Instance:
    if definition.states[instance.current_state].timeout_event is None:
        raise InvalidArgumentError(f"State {quote(instance.current_state)} has no timeout to postpone.")
    return _with_deadline(instance, definition, until, now)


def _with_deadline(
    instance: Instance, definition: Definition, deadline: datetime | None, now: datetime
) -> Instance:
    return replace(written(instance, definition, now), expires_at=deadline, timeout_retry=None)
