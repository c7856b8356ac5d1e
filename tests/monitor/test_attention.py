"""Which instances are stuck, and why. No worker runs in these tests."""

import json
from datetime import timedelta

import pytest

from statedeck import InvalidArgumentError, WorkflowError
from statedeck.operations.monitor.attention import cause_of, describe_cause
from statedeck.operations.search import causes
from statedeck.operations.search.causes import cause_conditions
from tests.monitor.support import ORDER, GatewayTimeout, groups, stuck

CRASHED, DECLINED = "charge raised GatewayTimeout on Pay", "charge failed: DECLINED"
DISARMED = "timeout Lapse disarmed by the guard isAllowed"
RETRYING = "charge raised GatewayTimeout on Collect"


def test_failed_events_are_grouped_by_what_failed_and_how(shop, runtime):
    expected = {
        CRASHED: {shop.start(*[("Pay", "crash")] * times) for times in (1, 2, 3)},
        DECLINED: {shop.start(("Pay", "DECLINED"), *[("Retry", "DECLINED")] * times) for times in (0, 1)},
        "charge failed: STOLEN": {shop.start(("Pay", "STOLEN"))},
        "isAllowed raised KeyError on Hold": {shop.start(("Hold", "crash"))},
        "charge failed with no error state on Top up": {shop.start(("Top up", "DECLINED"))},
    }

    assert stuck(runtime) == expected
    assert [(group.words, group.remedy) for group in groups(runtime)[:2]] == [
        (CRASHED, ("send", "Pay")),
        (DECLINED, ("send", "Retry")),
    ]


def test_finished_waiting_and_refused_instances_are_not_stuck(shop, runtime, clock):
    fine = [shop.start(), shop.start("Pay"), shop.start("Bill"), shop.start(("PayOnce", "DECLINED"))]
    fine.append(shop.start(("No such event", "x")))
    shop.mood = "refuse"
    fine.append(shop.start("Hold"))
    clock.advance(minutes=10, seconds=4)

    assert stuck(runtime) == {}
    assert {cause_of(runtime, runtime.get_instance(uuid)) for uuid in fine} == {None}


def test_an_instance_leaves_when_it_moves_on_or_its_event_succeeds(shop, runtime):
    shop.start(("Pay", "crash"), "Pay")
    shop.start(("Pay", "crash"), "Bill")
    shop.start(("Top up", "crash"), "Top up")
    shop.start(("Pay", "DECLINED"), "Cancel")

    assert stuck(runtime) == {}


def test_a_note_hides_nothing_even_if_it_fails_and_then_succeeds(shop, runtime):
    crashed = shop.start(("Pay", "crash"), "Note", ("Note", "crash"))
    declined = shop.start(("Pay", "DECLINED"), "Note", ("Note", "crash"))
    assert stuck(runtime) == {CRASHED: {crashed}, "note raised ZeroDivisionError on Note": {declined}}

    for uuid in (crashed, declined):
        shop.send(uuid, "Note")

    assert stuck(runtime) == {CRASHED: {crashed}, DECLINED: {declined}}


def test_a_failure_keeps_its_first_time_and_the_instances_version(shop, runtime, clock):
    before = runtime.get_instance(uuid := shop.start())
    for _ in range(2):
        shop.send(uuid, "Pay", "crash")
        clock.advance(minutes=5)

    assert (groups(runtime)[0].since, runtime.get_instance(uuid)) == (before.created_at, before)


def test_a_timeout_is_in_one_group_at_a_time_from_overdue_to_parked(shop, runtime, clock):
    uuid = shop.start("Bill")
    clock.advance(minutes=11)
    assert stuck(runtime) == {"timeout Collect overdue": {uuid}}

    shop.sweep("crash")
    shop.send(uuid, "Note")
    clock.advance(hours=1)
    assert stuck(runtime) == {RETRYING: {uuid}}

    shop.sweep("crash")
    assert stuck(runtime) == {"timeout Collect parked: charge raised GatewayTimeout": {uuid}}
    assert groups(runtime)[0].remedy == ("rearm", None)

    runtime.rearm_timeout(uuid)
    assert stuck(runtime) == {"timeout Collect overdue": {uuid}}
    shop.sweep()
    assert stuck(runtime) == {}


def test_a_disarmed_timeout_is_stuck_until_it_has_a_deadline_again(shop, runtime, clock):
    rearmed, postponed, noted = (shop.start("Hold") for _ in range(3))
    clock.advance(hours=1)
    shop.sweep("refuse")
    assert stuck(runtime) == {DISARMED: {rearmed, postponed, noted}}

    runtime.rearm_timeout(rearmed)
    runtime.postpone_timeout(postponed, clock.now() + timedelta(days=1))
    shop.send(noted, "Note")

    assert stuck(runtime) == {DISARMED: {noted}}


