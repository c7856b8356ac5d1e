from concurrent.futures import ThreadPoolExecutor

import pytest

from statedeck import InvalidArgumentError
from statedeck.operations.accounts import Accounts

PASSWORD = "correct horse"


@pytest.fixture
def accounts(sqlite_url, open_runtime):
    return Accounts(open_runtime(sqlite_url))


def test_neither_a_password_nor_a_token_is_stored(database_url, open_runtime):
    runtime = open_runtime(database_url)
    accounts = Accounts(runtime)
    accounts.add_user("Ada", PASSWORD, "author")
    token = accounts.create_token("ci", "viewer")

    stored = repr([runtime.store.read(f"SELECT * FROM statedeck_{table}") for table in ("users", "tokens")])

    assert PASSWORD not in stored and token[3:] not in stored
    assert accounts.sign_in("ADA", PASSWORD).identity == ("Ada", "author")
    assert accounts.token_holder(token) == ("token:ci", "viewer")


def test_of_those_racing_for_the_first_account_one_wins(database_url, open_runtime):
    rivals = [Accounts(open_runtime(database_url)) for _ in range(3)]

    with ThreadPoolExecutor(3) as pool:
        codes = set(pool.map(Accounts.setup_code, rivals))
        tries = [
            pool.submit(rival.add_user, f"user {number}", PASSWORD, "admin", only_if_first=True)
            for number, rival in enumerate(rivals)
        ]

    assert len(codes) == 1
    assert sum(isinstance(each.exception(), InvalidArgumentError) for each in tries) == 2
    assert len(rivals[0].users()) == 1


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
        accounts.add_user(name, password, "viewer")

    assert accounts.users() == []


def test_a_name_is_taken_in_any_letter_case(accounts):
    accounts.add_user("Ada", PASSWORD, "viewer")

    with pytest.raises(InvalidArgumentError, match="already a user"):
        accounts.add_user("ada ", PASSWORD, "admin")
