import os

import pytest

from statedeck import MemoryStore
from tests.http.support import SECRET, Service, calling


@pytest.fixture(autouse=True)
def no_ambient_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STATEDECK_HTTP_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def service():
    with Service() as service:
        yield service


@pytest.fixture
def stranger():
    """A second server, which is on no list unless the test puts it there."""
    with Service() as service:
        yield service


@pytest.fixture
def settings(service):
    return {"http_hosts": [service.host], "http_secrets": {"PAY": {"value": SECRET, "hosts": [service.host]}}}


@pytest.fixture
def call(open_runtime, service, settings):
    """Sends an event that makes one call, by default to `service`. Gives its result and the context."""

    def call(path="/", context=None, url=None, **http):
        runtime = open_runtime(MemoryStore(), **settings)
        runtime.register(calling({"url": url or service.url + path, **http}))
        uuid = runtime.create_instance("order", context).uuid
        (result,) = runtime.trigger_event(uuid, "Call").command_results
        return result, runtime.get_instance(uuid).context

    return call
