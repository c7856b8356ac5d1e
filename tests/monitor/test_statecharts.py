"""What operators see of a running statechart, and do with it."""

import csv
import io
import json
import random
from collections import Counter
from datetime import timedelta

import pytest

from statedeck import CommandResult
from statedeck.examples import EXAMPLES, register_handlers
from statedeck.operations import batches
from statedeck.operations.instances.terminating import terminate_instance
from statedeck.operations.monitor.activity import activity_of
from statedeck.operations.monitor.counts import count_all
from statedeck.operations.monitor.rollups import WINDOWS
from statedeck.operations.search import Filters, Search, count_matching, find_instances, iter_instances
from statedeck.operations.search.timers import TimerSearch, find_timers
from statedeck.testing import export_record, replay
from statedeck_web import create_app
from tests.monitor.support import catch_up, groups, stuck
from tests.support.principals import ADMIN
from tests.web.support import Page, browser_on, words


def region(name, **ping):
    events = {"Ping": {"timeout": {"afterMinutes": 10}, "targetState": f"{name}2", **ping}}
    return {"states": {f"{name}1": {"events": events}, f"{name}2": {}}}


def twins(**regions):
    return {
        "name": "twins",
        "initialState": "both",
        "states": {"both": {"parallel": True, "states": regions}},
    }


# Both regions have a timeout of one name, and both fall due together.
TWINS = twins(a=region("a"), b=region("b", commands=[{"name": "crash"}]))


@pytest.fixture
def runtime(database_url, open_runtime):
    runtime = open_runtime(database_url, timeout_retry={"max_attempts": 1})
    register_handlers(runtime)
    runtime.command("crash")(lambda subject, ctx: 1 / 0)
    runtime.publish(EXAMPLES["contract"])
    runtime.publish(TWINS)
    return runtime


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def api(client):
    def call(path, status=None, **body):
        if status is None:
            return client.get(f"/api{path}").json
        response = client.post(f"/api{path}", json=body, headers={"X-CSRFToken": client.csrf_token()})
        assert response.status_code == status, response.text
        return response.json

    return call


def contract(runtime, *events, **context):
    uuid = runtime.create_instance("contract", context).uuid
    for event in events:
        runtime.trigger_event(uuid, event)
    return uuid


def deadlines(runtime, uuid):
    timers = runtime.get_instance(uuid).configuration.timers
    return {(each.state, each.event): each.expires_at - runtime.now() for each in timers}


def walked_at_random(runtime, clock, number):
    chance, uuids = random.Random(15), []
    for _ in range(number):
        uuids.append(uuid := contract(runtime))
        for _ in range(chance.randrange(7)):
            clock.advance(seconds=chance.randrange(9))
            names = [each.event_name for each in runtime.get_available_events(uuid)]
            if names and (name := chance.choice(names)) != "Withdraw":
                runtime.trigger_event(uuid, name)
        if chance.random() < 0.2 and runtime.get_available_events(uuid):
            terminate_instance(runtime, uuid, principal=ADMIN, reason="Not needed.")
    uuids.append(contract(runtime, "Withdraw"))
    return [runtime.get_instance(uuid) for uuid in reversed(uuids)]


def paged(runtime, **filters):
    found, cursor = [], None
    while True:
        instances, cursor = find_instances(runtime, Search(**filters, limit=7, cursor=cursor))
        found += [each.uuid for each in instances]
        if cursor is None:
            return found


