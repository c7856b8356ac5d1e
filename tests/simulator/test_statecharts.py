"""The Simulate tab and its API on a tree of states."""

import json
from datetime import timedelta

import pytest

from tests.kit.statechart import COMMANDS, GUARDS, REVIEW
from tests.kit.test_regions_and_children import TASK, TRIP
from tests.simulator.support import Tab
from tests.web.support import words

UNTRUSTED = {"guard.isTrusted": "rejects"}


@pytest.fixture
def tab(runtime, client):
    for name in COMMANDS:
        runtime.command(name)(lambda *_: None)
    for name, verdict in GUARDS.items():
        runtime.guard(name)(lambda *_, verdict=verdict: verdict)
    runtime.publish(REVIEW)
    return Tab(client, "/workflows/review/design?tab=simulate")


def lit(tab):
    nodes = tab.page.all("g[@data-state]")
    return {each.get("data-state") for each in nodes if "current" in each.get("class").split()}


def fields(tab, form):
    (found,) = tab.page.all(f"form[@aria-label='{form}']")
    return [each.get("name") for each in found.iter("select")]


def test_every_active_state_is_lit_and_offers_its_events_under_its_name(tab):
    assert lit(tab) == {"open", "legal", "reading", "security", "waiting"}
    groups = {
        words(group.find("h3")): [form.get("data-event") for form in group.iter("form")]
        for group in tab.page.all("div[@class='event-group']")
    }
    assert groups == {
        "legal › reading": ["Approve"],
        "In several regions": ["Start"],
        "Anywhere in open": ["Hold"],
    }
    events = tab.page.text("events")
    assert "reading → drafting waiting → testing" in events
    assert "Jump to Waive in 4h waiting → cleared" in words(tab.page.all("form[@aria-label='Clock']")[0])
    assert "reading → agreed if passed on, open → signed" in events


def test_outcomes_are_offered_for_outer_handlers_and_all_that_may_follow(tab):
    assert fields(tab, "Approve") == [
        *("guard.isLawyer", "guard.isBoss"),
        *("guard.isLarge", "command.brief", "command.unlock"),
    ]
    assert "guard.isTrusted" in fields(tab, "Start")

    tab.press("Hold", {"command.unlock": "fails"})
    assert lit(tab) == {"dropped"}


def test_the_arrow_of_an_outer_handler_has_the_inner_guard_pass_the_event_on(tab):
    choices = [json.loads(each.get("data-choices")) for each in tab.page.all("*[@data-send='Approve']")]
    assert sorted(choices, key=len) == [{}, {"guard.isLawyer": "rejects"}]


def test_a_step_tells_each_region_and_a_jump_tells_each_timer(tab):
    tab.press("Start", UNTRUSTED)
    assert "Start: reading → drafting Start: waiting → testing" in tab.page.text("step-1")
    tab.press("Jump to Escalate", UNTRUSTED)
    assert "Remind × 2: stays in open Escalate: open → held" in tab.page.text("step-2")
    tab.press("Resume", UNTRUSTED)
    assert "Resume: held → drafting, testing" in tab.page.text("step-3")

    tab.press("Save scenario", {"name": "Escalated"})
    steps = json.loads(tab.run)["steps"]
    assert steps[1]["expect"]["fired"] == ["Remind", "Remind", "Escalate"]
    assert steps[2]["expect"]["activeStates"] == ["drafting", "testing"]
    assert "passes" in tab.page.text("scenarios")


def test_a_run_starts_in_any_state_and_then_in_any_of_each_region(tab):
    tab.press("Apply", {"state": "state:drafting"})
    assert {"drafting", "waiting"} < lit(tab)
    tab.press("Apply", {"state": "state:open", "state.security": "state:cleared"})
    assert {"drafting", "cleared"} < lit(tab)
    tab.press("Apply", {"state": "beginning"})
    assert "state" not in json.loads(tab.run)["start"]


def test_a_live_instance_is_copied_with_its_timers_and_what_it_remembers(tab, runtime, client, clock):
    uuid = runtime.create_instance("review", key="R-1").uuid
    for event in ("Start", "Hold"):
        runtime.trigger_event(uuid, event)
    tab.press("Load", {"instance": "R-1"})
    tab.press("Resume", UNTRUSTED)
    assert {"drafting", "testing"} < lit(tab)

    runtime.trigger_event(uuid, "Resume")
    clock.advance(hours=3)
    draft = client.post("/api/drafts", json=REVIEW).json["id"]
    start = client.get(f"/api/drafts/{draft}/scenario-start?instance=R-1").json
    scenario = {"start": start, "steps": [{"advance": {"timer": "Remind"}}], "mocks": {"guards": GUARDS}}
    first, second = client.post(f"/api/drafts/{draft}/simulate", json={"scenario": scenario}).json["steps"]
    assert first["activeStates"] == ["drafting", "testing"]
    assert [each["event"] for each in first["timers"]] == ["Remind", "Escalate"]
    assert second["fired"] == ["Remind"]
    assert second["waitedSeconds"] == [timedelta(hours=7).total_seconds()]


def test_a_child_is_terminated_and_the_others_meet_their_parent_s_end(runtime, client):
    runtime.publish(TASK)
    runtime.publish(TRIP)
    tab = Tab(client, "/workflows/trip/design?tab=simulate")
    tab.press("Terminate it", {"child": "1"})
    assert {"has flight", "needs hotel"} < lit(tab)
    assert "flight-1 terminated in open" in tab.page.text("children")
    tab.press("Abandon")
    assert "hotel-1 cancelled" in tab.page.text("children")
