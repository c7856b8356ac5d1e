from concurrent.futures import ThreadPoolExecutor

import pytest

from statedeck import InvalidArgumentError
from statedeck.operations.access.accounts import Accounts
from statedeck.operations.access.sessions import Sessions, Visitor, WrongPasswordError
from statedeck.principal import Principal
from tests.support.principals import ADMIN

PASSWORD = "correct horse"
HERE = Visitor("192.0.2.1")


@pytest.fixture
def accounts(sqlite_url, open_runtime):
    return Accounts(open_runtime(sqlite_url))


def test_no_password_token_or_session_secret_is_stored(database_url, open_runtime):
    runtime = open_runtime(database_url)
    accounts = Accounts(runtime)
    accounts.add_user("Ada", PASSWORD, "author", principal=ADMIN)
    token = accounts.create_token("ci", "viewer", principal=ADMIN)
    session = Sessions(runtime).sign_in("ADA", PASSWORD, HERE)
    with pytest.raises(WrongPasswordError):
        Sessions(runtime).sign_in(PASSWORD, "Ada", HERE)

    tables = ("users", "tokens", "sessions", "guesses", "audit")
    stored = repr([runtime.store.read(f"SELECT * FROM statedeck_{table}") for table in tables])

    assert [secret for secret in (PASSWORD, token[3:], session.secret) if secret in stored] == []
    assert Sessions(runtime).holder(session.secret) == Principal("Ada", "author")
    assert accounts.token_holder(token) == Principal("token:ci", "viewer")


def test_of_those_racing_for_the_first_account_one_wins(database_url, open_runtime):
    rivals = [Accounts(open_runtime(database_url)) for _ in range(3)]

    with ThreadPoolExecutor(3) as pool:
        codes = set(pool.map(Accounts.setup_code, rivals))
        tries = [
            pool.submit(rival.add_first_admin, f"user {number}", PASSWORD)
            for number, rival in enumerate(rivals)
        ]

    assert len(codes) == 1
    assert sum(isinstance(each.exception(), InvalidArgumentError) for each in tries) == 2
    assert len(rivals[0].users(ADMIN)) == 1


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [
        (" ", PASSWORD, "must not be blank"),
        ("token:ci", PASSWORD, "no colon"),
        ("a" * 101, PASSWORD, "at most 100"),
        ("ada", "short", "from 8 to 1,000"),
        ("ada", "long enough \udcff", "not valid Unicode"),
    ],
)
def test_a_bad_name_or_password_is_refused(accounts, name, password, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        accounts.add_user(name, password, "viewer", principal=ADMIN)

    assert accounts.users(ADMIN) == []


def test_a_name_is_taken_in_any_letter_case(accounts):
    accounts.add_user("Ada", PASSWORD, "viewer", principal=ADMIN)

    with pytest.raises(InvalidArgumentError, match="already a user"):
        accounts.add_user("ada ", PASSWORD, "admin", principal=ADMIN)