def test_a_search_by_any_active_state_agrees_with_the_instances_themselves(runtime, clock):
    instances, states = walked_at_random(runtime, clock, 30), runtime.get_definition("contract").states

    def has_finished(each):
        return each.terminated or states[each.current_state].is_terminal

    for state in (None, *states):
        inside = [each for each in instances if state is None or state in each.entered_at]
        since = {each.uuid: each.entered_at.get(state, each.last_transition_at) for each in inside}
        for filters, expected in [
            ({}, inside),
            ({"status": "active"}, [each for each in inside if not has_finished(each)]),
            ({"status": "finished"}, [each for each in inside if has_finished(each)]),
            (
                {"older_than": "2m"},
                [e for e in inside if runtime.now() - since[e.uuid] >= timedelta(minutes=2)],
            ),
        ]:
            uuids, asked = [each.uuid for each in expected], Filters(state=state, **filters)
            assert paged(runtime, state=state, **filters) == uuids, asked
            assert [each.uuid for each in iter_instances(runtime, asked)] == uuids
            assert count_matching(runtime, asked, 1_000) == len(uuids)
        by_deadline = paged(runtime, state=state, expires_from="2000-01-01")
        assert sorted(by_deadline) == sorted(each.uuid for each in inside if each.expires_at)


def test_each_count_is_of_the_list_that_it_links_to_and_totals_count_nobody_twice(runtime, clock, client):
    instances = walked_at_random(runtime, clock, 30)
    clock.advance(minutes=2)  # Some reminders are now overdue.
    running = [each for each in instances if not each.terminated and each.current_state != "withdrawn"]

    counts, page = count_all(runtime).of("contract"), client.page("/workflows/contract")

    assert (counts.total(active=True), counts.total(active=False)) == (len(running), 31 - len(running))
    assert counts.by_state() == Counter(state for each in instances for state in each.entered_at)
    assert {each.state: each.oldest for each in counts.in_states() if each.is_active} == {
        state: min(each.entered_at[state] for each in running if state in each.entered_at)
        for state in {state for each in running for state in each.entered_at}
    }
    links = page.all("section[@id='states']//tbody//a")
    assert {"cause=any", "status=finished"} <= {link.get("href").split("&")[-1] for link in links}
    for link in links:
        assert len(client.page(link.get("href")).all("tbody/tr")) == int(words(link).split()[0]), link.attrib
    assert f'statedeck_workflow_instances{{status="active",workflow="contract"}} {len(running)}.0' in (
        client.get("/metrics").text
    )


def test_traffic_and_time_in_state_follow_each_region(runtime, clock):
    uuid = contract(runtime)
    for event in ("RequestChanges", "Answer", "Revise", "Remind", "ApproveTerms", "Answer", "Clear"):
        clock.advance(seconds=100)
        runtime.trigger_event(uuid, event)
    catch_up(runtime)

    points, traffic, stays = activity_of(runtime, "contract", WINDOWS["1h"])

    assert sum(point.events for point in points) == 7
    assert traffic == {
        ("reading", "RequestChanges", "redrafting"): 1,
        ("questionnaire", "Answer", "assessing"): 2,
        ("redrafting", "Revise", "reading"): 1,
        ("assessing", "Revise", "questionnaire"): 1,
        ("review", "Remind", "review"): 1,
        ("reading", "ApproveTerms", "terms approved"): 1,
        ("assessing", "Clear", "cleared"): 1,
        ("review", "onDone", "signing"): 1,
        ("signing", "onEnter", "signing"): 1,
    }
    longest = {"review": 700, "legal": 700, "reading": 200, "questionnaire": 300, "terms approved": 200}
    assert {state: stays[state].p95 for state in longest} == pytest.approx(longest, rel=0.05)


def test_an_instance_tells_its_active_states_and_timers_and_not_how_they_are_stored(runtime, client, api):
    uuid = contract(runtime, "RequestChanges", "Answer")

    result = api(f"/workflows/{uuid}/events/Revise", 201)
    document = api(f"/workflows/{uuid}")
    (row,) = csv.DictReader(io.StringIO(client.get("/api/instances/download?state=legal").text))

    assert [(each["state"], *each["targets"]) for each in result["taken"]] == [
        ("redrafting", "reading"),
        ("assessing", "questionnaire"),
    ]
    assert result["activeStates"] == document["activeStates"] == ["reading", "questionnaire"]
    assert [(each["state"], each["event"]) for each in document["timers"]] == [
        ("review", "Remind"),
        ("review", "Escalate"),
    ]
    assert row["activeStates"] == '["reading","questionnaire"]'
    assert "configuration" not in document
    assert "Configuration" not in api("/openapi.json")["components"]["schemas"]


