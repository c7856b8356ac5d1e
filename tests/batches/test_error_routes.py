"""After an error route, the failures are offered what can really be done with them."""

import pytest

from statedeck import CommandResult
from statedeck.operations import batches
from statedeck.operations.batches.model import BatchConflictError
from statedeck.operations.search import Filters
from statedeck_web import create_app
from tests.support.principals import admin
from tests.web.support import browser_on

PAY = {"commands": [{"name": "charge"}], "targetState": "paid", "errorState": "declined"}
STATES = {
    "open": {"events": {"Pay": PAY}},
    "declined": {"events": {"Reopen": {"targetState": "open"}}},
    "paid": {},
}


@pytest.fixture
def runtime(database_url, open_runtime):
    runtime = open_runtime(database_url)
    runtime.command("charge")(lambda subject, ctx: CommandResult(ok=ctx.context["funds"]))
    runtime.publish({"name": "bill", "initialState": "open", "states": STATES})
    for funds in (True, False, False):
        runtime.create_instance("bill", {"funds": funds})
    return runtime


def run(runtime, batch_id):
    batches.control_batch(runtime, batch_id, "run", batches.Order(), principal=admin("ana"))
    batches.take_turn(runtime, batch_id)


def pay_all(runtime):
    batch = batches.create_batch(
        runtime, batches.Send("Pay"), batches.matching(Filters()), principal=admin("ana"), reason="Due"
    )
    run(runtime, batch.id)
    return batch.id


def test_failures_that_cannot_take_the_event_again_are_offered_another(runtime):
    client, first = browser_on(create_app(runtime, open_to_hosts=[])), pay_all(runtime)

    controls = client.page(f"/batches/{first}").text("controls")
    with pytest.raises(BatchConflictError, match='error state that does not accept "Pay"'):
        batches.retry_failures(runtime, first, principal=admin("ana"))
    offer = client.page(f"/batches/new?failuresOf={first}")
    client.press(offer, "Preview", reason="Topped up")
    run(runtime, first + 1)

    assert "Retry the failures" not in controls and "Send the failures another event" in controls
    assert f"The 2 failures of batch {first}" in offer.text("selection")
    assert {place.state: n for place, n in runtime.store.count_instances("bill").items()} == {
        "paid": 1,
        "open": 2,
    }


def test_a_batch_that_skipped_everything_does_not_read_as_a_success(runtime):
    pay_all(runtime)

    again = pay_all(runtime)

    page = browser_on(create_app(runtime, open_to_hosts=[])).page(f"/batches/{again}")
    assert page.text("status") == "Finished, and changed nothing"
