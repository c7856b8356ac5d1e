"""Records of queued runs, calls, children and joins."""

from datetime import timedelta

import pytest

from statedeck import CommandResult
from statedeck.testing import Harness, HttpResponse, export_record, replay
from tests.durable.support import WAITS, parent, settle
from tests.http.support import Service, calling
from tests.kit.durable import DELIVERY, PARCEL, QUOTE, SPLIT, TALLY
from tests.replay.support import Live, edited
from tests.runtime.support import step, workflow

# Any change makes the replay derive deadlines and joins on a second track.
HARMLESS = {"new.events.Extra": {"targetState": "paid"}}


@pytest.fixture
def harness():
    harness = Harness(DELIVERY, PARCEL)
    harness.mock_command("quote", HttpResponse(body={"price": 9, "token": "t0ps3cret"}))
    return harness


@pytest.fixture
def delivered(harness):
    delivery = harness.run(["Quote", "Send"], "delivery")
    delivery.children[0].send("Arrive")
    harness.advance(days=3)
    delivery.assert_state("done")
    return delivery


def said(record, changes, document=DELIVERY):
    result = replay(record, edited(changes, document))
    return " ".join([result.verdict, *(each.message for each in result.discrepancies)])


def test_a_parent_and_its_children_match(delivered):
    assert all(replay(run.export_record()).matched for run in (delivered, *delivered.children))


def test_a_real_call_is_not_made_again(database, monkeypatch):
    with Service() as service:
        monkeypatch.setenv("STATEDECK_HTTP_HOSTS", service.host)
        runtime = Live(database).runtime
        runtime.publish(definition := calling({"url": service.url, "saveAs": "answer"}))
        uuid = runtime.create_instance("order").uuid
        runtime.enqueue_event(uuid, "Call", idempotency_key="once")
        assert runtime.process_pending_executions().completed
        record = export_record(runtime, uuid)
        runtime.close()

        assert replay(record, definition).matched
        assert replay(record, calling({"url": service.url + "/other"})).verdict == "differs"
        assert len(service.received) == 1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (HARMLESS, "matched"),
        ({"new.events.Quote.commands": [QUOTE | {"http": QUOTE["http"] | {"timeoutSeconds": 3}}]}, "matched"),
        ({"sending.events.Finish.commands": [TALLY, {"name": "report", "transactional": True}]}, "matched"),
        (
            {"new.events.Quote.commands": [QUOTE | {"http": QUOTE["http"] | {"method": "PUT"}}]},
            'differs Command "quote" now makes a request with another method.',
        ),
        (
            {"new.events.Send.commands": [SPLIT | {"start": {"workflow": "letter"}}]},
            'differs Command "split" now starts "letter", not "parcel".',
        ),
        (
            {"new.events.Send.commands": [SPLIT | {"start": SPLIT["start"] | {"forEach": "['lamp']"}}]},
            'differs Command "split" now starts other children.',
        ),
        (
            {
                "new.events.Send.commands": [
                    SPLIT | {"start": SPLIT["start"] | {"forEach": "['lamp', 'desk']"}}
                ]
            },
            "matched",
        ),
        ({"new.events.Send.commands": []}, 'differs "Send" in "new" now runs no command, not "split".'),
        ({"sending.events.Finish.join": None}, 'differs "sending" no longer has a join.'),
        ({"sending.events.Finish.join": "any"}, 'differs The join of "sending" now waits for any'),
        (
            {
                "sending.events.Finish.guard": {
                    "name": "whole",
                    "when": "count(subject, 'state', 'lost') == 0",
                }
            },
            'differs "Finish" in "sending" now is rejected by "whole"',
        ),
        (
            {"new.events.Done": {"join": "all", "targetState": "done"}},
            'differs "new" now has a join, which fires at once',
        ),
        (
            {"sending.events.GiveUp.timeout": {"afterHours": 24}},
            'differs The timeout of "sending" would have fired before "Finish" came.',
        ),
    ],
)
def test_a_changed_definition_is_reported(delivered, changes, words):
    assert said(delivered.export_record(), changes).startswith(words)


