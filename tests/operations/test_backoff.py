"""The sums behind slowing down guesses, and the limits of a password."""

import hashlib
from datetime import timedelta
from functools import partial

import pytest
from werkzeug.security import generate_password_hash

from statedeck import InvalidArgumentError
from statedeck.operations.access import credentials, sign_in_throttle
from statedeck.operations.access.sign_in_throttle import (
    Counter,
    TooManyGuessesError,
    count_guess,
    counters_for,
    forgive,
)
from tests.support.sqlite import prepared_sqlite


@pytest.fixture
def runtime(tmp_path, open_runtime):
    return open_runtime(prepared_sqlite(tmp_path))


def counts(runtime):
    rows = runtime.store.read("SELECT name_hash, source, failures FROM statedeck_guesses")
    return {name + source: failures for name, source, failures in rows}


def counter(name, source, free_tries=5):
    return Counter(name, source, free_tries, longest_wait=300)


@pytest.mark.parametrize(("seconds", "words"), [(90, "90 s"), (91, "2 minutes"), (121, "3 minutes")])
def test_a_refusal_says_how_long_to_wait(seconds, words):
    error = TooManyGuessesError(seconds)

    assert (str(error), error.seconds) == (f"Too many wrong passwords. Try again in {words}.", seconds)


def test_a_stranger_is_counted_by_name_and_by_source_too_and_a_known_browser_only_by_itself():
    name, source, browser = map(credentials.digest, ("ada", "192.0.2.1", "mark"))

    assert counters_for(" Ada", "192.0.2.1", None) == [
        (name, source, 5, 300),
        (name, "", 20, 5),
        ("", source, 50, 5),
    ]
    assert counters_for("ada", "192.0.2.1", "mark") == [(name, browser, 5, 300)]


@pytest.mark.parametrize(
    ("address", "source"),
    [("2001:db8::ffff:ffff:ffff:ffff", "2001:db8::/64"), ("::ffff:192.0.2.1", "192.0.2.1"), ("odd", "odd")],
)
def test_a_source_is_an_address_or_an_ipv6_network(address, source):
    assert counters_for("ada", address, None)[0].source == credentials.digest(source)


def test_the_wait_doubles_after_the_free_tries_up_to_its_most():
    assert [counter("a", "1").wait_after(failures) for failures in (4, 5, 6, 10**9)] == [0, 2, 4, 300]


def test_a_guess_counts_on_its_own_counters_and_the_last_free_one_is_told(runtime):
    count_guess(runtime, [counter("a", "2"), counter("b", "1")])
    mine = [counter("a", "1", free_tries=2), counter("a", "2")]

    assert [count_guess(runtime, mine) for _ in range(2)] == [False, True]
    with pytest.raises(TooManyGuessesError):
        count_guess(runtime, mine)
    assert counts(runtime) == {"a1": 2, "a2": 3, "b1": 1}


def test_a_right_guess_clears_its_own_count_and_takes_only_itself_off_shared_ones(runtime):
    own, used, unused = counter("a", "1"), counter("a", ""), counter("", "1")
    for counters in ([own, used], [own, used], [counter("b", "2")], [own, used, unused]):
        count_guess(runtime, counters)

    forgive(runtime, [own, used, unused])

    assert counts(runtime) == {"a": 2, "b2": 1}


def test_a_reset_forgets_one_name(runtime):
    for name in ("ada", "bo"):
        count_guess(runtime, counters_for(name, "", "mark"))

    sign_in_throttle.forget_name(runtime, "Ada")

    assert list(counts(runtime)) == ["".join(map(credentials.digest, ("bo", "mark")))]


def test_a_count_is_kept_for_an_hour(runtime, clock):
    count_guess(runtime, [counter("a", "1")])
    for time, kept in (({"hours": 1}, True), ({"seconds": 1}, False)):
        clock.advance(**time)
        count_guess(runtime, [counter("b", "2")])

        assert ("a1" in counts(runtime)) == kept


@pytest.mark.parametrize(("later", "wait"), [(-60, 2), (0, 2), (1.5, 1)])
def test_the_wait_runs_down_and_a_clock_that_is_behind_does_not_lengthen_it(
    runtime, open_runtime, tmp_path, clock, later, wait
):
    counters = [counter("a", "1", free_tries=1)]
    count_guess(runtime, counters)
    other_clock = type(clock)(clock.now() + timedelta(seconds=later))

    with pytest.raises(TooManyGuessesError) as refusal:
        count_guess(open_runtime(f"sqlite:///{tmp_path / 'test.db'}", clock=other_clock), counters)

    assert refusal.value.seconds == wait


def test_a_password_has_from_8_to_1000_characters_and_all_of_them_count(monkeypatch):
    quick = partial(generate_password_hash, method="scrypt:256:8:1")
    monkeypatch.setattr(credentials, "generate_password_hash", quick)
    for password in ("x" * 8, "x" * 1_000):
        stored = credentials.hash_password(password)

        assert credentials.password_matches(stored, password)
        assert not credentials.password_matches(stored, password + "x")
    for password in ("x" * 7, "x" * 1_001, "undecodable \udce9"):
        with pytest.raises(InvalidArgumentError, match=r"^The password"):
            credentials.hash_password(password)


def test_text_that_is_not_unicode_still_has_a_digest():
    assert credentials.digest("\udce9") == hashlib.sha256(b"?").hexdigest()