def test_many_overdue_instances_are_listed_as_a_few_are(shop, runtime, clock, monkeypatch):
    monkeypatch.setattr(causes, "_FEW_OVERDUE", 1)
    billed, held = {shop.start("Bill") for _ in range(3)}, {shop.start("Hold")}
    clock.advance(hours=2)

    assert stuck(runtime) == {"timeout Collect overdue": billed, "timeout Lapse overdue": held}


def test_a_missing_handler_is_named_for_an_event_and_for_a_timeout(shop, database_url, open_runtime, clock):
    sent, due, _waiting = shop.start(), shop.start("Bill"), shop.start()
    bare = open_runtime(database_url)
    with pytest.raises(WorkflowError, match='No command named "charge"'):
        bare.trigger_event(sent, "Pay")
    clock.advance(hours=1)
    bare.process_expired_workflows()

    assert stuck(bare) == {
        "missing handler charge for Pay": {sent},
        "timeout Collect waits for the missing handler charge": {due},
    }


def test_a_failure_in_the_initial_chain_counts_unless_the_chain_goes_on(shop, runtime):
    shop.mood = "DECLINED"
    for name, onward in (("rests", {}), ("goes on", {"onEnter": {"targetState": "waiting"}})):
        end = {"events": {"End": {"targetState": "done"}}}
        first = {"onEnter": {"commands": [{"name": "charge"}], "targetState": "waiting", "errorState": "bad"}}
        states = {"new": first, "bad": end | onward, "waiting": end, "done": {}}
        runtime.publish({"name": name, "initialState": "new", "states": states})
        runtime.create_instance(name, key=name)

    assert stuck(runtime) == {DECLINED: {runtime.find_by_key("rests", "rests").uuid}}


def test_a_failure_outlives_a_rollback_unless_the_instance_has_got_further(shop, runtime):
    rolled_back, overtaken, repeated = shop.start(), shop.start(), shop.start()

    with pytest.raises(GatewayTimeout), runtime.transaction():
        runtime.trigger_event(rolled_back, "Note")
        runtime.trigger_event(rolled_back, "Pay", "crash")
    with runtime.transaction():
        for uuid, event in ((overtaken, "Pay"), (repeated, "Top up")):
            shop.send(uuid, event, "crash")
            shop.send(uuid, event)

    assert stuck(runtime) == {CRASHED: {rolled_back}}
    assert len(runtime.get_failed_attempts(repeated)) == 1


def test_a_migration_keeps_the_incidents_that_the_new_version_still_has(shop, runtime, clock):
    crashed, declined = shop.start(("Pay", "crash")), shop.start(("Pay", "DECLINED"))
    shop.start(("Top up", "crash"))
    shop.start("Hold")
    clock.advance(hours=1)
    shop.sweep("refuse")
    second = json.loads(json.dumps(ORDER).replace('"open"', '"new"').replace('"declined"', '"unpaid"'))
    del second["states"]["new"]["events"]["Top up"], second["states"]["unpaid"]["onEnter"]
    second["states"]["held"]["events"]["Lapse"]["timeout"] = {"afterDays": 1}
    runtime.publish(second)

    result = runtime.migrate_instances("order", 1, 2, state_mapping={"open": "new", "declined": "unpaid"})

    assert len(result.migrated) == 4
    assert stuck(runtime) == {CRASHED: {crashed}, DECLINED: {declined}}
    assert sorted(group.states for group in groups(runtime)) == [["new"], ["unpaid"]]


def test_a_sample_error_quotes_no_secret(shop, runtime):
    for subject in ("crash", "DECLINED", "sk-live-12345678"):
        shop.start(("Pay", subject), apiKey="sk-live-12345678")

    shown = groups(runtime)

    assert len(shown) == 3
    assert "12345678" not in repr(shown)
    assert all(group.sample.startswith(("No answer for", "Refused")) for group in shown)


def test_a_group_with_very_long_names_has_an_id_that_search_takes(shop, runtime, clock):
    name, event = "审" * 200, {"timeout": {"afterHours": 1}, "commands": [{"name": "charge"}]}
    runtime.publish({"name": name, "initialState": name, "states": {name: {"events": {name: event}}}})
    failed, late = (runtime.create_instance(name).uuid for _ in range(2))
    shop.send(failed, name, "crash")
    clock.advance(hours=2)

    assert sorted(stuck(runtime).values(), key=lambda uuids: late in uuids) == [{failed}, {late}]


def test_an_emptied_group_keeps_its_words_and_a_mistyped_one_is_refused(shop, runtime):
    uuid = shop.start(("Pay", "crash"))
    (group,) = groups(runtime)
    shop.send(uuid, "Pay")

    assert describe_cause(runtime, group.id) == CRASHED
    for mistyped in ("", "all", "é", group.id[:-3], group.id + "A"):
        with pytest.raises(InvalidArgumentError, match="is not a cause"):
            cause_conditions(runtime, mistyped)
