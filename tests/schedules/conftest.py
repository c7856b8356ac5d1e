import pytest


@pytest.fixture
def database(database_url):
    return database_url
