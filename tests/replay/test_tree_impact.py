"""What publishing a draft would do to instances that are in a statechart."""

import json

import pytest

from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.impact import impact_of
from statedeck.operations.monitor.counts import count_all
from tests.runtime.support import workflow
from tests.runtime.trees import inside, review, step
from tests.support.principals import admin


def timed(chase=20, escalate=24):
    return review(
        {"Remind": step(hours=9), "Chase": step(hours=chase)}, Escalate=step(to="closed", hours=escalate)
    )


@pytest.fixture
def impact(database_url, open_runtime, clock):
    """Of three instances that began 5 hours ago, one has scanned, and one began reading again just now."""
    runtime = open_runtime(database_url)
    runtime.publish(workflow(timed()))
    _, scanned, reopened = (runtime.get_handle(runtime.create_instance("order").uuid) for _ in range(3))
    clock.advance(hours=5)
    scanned.trigger_event("Scan"), reopened.trigger_event("Read"), reopened.trigger_event("Reopen")

    def impact(states, **root):
        draft = Drafts(runtime).create(json.dumps(workflow(states, **root)), [], admin("ada"))
        return impact_of(runtime, draft, count_all(runtime).of("order"))

    return impact


def test_each_shortened_timer_counts_those_that_would_be_due_at_once(impact):
    changes = impact(timed(chase=4, escalate=3)).changes

    assert {each.state: (each.active, each.waited_longer) for each in changes} == {
        "review": (3, 3),
        "reading": (3, 2),
    }


@pytest.mark.parametrize("policy", ["pinned", "latest"])
def test_those_that_would_lack_a_region_or_a_state_are_stranded(impact, policy):
    grown, shrunk = timed(), timed()
    grown["review"]["states"]["finance"] = inside({"costing": {}})
    shrunk["review"]["states"]["security"] = inside({"scanning": {}})

    found = [impact(states, versionPolicy=policy).stranded for states in (timed(chase=4), grown, shrunk)]

    assert [[(each.state, each.instances) for each in some] for some in found] == [
        [],
        [("review", 3)],
        [("scanned", 1)],
    ]
