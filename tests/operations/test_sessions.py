"""How sessions and tokens end, and how wrong passwords are slowed. Two runtimes stand for two processes."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from werkzeug.security import generate_password_hash

from statedeck import InvalidArgumentError
from statedeck.operations import audit
from statedeck.operations.access import credentials, sessions
from statedeck.operations.access.accounts import LOCK, AccountConflictError, Accounts
from statedeck.operations.access.sessions import Sessions, Visitor, WrongPasswordError
from statedeck.operations.access.sign_in_throttle import TooManyGuessesError
from statedeck.principal import Principal
from statedeck.store.sql import SqlStore
from tests.support.principals import ADMIN, admin
from tests.support.sqlite import prepared_sqlite

PASSWORD, NEW_PASSWORD = "correct horse", "battery staple"
HERE, ELSEWHERE = Visitor("192.0.2.1"), Visitor("198.51.100.1")

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    quick = partial(generate_password_hash, method="scrypt:256:8:1")
    monkeypatch.setattr(credentials, "generate_password_hash", quick)
    monkeypatch.setattr(sessions, "decoy_hash", partial(quick, "decoy"))


@pytest.fixture
def sqlite_url(tmp_path):
    return prepared_sqlite(tmp_path)


@pytest.fixture
def runtime(database_url, open_runtime):
    return open_runtime(database_url)


@pytest.fixture
def accounts(runtime):
    accounts = Accounts(runtime)
    accounts.add_user("root", PASSWORD, "admin", principal=ADMIN)
    accounts.add_user("Ada", PASSWORD, "author", principal=ADMIN)
    return accounts


@pytest.fixture
def door(accounts, database_url, open_runtime):
    return Sessions(open_runtime(database_url))


def guess(door, name="ada", visitor=HERE, times=1):
    for _ in range(times):
        with pytest.raises(WrongPasswordError):
            door.sign_in(name, "wrong horse", visitor)


def wait_for(door, name="ada", visitor=HERE):
    with pytest.raises(TooManyGuessesError) as refusal:
        door.sign_in(name, PASSWORD, visitor)
    return refusal.value.seconds


def log(runtime, role="admin", **asked):
    entries = audit.find_entries(runtime, audit.Filter(**asked), Principal("root", role)).entries
    return [(entry.actor, entry.action, entry.detail.get("name")) for entry in reversed(entries)]


@pytest.mark.parametrize(
    "change",
    [
        lambda accounts: accounts.set_role("ADA", "viewer", principal=ADMIN),
        lambda accounts: accounts.set_role("ADA", "admin", principal=ADMIN),
        lambda accounts: accounts.set_password("ADA", NEW_PASSWORD, principal=ADMIN),
        lambda accounts: [
            accounts.remove_user("ADA", principal=ADMIN),
            accounts.add_user("Ada", PASSWORD, "author", principal=ADMIN),
        ],
    ],
    ids=["a lower role", "a higher role", "a new password", "removal, though the name is used again"],
)
def test_a_users_sessions_and_tokens_and_nobody_elses_end_with(accounts, door, change):
    secrets = [door.sign_in(name, PASSWORD, HERE).secret for name in ("ada", "ada", "root")]
    tokens = [
        accounts.create_token(f"of {owner}", "author", owner=owner, principal=ADMIN)
        for owner in ("ada", "root", None)
    ]

    change(accounts)

    assert [bool(door.holder(secret)) for secret in secrets] == [False, False, True]
    assert [bool(accounts.token_holder(token)) for token in tokens] == [False, True, True]


def test_signing_out_ends_one_session_and_signing_out_everywhere_spares_tokens(accounts, door):
    first, second, third = (door.sign_in("ada", PASSWORD, HERE).secret for _ in range(3))
    token = accounts.create_token("ci", "viewer", owner="ada", principal=ADMIN)

    door.sign_out(first)
    accounts.set_role("ada", "author", principal=ADMIN)  # The one that she has.
    assert (door.holder(first), door.holder(second)) == (None, Principal("Ada", "author"))
    accounts.end_sessions("ada", principal=ADMIN)

    assert (door.holder(second), door.holder(third)) == (None, None)
    assert accounts.token_holder(token)


def test_a_session_lasts_fourteen_days_and_is_then_cleared_away(runtime, door, clock):
    secret = door.sign_in("ada", PASSWORD, HERE).secret

    clock.advance(days=14, seconds=-1)
    door.sign_in("root", PASSWORD, HERE)
    assert door.holder(secret)
    clock.advance(seconds=1)
    assert door.holder(secret) is None

    door.sign_in("root", PASSWORD, HERE)
    assert (
        list(map(tuple, runtime.store.read("SELECT folded_name FROM statedeck_sessions"))) == [("root",)] * 2
    )


def test_a_password_that_is_reset_while_it_is_checked_opens_no_session(accounts, door):
    checked = accounts.get_user("ada")
    accounts.set_password("ada", NEW_PASSWORD, principal=ADMIN)

    with pytest.raises(WrongPasswordError):
        door.begin(checked, HERE)


@on_sqlite
def test_a_password_that_is_reset_while_it_is_changed_stays_reset(accounts, door, monkeypatch):
    def reset_meanwhile(password):
        accounts.set_password("ada", NEW_PASSWORD, principal=ADMIN)
        return credentials.hash_password(password)

    monkeypatch.setattr(sessions, "hash_password", reset_meanwhile)

    with pytest.raises(WrongPasswordError, match=r"^That name and password do not match an account\.$"):
        door.change_password(Principal("Ada", "author"), PASSWORD, "her own choice", HERE)
    assert door.sign_in("ada", NEW_PASSWORD, HERE)


@on_sqlite
def test_every_write_takes_its_turn_under_a_named_lock(door, monkeypatch):
    """SQLite has one writer anyway. On PostgreSQL, nothing else keeps a reset and a sign-in apart."""
    names, writing = set(), SqlStore.writing
    monkeypatch.setattr(SqlStore, "writing", lambda store, lock: names.add(lock) or writing(store, lock))

    door.sign_out(door.change_password(Principal("Ada", "author"), PASSWORD, NEW_PASSWORD, HERE).secret)

    assert names == {LOCK, "Password guesses"}


@on_sqlite
def test_secrets_and_marks_are_long_and_never_repeat_and_each_visit_is_audited(runtime, door):
    first, second = (door.sign_in("ada", PASSWORD, HERE) for _ in range(2))
    door.sign_out(first.secret)
    guess(door, visitor=ELSEWHERE._replace(mark="\udce9."), times=5)

    assert len({*first, *second}) == 4
    assert (len(first.secret), len(first.mark)) == (43, 32 + 1 + 64)
    entries = audit.find_entries(runtime, audit.Filter(), ADMIN).entries
    assert [entry.detail for entry in entries[:3]] == [
        {"name": "Ada", "address": ELSEWHERE.address},
        {},
        {"address": HERE.address},
    ]


@on_sqlite
def test_a_known_browser_has_a_count_of_its_own(door):
    known, other = (HERE._replace(mark=door.sign_in("ada", PASSWORD, HERE).mark) for _ in range(2))

    guess(door, visitor=known, times=5)

    assert wait_for(door, visitor=known) == 2
    assert door.sign_in("ada", PASSWORD, other)
    assert door.sign_in("ada", PASSWORD, HERE)


@on_sqlite
def test_an_altered_mark_earns_no_more_tries(door):
    mark = door.sign_in("ada", PASSWORD, HERE).mark
    guess(door, times=5)

    assert wait_for(door, visitor=HERE._replace(mark=f"0{mark}")) == 2


@on_sqlite
def test_a_token_cannot_outrank_its_owner(accounts):
    with pytest.raises(InvalidArgumentError, match="cannot own a token for admin"):
        accounts.create_token("ci", "admin", owner="ada", principal=ADMIN)

    assert accounts.tokens(ADMIN) == []


def test_of_two_admins_who_depose_each_other_at_once_one_remains(accounts, database_url, open_runtime):
    rival = Accounts(open_runtime(database_url))
    accounts.set_role("ada", "admin", principal=ADMIN)

    with ThreadPoolExecutor(2) as pool:
        tries = [
            pool.submit(accounts.remove_user, "ada", principal=ADMIN),
            pool.submit(rival.set_role, "root", "viewer", principal=admin("Ada")),
        ]

    assert {type(each.exception()) for each in tries} == {type(None), AccountConflictError}
    assert [user.role for user in accounts.users(ADMIN)].count("admin") == 1


def test_the_wait_doubles_from_the_fifth_wrong_password_up_to_five_minutes(runtime, door, clock):
    waits = []
    guess(door, times=4)
    for _ in range(10):
        guess(door, " ADA")
        waits.append(wait_for(Sessions(runtime)))
        clock.advance(seconds=waits[-1])

    assert waits == [2, 4, 8, 16, 32, 64, 128, 256, 300, 300]
    assert door.sign_in("ada", PASSWORD, HERE)
    guess(door, times=5)
    assert wait_for(door) == 2


def test_guesses_sent_together_get_no_more_tries(runtime, door):
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(each.sign_in, "ada", "wrong", HERE) for each in [door, Sessions(runtime)] * 6]

    kinds = [type(each.exception()) for each in tries]
    assert (kinds.count(WrongPasswordError), kinds.count(TooManyGuessesError)) == (5, 7)


@on_sqlite
def test_an_unknown_name_is_slowed_alike_and_is_not_written_down(runtime, door):
    guess(door, "nobody", times=5)
    guess(door, "ada", times=5)

    assert wait_for(door, "nobody") == wait_for(door, "ada")
    assert log(runtime, action="slow_sign_in") == [(None, "slow_sign_in", name) for name in (None, "Ada")]


@on_sqlite
@pytest.mark.parametrize(
    ("guesser", "same", "other"),
    [
        ("192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"),
        ("2001:db8::1", "2001:db8::ffff:2", "2001:db8:0:1::1"),
    ],
)
def test_one_sources_guesses_do_not_lock_the_user_out_elsewhere(door, guesser, same, other):
    guess(door, visitor=Visitor(guesser), times=5)

    assert door.sign_in("ada", PASSWORD, Visitor(other))
    assert wait_for(door, visitor=Visitor(same)) == 2


@on_sqlite
def test_guesses_from_many_places_slow_all_but_a_browser_that_knew_this_password(door, clock):
    mark, foreign_mark = (door.sign_in(name, PASSWORD, HERE).mark for name in ("ada", "root"))
    for number in range(25):
        clock.advance(seconds=5)
        guess(door, visitor=Visitor(f"203.0.113.{number}"))

    assert door.sign_in("ada", PASSWORD, HERE._replace(mark=mark))
    assert [wait_for(door, visitor=HERE._replace(mark=each)) for each in ("", foreign_mark, "é.")] == [5] * 3


@on_sqlite
def test_one_source_that_tries_many_names_is_slowed_though_it_signs_in_between(door):
    for number in range(50):
        door.sign_in("root", PASSWORD, HERE)
        guess(door, f"user {number}")

    assert wait_for(door) == 2
    assert door.sign_in("ada", PASSWORD, ELSEWHERE)


@on_sqlite
def test_guesses_are_forgotten_after_an_hour_or_a_reset(accounts, door, clock):
    guess(door, times=5)
    clock.advance(hours=1, seconds=1)
    guess(door, times=5)

    accounts.set_password("ada", NEW_PASSWORD, principal=ADMIN)

    assert door.sign_in("ada", NEW_PASSWORD, HERE)


def test_each_change_is_audited_for_admins_alone(runtime, accounts, door):
    accounts.create_token("ci", "viewer", owner="ada", principal=admin("root"))
    accounts.set_role("ada", "viewer", principal=admin("root"))
    accounts.set_password("ada", NEW_PASSWORD, principal=admin("root"))
    door.sign_out(door.change_password(Principal("Ada", "author"), NEW_PASSWORD, PASSWORD, HERE).secret)
    guess(door, times=5)
    accounts.end_sessions("ada", principal=admin("root"))
    accounts.remove_user("ada", principal=admin("root"))
    with pytest.raises(AccountConflictError, match="last admin"):
        accounts.remove_user("root", principal=admin("root"))

    assert log(runtime) == [
        ("root", "add_user", "root"),
        ("root", "add_user", "Ada"),
        ("root", "create_token", "ci"),
        ("root", "set_role", "Ada"),
        ("root", "revoke_token", "ci"),
        ("root", "reset_password", "Ada"),
        ("Ada", "change_password", "Ada"),
        ("Ada", "sign_in", None),
        ("Ada", "sign_out", None),
        (None, "slow_sign_in", "Ada"),
        ("root", "end_sessions", "Ada"),
        ("root", "remove_user", "Ada"),
    ]
    assert log(runtime, "author") == log(runtime, "author", action="sign_in") == []
