"""The review and a replay know what a migration does to a deadline."""

from datetime import timedelta

import pytest

from statedeck.operations.instances import migrating
from statedeck.testing import replay
from tests.replay.support import Live, edited, renamed
from tests.replay.test_outlets import client_of, draft_of

REMIND = {"commands": [{"name": "remind", "set": {"reminded": "true"}}]}


def reminding(hours):
    return edited({"review.events.Escalate": REMIND | {"timeout": {"afterHours": hours}}})


@pytest.fixture
def lopsided(database_url):
    """Five have been in review for over a day, and only PLAIN and NOTED have waited that long."""
    live = Live(database_url)
    live.start("Submit", 18, definition=reminding(48), key="REMINDED")
    live.start("Submit", definition=reminding(48), key="PLAIN")
    for key in ("POSTPONED-1", "POSTPONED-2"):
        live.start("Submit", definition=reminding(48), key=key)
        live.runtime.postpone_timeout(live.uuid, live.clock.now() + timedelta(days=7))
    live.start("Submit", 30, "sweep", ("Note", {"text": "x"}), 1, definition=reminding(48), key="NOTED")
    live.start("Submit", definition=reminding(48), key="FRESH")
    yield live
    live.runtime.close()


def test_the_review_counts_those_that_a_migration_then_makes_due(lopsided):
    draft = renamed(reminding(24), "review", "checking")
    client, runtime = client_of(lopsided), lopsided.runtime
    url = f"/drafts/{draft_of(lopsided, draft)}/impact"

    counted = [
        each["waitedLonger"] for each in client.get(f"/api{url}").json["changes"] if "waitSeconds" in each
    ]
    text = client.page(url).text()
    runtime.publish(draft)
    runtime.migrate_instances("refund", 1, 2, state_mapping={"review": "checking"})

    assert counted == [runtime.process_expired_workflows().processed] == [2]
    assert "5 there for longer than that · 2 would be due at once if migrated" in text


def test_the_review_says_how_many_it_had_no_time_for(lopsided, monkeypatch):
    monkeypatch.setattr(migrating, "PLANNING_SECONDS", -1)

    page = client_of(lopsided).page(f"/drafts/{draft_of(lopsided, reminding(24))}/impact")

    assert "at least 1 would be due at once if migrated, with no time to check 4 more" in page.text()


def test_a_replay_counts_a_migrated_reminder_from_its_last_start(live):
    live.start("Submit", 48, "sweep", 2, definition=reminding(48))
    second = renamed(reminding(48), "review", "checking")
    live.runtime.publish(second)
    live.runtime.migrate_instances("refund", 1, 2, state_mapping={"review": "checking"})
    record = live.then(10, "sweep", "Approve")

    def with_wait(hours):
        return replay(record, edited({"checking.events.Escalate.timeout.afterHours": hours}, second)).verdict

    assert (replay(record).verdict, with_wait(13), with_wait(11)) == ("matched", "matched", "differs")
