"""The header Idempotency-Key on the routes that start instances and send them events."""

import pytest

from statedeck_web import create_app
from tests.web.support import browser_on

ADD = {"commands": [{"name": "add", "set": {"total": "context.total + subject"}}]}
TALLY = {
    "name": "tally",
    "initialState": "a",
    "states": {"a": {"context": {"total": 0}, "events": {"Add": ADD}}},
}
KEY = {"Idempotency-Key": '"k-1"'}


@pytest.fixture
def runtime(database_url, open_runtime):
    runtime = open_runtime(database_url)
    runtime.publish(TALLY)
    return runtime


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


def lose_stored_answers(runtime):
    """As a crash between the action's commit and the answer's would."""
    with runtime.transaction() as connection:
        assert connection.exec_driver_sql("DELETE FROM statedeck_answers").rowcount


@pytest.mark.parametrize(
    "path", ["workflows/{}/events", "workflows/{}/executions", "instances/by-key/tally/T/events"]
)
def test_an_event_with_the_header_runs_once(runtime, client, path):
    uuid = runtime.create_instance("tally", key="T").uuid
    url = f"/api/{path.format(uuid)}/Add"

    first, again, other = (client.post(url, json={"subject": n}, headers=KEY) for n in (5, 5, 6))
    runtime.process_pending_executions()

    assert [each.status_code for each in (first, again, other)] == [201, 201, 422]
    assert first.json == again.json and runtime.get_instance(uuid).context == {"total": 5}


def test_a_start_with_the_header_makes_one_instance_even_after_a_crash(runtime, client):
    first = client.post("/api/workflows", json={"workflowName": "tally"}, headers=KEY)
    lose_stored_answers(runtime)

    again = client.post("/api/workflows", json={"workflowName": "tally"}, headers=KEY)

    assert (again.status_code, again.json) == (201, first.json)
    assert sum(runtime.store.count_instances("tally").values()) == 1


def test_the_start_form_makes_one_instance_even_after_a_crash(runtime, client):
    page = client.page("/workflows/tally/start")
    client.press(page, "Start instance")
    lose_stored_answers(runtime)

    client.press(page, "Start instance")
    assert sum(runtime.store.count_instances("tally").values()) == 1

    client.press(client.page("/workflows/tally/start"), "Start instance")
    assert sum(runtime.store.count_instances("tally").values()) == 2
