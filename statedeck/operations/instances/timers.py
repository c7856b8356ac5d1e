"""What an operator does to a timer, short of firing it."""

from datetime import datetime, timedelta
from typing import NamedTuple

from statedeck import engine, limits
from statedeck.errors import InvalidArgumentError, StaleInstanceError
from statedeck.principal import Principal
from statedeck.records import Instance, Timer
from statedeck.runtime import Runtime
from statedeck.runtime.services import known_uuid, lock_for_writing


class Which(NamedTuple):
    """Names a timer. What is left out matches any."""

    event: str | None = None
    state: str | None = None

    def matches(self, timer: Timer) -> bool:
        return self.event in (None, timer.event) and self.state in (None, timer.state)


ANY_TIMER = Which()


def change_timeout(
    runtime: Runtime,
    uuid: str,
    postpone: datetime | timedelta | None,
    which: Which = ANY_TIMER,
    *,
    principal: Principal,
    reason: str | None = None,
    expected_version: int | None = None,
) -> Instance:
    """Postpones the earliest timer that matches, to a time or by a span. None rearms all that match."""
    principal.require("operator")
    runtime.catalog.ensure_initialized()
    with runtime.services.transaction() as transaction:
        instance, current_version, _ = runtime.catalog.adopted(
            lock_for_writing(transaction, known_uuid(uuid))
        )
        if expected_version is not None and expected_version != instance.version:
            raise StaleInstanceError(
                instance.uuid,
                instance.current_state,
                instance.version,
                expected_version,
                instance.active_states,
            )
        options = {"event": which.event, "state": which.state, "actor": principal.name, "reason": reason}
        if postpone is None:
            return runtime.rearm_timeout(uuid, **options)
        if isinstance(postpone, timedelta):
            timer = engine.find_timer(runtime.catalog.governing(instance, current_version), instance, *which)
            postpone = postponed_by(timer, postpone, runtime.now())
        return runtime.postpone_timeout(uuid, postpone, **options)


def postponed_by(timer: Timer, span: timedelta, now: datetime) -> datetime:
    """From the deadline or from now, whichever is later."""
    check_span(span)
    return max(now, timer.expires_at or now) + span


def check_span(span: timedelta) -> None:
    if not timedelta() < span <= limits.DURATION:
        raise InvalidArgumentError(f"Postpone by more than zero, and at most {limits.DURATION_YEARS} years.")
