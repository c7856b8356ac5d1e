"""A runtime's options are checked when it is made."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from statedeck import InvalidArgumentError, MemoryStore, RetryPolicy, Runtime

SECOND, MINUTE, HOUR = timedelta(seconds=1), timedelta(minutes=1), timedelta(hours=1)


def test_the_defaults():
    options = Runtime(MemoryStore()).options

    assert options.timeout_retry == RetryPolicy(MINUTE, HOUR, 10)
    assert options.execution_retry == RetryPolicy(SECOND, HOUR, 10)
    assert (options.max_on_enter_depth, options.lease, options.lock_timeout) == (10, 30 * SECOND, 30 * SECOND)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"database": None}, "URL"),
        ({"database": "shop.db"}, "not a URL"),
        ({"database": "mysql://localhost/shop"}, "SQLite or PostgreSQL"),
        ({"clock": object()}, "now"),
        ({"clock": SimpleNamespace(now=datetime.now)}, "time zone"),
        ({"max_on_enter_depth": 0}, "max_on_enter_depth"),
        ({"max_on_enter_depth": True}, "max_on_enter_depth"),
        ({"lease": 30}, "lease must be a timedelta"),
        ({"lock_timeout": timedelta(0)}, "lock_timeout"),
        ({"timeout_retry": {"max_attempts": 0}}, "timeout_retry.max_attempts"),
        ({"timeout_retry": {"max_attempt": 3}}, 'Did you mean "max_attempts"'),
        ({"timeout_retry": RetryPolicy(initial_delay=2 * HOUR)}, "longer than its max_delay"),
        ({"execution_retry": {"max_delay": -SECOND}}, "execution_retry.max_delay"),
        ({"observers": print}, "list of callables"),
        ({"observers": [7]}, "must be callable"),
        ({"on_observer_error": "log"}, "on_observer_error"),
        ({"record_subjects": "no"}, "record_subjects"),
        ({"secret_words": "token"}, "list of strings"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(InvalidArgumentError, match=words):
        Runtime(**{"database": MemoryStore(), **options})
