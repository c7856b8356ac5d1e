import json

import pytest
from click.testing import CliRunner

from statedeck.cli import main
from statedeck.operations.schedules import start_due, status_of
from statedeck_web import create_app
from tests.schedules.support import report, unstartable
from tests.web.support import Page, browser_on, segment, signed_in

NAME = "a/b <i>?#%"
PAGE = f"/workflows/{segment(NAME)}"


@pytest.fixture
def runtime(open_runtime, sqlite_url):
    runtime = open_runtime(sqlite_url)
    runtime.publish(report("0 9 * * *", "Asia/Tokyo", name=NAME))
    runtime.publish(report(None, name="plain"))
    return runtime


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


def test_the_page_pauses_and_resumes_without_scripts(client):
    assert "At 09:00 every day (Asia/Tokyo)" in client.page(PAGE).text("schedule")
    assert client.page("/workflows/plain").all("*[@id='schedule']") == []

    paused = Page(client.press(client.page(PAGE), "Pause", reason="<b>Audit</b>"))
    assert "Paused by local" in paused.text("schedule") and "<b>Audit</b>" in paused.text("schedule")

    resumed = Page(client.press(paused, "Resume"))
    assert "2030-01-02 00:00:00 UTC" in resumed.text("schedule-next")
    assert "Resumed the schedule" in client.page("/audit").text("log")


def test_a_viewer_sees_the_schedule_and_cannot_pause_it(runtime):
    viewer = signed_in(create_app(runtime), runtime, "vic", "viewer")
    assert "Pause" not in viewer.page(PAGE).text("schedule")

    refused = viewer.post(f"{PAGE}/schedule/pause", data={"csrf_token": viewer.csrf_token()})

    assert (refused.status_code, status_of(runtime, NAME).status) == (403, "active")


def test_attention_tells_of_a_schedule_that_is_late_or_failing(runtime, client, clock):
    runtime.publish(unstartable())
    clock.advance(minutes=62)
    assert "The schedule of report has been due since" in client.page("/attention").text()

    start_due(runtime)

    assert "context.dueAt" in client.page("/attention").text()
    assert "context.dueAt" in client.page("/").text()
    assert "Attention 1 " in client.page("/batches").text("top")
    assert 'statedeck_schedules{status="failing",workflow="report"} 1.0' in client.get("/metrics").text
    assert "context.dueAt" not in client.page("/attention?workflow=plain").text()
    client.press(client.page("/workflows/report"), "Try now")
    assert status_of(runtime, "report").due_at == clock.now()


def test_the_api_reads_pauses_and_resumes(client):
    url = f"/api/schedules/{segment(NAME)}"
    assert client.get("/api/schedules").json == [client.get(url).json]

    assert client.post(f"{url}/pause", json={"reason": "Audit"}).json == {
        "workflowName": NAME,
        "cron": "0 9 * * *",
        "timezone": "Asia/Tokyo",
        "description": "At 09:00 every day (Asia/Tokyo)",
        "status": "paused",
        "dueAt": None,
        "nextRuns": [],
        "lastRun": None,
        "pause": {"at": "2030-01-01T00:00:00.000Z", "actor": "local", "reason": "Audit"},
        "failure": None,
    }
    assert client.post(f"{url}/resume").json["nextRuns"][0] == "2030-01-02T00:00:00.000Z"
    assert client.post(f"{url}/pause", json={"reason": "x" * 2001}).status_code == 400
    assert client.get(url).json["status"] == "active"
    assert [client.get(f"/api/schedules/{name}").status_code for name in ("plain", "none")] == [404, 404]


def test_the_command_line_lists_pauses_and_resumes(runtime, sqlite_url):
    def schedule(*arguments):
        return CliRunner(env={"STATEDECK_APP": None}).invoke(
            main, ["schedule", *arguments, "--db", sqlite_url]
        )

    assert "paused" in schedule("pause", NAME, "--reason", "Audit").stdout
    assert json.loads(schedule("list", "--json").stdout)[0]["pause"]["reason"] == "Audit"
    assert json.loads(schedule("resume", NAME, "--json").stdout)["status"] == "active"
    assert "Asia/Tokyo" in schedule("list").stdout
    refused = schedule("pause", "plain")
    assert (refused.exit_code, refused.stderr) == (1, 'Error: Version 1 of "plain" has no schedule.\n')
