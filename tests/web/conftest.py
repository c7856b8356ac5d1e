import pytest

from statedeck_web import create_app
from tests.web.support import browser_on, open_shop


@pytest.fixture
def database(request):
    """SQLite, unless the test is marked `on_both_databases`."""
    return request.getfixturevalue(f"{getattr(request, 'param', 'sqlite')}_url")


@pytest.fixture
def runtime(database, open_runtime):
    return open_shop(open_runtime(database))


@pytest.fixture
def client(runtime):
    """A visitor to the app that has no sign-in, who is recorded as "local"."""
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def app(runtime):
    """The app that asks for sign-in."""
    return create_app(runtime)


@pytest.fixture
def order(runtime):
    return runtime.create_instance("shop", {"total": 120}, key="ORD-1").uuid
