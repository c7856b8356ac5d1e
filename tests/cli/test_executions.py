"""Queued events and children on the command line."""

import json
import sys

import pytest

from tests.support.depot import API_KEY, CARD, LABEL_TOKEN


@pytest.fixture
def depot(statedeck, write_app, database_url, monkeypatch):
    write_app(
        "from statedeck.testing import FakeClock\n"
        "from tests.support.depot import TWO_TRIES, Depot\n"
        "clock = FakeClock()\n"
        f"runtime = Runtime({database_url!r}, clock=clock, execution_retry=TWO_TRIES)\n"
        "depot = Depot(runtime, clock)"
    )
    monkeypatch.setenv("STATEDECK_APP", "shop_app")
    statedeck("list")
    depot = sys.modules["shop_app"].depot
    yield depot
    depot.runtime.close()


def test_an_event_is_queued_shown_parked_and_retried(statedeck, depot):
    uuid = depot.parcel("P-1")

    sent = statedeck("send", "P-1", "Ship", "--queue", "--subject", json.dumps({"cardNumber": CARD}))

    assert sent.stdout == f'pending: "Ship", execution {depot.execution(uuid).uuid}\n'
    depot.work("down")
    shown, as_json = statedeck("show", "P-1").stdout, statedeck("show", "P-1", "--json").stdout
    assert '"Ship" is parked' in shown and "reserve (ok)" in shown and "book, attempt 2 of 2" in shown
    assert json.loads(as_json)["execution"]["status"] == "parked"
    assert "retry or cancel" in statedeck("send", "P-1", "Ship", exits=1).stderr
    retried = statedeck("execution", "retry", "P-1", "--json").stdout
    assert [each for each in (API_KEY, CARD, LABEL_TOKEN) if each in shown + as_json + retried] == []
    depot.work()
    assert depot.state(uuid) == "shipped"
    assert "no queued event to cancel" in statedeck("execution", "cancel", "P-1", exits=1).stderr


def test_a_queued_event_is_cancelled_and_a_rejected_one_exits_with_1(statedeck, depot):
    depot.queued("P-1")

    assert statedeck("execution", "cancel", "P-1", "--reason", "Twice").stdout.startswith("cancelled")

    depot.mood = "refuse"
    assert "guard-rejected" in statedeck("send", "P-1", "Ship", "--queue", exits=1).stdout


def test_parent_and_children_are_shown_and_listed(statedeck, depot):
    parent, children = depot.family(2)
    depot.family(1)

    assert "0 of 2 ended; 2 in packed" in statedeck("show", parent).stdout
    assert json.loads(statedeck("show", children[0], "--json").stdout)["parent"] == parent
    assert statedeck("list", "--parent", parent, "--count").stdout == "2\n"
