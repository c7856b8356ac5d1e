from datetime import timedelta
from email.utils import format_datetime

import pytest

from statedeck import HttpCallError
from tests.http.support import reply


def wait_asked_by(header, service, call):
    service.answers = [reply(429, Retry_After=header)]
    with pytest.raises(HttpCallError) as raised:
        call()
    return raised.value.retry_after


@pytest.mark.parametrize(("header", "seconds"), [("120", 120), ("0", 0), ("1.5", 1.5)])
def test_seconds_are_carried_by_the_error(service, call, header, seconds):
    assert wait_asked_by(header, service, call) == timedelta(seconds=seconds)


@pytest.mark.parametrize(("minutes", "seconds"), [(2, 120), (-2, 0)])
def test_a_date_counts_from_the_call(service, call, clock, minutes, seconds):
    header = format_datetime(clock.now() + timedelta(minutes=minutes), usegmt=True)

    assert wait_asked_by(header, service, call) == timedelta(seconds=seconds)


@pytest.mark.parametrize("header", ["", "soon", "-5", "9" * 400])
def test_nonsense_is_ignored(service, call, header):
    assert wait_asked_by(header, service, call) is None
