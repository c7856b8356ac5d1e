import pytest

from tests.monitor.support import Shop


@pytest.fixture
def runtime(database_url, open_runtime):
    return open_runtime(database_url, timeout_retry={"max_attempts": 2})


@pytest.fixture
def shop(runtime):
    return Shop(runtime)
