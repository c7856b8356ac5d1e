"""Queued events, children and joins on the pages."""

import pytest

from statedeck.store.sql import SqlStore
from statedeck_web import create_app
from tests.monitor.support import groups, stuck
from tests.support.depot import TWO_TRIES
from tests.web.support import Page, browser_on, on_both_databases, signed_in, words

pytestmark = on_both_databases


@pytest.fixture
def runtime(database, open_runtime):
    return open_runtime(database, execution_retry=TWO_TRIES, timeout_retry=TWO_TRIES)


def buttons(page, element_id):
    found = page.all(f"*[@id='{element_id}']//button")
    return [words(each) for each in found if "disabled" not in each.attrib]


def test_a_double_click_queues_once_and_the_page_follows_the_journal(client, depot, runtime):
    uuid = depot.parcel()
    url = f"/instances/{uuid}"
    form = client.page(url)

    for _ in range(2):
        page = Page(client.press(form, "Send Ship", queue="on", reason="Slow carrier"))

    assert (len(runtime.list_executions(uuid)), depot.reserved) == (1, [])
    assert "was queued" in page.text("answer") and "Busy" in page.text("busy")
    assert buttons(page, "send") == []
    assert page.text("current-command").startswith("reserve waits for a worker")
    assert client.page("/audit").text("log").count("Queued Ship") == 1

    depot.mood = "down"
    runtime.process_pending_executions(), runtime.process_pending_executions()
    page = client.page(url)
    assert "reserve ok RESERVED" in page.text("command-0") and 'shelf = "B7"' in page.text("command-0")
    assert page.text("current-command").startswith("book failed attempt 1 of 2 · next try")
    assert "The carrier dropped" in page.text("last-error")
    assert "Ship failed an attempt" in page.text("history")

    seen = []
    depot.while_booking = lambda ctx: seen.append(client.page(url).text("current-command"))
    depot.clock.advance(seconds=1)
    depot.work()
    assert seen[0].startswith("book running attempt 2 of 2")
    page = client.page(url)
    assert (page.text("current-state"), page.all("*[@id='busy']")) == ("shipped", [])
    assert "Ship completed 2 commands run" in page.text("executions")
    (past,) = [link for link in page.links() if "?execution=" in link]
    assert "on attempt 2" in client.page(past).text("command-1")


def test_what_was_typed_survives_an_instance_that_became_busy(client, depot, runtime):
    uuid = depot.parcel()
    form = client.page(f"/instances/{uuid}")
    runtime.enqueue_event(uuid, "Lose", idempotency_key="other")

    response = client.press(form, "Send Ship", subject='"by air"')

    assert (response.status_code, "by air" in Page(response).text("unsent")) == (409, True)


def test_a_guards_rejection_of_a_queued_event_is_told_at_once(client, depot):
    form = client.page(f"/instances/{depot.parcel()}")
    depot.mood = "refuse"

    page = Page(client.press(form, "Send Ship", queue="on"))

    assert "rejected by the guard" in page.text("answer") and "Send Ship" in buttons(page, "send")


def test_a_parked_event_is_retried_or_cancelled_and_a_stale_tab_does_nothing(client, app, depot, runtime):
    uuid = depot.parked()
    parked = client.page(f"/instances/{uuid}")
    assert "queued Ship parked: book raised ConnectionError" in parked.text("busy")
    assert buttons(signed_in(app, runtime, "vi", "viewer").page(f"/instances/{uuid}"), "execution") == []

    assert "queued again" in Page(client.press(parked, "Retry", action="retry")).text("answer")
    page = Page(client.press(parked, "Cancel it", action="cancel", reason="By hand instead"))

    assert "Cancelled the queued Ship" in page.text("history") and "Send Ship" in buttons(page, "send")
    assert "Retried the queued Ship" in client.page("/audit").text("log")
    runtime.enqueue_event(uuid, "Ship", idempotency_key="anew")
    assert client.press(parked, "Cancel it", action="cancel").status_code == 400
    another = depot.execution(depot.queued()).uuid
    assert client.press(parked, "Cancel it", action="cancel", execution=another).status_code == 404
    assert {depot.execution(uuid).status, runtime.get_execution(another).status} == {"pending"}


