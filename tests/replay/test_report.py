"""The report never reads as calm when it does not know, and leaves no run out."""

import csv
import json

import pytest

from statedeck.operations.authoring import recent_runs, scenarios
from tests.cli.conftest import statedeck  # noqa: F401
from tests.replay.support import Live, edited, limited
from tests.replay.test_outlets import client_of, draft_of, run  # noqa: F401

KEYS = [f"R-{number}" for number in range(5, 0, -1)]


def approve_five(live):
    for key in reversed(KEYS):
        live.start("Submit", "Approve", key=key)


def warning_on(live, document):
    page = client_of(live).page(f"/drafts/{draft_of(live, document)}/impact")
    return "".join(
        each.get("class") + ": " + page.text("impact-warning") for each in page.all("*[@id='impact-warning']")
    )


def test_runs_that_cannot_be_judged_are_a_warning(live):
    approve_five(live)
    unknown = limited("subject.ok")

    assert warning_on(live, limited("context.amount < 900")) == ""
    assert "notice warning: 5 of 5 recent runs cannot be judged, and may differ." in warning_on(live, unknown)
    replays = client_of(live).get(f"/api/drafts/{draft_of(live, unknown)}/impact").json["replays"]
    assert (replays["verdict"], replays["differ"]) == ("cannot-tell", 0)


@pytest.mark.parametrize(("limit", "left_out"), [("MOST_STEPS", 5), ("REPLAY_SECONDS", 4)])
def test_runs_that_were_left_out_are_a_warning(live, monkeypatch, limit, left_out):
    approve_five(live)
    monkeypatch.setattr(recent_runs, limit, 0)
    harmless = limited("context.amount < 900")

    assert f"{left_out} of 5 recent runs were not replayed" in warning_on(live, harmless)
    report = client_of(live).get(f"/api/drafts/{draft_of(live, harmless)}/impact").json
    assert report["replays"]["verdict"] == "cannot-tell"


def test_scenarios_that_were_not_run_are_a_warning(live, monkeypatch):
    live.start()
    monkeypatch.setattr(scenarios, "saved_scenarios", lambda *_: [{"name": "Never run"}])
    monkeypatch.setattr(scenarios, "CHECK_SECONDS", 0)

    assert "no time to run 1 saved scenario" in warning_on(live, limited("true"))


def test_the_command_line_says_what_it_does_not_know(live, run, tmp_path):  # noqa: F811
    approve_five(live)
    (tmp_path / "unknown.json").write_text(json.dumps(limited("subject.ok")))

    said = run("replay", "--definition", "unknown.json", "--last", 2).output
    document = json.loads(run("replay", "--definition", "unknown.json", "--last", 2, "--json").stdout)

    assert "Not a match: 2 of 2 runs cannot be judged, and may differ." in said
    assert "Only the last 2 instances were replayed." in said
    assert (document["verdict"], document["hasOlder"]) == ("cannot-tell", True)
    assert "Only the last" not in run("replay", "--definition", "unknown.json", "--last", 5).output


def test_every_run_that_differs_is_listed_and_downloaded(database_url):
    live = Live(database_url)
    live.start("Submit", "Approve", key="SMALL", amount=5)
    live.start("Submit", ("Note", {"text": "hi"}), key="=UNSURE")
    approve_five(live)
    stricter = edited({"review.events.Note.guard": {"name": "isNew"}}, limited("context.amount <= 100"))
    client, url = client_of(live), f"/drafts/{draft_of(live, stricter)}/impact"

    page, report = client.page(url), client.get(f"/api{url}").json
    (download,) = [link for link in page.links() if "runs.csv" in link]
    rows = list(csv.DictReader(client.get(download).data.decode("utf-8-sig").splitlines()))
    documents = client.get(f"/api{url}/runs?format=json").json
    live.runtime.close()

    assert all(key in page.text("replays") for key in KEYS)
    assert [each["key"] for each in report["replays"]["groups"][0]["instances"]] == KEYS
    assert [(row["key"], row["verdict"]) for row in rows] == [
        *((key, "differs") for key in KEYS),
        ("'=UNSURE", "cannot-tell"),
    ]
    assert rows[0]["message"].startswith('"Approve" in "review" now is rejected') and rows[0]["step"] == "2"
    assert [each["key"] for each in documents] == [*KEYS, "=UNSURE"]


def test_a_download_names_the_runs_that_it_had_no_time_for(live, monkeypatch):
    approve_five(live)
    monkeypatch.setattr(recent_runs, "DOWNLOAD_SECONDS", 0)

    runs = client_of(live).get(f"/api/drafts/{draft_of(live, limited('false'))}/impact/runs?format=json").json

    assert [each["verdict"] for each in runs] == ["differs", *["not-replayed"] * 4]
