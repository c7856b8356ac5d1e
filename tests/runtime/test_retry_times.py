"""Jitter and `Retry-After`."""

from datetime import timedelta

import pytest

from statedeck import RetryPolicy
from statedeck.runtime.retries import next_attempt_at
from statedeck.testing import FakeClock

START = FakeClock().now()
POLICY = RetryPolicy(timedelta(seconds=1), timedelta(seconds=8), max_attempts=6)


def waits(failures, asked=None):
    """In seconds, of sixty jobs that fail within 60 microseconds. The first does so on a whole second."""
    error = ConnectionError()
    error.retry_after = asked
    moments = [START + timedelta(microseconds=number) for number in range(60)]
    return [(next_attempt_at(POLICY, failures, now, error) - now).total_seconds() for now in moments]


@pytest.mark.parametrize(("failures", "delay"), [(1, 1), (2, 2), (4, 8), (5, 8)])
def test_jitter_spreads_retries_over_the_second_half_of_the_delay(failures, delay):
    found = waits(failures)

    assert found[0] == max(found) == delay
    assert {int(wait / delay * 10) for wait in found[1:]} == {5, 6, 7, 8, 9}


def test_retry_after_is_the_shortest_wait_and_those_told_together_come_back_apart():
    found = waits(1, timedelta(seconds=30))

    assert found[0] == min(found) == 30
    assert max(found) <= 30.5
    assert len(set(found)) == 60


def test_retry_after_never_shortens_the_delay_and_counts_up_to_a_day():
    assert waits(4, timedelta(0)) == waits(4, "soon") == waits(4)
    assert waits(1, timedelta.max)[0] == 86_400


def test_the_last_failure_has_no_next_attempt():
    assert next_attempt_at(POLICY, 6, START) is None