def test_attention_offers_each_trouble_its_remedy(client, depot, runtime, clock):
    raised, declined = depot.parked(), depot.parked(mood="decline")
    _, (notice,) = depot.family(1, "Notify")
    depot.work("down")
    parked, _ = depot.family(0)
    depot.join("down"), clock.advance(seconds=2), depot.join("down")
    refused, _ = depot.family(0)
    depot.join("refuse")
    failing, _ = depot.family(0)
    depot.join("down")

    expected = {
        "queued Ship parked: book raised ConnectionError": (raised, "retry"),
        "queued Ship parked: book failed with no error state": (declined, "cancel"),
        "queued onEnter parked: book raised ConnectionError": (notice, "retry"),
        "join Close parked: book raised ConnectionError": (parked, "rearm"),
        "join Close rejected by the guard mayShip": (refused, "rearm"),
        "book raised ConnectionError on the join Close": (failing, "rearm"),
    }
    assert stuck(runtime) == {cause: {uuid} for cause, (uuid, _) in expected.items()}
    assert {each.words: each.remedy.action for each in groups(runtime)} == {
        cause: remedy for cause, (_, remedy) in expected.items()
    }
    assert client.page("/attention").text("groups").count("Retry Cancel Review") == 2
    assert "Finished" not in client.page(f"/instances/{notice}").text("main")
    assert "would meet this failure again" in client.page(f"/instances/{declined}").text("execution")

    page = Page(client.press(client.page(f"/instances/{refused}"), "Rearm the join"))
    assert "The join is rearmed" in page.text("answer") and "Rearmed the join" in page.text("history")
    depot.join()
    assert depot.state(refused) == "done"


def test_work_that_no_worker_takes_is_shown_with_what_it_lacks(client, depot, clock, database, open_runtime):
    uuid = depot.queued()
    depot.family(0)
    assert "waiting" not in client.page("/attention").text("main")
    clock.advance(seconds=6)

    assert "queued events or joins" in client.page("/instances").text("no-worker")
    bare = browser_on(create_app(open_runtime(database), open_to_hosts=[]))
    for url in ("/", "/attention"):
        text = bare.page(url).text("main")
        assert "1 queued event of parcel is waiting" in text and "1 join of delivery is waiting" in text
        assert "a worker that has book, mayShip, reserve" in text
    assert "a worker that has book" in bare.page(f"/instances/{uuid}").text("current-command")
    assert "1 join of delivery" in bare.page("/workflows/delivery").text("backlog-1")
    (only,) = client.get("/api/attention?workflow=parcel").json["backlog"]
    assert (only["work"], only["example"], only["missingHandlers"]) == ("queued event", uuid, [])

    depot.work(), depot.join()
    assert client.get("/api/attention").json["backlog"] == []


def test_a_busy_instances_timeout_is_on_hold_and_never_overdue(client, depot, runtime, clock):
    uuid = depot.parcel("P-1")
    runtime.enqueue_event(uuid, "Lose", idempotency_key="early")
    clock.advance(hours=2)

    expiring, own = client.page("/expiring"), client.page(f"/instances/{uuid}")

    assert "on hold P-1" in expiring.text("held") and buttons(expiring, "held") == []
    assert "on hold" in own.text("deadline") and "on hold" in client.page("/instances").text("list")
    assert "overdue" not in (expiring.text("main") + own.text("main")).lower()
    assert client.page("/expiring?workflow=delivery").all("*[@id='held']") == []


def test_parent_and_children_link_to_each_other_round_by_round(client, depot, runtime):
    parent, children = depot.family(3, key="D-1")
    runtime.trigger_event(children[0], "Ship")

    page = client.page(f"/instances/{parent}")
    assert page.text("children-progress") == "1 of 3 ended · Close fires when all have"
    assert page.text("children-states") == "2 in packed 1 in shipped"
    assert "started 3 children of parcel" in page.text("history")
    (packed,) = [link for link in page.links() if "state=packed" in link]
    assert client.page(packed).text("matching") == "2 instances"
    child = client.page(f"/instances/{children[0]}")
    assert child.text("parent") == "Child of D-1 delivery" and "by its parent D-1" in child.text("history")

    for uuid in children[1:]:
        runtime.trigger_event(uuid, "Ship")
    depot.join()
    runtime.trigger_event(parent, "Reopen"), runtime.trigger_event(parent, "Split")
    page = client.page(f"/instances/{parent}")
    assert page.text("children-progress").startswith("0 of 3 ended in the latest round")
    assert "waiting → done with 3 ended join" in page.text("history")


def test_a_refresh_reads_no_checkpoint_again_and_shows_only_the_latest(client, runtime, monkeypatch):
    @runtime.command("grow")
    def grow(subject, ctx):
        ctx.context["blob"] = ctx.durable.command_id * 5_000

    events = {"Go": {"commands": [{"name": "grow"}] * 60, "targetState": "b"}}
    runtime.publish({"name": "long", "initialState": "a", "states": {"a": {"events": events}, "b": {}}})
    uuid = runtime.create_instance("long").uuid
    runtime.enqueue_event(uuid, "Go", idempotency_key="k")
    for _ in range(55):
        runtime.process_pending_executions()
    client.page(f"/instances/{uuid}")
    queries, read = [], SqlStore.read
    monkeypatch.setattr(SqlStore, "read", lambda self, sql, *v: queries.append(sql) or read(self, sql, *v))

    page = client.page(f"/instances/{uuid}")

    assert page.text("journal").startswith("5 earlier commands")
    assert page.text("journal").count("set to a large value") == 50
    assert queries and not [sql for sql in queries if "checkpoints" in sql or "record, progress" in sql]
