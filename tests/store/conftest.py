import pytest

from tests.store.shop import stock


@pytest.fixture
def open_shop(open_runtime):
    return lambda database, **options: stock(open_runtime(database, **options))


@pytest.fixture
def shop(database_url, open_shop):
    """A runtime with the order workflow, once for each SQL database."""
    return open_shop(database_url)