def test_the_instances_page_says_what_each_region_offers_and_did(runtime, client):
    uuid = contract(runtime, "RequestChanges", "Answer", amount=5_000)

    page = client.page(f"/instances/{uuid}")
    after = Page(client.press(page, "Send Revise"))

    assert page.text("current-state") == "redrafting assessing"
    lit = {node.get("data-state") for node in page.all("g[@data-state]") if "current" in node.get("class")}
    assert lit == {"review", "legal", "redrafting", "security", "assessing"}
    assert "Revise redrafting → reading assessing → questionnaire" in page.text("send")
    assert "Clear blocked by example.withinLimit" in page.text("send")
    assert "Revise redrafting → reading; assessing → questionnaire" in after.text("history")


def test_the_timeline_tells_exit_and_branch_commands_from_the_steps_that_follow_by_themselves(
    runtime, client
):
    def noting(name):
        return [{"name": name, "set": {name: "true"}}]

    branch = {"guard": {"name": "yes", "when": "true"}, "commands": noting("chose"), "targetState": "passing"}
    children = {
        "first": {"onExit": {"commands": noting("left")}, "events": {"Go": {"branches": [branch]}}},
        "passing": {"always": [{"targetState": "last"}]},
        "last": {"final": True},
    }
    states = {
        "outer": {"states": children, "onDone": {"targetState": "next"}},
        "next": {"states": {"inner": {"onEnter": {"commands": noting("came")}}}},
    }
    runtime.publish({"name": "chain", "initialState": "outer", "states": states})
    runtime.trigger_event(uuid := runtime.create_instance("chain").uuid, "Go")
    catch_up(runtime)

    page = client.page(f"/instances/{uuid}")

    assert [words(each) for each in page.all("ol//span[@class='what']")] == [
        "On enter in inner",
        "On done outer → next (inner)",
        "Always passing → last",
        "Go first → passing",
        "Started in first",
    ]
    details = zip(page.all("ol//dt"), page.all("ol//dd"), strict=True)
    ran = [(words(label), words(text).split(" ok ")[0]) for label, text in details if " ok " in words(text)]
    assert ran == [("Command", "inner: came"), ("On exit", "first: left"), ("Command", "first: chose")]
    assert sum(point.events for point in activity_of(runtime, "chain", WINDOWS["1h"]).points) == 1


def test_timers_are_listed_once_each_across_pages_even_when_due_together(runtime, clock, client):
    for _ in range(3):
        contract(runtime)
        runtime.create_instance("twins")
        runtime.create_instance("twins")
        clock.advance(seconds=10)

    for limit in (1, 2, 5, 50):
        listed, cursor = [], None
        while not listed or cursor:
            timers, cursor = find_timers(runtime, TimerSearch(limit=limit, cursor=cursor))
            listed += [(each.timer.due_at, each.instance.uuid, each.timer.state) for each in timers]
        assert listed == sorted(set(listed))
        assert len(listed) == 18
    bars = client.page("/expiring?workflow=contract").all("a[@class='bar']")
    assert [int(bar.get("aria-label").split()[0]) for bar in bars] == [3, 3]
    assert client.page(bars[1].get("href")).text("upcoming").count("Fire Escalate now") == 3


def test_the_api_postpones_fires_and_rearms_one_timer_of_several(runtime, clock, api):
    uuid = runtime.create_instance("twins").uuid
    path, later = f"/workflows/{uuid}/timeout", (clock.now() + timedelta(hours=1)).isoformat()

    api(f"{path}/postpone", 201, state="a1", until=later, reason="Away.")
    assert 'of "c1"' in api(f"{path}/fire", 400, state="c1")["message"]
    clock.advance(minutes=10)
    runtime.process_expired_workflows()

    assert stuck(runtime) == {"timeout Ping parked: crash raised ZeroDivisionError": {uuid}}
    assert groups(runtime)[0].states == ["b1"]
    assert api(f"{path}/fire", 201, state="a1")["activeStates"] == ["a2", "b1"]
    assert api(f"{path}/rearm", 201, state="b1")["timers"][0]["retry"] is None
    assert [each["action"] for each in api("/audit")["items"][:3]] == ["rearm", "send", "postpone"]