def test_a_queued_event_matches_while_it_is_retried_and_after(harness):
    harness.mock_command("charge", [TimeoutError()] * 9 + [None])
    harness.mock_command("reserve", TimeoutError(), best_effort=True)
    delivery, sooner = harness.start("delivery"), {"new.events.Lapse.timeout": {"afterMinutes": 1}}
    delivery.queue("Pay")

    for state in ("new", "paid"):
        harness.advance(minutes=5)
        delivery.assert_state(state)
        # No timeout fires while an instance is busy.
        assert said(delivery.export_record(), sooner) == "matched"


def test_a_child_matches_whatever_has_come_of_its_initial_chain(harness):
    harness.mock_command(
        "book", [TimeoutError(), TimeoutError(), CommandResult(ok=False), TimeoutError(), None]
    )
    children = harness.run(["Send"], "delivery", context={"items": [1, 2, 3, 4]}).children
    harness.runtime.cancel_execution(children[0].execution.uuid)
    other = {"travelling.events.Lose.timeout": {"afterHours": 47}}

    for states in (
        ["booking", "booking", "lost", "booking"],
        ["booking", "travelling", "lost", "travelling"],
    ):
        assert [child.state for child in children] == states
        for record in (child.export_record() for child in children):
            assert (replay(record).verdict, said(record, other, PARCEL)) == ("matched", "matched")
        harness.advance_to(harness.clock.now() + timedelta(hours=1))


def test_a_join_that_was_rejected_and_rearmed_matches():
    guarded = edited({"sending.events.Finish.guard": {"name": "isOpen"}}, DELIVERY)
    harness = Harness(guarded, PARCEL)
    harness.mock_guard("isOpen", [False, True])
    delivery = harness.run(["Send"], "delivery")
    harness.advance(days=3)
    harness.runtime.rearm_timeout(delivery.uuid)
    harness.settle()

    assert [step.outcome for step in delivery.history()] == ["success", "guard-rejected", "success"]
    assert said(delivery.export_record(), HARMLESS, guarded) == "matched"


@pytest.mark.parametrize(
    ("was", "now", "story", "verdict", "words"),
    [
        ("any", "all", "end wait end", "differs", "only 1 of 2 children had ended"),
        ("any", "all", "end end wait", "matched", ""),
        ("any", "all", "wait", "matched", ""),
        ("all", "any", "end wait end wait", "differs", "once the first child had ended"),
        ("all", "any", "end wait", "differs", "once the first child had ended"),
        ("all", "any", "wait leave wait end", "matched", ""),
        ("all", "any", "wait end end wait", "cannot-tell", "what came first"),
        ("all", "any", "end wait end idle", "cannot-tell", "already due"),
        ("all", "any", "wait leave wait end wait end wait back wait", "matched", ""),
        (None, "all", "end wait", "matched", ""),
        (None, "all", "end end wait", "differs", "once the last child had ended"),
    ],
)
def test_another_kind_of_join_is_judged_by_when_children_ended(
    runtime, clock, was, now, story, verdict, words
):
    def joining(kind):
        states = parent(kind, waiting={"Leave": step(to="away")})
        if kind is None:
            del states["waiting"]["events"]["Joined"]["join"]
        return workflow(states | {"away": {"events": {"Back": step(to="waiting")}}})

    runtime.register(workflow(WAITS, name="item"))
    runtime.register(joining(was))
    uuid = runtime.create_instance("order", {"items": [1, 2]}).uuid
    children = runtime.get_children(uuid)
    for happening in story.split():
        if happening == "end":
            runtime.trigger_event(children.pop().uuid, "Finish")
        elif happening in ("leave", "back"):
            runtime.trigger_event(uuid, happening.title())
        else:
            if happening == "wait":
                settle(runtime)
            clock.advance(minutes=1)

    result = replay(export_record(runtime, uuid), joining(now))

    assert result.verdict == verdict
    assert words in " ".join(each.message for each in result.discrepancies)


def test_a_join_is_not_judged_by_a_record_that_has_lost_a_child(delivered):
    record = delivered.export_record()
    record["rounds"][0]["children"] -= 1

    assert said(record, {"sending.events.Finish.join": "any"}).startswith("cannot-tell")
