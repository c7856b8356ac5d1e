import pytest

from statedeck import MemoryStore, Runtime
from statedeck.testing import FakeClock
from tests.support.depot import Depot


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def database(request):
    """What Runtime takes as its first argument, once for each store."""
    return MemoryStore() if request.param == "memory" else request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def open_runtime(clock):
    """Makes runtimes on the test's clock, and closes them afterwards."""
    opened = []

    def open_runtime(database, **options):
        opened.append(Runtime(database, **{"clock": clock, **options}))
        return opened[-1]

    yield open_runtime
    for runtime in opened:
        runtime.close()


@pytest.fixture
def runtime(database, open_runtime):
    return open_runtime(database)


@pytest.fixture
def depot(runtime, clock):
    return Depot(runtime, clock)