def test_overdue_instances_are_grouped_by_the_timer_that_is_late(runtime, clock):
    reminded, escalated = contract(runtime), contract(runtime)
    runtime.postpone_timeout(escalated, clock.now() + timedelta(days=1), event="Remind")
    clock.advance(minutes=31)

    assert stuck(runtime) == {"timeout Remind overdue": {reminded}, "timeout Escalate overdue": {escalated}}


@pytest.mark.parametrize(
    ("meanwhile", "button", "is_accepted"),
    [
        (["Answer", "Remind"], "Send ApproveTerms", True),
        (["RequestChanges", "Revise"], "Send ApproveTerms", False),
        (["Remind"], "Send Hold", True),
        (["Answer"], "Send Hold", False),
        (["Answer", "Remind"], "Fire Escalate now", True),
        (["Remind"], "Fire Remind now", False),
        (["Hold", "Resume"], "Fire Escalate now", False),
    ],
)
def test_an_open_form_is_refused_only_after_a_step_that_bears_on_it(
    runtime, client, meanwhile, button, is_accepted
):
    uuid = contract(runtime)
    page = client.page(f"/instances/{uuid}")
    for event in meanwhile:
        runtime.trigger_event(uuid, event)

    assert client.press(page, button).status_code == (200 if is_accepted else 409)


def test_a_double_click_or_a_second_tab_postpones_once(runtime, client):
    uuid = contract(runtime)
    page, other_tab = client.page("/expiring"), client.page("/expiring")
    runtime.trigger_event(uuid, "Answer")
    postpone = {"action": "postpone", "amount": "2", "unit": "afterHours"}

    answers = [client.press(each, "Fire Escalate now", **postpone) for each in (page, page, other_tab)]

    assert [each.status_code for each in answers] == [200, 200, 409]
    assert deadlines(runtime, uuid) == {
        ("review", "Remind"): timedelta(minutes=5),
        ("review", "Escalate"): timedelta(hours=2, minutes=30),
    }


def run(runtime, batch):
    batches.control_batch(runtime, batch.id, "run", batches.Order(), principal=ADMIN)
    batches.take_turn(runtime, batch.id)
    return {item.uuid: (item.result, item.detail) for item in batches.iter_items(runtime, batch.id)}


def test_a_batch_sends_to_a_region_although_another_has_moved(runtime, api):
    untouched, elsewhere, back_again, terminated = (contract(runtime) for _ in range(4))
    past_it = contract(runtime, "ApproveTerms")
    terminate_instance(runtime, terminated, principal=ADMIN, reason="Not needed.")
    plan, selection = batches.Send("ApproveTerms"), batches.matching(Filters(state="legal"))
    batch = batches.create_batch(runtime, plan, selection, principal=ADMIN, reason="Standard terms.")
    for uuid, event in ((elsewhere, "Answer"), (back_again, "RequestChanges"), (back_again, "Revise")):
        runtime.trigger_event(uuid, event)

    assert api(f"/batches/{batch.id}")["staleness"]["changed"] == 1
    assert run(runtime, batch) == {
        untouched: ("success", 'Moved to "terms approved", "questionnaire".'),
        elsewhere: ("success", 'Moved to "terms approved", "assessing".'),
        back_again: (
            "skipped",
            'It changed after the selection was frozen, and is in "reading", "questionnaire".',
        ),
        past_it: ("skipped", 'It is in "terms approved", "questionnaire", and none accepts "ApproveTerms".'),
        terminated: ("skipped", "It has been terminated."),
    }


