import pytest

from tests.batches.support import Shop


@pytest.fixture
def database(database_url):
    return database_url


@pytest.fixture
def shop(runtime):
    return Shop(runtime)
