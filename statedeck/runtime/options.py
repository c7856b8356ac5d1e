"""A runtime's settings, checked when it is made."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol

from statedeck import limits
from statedeck.commands.http_client import HttpSettings
from statedeck.engine import RetryPolicy
from statedeck.errors import InvalidArgumentError
from statedeck.masking import Masker
from statedeck.runtime.arguments import positive_integer
from statedeck.text import did_you_mean, quote


class Clock(Protocol):
    def now(self) -> datetime:
        """The time, with a zone."""


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(UTC)


@dataclass(frozen=True)
class Options:
    clock: Clock
    max_on_enter_depth: int
    timeout_retry: RetryPolicy
    execution_retry: RetryPolicy
    lease: timedelta
    lock_timeout: timedelta
    record_subjects: bool
    masker: Masker
    http: HttpSettings
    # Whether retries are spread out. A sandbox keeps the exact delays, whatever its clock shows.
    has_jitter: bool = True

    def __post_init__(self) -> None:
        if not callable(getattr(self.clock, "now", None)):
            raise InvalidArgumentError("clock must be an object with a now() method.")
        self.now()
        positive_integer(self.max_on_enter_depth, "max_on_enter_depth")
        _check_duration(self.lease, "lease")
        _check_duration(self.lock_timeout, "lock_timeout")
        if not isinstance(self.record_subjects, bool):
            raise InvalidArgumentError("record_subjects must be True or False.")

    @property
    def lock_seconds(self) -> float:
        return self.lock_timeout.total_seconds()

    def now(self) -> datetime:
        moment = self.clock.now()
        if not isinstance(moment, datetime) or moment.tzinfo is None:
            raise InvalidArgumentError("clock.now() must return a datetime with a time zone.")
        return moment.astimezone(UTC)  # Where adding a day always adds 24 hours.


def retry_policy(
    given: RetryPolicy | Mapping[str, Any] | None, default: RetryPolicy, name: str
) -> RetryPolicy:
    """The policy that `given` describes; a mapping may leave fields at their default."""
    if isinstance(given, Mapping):
        fields = [field.name for field in dataclasses.fields(RetryPolicy)]
        for key in given.keys() - set(fields):
            raise InvalidArgumentError(f"{name} has no setting {quote(key)}.{did_you_mean(str(key), fields)}")
        given = dataclasses.replace(default, **given)
    policy = default if given is None else given
    if not isinstance(policy, RetryPolicy):
        raise InvalidArgumentError(f"{name} must be a RetryPolicy or a dict of its fields.")
    _check_duration(policy.initial_delay, f"{name}.initial_delay")
    _check_duration(policy.max_delay, f"{name}.max_delay")
    positive_integer(policy.max_attempts, f"{name}.max_attempts")
    if policy.initial_delay > policy.max_delay:
        raise InvalidArgumentError(f"{name}.initial_delay must not be longer than its max_delay.")
    return policy


def masker_for(secret_words: Iterable[str]) -> Masker:
    words = list(secret_words) if isinstance(secret_words, Iterable) else [None]
    if isinstance(secret_words, str) or not all(isinstance(word, str) for word in words):
        raise InvalidArgumentError("secret_words must be a list of strings.")
    return Masker(map(str, words))


def _check_duration(value: object, name: str) -> None:
    if not isinstance(value, timedelta) or not timedelta(0) < value <= timedelta(
        days=366 * limits.DURATION_YEARS
    ):
        raise InvalidArgumentError(
            f"{name} must be a timedelta above zero, up to {limits.DURATION_YEARS} years."
        )