def test_a_batch_postpones_the_timeout_that_is_chosen_on_its_page(runtime, client):
    moved, held = contract(runtime), contract(runtime, "Hold")
    page = client.page("/batches/new?workflow=contract&action=postpone")
    (choice,) = [each.get("value") for each in page.all("option") if words(each) == "Escalate in review"]

    preview = Page(
        client.press(page, "Preview", timeout=choice, amount="1", unit="afterDays", reason="Holiday")
    )
    runtime.trigger_event(moved, "Answer")
    results = run(runtime, batches.get_batch(runtime, 1))

    assert words(preview.all("h1")[0]) == "Postpone Escalate in review by 1d"
    assert (results[moved][0], results[held][0]) == ("success", "skipped")
    assert deadlines(runtime, moved)["review", "Escalate"] == timedelta(days=1, minutes=30)


def test_a_batch_fires_a_timeout_in_one_region_only(runtime, client):
    uuid = runtime.create_instance("twins").uuid
    page = client.page("/batches/new?workflow=twins&event=Ping")
    assert [words(each) for each in page.all("select[@name='in_state']/option")][1:] == ["a1", "b1"]

    client.press(page, "Preview", in_state="a1", reason="Waited long enough.", queue="")

    assert run(runtime, batches.get_batch(runtime, 1)) == {uuid: ("success", 'Moved to "a2", "b1".')}


def test_a_batch_rearms_a_parked_timer_although_another_region_has_moved(runtime, clock):
    uuid = runtime.create_instance("twins").uuid
    runtime.postpone_timeout(uuid, clock.now() + timedelta(hours=1), state="a1")
    clock.advance(minutes=10)
    runtime.process_expired_workflows()
    selection = batches.matching(Filters(cause="any"))
    batch = batches.create_batch(runtime, batches.Rearm(), selection, principal=ADMIN, reason="Fixed.")
    clock.advance(hours=1)
    runtime.process_expired_workflows()

    assert runtime.get_instance(uuid).active_states == ["a2", "b1"]
    assert run(runtime, batch) == {uuid: ("success", "Rearmed.")}


def test_a_terminated_instance_is_shown_as_finished_and_can_be_deleted(runtime, client):
    uuid = contract(runtime, "Answer")
    terminate_instance(runtime, uuid, principal=ADMIN, reason="Not needed.")

    page = client.page(f"/instances/{uuid}")
    selection = batches.matching(Filters(status="finished"))
    batch = batches.create_batch(runtime, batches.Delete(), selection, principal=ADMIN, reason="Tidying.")

    assert page.text("current-state") == "reading assessing Terminated"
    assert page.text("send").endswith("None: the instance has finished.")
    assert run(runtime, batch) == {uuid: ("success", "Deleted.")}
    assert count_all(runtime).of("contract").by_state() == {}


@pytest.mark.parametrize("queue", [False, True], ids=["sent", "queued"])
def test_an_event_for_one_region_reaches_no_other_and_is_replayed_so(runtime, queue):
    uuid = runtime.create_instance("twins").uuid
    plan, selection = batches.Send("Ping", state="a1", queue=queue), batches.chosen(runtime, [uuid])

    run(runtime, batches.create_batch(runtime, plan, selection, principal=ADMIN, reason="Long enough."))
    runtime.process_pending_executions()

    assert runtime.get_instance(uuid).active_states == ["a2", "b1"]
    assert replay(export_record(runtime, uuid)).matched
    renamed = json.loads(json.dumps(TWINS).replace('"a1"', '"first"'))
    assert replay(export_record(runtime, uuid), renamed).matched


def test_a_queued_event_for_one_region_is_rejected_by_that_regions_guard(runtime):
    runtime.publish(twins(a=region("a", guard={"name": "never", "when": "1 > 2"}), b=region("b")))
    uuid = runtime.create_instance("twins").uuid
    plan, selection = batches.Send("Ping", state="a1", queue=True), batches.chosen(runtime, [uuid])

    results = run(runtime, batches.create_batch(runtime, plan, selection, principal=ADMIN, reason="Try."))

    assert results == {uuid: ("rejected", 'The guard "never" rejected it.')}
    assert replay(export_record(runtime, uuid)).matched


