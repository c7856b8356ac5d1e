"""A paused schedule is marked wherever someone would count on it to run."""

import json

import pytest

from statedeck.operations import schedules
from statedeck.operations.authoring.drafts import Drafts
from statedeck_web import create_app
from tests.schedules.support import report
from tests.support.principals import admin
from tests.web.support import browser_on


@pytest.fixture
def runtime(open_runtime, sqlite_url):
    runtime = open_runtime(sqlite_url)
    for name in ("report", "running"):
        runtime.publish(report(name=name))
    schedules.pause(runtime, "report", actor="ana", reason="Year end")
    return runtime


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


def test_the_overview_marks_it(client):
    table = client.page("/").text("workflows")

    assert "report v1 schedule paused" in table and table.count("paused") == 1


def test_the_review_says_that_publishing_does_not_resume_it(client, runtime):
    def review(document):
        draft = Drafts(runtime).create(json.dumps(document), [], admin("local"))
        return client.page(f"/drafts/{draft.id}?tab=review").text("publish")

    assert "Its schedule is paused" in review(report("0 9 * * *")) and "Year end" in review(
        report("0 8 * * *")
    )
    assert "paused" not in review(report(None)) + review(report("0 9 * * *", name="running"))
