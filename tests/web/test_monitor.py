"""The pages that an operator watches and acts on."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from statedeck.examples import EXAMPLES, register_handlers
from statedeck.jobs.worker import Worker
from statedeck_web import create_app
from tests.support.server import eventually
from tests.web.support import SHOP, Page, browser_on, on_both_databases, open_shop, signed_in, words


def first_cells(page):
    return [
        words(link) for link in page.all("tbody/tr/td/a") if link.attrib["href"].startswith("/instances/")
    ]


def test_the_start_form_keeps_every_digit_and_leads_to_the_instance(client, runtime):
    typed = {"key": " ORD-7 ", "context": '{"id": 9007199254740993}', "metadata": '{"by": 1}'}

    page = Page(client.press(client.page("/workflows/shop/start"), "Start instance", **typed))

    assert page.url.endswith(runtime.find_by_key("shop", "ORD-7").uuid)
    assert '"id": 9007199254740993' in page.text("data")
    assert "Expire fires 2030-01-01 01:00:00 UTC" in page.text("deadline")


@pytest.mark.parametrize(
    ("event", "subject", "status", "answer"),
    [
        ("Pay", "", 200, '"Pay" succeeded. The instance moved to "paid".'),
        ("Pay", '"decline"', 200, 'took its error route, to "declined". DECLINED: No funds.'),
        ("Hold", '"refuse"', 200, '"Hold" was rejected by the guard "isAllowed". It stayed in "open".'),
        ("Note", '"decline"', 422, 'was rolled back. Command "charge" failed'),
        ("Pay", '"crash"', 500, 'was rolled back. "charge" raised RuntimeError: The gateway is on fire.'),
    ],
)
def test_the_page_says_how_an_event_ended(client, order, event, subject, status, answer):
    response = client.press(client.page(f"/instances/{order}"), f"Send {event}", subject=subject)

    assert response.status_code == status
    assert answer in Page(response).text("answer")


@on_both_databases
def test_a_form_posted_twice_at_once_runs_once_and_answers_twice(client, runtime):
    calls, both_sent = [], threading.Barrier(2)

    @runtime.command("slow")
    def slow(subject, ctx):
        calls.append(subject)
        time.sleep(0.4)

    events = {"Go": {"commands": [{"name": "slow"}], "targetState": "b"}}
    runtime.publish({"name": "slow", "initialState": "a", "states": {"a": {"events": events}, "b": {}}})
    uuid = runtime.create_instance("slow").uuid
    page = client.page(f"/instances/{uuid}")
    cookie = client.get_cookie(client.application.config["SESSION_COOKIE_NAME"])

    def click(_):
        tab = browser_on(client.application)
        tab.set_cookie(cookie.key, cookie.value)
        both_sent.wait()
        return Page(tab.press(page, "Send Go")).text("answer")

    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(click, range(2)))

    assert answers == ['"Go" succeeded. The instance moved to "b".'] * 2
    assert (len(calls), len(runtime.get_history(uuid))) == (1, 1)


def test_a_stale_form_is_refused_naming_who_moved_the_instance(app, runtime, order):
    ada, bob = signed_in(app, runtime, "ada", "operator"), signed_in(app, runtime, "bob", "operator")
    stale = bob.page(f"/instances/{order}")
    ada.press(Page(ada.press(ada.page(f"/instances/{order}"), "Send Hold")), "Send Release")

    response = bob.press(stale, "Send Pay", subject='{"amount": 5}')

    assert response.status_code == 409
    assert 'ada sent "Release", and it is now in "open".' in Page(response).text("answer")
    assert runtime.get_instance(order).current_state == "open"
    assert Page(bob.press(Page(response), "Send Pay")).text("current-state") == "paid"
    assert runtime.get_instance(order).context["got"] == {"amount": 5}


def test_the_list_filters_and_follows_its_own_next_link(client, runtime, order):
    for number in range(3):
        runtime.trigger_event(runtime.create_instance("shop", key=f"PAID-{number}").uuid, "Pay")

    first = client.page("/instances?workflow=shop&status=finished&limit=2")
    second = client.page(first.all("a[@rel='next']")[0].get("href"))

    assert (first_cells(first), first_cells(second)) == (["PAID-2", "PAID-1"], ["PAID-0"])
    assert second.all("a[@rel='next']") == []


def test_find_opens_an_exact_match_and_lists_anything_else(client, runtime, order):
    runtime.create_instance("shop", key="ORD-10")

    def leads_to(text):
        return client.get("/find", query_string={"q": text}).location

    assert leads_to(" ORD-1 ") == leads_to(order.upper()) == f"/instances/{order}"
    assert (leads_to("ORD"), leads_to("")) == ("/instances?q=ORD", "/instances")
    runtime.publish(SHOP | {"name": "other"})
    runtime.create_instance("other", key="ORD-1")
    assert leads_to("ORD-1") == "/instances?q=ORD-1"


def test_expiring_lists_the_soonest_first_and_the_parked_apart(database, open_runtime, clock):
    runtime = open_shop(open_runtime(database, timeout_retry={"max_attempts": 1}))
    events = {"Bill": {"timeout": {"afterMinutes": 1}, "commands": [{"name": "charge"}]}}
    runtime.publish({"name": "flaky", "initialState": "a", "states": {"a": {"events": events}}})
    runtime.subject("flaky")(lambda instance: "crash")
    for workflow, key in (("flaky", "STUCK"), ("shop", "SOON"), ("shop", "LATER")):
        runtime.create_instance(workflow, key=key)
        clock.advance(minutes=2)
    runtime.process_expired_workflows()
    client = browser_on(create_app(runtime, open_to_hosts=[]))

    def keys(url, list_id):
        return [words(link) for link in client.page(url).all(f"div[@id='{list_id}']//li/span[2]/a")]

    assert (keys("/expiring", "next"), keys("/expiring", "trouble")) == (["SOON", "LATER"], ["STUCK"])
    assert "1 failed attempt" in client.page("/expiring").text("trouble")
    assert [keys("/expiring?workflow=flaky", each) for each in ("next", "trouble")] == [[], ["STUCK"]]


def test_the_home_page_counts_active_and_finished_instances(client, runtime, order):
    runtime.create_instance("shop")
    runtime.trigger_event(runtime.create_instance("shop").uuid, "Pay")

    assert [words(cell) for cell in client.page("/").all("tbody/tr/td")][:5] == [
        "shop v1",
        "2",
        "0",
        "2",
        "1",
    ]


def test_the_examples_are_offered_only_where_they_can_run(client, runtime):
    assert "Add example" not in client.page("/").text()
    register_handlers(runtime)
    home = client.page("/")
    assert [form.get("action") for form in home.all("form[@method='post']")] == [
        f"/examples/{name}" for name in EXAMPLES
    ]

    added = client.post(
        "/examples/order", headers={"X-CSRFToken": client.csrf_token()}, follow_redirects=True
    )

    assert "The example is published." in added.text
    assert runtime.create_instance("order").current_state == "awaiting payment"


def test_an_example_never_replaces_a_workflow_of_the_same_name(client, runtime):
    register_handlers(runtime)
    runtime.publish(SHOP | {"name": "order"})

    response = client.post("/examples/order", headers={"X-CSRFToken": client.csrf_token()})

    assert (response.location, runtime.get_definition("order").version) == ("/workflows/order", 1)


def test_pages_say_that_no_worker_runs_until_one_does(client, runtime, order, clock):
    clock.advance(hours=2)
    for url in ("/", "/instances", "/expiring", "/workflows/shop", f"/instances/{order}"):
        assert "No worker is running, and 1 timeout is overdue." in client.page(url).text("no-worker")

    worker = Worker(runtime)
    worker.start()
    try:
        eventually(lambda: client.page("/").text("worker") == "Worker running")
        eventually(lambda: runtime.get_history(order))
    finally:
        worker.stop()

    assert client.page("/").text("worker").startswith("Worker stopped")
    assert [step.event_name for step in runtime.get_history(order)] == ["Expire"]


def test_pages_say_that_the_database_is_down_and_then_recover(own_postgres, open_runtime):
    runtime = open_shop(open_runtime(own_postgres.url))
    browser = signed_in(create_app(runtime), runtime, "ada", "operator")
    page = f"/instances/{runtime.create_instance('shop').uuid}"
    form = browser.page(page)

    own_postgres.stop()

    for url in ("/", page, "/expiring", "/sign-in"):
        assert "Database unavailable" in browser.page(url, 503).text()
    assert browser.press(form, "Send Pay").status_code == 503
    assert "database cannot be reached" in browser.get("/", headers={"HX-Request": "true"}).text
    assert browser.get("/api/instances").json["statusCode"] == 503
    assert (browser.get("/healthz").status_code, browser.get("/readyz").status_code) == (200, 503)

    own_postgres.start()

    assert browser.get("/readyz").status_code == 200
    assert Page(browser.press(form, "Send Pay")).text("current-state") == "paid"
