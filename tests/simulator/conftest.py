import pytest

from statedeck.operations.authoring.drafts import Drafts
from statedeck_web import create_app
from tests.simulator.support import LOAN, Tab
from tests.web.support import browser_on


@pytest.fixture
def database(request):
    """SQLite, unless the test is marked `on_both_databases`."""
    return request.getfixturevalue(f"{getattr(request, 'param', 'sqlite')}_url")


@pytest.fixture
def calls():
    """Each call of the application's code."""
    return []


@pytest.fixture
def runtime(database, open_runtime, calls):
    runtime = open_runtime(database)
    runtime.command("transfer")(lambda *_: calls.append("transfer"))
    runtime.command("notify", best_effort=True)(lambda *_: calls.append("notify"))
    runtime.guard("isSuspect")(lambda *_: calls.append("isSuspect"))
    runtime.subject("loan")(lambda *_: calls.append("subject"))
    runtime.observer("watch")(lambda *_: calls.append("observer"))
    runtime.publish(LOAN)
    return runtime


@pytest.fixture
def drafts(runtime):
    return Drafts(runtime)


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def tab(client):
    return Tab(client, "/workflows/loan/design?tab=simulate")
