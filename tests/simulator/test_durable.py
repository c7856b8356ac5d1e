"""Calls, queued events, children and schedules on the Simulate tab."""

import pytest

from statedeck.operations.authoring import scenarios
from statedeck.simulation.scenario_files import run_file
from tests.kit.durable import DELIVERY, PARCEL
from tests.simulator.support import Tab
from tests.web.support import words


@pytest.fixture
def draft(client, drafts):
    made = client.post("/api/drafts", json=DELIVERY, headers={"X-CSRFToken": client.csrf_token()})
    return drafts.get(made.json["id"])


@pytest.fixture
def tab(client, draft):
    return Tab(client, f"/drafts/{draft.id}?tab=simulate")


def publish_parcel(runtime, calls, definition=PARCEL):
    if "book" not in runtime.handlers.commands:
        runtime.command("book")(lambda *_: calls.append("book"))
    runtime.publish(definition)


def test_a_call_gets_the_chosen_status_and_body(tab):
    assert "503" in tab.press("Quote", {"status.quote": "503", "queue": "on"}).text
    tab.post(tab.page.all("form[@aria-label='Clock']")[0].get("action"), action="deadline")
    assert "quote" in words(tab.page.all("*[@id='changes']")[0])

    assert "4711" in tab.press("Quote", {"body.quote": '{"price": 4711}'}).text
    assert "The body that" in tab.press("Quote", {"body.quote": "{"}, status=400).text
    tab.press("Quote", {"status.quote": "404"})
    assert tab.state == "refused"


def test_a_parked_run_is_retried_or_cancelled_and_saved_so(runtime, draft, tab):
    def park():
        tab.press("Pay", {"command.charge": "raises", "queue": "on"})
        assert "is parked" in tab.press("Advance by", {"unit": "hours", "command.charge": "raises"}).text

    park()
    assert "Retry Pay" not in tab.press("Cancel it").text and tab.state == "new"
    park()
    assert "Retry the parked run" in tab.press("Retry Pay").text and tab.state == "paid"

    tab.press("Save scenario", {"name": "Mended"})
    assert [each.status for each in scenarios.check_scenarios(runtime, draft).verdicts] == ["passed"]
    assert scenarios.get_scenario(runtime, draft, "Mended")["expect"]["executed"]["reserve"] == 2
    again = tab.post(tab.page.all("form[@id='start-form']")[0].get("action"), action="retry")
    assert "There is no parked run to retry." in again.text


def test_a_parked_child_is_retried(runtime, calls, draft, client):
    publish_parcel(runtime, calls)
    tab = Tab(client, f"/drafts/{draft.id}?tab=simulate")
    tab.press("Send", {"command.book": "raises"})
    tab.press("Advance by", {"unit": "hours", "command.book": "raises"})

    assert "Choose which" in tab.press("Retry its parked run", status=400).text
    tab.press("Retry its parked run", {"child": "2"})

    first, second = map(words, tab.page.all("ol[@class='children']/li"))
    assert "parked" in first and second.endswith("travelling")


def test_published_children_run_and_go_into_the_file_for_ci(runtime, calls, draft, client, tmp_path):
    publish_parcel(runtime, calls)
    tab = Tab(client, f"/drafts/{draft.id}?tab=simulate")
    tab.press("Send")
    assert "Choose which" in tab.press("Send it", {"event": "Arrive"}, status=400).text
    tab.press("Send it", {"event": "Arrive", "child": "1"})
    tab.press("End in", {"ending": "lost"})
    assert tab.state == "done"
    tab.press("Save scenario", {"name": "One is lost"})

    (file := tmp_path / "ci.yaml").write_text(scenarios.scenario_file(runtime, draft))
    assert [each.status for each in run_file(str(file))] == ["passed"]
    assert (calls, runtime.store.count_instances("parcel")) == ([], {})

    publish_parcel(runtime, calls, PARCEL | {"initialState": "lost", "states": {"lost": {}}})
    assert [each.status for each in scenarios.check_scenarios(runtime, draft).verdicts] == ["failed"]


def test_unpublished_children_end_as_stated(tab):
    assert "parcel (stand-in)" in tab.press("Send").text

    tab.press("End in", {"ending": "lost", "set": '{"item": "vase"}'})

    assert tab.state == "done"
    assert "vase" in words(tab.page.all("*[@id='changes']")[0])


def test_the_api_lists_each_steps_children(client, draft):
    body, headers = {"scenario": {"steps": [{"send": "Send"}]}}, {"X-CSRFToken": client.csrf_token()}

    steps = client.post(f"/api/drafts/{draft.id}/simulate", json=body, headers=headers).json["steps"]

    assert [(child["state"], child["hasEnded"]) for child in steps[1]["children"]] == [("running", False)] * 2


def test_a_scheduled_workflow_starts_at_its_next_occurrence(runtime, calls, client):
    publish_parcel(runtime, calls, PARCEL | {"schedule": {"cron": "30 9 * * *"}})

    tab = Tab(client, "/workflows/parcel/design?tab=simulate")

    assert tab.page.all("*[@id='start-key']")[0].get("value").endswith("T09:30Z")
    assert "scheduledFor" in words(tab.page.all("*[@id='start-metadata']")[0])
