"""When work that has failed is tried again. Every kind of job asks here."""

from datetime import datetime, timedelta

from statedeck.errors import (
    CommandFailureError,
    ExpressionError,
    InvalidInputError,
    OnEnterDepthExceededError,
)
from statedeck.records import RetryPolicy
from statedeck.runtime.failures import failure_of

# A service that asks for longer is more likely mistaken than in need of it.
_LONGEST_ASKED = timedelta(days=1)
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def next_attempt_at(
    policy: RetryPolicy,
    failures: int,
    now: datetime,
    error: BaseException | None = None,
    has_jitter: bool = True,
) -> datetime | None:
    """None once the attempts are used up. An error's `retry_after`, a timedelta, is the shortest wait."""
    if failures >= policy.max_attempts:
        return None
    delay = policy.delay_after(failures)
    jitter = delay / 2 * _chance(now) * has_jitter
    asked = getattr(error, "retry_after", None)
    if not isinstance(asked, timedelta):
        return now + delay - jitter
    # All who were refused together were told the same time, so they spread out after it too.
    return now + max(delay - jitter, min(asked, _LONGEST_ASKED) + jitter)


def _chance(now: datetime) -> float:
    """From 0 up to 1, and far apart for moments that are close.

    Taking it from the clock makes a test on a fake one repeatable, with no jitter at all on a whole second.
    """
    return now.microsecond * _GOLDEN_RATIO % 1


def cannot_heal(error: BaseException) -> bool:
    """Whether a queued event would meet it at every attempt, since its rules and its data stay as they are.

    The same error from a handler's own call to the runtime is about other data, which may change.
    """
    failure = failure_of(error)
    is_in_the_rules = isinstance(
        error, CommandFailureError | ExpressionError | InvalidInputError | OnEnterDepthExceededError
    )
    return is_in_the_rules and not (failure and failure.raised_by_handler)