def test_the_preview_of_a_postponement_says_when_two_states_have_the_timeout(runtime):
    uuid = runtime.create_instance("twins").uuid
    plan, selection = batches.Postpone(60, event="Ping"), batches.chosen(runtime, [uuid])

    batch = batches.create_batch(runtime, plan, selection, principal=ADMIN, reason="Holiday.")

    assert [item.forecast for item in batches.iter_items(runtime, batch.id)] == ["cannot"]
    assert run(runtime, batch) == {
        uuid: ("skipped", '"Ping" is a timeout of "a1", "b1". Say which state\'s you mean.')
    }


def test_firing_a_timeout_of_a_terminated_instance_says_that_it_was_terminated(runtime, api):
    uuid = contract(runtime)
    terminate_instance(runtime, uuid, principal=ADMIN, reason="Not needed.")

    assert "was terminated" in api(f"/workflows/{uuid}/timeout/fire", 409)["message"]


def declined_in_one_region(runtime):
    runtime.command("decline")(lambda subject, ctx: CommandResult(ok=False, code="NO"))
    runtime.publish(twins(a=region("a"), b=region("b", commands=[{"name": "decline"}], errorState="b2")))
    runtime.trigger_event(uuid := runtime.create_instance("twins").uuid, "Ping")
    return uuid


def test_an_error_route_in_a_region_is_told_with_the_state_that_it_led_to(runtime):
    declined_in_one_region(runtime)

    assert [(each.words, each.states) for each in groups(runtime)] == [("decline failed: NO", ["b2"])]


def test_the_timeline_keeps_several_starts_apart(runtime, client):
    commands = [{"name": name, "start": {"workflow": name}} for name in ("twins", "contract")]
    runtime.publish(
        {"name": "fan", "initialState": "a", "states": {"a": {"events": {"Go": {"commands": commands}}}}}
    )
    runtime.trigger_event(uuid := runtime.create_instance("fan").uuid, "Go")

    step = client.page(f"/instances/{uuid}").all("ol//span[@class='what']")[0]

    assert words(step) == "Go in a started 1 child of twins, started 1 child of contract"


def test_the_timeline_tells_a_termination_once_with_the_states_that_were_active(runtime, client):
    terminate_instance(runtime, uuid := contract(runtime), principal=ADMIN, reason="Not needed.")

    assert [words(each) for each in client.page(f"/instances/{uuid}").all("ol//span[@class='what']")] == [
        "Terminated in reading, questionnaire Not needed.",
        "Started in review",
    ]


def test_the_migration_page_counts_no_terminated_instance(runtime, client):
    uuids = [runtime.create_instance("twins").uuid for _ in range(3)]
    terminate_instance(runtime, uuids[0], principal=ADMIN, reason="Not needed.")
    runtime.publish(twins(a=region("a"), b=region("b")))

    link = client.page("/workflows/twins/migrate?from=1&to=2").all("td[@class='number']/a")[0]

    assert (words(link), len(client.page(link.get("href")).all("tbody/tr"))) == ("2", 2)


def test_children_show_their_active_states_and_terminated_ones_are_listed_apart(runtime, client):
    start = {"name": "fan", "start": {"workflow": "twins", "forEach": "[1, 2, 3]"}}
    runtime.publish({"name": "fan", "initialState": "a", "states": {"a": {"onEnter": {"commands": [start]}}}})
    uuid = runtime.create_instance("fan").uuid
    terminate_instance(runtime, runtime.get_children(uuid)[0].uuid, principal=ADMIN, reason="Not needed.")

    page = client.page(f"/instances/{uuid}")

    links = [each for each in page.all("section[@id='children']//a") if " in both" in words(each)]
    assert {words(each): len(client.page(each.get("href")).all("tbody/tr")) for each in links} == {
        "2 in both": 2,
        "1 terminated in both": 1,
    }
    assert page.text("children").count("a1 b1") == 3
