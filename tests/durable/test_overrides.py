"""Nobody can forge a join. Giving up on children is an override, and history shows it as one."""

import pytest

from statedeck import ChildrenOpenError, InvalidArgumentError
from statedeck.operations import batches
from statedeck.operations.search import Filters
from statedeck.records import OWN_SOURCES
from statedeck_web import create_app
from tests.support.principals import admin
from tests.web.support import Page, browser_on

REVIEW = {
    "name": "review",
    "initialState": "open",
    "states": {"open": {"events": {"Approve": {"targetState": "approved"}}}, "approved": {}},
}
ASK = {"name": "ask", "start": {"workflow": "review", "forEach": "[1, 2]"}}
COUNT = {"name": "count", "set": {"heard": "pluck(subject, 'state')"}}
CONTRACT = {
    "name": "contract",
    "initialState": "waiting",
    "states": {
        "waiting": {
            "onEnter": {"commands": [ASK]},
            "events": {"Decide": {"join": "all", "commands": [COUNT], "targetState": "decided"}},
        },
        "decided": {},
    },
}


@pytest.fixture
def runtime(database_url, open_runtime):
    runtime = open_runtime(database_url)
    for definition in (REVIEW, CONTRACT):
        runtime.publish(definition)
    return runtime


@pytest.fixture
def client(runtime):
    return browser_on(create_app(runtime, open_to_hosts=[]))


@pytest.fixture
def contract(runtime):
    """One of its two reviews has ended."""
    uuid = runtime.create_instance("contract").uuid
    runtime.trigger_event(runtime.get_children(uuid)[0].uuid, "Approve")
    return uuid


@pytest.mark.parametrize("route", ["events", "executions"])
@pytest.mark.parametrize(
    ("body", "status", "why"),
    [
        ({"subject": [{"state": "approved"}], "override": True}, 400, "subject is always the children"),
        ({"triggerMetadata": {"source": "join"}, "override": True}, 400, 'source cannot be "join"'),
        ({}, 409, "1 child has not ended"),
    ],
)
def test_a_forged_join_is_refused(runtime, client, contract, route, body, status, why):
    answer = client.post(f"/api/workflows/{contract}/{route}/Decide", json=body | {"idempotencyKey": "1"})

    assert (answer.status_code, why in answer.json["message"]) == (status, True)
    assert runtime.get_instance(contract).current_state == "waiting" and not runtime.list_executions(contract)


@pytest.mark.parametrize("source", OWN_SOURCES)
def test_no_caller_can_claim_a_source_of_the_runtimes_own(runtime, contract, source):
    child = runtime.get_children(contract)[1].uuid

    for claim in (
        lambda: runtime.create_instance("review", trigger_metadata={"source": source}),
        lambda: runtime.trigger_event(child, "Approve", None, {"source": source}),
        lambda: runtime.enqueue_event(child, "Approve", None, {"source": source}, "1"),
    ):
        with pytest.raises(InvalidArgumentError, match="marks what Statedeck does"):
            claim()
    assert runtime.trigger_event(child, "Approve", None, {"source": [source]}).outcome == "success"


@pytest.mark.parametrize("is_queued", [False, True])
def test_an_override_gets_the_real_children_and_is_marked(runtime, contract, is_queued):
    send = runtime.enqueue_event if is_queued else runtime.trigger_event

    send(contract, "Decide", idempotency_key="1", override=True, actor="ana")
    runtime.process_pending_executions()

    step = runtime.get_history(contract)[0]
    assert runtime.get_instance(contract).context == {"heard": ["approved"]}
    assert (step.actor, step.trigger_metadata) == ("ana", {"source": "override", "openChildren": 1})


def test_a_join_whose_children_have_ended_needs_no_override(runtime, contract):
    with pytest.raises(ChildrenOpenError):
        runtime.trigger_event(contract, "Decide")
    runtime.trigger_event(runtime.get_children(contract)[1].uuid, "Approve")

    runtime.trigger_event(contract, "Decide", override=True)

    assert runtime.get_history(contract)[0].trigger_metadata == {}


def test_the_page_asks_for_the_override_and_shows_it(client, contract):
    page = client.page(f"/instances/{contract}")
    assert "give up on the child that has not ended" in page.text("send") and "Subject" not in page.text(
        "send"
    )
    assert "To give up waiting" in Page(client.press(page, "Send Decide")).text("answer")

    client.press(page, "Send Decide", override="on")

    assert "override: gave up on 1 open child" in client.page(f"/instances/{contract}").text("history")


@pytest.mark.parametrize(("options", "result"), [({}, "skipped"), ({"override": True}, "success")])
def test_a_batch_gives_up_only_as_an_override(runtime, contract, options, result):
    waiting = batches.matching(Filters(workflow="contract"))
    batch = batches.create_batch(
        runtime, batches.Send("Decide", **options), waiting, principal=admin("ana"), reason="Late"
    )

    batches.control_batch(runtime, batch.id, "run", batches.Order(), principal=admin("ana"))
    batches.take_turn(runtime, batch.id)

    assert batch.forecasts["cannot"] == (result == "skipped")
    assert batches.get_batch(runtime, batch.id).results[result] == 1
