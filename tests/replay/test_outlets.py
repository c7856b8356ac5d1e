"""Replay from the command line, the API and the designer."""

import json

import pytest

from statedeck.operations.authoring import recent_runs, scenarios
from statedeck.operations.authoring.drafts import Drafts
from statedeck.testing import replay
from statedeck_web import create_app
from tests.cli.conftest import statedeck  # noqa: F401
from tests.replay.support import REFUND, Live, limited, waiting
from tests.support.principals import admin
from tests.web.support import browser_on


@pytest.fixture
def run(request):
    return request.getfixturevalue("statedeck")


def draft_of(live, document):
    return Drafts(live.runtime).create(json.dumps(document), [], admin("local")).id


def client_of(live):
    return browser_on(create_app(live.runtime, open_to_hosts=[]))


def test_the_command_line_exports_a_record_and_exits_with_1_on_a_difference(live, run, tmp_path):
    live.start("Submit", "Approve", key="R-1", email="ada@example.com")
    live.start("Submit", "Approve", amount=50)
    (tmp_path / "strict.json").write_text(json.dumps(limited("context.amount <= 100")))
    (tmp_path / "unknown.json").write_text(json.dumps(limited("subject.ok")))
    run("record", "R-1", "--exclude", "email", "-o", "run.json")

    assert "ada@" not in (tmp_path / "run.json").read_text(encoding="utf-8")
    assert "1 matched" in run("replay", "run.json").output
    assert "2 matched" in run("replay", "--workflow", "refund").output
    assert "R-1: differs\n  Step 2:" in run("replay", "--definition", "strict.json", exits=1).output
    assert "1 matched, 0 differ" in run("replay", "--definition", "strict.json", "--last", 1).output
    failed = json.loads(run("replay", "run.json", "--command", "charge", "fail", "--json", exits=1).output)
    assert [failed["runs"][0][side]["state"] for side in ("expected", "actual")] == ["paid", "failed"]
    assert "1 cannot tell" in run("replay", "run.json", "--definition", "unknown.json").output
    run("replay", "run.json", "--definition", "unknown.json", "--strict", exits=1)
    assert "strict.json: This is not the record" in run("replay", "strict.json", exits=1).output
    run("replay", exits=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_on_windows_is_read(live, run, tmp_path, encoding):
    text = json.dumps(live.start("Submit"), indent=2)
    (tmp_path / "run.json").write_text(text, encoding=encoding, newline="\r\n")

    assert "1 matched" in run("replay", "run.json").output


def test_the_api_gives_a_redacted_record(live):
    live.start("Submit", password="hunter22", email="ada@example.com")

    response = client_of(live).get(f"/api/workflows/{live.uuid}/record?exclude=email")

    assert "hunter22" not in response.text and "ada@" not in response.text
    assert replay(response.json, REFUND).matched


def test_the_report_groups_runs_by_first_difference_and_says_what_it_left_out(database_url, monkeypatch):
    live = Live(database_url)
    for key in "ABCD":
        live.start("Submit", key=key)
    live.start(30, "Submit", *[("Note", {"text": "x"})] * 3)
    live.start()
    monkeypatch.setattr(recent_runs, "MOST_STEPS", 3)
    client, url = client_of(live), f"/api/drafts/{draft_of(live, waiting(24))}/impact"
    live.start("Submit", "Approve")

    report = client.get(url).json
    monkeypatch.setattr(recent_runs, "REPLAY_SECONDS", 0)
    hurried = client.get(url).json["replays"]
    live.runtime.close()

    (change,), (group,) = report["changes"], report["replays"].pop("groups")
    assert (change["state"], change["active"], change["waitedLonger"]) == ("review", 5, 4)
    assert (group["runs"], [each["key"] for each in group["examples"]]) == (4, ["D", "C", "B"])
    assert report["replays"] == {
        "verdict": "differs",
        "recent": 7,
        "replayed": 6,
        "tooLong": 1,
        "matched": 2,
        "differ": 4,
        "cannotTell": 0,
    }
    assert (hurried["recent"], hurried["replayed"]) == (7, 1)


def test_each_count_in_the_report_links_to_the_instances_it_counts(live):
    live.start("Submit", 30, key="LONG-WAIT")
    live.start("Submit", key="SHORT-WAIT")
    client = client_of(live)

    links = client.page(f"/drafts/{draft_of(live, waiting(24))}/impact").links()

    listed = {url: client.page(url).text() for url in links}
    (longer,) = [text for url, text in listed.items() if "olderThan" in url]
    assert "LONG-WAIT" in longer and "SHORT-WAIT" not in longer


def test_the_report_runs_the_saved_scenarios_on_the_draft(live, monkeypatch):
    steps = [{"send": "Submit"}, {"advance": {"hours": 30}}]
    saved = [{"name": name, "steps": steps, "expect": {"state": name}} for name in ("review", "escalated")]
    monkeypatch.setattr(scenarios, "saved_scenarios", lambda *_: saved)

    page = client_of(live).page(f"/drafts/{draft_of(live, waiting(24))}/impact")

    assert "failed review" in page.text() and "passed escalated" in page.text()


def test_publishing_offers_a_migration_while_older_versions_are_active(live):
    live.start("Submit")
    client = client_of(live)

    response = client.press(client.page(f"/drafts/{draft_of(live, waiting(24))}?tab=review"), "Publish")

    assert 'href="/workflows/refund/migrate">Plan a migration</a>' in response.text
