import pytest

from statedeck_web import create_app
from tests.web.support import browser_on, open_shop


@pytest.fixture
def runtime(database_url, open_runtime):
    return open_shop(open_runtime(database_url))


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))
